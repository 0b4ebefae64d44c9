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
from evalcore.learners.tables import take_rows
from evalcore.metrics import Metric, scikit
from evalcore.metrics.function import Function
from evalcore.metrics.median import Median
from evalcore.metrics.ranking import Ranking
from evalcore.metrics.rows import Rows
from evalcore.metrics.sample import tabulate
from evalcore.splits import Plan
from evalcore.validation import fitting, traced
from evalcore.validation.fitting import Fits, Outputs
from evalcore.validation.scorer import scorer_for
from evalcore.validation.task import Task, Truth, features_for


def is_traced(learner: Any, task: Task) -> bool:
    if getattr(learner, "on_host", False) or isinstance(learner, Linear):
        return False
    return getattr(learner, "backend", None) == "jax" or task.engine is not load("numpy")


def predictions(fits: Fits) -> Iterator[Outputs]:
    """Split by split, by the quickest way that suits the learner."""
    first = fits.learners[0]
    alike = isinstance(first, Linear) and len({replace(x, l2=1.0) for x in fits.learners}) == 1
    if alike and fits.task.truth.weights is None:
        way = fitting.shared
    else:
        way = traced.traced if is_traced(first, fits.task) else fitting.through_joblib
    return fitting.with_progress(way(fits), len(fits.plan))


def fit_all(learner: Any, task: Task) -> Any:
    """The model of all the task's rows."""
    if is_traced(learner, task):
        return traced.fit_all(learner, task)
    rows = np.arange(task.n)
    # A model may keep its training data, so it gets a copy. A linear one keeps none.
    x = task.x if isinstance(learner, Linear) else features_for(learner, task.x, rows, rows)
    y = take_rows(task.targets_for(learner), rows)
    return fit_rows(learner, task.seed(0), x, y, task.truth.weights, task.truth.groups)


@dataclass
class Tested:
    """What one metric sees of every split's test rows, which follow one another in `rows`.

    Results keep it, so it holds no features, no learner and no backend.
    """

    metric: Metric
    truth: Truth
    rng: int
    plan: Plan
    rows: Array
    split: Array
    outputs: Array
    """Of shape (settings, len(rows), ...)."""
    train_scores: Array | None

    def encoded(self, setting: int, unit: Array) -> Rows:
        truth = self.truth.take(self.rows)
        keywords = Keywords(groups=unit, weights=truth.weights)
        return self.metric.rows(host_door(), (truth.y, self.outputs[setting]), keywords)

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
            if sample.design.size <= split[-1]:
                raise ValueError(f"{self.metric.name} ignores every test row of a fold")
            values = self.metric.formula(sample.table.dense().values, sample.contexts[0])
            return values + self.metric.origin(sample.contexts[0])
        parts = np.split(np.arange(len(split)), np.flatnonzero(np.diff(split)) + 1)
        return [
            score(self.metric, self.truth.take(self.rows[at]), self.outputs[setting, at], i)
            for i, at in enumerate(parts)
        ]


def _undefined(metric: Metric, split: int, cause: object) -> ValueError:
    return ValueError(
        f"{metric.name} cannot be computed on fold {split + 1} ({cause}); stratified or fewer "
        "folds may help"
    )


def score(metric: Metric, truth: Truth, outputs: Array, split: int) -> Array:
    try:
        return metric(truth.y, outputs, weights=truth.weights)
    except ValueError as error:
        raise _undefined(metric, split, error) from error


def _ranks_rows(metric: Metric) -> bool:
    if isinstance(metric, Function):
        name = getattr(scikit.innermost(metric.function), "__name__", "")
        return name in ("roc_auc_score", "average_precision_score")
    return isinstance(metric, Ranking)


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
        if _ranks_rows(metric) and max(map(len, tests)) == 1:
            raise ValueError(
                f"leave-one-out cannot rank rows for {metric.name}: each score comes from another "
                "model, which is biased against that row's class. Use KFold(stratify=True)"
            )

    def parts_of(split: int) -> tuple[Array, ...]:
        return (tests[split], plan.train(split)) if train_scores else (tests[split],)

    scorers = [scorer_for(metric, task.truth.y) for metric in metrics]
    kinds = tuple(dict.fromkeys(scorer.output for scorer in scorers))
    held_out: list[Outputs] = []
    trained: list[list[Array]] = [[] for _ in metrics]
    fits = Fits(learner, settings, task, plan, kinds, parts_of)
    for split, found in enumerate(predictions(fits)):
        size = len(tests[split])
        held_out.append({kind: x[:, :size].copy() for kind, x in found.items()})
        for scorer, scores in zip(scorers, trained, strict=True) if train_scores else ():
            metric, outputs = scorer.inputs(found[scorer.output][:, size:])
            truth = task.truth.take(plan.train(split))
            scores.append([score(metric, truth, each, split) for each in outputs])
    rows = np.concatenate(tests)
    split_of = np.repeat(np.arange(len(plan)), list(map(len, tests)))
    joined = {kind: np.concatenate([each[kind] for each in held_out], axis=1) for kind in kinds}
    results = []
    for scorer, scores in zip(scorers, trained, strict=True):
        metric, outputs = scorer.inputs(joined[scorer.output])
        train = np.array(scores).T if train_scores else None
        results.append(Tested(metric, task.truth, task.rng, plan, rows, split_of, outputs, train))
    return results
