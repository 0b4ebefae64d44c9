"""What a learner is."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from inspect import signature
from typing import Any, Protocol

import numpy as np

from evalcore.arrays import as_float, namespace
from evalcore.backend import Array
from evalcore.learners.scikit import Sklearn


class Model(Protocol):
    """It may also have `predict_proba` and `decision_function`, with columns in `classes_`."""

    def predict(self, x: Any) -> Array: ...


class Learner(Protocol):
    """A frozen dataclass of settings, or an object with `with_settings(**settings)`.

    On the JAX backend `fit` is traced and mapped over folds and settings, unless the learner
    has `on_host = True`. One that splits its rows again should take `groups=` too. One whose `x`
    has a column for each training row, as a kernel has, should have `pairwise = True`.
    """

    def fit(self, key: Any, x: Any, y: Array, weights: Array) -> Model:
        """Learn from training rows alone. Rows of weight 0 are padding, and are training rows.

        The weights above 0 average 1. `key` is a JAX key while tracing, and otherwise an integer
        seed.
        """


def as_learner(learner: Any) -> Any:
    if isinstance(learner, type) or not hasattr(learner, "fit"):
        raise TypeError(f"a learner must be an object with a fit method, got {learner!r}")
    return Sklearn.of(learner) if hasattr(learner, "get_params") else learner


def with_settings(learner: Any, settings: Mapping[str, Any]) -> Any:
    if not settings:
        return learner
    if hasattr(learner, "with_settings"):
        return learner.with_settings(**settings)
    known = [field.name for field in fields(learner)] if is_dataclass(learner) else []
    for name in settings.keys() - known:
        raise ValueError(f"{type(learner).__name__} has no setting {name!r}; it has {known}")
    return replace(learner, **settings)


def is_pairwise(learner: Any) -> bool:
    """Whether its features are each row's kernel values or distances to the training rows."""
    return getattr(learner, "pairwise", False) is True


def normalized(weights: Array, copies: Array = 1.0) -> Array:
    """Importance weights as a fit takes them: along the last axis, those above 0 average 1.

    A penalty then weighs the same against the rows, whatever the weights' scale. `copies` says
    how often each row is among the training rows, and multiplies its weight.
    """
    xp = namespace(weights)
    weights = weights / xp.max(weights)  # so that equal weights become exactly 1
    rows = xp.sum(as_float(weights > 0) * copies, axis=-1, keepdims=True)
    return weights * copies * (rows / xp.sum(weights * copies, axis=-1, keepdims=True))


def fit_rows(
    learner: Any, seed: int, x: Any, y: Array, weights: Array | None, groups: Array | None
) -> Any:
    """Fit on the host. Without `weights`, every row has weight 1."""
    weights = np.ones(len(y)) if weights is None else normalized(weights)
    if groups is not None and "groups" in signature(learner.fit).parameters:
        return learner.fit(seed, x, y, weights, groups=groups)
    return learner.fit(seed, x, y, weights)
