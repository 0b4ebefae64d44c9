"""A scikit-learn estimator as a learner. scikit-learn is imported only when there is one."""

from dataclasses import dataclass
from functools import cached_property
from inspect import Parameter, signature
from typing import Any, ClassVar

import numpy as np

from evalcore.backend import Array
from evalcore.learners.estimators import parts_of, tags_of


@dataclass(frozen=True)
class Sklearn:
    """Each fit is of a fresh clone of `estimator`."""

    estimator: Any

    on_host: ClassVar[bool] = True

    @staticmethod
    def of(estimator: Any) -> "Sklearn":
        """With its own copy, which later changes to `estimator` do not reach."""
        from sklearn.base import clone

        return Sklearn(clone(estimator))

    @cached_property
    def pairwise(self) -> bool:
        tags = tags_of(self.estimator)
        return tags is not None and bool(tags.input_tags.pairwise)

    def with_settings(self, **settings: Any) -> "Sklearn":
        from sklearn.base import clone

        return Sklearn(clone(self.estimator).set_params(**clone(settings, safe=False)))

    def fit(self, key: int, x: Any, y: Array, weights: Array, groups: Array | None = None) -> Any:
        from sklearn.base import clone

        model = clone(self.estimator)
        _seed(model, key)
        if groups is not None:
            from evalcore.learners.inner_splits import grouped

            with grouped(model, key, groups) as routed:
                model.fit(x, y, **routed, **_weight_options(model, weights))
        else:
            model.fit(x, y, **_weight_options(model, weights))
        return model


def _seed(model: Any, seed: int) -> None:
    """Set every unset `random_state`, also of inner splitters and of the candidates in a grid."""
    for part, _ in parts_of(model):
        if hasattr(part, "get_params"):
            settings = part.get_params(deep=False).items()
            unset = [name for name, x in settings if name.endswith("random_state") and x is None]
            if unset:
                part.set_params(**dict.fromkeys(unset, seed))
        elif getattr(part, "random_state", seed) is None:
            part.random_state = seed


def _weight_options(model: Any, weights: Array | None) -> dict[str, Array]:
    """A pipeline's last step has to take the weights; each earlier one gets them if it can."""
    from sklearn import get_config
    from sklearn.pipeline import Pipeline

    if weights is None or np.all(weights == 1):
        return {}
    if not isinstance(model, Pipeline) or get_config()["enable_metadata_routing"]:
        _require_weights(model)
        return {"sample_weight": weights}
    steps = [step for step in model.steps[:-1] if _takes_weights(step[1])] + [model.steps[-1]]
    return {
        f"{name}__{option}": weights
        for name, step in steps
        for option in _weight_options(step, weights)
    }


def _require_weights(model: Any) -> None:
    from sklearn import get_config

    searches_pipeline = hasattr(model, "refit") and hasattr(getattr(model, "estimator", 0), "steps")
    if searches_pipeline and not get_config()["enable_metadata_routing"]:
        raise TypeError(
            f"{type(model).__name__} cannot give weights to both a pipeline and its scorer; search "
            "with ec.Search"
        )
    parameters = signature(model.fit).parameters.values()
    if not any(x.name == "sample_weight" or x.kind is Parameter.VAR_KEYWORD for x in parameters):
        raise TypeError(
            f"{type(model).__name__} cannot be fitted with weights= or over='groups', because its "
            "fit takes no sample_weight"
        )


def _takes_weights(step: Any) -> bool:
    if hasattr(step, "steps"):
        return _takes_weights(step.steps[-1][1])
    return hasattr(step, "fit") and "sample_weight" in signature(step.fit).parameters
