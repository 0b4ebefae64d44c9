"""What can be told of a scikit-learn estimator, and of the estimators inside it."""

from collections.abc import Iterator
from typing import Any

import numpy as np


def tags_of(estimator: Any) -> Any:
    """scikit-learn's description of an estimator, or None if it has none."""
    try:
        return estimator.__sklearn_tags__()
    except AttributeError:  # also from a pipeline whose step is a placeholder
        return None


def kind_of(estimator: Any) -> str | None:
    """Such as "classifier", "regressor", "clusterer" or "outlier_detector"."""
    kind: str | None = getattr(tags_of(estimator), "estimator_type", None)
    return kind


def parts_of(value: Any, path: tuple[Any, ...] = ()) -> Iterator[tuple[Any, tuple[Any, ...]]]:
    """Each estimator and splitter in `value`, with the estimators and containers around it."""
    from sklearn.frozen import FrozenEstimator

    inner: Any = ()
    if isinstance(value, type | FrozenEstimator):  # a clone shares these with the user
        return
    if hasattr(value, "get_params"):
        inner = value.get_params(deep=False).values()
        yield value, path
    elif hasattr(value, "get_n_splits"):
        yield value, path
    elif isinstance(value, dict):
        inner = value.values()
    elif isinstance(value, list | tuple):
        inner = value
    elif isinstance(value, np.ndarray) and value.dtype == object:
        inner = value.flat
    for each in inner:
        if not isinstance(each, str | int | float | None):
            yield from parts_of(each, (*path, value))
