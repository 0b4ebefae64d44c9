"""Interval ends from replicates (..., B), for a `value` (..., 1) and `tail` (count,)."""

from math import inf

from evalcore.arrays import as_float, clip, namespace, ratio
from evalcore.backend import Array, backend_of
from evalcore.intervals.proportions import Ends, critical
from evalcore.resampling.summaries import mean_of, quantiles_of

UNBOUNDED = 1e30


def between(replicates: Array, lower: Array, upper: Array) -> Ends:
    """The quantiles at two arrays of shares, from one sort."""
    xp, count = namespace(replicates), lower.shape[-1]
    shares = xp.concat([lower, upper], axis=-1)
    ends = quantiles_of(replicates, xp.broadcast_to(shares, (*replicates.shape[:-1], 2 * count)))
    return ends[..., :count], ends[..., count:]


def percentile(replicates: Array, tail: Array) -> Ends:
    return between(replicates, tail, 1 - tail)


def basic(value: Array, replicates: Array, tail: Array) -> Ends:
    low, high = percentile(replicates, tail)
    return 2 * value - high, 2 * value - low


def bca_shares(
    value: Array, replicates: Array, acceleration: Array, tail: Array, tie: Array
) -> Ends:
    """Efron and Tibshirani 1993, equations 14.10 and 14.14. Ties within `tie` count half."""
    backend = backend_of(replicates)
    xp, least = backend.xp, 0.5 / replicates.shape[-1]
    gaps = replicates - value
    below = mean_of(as_float(gaps < -tie) + as_float(gaps <= tie) + 0 * gaps) / 2
    bias = backend.normal_quantile(clip(below[..., None], least, 1 - least))
    low, high = (
        backend.normal_cdf(bias + z / xp.maximum(1 - acceleration * z, 1e-6))
        for z in (bias - critical(tail), bias + critical(tail))
    )
    return low, high


def studentized(
    value: Array, std_error: Array, replicates: Array, errors: Array, tail: Array
) -> Ends:
    """The bootstrap-t. An end is infinite if too many resamples have no variation."""
    xp, gaps = namespace(replicates), replicates - value
    low, high = percentile(ratio(gaps, errors, UNBOUNDED * xp.sign(gaps)), tail)
    return (
        xp.where(high > UNBOUNDED / 1e10, -inf, value - high * std_error),
        xp.where(low < -UNBOUNDED / 1e10, inf, value - low * std_error),
    )
