"""Tests of counts."""

from typing import Any, Literal

import numpy as np

from evalcore.arrays import as_float, ratio
from evalcore.inputs import samples
from evalcore.inputs.alignment import check_alignment
from evalcore.inputs.door import check_shapes
from evalcore.inputs.options import Alternative, check_alternative, check_between, check_choice
from evalcore.results import Significance, significance
from evalcore.results.codes import Method
from evalcore.tails import mcnemar_p_value, sign_p_value

MCNEMAR = {
    "exact": Method.MCNEMAR_EXACT,
    "mid-p": Method.MCNEMAR_MID_P,
    "chi2": Method.MCNEMAR_CHI2,
}


def mcnemar(
    correct_a: Any,
    correct_b: Any,
    *,
    method: Literal["exact", "mid-p", "chi2"] = "exact",
    alternative: Alternative = "two-sided",
) -> Significance:
    """Do two models differ in accuracy on the same rows?

    The statistic counts the rows that only A gets right. For "chi2" it is χ², with no
    continuity correction.

    >>> float(mcnemar([1] * 80 + [0] * 20, [1] * 70 + [0] * 30).p_value * 1024)
    2.0
    """
    check_alternative(alternative)
    check_choice(method, "method", MCNEMAR)
    door = samples.host_door()
    check_alignment({"correct_a": correct_a, "correct_b": correct_b})
    a = samples.outcomes(door, correct_a, "correct_a")
    b = samples.outcomes(door, correct_b, "correct_b")
    if a.ndim != 1 or not a.size:
        raise ValueError(f"correct_a must be a vector of 1 or more values, got shape {a.shape}")
    check_shapes({"correct_a": a, "correct_b": b})
    only_a = as_float(np.count_nonzero(a > b))
    only_b = as_float(np.count_nonzero(b > a))
    statistic = ratio((only_a - only_b) ** 2, only_a + only_b, 0.0) if method == "chi2" else only_a
    p_value = mcnemar_p_value(only_a, only_b, alternative, MCNEMAR[method])
    effect = "difference", (only_a - only_b) / len(a)
    return significance(door, MCNEMAR[method], statistic, p_value, effect, alternative)


def sign_test(a: Any, b: Any = None, *, alternative: Alternative = "two-sided") -> Significance:
    """Does `a` win more pairs than it loses? The statistic counts its wins; ties are left out."""
    check_alternative(alternative)
    door = samples.host_door()
    gaps, _ = samples.differences(door, a, b)
    wins = as_float(np.count_nonzero(gaps > 0))
    losses = as_float(np.count_nonzero(gaps < 0))
    effect = "share of wins", ratio(wins, wins + losses, 0.5)
    p_value = sign_p_value(wins, losses, alternative)
    return significance(door, Method.SIGN, wins, p_value, effect, alternative)


def binomial_test(
    successes: Any, n: Any, p: float = 0.5, *, alternative: Alternative = "two-sided"
) -> Significance:
    """Is the rate of success `p`? Two-sided, it adds all counts that are no more likely."""
    from scipy.stats import binomtest

    check_alternative(alternative)
    check_between(p, "p", 0, 1)
    door = samples.host_door()
    successes = samples.counts(door, successes, "successes")
    n = samples.counts(door, n, "n")
    if successes.ndim or n.ndim or n == 0 or successes > n:
        raise ValueError(f"successes must be one count from 0 to n > 0, got {successes} of {n}")
    p_value = binomtest(int(successes), int(n), p, alternative).pvalue
    effect = "difference", successes / n - p
    return significance(door, Method.BINOMIAL, successes, p_value, effect, alternative)


def fisher(table: Any, *, alternative: Alternative = "two-sided") -> Significance:
    """Fisher's test of a 2 × 2 table of counts. The statistic is its first cell."""
    from scipy.stats import fisher_exact

    check_alternative(alternative)
    door = samples.host_door()
    table = samples.counts(door, table, "table")
    if table.shape != (2, 2):
        raise ValueError(f"table must be 2 × 2, got shape {table.shape}; for more, use chi2_test")
    odds, p_value = fisher_exact(table.astype(np.int64), alternative)
    return significance(
        door, Method.FISHER, table[0, 0], p_value, ("odds ratio", odds), alternative
    )
