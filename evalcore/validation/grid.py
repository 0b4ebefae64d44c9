"""From a grid, or a list of grids or of settings, to each setting; and which are simpler."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, is_dataclass
from itertools import product
from types import NoneType
from typing import Any, TypeAlias, get_args

import numpy as np

from evalcore.learners.scikit import Sklearn

Grid: TypeAlias = Mapping[str, Sequence[Any]] | Iterable[Mapping[str, Any]]

SIMPLER_WHEN_LARGER = {
    "l2",
    "alpha",
    "ccp_alpha",
    "weight_decay",
    "min_gain",
    "min_rows",
    "min_samples_leaf",
    "min_samples_split",
    "n_neighbors",
}
SIMPLER_WHEN_SMALLER = {
    "C",
    "degree",
    "depth",
    "epochs",
    "max_depth",
    "max_leaf_nodes",
    "max_nodes",
    "n_components",
    "width",
}


class Settings(list[dict[str, Any]]):
    """Whole settings, even those whose values are lists."""

    def __init__(self, settings: Iterable[Mapping[str, Any]]) -> None:
        super().__init__(map(dict, settings))


def settings_of(grid: Grid, learner: Any) -> list[dict[str, Any]]:
    """Every combination of a dict's lists, those of each dict in a list, or whole settings."""
    entries: list[Any] = [grid] if isinstance(grid, Mapping) else list(grid)
    if not all(isinstance(entry, Mapping) for entry in entries):
        raise TypeError(f"the grid must be a dict of lists, or a list of dicts; got {grid!r:.80}")
    if isinstance(grid, Mapping) or (type(grid) in (list, tuple) and _are_grids(entries, learner)):
        entries = [settings for entry in entries for settings in _combinations(entry)]
    if not entries:
        raise ValueError("the grid has no settings")
    return [dict(settings) for settings in entries]


def _combinations(grid: Mapping[str, Any]) -> list[dict[str, Any]]:
    for name, values in grid.items():
        if isinstance(values, str | Mapping) or not hasattr(values, "__iter__"):
            raise TypeError(f"the grid needs a list of values for {name!r}, got {values!r}")
    lists = [x.tolist() if hasattr(x, "tolist") else list(x) for x in grid.values()]
    if not all(lists):
        raise ValueError("the grid has no settings: one of its lists is empty")
    return [dict(zip(grid, values, strict=True)) for values in product(*lists)]


def _are_grids(entries: list[Mapping[str, Any]], learner: Any) -> bool:
    """Whether each dict holds lists of values to try, and not one value for each name."""
    items = [item for entry in entries for item in entry.items()]
    if not all(_depth(value) for _, value in items) or all(type(v) is tuple for _, v in items):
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


def _may_take(learner: Any, name: str, value: object) -> bool:
    """False if the setting is known not to take such a sequence as one value."""
    owner, parameters = learner, {}
    if isinstance(learner, Sklearn):
        parameters = learner.estimator.get_params()
        if name not in parameters:  # it belongs to a step that the grid puts in
            return False
        owner = parameters.get(name.rpartition("__")[0], learner.estimator)
    current = parameters.get(name, getattr(learner, name, None))
    if current is not None:
        return _depth(current) == _depth(value) or (_depth(current) > 0 and not len(current))
    allowed = getattr(owner, "_parameter_constraints", {}).get(name.rpartition("__")[2])
    if isinstance(allowed, list):
        return any(kind in ("array-like", "cv_object", list, tuple, np.ndarray) for kind in allowed)
    types = {each.name: each.type for each in fields(owner)} if is_dataclass(owner) else {}
    return not set(get_args(types.get(name)) or [Any]) <= {int, float, str, bool, NoneType}


def usual_complexity(settings: dict[str, Any]) -> tuple[float, ...]:
    """A key that sorts simpler settings first, for common names."""
    sizes = []
    for path, value in settings.items():
        name = path.rpartition("__")[2]
        if name not in SIMPLER_WHEN_LARGER | SIMPLER_WHEN_SMALLER:
            raise ValueError(f"rule='one_se' needs complexity=, to say which {path!r} is simpler")
        sizes.append(np.inf if value is None else -value if name in SIMPLER_WHEN_LARGER else value)
    return tuple(sizes)


def by_simplicity(settings: list[dict[str, Any]], complexity: Any) -> list[int]:
    """The settings' positions, the simplest first."""
    if complexity is usual_complexity:
        if any(each.keys() != settings[0].keys() for each in settings):
            raise ValueError("rule='one_se' needs complexity=, to compare settings of other names")
        settings = [{name: each[name] for name in settings[0]} for each in settings]
    return sorted(range(len(settings)), key=lambda i: complexity(settings[i]))
