"""Stratified random orders of units that count equally, from which folds and holdouts are cut.

No shape here depends on the data, so all of it can be part of a compiled program. Each function
gives a matrix with a row for each round.
"""

from itertools import accumulate
from typing import NamedTuple

from evalcore.backend import backend_of
from evalcore.base.arrays import as_float, bincount, namespace, running_count, scatter
from evalcore.base.types import Array
from evalcore.splits.draws import Draws


class Units(NamedTuple):
    """The rows or groups that a splitter assigns, each of which counts equally."""

    strata: Array
    """Each unit's stratum: all 0 unless stratifying."""
    classes: int
    """How many strata are known to occur. These take their turns in a random order."""
    bound: int
    """A bound on the strata. Under `jit` it may be far above `classes`."""
    n: Array | int
    """How many units exist. Under `jit` there may be others, which make up the last stratum."""

    @staticmethod
    def of(strata: Array) -> "Units":
        """From strata that can be read, and are numbered from 0."""
        size = strata.shape[0]
        classes = int(namespace(strata).max(strata)) + 1 if size else 1
        return Units(strata, classes, classes, size)

    @property
    def size(self) -> int:
        """The length of `strata`."""
        return self.strata.shape[0]


def ranks_by_stratum(units: Units, draws: Draws, rounds: int = 1) -> Array:
    """Each unit's rank in a random order in which the strata follow one another.

    The ranks modulo k are stratified folds: each stratum goes round the folds in turn.
    """
    shuffles, turns = draws.permutations(rounds, units.size, units.classes)
    backend = backend_of(units.strata, shuffles)
    xp = backend.xp
    # NumPy sorts narrow integers by radix, in linear time.
    narrow = xp.uint8 if units.bound <= 2**8 else xp.uint16 if units.bound <= 2**16 else xp.int32

    def of_round(number: Array) -> Array:
        order = shuffles[number, :]
        if units.bound > 1:
            turn = xp.concat([turns[number, :], xp.arange(units.classes, units.bound)])
            keys = xp.take(xp.take(xp.astype(turn, narrow), units.strata), order)
            order = xp.take(order, xp.argsort(keys, stable=True))
        return _inverse(order)

    return backend.map(of_round, rounds, units.size)


def interleaved_ranks(units: Units, draws: Draws, rounds: int = 1) -> Array:
    """Each unit's rank in a random order whose every stretch has the strata in proportion.

    Each stratum's units are spaced evenly over (0, 1), and all are sorted together. The first and
    last of each stratum go outside that range, so that neither side of a cut lacks a rare class.
    """
    ranks = ranks_by_stratum(units, draws, rounds)
    if units.bound == 1:
        return ranks
    backend = backend_of(ranks)
    xp = backend.xp

    def of_round(number: Array) -> Array:
        by_rank = _inverse(ranks[number, :])
        strata = xp.take(units.strata, by_rank)
        run = running_count(strata[1:] != strata[:-1])
        sizes = bincount(run, units.bound)
        size = xp.take(sizes, run)
        within = xp.arange(units.size) - xp.take(xp.cumulative_sum(sizes) - sizes, run)
        position = xp.where(within == 0, -1.0, (as_float(within) + 0.5) / as_float(size))
        position = xp.where(within == size - 1, 2.0, position)
        position = xp.where(xp.arange(units.size) < units.n, position, 3.0)
        return _inverse(xp.take(by_rank, xp.argsort(position, stable=True)))

    return backend.map(of_round, rounds, units.size)


def stratified_cut(units: Units, draws: Draws, *fractions: float, rounds: int = 1) -> Array:
    """Code 0 for the first fraction of the units, 1 for the next, and a last code for the rest."""
    ranks = interleaved_ranks(units, draws, rounds)
    xp = namespace(ranks)
    sizes = (xp.maximum(round(fraction * units.n), 1) for fraction in fractions)  # type: ignore[arg-type]
    first, *later = (xp.astype(ranks >= edge, xp.int32) for edge in accumulate(sizes))
    return sum(later, first)


def _inverse(permutation: Array) -> Array:
    xp = namespace(permutation)
    return scatter(xp.arange(permutation.shape[0], dtype=xp.int32), permutation)
