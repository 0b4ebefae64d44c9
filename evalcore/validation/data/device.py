"""Rows that stay on a device: as they enter a program, and once they are checked inside it."""

from collections.abc import Sequence

import numpy as np

from evalcore.base.arrays import is_boolean, is_real, is_text, namespace
from evalcore.base.checks import Checked
from evalcore.base.records import Record, static
from evalcore.base.types import Array, ArrayLike, Namespace
from evalcore.inputs.labels import Classes
from evalcore.inputs.units import Numbered, Over
from evalcore.learners.features import arrays_of, as_features, check_rows, map_arrays
from evalcore.shell.checks import numbers
from evalcore.shell.fits import FitPlacement, for_tracing, from_device, is_on_device, to_device
from evalcore.shell.loops import segment_min
from evalcore.shell.numbering import factorize
from evalcore.shell.programs import attempt
from evalcore.splits.rows import Features, one_per_row
from evalcore.validation.data.targets import Targets, check_lengths, numbered_groups, targets_of


class DeviceRows(Record):
    """Arrays of the right shapes, whose values are not checked yet."""

    x: Features
    y: Array
    groups: Array | None
    """Numbered from 0, with −1 for a missing id."""
    weights: Array | None
    most_units: int = static()

    def on(self, xp: Namespace) -> "DeviceRows":
        """With all arrays as those of `xp`."""
        arrays = {name: map_arrays(xp.asarray, x) for name, x in self._children().items()}
        return self._with(arrays)

    def checked(self, over: Over, name: str = "y") -> Checked[Targets]:
        """Within a program: the targets, once the features are known to be finite."""
        for part in arrays_of(self.x):
            yield from numbers(part, "x")
        groups = None if self.groups is None else Numbered(self.groups, self.most_units)
        return (yield from targets_of(one_per_row(self.y), groups, self.weights, over, name))


def device_rows(
    x: Features,
    y: ArrayLike,
    groups: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    *,
    name: str = "y",
) -> DeviceRows:
    """A user's arrays, ready for a program. Only ids that are on the host are read."""
    x = as_features(x, y)
    check_rows(x, **{name: y}, groups=groups, weights=weights)
    features = map_arrays(lambda part: _numeric(part, "x"), x)
    truth = _numeric(y, name)
    if not is_on_device(truth):
        for_tracing().convert(truth, name)  # which refuses what float32 cannot resolve
    importance = None if weights is None else _numeric(weights, "weights")
    on_device = groups if is_on_device(groups) else None
    check_lengths(features, truth.shape, name, weights=importance, groups=on_device)
    n = truth.shape[0]
    if groups is None:
        return DeviceRows(features, truth, None, importance, n)
    ids = numbered_groups(groups, n) if on_device is None else _required(attempt(_ids, on_device))
    return DeviceRows(features, truth, ids.ids, importance, ids.bound)


def _numeric(value: object, name: str) -> Array:
    array = to_device(value, name)
    if is_text(array):
        raise TypeError(f"{name} holds text, which JAX cannot trace; encode it as integers")
    return array


def _required(found: Numbered | None) -> Numbered:
    if found is None:
        raise ValueError("these ids cannot be numbered on the device")
    return found


def _ids(groups: Array) -> Numbered:
    ids, count = factorize(groups)
    xp = namespace(groups)
    return Numbered(xp.where(xp.isfinite(groups), ids, -1) if is_real(groups) else ids, count)


def labels_of(y: Array, declared: Sequence[Classes], placement: FitPlacement) -> Classes | None:
    """The distinct targets in order. Under `jit` they are the first `declared` ones, if any."""
    if not is_on_device(y):
        return tuple(np.unique(y).tolist())
    if not placement.has_no_host:
        distinct = attempt(_distinct, y)
        return None if distinct is None else tuple(from_device(distinct).tolist())
    if is_boolean(y):
        return (False, True)
    return tuple(sorted(declared[0])) if declared else None


def _distinct(y: Array) -> Array:
    xp = namespace(y)
    entries = xp.reshape(y, (-1,))
    codes, count = factorize(entries)
    return xp.take(entries, segment_min(xp.arange(entries.size), codes, count, entries.size - 1))
