"""Splits as arrays of static shape, which grow with the rounds and not with the splits."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evalcore.arrays import as_float, namespace
from evalcore.backend import Array, Record, static
from evalcore.inputs.convert import to_numpy
from evalcore.inputs.samples import host_door
from evalcore.numbering import factorize, tally


class Plan(Record):
    """Each round gives every row a code. A split is a round and two ranges of codes.

    Its test rows have a code in the second range. Its training rows are the rest of the first.
    """

    codes: Array
    """Of shape (rounds, n)."""
    ranges: Array
    """Of shape (splits, 5): the round, then each range's start and stop."""
    resampled: bool = static(default=False)
    """Whether a training row occurs as often as its code says."""

    def __len__(self) -> int:
        return int(self.ranges.shape[0])

    @property
    def n(self) -> int:
        return int(self.codes.shape[1])

    def repeated(self, times: int) -> "Plan":
        """The same splits again, as further rounds."""
        later = [self.ranges + np.array([i * len(self.codes), 0, 0, 0, 0]) for i in range(times)]
        return replace(self, codes=np.tile(self.codes, (times, 1)), ranges=np.concatenate(later))

    def train_weights(self, splits: Array) -> Array:
        """Of shape (len(splits), n): how often each row is in each training set."""
        xp = namespace(self.codes)
        ranges = xp.take(self.ranges, splits, axis=0)
        codes = xp.take(self.codes, ranges[:, 0], axis=0)
        train, test = (
            _within(codes, ranges[:, i : i + 1], ranges[:, i + 1 : i + 2]) for i in (1, 3)
        )
        return (
            as_float(train & ~test) * as_float(codes) if self.resampled else as_float(train & ~test)
        )

    def train(self, split: int) -> Array:
        round_, start, stop, *test = self.ranges[split].tolist()
        codes = self.codes[round_]
        (rows,) = (_within(codes, start, stop) & ~_within(codes, *test)).nonzero()
        return np.repeat(rows, codes[rows]) if self.resampled else rows

    def test(self, split: int) -> Array:
        round_, _, _, start, stop = self.ranges[split].tolist()
        return _within(self.codes[round_], start, stop).nonzero()[0]

    def sizes(self) -> tuple[Array, Array]:
        """Each split's numbers of training rows and of test rows."""
        top = int(max(self.codes.max(initial=0), self.ranges[:, 1:].max())) + 1
        counts = np.array([tally(codes, top) for codes in self.codes])
        rounds, start, stop, test_start, test_stop = self.ranges.T

        def between(counts: Array, low: Array, high: Array) -> Array:
            below = np.cumulative_sum(counts, axis=1, include_initial=True)
            return np.maximum(below[rounds, high] - below[rounds, low], 0)

        copies = counts * np.arange(top) if self.resampled else counts
        shared = between(copies, np.maximum(start, test_start), np.minimum(stop, test_stop))
        return between(copies, start, stop) - shared, between(counts, test_start, test_stop)


def _within(codes: Array, start: Array, stop: Array) -> Array:
    return (codes >= start) & (codes < stop)


def count_rows(x: Any) -> int:
    return int(x.shape[0]) if hasattr(x, "shape") else len(x)


def numbered(values: Any, name: str, n: int) -> Array:
    """Labels or ids of any kind as 0, 1, ..., in their sorted order."""
    array = to_numpy(values, name)
    if array.shape != (n,):
        raise ValueError(f"{name} must have shape ({n},), a value for each row; got {array.shape}")
    if array.dtype.kind == "f":
        host_door().numbers(array, name)
    return factorize(array)[0]


