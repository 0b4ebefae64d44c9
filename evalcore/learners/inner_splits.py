"""Keep groups whole in the splits that a scikit-learn estimator makes while it is fitted.

An estimator that is fitted on all the training rows is simply given their groups. One that is
fitted on a subset, such as a calibrator inside a search, gets that subset's groups through
scikit-learn's metadata routing.

This module imports scikit-learn, so it is imported only for an estimator of that library.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, wraps
from itertools import pairwise
from numbers import Integral, Real
from typing import Any

from sklearn import config_context
from sklearn.ensemble import (
    BaggingClassifier,
    BaggingRegressor,
    StackingClassifier,
    StackingRegressor,
)
from sklearn.linear_model import LogisticRegression, RANSACRegressor, RidgeCV
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.multiclass import OneVsOneClassifier
from sklearn.multioutput import ClassifierChain, RegressorChain
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import (
    MetadataRequest,
    MetadataRouter,
    MethodMapping,
    get_routing_for_object,
)
from sklearn.utils.multiclass import type_of_target

from evalcore.backend import Array
from evalcore.learners.estimators import kind_of, parts_of
from evalcore.splits import Holdout, KFold, plan_of
from evalcore.splits.plan import count_rows

STACKS = StackingClassifier, StackingRegressor
SAMPLE_ROWS = BaggingClassifier, BaggingRegressor, OneVsOneClassifier, RANSACRegressor
"""These have no `cv`, and yet fit their inner estimator on some of the rows."""


@dataclass(frozen=True, eq=False)
class GroupedSplits:
    """Stands in for an estimator's `cv`."""

    cv: Any
    stratify: bool
    seed: int
    owner: str
    groups: Array | None = None
    """Of the rows that the estimator is being fitted on."""

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Array, Array]]:  # noqa: N803
        if self.groups is None or len(self.groups) != count_rows(X):
            raise _out_of_reach(self.owner)
        plan = plan_of(self._splitter(y), X, y, self.groups)
        return ((plan.train(i), plan.test(i)) for i in range(len(plan)))

    def _splitter(self, y: Any) -> Any:
        if not isinstance(self.cv, Real):
            return self.cv
        stratify = self.stratify and type_of_target(y) in ("binary", "multiclass")
        if not isinstance(self.cv, Integral):  # the share to hold out
            return Holdout(float(self.cv), stratify=stratify, rng=self.seed)
        return StratifiedGroupKFold(self.cv) if stratify else KFold(int(self.cv), rng=self.seed)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:  # noqa: N803
        if isinstance(self.cv, Real):
            return int(self.cv) if isinstance(self.cv, Integral) else 1
        if not hasattr(self.cv, "get_n_splits"):
            return len(self.cv)
        return int(self.cv.get_n_splits(X, y, self.groups))

    def get_metadata_routing(self) -> Any:
        # Under routing, some estimators count on their splitter to ask for the groups.
        request = MetadataRequest(owner=type(self).__name__)
        request.split.add_request(param="groups", alias=True)
        return request


@contextmanager
def grouped(model: Any, seed: int, groups: Array) -> Iterator[dict[str, Array]]:
    """Change each `cv` in `model`, a clone, to keep the groups. Yields the options for `fit`."""
    _refuse_searched_splits(model)
    splitting = [(part, path) for part, path in parts_of(model) if _splits_rows(part)]
    for part, path in splitting:
        name = type(part).__name__
        if any(isinstance(outer, dict) for outer in path):  # a grid's candidates get no metadata
            raise _out_of_reach(name)
        cv = 5 if part.cv is None else part.cv
        part.set_params(cv=GroupedSplits(cv, _stratifies(part), seed, name))
    _give_groups(model, groups)
    waiting = [(*path, part) for part, path in splitting if part.cv.groups is None]
    if not waiting:
        yield {}
        return
    stacks = [part for part, _ in parts_of(model) if isinstance(part, STACKS)]
    # A stack hands all its options to its final estimator, which so has to take the groups too.
    receivers = [*map(_final_estimator, stacks), *(path[-1] for path in waiting)]
    receivers += [part for path in waiting for part in path if _is_transformer(part)]
    for part in {id(part): part for part in receivers}.values():
        part.__class__ = _taking_groups(part.__class__)
    with config_context(enable_metadata_routing=True):
        yield dict.fromkeys(get_routing_for_object(model).consumes("fit", ["groups"]), groups)


