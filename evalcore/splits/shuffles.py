"""Stratified random orders of units that count equally, from which folds and holdouts are cut."""

import numpy as np
from numpy.random import Generator

from evalcore.base.types import HostArray


def ranks_by_stratum(strata: HostArray, random: Generator) -> HostArray:
    """Each unit's rank in a random order in which the strata follow one another.

    The ranks modulo k are stratified folds: each stratum goes round the folds in turn.
    """
    shuffled = random.permutation(len(strata))
    stratum_ranks = random.permutation(strata.max(initial=0) + 1)
    if len(stratum_ranks) > 1:
        # NumPy sorts narrow integers by radix, in linear time.
        stratum_ranks = stratum_ranks.astype(np.min_scalar_type(len(stratum_ranks)))
        shuffled = shuffled[np.argsort(stratum_ranks[strata][shuffled], kind="stable")]
    return _inverse(shuffled)


def interleaved_ranks(strata: HostArray, random: Generator) -> HostArray:
    """Each unit's rank in a random order whose every stretch has the strata in proportion.

    Each stratum's units are spaced evenly over (0, 1), and all are sorted together. The first and
    last of each stratum go outside that range, so that neither side of a cut lacks a rare class.
    """
    ranks = ranks_by_stratum(strata, random)
    if not strata.any():
        return ranks
    sizes = np.bincount(strata)
    first_ranks = np.full(len(sizes), len(strata))
    np.minimum.at(first_ranks, strata, ranks)
    within = ranks - first_ranks[strata]
    size = sizes[strata]
    position = np.where(within == 0, -1.0, (within + 0.5) / size)
    position = np.where(within == size - 1, 2.0, position)
    by_rank = _inverse(ranks)
    return _inverse(by_rank[np.argsort(position[by_rank], kind="stable")])


def stratified_cut(strata: HostArray, random: Generator, *fractions: float) -> HostArray:
    """Code 0 for the first fraction of the units, 1 for the next, and a last code for the rest."""
    edges = np.cumsum([max(round(fraction * len(strata)), 1) for fraction in fractions])
    is_past = interleaved_ranks(strata, random) >= edges[:, None]
    return np.asarray(np.sum(is_past, axis=0, dtype=np.int32))


def _inverse(permutation: HostArray) -> HostArray:
    inverse = np.empty(len(permutation), np.int32)
    inverse[permutation] = np.arange(len(permutation), dtype=np.int32)
    return inverse
