"""Splits as arrays of static shape, which grow with the rounds and not with the splits."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evalcore.arrays import as_float, namespace
from evalcore.backend import Array, Record, static
from evalcore.inputs.alignment import check_alignment
from evalcore.inputs.convert import MISSING_ID, to_ids, to_numpy
from evalcore.inputs.options import check_flags
from evalcore.numbering import tally
from evalcore.splits.groups import Groups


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
    orders: tuple[tuple[Array | None, Array | None], ...] | None = None
    """Each split's training and test rows, where those were not given in ascending order."""

    def __len__(self) -> int:
        return int(self.ranges.shape[0])

    @property
    def n(self) -> int:
        return int(self.codes.shape[1])

    def repeated(self, times: int) -> "Plan":
        """The same splits again, as further rounds."""
        later = [self.ranges + np.array([i * len(self.codes), 0, 0, 0, 0]) for i in range(times)]
        return replace(
            self,
            codes=np.tile(self.codes, (times, 1)),
            ranges=np.concatenate(later),
            orders=None if self.orders is None else self.orders * times,
        )

    def only(self, splits: Array) -> "Plan":
        """These splits alone."""
        orders = None if self.orders is None else tuple(self.orders[i] for i in splits)
        return replace(self, ranges=self.ranges[splits], orders=orders)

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
        """A split's training rows, in their order and with their repeats."""
        if self.orders is not None and self.orders[split][0] is not None:
            return np.array(self.orders[split][0])
        round_, start, stop, *test = self.ranges[split].tolist()
        codes = self.codes[round_]
        (rows,) = (_within(codes, start, stop) & ~_within(codes, *test)).nonzero()
        return np.repeat(rows, codes[rows]) if self.resampled else rows

    def test(self, split: int) -> Array:
        """A split's test rows, in their order."""
        if self.orders is not None and self.orders[split][1] is not None:
            return np.array(self.orders[split][1])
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

    @property
    def is_disjoint(self) -> bool:
        """Whether no row is in two splits."""
        if len(self.codes) > 1:
            return False
        starts = np.sort(self.ranges[:, [1, 3]].min(axis=1))
        stops = np.sort(self.ranges[:, [2, 4]].max(axis=1))
        return bool(np.all(starts[1:] >= stops[:-1]))

    @property
    def overlap(self) -> float:
        """Nadeau and Bengio's term: the test set's size over the training set's, if rows recur."""
        train, test = self.sizes()
        return 0.0 if self.is_disjoint else float(test.mean() / train.mean())

    @property
    def shares_training_rows(self) -> bool:
        """Whether any two splits must train on some of the same rows, as halves need not."""
        return 0 < self.overlap < 0.9


def _within(codes: Array, start: Array, stop: Array) -> Array:
    return (codes >= start) & (codes < stop)


def is_dict_of_arrays(x: object) -> bool:
    """Whether `x` holds several arrays by name, each with a row for every example."""
    return isinstance(x, Mapping) and not hasattr(x, "shape")


def count_rows(x: Any) -> int:
    if not is_dict_of_arrays(x):
        return int(x.shape[0]) if hasattr(x, "shape") else len(x)
    counts = {name: count_rows(part) for name, part in x.items()}
    if len(set(counts.values())) != 1:
        raise ValueError(f"the arrays in x must have the same number of rows, got {counts}")
    return next(iter(counts.values()))


def one_per_row(values: Array) -> Array:
    """A single column as a vector, and anything else as it is."""
    return values[:, 0] if values.shape[1:] == (1,) else values


def numbered(values: Any, name: str, n: int) -> Array:
    """Labels or ids of any kind as 0, 1, ..., in their sorted order."""
    codes = one_per_row(to_ids(values, name))
    if codes.shape != (n,):
        raise ValueError(f"{name} must have shape ({n},), a value for each row; got {codes.shape}")
    if codes.min(initial=0) < 0:
        raise ValueError(f"{name} {MISSING_ID}: row {codes.argmin()} is the first at fault")
    return codes


@dataclass(frozen=True, kw_only=True)
class Splitter(ABC):
    stratify: bool = False
    rng: int = 0

    def __post_init__(self) -> None:
        check_flags(stratify=self.stratify)

    @abstractmethod
    def deal(self, strata: Array, random: np.random.Generator) -> Plan:
        """Split units, of which each has a stratum: all the same one unless stratifying."""

    def assign_groups(self, groups: Groups, random: np.random.Generator) -> Plan:
        """Split groups that differ in size or mix classes. By default each counts as one unit."""
        return self.deal(groups.strata, random)

    def count(self, units: int | None) -> int:
        """How many splits there are of this many units."""
        return 1

    def plan(self, n: int, y: Any = None, groups: Any = None) -> Plan:
        """The splits of `n` rows."""
        check_alignment({"y": y, "groups": groups})
        unit = None if groups is None else self.units(numbered(groups, "groups", n))
        classes = classes_of(y, n) if self.stratify else np.zeros(n, np.int8)
        random = np.random.default_rng(self.rng)
        if unit is None:
            plan = self.deal(classes, random)
        else:
            table = Groups.of(unit, classes)
            alike = table.are_like_rows
            plan = self.deal(table.strata, random) if alike else self.assign_groups(table, random)
        if min(sizes.min() for sizes in plan.sizes()) == 0:
            what = "rows" if groups is None else "groups"
            raise ValueError(f"{plan.n} {what} are too few for {self}: a side would be empty")
        return plan if unit is None else replace(plan, codes=plan.codes[:, unit])

    def units(self, groups: Array) -> Array:
        return groups

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Array, Array]]:  # noqa: N803
        """Each split's training rows and test rows."""
        check_alignment({"X": X, "y": y, "groups": groups})
        plan = self.plan(count_rows(X), y, groups)
        return ((plan.train(i), plan.test(i)) for i in range(len(plan)))

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:  # noqa: N803
        if groups is not None:
            return self.count(int(numbered(groups, "groups", len(groups)).max()) + 1)
        return self.count(None if X is None else count_rows(X))


def classes_of(y: Any, n: int) -> Array:
    """Each row's class as 0, 1, ..., for stratifying."""
    if y is None:
        raise ValueError("stratify=True needs the labels, y")
    labels = one_per_row(to_numpy(y, "y"))
    if labels.ndim > 1:
        raise ValueError(f"stratify=True needs one label for each row, but y is {labels.shape}")
    if labels.dtype.kind == "f" and np.any(labels % 1 > 0):
        raise ValueError("stratify=True needs class labels, but y has fractions")
    return numbered(labels, "y", n)
