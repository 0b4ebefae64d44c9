"""Intervals and standard errors for the difference of two estimates."""

from functools import reduce
from math import sqrt
from operator import add

from evalcore.base.arrays import bisect, clip, namespace, ratio
from evalcore.base.types import Array, Numeric
from evalcore.formulas.intervals import t_interval
from evalcore.formulas.summary import Limits, Summary, critical


def error_of_disagreements(only_a: Array, only_b: Array, n: Array) -> Array:
    """The standard error of a paired difference of proportions, from the discordant pairs."""
    xp = namespace(only_a, n)
    return xp.sqrt(xp.maximum(only_a + only_b - (only_a - only_b) ** 2 / n, 0.0)) / n


def tango(only_a: Array, only_b: Array, n: Array, alpha: Array) -> Limits:
    """Tango's (1998) score interval for a paired difference of proportions."""
    xp = namespace(only_a, alpha)
    z = critical(alpha)
    # The upper limit is the lower one with A and B exchanged.
    won = xp.stack([only_a, only_b]) / n
    lost = xp.flip(won, axis=0)

    def is_inside(delta: Array) -> Array:
        # The maximum likelihood estimate of `lost`, given delta, solves a quadratic.
        linear = (2 - won + lost) * delta - won - lost
        root = xp.sqrt(xp.maximum(linear**2 + 8 * lost * delta * (1 - delta), 0.0))
        return n * (won - lost - delta) ** 2 < z**2 * ((root - linear) / 2 + delta * (1 - delta))

    low, mirror = xp.unstack(bisect(is_inside, 0 * (won + z) - 1, won - lost))
    return Limits(low, -mirror)


def agresti_min(only_a: Array, only_b: Array, n: Array, alpha: Array) -> Limits:
    """Agresti and Min's (2005) normal interval, with half a row added to each of the four cells."""
    error = error_of_disagreements(only_a + 0.5, only_b + 0.5, n + 2)
    return t_interval(Summary((only_a - only_b) / (n + 2), error), alpha)


def mover(a: Array, of_a: Limits, b: Array, of_b: Limits, correlation: Numeric) -> Limits:
    """Zou and Donner's (2008) interval for a − b, which keeps the skew of each one's own."""
    xp = namespace(a, *of_a)

    def combined(first: Array, second: Array) -> Array:
        """√(x² + y² − 2ρxy) of two distances to a limit, in a form that cannot cancel."""
        finite = xp.isfinite(first) & xp.isfinite(second)
        x, y = (xp.maximum(xp.where(finite, side, 0.0), 0.0) for side in (first, second))
        uncorrelated = xp.sqrt(2 * (1 - clip(correlation, -1.0, 1.0)) * x) * xp.sqrt(y)
        return xp.where(finite, xp.hypot(x - y, uncorrelated), first + second)

    return Limits(
        a - b - combined(a - of_a.low, of_b.high - b), a - b + combined(of_a.high - a, b - of_b.low)
    )


def corrected_error(std: Array, splits: int, overlap: float) -> Array:
    """Nadeau and Bengio's (2003) error of a mean over splits, with `overlap` = n_test / n_train."""
    return std * sqrt(1 / splits + overlap)


def welch_df(*parts: tuple[Array, Numeric]) -> Array:
    """Satterthwaite's (1946) degrees of freedom for a sum of parts, each (standard error, df)."""
    xp = namespace(*(error for error, _ in parts))
    largest = xp.max(xp.stack([error for error, _ in parts]), axis=0)
    variances = [(ratio(error, largest, 1.0) ** 2, df) for error, df in parts]
    total = reduce(add, (variance for variance, _ in variances))
    return ratio(total**2, reduce(add, (variance**2 / df for variance, df in variances)))


def welch(difference: Array, *samples: tuple[Array, Numeric]) -> Summary:
    """Welch (1947), for two independent estimates, each given as (standard error, df)."""
    (error_a, _), (error_b, _) = samples
    return Summary(difference, namespace(error_a).hypot(error_a, error_b), welch_df(*samples))


def pooled_std(*samples: tuple[Array, Numeric]) -> Array:
    """The common standard deviation of two samples, each given as (its mean's error, n)."""
    (error_a, m), (error_b, n) = samples
    spreads = (error_a * (m * (m - 1)) ** 0.5, error_b * (n * (n - 1)) ** 0.5)
    return namespace(error_a).hypot(*spreads) / (m + n - 2) ** 0.5


def student(difference: Array, *samples: tuple[Array, Numeric]) -> Summary:
    """For the means of two samples with one variance, each given as (its mean's error, n)."""
    (_, m), (_, n) = samples
    return Summary(difference, pooled_std(*samples) * (1 / m + 1 / n) ** 0.5, m + n - 2)