def _refuse_searched_splits(model: Any) -> None:
    """A `cv` that a search sets would take the place of the grouped one."""
    for part, _ in parts_of(model):
        grids = getattr(part, "param_grid", getattr(part, "param_distributions", []))
        for grid in grids if isinstance(grids, list | tuple) else [grids]:
            for name in grid:
                if name.rpartition("__")[2] == "cv":
                    raise ValueError(
                        f"the grid of this {type(part).__name__} sets {name!r}, whose splits would "
                        "ignore the groups. Take it out of the grid, or search with ec.Search"
                    )


def _is_transformer(part: Any) -> bool:
    return hasattr(part, "fit_transform") and not isinstance(part, Pipeline)


def _final_estimator(stack: Any) -> Any:
    if stack.final_estimator is None:
        is_classifier = isinstance(stack, StackingClassifier)
        stack.final_estimator = LogisticRegression() if is_classifier else RidgeCV()
    return stack.final_estimator


@cache
def _taking_groups(base: Any) -> type:
    """A subclass of an estimator that asks for `groups`, and gives them to its splitters.

    Not every estimator routes them to its own `cv`: a stack does not, nor a selector in a pipeline.
    """

    def taking(method: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(method)
        def fit(self: Any, *data: Any, groups: Array | None = None, **options: Any) -> Any:
            if groups is not None:
                _give_groups(self, groups)
                routing = base.get_metadata_routing(self)
                asked = (routing.consumes(name, ["groups"]) for name in ("fit", method.__name__))
                if isinstance(self, STACKS) or any(asked):
                    options["groups"] = groups
            return method(self, *data, **options)

        return fit

    def get_metadata_routing(self: Any) -> Any:
        routing = base.get_metadata_routing(self)
        request = MetadataRequest(owner=base.__name__)
        own = request if isinstance(routing, MetadataRouter) else routing
        own.fit.add_request(param="groups", alias=True)
        if own is routing:
            return routing
        mapping = MethodMapping().add(caller="fit", callee="fit")
        mapping.add(caller="fit_transform", callee="fit")
        return routing.add(grouped_splits=request, method_mapping=mapping)

    def reduce(self: Any, protocol: int) -> tuple[Any, ...]:
        return _blank, (base,), self.__getstate__()  # pickle cannot find this class by its name

    names = [name for name in ("fit", "fit_transform") if hasattr(base, name)]
    members = {name: taking(getattr(base, name)) for name in names}
    members |= {"get_metadata_routing": get_metadata_routing, "__reduce_ex__": reduce}
    return type(base.__name__, (base,), {"__module__": base.__module__, **members})


def _blank(base: type) -> object:
    return object.__new__(_taking_groups(base))


def _splits_rows(part: Any) -> bool:
    if not hasattr(part, "get_params") or "cv" not in part.get_params(deep=False):
        return False
    if isinstance(part, ClassifierChain | RegressorChain) and part.cv is None:
        return False
    # Before scikit-learn 1.9, a TargetEncoder takes a number of folds and nothing else.
    allowed = getattr(part, "_parameter_constraints", {}).get("cv", ["cv_object"])
    return "cv_object" in allowed and not isinstance(part.cv, str)


def _stratifies(part: Any) -> bool:
    """Whether scikit-learn would stratify its folds, given class labels."""
    kinds = kind_of(part), kind_of(getattr(part, "estimator", None))
    return "classifier" in kinds or getattr(part, "target_type", "continuous") != "continuous"


def _give_groups(model: Any, groups: Array) -> None:
    """To each splitter in `model` that sees the same rows as `model` does."""
    for part, path in parts_of(model):
        sees_all = not any(_takes_subsets(*link) for link in pairwise((*path, part)))
        if sees_all and isinstance(getattr(part, "cv", None), GroupedSplits):
            part.cv = replace(part.cv, groups=groups)


def _takes_subsets(outer: Any, inner: Any) -> bool:
    if isinstance(outer, STACKS) and inner is outer.final_estimator:
        return False
    return isinstance(outer, SAMPLE_ROWS) or _splits_rows(outer)


def _out_of_reach(owner: str) -> ValueError:
    return ValueError(
        f"scikit-learn cannot pass the groups on to the inner splits of this {owner}. Move it out "
        "of the estimator around it, or search with ec.Search"
    )
