"""How many test rows does a question need?

A paired comparison is described by the `difference` to find and one of two things:
`disagreement`, the share of rows on which exactly one of two classifiers is right, or `std`,
the standard deviation of the rows' differences in a continuous loss.
"""

from collections.abc import Callable
from math import inf, sqrt

import numpy as np

from evalcore.backend import Array
from evalcore.inputs.options import Alternative, check_between, check_count, tail_of
from evalcore.intervals import proportions
from evalcore.tails import sign_p_value

__all__ = ["detectable_difference", "power", "sample_size", "size_for_width"]

MOST_ROWS = 10**10


def _smallest(enough: Callable[[int], bool]) -> int:
    low, high = 1, 2
    while not enough(high):
        if high > MOST_ROWS:
            raise ValueError(f"that would take more than {MOST_ROWS:,} rows")
        low, high = high, 2 * high
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if enough(middle) else (middle, high)
    return high


def size_for_width(
    width: float, *, rate: float | None = None, std: float | None = None, level: float = 0.95
) -> int:
    """The rows that make an interval `width` wide, from end to end.

    It is Wilson's for a proportion near `rate` (0.5, the worst case, by default), or the t
    interval for values with standard deviation `std`.

    >>> size_for_width(0.02, rate=0.9)
    3461
    """
    check_between(width, "width", 0, inf)
    tail = np.float64(tail_of(level, "two-sided"))
    if std is not None:
        if rate is not None:
            raise ValueError("give rate= for a proportion or std= for a mean, not both")
        check_between(std, "std", 0, inf)
        return _smallest(lambda n: 2 * proportions.critical(tail, n - 1) * std / sqrt(n) <= width)
    share = 0.5 if rate is None else rate
    check_between(share, "rate", 0, 1)
    return _smallest(lambda n: np.ptp(proportions.wilson(np.float64(share * n), n, tail)) <= width)


def power(
    n: int,
    difference: float,
    *,
    disagreement: float | None = None,
    std: float | None = None,
    level: float = 0.95,
    alternative: Alternative = "two-sided",
) -> float:
    """The chance that `n` rows show a true `difference`, by the mid-p McNemar or paired t test.

    >>> round(power(1000, 0.03, disagreement=0.1), 3)
    0.857
    """
    check_count(n, "n", 2, 4 * MOST_ROWS)
    check_between(difference, "difference", -inf, inf)
    tail = tail_of(level, alternative)
    if (disagreement is None) == (std is None):
        raise ValueError("give either disagreement= for 0/1 outcomes or std= for other losses")
    signs = {"two-sided": (1, -1), "greater": (1,), "less": (-1,)}[alternative]
    if std is not None:
        check_between(std, "std", 0, inf)
        return sum(_t_power(n, sign * difference / std, tail) for sign in signs)
    assert disagreement is not None
    check_between(disagreement, "disagreement", 0, 1 + 1e-12)
    if abs(difference) > disagreement:
        raise ValueError(f"difference {difference} cannot exceed disagreement {disagreement}")
    wins = [(1 + sign * difference / disagreement) / 2 for sign in signs]
    return _mcnemar_power(n, disagreement, wins, tail)


def _t_power(n: int, effect: float, tail: float) -> float:
    from scipy.stats import nct

    limit = proportions.critical(np.float64(tail), n - 1)
    return float(nct.sf(limit, n - 1, np.clip(effect * sqrt(n), -40, 40 * limit)))


def _mcnemar_power(n: int, disagreement: float, wins: list[float], tail: float) -> float:
    """Averaged over the number of disagreements: exactly, or for very many over a grid of them."""
    from scipy.stats import binom

    reach = 9 * sqrt(n * disagreement * (1 - disagreement)) + 9
    low, high = max(n * disagreement - reach, 0), min(n * disagreement + reach, n)
    counts: Array = np.unique(np.round(np.linspace(low, high, min(int(2 * reach) + 2, 2001))))
    needed = binom.isf(tail, counts, 0.5)  # the fewest wins that reject are these, or one more
    needed += sign_p_value(needed, counts - needed, "greater", mid_p=True) >= tail
    rejects = sum(binom.sf(needed - 1, counts, share) for share in wins)
    return float(np.average(rejects, weights=binom.pmf(counts, n, disagreement)))


_power = power


def sample_size(
    difference: float,
    *,
    disagreement: float | None = None,
    std: float | None = None,
    power: float = 0.8,
    level: float = 0.95,
    alternative: Alternative = "two-sided",
) -> int:
    """The rows that show a true `difference` with the given `power`."""
    check_between(power, "power", 1 - level, 1)
    if difference == 0 or alternative == ("less" if difference > 0 else "greater"):
        raise ValueError(f"no size shows difference={difference} with alternative={alternative!r}")
    return _smallest(
        lambda n: (
            power
            <= _power(
                n,
                difference,
                disagreement=disagreement,
                std=std,
                level=level,
                alternative=alternative,
            )
        )
    )


def detectable_difference(
    n: int,
    *,
    disagreement: float | None = None,
    std: float | None = None,
    power: float = 0.8,
    level: float = 0.95,
    alternative: Alternative = "two-sided",
) -> float:
    """The size of the smallest difference that `n` rows show with the given `power`."""
    from scipy.optimize import brentq

    check_between(power, "power", 1 - level, 1)
    side: Alternative = "greater" if alternative == "less" else alternative

    def surplus(size: float) -> float:
        return (
            _power(n, size, disagreement=disagreement, std=std, level=level, alternative=side)
            - power
        )

    largest = disagreement or 100 * (std or 1) / sqrt(max(n, 1))
    if surplus(largest) < 0:
        raise ValueError(f"{n} rows are too few to show any difference with power {power}")
    return float(brentq(surplus, 0, largest, xtol=1e-12 * largest))
