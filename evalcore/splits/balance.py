"""Assign whole groups to parts, so that each part gets its share of the rows of each class.

A part's load is its proportion of each class, and of all rows. The imbalance is Pearson's
Σ (load − share)² / share over parts and classes. The least imbalance is NP-hard to find, so the
groups are placed greedily in a random order that favours large ones, and then swapped while that
helps. Each draw ends in another local minimum, if there are several.
"""

from itertools import pairwise
from operator import itemgetter

import numpy as np
from numpy.random import Generator

from evalcore.backend import Array
from evalcore.splits.groups import Groups

BUNDLES_PER_PART = 16
"""A bundle holds about this fraction of what the smallest part has yet to get of its class."""

MOST_SWAPPED = 96
"""How many groups take part in the swaps, whose cost grows with the square of their number."""

MOST_DRAWS = 8
ROUNDING = 1e-13


def balanced(groups: Groups, shares: Array, random: Generator) -> Array:
    """Each group's part, for parts that should get these `shares` of the rows."""
    if len(groups) <= MOST_SWAPPED:
        return _assign(groups, shares, random)
    bundle = _bundles(groups, BUNDLES_PER_PART / shares.min(), random)
    return _assign(groups.merged(bundle), shares, random)[bundle]


def _bundles(groups: Groups, fineness: float, random: Generator) -> Array:
    """Join small groups at random, so that the loops run about log(groups) times, not once each.

    A stratum's bundles shrink geometrically, down to single groups that even out the rest.
    """
    order = random.permutation(len(groups))
    order = order[np.argsort(groups.strata[order], kind="stable")]
    strata = groups.strata[order]
    bulk = groups.bulk[order]
    so_far = np.cumsum(bulk)
    last = np.cumsum(np.bincount(strata))[strata] - 1
    remaining = so_far[last] - so_far + bulk
    step = np.floor(fineness * np.log(remaining))
    is_first = (np.diff(strata, prepend=-1) != 0) | (np.diff(step, prepend=np.inf) != 0)
    bundle = np.empty(len(groups), np.intp)
    bundle[order] = np.cumsum(is_first | (bulk * fineness > remaining)) - 1
    return bundle


def _assign(groups: Groups, shares: Array, random: Generator) -> Array:
    """The first random draw that is as even as placing the largest first, or else the best draw."""
    # The parts are shuffled, or the first would always get the largest group.
    names = random.permutation(len(shares))
    shares = shares[names]
    if len(groups) > MOST_SWAPPED:  # among so many, every draw is even
        return names[_draw(groups, shares, random)]
    to_beat = _imbalance(groups, _place_greedily(groups, np.argsort(-groups.bulk), shares), shares)
    draws = []
    for _ in range(MOST_DRAWS):
        part = _draw(groups, shares, random)
        draws.append((_imbalance(groups, part, shares), part))
        if draws[-1][0] <= to_beat + ROUNDING:
            break
    return names[min(draws, key=itemgetter(0))[1]]


