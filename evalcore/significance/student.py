"""t tests. They work under `jit` and `vmap`."""

from typing import Any

from evalcore.arrays import as_float, namespace, ratio
from evalcore.backend import Array
from evalcore.chunks import spread_and_skew
from evalcore.inputs import samples
from evalcore.inputs.door import Door
from evalcore.inputs.options import (
    Alternative,
    check_alternative,
    check_between,
    check_count,
    check_flags,
)
from evalcore.results import Significance, significance
from evalcore.results.codes import Method
from evalcore.tails import p_value_of, welch_df


def _mean_and_std(x: Array, rounding: Array) -> tuple[Array, Array]:
    """There is no spread if one number lies within each value's own `rounding` of it."""
    xp = namespace(x)
    mean = xp.mean(x)
    std = spread_and_skew(x[None, :], centre=mean, skew=False)[0][0] / (x.shape[0] - 1) ** 0.5
    return mean, xp.where(xp.max(x - rounding) <= xp.min(x + rounding), 0.0, std)


def _t_test(
    door: Door,
    method: Method,
    gap: Array,
    error: Array,
    std: Array,
    df: Array,
    alternative: Alternative,
) -> Significance:
    check_alternative(alternative)
    rule = "the values have zero variance, so a t test is undefined; use a permutation test"
    door.require((error > 0) | (gap == 0), rule)
    t, df = ratio(gap, error, 0.0), as_float(df, gap)
    p_value = door.xp.where(error > 0, p_value_of(t, alternative, df), 1.0)
    effect = "Cohen's d", ratio(gap, std, 0.0)
    return significance(door, method, t, p_value, effect, alternative, df=df)


def t_test(
    a: Any, b: Any, *, equal_variance: bool = False, alternative: Alternative = "two-sided"
) -> Significance:
    """Do two independent samples differ in mean? Welch's test, or with `equal_variance` Student's.

    >>> float(t_test([0.7] * 3, [0.7] * 10).p_value)
    1.0
    """
    check_flags(equal_variance=equal_variance)
    door = Door(a, b)
    xp = door.xp
    a = samples.vector(door, a, "a", 2)
    b = samples.vector(door, b, "b", 2)
    m, n, rounding = a.shape[0], b.shape[0], door.epsilon * xp.abs(a[0])
    (mean_a, std_a), (mean_b, std_b) = (_mean_and_std(x - a[0], rounding) for x in (a, b))
    pooled = xp.hypot(std_a * (m - 1) ** 0.5, std_b * (n - 1) ** 0.5) / (m + n - 2) ** 0.5
    gap = xp.where((pooled == 0) & (xp.abs(mean_a - mean_b) <= 2 * rounding), 0.0, mean_a - mean_b)
    if equal_variance:
        error = pooled * (1 / m + 1 / n) ** 0.5
        return _t_test(door, Method.STUDENT_T, gap, error, pooled, m + n - 2, alternative)
    errors = std_a / m**0.5, std_b / n**0.5
    df = welch_df((errors[0], m - 1), (errors[1], n - 1))
    return _t_test(door, Method.WELCH_T, gap, xp.hypot(*errors), pooled, df, alternative)


def _of_pairs(
    a: Any, b: Any, method: Method, overlap: float, alternative: Alternative
) -> Significance:
    door = Door(a, *(() if b is None else (b,)))
    gaps, rounding = samples.differences(door, a, b, 2)
    n = gaps.shape[0]
    shift, std = _mean_and_std(gaps - gaps[0], rounding)
    error = std * (1 / n + overlap) ** 0.5
    return _t_test(door, method, gaps[0] + shift, error, std, n - 1, alternative)


def paired_t_test(a: Any, b: Any = None, *, alternative: Alternative = "two-sided") -> Significance:
    """Is the mean of a − b zero? Without `b`, `a` holds the differences."""
    return _of_pairs(a, b, Method.PAIRED_T, 0.0, alternative)


def corrected_t_test(
    a: Any,
    b: Any = None,
    *,
    folds: int | None = None,
    test_fraction: float | None = None,
    alternative: Alternative = "two-sided",
) -> Significance:
    """Nadeau and Bengio's paired test, for scores from splits whose training sets overlap.

    Give the `folds` of one round of cross-validation, or the `test_fraction` of each split.

    >>> print(f"{corrected_t_test([.02, .01, .03, 0, .04], folds=5).p_value:.5f}")
    0.13242
    """
    if (folds is None) == (test_fraction is None):
        raise ValueError("give either folds= or test_fraction=, which set the size of the overlap")
    if test_fraction is None:
        check_count(folds, "folds", 2)
        test_fraction = 1 / (folds or 1)
    check_between(test_fraction, "test_fraction", 0, 1)
    return _of_pairs(a, b, Method.CORRECTED_T, test_fraction / (1 - test_fraction), alternative)
