"""The data of one procedure, checked once."""

from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from numbers import Integral
from typing import Any

import numpy as np

from evalcore.backend import Array, Backend, backend_of, load
from evalcore.inputs.alignment import column_names
from evalcore.inputs.convert import to_numpy
from evalcore.inputs.options import MAX_COUNT, backend_for, check_count
from evalcore.learners.protocol import is_pairwise
from evalcore.learners.scikit import Sklearn
from evalcore.learners.tables import as_table, check_columns, check_rows, take_pairs, take_rows
from evalcore.metrics import Metric
from evalcore.splits import KFold, Plan, Splitter, plan_of
from evalcore.validation.scorer import check_labels
from evalcore.validation.truth import Over, Truth, checked_truth

USUAL_FOLDS = 10


@dataclass
class Task:
    x: Any
    truth: Truth
    targets: Any
    """`y` in the shape in which it was given, and still a pandas object if it was one."""
    ids: Any
    """The groups as they were given, for a user's own splitter."""
    engine: Backend
    rng: int
    n_jobs: int | None = None
    mesh: Any = None

    @property
    def n(self) -> int:
        return len(self.truth)

    @property
    def features(self) -> int:
        """How many each row has, or 1 if `x` has no shape that tells."""
        return int(prod(getattr(self.x, "shape", ())[1:]))

    @cached_property
    def classes(self) -> Array:
        return np.unique(self.truth.y)

    def seed(self, split: int) -> int:
        """The same for every learner and setting, so that their differences are not luck."""
        return int(np.random.SeedSequence([self.rng, split]).generate_state(1)[0] >> 1)

    def targets_for(self, learner: Any) -> Any:
        """An estimator gets pandas targets as scikit-learn would pass them; others get arrays."""
        if isinstance(learner, Sklearn):
            return self.targets
        return self.truth.y.reshape(self.targets.shape)

    def take(self, rows: Array, learner: Any) -> "Task":
        """The task of these rows alone."""
        truth = self.truth.take(rows)
        x = features_for(learner, self.x, rows, rows)
        targets = take_rows(self.targets, rows)
        return replace(self, x=x, truth=truth, targets=targets, ids=truth.groups)

    def stratifies(self, metric: Metric) -> bool:
        """Whether `metric` judges one class for each row."""
        return metric.needs != "values" and self.truth.y.ndim == 1

    def usual(self, splitter: Splitter, metric: Metric) -> Splitter:
        """`splitter` with this task's seed, stratified if the metric judges classes."""
        return replace(splitter, stratify=self.stratifies(metric), rng=self.rng)

    def plan(self, splits: Any, metric: Metric, seeds: int = 1) -> Plan:
        """The splits, once for each seed. An integer k, or None for 10, stands for k folds."""
        check_count(seeds, "seeds", most=MAX_COUNT)
        groups = self.truth.groups
        if splits is None:
            units = self.n if groups is None else int(groups.max()) + 1
            splits = max(min(USUAL_FOLDS, units), 2)
        if isinstance(splits, Integral):
            check_count(splits, "splits", 2, most=MAX_COUNT)
            splits = self.usual(KFold(int(splits)), metric)
        elif getattr(splits, "random_state", self.rng) is None:
            splits = copy(splits)
            splits.random_state = self.seed(0)
        ids = groups if isinstance(splits, Splitter) else self.ids
        return self.weighable(plan_of(splits, self.x, self.truth.y, ids)).repeated(seeds)

    def weighable(self, plan: Plan) -> Plan:
        """`plan` without the splits whose test rows all have weight 0, and so have no score."""
        weights = self.truth.weights
        if weights is None or weights.all():
            return plan
        _, test = replace(plan, codes=plan.codes[:, weights > 0]).sizes()
        if not test.any():
            raise ValueError("the test rows all have weight 0")
        plan = plan.only(np.flatnonzero(test))
        self.require_training_weight(plan)
        return plan

    def require_training_weight(self, plan: Plan) -> None:
        weights = self.truth.weights
        if (
            weights is not None
            and not replace(plan, codes=plan.codes[:, weights > 0]).sizes()[0].all()
        ):
            raise ValueError("a split's training rows all have weight 0")


def features_for(learner: Any, x: Any, rows: Array, train: Array) -> Any:
    """These `rows` of `x`, as the model that `learner` fits to the rows `train` takes them."""
    return take_pairs(x, rows, train) if is_pairwise(learner) else take_rows(x, rows)


def check_square(learner: Any, x: Any, rows: int, n: int) -> None:
    if is_pairwise(learner) and np.shape(x) != (rows, n):
        raise ValueError(
            f"a precomputed kernel or distance needs a column for each of the {n} training rows, "
            f"got shape {np.shape(x)}"
        )


def make_task(
    x: Any,
    y: Any,
    groups: Any,
    backend: str | None,
    rng: Any,
    n_jobs: int | None,
    mesh: Any = None,
    weights: Any = None,
    over: Over = "rows",
) -> Task:
    backend = backend_for(backend, mesh)
    engine = backend_of(x, y, rng) if backend is None else load(backend)
    if backend_of(x, y).is_traced(x, y):
        raise TypeError("this compiles its own fits, so call it outside jit")
    x = as_table(x)
    array = to_numpy(y, "y")
    targets = y.infer_objects() if hasattr(y, "iloc") and y.shape == array.shape else array
    check_rows(x, y=y, groups=groups, weights=weights)
    truth = checked_truth(x, array, groups, weights, over)
    if backend_of(rng) is not backend_of():
        rng = int(load("jax").integers(load("jax").key(rng), 2**31, ()))
    check_count(rng, "rng", 0)
    return Task(x, truth, targets, groups, engine, int(rng), n_jobs, mesh)


def checked_test(
    task: Task,
    learner: Any,
    metric: Metric,
    x: Any,
    y: Any,
    groups: Any = None,
    weights: Any = None,
) -> tuple[Any, Truth]:
    """Test rows that were given apart from the task's, once they are of the same kind."""
    x = as_table(x)
    truth = checked_truth(x, y, groups, weights, task.truth.over, name="the test y")
    check_columns(column_names(task.x), x)
    check_columns(column_names(task.targets), y)
    check_square(learner, x, len(truth), task.n)
    if truth.y.shape[1:] != task.truth.y.shape[1:]:
        raise ValueError(f"the test y has shape {truth.y.shape} but y has {task.truth.y.shape}")
    if metric.checks_labels and metric.layout not in ("multilabel", "one_hot"):
        found = np.unique(truth.y)
        if not set(found.tolist()) <= set(task.classes.tolist()):
            # New classes may be the same ones in another coding, which the metric can tell.
            size = max(len(found), len(task.classes))
            check_labels(metric, np.resize(found, size), np.resize(task.classes, size))
    return x, truth
