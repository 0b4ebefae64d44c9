"""What a learner is, and how a scikit-learn estimator becomes one."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, is_dataclass, replace
from inspect import signature
from typing import Any, ClassVar, Protocol

import numpy as np
from array_api_compat import is_jax_array

from evalcore.backend import Array


class Model(Protocol):
    """It may also have `predict_proba` and `decision_function`, with columns in `classes_`."""

    def predict(self, x: Any) -> Array: ...


class Learner(Protocol):
    """A frozen dataclass of settings, or an object with `with_settings(**settings)`.

    On the JAX backend `fit` is traced and mapped over folds and settings, unless the learner
    has `on_host = True`. One that splits its rows again should take `groups=` too.
    """

    def fit(self, key: Any, x: Any, y: Array, weights: Array) -> Model:
        """Learn from training rows alone. Rows of weight 0 are padding, and are training rows.

        `key` is a JAX key while tracing, and otherwise an integer seed.
        """


@dataclass(frozen=True)
class Sklearn:
    estimator: Any

    on_host: ClassVar[bool] = True

    def with_settings(self, **settings: Any) -> "Sklearn":
        from sklearn.base import clone

        return Sklearn(clone(self.estimator).set_params(**clone(settings, safe=False)))

    def fit(self, key: int, x: Any, y: Array, weights: Array, groups: Array | None = None) -> Any:
        from sklearn.base import clone

        model = clone(self.estimator)
        # The same seed gives the same result, even if the user has set none.
        unset = [
            k for k, v in model.get_params().items() if k.endswith("random_state") and v is None
        ]
        model = model.set_params(**dict.fromkeys(unset, key)) if unset else model
        options = {} if np.all(weights == 1) else {"sample_weight": weights}
        if groups is not None:
            _split_by_group(model, key, y, groups)
        return model.fit(x, y, **options)


def _split_by_group(model: Any, seed: int, y: Array, groups: Array) -> None:
    """Fix the inner splits of a search, a stack or a calibrator, so that they keep the groups."""
    from evalcore.splits import KFold, plan_of

    for name, cv in model.get_params().items():
        if name.rpartition("__")[2] != "cv" or cv == "prefit":
            continue
        splitter = KFold(cv or 5, rng=seed) if isinstance(cv, int | None) else cv
        plan = plan_of(splitter, y, y, groups)
        model.set_params(**{name: [(plan.train(i), plan.test(i)) for i in range(len(plan))]})


def as_learner(learner: Any) -> Any:
    if isinstance(learner, type) or not hasattr(learner, "fit"):
        raise TypeError(f"a learner must be an object with a fit method, got {learner!r}")
    return Sklearn(learner) if hasattr(learner, "get_params") else learner


def with_settings(learner: Any, settings: Mapping[str, Any]) -> Any:
    if not settings:
        return learner
    if hasattr(learner, "with_settings"):
        return learner.with_settings(**settings)
    known = [field.name for field in fields(learner)] if is_dataclass(learner) else []
    for name in settings.keys() - known:
        raise ValueError(f"{type(learner).__name__} has no setting {name!r}; it has {known}")
    return replace(learner, **settings)


def fit_rows(learner: Any, seed: int, x: Any, y: Array, groups: Array | None) -> Any:
    """Fit on the host, with every row of weight 1."""
    if groups is not None and "groups" in signature(learner.fit).parameters:
        return learner.fit(seed, x, y, np.ones(len(y)), groups=groups)
    return learner.fit(seed, x, y, np.ones(len(y)))


def as_table(x: Any) -> Any:
    """Features on the host, in a form that `take_rows` can index."""
    if hasattr(x, "tocsr"):
        return x.tocsr()
    return np.asarray(x) if is_jax_array(x) or hasattr(x, "detach") else x


def take_rows(x: Any, rows: Array) -> Any:
    """Of an array, a list, a sparse matrix, or a pandas or Polars frame."""
    if isinstance(x, list | tuple):
        return [x[row] for row in rows]
    return x.iloc[rows] if hasattr(x, "iloc") else x[rows]