@dataclass(frozen=True, kw_only=True)
class Splitter(ABC):
    stratify: bool = False
    rng: int = 0

    @abstractmethod
    def deal(self, strata: Array, random: np.random.Generator) -> Plan:
        """Split units, of which each has a stratum: all the same one unless stratifying."""

    def count(self, units: int | None) -> int:
        """How many splits there are of this many units."""
        return 1

    def plan(self, n: int, y: Any = None, groups: Any = None) -> Plan:
        """The splits of `n` rows."""
        unit = None if groups is None else self.units(numbered(groups, "groups", n))
        if self.stratify:
            strata = commonest_class(unit, y, n)
        else:
            strata = np.zeros(n if unit is None else unit.max(initial=-1) + 1, np.int8)
        plan = self.deal(strata, np.random.default_rng(self.rng))
        if min(sizes.min() for sizes in plan.sizes()) == 0:
            what = "rows" if groups is None else "groups"
            raise ValueError(f"{len(strata)} {what} are too few for {self}: a side would be empty")
        return plan if unit is None else replace(plan, codes=plan.codes[:, unit])

    def units(self, groups: Array) -> Array:
        return groups

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Array, Array]]:  # noqa: N803
        """Each split's training rows and test rows."""
        plan = self.plan(count_rows(X), y, groups)
        return ((plan.train(i), plan.test(i)) for i in range(len(plan)))

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:  # noqa: N803
        if groups is not None:
            return self.count(int(numbered(groups, "groups", len(groups)).max()) + 1)
        return self.count(None if X is None else count_rows(X))


def commonest_class(unit: Array | None, y: Any, n: int) -> Array:
    if y is None:
        raise ValueError("stratify=True needs the labels, y")
    labels = to_numpy(y, "y")
    if labels.dtype.kind == "f" and np.any(labels != np.round(labels)):
        raise ValueError("stratify=True needs class labels, but y has fractions")
    classes = numbered(labels, "y", n)
    if unit is None:
        return classes
    pairs, counts = np.unique(np.c_[unit, classes], axis=0, return_counts=True)
    pairs = pairs[np.lexsort((-counts, pairs[:, 0]))]
    return pairs[np.unique(pairs[:, 0], return_index=True)[1], 1]


def plan_of(splits: Any, x: Any, y: Any, groups: Any) -> Plan:
    """From one of these splitters, one of scikit-learn's, or (train, test) pairs of rows."""
    n = count_rows(x)
    if isinstance(splits, Splitter):
        return splits.plan(n, y, groups)
    if isinstance(splits, str) or not (hasattr(splits, "split") or isinstance(splits, Iterable)):
        raise TypeError(f"splits must be a splitter such as ec.splits.KFold(10), got {splits!r}")
    unit = np.arange(n) if groups is None else numbered(groups, "groups", n)
    return _from_pairs(splits.split(x, y, groups) if hasattr(splits, "split") else splits, unit)


def _from_pairs(pairs: Iterable[tuple[Any, Any]], unit: Array) -> Plan:
    """Consecutive folds of one partition share a round, so that leave-one-out stays small."""
    n, rounds, ranges = len(unit), list[Array](), list[tuple[int, ...]]()
    for split, pair in enumerate(pairs):
        train, test = (
            np.arange(n)[np.asarray(rows)] if len(rows) else np.arange(0) for rows in pair
        )
        sides = np.bincount(np.r_[train, test], minlength=n)
        if sides.max() > 1 or not len(train) or not len(test):
            raise ValueError(f"split {split} must have rows on both sides, and no row twice")
        if np.bincount(unit[train], minlength=n)[unit[test]].any():
            raise ValueError(f"split {split} has a group on both sides; use one of ec.splits")
        whole = sides.min() == 1
        if not (whole and ranges and ranges[-1][2] > 2 and not rounds[-1][test].any()):
            rounds.append(sides.astype(np.int32) - 1)
        code = int(rounds[-1].max(initial=0)) + 1
        rounds[-1][test] = code
        ranges.append((len(rounds) - 1, 0, n + 2 if whole else 1, code, code + 1))
    if not ranges:
        raise ValueError("splits is empty")
    return Plan(np.array(rounds), np.array(ranges))
