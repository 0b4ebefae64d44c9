"""Random resamples, as row numbers or as weights."""

import numpy as np

from evalcore.backend import Backend
from evalcore.base.arrays import as_float, bincount, namespace
from evalcore.base.records import Record, static
from evalcore.base.types import Array, Key
from evalcore.inputs.design import Design


class Strata(Record):
    """The units to draw from. Each unit's stratum is `order[start : start + size]`.

    Attributes:
        units: How many there are.
        order: The units, stratum by stratum. None if they are in that order already.
        start: Where each unit's stratum starts. None, like `size`, if there is only one.
        size: How many units its stratum has.
    """

    units: int = static()
    order: Array | None = None
    start: Array | None = None
    size: Array | None = None

    def padded(self, units: int) -> "Strata":
        """On the host: with more units, which make a stratum of their own."""
        spare = units - self.units
        start = np.zeros(self.units, int) if self.start is None else self.start
        size = np.full(self.units, self.units) if self.size is None else self.size
        return Strata(
            units,
            order=None if self.order is None else np.r_[self.order, self.units : units],
            start=np.r_[start, np.full(spare, self.units)],
            size=np.r_[size, np.full(spare, spare)],
        )


def stratum_codes(design: Design) -> tuple[Array | None, int]:
    """Each unit's stratum, and their number. Absent units make up one more, the last."""
    if design.present is None:
        return design.strata, design.strata_count
    xp = namespace(design.present)
    codes = xp.zeros(design.size, dtype=design.n.dtype) if design.strata is None else design.strata
    return xp.where(design.present, codes, design.strata_count), design.strata_count + 1


def strata_of(design: Design) -> Strata:
    codes, count = stratum_codes(design)
    if codes is None:
        return Strata(design.size)
    xp = namespace(codes)
    sizes = bincount(codes, count)
    starts = xp.cumulative_sum(sizes) - sizes
    order = xp.argsort(codes, stable=True)
    return Strata(design.size, order, xp.take(starts, codes), xp.take(sizes, codes))


def shuffled_order(backend: Backend, codes: Array | None, units: int) -> Array:
    """The units by stratum, and in no meaningful order within one."""
    xp = backend.xp
    shuffled = backend.random.scramble(units)
    if codes is None:
        return shuffled
    return xp.take(shuffled, xp.argsort(xp.take(codes, shuffled), stable=True))


def draw_picks(backend: Backend, key: Key, strata: Strata, batch: int) -> Array:
    """Of shape (batch, units): in each unit's place, a random unit of the same stratum."""
    xp = backend.xp
    shape = (batch, strata.units)
    if strata.size is None:
        picks = backend.random.integers(key, strata.units, shape)
    else:
        picks = backend.random.integers(key, strata.size, shape) + strata.start
    if strata.order is None:
        return picks
    return xp.reshape(xp.take(strata.order, xp.reshape(picks, (-1,))), shape)


def count_picks(picks: Array, units: int | None = None) -> Array:
    """Turn resampled row numbers into weights.

    Args:
        picks: Row numbers, with a row for each resample.
        units: How many units there are, if not as many as a resample has.

    Returns:
        How often each resample holds each unit, of shape (resamples, units).

    Example:
        >>> count_picks(np.array([[0, 0, 2]]))
        array([[2., 0., 1.]])
    """
    xp = namespace(picks)
    batch = picks.shape[0]
    units = units or picks.shape[1]
    flat = xp.reshape(picks if batch == 1 else picks + units * xp.arange(batch)[:, None], (-1,))
    return as_float(xp.reshape(bincount(flat, batch * units), (batch, units)))


def draw_subsets(backend: Backend, key: Key, batch: int, units: int, size: int) -> Array:
    """Of shape (batch, units): 1 for the `size` units with the least random numbers."""
    xp = backend.xp

    def attempt(state: tuple[Array, Array]) -> tuple[Array, Array]:
        numbers = backend.random.integers(backend.random.fold(key, state[0]), 2**31, (batch, units))
        return state[0] + 1, numbers <= backend.kth_least(numbers, size)[:, None]

    def has_ties(state: tuple[Array, Array]) -> Array:
        return xp.count_nonzero(state[1]) != batch * size

    start = (xp.asarray(0), xp.zeros((batch, units), dtype=xp.bool))
    return as_float(backend.repeat_while(has_ties, attempt, start)[1])
