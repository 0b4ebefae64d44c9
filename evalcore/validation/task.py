"""The data of one procedure, and how a model's output becomes a metric's input."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np

from evalcore.arrays import is_text, namespace
from evalcore.backend import Array, Backend, backend_of, load
from evalcore.inputs.convert import to_numpy
from evalcore.inputs.options import MAX_COUNT, backend_for, check_count
from evalcore.inputs.samples import host_door
from evalcore.learners.protocol import as_table
from evalcore.metrics import Metric
from evalcore.splits import KFold, Plan, Splitter, plan_of
from evalcore.splits.plan import count_rows, numbered

Output: TypeAlias = Literal["predictions", "probabilities", "logits", "scores"]


@dataclass
class Task:
    x: Any
    y: Array
    groups: Array | None
    engine: Backend
    rng: int
    n_jobs: int | None = None
    mesh: Any = None

    @property
    def n(self) -> int:
        return len(self.y)

    @cached_property
    def classes(self) -> Array:
        return np.unique(self.y)

    def seed(self, split: int) -> int:
        """The same for every learner and setting, so that their differences are not luck."""
        return int(np.random.SeedSequence([self.rng, split]).generate_state(1)[0] >> 1)

    def usual(self, splitter: Splitter, metric: Metric) -> Splitter:
        """`splitter` with this task's seed, stratified if the metric judges classes."""
        stratify = metric.needs != "values" and self.y.ndim == 1
        return replace(splitter, stratify=stratify, rng=self.rng)

    def plan(self, splits: Any, metric: Metric, seeds: int = 1) -> Plan:
        """The splits, once for each seed. An integer k, or None for 10, stands for k folds."""
        check_count(seeds, "seeds", most=MAX_COUNT)
        if splits is None or isinstance(splits, int):
            units = self.n if self.groups is None else int(self.groups.max()) + 1
            splits = self.usual(KFold(max(min(10, units), 2) if splits is None else splits), metric)
        return plan_of(splits, self.x, self.y, self.groups).repeated(seeds)


def make_task(
    x: Any, y: Any, groups: Any, backend: str | None, rng: Any, n_jobs: int | None, mesh: Any = None
) -> Task:
    backend = backend_for(backend, mesh)
    engine = backend_of(x, y, rng) if backend is None else load(backend)
    if backend_of(x, y).is_traced(x, y):
        raise TypeError("this compiles its own fits, so call it outside jit")
    x, y = as_table(x), to_numpy(y, "y")
    if y.ndim == 0 or count_rows(x) != len(y) or not len(y):
        raise ValueError(f"x has {count_rows(x)} rows but y has shape {y.shape}")
    if y.dtype.kind == "f":
        host_door().numbers(y, "y")
    if backend_of(rng) is not backend_of():
        rng = int(load("jax").integers(load("jax").key(rng), 2**31, ()))
    check_count(rng, "rng", 0)
    groups = None if groups is None else numbered(groups, "groups", len(y))
    return Task(x, y, groups, engine, int(rng), n_jobs, mesh)


def output_for(metric: Metric) -> Output:
    if metric.option("from_logits"):
        return "logits"
    if metric.needs == "probabilities" or metric.option("threshold") is not None:
        return "probabilities"
    return "scores" if metric.needs == "scores" else "predictions"


def read(model: Any, output: Output, x: Any, classes: Array) -> Array:
    """Predictions, or a column for each of `classes`."""
    if output == "predictions":
        return model.predict(x)
    methods = {
        "probabilities": ["predict_proba"],
        "logits": ["decision_function"],
        "scores": ["decision_function", "predict_proba"][:: 1 if len(classes) == 2 else -1],
    }[output]
    method = next((name for name in methods if hasattr(model, name)), None)
    if method is None:
        raise TypeError(
            f"the metric needs {output}, but {type(model).__name__} has no {methods[0]}"
        )
    columns, chances = getattr(model, method)(x), method == "predict_proba"
    if columns.ndim == 1:
        pair = [1 - columns, columns] if chances else [-columns / 2, columns / 2]
        columns = namespace(columns).stack(pair, axis=1)
    own = getattr(model, "classes_", None)
    if own is None or len(own) >= len(classes):
        return columns
    full = np.full((len(columns), len(classes)), 0.0 if chances else -np.inf)
    full[:, np.searchsorted(classes, to_numpy(own, "classes_"))] = columns
    return full


def as_input(metric: Metric, outputs: Array, task: Task) -> tuple[Metric, Array]:
    """`metric`, told which class each column is for, and the columns that it takes."""
    if output_for(metric) == "predictions":
        return metric, outputs
    width = outputs.shape[-1]
    classes = tuple(task.classes.tolist()) if width == len(task.classes) else tuple(range(width))
    if metric.option("threshold") is not None:
        if metric.option("positive") is None and is_text(task.y):
            raise ValueError("threshold= on text labels needs positive=")
        column = classes.index(
            1 if metric.option("positive") is None else metric.option("positive")
        )
        return metric, outputs[..., column] * (2 if output_for(metric) == "logits" else 1)
    return metric.with_option("classes", classes), outputs
