"""Resample weights: Efron's multinomial counts, Poisson counts, and Bayesian (Dirichlet) ones."""

from typing import Literal, TypeAlias

import numpy as np

from evalcore.arrays import as_float, namespace, ratio
from evalcore.backend import Array, Backend, Key, Record, backend_of, static
from evalcore.inputs.design import Design

Scheme: TypeAlias = Literal["efron", "poisson", "bayesian"]

BLOCK = 2**17
"""About how many numbers are drawn from one key. Fixed, so that no budget changes a replicate."""


class Strata(Record):
    """Each unit's stratum is `order[start : start + size]`. All None for a single stratum."""

    units: int = static()
    order: Array | None = None
    start: Array | None = None
    size: Array | None = None

    def padded(self, units: int) -> "Strata":
        """On the host: with more units, which make a stratum of their own."""
        spare = units - self.units
        start = np.zeros(self.units, int) if self.start is None else self.start
        size = np.full(self.units, self.units) if self.size is None else self.size
        start, size = np.r_[start, np.full(spare, self.units)], np.r_[size, np.full(spare, spare)]
        order = None if self.order is None else np.r_[self.order, self.units : units]
        return Strata(units, order, start, size)


def stratum_codes(design: Design) -> tuple[Array | None, int]:
    """Each unit's stratum, and their number. Absent units make up one more, the last."""
    if design.present is None:
        return design.strata, design.strata_count
    xp, count = namespace(design.present), design.strata_count
    codes = xp.zeros(design.size, dtype=design.n.dtype) if design.strata is None else design.strata
    return xp.where(design.present, codes, count), count + 1


def strata_of(design: Design) -> Strata:
    codes, count = stratum_codes(design)
    if codes is None:
        return Strata(design.size)
    backend = backend_of(codes)
    xp, sizes = backend.xp, backend.bincount(codes, count)
    starts = xp.cumulative_sum(sizes) - sizes
    order = xp.argsort(codes, stable=True)
    return Strata(design.size, order, xp.take(starts, codes), xp.take(sizes, codes))


def shuffled_order(backend: Backend, codes: Array | None, units: int) -> Array:
    """The units by stratum, and in no meaningful order within one."""
    xp, shuffled = backend.xp, backend.scramble(units)
    if codes is None:
        return shuffled
    return xp.take(shuffled, xp.argsort(xp.take(codes, shuffled), stable=True))


def draw_picks(backend: Backend, key: Key, strata: Strata, batch: int) -> Array:
    """Of shape (batch, units): in each unit's place, a unit of the same stratum."""
    xp, shape = backend.xp, (batch, strata.units)
    if strata.size is None:
        picks = backend.integers(key, strata.units, shape)
    else:
        picks = strata.start + backend.integers(key, strata.size, shape)
    if strata.order is None:
        return picks
    return xp.reshape(xp.take(strata.order, xp.reshape(picks, (-1,))), shape)


def count_picks(picks: Array, units: int | None = None) -> Array:
    """How often each row of `picks` holds each unit."""
    backend = backend_of(picks)
    batch = picks.shape[0]
    units = units or picks.shape[1]
    xp = backend.xp
    flat = xp.reshape(picks if batch == 1 else picks + units * xp.arange(batch)[:, None], (-1,))
    return as_float(xp.reshape(backend.bincount(flat, batch * units), (batch, units)))


def draw_weights(backend: Backend, key: Key, strata: Strata, batch: int, scheme: Scheme) -> Array:
    """Of shape (batch, units), and 1 on average."""
    if scheme == "efron":
        return count_picks(draw_picks(backend, key, strata, batch))
    xp, draw = backend.xp, backend.poisson if scheme == "poisson" else backend.gamma
    weights = as_float(draw(key, None, (batch, strata.units)))
    if strata.size is not None:
        totals = backend.segment_sum(weights, strata.start, strata.units)
        return ratio(weights * as_float(strata.size), xp.take(totals, strata.start, axis=1), 0.0)
    return weights if scheme == "poisson" else weights / xp.mean(weights, axis=1, keepdims=True)


def draw_subsets(backend: Backend, key: Key, batch: int, units: int, size: int) -> Array:
    """Of shape (batch, units): 1 for the `size` units with the least random numbers."""
    xp = backend.xp

    def attempt(state: tuple[Array, Array]) -> tuple[Array, Array]:
        numbers = backend.integers(backend.fold(key, state[0]), 2**31, (batch, units))
        return state[0] + 1, numbers <= backend.kth_least(numbers, size)[:, None]

    def tied(state: tuple[Array, Array]) -> Array:
        return xp.count_nonzero(state[1]) != batch * size

    start = xp.asarray(0), xp.zeros((batch, units), dtype=xp.bool)
    return as_float(backend.repeat_while(tied, attempt, start)[1])


def draw_cells(key: Key, counts: Array, strata: int, batch: int, scheme: Scheme) -> Array:
    """Of shape (cells, batch): the total weight of the `counts` identical units in each cell."""
    backend = backend_of(counts)
    xp = backend.xp
    grid = xp.reshape(counts, (strata, -1))
    sizes = xp.sum(grid, axis=1)
    if scheme == "efron":
        return as_float(xp.reshape(backend.multinomial(key, sizes, grid, batch), (-1, batch)))
    if scheme == "poisson":
        weights = as_float(backend.poisson(key, grid[:, :, None], (*grid.shape, batch)))
    else:
        weights = backend.gamma(key, as_float(grid)[:, :, None], (*grid.shape, batch))
    if scheme == "bayesian" or strata > 1:
        totals = xp.sum(weights, axis=1, keepdims=True)
        weights = ratio(weights * as_float(sizes)[:, None, None], totals, 0.0)
    return xp.reshape(weights, (-1, batch))
