"""The targets of the rows, their groups, and how much each row counts."""

from dataclasses import dataclass, replace

import numpy as np

from evalcore.base.arrays import ratio
from evalcore.base.checks import Check, Checked
from evalcore.base.types import ArrayLike, HostArray
from evalcore.inputs.options import check_choice
from evalcore.inputs.units import Over
from evalcore.learners.features import check_rows
from evalcore.metrics import Metric
from evalcore.shell.checks import checked, numbers
from evalcore.shell.convert import to_numpy
from evalcore.splits.rows import Features, count_rows, numbered, one_per_row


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
        if metric.options.ignore_index is None or metric.options.layout == "one_hot":
            return weights
        counted = (self.y != metric.options.ignore_index).reshape(len(self), -1)
        entries: HostArray = counted.any(axis=1) if metric.takes_present else counted.sum(axis=1)
        return np.asarray(weights * entries)

    def scored_by(self, metric: Metric) -> "Targets":
        """The targets with groups that still count equally once `metric` has ignored entries."""
        if self.over == "rows" or metric.options.ignore_index is None:
            return self
        totals = np.bincount(self.units, self.mass(metric))[self.units]
        weights = 1.0 if self.weights is None else self.weights
        return replace(self, weights=np.asarray(ratio(weights, totals, 0.0)))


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
        checked(numbers(truth, name))
    n = len(truth)
    group = None if groups is None else numbered(groups, "groups", n).copy()
    importance = None if weights is None else checked(_scaled_weights(weights, n))
    if over == "groups" and group is not None:
        importance = _equal_by_group(np.ones(n) if importance is None else importance, group)
    are_equal = importance is None or importance.min() == importance.max()
    return Targets(truth, group, None if are_equal else importance, over)


def _equal_by_group(weights: HostArray, group: HostArray) -> HostArray:
    """The weights, scaled so that each group's add up to 1."""
    return np.asarray(ratio(weights, np.bincount(group, weights)[group], 0.0))


def _scaled_weights(given: ArrayLike, n: int) -> Checked[HostArray]:
    """Valid weights, divided by the largest."""
    weights = yield from numbers(to_numpy(given, "weights"), "weights")
    if weights.shape != (n,):
        raise ValueError(f"weights must have shape ({n},), got {weights.shape}")
    yield Check(weights >= 0, "weights must not be negative", weights)
    largest = float(np.max(weights))
    yield Check(largest > 0, "weights must not all be zero")
    return np.asarray(weights / largest)
