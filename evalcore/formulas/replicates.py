"""Summaries and intervals from bootstrap replicates, leaving out the undefined ones.

Replicates lie along the last axis. A `value` has length 1 there, and `alpha` is a vector. The
chapters and equations are those of Efron and Tibshirani (1993).
"""

from math import inf, nan

from evalcore.base.arrays import as_float, as_integer, clip, namespace, nan_to, ratio
from evalcore.base.special import normal_cdf, normal_quantile
from evalcore.base.types import Array
from evalcore.formulas.summary import Limits, critical

UNBOUNDED = 1e30
"""Stands for an infinite t, between which and a finite one it is possible to interpolate."""


def _count(replicates: Array) -> Array:
    xp = namespace(replicates)
    return as_float(xp.count_nonzero(~xp.isnan(replicates), axis=-1))


def mean_of(replicates: Array) -> Array:
    return ratio(namespace(replicates).sum(nan_to(replicates, 0.0), axis=-1), _count(replicates))


def std_of(replicates: Array) -> Array:
    """Their standard deviation, which is exactly zero if they are all equal."""
    xp = namespace(replicates)
    count = _count(replicates)
    below = replicates - xp.max(nan_to(replicates, -inf), axis=-1, keepdims=True)
    scale = -mean_of(below)[..., None]
    variance = mean_of(ratio(below + scale, scale, 0.0 * below) ** 2) * ratio(count, count - 1)
    return scale[..., 0] * xp.sqrt(variance)


def quantiles_of(replicates: Array, probabilities: Array) -> Array:
    """Their quantiles, with the k-th of B at the probability k / (B + 1)."""
    xp = namespace(replicates)
    count = _count(replicates)[..., None]
    ordered = xp.sort(replicates, axis=-1, stable=False)
    last = xp.maximum(count - 1, 0.0)
    position = clip(nan_to(probabilities, 0.0) * (count + 1) - 1, 0.0, last)
    whole = xp.floor(position)
    below = xp.take_along_axis(ordered, as_integer(whole), axis=-1)
    above = xp.take_along_axis(ordered, as_integer(xp.minimum(whole + 1, last)), axis=-1)
    return xp.where(xp.isnan(probabilities), nan, below + (position - whole) * (above - below))


def between(replicates: Array, lower: Array, upper: Array) -> Limits:
    """The quantiles at two arrays of probabilities, from one sort."""
    xp = namespace(replicates)
    count = lower.shape[-1]
    both = xp.broadcast_to(xp.concat([lower, upper], axis=-1), (*replicates.shape[:-1], 2 * count))
    limits = quantiles_of(replicates, both)
    return Limits(limits[..., :count], limits[..., count:])


def percentile(replicates: Array, alpha: Array) -> Limits:
    """Chapter 13."""
    return between(replicates, alpha, 1 - alpha)


def basic(value: Array, replicates: Array, alpha: Array) -> Limits:
    """The percentile interval, reflected about the value (Davison and Hinkley 1997)."""
    low, high = percentile(replicates, alpha)
    return Limits(2 * value - high, 2 * value - low)


def bca_probabilities(
    value: Array, replicates: Array, acceleration: Array, alpha: Array, tie: Array
) -> tuple[Array, Array]:
    """Equations 14.10 and 14.14. Replicates within `tie` of the value count half below it."""
    xp = namespace(replicates)
    least = 0.5 / replicates.shape[-1]
    gaps = replicates - value
    undefined = 0 * gaps
    below = mean_of(as_float(gaps < -tie) + as_float(gaps <= tie) + undefined) / 2
    bias = normal_quantile(clip(below[..., None], least, 1 - least))

    def adjusted(z: Array) -> Array:
        return normal_cdf(bias + z / xp.maximum(1 - acceleration * z, 1e-6))

    return adjusted(bias - critical(alpha)), adjusted(bias + critical(alpha))


def studentized(
    value: Array, std_error: Array, replicates: Array, errors: Array, alpha: Array
) -> Limits:
    """The bootstrap-t, chapter 12. A limit is infinite if too many resamples have no variation."""
    xp = namespace(replicates)
    gaps = replicates - value
    low, high = percentile(ratio(gaps, errors, UNBOUNDED * xp.sign(gaps)), alpha)
    return Limits(
        xp.where(high > UNBOUNDED / 1e10, -inf, value - high * std_error),
        xp.where(low < -UNBOUNDED / 1e10, inf, value - low * std_error),
    )
