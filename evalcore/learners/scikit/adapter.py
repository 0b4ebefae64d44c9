"""A scikit-learn estimator as a `Learner`: cloned, seeded, and given weights and groups."""

from dataclasses import dataclass
from functools import cached_property
from inspect import Parameter, signature
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from evalcore.base.types import HostArray
from evalcore.learners.scikit.inspection import components_of, tags_of
from evalcore.splits.rows import Features

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator


@dataclass(frozen=True)
class Sklearn:
    """The learner that fits a fresh clone of `estimator` each time."""

    estimator: "BaseEstimator"

    on_host: ClassVar[bool] = True

    @staticmethod
    def of(estimator: object) -> "Sklearn":
        """The learner of a copy of `estimator`, so that later changes to that have no effect."""
        from sklearn.base import clone

        return Sklearn(clone(estimator))

    @cached_property
    def pairwise(self) -> bool:
        """Whether `x` is a precomputed kernel or distance matrix."""
        tags = tags_of(self.estimator)
        return tags is not None and bool(tags.input_tags.pairwise)

    def with_settings(self, **settings: object) -> "Sklearn":
        """The learner of the estimator with these parameters."""
        from sklearn.base import clone

        return Sklearn(clone(self.estimator).set_params(**clone(settings, safe=False)))

    def fit(
        self,
        key: int,
        x: Features,
        y: Features,
        weights: HostArray | None,
        groups: HostArray | None = None,
    ) -> "BaseEstimator":
        """A fitted clone, whose inner splits keep the `groups` whole."""
        from sklearn.base import clone

        model = clone(self.estimator)
        _seed(model, key)
        if groups is None:
            model.fit(x, y, **_weight_options(model, weights))
            return model
        from evalcore.learners.scikit.routing import with_grouped_splits

        with with_grouped_splits(model, key, groups) as routed:
            model.fit(x, y, **routed, **_weight_options(model, weights))
        return model


def _seed(model: "BaseEstimator", seed: int) -> None:
    """Set every unset `random_state`, also of inner splitters and of the candidates in a grid."""
    for part, _ in components_of(model):
        if hasattr(part, "get_params"):
            settings = part.get_params(deep=False).items()
            unset = [name for name, x in settings if name.endswith("random_state") and x is None]
            if unset:
                part.set_params(**dict.fromkeys(unset, seed))
        elif getattr(part, "random_state", seed) is None:
            part.random_state = seed


def _weight_options(model: "BaseEstimator", weights: HostArray | None) -> dict[str, HostArray]:
    """The keywords that give `weights` to `model.fit`.

    A pipeline's last step has to take the weights, and each earlier one gets them if it can.
    """
    from sklearn import get_config
    from sklearn.pipeline import Pipeline

    if weights is None or np.all(weights == 1):
        return {}
    if not isinstance(model, Pipeline) or get_config()["enable_metadata_routing"]:
        _require_weights(model)
        return {"sample_weight": weights}
    earlier = [(name, step) for name, step in model.steps[:-1] if _takes_weights(step)]
    return {
        f"{name}__{option}": weights
        for name, step in [*earlier, model.steps[-1]]
        for option in _weight_options(step, weights)
    }


def _require_weights(model: "BaseEstimator") -> None:
    from sklearn import get_config

    inner = getattr(model, "estimator", None)
    searches_pipeline = hasattr(model, "refit") and hasattr(inner, "steps")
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


def _takes_weights(step: object) -> bool:
    if hasattr(step, "steps"):
        _, last = step.steps[-1]
        return _takes_weights(last)
    return hasattr(step, "fit") and "sample_weight" in signature(step.fit).parameters
