"""Wilcoxon's signed-rank test."""

from typing import Any, Literal

import numpy as np

from evalcore.backend import Array
from evalcore.exact.ranks import MOST_WORK, doubled_ranks, rank_p_value
from evalcore.inputs import samples
from evalcore.inputs.options import Alternative, check_alternative, check_choice
from evalcore.results import Significance, significance
from evalcore.results.codes import Method, Note
from evalcore.tails import at_least


def wilcoxon(
    a: Any,
    b: Any = None,
    *,
    zeros: Literal["drop", "pratt", "split"] = "drop",
    alternative: Alternative = "two-sided",
) -> Significance:
    """Are the differences a − b symmetric about zero?

    Zero differences are dropped before ranking, dropped after it ("pratt"), or have their ranks
    split between the two sums. The statistic is the sum of the positive ranks or, two-sided,
    the smaller sum.

    >>> float(wilcoxon([.8, .9, .7, .6, .85, .95], [.7, .8, .8, .5, .65, .65]).p_value * 32)
    5.0
    """
    check_alternative(alternative)
    check_choice(zeros, "zeros", ("drop", "pratt", "split"))
    door = samples.host_door()
    gaps, rounding = samples.differences(door, a, b)
    nonzero = gaps != 0
    ranks = (
        doubled_ranks(np.abs(gaps[nonzero]), rounding[nonzero]) if nonzero.any() else nonzero[:0]
    )
    ties = 0 if zeros == "drop" else len(gaps) - len(ranks)
    ranks = ranks + 2 * ties
    above = int(ranks[gaps[nonzero] > 0].sum())
    below = int(ranks.sum()) - above

    p_value, exact = rank_p_value(
        (above - below) / 2,
        float(np.linalg.norm(ranks)) / 2,
        alternative,
        lambda upper: _at_most(below if upper else above, ranks),
    )
    shared = ties * (ties + 1) / 4 if zeros == "split" else 0
    statistic = (min(above, below) if alternative == "two-sided" else above) / 2 + shared
    effect = "rank-biserial correlation", (above - below) / max(above + below + 4 * shared, 1)
    method = Method.WILCOXON_EXACT if exact else Method.WILCOXON_NORMAL
    notes = 0 if exact else Note.APPROXIMATE
    return significance(door, method, statistic, p_value, effect, alternative, notes=notes)


def _at_most(limit: int, ranks: Array) -> float | None:
    """The chance that a random half of `ranks` sums to `limit` or less."""
    total = int(ranks.sum())
    if limit > total // 2:
        beyond = 0.0 if limit >= total else _at_most(total - limit - 1, ranks)
        return None if beyond is None else 1 - beyond
    common = int(np.gcd.reduce(ranks))
    limit, ranks = limit // common, ranks // common
    if ranks.max() == 1:  # all tied, which is the sign test
        return float(at_least(np.float64(len(ranks) - limit), np.float64(len(ranks))))
    small = ranks[ranks <= limit]
    if len(small) * limit > MOST_WORK:
        return None
    # Only additions, so that a far tail keeps its relative accuracy.
    chances = np.zeros(limit + 1)
    chances[0] = 1
    for rank in small:
        chances[rank:] += chances[:-rank].copy()
        chances /= 2
    return float(np.ldexp(chances.sum(), len(small) - len(ranks)))
