"""The targets of the rows, their groups, and how much each row counts."""

from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np

from evalcore.arrays import ratio
from evalcore.base.types import ArrayLike, HostArray
from evalcore.inputs.convert import to_numpy
from evalcore.inputs.options import check_choice
from evalcore.inputs.samples import host_door
from evalcore.learners.features import check_rows
from evalcore.metrics import Metric
from evalcore.splits.rows import Features, count_rows, numbered, one_per_row

Over: TypeAlias = Literal["rows", "groups"]
"""What a mean is taken over: whether each row or each group counts once."""


@dataclass(frozen=True)
class Targets:
    """What scoring needs of the rows. It has no memory in common with the user's arrays."""

    y: HostArray
    groups: HostArray | None
    """Numbered from 0."""
    weights: HostArray | None
    """Each row's importance, with `over` in it already, or None if all are equal."""
    over: Over

    def __len__(self) -> int:
        return len(self.y)

    @property
    def units(self) -> HostArray:
        """Each row's independent unit: its group, or else the row itself."""
        return np.arange(len(self)) if self.groups is None else self.groups

    def take(self, rows: HostArray) -> "Targets":
        """The targets of these rows."""
        groups = None if self.groups is None else self.groups[rows]
        weights = None if self.weights is None else self.weights[rows]
        return Targets(self.y[rows], groups, weights, self.over)

    def mass(self, metric: Metric) -> HostArray:
        """How much each row counts in `metric`: its weight, for each entry that is not ignored."""
        weights = np.ones(len(self)) if self.weights is None else self.weights
        if metric.ignore_index is None or metric.layout == "one_hot":
            return weights
        counted = (self.y != metric.ignore_index).reshape(len(self), -1)
        entries: HostArray = counted.any(axis=1) if metric.takes_present else counted.sum(axis=1)
        return np.asarray(weights * entries)

    def scored_by(self, metric: Metric) -> "Targets":
        """The targets with groups that still count equally once `metric` has ignored entries."""
        if self.over == "rows" or metric.ignore_index is None:
            return self
        totals = np.bincount(self.units, self.mass(metric))[self.units]
        weights = 1.0 if self.weights is None else self.weights
        return replace(self, weights=ratio(weights, totals, 0.0))


def checked_targets(
    x: Features,
    y: ArrayLike,
    groups: ArrayLike | None,
    weights: ArrayLike | None,
    over: Over,
    name: str = "y",
) -> Targets:
    """Copies of `y`, `groups` and `weights`, once each has an entry for every row of `x`."""
    check_choice(over, "over", ("rows", "groups"))
    check_rows(x, **{name: y}, groups=groups, weights=weights)
    truth = one_per_row(to_numpy(y, name)).copy()
    if truth.ndim == 0 or count_rows(x) != len(truth) or not len(truth):
        raise ValueError(f"x has {count_rows(x)} rows but {name} has shape {truth.shape}")
    if truth.dtype.kind == "f":
        host_door().numbers(truth, name)
    n = len(truth)
    group = None if groups is None else numbered(groups, "groups", n).copy()
    importance = None if weights is None else _checked_weights(weights, n)
    if over == "groups" and group is not None:
        importance = np.ones(n) if importance is None else importance
        importance = ratio(importance, np.bincount(group, importance)[group], 0.0)
    are_equal = importance is None or importance.min() == importance.max()
    return Targets(truth, group, None if are_equal else importance, over)


def _checked_weights(given: ArrayLike, n: int) -> HostArray:
    door = host_door()
    weights = np.asarray(door.numbers(to_numpy(given, "weights"), "weights"))
    if weights.shape != (n,):
        raise ValueError(f"weights must have shape ({n},), got {weights.shape}")
    door.require(weights >= 0, "weights must not be negative", weights)
    door.require(weights.max() > 0, "weights must not all be zero")
    return weights / float(weights.max())
