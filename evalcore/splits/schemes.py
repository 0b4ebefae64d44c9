"""The splitters."""

from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator

from evalcore.backend import Array
from evalcore.inputs.options import MAX_COUNT, check_between, check_count, check_flags
from evalcore.splits.balance import balanced, in_runs
from evalcore.splits.groups import Groups
from evalcore.splits.plan import Plan, Splitter


def _places(strata: Array, random: Generator) -> Array:
    """Each unit's place in a shuffled order in which the strata, shuffled too, come in turn."""
    shuffled = random.permutation(len(strata))
    turns = random.permutation(strata.max(initial=0) + 1)
    if len(turns) > 1:  # a narrow type gets a radix sort
        turns = turns.astype(np.min_scalar_type(len(turns)))
        shuffled = shuffled[np.argsort(turns[strata][shuffled], kind="stable")]
    return _inverse(shuffled)


def _inverse(order: Array) -> Array:
    places = np.empty(len(order), np.int32)
    places[order] = np.arange(len(order), dtype=np.int32)
    return places


def evenly_mixed(strata: Array, random: Generator) -> Array:
    """Each unit's place in an order whose every stretch has the strata's shares.

    A stratum of two or more has a unit near either end, so that no side of a cut lacks it.
    """
    places = _places(strata, random)
    if not strata.any():
        return places
    sizes = np.bincount(strata)
    starts = np.full(len(sizes), len(strata))
    np.minimum.at(starts, strata, places)
    within, size = places - starts[strata], sizes[strata]
    depth = np.where(within == size - 1, 2.0, np.where(within == 0, -1.0, (within + 0.5) / size))
    by_place = _inverse(places)
    return _inverse(by_place[np.argsort(depth[by_place], kind="stable")])


def _cut(strata: Array, random: Generator, *shares: float) -> Array:
    """Code 0 for the first share of the units, 1 for the next, and so on up to the rest."""
    edges = np.cumsum([max(round(share * len(strata)), 1) for share in shares])
    return np.sum(evenly_mixed(strata, random) >= edges[:, None], axis=0, dtype=np.int32)


def _cut_groups(groups: Groups, random: Generator, *shares: float) -> Array:
    """`_cut`, where the shares are of the rows."""
    codes = balanced(groups, np.array([*shares, 1 - sum(shares)]), random)
    for code, share in enumerate(shares):
        # One large group may fill a share, but an interval needs two.
        (rest,) = np.nonzero(codes == len(shares))
        if np.count_nonzero(codes == code) == 1 < round(share * len(groups)) and len(rest) > 1:
            codes[rest[groups.bulk[rest].argmin()]] = code
    return codes


def _group_folds(groups: Groups, random: Generator, k: int) -> Array:
    return balanced(groups, np.full(k, 1 / k), random)


def _plan(
    rounds: list[Array], ranges: list[tuple[int, int, int, int]], resampled: bool = False
) -> Plan:
    """The same ranges in every round."""
    table = np.array([(number, *bounds) for number in range(len(rounds)) for bounds in ranges])
    return Plan(np.array(rounds, np.int32), table, resampled)


def _folds(rounds: list[Array], k: int) -> Plan:
    return _plan(rounds, [(0, k, fold, fold + 1) for fold in range(k)])


@dataclass(frozen=True)
class Holdout(Splitter):
    """One split, with the share `test` of the rows held out."""

    test: float = 0.3

    def __post_init__(self) -> None:
        super().__post_init__()
        check_between(self.test, "test", 0, 1)

    def deal(self, strata: Array, random: Generator) -> Plan:
        return _plan([_cut(strata, random, self.test)], [(1, 2, 0, 1)])

    def assign_groups(self, groups: Groups, random: Generator) -> Plan:
        return _plan([_cut_groups(groups, random, self.test)], [(1, 2, 0, 1)])


@dataclass(frozen=True)
class TrainValidationTest(Splitter):
    """One split into training and validation rows, beside test rows that `select` uses once."""

    validation: float = 0.2
    test: float = 0.2

    def __post_init__(self) -> None:
        super().__post_init__()
        check_between(self.test, "test", 0, 1)
        check_between(self.validation, "validation", 0, 1 - self.test)

    def deal(self, strata: Array, random: Generator) -> Plan:
        return _plan([_cut(strata, random, self.test, self.validation)], [(2, 3, 1, 2)])

    def assign_groups(self, groups: Groups, random: Generator) -> Plan:
        return _plan([_cut_groups(groups, random, self.test, self.validation)], [(2, 3, 1, 2)])

    def parts(self, n: int, y: object = None, groups: object = None) -> tuple[Array, Array, Array]:
        """The training, validation and test rows."""
        plan = self.plan(n, y, groups)
        return plan.train(0), plan.test(0), np.flatnonzero(plan.codes[0] == 0)


@dataclass(frozen=True)
class DisjointSamples(Splitter):
    """`k` samples that share no row, each with the share `test` held out: independent splits."""

    k: int = 5
    test: float = 0.3

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count(self.k, "k", 2, most=MAX_COUNT)
        check_between(self.test, "test", 0, 1)

    def count(self, units: int | None) -> int:
        return self.k

    def deal(self, strata: Array, random: Generator) -> Plan:
        codes = 2 * (_places(strata, random) % self.k)
        for rows in [
            np.flatnonzero(codes == code) for code in range(0, 2 * min(self.k, len(codes)), 2)
        ]:
            codes[rows] += _cut(strata[rows], random, self.test)
        return self._samples(codes)

    def assign_groups(self, groups: Groups, random: Generator) -> Plan:
        shares = np.tile([self.test, 1 - self.test], self.k) / self.k
        return self._samples(balanced(groups, shares, random))

    def _samples(self, codes: Array) -> Plan:
        """Sample i has the code 2i for its test rows, and 2i + 1 for its training rows."""
        return _plan([codes], [(i + 1, i + 2, i, i + 1) for i in range(0, 2 * self.k, 2)])


