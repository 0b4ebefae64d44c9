"""Bring the groups to every `cv` inside a scikit-learn estimator, at any depth.

An estimator that is fitted on all the training rows is simply given their groups. One that is
fitted on a subset, such as a calibrator inside a search, gets that subset's groups through
scikit-learn's metadata routing. Estimators are configured in place, so all of this is done to a
clone that belongs to one fit.

This module imports scikit-learn, so it is imported only for an estimator of that library.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, wraps
from itertools import pairwise

from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.ensemble import (
    BaggingClassifier,
    BaggingRegressor,
    StackingClassifier,
    StackingRegressor,
)
from sklearn.linear_model import LogisticRegression, RANSACRegressor, RidgeCV
from sklearn.multiclass import OneVsOneClassifier
from sklearn.multioutput import ClassifierChain, RegressorChain
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import (
    MetadataRequest,
    MetadataRouter,
    MethodMapping,
    get_routing_for_object,
)

from evalcore.base.types import HostArray
from evalcore.learners.scikit.inner_splits import GroupedSplits, cannot_route_groups
from evalcore.learners.scikit.inspection import components_of, kind_of

SCIKIT_DEFAULT_FOLDS = 5
STACKS = (StackingClassifier, StackingRegressor)
SUBSAMPLERS = (BaggingClassifier, BaggingRegressor, OneVsOneClassifier, RANSACRegressor)
"""These have no `cv`, and yet fit their inner estimator on some of the rows."""


@contextmanager
def with_grouped_splits(
    model: BaseEstimator, seed: int, groups: HostArray
) -> Iterator[dict[str, HostArray]]:
    """Change each `cv` in `model` to keep the groups whole, and yield the keywords for `fit`."""
    _refuse_searched_splits(model)
    splitting = [each for each in components_of(model) if _splits_rows(each.part)]
    for part, path in splitting:
        name = type(part).__name__
        if any(isinstance(outer, dict) for outer in path):  # a grid's candidates get no metadata
            raise cannot_route_groups(name)
        cv = SCIKIT_DEFAULT_FOLDS if part.cv is None else part.cv
        part.set_params(cv=GroupedSplits(cv, _stratifies(part), seed, name))
    _give_groups(model, groups)
    on_subsets = [(*path, part) for part, path in splitting if part.cv.groups is None]
    if not on_subsets:
        yield {}
        return
    # A stack hands all its keywords to its final estimator, which so has to take the groups too.
    stacks = [part for part, _ in components_of(model) if isinstance(part, STACKS)]
    receivers = [_final_estimator(stack) for stack in stacks]
    receivers += [path[-1] for path in on_subsets]
    receivers += [part for path in on_subsets for part in path if _is_transformer(part)]
    for part in {id(part): part for part in receivers}.values():
        part.__class__ = _taking_groups(part.__class__)
    with config_context(enable_metadata_routing=True):
        yield dict.fromkeys(get_routing_for_object(model).consumes("fit", ["groups"]), groups)


def _refuse_searched_splits(model: BaseEstimator) -> None:
    """Refuse a search that sets a `cv`, which would take the place of the grouped one."""
    for part, _ in components_of(model):
        given = getattr(part, "param_grid", getattr(part, "param_distributions", []))
        grids = given if isinstance(given, list | tuple) else [given]
        names = [name for grid in grids for name in grid if name.rpartition("__")[2] == "cv"]
        if names:
            raise ValueError(
                f"the grid of this {type(part).__name__} sets {names[0]!r}, whose splits would "
                "ignore the groups. Take it out of the grid, or search with ec.Search"
            )


def _splits_rows(part: BaseEstimator) -> bool:
    """Whether `part` makes inner splits, by a `cv` that can be replaced with a splitter."""
    if not hasattr(part, "get_params") or "cv" not in part.get_params(deep=False):
        return False
    if isinstance(part, ClassifierChain | RegressorChain) and part.cv is None:
        return False
    # Before scikit-learn 1.9, a TargetEncoder takes a number of folds and nothing else.
    allowed = getattr(part, "_parameter_constraints", {}).get("cv", ["cv_object"])
    return "cv_object" in allowed and not isinstance(part.cv, str)


def _stratifies(part: BaseEstimator) -> bool:
    """Whether scikit-learn would stratify its folds, given class labels."""
    kinds = (kind_of(part), kind_of(getattr(part, "estimator", None)))
    return "classifier" in kinds or getattr(part, "target_type", "continuous") != "continuous"


def _give_groups(model: BaseEstimator, groups: HostArray) -> None:
    """Store the groups in each splitter in `model` that sees the same rows as `model` does."""
    for part, path in components_of(model):
        sees_all = not any(_takes_subsets(*link) for link in pairwise((*path, part)))
        if sees_all and isinstance(getattr(part, "cv", None), GroupedSplits):
            part.cv = replace(part.cv, groups=groups)


def _takes_subsets(outer: BaseEstimator, inner: BaseEstimator) -> bool:
    """Whether `outer` fits `inner` on only some of its own rows."""
    if isinstance(outer, STACKS) and inner is outer.final_estimator:
        return False
    return isinstance(outer, SUBSAMPLERS) or _splits_rows(outer)


def _is_transformer(part: object) -> bool:
    return hasattr(part, "fit_transform") and not isinstance(part, Pipeline)


def _final_estimator(stack: BaseEstimator) -> BaseEstimator:
    """A stack's final estimator, which is first set to scikit-learn's default if it is unset."""
    if stack.final_estimator is None:
        is_classifier = isinstance(stack, StackingClassifier)
        stack.final_estimator = LogisticRegression() if is_classifier else RidgeCV()
    return stack.final_estimator


@cache
def _taking_groups(base: BaseEstimator) -> type:
    """A subclass of `base` that asks for `groups`, and gives them to its splitters.

    Not every estimator routes them to its own `cv`: a stack does not, nor a selector in a pipeline.
    """

    def taking(method: Callable[..., object]) -> Callable[..., object]:
        @wraps(method)
        def fit(
            self: BaseEstimator, *data: object, groups: HostArray | None = None, **options: object
        ) -> object:
            if groups is not None:
                _give_groups(self, groups)
                routing = base.get_metadata_routing(self)
                asked = (routing.consumes(name, ["groups"]) for name in ("fit", method.__name__))
                if isinstance(self, STACKS) or any(asked):
                    options["groups"] = groups
            return method(self, *data, **options)

        return fit

    def get_metadata_routing(self: BaseEstimator) -> MetadataRequest | MetadataRouter:
        routing = base.get_metadata_routing(self)
        if not isinstance(routing, MetadataRouter):
            routing.fit.add_request(param="groups", alias=True)
            return routing
        request = MetadataRequest(owner=base.__name__)
        request.fit.add_request(param="groups", alias=True)
        mapping = MethodMapping().add(caller="fit", callee="fit")
        mapping.add(caller="fit_transform", callee="fit")
        return routing.add(grouped_splits=request, method_mapping=mapping)

    def reduce(self: BaseEstimator, protocol: int) -> tuple[object, ...]:
        return _unpickled, (base,), self.__getstate__()  # pickle cannot find this class by name

    names = [name for name in ("fit", "fit_transform") if hasattr(base, name)]
    members = {name: taking(getattr(base, name)) for name in names}
    members |= {"get_metadata_routing": get_metadata_routing, "__reduce_ex__": reduce}
    return type(base.__name__, (base,), {"__module__": base.__module__, **members})


def _unpickled(base: BaseEstimator) -> object:
    return object.__new__(_taking_groups(base))
