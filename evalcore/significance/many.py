"""Tests of many models at once, and p-values adjusted for their number."""

from typing import Any, Literal

import numpy as np

from evalcore.arrays import as_float, ratio, scatter
from evalcore.backend import Array
from evalcore.exact.ranks import doubled_ranks, rounding_of
from evalcore.inputs import samples
from evalcore.inputs.door import Door
from evalcore.inputs.options import check_choice, check_flags
from evalcore.results import Significance, significance
from evalcore.results.codes import Method
from evalcore.tails import chi2_p_value


def adjust(
    p_values: Any, method: Literal["holm", "bonferroni", "benjamini_hochberg"] = "holm"
) -> Array:
    """p-values that allow for their number.

    Holm's and Bonferroni's bound the chance of any false alarm. Benjamini and Hochberg's bound
    the expected share of false ones among the alarms.

    >>> adjust([0.01, 0.04, 0.03])
    array([0.03, 0.06, 0.06])
    """
    check_choice(method, "method", ("holm", "bonferroni", "benjamini_hochberg"))
    door = Door(p_values)
    xp, p = door.xp, samples.vector(door, p_values, "p_values")
    door.require((p >= 0) & (p <= 1), "p_values must lie from 0 to 1", p)
    n = p.shape[0]
    if method == "bonferroni":
        return door.whole(xp.minimum(n * p, 1.0))
    order = xp.argsort(p if method == "holm" else -p, stable=False)
    left = as_float(n - xp.arange(n))
    if method == "holm":
        adjusted = door.home.cumulative_max(left * xp.take(p, order))
    else:
        adjusted = -door.home.cumulative_max(-n / left * xp.take(p, order))
    return door.whole(scatter(xp.minimum(adjusted, 1.0), order))


def matrix(door: Door, value: Any, name: str, rows: str) -> Array:
    x = door.array(value, name)
    if x.ndim != 2 or min(x.shape) < 2:
        raise ValueError(f"{name} must be ({rows}, models), with 2 or more of each; got {x.shape}")
    return x


def cochran_q_test(correct: Any) -> Significance:
    """Do any of several models differ in accuracy? `correct` is 0/1, of shape (rows, models)."""
    door = Door(correct)
    xp = door.xp
    right = as_float(samples.outcomes(door, matrix(door, correct, "correct", "rows"), "correct"))
    n, k = right.shape
    by_model = door.home.matmul(xp.ones(n), right)
    by_row = door.home.matmul(right, xp.ones(k))
    between = k * (k - 1) * xp.sum((by_model - xp.mean(by_model)) ** 2)
    q = ratio(between, xp.sum(by_row * (k - by_row)), 0.0)
    effect, df = ("eta squared", q / (n * (k - 1))), as_float(k - 1, q)
    return significance(door, Method.COCHRAN_Q, q, chi2_p_value(q, k - 1), effect, df=df)


def ranks_by_row(scores: Array) -> Array:
    """Each row's ranks, with 1 for its lowest score."""
    return doubled_ranks(scores, 2 * rounding_of(scores)) / 2


def friedman_test(
    scores: Any,
    *,
    method: Literal["iman_davenport", "chi2"] = "iman_davenport",
    tie_correction: bool = True,
) -> Significance:
    """Do any of several models rank differently? `scores` is of shape (data sets, models).

    The statistic is Iman and Davenport's F, whose `df` is its first, or Friedman's χ².
    """
    check_choice(method, "method", ("iman_davenport", "chi2"))
    check_flags(tie_correction=tie_correction)
    door = samples.host_door()
    ranks = ranks_by_row(door.numbers(matrix(door, scores, "scores", "data sets"), "scores"))
    (n, k), centred = ranks.shape, ranks - ranks.mean()
    spread = np.sum(centred**2) if tie_correction else np.float64(n * k * (k * k - 1) / 12)
    agreement = min(float(ratio(n * np.sum(centred.mean(axis=0) ** 2), spread, 0.0)), 1.0)
    effect, df = ("Kendall's W", agreement), k - 1
    if method == "chi2":
        statistic = np.float64(n * df * agreement)
        p_value = chi2_p_value(statistic, df)
        return significance(door, Method.FRIEDMAN, statistic, p_value, effect, df=df)
    # F would give p = 0 for rankings that all agree, which chance alone does this often.
    least = float(np.prod(1 / np.arange(1, k + 1))) ** (n - 1)
    p_value = max(door.home.beta_cdf((n - 1) * df / 2, df / 2, 1 - agreement), least)
    statistic = ratio(np.float64((n - 1) * agreement), np.float64(1 - agreement), np.inf)
    return significance(door, Method.IMAN_DAVENPORT, statistic, p_value, effect, df=df)