@dataclass(frozen=True)
class KFold(Splitter):
    """Each of `k` parts is the test set once, in each of `repeats` rounds."""

    k: int = 10
    repeats: int = field(default=1, kw_only=True)
    shuffle: bool = field(default=True, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count(self.k, "k", 2, most=MAX_COUNT)
        check_count(self.repeats, "repeats", most=MAX_COUNT)
        check_flags(shuffle=self.shuffle)
        if self.repeats > 1 and not self.shuffle:
            raise ValueError("repeats need shuffle=True, or all would be the same")

    def count(self, units: int | None) -> int:
        return self.k * self.repeats

    def deal(self, strata: Array, random: Generator) -> Plan:
        if self.shuffle:
            return _folds([_places(strata, random) % self.k for _ in range(self.repeats)], self.k)
        order, codes = np.argsort(strata, kind="stable"), np.empty(len(strata), int)
        dealt = np.arange(len(strata)) % self.k
        codes[order] = dealt[np.lexsort((dealt, strata[order]))]  # a run of rows for each fold
        return _folds([codes], self.k)

    def assign_groups(self, groups: Groups, random: Generator) -> Plan:
        if not self.shuffle:
            return _folds([in_runs(groups, self.k)], self.k)
        return _folds([_group_folds(groups, random, self.k) for _ in range(self.repeats)], self.k)


@dataclass(frozen=True)
class FiveByTwo(KFold):
    """Five rounds of two folds, for the 5×2cv tests."""

    k: int = field(default=2, init=False)
    repeats: int = field(default=5, init=False)


@dataclass(frozen=True)
class LeaveOneOut(Splitter):
    """Each row, or each group, is the test set once."""

    def count(self, units: int | None) -> int:
        if units is None:
            raise ValueError("the number of leave-one-out splits depends on X")
        return units

    def deal(self, strata: Array, random: Generator) -> Plan:
        return _folds([np.arange(len(strata))], max(len(strata), 1))


@dataclass(frozen=True)
class Subsampling(Splitter):
    """A fresh random test sample of n / `k` rows, `repeats` times."""

    k: int = 10
    repeats: int = field(default=15, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count(self.k, "k", 2, most=MAX_COUNT)
        check_count(self.repeats, "repeats", most=MAX_COUNT)

    def count(self, units: int | None) -> int:
        return self.repeats

    def deal(self, strata: Array, random: Generator) -> Plan:
        return _plan(
            [_cut(strata, random, 1 / self.k) for _ in range(self.repeats)], [(1, 2, 0, 1)]
        )

    def assign_groups(self, groups: Groups, random: Generator) -> Plan:
        # Each sample is one fold of k. A cut at 1 / k of the rows would never test a large group.
        rounds = []
        for _ in range(self.repeats):
            fold = _group_folds(groups, random, min(self.k, len(groups)))
            classes = np.bincount(groups.merged(fold).group)
            rounds.append(fold != random.choice(np.flatnonzero(classes == classes.max())))
        return _plan(rounds, [(1, 2, 0, 1)])


@dataclass(frozen=True)
class Bootstrap(Splitter):
    """Train on a resample and test on the rows that it missed, `repeats` times."""

    repeats: int = 100

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count(self.repeats, "repeats", most=MAX_COUNT)

    def count(self, units: int | None) -> int:
        return self.repeats

    def deal(self, strata: Array, random: Generator) -> Plan:
        n, sizes, rounds = len(strata), np.bincount(strata), list[Array]()
        order, starts = np.argsort(strata, kind="stable"), np.cumsum(sizes) - sizes
        while len(rounds) < self.repeats:
            counts = np.bincount(
                order[starts[strata] + random.integers(sizes[strata])], minlength=n
            )
            if counts.min(initial=1) == 0 or sizes.max(initial=0) < 2:
                rounds.append(counts)
        return _plan(rounds, [(1, int(np.max(rounds, initial=0)) + 1, 0, 1)], resampled=True)


@dataclass(frozen=True)
class ForwardChaining(Splitter):
    """For rows in time order: each of the last `k` of k + 1 blocks is tested on all before it."""

    k: int = 5

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count(self.k, "k", most=MAX_COUNT)
        if self.stratify:
            raise ValueError("rows in time order cannot be stratified")

    def count(self, units: int | None) -> int:
        return self.k

    def units(self, groups: Array) -> Array:
        in_time = np.cumsum(np.r_[0, groups[1:] != groups[:-1]])
        if in_time[-1] != groups.max():
            raise ValueError(
                "each group's rows must be consecutive, or training would see the future"
            )
        return in_time

    def deal(self, strata: Array, random: Generator) -> Plan:
        size = max(len(strata) // (self.k + 1), 1)
        codes = np.maximum(self.k - np.arange(len(strata) - 1, -1, -1, dtype=np.int32) // size, 0)
        return _plan([codes], [(0, block, block, block + 1) for block in range(1, self.k + 1)])
