"""One verdict from a test and an interval."""

from dataclasses import replace
from statistics import NormalDist

import numpy as np

from evalcore.arrays import as_integer, clip, namespace, ratio
from evalcore.assess.fit import Fit, Wanted, flag
from evalcore.backend import Array, backend_of
from evalcore.inputs.door import Door
from evalcore.inputs.options import Alternative, tail_of
from evalcore.results import Comparison, Estimate, Margin
from evalcore.results.codes import Note
from evalcore.tails import Outcome, sided

GRID = np.linspace(1e-4, 6, 41)
"""The normal deviates at which an interval's ends are worked out, to read a p-value off them."""

GRID_TAILS = np.array([NormalDist().cdf(-z) for z in GRID])

P_VALUE_SLACK = 0.02
"""p-values this close are the same, but for Monte Carlo error or interpolation on the grid."""


def tail_grid(door: Door, wanted: Wanted) -> Array:
    """The wanted tail, then the grid's, which are the same at every level."""
    return door.home.asarray(np.concatenate([[tail_of(*wanted)], GRID_TAILS]))


def _p_above(lows: Array, null: float) -> Array:
    """For each output, the smallest tail at which its lower end lies above `null`."""
    backend = backend_of(lows)
    xp = backend.xp
    ends = xp.maximum(lows[:, 1:], -1e30)
    cleared = xp.sum(xp.cumulative_prod(as_integer(ends > null), axis=1), axis=1, keepdims=True)
    before, after = (clip(cleared + i, 0, len(GRID) - 1) for i in (-1, 0))
    inside, outside = (xp.take_along_axis(ends, at, axis=1) for at in (before, after))
    steps = xp.astype(before, ends.dtype) + ratio(inside - null, inside - outside, 0.0)
    crossing = float(GRID[0]) + steps * float(GRID[1] - GRID[0])
    return xp.where(cleared > 0, backend.normal_cdf(-crossing), 1.0)


def inverted(fit: Fit, alternative: Alternative) -> Outcome:
    """The test of no difference that an interval on the grid stands for; 2e-9 at the least."""
    return Outcome(sided(_p_above(fit.low, 0), _p_above(-fit.high, 0), alternative), fit.method)


def within_grid(fit: Fit, alternative: Alternative) -> Outcome:
    """The same with 0 for what lies beyond the grid, so that another test decides there."""
    p_value, method = inverted(fit, alternative)
    return Outcome(
        namespace(p_value).where(p_value > 3 * float(GRID_TAILS[-1]), p_value, 0.0), method
    )


def cautious(tested: Outcome, fit: Fit, alternative: Alternative) -> Outcome:
    """The larger of a test's p-value and an interval's, which is valid if either of them is."""
    xp = namespace(fit.low)
    own = Outcome(*(xp.reshape(x, (-1,))[0] for x in within_grid(fit, alternative)))
    return tested.larger(own, by=P_VALUE_SLACK)


def conclude(
    estimates: tuple[Estimate, Estimate, Estimate],
    fit: Fit,
    tested: Outcome,
    wanted: Wanted,
    higher_is_better: bool | None,
    margin: float | None,
    named: bool = False,
) -> Comparison:
    """The interval is made to agree with the test, unless the user `named` that.

    Then each stays as it is, and a verdict needs both.
    """
    a, b, gap = estimates
    xp = namespace(gap.value)
    rejects = (tested.p_value < (1 - wanted.level) * (1 - 1e-7)) & (gap.value != 0)
    excludes = (gap.low > 0) | (gap.high < 0)
    if named:
        notes = flag(Note.TEST_DISAGREES, rejects != excludes, gap.value)
    else:
        gap = _agreeing(gap, rejects, excludes)
        notes = 0
    side = as_integer(gap.low > 0) - as_integer(gap.high < 0)
    return Comparison(
        a=a,
        b=b,
        difference=gap,
        p_value=tested.p_value,
        test_code=tested.test,
        verdict=xp.where(rejects, side, 0),
        note_bits=gap.note_bits | notes,
        margin=None if margin is None else _within(fit, wanted, higher_is_better, margin),
        higher_is_better=higher_is_better,
    )


def _agreeing(gap: Estimate, rejects: Array, excludes: Array) -> Estimate:
    """With the test's word on zero. It errs as rarely as the interval, so coverage is kept."""
    xp = namespace(gap.value)
    widened = excludes & ~rejects
    cut = rejects & ~excludes
    low = xp.where(widened, xp.minimum(gap.low, 0.0), gap.low)
    high = xp.where(widened, xp.maximum(gap.high, 0.0), gap.high)
    just_off_zero = 1e-6 * gap.value
    notes = flag(Note.WIDENED_TO_ZERO, widened, low) | flag(Note.CUT_AT_ZERO, cut, low)
    return replace(
        gap,
        low=xp.where(cut & (gap.value > 0), just_off_zero, low),
        high=xp.where(cut & (gap.value < 0), just_off_zero, high),
        note_bits=gap.note_bits | notes,
    )


def _within(fit: Fit, wanted: Wanted, higher_is_better: bool | None, size: float) -> Margin:
    """Two one-sided tests, against a difference of −`size` or less and of `size` or more."""
    xp = namespace(fit.low)
    sides = 2 if wanted.alternative == "two-sided" else 1
    above, below = (
        xp.minimum(sides * _p_above(ends, -size)[0, 0], 1.0) for ends in (fit.low, -fit.high)
    )
    above = xp.ones_like(above) if wanted.alternative == "less" else above
    below = xp.ones_like(below) if wanted.alternative == "greater" else below
    return Margin(
        p_non_inferior=above if higher_is_better else below,
        p_equivalent=xp.maximum(above, below),
        note_bits=as_integer(0, above),
        size=float(size),
        level=wanted.level,
    )
