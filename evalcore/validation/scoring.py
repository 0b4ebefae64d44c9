"""From fits to a score for each setting and split."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from evalcore.backend import Array, load
from evalcore.inputs.design import Keywords
from evalcore.inputs.samples import host_door
from evalcore.learners.linear import Linear
from evalcore.learners.protocol import fit_rows
from evalcore.metrics import Metric
from evalcore.metrics.median import Median
from evalcore.metrics.ranking import Ranking
from evalcore.metrics.rows import Rows
from evalcore.metrics.sample import tabulate
from evalcore.splits import Plan
from evalcore.validation import fitting, traced
from evalcore.validation.fitting import Fits, Outputs
from evalcore.validation.task import Task, as_input, output_for


def is_traced(learner: Any, task: Task) -> bool:
    if getattr(learner, "on_host", False) or isinstance(learner, Linear):
        return False
    return getattr(learner, "backend", None) == "jax" or task.engine is not load("numpy")


def predictions(fits: Fits) -> Iterator[Outputs]:
    """Split by split, by the quickest way that suits the learner."""
    first = fits.learners[0]
    if isinstance(first, Linear) and len({replace(each, l2=1.0) for each in fits.learners}) == 1:
        way = fitting.shared
    else:
        way = traced.traced if is_traced(first, fits.task) else fitting.through_joblib
    return fitting.with_progress(way(fits), len(fits.plan))


def fit_all(learner: Any, task: Task) -> Any:
    """The model of all the task's rows."""
    if is_traced(learner, task):
        return traced.fit_all(learner, task)
    return fit_rows(learner, task.seed(0), task.x, task.y, task.groups)


@dataclass
class Tested:
    """What one metric sees of every split's test rows, which follow one another in `rows`."""

    metric: Metric
    task: Task
    plan: Plan
    rows: Array
    split: Array
    outputs: Array
    """Of shape (settings, len(rows), ...)."""
    train_scores: Array | None

    def encoded(self, setting: int, unit: Array) -> Rows:
        data = self.task.y[self.rows], self.outputs[setting]
        return self.metric.rows(host_door(), data, Keywords(groups=unit))

    @property
    def is_pooled(self) -> bool:
        """Whether each split tests one row, on which the metric means nothing."""
        return len(self.rows) == len(self.plan) and not self.metric.averages_rows

    @cached_property
    def scores(self) -> Array:
        """Of shape (settings, splits); or (settings, 1) if `is_pooled`."""
        split = 0 * self.split if self.is_pooled else self.split
        scores = np.array([self._by_split(i, split) for i in range(len(self.outputs))])
        if scores.ndim != 2:
            raise ValueError(f"{self.metric.name} must give one number")
        if np.isnan(scores).any():
            raise _undefined(
                self.metric, np.isnan(scores).any(axis=0).argmax(), self.metric.undefined_when
            )
        return scores

    def _by_split(self, setting: int, split: Array) -> Array:
        if not (self.metric.takes_rows or isinstance(self.metric, Ranking | Median)):
            sample = tabulate(self.encoded(setting, split))
            values = self.metric.formula(sample.table.dense().values, sample.contexts[0])
            return values + self.metric.origin(sample.contexts[0])
        parts = np.split(np.arange(len(split)), np.flatnonzero(np.diff(split)) + 1)
        return [
            score(self.metric, self.task.y[self.rows[at]], self.outputs[setting, at], i)
            for i, at in enumerate(parts)
        ]


def _undefined(metric: Metric, split: int, cause: object) -> ValueError:
    return ValueError(
        f"{metric.name} cannot be computed on fold {split + 1} ({cause}); stratified or fewer "
        "folds may help"
    )


def score(metric: Metric, truth: Array, outputs: Array, split: int) -> Array:
    try:
        return metric(truth, outputs)
    except ValueError as error:
        raise _undefined(metric, split, error) from error


def run(
    learner: Any,
    settings: Sequence[dict[str, Any]],
    task: Task,
    plan: Plan,
    metrics: Sequence[Metric],
    train_scores: bool = False,
) -> list[Tested]:
    """One set of fits, read by each of `metrics`."""
    tests = [plan.test(i) for i in range(len(plan))]
    for metric in metrics:
        if isinstance(metric, Ranking) and max(map(len, tests)) == 1:
            raise ValueError(
                f"leave-one-out cannot rank rows for {metric.name}: each score comes from another "
                "model, which is biased against that row's class. Use KFold(stratify=True)"
            )

    def rows_of(split: int) -> Array:
        return np.r_[tests[split], plan.train(split)] if train_scores else tests[split]

    kinds = tuple(dict.fromkeys(map(output_for, metrics)))
    held_out: list[Outputs] = []
    trained: list[list[Array]] = [[] for _ in metrics]
    for split, found in enumerate(predictions(Fits(learner, settings, task, plan, kinds, rows_of))):
        size = len(tests[split])
        held_out.append({kind: x[:, :size].copy() for kind, x in found.items()})
        for metric, scores in zip(metrics, trained, strict=True) if train_scores else ():
            told, outputs = as_input(metric, found[output_for(metric)][:, size:], task)
            truth = task.y[plan.train(split)]
            scores.append([score(told, truth, each, split) for each in outputs])
    rows = np.concatenate(tests)
    split_of = np.repeat(np.arange(len(plan)), list(map(len, tests)))
    joined = {kind: np.concatenate([each[kind] for each in held_out], axis=1) for kind in kinds}
    results = []
    for metric, scores in zip(metrics, trained, strict=True):
        told, outputs = as_input(metric, joined[output_for(metric)], task)
        train = np.array(scores).T if train_scores else None
        results.append(Tested(told, task, plan, rows, split_of, outputs, train))
    return results
