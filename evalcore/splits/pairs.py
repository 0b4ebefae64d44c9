"""A fold plan from another library's splitter, or from (train, test) pairs of rows."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Protocol, TypeAlias, runtime_checkable

import numpy as np

from evalcore.base.types import ArrayLike, HostArray, SupportsArray
from evalcore.splits.folds import CodeRange, Folds, RowOrder
from evalcore.splits.rows import ArrayTree, Features, count_rows, is_dict_of_arrays, numbered
from evalcore.splits.splitter import Splitter

Indices: TypeAlias = SupportsArray | Sequence[int]
"""Positions of rows, or a Boolean mask of them."""

IndexPairs: TypeAlias = Iterable[Sequence[Indices]]
"""A (train, test) pair for each split."""


@runtime_checkable
class CrossValidator(Protocol):
    """A splitter with scikit-learn's interface. It chooses which containers it takes."""

    def split(self, x: Any, y: Any, groups: Any, /) -> IndexPairs: ...


SplitsLike: TypeAlias = int | np.integer | Splitter | CrossValidator | IndexPairs
"""What a user may pass as `splits`: a number of folds, a splitter, or (train, test) pairs."""


def plan_of(
    splits: Splitter | CrossValidator | IndexPairs,
    x: Features,
    y: ArrayLike | None,
    groups: ArrayLike | None,
) -> Folds:
    """Make the fold plan of any kind of splits.

    Rows keep the order in which they are given, and training rows may repeat.

    Args:
        splits: One of these splitters, one of scikit-learn's, or (train, test) pairs of rows.
        x: The features.
        y: The targets, if the splitter needs them.
        groups: Ids of rows that have to stay on one side of every split.

    Returns:
        The training and test rows of every split.

    Raises:
        TypeError: If `splits` is none of those.
        ValueError: If a split has an empty side, or a row or a group on both sides.

    Example:
        >>> import evalcore as ec
        >>> folds = ec.splits.plan_of([([2, 0], [1])], ["a", "b", "c"], None, None)
        >>> folds.train(0).tolist(), folds.test(0).tolist()
        ([2, 0], [1])
    """
    n = count_rows(x)
    if isinstance(splits, Splitter):
        return splits.plan(n, y, groups)
    if isinstance(splits, str) or not isinstance(splits, CrossValidator | Iterable):
        raise TypeError(f"splits must be a splitter such as ec.splits.KFold(10), got {splits!r}")
    unit = np.arange(n) if groups is None else numbered(groups, "groups", n)
    if not isinstance(splits, CrossValidator):
        return from_pairs(splits, unit)
    # scikit-learn's splitters only sort the ids, which not every kind of id allows.
    sorts_ids = groups is not None and type(splits).__module__.startswith("sklearn.")
    rows = np.arange(n)[:, None] if is_dict_of_arrays(x) or isinstance(x, ArrayTree) else x
    return from_pairs(splits.split(rows, y, unit if sorts_ids else groups), unit)


def from_pairs(pairs: IndexPairs, unit: HostArray) -> Folds:
    """The fold plan of these pairs, given each row's group as `unit`.

    In a round, code −1 marks unused rows, 0 training rows, and 1, 2, ... the test sets. Consecutive
    splits that use all rows and test on different ones are folds of one partition. They go into
    one round, so that the plan of leave-one-out stays small.
    """
    n = len(unit)
    rounds: list[HostArray] = []
    round_of_split = []
    test_code = []
    uses_all_rows: list[bool] = []
    orders = []
    has_repeats = False
    for split, pair in enumerate(pairs):
        train, test = _checked(pair, unit, split)
        counts = np.bincount(np.r_[train, test], minlength=n)
        has_repeats |= bool(counts.max() > 1)
        uses_all_rows.append(bool(counts.min() > 0))
        continues_partition = uses_all_rows[-2:] == [True, True] and not rounds[-1][test].any()
        if not continues_partition:
            rounds.append((counts > 0).astype(np.int32) - 1)
        test_code.append(int(rounds[-1].max(initial=0)) + 1)
        rounds[-1][test] = test_code[-1]
        round_of_split.append(len(rounds) - 1)
        orders.append(RowOrder(_unless_ascending(train), _unless_ascending(test)))
    if not rounds:
        raise ValueError("splits is empty")
    is_ascending = all(order.train is None and order.test is None for order in orders)
    folds = Folds(
        codes=np.array(rounds),
        round=np.array(round_of_split),
        # A fold of a partition trains on the other folds' test rows too.
        train_codes=CodeRange.between(0, np.where(uses_all_rows, n + 2, 1)),
        test_codes=CodeRange.single(np.array(test_code)),
        orders=None if is_ascending else tuple(orders),
    )
    return _as_resamples(folds) if has_repeats else folds


def _unless_ascending(rows: HostArray) -> HostArray | None:
    return None if np.all(rows[1:] > rows[:-1]) else rows


def _checked(pair: Sequence[Indices], unit: HostArray, split: int) -> tuple[HostArray, HostArray]:
    """The pair as positions, once its sides are known to have no row or group in common."""
    n = len(unit)
    if len(pair) != 2 or not all(map(count_rows, pair)):
        raise ValueError(f"split {split} must be a pair (train, test), with rows on both sides")
    try:
        train, test = (np.arange(n)[np.asarray(rows)] for rows in pair)
    except IndexError as error:
        raise ValueError(f"split {split} must hold positions among {n} rows: {error}") from error
    in_test = np.bincount(test, minlength=n)
    if in_test.max() > 1 or in_test[train].any() or not len(train) or not len(test):
        raise ValueError(f"split {split} must have rows on both sides, and no test row twice")
    if np.bincount(unit[train], minlength=n)[unit[test]].any():
        raise ValueError(f"split {split} has a group on both sides; use one of ec.splits")
    return train, test


def _as_resamples(folds: Folds) -> Folds:
    """The same splits with a round for each, in which a training row's code is its count."""
    splits = np.arange(len(folds))
    codes = np.empty((len(folds), folds.n), np.int32)
    for split in splits.tolist():
        counts = np.bincount(folds.train(split), minlength=folds.n)
        codes[split] = np.where(counts > 0, counts, -1)
        codes[split, folds.test(split)] = 0
    return replace(
        folds,
        codes=codes,
        round=splits,
        train_codes=CodeRange.between(1, np.full_like(splits, int(codes.max()) + 1)),
        test_codes=CodeRange.single(np.zeros_like(splits)),
        resampled=True,
    )
