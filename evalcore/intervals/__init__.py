"""Intervals in closed form, as functions of counts or moments. They broadcast and trace.

`alternative="greater"` gives a lower bound alone, and `"less"` an upper one.
"""

from collections.abc import Callable
from math import inf
from typing import Any

from evalcore.arrays import as_integer, clip, rounded_outwards
from evalcore.backend import Array
from evalcore.chunks import chunked
from evalcore.inputs.alignment import check_alignment
from evalcore.inputs.door import Door
from evalcore.inputs.options import Alternative, check_flags, checked_bounds, tail_of
from evalcore.intervals import moments, proportions
from evalcore.intervals.proportions import Ends
from evalcore.results import Interval
from evalcore.results.codes import Note

__all__ = [
    "agresti_coull",
    "clopper_pearson",
    "delong",
    "empirical_bernstein",
    "hoeffding",
    "jeffreys",
    "normal",
    "t",
    "wilson",
]

UNIT = (0.0, 1.0)


def _enter(level: float, alternative: Alternative, **given: Any) -> tuple[Door, Array, list[Array]]:
    check_alignment(given)
    door = Door(*given.values())
    numbers = (door.numbers(door.array(value, name), name) for name, value in given.items())
    tail = door.xp.asarray(tail_of(level, alternative))
    return door, tail, list(door.xp.broadcast_arrays(*numbers))


def _leave(
    door: Door, ends: Ends, bounds: Ends, level: float, alternative: Alternative, notes: Array = 0
) -> Interval:
    low, high = (clip(end, *bounds) for end in ends)
    low = door.xp.full_like(low, bounds[0]) if alternative == "less" else low
    high = door.xp.full_like(high, bounds[1]) if alternative == "greater" else high
    low, high = rounded_outwards(low, high) if door.narrows else (low, high)
    bits = door.xp.broadcast_to(as_integer(notes, low), low.shape)
    return Interval(door.leave(low), door.leave(high), door.engine.export(bits), level)


def _of_counts(
    ends: Callable[[Array, Array, Array], Ends],
    successes: Any,
    n: Any,
    level: float,
    alternative: Alternative,
) -> Interval:
    door, tail, (successes, n) = _enter(level, alternative, successes=successes, n=n)
    door.require(n > 0, "n must be positive", n)
    counted = (successes >= 0) & (successes <= n) & (successes == door.xp.round(successes))
    door.require(counted, "successes must be a whole number from 0 to n, not a rate", successes)
    rough = ends is proportions.wald and proportions.too_few_for_normal(successes, n)
    notes = int(Note.NOT_NORMAL) * as_integer(rough, n)
    found = chunked(lambda x, n: ends(x, n, tail), successes, n)
    return _leave(door, found, UNIT, level, alternative, notes)


def normal(
    successes: Any, n: Any, *, level: float = 0.95, alternative: Alternative = "two-sided"
) -> Interval:
    """The textbook e ± z √(e (1 − e) / n). Its notes say when n is too small for it."""
    return _of_counts(proportions.wald, successes, n, level, alternative)


def wilson(
    successes: Any, n: Any, *, level: float = 0.95, alternative: Alternative = "two-sided"
) -> Interval:
    """Wilson's score interval.

    >>> low, high = wilson(40, 40)
    >>> print(f"{low:.6f} {high}")
    0.912378 1.0
    """
    return _of_counts(proportions.wilson, successes, n, level, alternative)


def agresti_coull(
    successes: Any, n: Any, *, level: float = 0.95, alternative: Alternative = "two-sided"
) -> Interval:
    """The normal interval after adding z² / 2 successes and as many failures."""
    return _of_counts(proportions.agresti_coull, successes, n, level, alternative)


def jeffreys(
    successes: Any, n: Any, *, level: float = 0.95, alternative: Alternative = "two-sided"
) -> Interval:
    """The posterior under a Beta(½, ½) prior, reaching 0 or 1 where the count does."""
    return _of_counts(proportions.jeffreys, successes, n, level, alternative)


def clopper_pearson(
    successes: Any, n: Any, *, level: float = 0.95, alternative: Alternative = "two-sided"
) -> Interval:
    """The exact interval, which never covers less than its level."""
    return _of_counts(proportions.clopper_pearson, successes, n, level, alternative)


def t(
    mean: Any, std: Any, n: Any, *, level: float = 0.95, alternative: Alternative = "two-sided"
) -> Interval:
    """Student's interval, from the sample standard deviation (with n − 1) of n values."""
    door, tail, (mean, std, n) = _enter(level, alternative, mean=mean, std=std, n=n)
    door.require(n >= 2, "n must be at least 2", n)
    door.require(std >= 0, "std must not be negative", std)
    ends = moments.symmetric(mean, std / door.xp.sqrt(n), tail, n - 1)
    return _leave(door, ends, (-inf, inf), level, alternative)


def _span(door: Door, mean: Array, bounds: tuple[float, float]) -> float:
    low, high = checked_bounds(bounds)
    door.require((mean >= low) & (mean <= high), f"mean must lie within bounds={bounds}", mean)
    return high - low


def hoeffding(
    mean: Any,
    n: Any,
    *,
    bounds: tuple[float, float] = UNIT,
    level: float = 0.95,
    alternative: Alternative = "two-sided",
) -> Interval:
    """mean ± √(ln(2 / δ) / 2n) times the range: valid for any values within `bounds`."""
    door, tail, (mean, n) = _enter(level, alternative, mean=mean, n=n)
    door.require(n > 0, "n must be positive", n)
    ends = moments.hoeffding(mean, n, _span(door, mean, bounds), tail)
    return _leave(door, ends, bounds, level, alternative)


def empirical_bernstein(
    mean: Any,
    variance: Any,
    n: Any,
    *,
    bounds: tuple[float, float] = UNIT,
    level: float = 0.95,
    alternative: Alternative = "two-sided",
) -> Interval:
    """Maurer and Pontil's bound: as safe as Hoeffding's, and tighter if the variance is small."""
    door, tail, (mean, variance, n) = _enter(level, alternative, mean=mean, variance=variance, n=n)
    door.require(n >= 2, "n must be at least 2", n)
    door.require(variance >= 0, "variance must not be negative", variance)
    ends = moments.empirical_bernstein(mean, variance, n, _span(door, mean, bounds), tail)
    return _leave(door, ends, bounds, level, alternative)


def delong(
    auc: Any,
    std_error: Any,
    *,
    logit: bool = False,
    level: float = 0.95,
    alternative: Alternative = "two-sided",
) -> Interval:
    """The normal interval for an AUC with DeLong's `std_error`, perhaps on the logit scale."""
    check_flags(logit=logit)
    door, tail, (auc, std_error) = _enter(level, alternative, auc=auc, std_error=std_error)
    door.require((auc >= 0) & (auc <= 1), "auc must lie from 0 to 1", auc)
    door.require(std_error >= 0, "std_error must not be negative", std_error)
    ends = (moments.logit_normal if logit else moments.symmetric)(auc, std_error, tail)
    return _leave(door, ends, UNIT, level, alternative)
