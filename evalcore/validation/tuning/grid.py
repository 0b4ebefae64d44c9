"""Expand a grid, a list of grids or a list of whole settings into its settings."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass, fields, is_dataclass
from itertools import product
from types import NoneType
from typing import TypeAlias, get_args

import numpy as np

from evalcore.learners.interface import Setting
from evalcore.learners.protocol import Learner
from evalcore.learners.scikit.adapter import Sklearn
from evalcore.shell.fits import is_on_device

Grid: TypeAlias = Mapping[str, object] | Iterable[Mapping[str, object]]
"""A dict with a list of values for each name, a list of such dicts, or a list of settings."""


@dataclass(frozen=True)
class WholeSettings:
    """Settings that are not expanded again, even if their values are lists."""

    settings: tuple[Setting, ...]

    def __iter__(self) -> Iterator[Setting]:
        return iter(self.settings)


def settings_of(grid: Grid, learner: Learner) -> list[dict[str, object]]:
    """Every combination of a dict's lists, those of each dict in a list, or whole settings."""
    if isinstance(grid, Mapping):
        return _combinations(grid)
    entries = list(grid)
    if not all(isinstance(entry, Mapping) for entry in entries):
        raise TypeError(f"the grid must be a dict of lists, or a list of dicts; got {grid!r:.80}")
    if not entries:
        raise ValueError("the grid has no settings")
    # Other iterables, such as scikit-learn's ParameterGrid, give whole settings.
    if type(grid) in (list, tuple) and _are_grids(entries, learner):
        return [setting for entry in entries for setting in _combinations(entry)]
    return [dict(entry) for entry in entries]


def _combinations(grid: Mapping[str, object]) -> list[dict[str, object]]:
    lists = [_values_to_try(name, values) for name, values in grid.items()]
    if not all(lists):
        raise ValueError("the grid has no settings: one of its lists is empty")
    return [dict(zip(grid, values, strict=True)) for values in product(*lists)]


def _values_to_try(name: str, values: object) -> list[object]:
    if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
        raise TypeError(f"the grid needs a list of values for {name!r}, got {values!r}")
    if is_on_device(values) or not hasattr(values, "tolist"):
        return list(values)
    as_list: list[object] = values.tolist()
    return as_list


def _are_grids(entries: Sequence[Mapping[str, object]], learner: Learner) -> bool:
    """Whether each dict has lists of values to try, and not one value for each name."""
    items = [item for entry in entries for item in entry.items()]
    has_single_value = any(_depth(value) == 0 for _, value in items)
    if has_single_value or all(type(value) is tuple for _, value in items):
        return False
    if not all(_may_take(learner, name, value) for name, value in items):
        return True
    name, value = next(item for item in items if not isinstance(item[1], tuple))
    raise ValueError(
        f"{value!r:.80} may be one value of {name!r}, or the values to try. Write one value as a "
        "tuple; to try each, pass a single dict, or list each whole setting"
    )


def _depth(value: object) -> int:
    """0 for a single value, 1 for a sequence of those, and so on."""
    if isinstance(value, list | tuple | range) or (isinstance(value, np.ndarray) and value.ndim):
        return 1 + max(map(_depth, value), default=0)
    return 0


def _may_take(learner: Learner, name: str, sequence: object) -> bool:
    """False if the hyperparameter is known not to take such a sequence as one value.

    Its current value tells, or else scikit-learn's constraints, or else a dataclass's annotation.
    """
    path, _, own_name = name.rpartition("__")
    owner: object = learner
    current = getattr(learner, name, None)
    if isinstance(learner, Sklearn):
        parameters = learner.estimator.get_params()
        if name not in parameters:  # it belongs to a step that the grid puts in
            return False
        owner = parameters.get(path, learner.estimator)
        current = parameters[name]
    if current is not None:
        is_empty = _depth(current) > 0 and isinstance(current, Sized) and len(current) == 0
        return is_empty or _depth(current) == _depth(sequence)
    allowed = getattr(owner, "_parameter_constraints", {}).get(own_name)
    if isinstance(allowed, list):
        return any(kind in ("array-like", "cv_object", list, tuple, np.ndarray) for kind in allowed)
    annotations = {each.name: each.type for each in fields(owner)} if is_dataclass(owner) else {}
    types = set(get_args(annotations.get(name)))
    return not types or not types <= {int, float, str, bool, NoneType}
