"""From fits to a score for each setting and split."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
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
from evalcore.validation import fitting, leverage, traced
from evalcore.validation.fitting import Fits, Outputs
from evalcore.validation.scorer import Scorer, scorer_for
from evalcore.validation.task import Task, features_for
from evalcore.validation.truth import Truth


def is_traced(learner: Any, task: Task) -> bool:
    if getattr(learner, "on_host", False) or isinstance(learner, Linear):
        return False
    return getattr(learner, "backend", None) == "jax" or task.engine is not load("numpy")


def predictions(fits: Fits) -> Iterator[Outputs]:
    """Split by split, by the quickest way that suits the learner."""
    first = fits.learners[0]
    if isinstance(first, Linear) and len({replace(x, l2=1.0) for x in fits.learners}) == 1:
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
    in_sample: leverage.InSample | None
    """The first setting's score on a sample of the training rows, if an interval needs it."""

    def of_setting(self, setting: int) -> "Tested":
        """That setting's alone."""
        return replace(self, outputs=self.outputs[setting : setting + 1], train_scores=None)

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
        scores = np.array([self.by_part(i, split) for i in range(len(self.outputs))])
        if scores.ndim != 2:
            raise ValueError(f"{self.metric.name} must give one number")
        if np.isnan(scores).any():
            raise _undefined(
                self.metric, np.isnan(scores).any(axis=0).argmax(), self.metric.undefined_when
            )
        return scores

    @property
    def rounds(self) -> Array:
        """Each split's round, numbered from 0 with no gap."""
        return np.unique(self.plan.ranges[:, 0], return_inverse=True)[1]

    @cached_property
    def shares(self) -> Array:
        """Each score's proportion of the weight of all test rows."""
        split = 0 * self.split if self.is_pooled else self.split
        mass = np.bincount(split, self.truth.mass(self.metric)[self.rows])
        return mass / mass.sum()

    @cached_property
    def means(self) -> Array:
        """Each setting's mean score, in which a row counts as it does in `estimate`."""
        return _weighted_mean(self.scores, self.shares)

    @cached_property
    def train_means(self) -> Array:
        """The same of `train_scores`."""
        mass = self.truth.mass(self.metric)
        totals = np.array([mass[self.plan.train(i)].sum() for i in range(len(self.plan))])
        return _weighted_mean(self.train_scores, totals)

    def by_part(self, setting: int, split: Array) -> Array:
        """The metric on each part of `rows`, which `split` numbers.

        Unless the metric is a formula of a few sums, the parts have to follow one another.
        """
        if not (self.metric.takes_rows or isinstance(self.metric, Ranking | Median)):
            sample = tabulate(self.encoded(setting, split))
            if sample.design.size <= split.max():
                raise ValueError(f"{self.metric.name} ignores every test row of a fold")
            values = self.metric.formula(sample.table.dense().values, sample.contexts[0])
            return values + self.metric.origin(sample.contexts[0])
        parts = np.split(np.arange(len(split)), np.flatnonzero(np.diff(split)) + 1)
        return [
            score(self.metric, self.truth.take(self.rows[at]), self.outputs[setting, at], i)
            for i, at in enumerate(parts)
        ]


def _weighted_mean(scores: Array, weights: Array) -> Array:
    # Scaled so that equal weights are exactly 1, and give the plain mean to the last digit.
    return np.average(scores, axis=1, weights=weights / weights.max())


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


def ranks_rows(metric: Metric) -> bool:
    """Whether only the order of the scores matters to `metric`."""
    if isinstance(metric, Function):
        name = getattr(scikit.innermost(metric.function), "__name__", "")
        return name in ("roc_auc_score", "average_precision_score")
    return isinstance(metric, Ranking)


def _sampled(train: Array, size: int, split: int) -> Array:
    """At most `size` positions in `train`, evenly spaced, and other ones for each split."""
    size = min(size, len(train))
    return (np.arange(size) * len(train) // size + split) % len(train)


def run(
    learner: Any,
    settings: Sequence[dict[str, Any]],
    task: Task,
    plan: Plan,
    metrics: Sequence[Metric],
    train_scores: bool = False,
    for_interval: bool = False,
) -> list[Tested]:
    """One set of fits, read by each of `metrics`.

    With `for_interval`, each model also predicts as many training rows as test rows where an
    interval needs that. They are the same rows with `train_scores` and without.
    """
    tests = [plan.test(i) for i in range(len(plan))]
    for metric in metrics:
        if ranks_rows(metric) and max(map(len, tests)) == 1:
            raise ValueError(
                f"leave-one-out cannot rank rows for {metric.name}: each score comes from another "
                "model, which is biased against that row's class. Use KFold(stratify=True)"
            )
    sampling = [for_interval and leverage.matters(metric, plan) for metric in metrics]

    @lru_cache(maxsize=2)
    def probed(split: int) -> Array:
        train = plan.train(split)
        return train if train_scores else train[_sampled(train, len(tests[split]), split)]

    def parts_of(split: int) -> tuple[Array, ...]:
        return (tests[split], probed(split)) if train_scores or any(sampling) else (tests[split],)

    scorers = [scorer_for(metric, task.truth.y) for metric in metrics]
    truths = [task.truth.scored_by(metric) for metric in metrics]
    kinds = tuple(dict.fromkeys(scorer.output for scorer in scorers))
    held_out: list[Outputs] = []
    seen: list[Outputs] = []
    seen_rows: list[Array] = []
    trained: list[list[Array]] = [[] for _ in metrics]
    fits = Fits(learner, settings, task, plan, kinds, parts_of)
    for split, found in enumerate(predictions(fits)):
        size = len(tests[split])
        held_out.append({kind: x[:, :size].copy() for kind, x in found.items()})
        if not (train_scores or any(sampling)):
            continue
        train = probed(split)
        if any(sampling):
            at = _sampled(train, size, split) if train_scores else np.arange(len(train))
            seen.append({kind: x[:1, size + at] for kind, x in found.items()})
            seen_rows.append(train[at])
        for i, scorer in enumerate(scorers) if train_scores else ():
            metric, outputs = scorer.inputs(found[scorer.output][:, size:])
            truth = truths[i].take(train)
            trained[i].append([score(metric, truth, each, split) for each in outputs])
    rows = np.concatenate(tests)
    split_of = np.repeat(np.arange(len(plan)), list(map(len, tests)))
    results = []
    for scorer, truth, scores, samples in zip(scorers, truths, trained, sampling, strict=True):
        in_sample = None
        if samples:
            in_sample = leverage.InSample(_pooled(scorer, truth, seen_rows, seen), task.features)
        metric, outputs = scorer.inputs(_joined(held_out, scorer))
        train = np.array(scores).T if train_scores else None
        results.append(
            Tested(metric, truth, task.rng, plan, rows, split_of, outputs, train, in_sample)
        )
    return results


def _joined(parts: list[Outputs], scorer: Scorer) -> Array:
    return np.concatenate([part[scorer.output] for part in parts], axis=1)


def _pooled(scorer: Scorer, truth: Truth, rows: list[Array], parts: list[Outputs]) -> float:
    """The first setting's score on these rows together, or NaN if it has none."""
    metric, outputs = scorer.inputs(_joined(parts, scorer))
    truth = truth.take(np.concatenate(rows))
    try:
        return float(np.mean(metric(truth.y, outputs[0], weights=truth.weights)))
    except ValueError:  # the sample may have no weight, or a constant target
        return np.nan
