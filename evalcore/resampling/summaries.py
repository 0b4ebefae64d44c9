"""Summaries of replicates along the last axis, leaving out the undefined ones."""

from math import inf, nan

from evalcore.arrays import as_float, as_integer, clip, namespace, ratio
from evalcore.backend import Array


def mean_of(draws: Array) -> Array:
    """The mean along the last axis of the replicates that are defined."""
    xp = namespace(draws)
    defined = ~xp.isnan(draws)
    return ratio(xp.sum(xp.where(defined, draws, 0.0), axis=-1), xp.sum(as_float(defined), axis=-1))


def spread_of(draws: Array) -> Array:
    """Their standard deviation, which is exactly zero if they are all equal."""
    xp = namespace(draws)
    defined = ~xp.isnan(draws)
    count = xp.sum(as_float(defined), axis=-1)
    below = draws - xp.max(xp.where(defined, draws, -inf), axis=-1, keepdims=True)
    scale = -mean_of(below)[..., None]
    variance = mean_of(ratio(below + scale, scale, 0.0 * below) ** 2) * ratio(count, count - 1)
    return scale[..., 0] * xp.sqrt(variance)


def quantiles_of(draws: Array, shares: Array) -> Array:
    """Their quantiles at `shares` (..., count), the k-th of B being at k / (B + 1)."""
    xp = namespace(draws)
    count = as_float(xp.count_nonzero(~xp.isnan(draws), axis=-1, keepdims=True))
    ordered = xp.sort(draws, axis=-1, stable=False)
    last = xp.maximum(count - 1, 0.0)
    place = clip(xp.where(xp.isnan(shares), 0.0, shares) * (count + 1) - 1, 0.0, last)
    whole = xp.floor(place)
    below, above = (
        xp.take_along_axis(ordered, as_integer(at), axis=-1)
        for at in (whole, xp.minimum(whole + 1, last))
    )
    return xp.where(xp.isnan(shares), nan, below + (place - whole) * (above - below))
