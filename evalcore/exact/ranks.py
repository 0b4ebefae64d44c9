"""What the rank tests have in common."""

from collections.abc import Callable

import numpy as np

from evalcore.base.arrays import as_float
from evalcore.base.types import HostArray
from evalcore.formulas.p_values import p_value_of
from evalcore.inputs.options import Alternative

MOST_WORK = 10**8
"""Array operations that an exact p-value may take, which is a fraction of a second."""


def rounding_of(x: HostArray) -> HostArray:
    """How far arithmetic in float64 may have moved each value, as 0.1 + 0.2 is from 0.3.

    Neighbouring float32 numbers are distinct: saturated probabilities differ by no more.
    """
    rounding: HostArray = np.finfo(np.float64).eps / 2 * np.abs(np.where(np.isinf(x), 0, x))
    return rounding


def doubled_ranks(x: HostArray, rounding: HostArray) -> HostArray:
    """Twice the ranks along the last axis, so that ties have whole ones.

    Neighbours are tied if one number lies within the `rounding` of them all. In a longer chain
    of near neighbours the ends do differ, so there only equal values are tied.
    """
    width = x.shape[-1]
    firsts = np.arange(0, x.size, width).reshape(*x.shape[:-1], 1)
    order = (np.argsort(x) + firsts).ravel()
    ordered = x.take(order)
    slack = rounding.take(order)
    lowest = ordered - slack
    highest = ordered + slack
    starts = np.r_[True, lowest[1:] > highest[:-1], True]
    starts[::width] = True
    edges = np.flatnonzero(starts)
    close = ~starts[1:-1] & (ordered[1:] != ordered[:-1])
    if close.any():
        chains = np.maximum.reduceat(lowest, edges[:-1]) > np.minimum.reduceat(highest, edges[:-1])
        starts[1:-1] |= close & np.repeat(chains, np.diff(edges))[1:]
        edges = np.flatnonzero(starts)
    ranks = np.empty(x.size, np.int64)
    ranks[order] = np.repeat(edges[:-1] + edges[1:] + 1, np.diff(edges))
    within_rows: HostArray = ranks.reshape(x.shape) - 2 * firsts
    return within_rows


def rank_p_value(
    excess: float,
    std: float,
    alternative: Alternative,
    exact_tail: Callable[[bool], float | None],
) -> tuple[float, bool]:
    """The p-value, and whether it is exact. Two-sided, it is twice the smaller tail.

    `excess` is the statistic less its mean. `exact_tail(upper)` is None if it would be slow.
    """
    if std == 0:
        return 1.0, True
    upper = excess > 0 if alternative == "two-sided" else alternative == "greater"
    tail = exact_tail(upper)
    if tail is None:
        return float(p_value_of(as_float(excess / std), alternative)), False
    if alternative != "two-sided":
        return min(tail, 1.0), True
    if tail > 0.25:  # under ties the tail beyond the mean need not be the smaller one
        tail = min(tail, exact_tail(not upper) or 1.0)
    return min(2 * tail, 1.0), True
