"""Intervals for `successes` of `n`. Each leaves the probability `alpha` beyond each limit.

Brown, Cai and DasGupta (2001) compare them all.
"""

from collections.abc import Callable
from typing import TypeAlias

from evalcore.base.arrays import as_float, clip, namespace, ratio
from evalcore.base.special import beta_quantile, gamma_quantile
from evalcore.base.types import Array
from evalcore.formulas.summary import Limits, critical

OfCounts: TypeAlias = Callable[[Array, Array, Array], Limits]
"""From the successes, n and alpha, the limits."""


def _mirrored(lower: Callable[[Array], Array], successes: Array, n: Array) -> Limits:
    """The upper limit is one less the `lower` limit of the failures."""
    xp = namespace(successes, n)
    low, mirror = xp.unstack(lower(xp.stack(xp.broadcast_arrays(successes, n - successes))))
    return Limits(low, 1 - mirror)


def binomial_error(successes: Array, n: Array) -> Array:
    """√(p (1 − p) / n)."""
    return namespace(successes, n).sqrt(successes * (n - successes) / n) / n


def wald(successes: Array, n: Array, alpha: Array) -> Limits:
    p = successes / n
    half_width = critical(alpha) * binomial_error(successes, n)
    return Limits(clip(p - half_width, 0.0, 1.0), clip(p + half_width, 0.0, 1.0))


def too_few_for_normal(successes: Array, n: Array) -> Array:
    """The textbooks' rule: n ≥ 30, and n p (1 − p) ≥ 5."""
    return (n < 30) | (successes * (n - successes) < 5 * n)


def wilson(successes: Array, n: Array, alpha: Array) -> Limits:
    """Wilson's (1927) score interval."""
    return wilson_at(successes, n, critical(alpha))


def wilson_at(successes: Array, n: Array, z: Array) -> Limits:
    """The same at the critical value `z`."""
    root = z * namespace(successes, n, z).sqrt(successes * (n - successes) / n + z**2 / 4)
    # The roots' product gives the smaller one with no cancellation, and exactly 0 for 0.
    return _mirrored(lambda x: ratio(x * (x / n), x + z**2 / 2 + root, 0.0), successes, n)


def is_one_of_few(count: Array, n: Array) -> Array:
    """Whether Wilson's limit covers too seldom at this count: 1 or 2, and from n = 51 also 3."""
    xp = namespace(count, n)
    return (count >= 1) & (count <= xp.where(n <= 50, 2.0, xp.full_like(n, 3.0)))


def modified_wilson(successes: Array, n: Array, alpha: Array) -> Limits:
    """Brown, Cai and DasGupta (2001), section 4.1.1: a Poisson limit for the first few counts."""
    xp = namespace(successes, n, alpha)
    of_one, of_two, of_three = _poisson_limits(alpha)

    def poisson(x: Array) -> Array:
        limit = xp.where(x < 2, of_one, xp.where(x < 3, of_two, of_three)) / n
        return xp.where(is_one_of_few(x, n), limit, 1.0)

    low, high = wilson(successes, n, alpha)
    floor, ceiling = _mirrored(poisson, successes, n)
    return Limits(xp.minimum(low, floor), xp.maximum(high, ceiling))


def _poisson_limits(alpha: Array) -> tuple[Array, ...]:
    """The lower limits of a rate for the counts 1, 2 and 3, which need none of the data."""
    xp = namespace(alpha)
    counts = xp.reshape(as_float(xp.arange(1, 4)), (3,) + (1,) * alpha.ndim)
    return tuple(xp.unstack(gamma_quantile(counts, xp.minimum(2 * alpha, 0.5))))


def agresti_coull(successes: Array, n: Array, alpha: Array) -> Limits:
    """Agresti and Coull (1998)."""
    added = critical(alpha) ** 2
    return wald(successes + added / 2, n + added, alpha)


def _beta_limits(successes: Array, n: Array, alpha: Array, prior: tuple[float, float]) -> Limits:
    xp = namespace(successes, n, alpha)

    def lower(x: Array) -> Array:
        limit = beta_quantile(xp.where(x > 0, x, 1.0) + prior[0], n - x + prior[1], alpha)
        return xp.where(x > 0, limit, 0.0)

    return _mirrored(lower, successes, n)


def jeffreys(successes: Array, n: Array, alpha: Array) -> Limits:
    """The quantiles of the posterior under Jeffreys' (1946) prior."""
    return _beta_limits(successes, n, alpha, (0.5, 0.5))


def clopper_pearson(successes: Array, n: Array, alpha: Array) -> Limits:
    """Clopper and Pearson (1934)."""
    return _beta_limits(successes, n, alpha, (0.0, 1.0))
