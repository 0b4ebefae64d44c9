"""Read a scikit-learn estimator's tags, and walk through the estimators inside it."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator
    from sklearn.utils import Tags


def tags_of(estimator: object) -> "Tags | None":
    """scikit-learn's description of an estimator, or None if it has none."""
    if not hasattr(estimator, "__sklearn_tags__"):
        return None
    try:
        return estimator.__sklearn_tags__()
    except AttributeError:  # from a pipeline whose step is a placeholder
        return None


def kind_of(estimator: object) -> str | None:
    """The estimator's type, such as "classifier", "regressor" or "outlier_detector"."""
    kind: str | None = getattr(tags_of(estimator), "estimator_type", None)
    return kind


class Component(NamedTuple):
    """An estimator or a splitter inside another estimator."""

    part: "BaseEstimator"
    path: tuple["BaseEstimator", ...]
    """The estimators and containers around it, the outermost first."""


def components_of(value: object, path: tuple[object, ...] = ()) -> Iterator[Component]:
    """Each estimator and splitter in `value`, at any depth and including `value` itself."""
    from sklearn.frozen import FrozenEstimator

    # A clone has the user's own classes and frozen estimators, which must not be changed.
    if isinstance(value, type | FrozenEstimator):
        return
    children = _children(value)
    if hasattr(value, "get_params") or hasattr(value, "get_n_splits"):
        yield Component(value, path)
    for child in children:
        if not isinstance(child, str | int | float | None):
            yield from components_of(child, (*path, value))


def _children(value: object) -> Iterable[object]:
    if hasattr(value, "get_params"):
        return list(value.get_params(deep=False).values())
    if isinstance(value, dict):
        return value.values()
    if isinstance(value, list | tuple):
        return value
    if isinstance(value, np.ndarray) and value.dtype == object:
        return value.flat
    return ()
