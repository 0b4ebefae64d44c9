"""From a statistic to a p-value."""

from math import inf
from typing import NamedTuple

from evalcore.arrays import as_float, as_integer, namespace, ratio
from evalcore.backend import Array, backend_of
from evalcore.inputs.options import Alternative
from evalcore.results.codes import Method


class Outcome(NamedTuple):
    p_value: Array
    test: Array

    def larger(self, other: "Outcome", by: float = 0.0) -> "Outcome":
        """This test, unless the `other`'s p-value is larger `by` more than this share."""
        xp = namespace(self.p_value, other.p_value)
        beyond = other.p_value > (1 + by) * self.p_value
        return Outcome(*(xp.where(beyond, b, a) for a, b in zip(self, other, strict=True)))


def outcome(p_value: Array, test: Method) -> Outcome:
    return Outcome(p_value, as_integer(int(test), p_value))


def sided(above: Array, below: Array, alternative: Alternative) -> Array:
    """From the one-sided p-values for a difference above zero, and for one below it."""
    xp = namespace(above, below)
    both = xp.minimum(2 * xp.minimum(above, below), 1.0)
    return {"greater": above, "less": below}.get(alternative, both)


def standardized(value: Array, std_error: Array) -> Array:
    """`value / std_error`, where no difference is 0 and any other with no error is infinite."""
    xp = namespace(value, std_error)
    return ratio(value, std_error, xp.where(value == 0, value, xp.copysign(0 * value + inf, value)))


def p_value_of(statistic: Array, alternative: Alternative, df: Array | None = None) -> Array:
    """For a statistic that is normal, or t with `df` degrees of freedom."""
    backend = backend_of(statistic, df)
    point = {"less": statistic, "greater": -statistic}.get(alternative, -backend.xp.abs(statistic))
    tail = backend.normal_cdf(point) if df is None else backend.t_cdf(df, point)
    return 2 * tail if alternative == "two-sided" else tail


def below_signal(rounding: Array, observed: Array) -> Array:
    """How near to `observed` a permuted statistic is a tie, given the `rounding` of the inputs.

    A statistic within its rounding is no difference at all. Beyond that, values that are only a
    few floats apart must not tie arrangements that plainly differ.
    """
    xp = namespace(rounding, observed)
    size = xp.abs(observed)
    return xp.where(size <= rounding, rounding, xp.minimum(rounding, size / 100))


def sampled_p_value(
    observed: Array, null: Array, tie: Array, alternative: Alternative, complete: bool
) -> Array:
    """The share of a symmetric `null` that is as extreme. Ties and undefined values count.

    Unless `null` is a `complete` group, the observed value counts too, so the result is never 0.
    """
    xp = namespace(null)
    if alternative == "two-sided":
        milder = xp.abs(null) < xp.abs(observed) - tie
    else:
        milder = null < observed - tie if alternative == "greater" else null > observed + tie
    own = 0 if complete else 1
    return (as_float(xp.count_nonzero(~milder)) + own) / (null.shape[0] + own)


def at_least(k: Array, n: Array, p: Array = 0.5) -> Array:
    """The probability of `k` or more successes in `n` trials."""
    backend = backend_of(k, n, p)
    xp = backend.xp
    tail = backend.beta_cdf(xp.maximum(k, 1.0), xp.maximum(n - k + 1, 1.0), p)
    return xp.where(k <= 0, 1.0, xp.where(k > n, 0.0, tail))


def sign_p_value(
    wins: Array, losses: Array, alternative: Alternative, mid_p: bool = False
) -> Array:
    """The binomial test of even odds, in which `mid_p` counts the observed split by half."""
    xp, n = namespace(wins, losses), wins + losses
    k = {"greater": wins, "less": losses}.get(alternative, xp.maximum(wins, losses))
    tail = xp.mean(at_least(xp.stack([k, k + int(mid_p)]), n), axis=0)
    doubled = xp.where(wins == losses, 1.0, xp.minimum(2 * tail, 1.0))
    return doubled if alternative == "two-sided" else xp.where(n == 0, 1.0, tail)


def mcnemar_p_value(
    only_a: Array, only_b: Array, alternative: Alternative, method: Method
) -> Array:
    if method == Method.MCNEMAR_CHI2:
        z = standardized(only_a - only_b, namespace(only_a).sqrt(only_a + only_b))
        return p_value_of(z, alternative)
    return sign_p_value(only_a, only_b, alternative, mid_p=method == Method.MCNEMAR_MID_P)


def chi2_p_value(statistic: Array, df: int) -> Array:
    return backend_of(statistic).gamma_tail(df / 2, statistic / 2)


def welch_df(*parts: tuple[Array, Array]) -> Array:
    """Satterthwaite's degrees of freedom for independent parts, each (standard error, df)."""
    xp = namespace(*(error for error, _ in parts))
    largest = xp.max(xp.stack([error for error, _ in parts]), axis=0)
    shares = [(ratio(error, largest, 1.0) ** 2, df) for error, df in parts]
    return sum(share for share, _ in shares) ** 2 / sum(share**2 / df for share, df in shares)
