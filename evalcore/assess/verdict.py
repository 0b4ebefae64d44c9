"""One verdict from a test and an interval, which never contradict each other."""

from dataclasses import replace
from statistics import NormalDist

import numpy as np

from evalcore.arrays import as_integer, clip, namespace, ratio
from evalcore.assess.fit import Fit, Wanted, flag
from evalcore.backend import Array, backend_of
from evalcore.inputs.door import Door
from evalcore.inputs.options import tail_of
from evalcore.intervals.proportions import critical
from evalcore.results import Comparison, Estimate, Margin
from evalcore.results.codes import Note
from evalcore.tails import Outcome

GRID = np.array([NormalDist().cdf(-z) for z in np.linspace(1e-4, 6, 31)])


def tail_grid(door: Door, wanted: Wanted) -> Array:
    """The wanted tail, then others from a half down, to read a p-value off the interval's ends."""
    tail = tail_of(*wanted)
    return door.home.asarray(np.concatenate([[tail], np.sort(np.append(GRID, tail))[::-1]]))


def p_above(fit: Fit, tails: Array, null: float) -> Array:
    """The smallest tail at which the lower end lies above `null`, interpolated in z."""
    backend = backend_of(tails)
    xp, z, ends = backend.xp, critical(tails[1:]), fit.low[0, 1:]
    cleared = xp.sum(xp.cumulative_prod(as_integer(ends > null)))
    before, after = (xp.reshape(clip(cleared + i, 0, z.shape[0] - 1), (1,)) for i in (-1, 0))
    inside, outside = (xp.take(xp.maximum(ends, -1e30), at)[0] for at in (before, after))
    share = ratio(inside - null, inside - outside, 0.0)
    crossing = xp.take(z, before)[0] * (1 - share) + xp.take(z, after)[0] * share
    return xp.where(cleared > 0, backend.normal_cdf(-crossing), 1.0)


def p_below(fit: Fit, tails: Array, null: float) -> Array:
    return p_above(fit._replace(low=-fit.high), tails, -null)


def p_from_interval(
    fit: Fit, tails: Array, wanted: Wanted, low: float = 0, high: float = 0
) -> tuple[Array, Array]:
    """The p-values against a difference of `low` or less, and of `high` or more."""
    xp, sides = namespace(tails), 2 if wanted.alternative == "two-sided" else 1
    above, below = (
        xp.minimum(sides * p, 1.0) for p in (p_above(fit, tails, low), p_below(fit, tails, high))
    )
    one = xp.ones_like(above)
    return (
        one if wanted.alternative == "less" else above,
        one if wanted.alternative == "greater" else below,
    )


def _agreeing(p_value: Array, clear: Array, wanted: Wanted) -> Array:
    """An interpolated p-value, on the side of the level that its interval is on."""
    xp, alpha = namespace(p_value), 1 - wanted.level
    return xp.where(
        clear, xp.minimum(p_value, alpha * (1 - 1e-6)), xp.maximum(p_value, alpha * (1 + 1e-6))
    )


def conclude(
    estimates: tuple[Estimate, Estimate, Estimate],
    fit: Fit,
    tails: Array,
    tested: Outcome,
    wanted: Wanted,
    higher_is_better: bool | None,
    margin: float | None,
) -> Comparison:
    """Where the test and the interval disagree, the cautious one decides."""
    a, b, gap = estimates
    xp, rejects = namespace(tails), tested.p_value < (1 - wanted.level) * (1 - 1e-7)
    excludes = (gap.low > 0) | (gap.high < 0)
    raised, widened = rejects & ~excludes, excludes & ~rejects
    p_value = tested.p_value
    if backend_of(raised).is_traced(raised) or raised:
        own = xp.minimum(*p_from_interval(fit, tails, wanted))
        p_value = xp.where(raised, _agreeing(own, excludes, wanted), p_value)
    p_value = xp.where(rejects, p_value, xp.maximum(p_value, 1 - wanted.level))
    gap = replace(
        gap,
        low=xp.where(widened, xp.minimum(gap.low, 0.0), gap.low),
        high=xp.where(widened, xp.maximum(gap.high, 0.0), gap.high),
        note_bits=gap.note_bits | flag(Note.WIDENED_TO_ZERO, widened, tails),
    )
    return Comparison(
        a=a,
        b=b,
        difference=gap,
        p_value=p_value,
        test_code=tested.test,
        verdict=as_integer(gap.low > 0) - as_integer(gap.high < 0),
        note_bits=gap.note_bits | flag(Note.LARGER_P_VALUE, raised, tails),
        margin=None
        if margin is None
        else _within(gap, fit, tails, wanted, higher_is_better, margin),
        higher_is_better=higher_is_better,
    )


def _within(
    gap: Estimate,
    fit: Fit,
    tails: Array,
    wanted: Wanted,
    higher_is_better: bool | None,
    size: float,
) -> Margin:
    above, below = p_from_interval(fit, tails, wanted, -size, size)
    above = _agreeing(above, gap.low > -size, wanted)
    below = _agreeing(below, gap.high < size, wanted)
    return Margin(
        p_non_inferior=above if higher_is_better else below,
        p_equivalent=namespace(tails).maximum(above, below),
        note_bits=as_integer(0, tails),
        size=float(size),
        level=wanted.level,
    )
