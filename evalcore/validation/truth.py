"""The targets of the rows, their groups, and how much each row counts."""

from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np

from evalcore.arrays import ratio
from evalcore.backend import Array
from evalcore.inputs.convert import to_numpy
from evalcore.inputs.options import check_choice
from evalcore.inputs.samples import host_door
from evalcore.learners.tables import check_rows
from evalcore.metrics import Metric
from evalcore.splits.plan import count_rows, numbered, one_per_row

Over: TypeAlias = Literal["rows", "groups"]


@dataclass(frozen=True)
class Truth:
    """What scoring needs of the rows. It shares no memory with the user's arrays."""

    y: Array
    groups: Array | None
    """Numbered from 0."""
    weights: Array | None
    """Each row's importance, with `over` in it already. None if all are equal."""
    over: Over

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Array) -> "Truth":
        groups, weights = (None if x is None else x[rows] for x in (self.groups, self.weights))
        return Truth(self.y[rows], groups, weights, self.over)

    def mass(self, metric: Metric) -> Array:
        """How much each row counts in `metric`: its weight, for each entry that is not ignored."""
        weights = np.ones(len(self)) if self.weights is None else self.weights
        if metric.ignore_index is None or metric.layout == "one_hot":
            return weights
        counted = (self.y != metric.ignore_index).reshape(len(self), -1)
        return weights * (counted.any(axis=1) if metric.takes_present else counted.sum(axis=1))

    def scored_by(self, metric: Metric) -> "Truth":
        """With groups that still count equally once `metric` has ignored some of their entries."""
        if self.over == "rows" or metric.ignore_index is None:
            return self
        unit = np.arange(len(self)) if self.groups is None else self.groups
        totals = np.bincount(unit, self.mass(metric))[unit]
        return replace(
            self, weights=ratio(1.0 if self.weights is None else self.weights, totals, 0.0)
        )


def checked_truth(x: Any, y: Any, groups: Any, weights: Any, over: Over, name: str = "y") -> Truth:
    """Copies of `y`, `groups` and `weights`, once each has an entry for every row of `x`."""
    check_choice(over, "over", ("rows", "groups"))
    check_rows(x, **{name: y}, groups=groups, weights=weights)
    y = one_per_row(to_numpy(y, name)).copy()
    if y.ndim == 0 or count_rows(x) != len(y) or not len(y):
        raise ValueError(f"x has {count_rows(x)} rows but {name} has shape {y.shape}")
    if y.dtype.kind == "f":
        host_door().numbers(y, name)
    groups = None if groups is None else numbered(groups, "groups", len(y)).copy()
    weights = None if weights is None else _checked_weights(weights, len(y))
    if over == "groups" and groups is not None:
        weights = np.ones(len(y)) if weights is None else weights
        weights = ratio(weights, np.bincount(groups, weights)[groups], 0.0)
    are_equal = weights is None or weights.min() == weights.max()
    return Truth(y, groups, None if are_equal else weights, over)


def _checked_weights(weights: Any, n: int) -> Array:
    door = host_door()
    weights = door.numbers(to_numpy(weights, "weights"), "weights")
    if weights.shape != (n,):
        raise ValueError(f"weights must have shape ({n},), got {weights.shape}")
    door.require(weights >= 0, "weights must not be negative", weights)
    door.require(weights.max() > 0, "weights must not all be zero")
    return weights / weights.max()
