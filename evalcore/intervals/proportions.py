"""Interval ends for `successes` of `n`, each leaving the probability `tail` beyond it."""

from collections.abc import Callable
from typing import TypeAlias

from evalcore.arrays import clip, ratio
from evalcore.backend import Array, backend_of

Ends: TypeAlias = tuple[Array, Array]


def critical(tail: Array, df: Array | None = None) -> Array:
    """The normal or t value that has `tail` above it."""
    backend = backend_of(tail, df)
    return -(backend.normal_quantile(tail) if df is None else backend.t_quantile(df, tail))


def _mirrored(lower: Callable[[Array], Array], successes: Array, n: Array) -> Ends:
    xp = backend_of(successes, n).xp
    low, mirror = xp.unstack(lower(xp.stack(xp.broadcast_arrays(successes, n - successes))))
    return low, 1 - mirror


def wald(successes: Array, n: Array, tail: Array) -> Ends:
    share = successes / n
    reach = critical(tail) * backend_of(share).xp.sqrt(share * (1 - share) / n)
    return clip(share - reach, 0.0, 1.0), clip(share + reach, 0.0, 1.0)


def too_few_for_normal(successes: Array, n: Array) -> Array:
    return (n < 30) | (successes * (n - successes) < 5 * n)


def effective_size(share: Array, std_error: Array, step: Array) -> Array:
    """Kish's effective size: the binomial n that has this error.

    Where there is no variation to tell it, it is the number of entries, each of which is `step`.
    """
    xp = backend_of(share, std_error).xp
    variance = share * (1 - share)
    size = ratio(variance, xp.maximum(std_error**2, variance * step**2), 0.0)
    return xp.where((std_error > 0) & (size > 0), size, 1 / step)


def score_ends(successes: Array, n: Array, z: Array) -> Ends:
    xp = backend_of(successes, n, z).xp
    reach = z * xp.sqrt(successes * (n - successes) / n + z**2 / 4)
    # The roots' product gives the smaller one with no cancellation, and exactly 0 for 0.
    return _mirrored(lambda x: ratio(x * (x / n), x + z**2 / 2 + reach, 0.0), successes, n)


def scaled_score_ends(
    value: Array, centre: Array, std_error: Array, step: Array, bounds: Ends, z: Array
) -> Ends:
    """Wilson's interval around `centre` for any bounded `value`, at its effective size."""
    low, span = bounds[0], bounds[1] - bounds[0]
    size = effective_size((value - low) / span, std_error / span, step)
    lower, upper = score_ends(clip((centre - low) / span, 0.0, 1.0) * size, size, z)
    return low + span * lower, low + span * upper


def wilson(successes: Array, n: Array, tail: Array) -> Ends:
    return score_ends(successes, n, critical(tail))


def modified_wilson(successes: Array, n: Array, tail: Array) -> Ends:
    """Brown, Cai and DasGupta 2001, section 4.1.1: a Poisson bound for the first few counts."""
    backend = backend_of(successes, n, tail)
    xp = backend.xp

    def poisson(x: Array) -> Array:
        few = (x >= 1) & (x <= xp.where(n <= 50, 2.0, xp.full_like(n, 3.0)))
        bound = backend.gamma_quantile(clip(x, 1.0, 3.0), xp.minimum(2 * tail, 0.5)) / n
        return xp.where(few, bound, 1.0)

    low, high = wilson(successes, n, tail)
    floor, ceiling = _mirrored(poisson, successes, n)
    return xp.minimum(low, floor), xp.maximum(high, ceiling)


def agresti_coull(successes: Array, n: Array, tail: Array) -> Ends:
    added = critical(tail) ** 2
    return wald(successes + added / 2, n + added, tail)


def _beta_ends(successes: Array, n: Array, tail: Array, prior: tuple[float, float]) -> Ends:
    backend = backend_of(successes, n, tail)
    xp = backend.xp

    def lower(x: Array) -> Array:
        bound = backend.beta_quantile(xp.where(x > 0, x, 1.0) + prior[0], n - x + prior[1], tail)
        return xp.where(x > 0, bound, 0.0)

    return _mirrored(lower, successes, n)


def jeffreys(successes: Array, n: Array, tail: Array) -> Ends:
    return _beta_ends(successes, n, tail, (0.5, 0.5))


def clopper_pearson(successes: Array, n: Array, tail: Array) -> Ends:
    return _beta_ends(successes, n, tail, (0.0, 1.0))
