"""A plan from another library's splitter, or from (train, test) pairs of rows."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from evalcore.backend import Array
from evalcore.splits.plan import Plan, Splitter, count_rows, is_dict_of_arrays, numbered


def plan_of(splits: Any, x: Any, y: Any, groups: Any) -> Plan:
    """From one of these splitters, one of scikit-learn's, or (train, test) pairs of rows.

    Rows keep the order in which they are given, and training rows may repeat.
    """
    n = count_rows(x)
    if isinstance(splits, Splitter):
        return splits.plan(n, y, groups)
    if isinstance(splits, str) or not (hasattr(splits, "split") or isinstance(splits, Iterable)):
        raise TypeError(f"splits must be a splitter such as ec.splits.KFold(10), got {splits!r}")
    unit = np.arange(n) if groups is None else numbered(groups, "groups", n)
    if hasattr(splits, "split"):
        # scikit-learn's splitters only sort the ids, which not every kind of id allows.
        sorts_ids = groups is not None and type(splits).__module__.startswith("sklearn.")
        rows = np.arange(n)[:, None] if is_dict_of_arrays(x) else x
        splits = splits.split(rows, y, unit if sorts_ids else groups)
    return from_pairs(splits, unit)


def from_pairs(pairs: Iterable[tuple[Any, Any]], unit: Array) -> Plan:
    """Consecutive folds of one partition share a round, so that leave-one-out stays small."""
    n = len(unit)
    rounds: list[Array] = []
    ranges: list[tuple[int, ...]] = []
    orders: list[tuple[Array | None, Array | None]] = []
    repeats = False
    for split, pair in enumerate(pairs):
        train, test = _checked(pair, unit, split)
        counts = np.bincount(np.r_[train, test], minlength=n)
        repeats |= counts.max() > 1
        whole = counts.min() > 0
        if not (whole and ranges and ranges[-1][2] > 2 and not rounds[-1][test].any()):
            rounds.append((counts > 0).astype(np.int32) - 1)
        code = int(rounds[-1].max(initial=0)) + 1
        rounds[-1][test] = code
        ranges.append((len(rounds) - 1, 0, n + 2 if whole else 1, code, code + 1))
        orders.append((_unless_ascending(train), _unless_ascending(test)))
    if not ranges:
        raise ValueError("splits is empty")
    plan = Plan(np.array(rounds), np.array(ranges))
    if any(order is not None for pair in orders for order in pair):
        plan = replace(plan, orders=tuple(orders))
    return _with_counts(plan) if repeats else plan


def _unless_ascending(rows: Array) -> Array | None:
    return None if np.all(rows[1:] > rows[:-1]) else rows


def _checked(pair: tuple[Any, Any], unit: Array, split: int) -> tuple[Array, Array]:
    n = len(unit)
    if len(pair) != 2 or not all(map(len, pair)):
        raise ValueError(f"split {split} must be a pair (train, test), with rows on both sides")
    try:
        train, test = (np.arange(n)[np.asarray(rows)] for rows in pair)
    except IndexError as error:
        raise ValueError(f"split {split} must hold positions among {n} rows: {error}") from error
    tested = np.bincount(test, minlength=n)
    if tested.max() > 1 or tested[train].any() or not len(train) or not len(test):
        raise ValueError(f"split {split} must have rows on both sides, and no test row twice")
    if np.bincount(unit[train], minlength=n)[unit[test]].any():
        raise ValueError(f"split {split} has a group on both sides; use one of ec.splits")
    return train, test


def _with_counts(plan: Plan) -> Plan:
    """A round for each split, in which a training row's code is how often it occurs."""
    codes = np.empty((len(plan), plan.n), np.int32)
    for split in range(len(plan)):
        counts = np.bincount(plan.train(split), minlength=plan.n)
        codes[split] = np.where(counts > 0, counts, -1)
        codes[split, plan.test(split)] = 0
    stop = int(codes.max()) + 1
    ranges = np.array([(split, 1, stop, 0, 1) for split in range(len(plan))])
    return replace(plan, codes=codes, ranges=ranges, resampled=True)
