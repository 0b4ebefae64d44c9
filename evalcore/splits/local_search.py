"""Even out an assignment of groups to parts by swaps. `balance` defines load and imbalance.

This is steepest descent over pairwise exchanges. A group is a vector of its proportions of each
class, so the effect of every possible swap comes from two small matrix products.
"""

from typing import NamedTuple

import numpy as np

from evalcore.base.types import HostArray
from evalcore.splits.groups import GroupTable

MOST_SWAPPED = 96
"""How many groups take part in the swaps, whose cost grows with the square of their number."""

ROUNDING = 1e-13
"""A change of the imbalance below this is rounding error."""


class DenseLoads(NamedTuple):
    """Matrices with a column for each class of the movable groups, and a last one for all rows."""

    of_groups: HostArray
    """Each movable group's proportions."""
    of_parts: HostArray
    """Each part's loads."""
    group_counts: HostArray
    """How many groups with each class each part has."""


def improved_by_swaps(
    groups: GroupTable, part: HostArray, movable: HostArray, fractions: HostArray
) -> HostArray:
    """The parts of the `movable` groups, once no swap or move of them lessens the imbalance."""
    if len(fractions) <= MOST_SWAPPED:
        parts = np.arange(len(fractions))
        place = part[movable]
    else:  # only the parts that have a movable group
        parts, place = np.unique(part[movable], return_inverse=True)
    vectors, loads, group_counts = _dense_loads(groups, part, movable, parts)
    # A move is a swap with an empty group, of which each part gets one.
    vectors = np.vstack([vectors, np.zeros_like(loads)])
    place = np.r_[place, np.arange(len(parts))]
    fractions = fractions[parts]
    has_class = (vectors > 0).astype(float)
    products = vectors @ vectors.T
    distances = products.diagonal() + products.diagonal()[:, None] - 2 * products
    for _ in range(len(movable)):
        # Swapping i of part a for j of part b, with d = vᵢ − vⱼ, changes the imbalance by
        # |d|² (1/fractionₐ + 1/fraction_b) − 2 d · (loadₐ/fractionₐ − load_b/fraction_b).
        slopes = (vectors @ (loads.T / fractions))[:, place]
        one_side = distances / fractions[place] - 2 * (slopes.diagonal()[:, None] - slopes)
        # No part gives up its last group of a class, unless it gets another.
        loses_class = (has_class * (group_counts[place] == 1)) @ (1 - has_class).T > 0
        change = np.where(loses_class | loses_class.T, 0.0, one_side + one_side.T)
        i, j = sorted(divmod(int(change.argmin()), len(place)))
        if change[i, j] > -ROUNDING:
            break
        a = place[i]
        b = place[j]
        for totals, of_group in ((loads, vectors), (group_counts, has_class)):
            totals[a] -= of_group[i] - of_group[j]
            totals[b] += of_group[i] - of_group[j]
        place[i] = b
        if j < len(movable):  # an empty group stays in its part
            place[j] = a
    return np.asarray(parts[place[: len(movable)]])


def _dense_loads(
    groups: GroupTable, part: HostArray, movable: HostArray, parts: HostArray
) -> DenseLoads:
    labels = np.unique(groups.label[np.isin(groups.group, movable)])
    column = np.where(np.isin(groups.label, labels), np.searchsorted(labels, groups.label), -1)
    # Each group gets one more cell, for its size.
    column = np.r_[column, np.full(len(groups), len(labels))]
    group = np.r_[groups.group, np.arange(len(groups))]
    proportions = np.r_[groups.proportions, groups.size_proportions]

    def summed(values: HostArray | float, ids: HostArray, kept: HostArray) -> HostArray:
        row = np.full(max(ids.max(), kept.max()) + 1, -1)
        row[kept] = np.arange(len(kept))
        # An extra row and column, at −1, collect the other ids and classes.
        sums = np.zeros((len(kept) + 1, len(labels) + 2))
        np.add.at(sums, (row[ids], column), values)
        return sums[:-1, :-1]

    return DenseLoads(
        of_groups=summed(proportions, group, movable),
        of_parts=summed(proportions, part[group], parts),
        group_counts=summed(1.0, part[group], parts),
    )
