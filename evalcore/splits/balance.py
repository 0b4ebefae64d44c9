"""Assign whole groups to parts, so that each part gets its fraction of every class.

Groups differ in size and mix classes, so the parts (folds, or the sides of a holdout) cannot be
made even by counting groups. A part's *load* is the proportion of a class's rows that it has, and
all rows count as one more class. The imbalance is Pearson's (1900) Σ (load − fraction)² / fraction,
over parts and classes. To minimize it is a number partitioning problem, which is NP-hard, so this
heuristic of our own is used:

1. If there are many groups, join the small ones into random bundles, so that few items are left.
2. Take the items from large to small, and put each where it adds least imbalance, as in Graham's
   (1969) longest-processing-time rule. A part that still lacks one of its classes comes first.
3. Swap or move items between parts for as long as that helps; see `local_search`.

The order in step 2 is perturbed at random, so that repeated rounds get different folds. A poor
draw is repeated.
"""

from itertools import pairwise

import numpy as np
from numpy.random import Generator

from evalcore.base.types import HostArray
from evalcore.splits.groups import GroupTable
from evalcore.splits.local_search import MOST_SWAPPED, ROUNDING, improved_by_swaps

BUNDLES_PER_PART = 16
"""About this many bundles make up what the smallest part still needs of their class."""

MOST_DRAWS = 8


def balanced_parts(groups: GroupTable, fractions: HostArray, random: Generator) -> HostArray:
    """Each group's part, for parts that should get these `fractions` of the rows."""
    if len(groups) <= MOST_SWAPPED:
        return _assign(groups, fractions, random)
    bundle = _bundles(groups, BUNDLES_PER_PART / fractions.min(), random)
    return _assign(groups.merged(bundle), fractions, random)[bundle]


def balanced_folds(groups: GroupTable, k: int, random: Generator) -> HostArray:
    """Each group's fold, for `k` folds of equal size."""
    return balanced_parts(groups, np.full(k, 1 / k), random)


def _bundles(groups: GroupTable, fineness: float, random: Generator) -> HostArray:
    """Each group's bundle. The later loops then take about log(groups) steps, not one for each.

    Each stratum's groups are shuffled, and a new bundle starts whenever what remains of the stratum
    has fallen by the factor exp(−1 / fineness). So the bundles shrink geometrically, down to single
    groups that can even out the rest.
    """
    order = random.permutation(len(groups))
    order = order[np.argsort(groups.strata[order], kind="stable")]
    strata = groups.strata[order]
    proportions = groups.main_proportions[order]
    so_far = np.cumsum(proportions)
    last_of_stratum = np.cumsum(np.bincount(strata))[strata] - 1
    remaining = so_far[last_of_stratum] - so_far + proportions
    step = np.floor(fineness * np.log(remaining))
    starts_stratum = np.diff(strata, prepend=-1) != 0
    starts_step = np.diff(step, prepend=np.inf) != 0
    is_large = proportions * fineness > remaining
    bundle = np.empty(len(groups), np.intp)
    bundle[order] = np.cumsum(starts_stratum | starts_step | is_large) - 1
    return bundle


def _assign(groups: GroupTable, fractions: HostArray, random: Generator) -> HostArray:
    """The first random draw that is as even as placing the largest first, or else the best draw."""
    # The parts are shuffled, or the first would always get the largest group.
    shuffled = random.permutation(len(fractions))
    fractions = fractions[shuffled]
    if len(groups) > MOST_SWAPPED:  # among so many, every draw is even
        return shuffled[_draw(groups, fractions, random)]
    largest_first = _place_greedily(groups, np.argsort(-groups.main_proportions), fractions)
    good_enough = _imbalance(groups, largest_first, fractions) + ROUNDING
    draws = []
    imbalances = []
    for _ in range(MOST_DRAWS):
        draws.append(_draw(groups, fractions, random))
        imbalances.append(_imbalance(groups, draws[-1], fractions))
        if imbalances[-1] <= good_enough:
            break
    return shuffled[draws[int(np.argmin(imbalances))]]


def _draw(groups: GroupTable, fractions: HostArray, random: Generator) -> HostArray:
    """One assignment: greedy placement in a perturbed order of size, and then swaps."""
    order = np.argsort(-groups.main_proportions * random.uniform(0.5, 1.5, len(groups)))
    part = _place_greedily(groups, order, fractions)
    # The largest may have been forced into a gap, and the smallest make the finest changes.
    movable = np.union1d(order[: MOST_SWAPPED // 3], order[-2 * MOST_SWAPPED // 3 :])
    part[movable] = improved_by_swaps(groups, part, movable, fractions)
    return part


def _imbalance(groups: GroupTable, part: HostArray, fractions: HostArray) -> float:
    """Σ load² / fraction, which is Pearson's sum plus a constant."""
    parts = len(fractions)
    cells, cell = np.unique(groups.label * parts + part[groups.group], return_inverse=True)
    class_loads = np.bincount(cell, groups.proportions)
    size_loads = np.bincount(part, groups.size_proportions, parts)
    of_classes = np.sum(class_loads**2 / fractions[cells % parts])
    return float(of_classes + np.sum(size_loads**2 / fractions))


def _place_greedily(groups: GroupTable, order: HostArray, fractions: HostArray) -> HostArray:
    """Put each group in a part that lacks its classes, or else where it adds least imbalance."""
    groups_with_class = np.bincount(groups.label)
    class_loads = np.zeros((len(groups_with_class), len(fractions)))
    size_loads = np.zeros(len(fractions))
    cells = [slice(*span) for span in pairwise(groups.starts.tolist())]
    part = np.empty(len(groups), np.intp)
    for group in order.tolist():
        labels = groups.label[cells[group]]
        added = groups.proportions[cells[group]]
        size = groups.size_proportions[group]
        loads = class_loads[labels]
        # (load + added)² − load², for the classes and for the size.
        growth = added @ (2 * loads + added[:, None]) + size * (2 * size_loads + size)
        # The fewer groups have a class, the fewer chances there are to fill a gap in it.
        gaps = (1 / groups_with_class[labels]) @ (loads == 0) + (size_loads == 0)
        best = np.lexsort((growth / fractions, -gaps))[0]
        class_loads[labels, best] += added
        size_loads[best] += size
        part[group] = best
    return part