def _draw(groups: Groups, shares: Array, random: Generator) -> Array:
    order = np.argsort(-groups.bulk * random.uniform(0.5, 1.5, len(groups)))
    part = _place_greedily(groups, order, shares)
    # The largest may have been forced into a gap, and the smallest make the finest changes.
    movable = np.union1d(order[: MOST_SWAPPED // 3], order[-2 * MOST_SWAPPED // 3 :])
    part[movable] = _swap(groups, part, movable, shares)
    return part


def _imbalance(groups: Groups, part: Array, shares: Array) -> float:
    """Σ load² / share, which is Pearson's sum plus a constant."""
    cells, cell = np.unique(groups.label * len(shares) + part[groups.group], return_inverse=True)
    loads = np.bincount(cell, groups.proportions)
    size_loads = np.bincount(part, groups.sizes / groups.sizes.sum(), len(shares))
    return float(np.sum(loads**2 / shares[cells % len(shares)]) + np.sum(size_loads**2 / shares))


def _place_greedily(groups: Groups, order: Array, shares: Array) -> Array:
    """Each group goes to a part that lacks its classes, or else where it adds least imbalance."""
    holders = np.bincount(groups.label)
    loads = np.zeros((len(holders), len(shares)))
    size_loads = np.zeros(len(shares))
    sizes = groups.sizes / groups.sizes.sum()
    cells = [slice(*span) for span in pairwise(groups.starts.tolist())]
    part = np.empty(len(groups), np.intp)
    for group in order.tolist():
        labels = groups.label[cells[group]]
        added = groups.proportions[cells[group]]
        size = sizes[group]
        held = loads[labels]
        cost = (added @ (2 * held + added[:, None]) + size * (2 * size_loads + size)) / shares
        # The fewer groups hold a class, the fewer chances there are to fill a gap in it.
        gaps = (1 / holders[labels]) @ (held == 0) + (size_loads == 0)
        best = np.lexsort((cost, -gaps))[0]
        loads[labels, best] += added
        size_loads[best] += size
        part[group] = best
    return part


def _swap(groups: Groups, part: Array, movable: Array, shares: Array) -> Array:
    """The parts of the `movable` groups, once no swap or move of them lessens the imbalance."""
    parts, place = np.unique(part[movable], return_inverse=True)
    if len(shares) <= MOST_SWAPPED:
        parts, place = np.arange(len(shares)), part[movable]
    vectors, loads, holders = _tables(groups, part, movable, parts)
    # A move is a swap with an empty group, of which each part has one.
    vectors = np.vstack([vectors, np.zeros_like(loads)])
    place = np.r_[place, np.arange(len(parts))]
    shares = shares[parts]
    holds = (vectors > 0) * 1.0
    products = vectors @ vectors.T
    distances = products.diagonal() + products.diagonal()[:, None] - 2 * products
    for _ in range(len(movable)):
        # Swapping i of part a for j of part b, with d = vᵢ − vⱼ, changes the imbalance by
        # |d|² (1/shareₐ + 1/share_b) − 2 d · (loadₐ/shareₐ − load_b/share_b).
        slopes = (vectors @ (loads.T / shares))[:, place]
        half = distances / shares[place] - 2 * (slopes.diagonal()[:, None] - slopes)
        # No part gives up its last group of a class, unless it gets another.
        strands = (holds * (holders[place] == 1)) @ (1 - holds).T > 0
        change = np.where(strands | strands.T, 0.0, half + half.T)
        i, j = sorted(divmod(int(change.argmin()), len(place)))
        if change[i, j] > -ROUNDING:
            break
        a, b = place[i], place[j]
        for table, values in ((loads, vectors), (holders, holds)):
            table[a] -= values[i] - values[j]
            table[b] += values[i] - values[j]
        place[i] = b
        if j < len(movable):
            place[j] = a
    return parts[place[: len(movable)]]


def _tables(
    groups: Groups, part: Array, movable: Array, parts: Array
) -> tuple[Array, Array, Array]:
    """The `movable` groups' proportions, and these `parts`' loads and numbers of groups.

    Each has a column for every class of those groups, and a last one for all rows.
    """
    labels = np.unique(groups.label[np.isin(groups.group, movable)])
    column = np.where(np.isin(groups.label, labels), np.searchsorted(labels, groups.label), -1)
    column = np.r_[column, np.full(len(groups), len(labels))]
    owner = np.r_[groups.group, np.arange(len(groups))]
    proportions = np.r_[groups.proportions, groups.sizes / groups.sizes.sum()]

    def table(ids: Array, wanted: Array, values: Array) -> Array:
        row = np.full(max(ids.max(), wanted.max()) + 1, -1)
        row[wanted] = np.arange(len(wanted))
        # The extra row and column, at −1, take all that is not wanted.
        sums = np.zeros((len(wanted) + 1, len(labels) + 2))
        np.add.at(sums, (row[ids], column), values)
        return sums[:-1, :-1]

    return (
        table(owner, movable, proportions),
        table(part[owner], parts, proportions),
        table(part[owner], parts, 1.0),
    )


def in_runs(groups: Groups, k: int) -> Array:
    """Each group's fold, where a fold has a run of consecutive groups from each stratum."""
    order = np.argsort(groups.strata, kind="stable")
    fold = np.empty(len(groups), np.intp)
    edges = np.cumulative_sum(np.bincount(groups.strata), include_initial=True)
    for start, stop in pairwise(edges.tolist()):
        members = order[start:stop]
        position = np.arange(len(members))
        if len(members) <= k:
            fold[members] = (start + position) % k
            continue
        sizes = groups.sizes[members]
        by_middle = (k * (np.cumsum(sizes) - sizes / 2) / sizes.sum()).astype(np.intp)
        # A large group must not make the runs skip a fold, or stop short of the last.
        unbroken = position + np.minimum.accumulate(np.minimum(by_middle - position, 0))
        fold[members] = np.maximum(unbroken, position - (len(members) - k))
    return fold
