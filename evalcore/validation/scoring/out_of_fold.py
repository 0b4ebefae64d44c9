"""Out-of-fold predictions: what one metric sees of every split's test rows, and their scores."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from evalcore.base.types import HostArray
from evalcore.inputs.units import DesignArguments
from evalcore.metrics import Metric
from evalcore.metrics.rows import encode
from evalcore.metrics.sample import Sample, tabulate
from evalcore.shell.checks import checked
from evalcore.shell.placement import on_host
from evalcore.splits import Folds
from evalcore.validation.data.targets import Targets


class InSample(NamedTuple):
    """A learner's score on rows that it was fitted to, and how many features those have."""

    score: float
    features: int


@dataclass(frozen=True)
class OutOfFold:
    """The predictions for every split's test rows, from models that did not see those rows.

    The splits follow one another in `rows`, `split` and `outputs`. Results keep this record, so it
    has no features, no learner and no backend.
    """

    metric: Metric
    targets: Targets
    """Of all the experiment's rows."""
    rng: int
    folds: Folds
    rows: HostArray
    """Each prediction's row."""
    split: HostArray
    """Each prediction's split."""
    outputs: HostArray
    """The predictions, of shape (settings, len(rows), ...)."""
    train_scores: HostArray | None
    """Of shape (settings, splits), if they were asked for."""
    in_sample: InSample | None
    """The first setting's score on a sample of the training rows, if an interval needs it."""

    def of_setting(self, setting: int) -> "OutOfFold":
        """The predictions of one setting alone."""
        return replace(self, outputs=self.outputs[setting : setting + 1], train_scores=None)

    @property
    def is_pooled(self) -> bool:
        """Whether all splits get one score, as each tests one row and the metric needs more."""
        return len(self.rows) == len(self.folds) and not self.metric.averages_rows

    @property
    def _score_of_prediction(self) -> HostArray:
        return np.zeros_like(self.split) if self.is_pooled else self.split

    @cached_property
    def scores(self) -> HostArray:
        """The metric on each split, of shape (settings, splits), or (settings, 1) if pooled."""
        part = self._score_of_prediction
        scores = np.array([self.by_part(setting, part) for setting in range(len(self.outputs))])
        if scores.ndim != 2:
            raise ValueError(f"{self.metric.name} must give one number")
        is_undefined = np.isnan(scores).any(axis=0)
        if is_undefined.any():
            raise _undefined(self.metric, int(is_undefined.argmax()), self.metric.undefined_when)
        return scores

    @property
    def rounds(self) -> HostArray:
        """Each split's round, numbered from 0 with no gap."""
        return np.unique(self.folds.round, return_inverse=True)[1]

    @cached_property
    def proportions(self) -> HostArray:
        """Each score's proportion of the weight of all test rows."""
        mass = np.bincount(self._score_of_prediction, self.targets.mass(self.metric)[self.rows])
        return mass / float(mass.sum())

    @cached_property
    def means(self) -> HostArray:
        """Each setting's mean score, in which a row counts as it does in `estimate`."""
        return _weighted_mean(self.scores, self.proportions)

    @cached_property
    def train_means(self) -> HostArray:
        """Each setting's mean training score, by the weight of each split's training rows."""
        mass = self.targets.mass(self.metric)
        totals = np.array([mass[self.folds.train(i)].sum() for i in range(len(self.folds))])
        return _weighted_mean(np.asarray(self.train_scores), totals)

    def sample(self, setting: int, unit: HostArray) -> Sample:
        """One setting's sufficient statistics, summed for each `unit` of the predictions."""
        targets = self.targets.take(self.rows)
        design = DesignArguments(groups=unit, weights=targets.weights)
        data = (targets.y, self.outputs[setting])
        return tabulate(checked(encode(on_host(), self.metric, data, design)))

    def by_part(self, setting: int, part: HostArray) -> HostArray:
        """The metric on each part of the predictions, given each prediction's `part`.

        Unless the metric is a formula of a few sums, the parts have to follow one another.
        """
        if not self.metric.formula.wide:
            sample = self.sample(setting, part)
            if sample.design.size <= part.max():
                raise ValueError(f"{self.metric.name} ignores every test row of a fold")
            values = self.metric.value(sample.tables[0].dense().values, sample.contexts[0])
            return np.asarray(values + self.metric.formula.origin(sample.contexts[0]))
        runs = np.split(np.arange(len(part)), np.flatnonzero(np.diff(part)) + 1)
        scores = [
            fold_score(self.metric, self.targets.take(self.rows[at]), self.outputs[setting, at], i)
            for i, at in enumerate(runs)
        ]
        return np.array(scores)


def _weighted_mean(scores: HostArray, weights: HostArray) -> HostArray:
    # Scaled so that equal weights are exactly 1, and give the plain mean to the last digit.
    return np.asarray(np.average(scores, axis=1, weights=weights / weights.max()))


def _undefined(metric: Metric, split: int, cause: object) -> ValueError:
    return ValueError(
        f"{metric.name} cannot be computed on fold {split + 1} ({cause}); stratified or fewer "
        "folds may help"
    )


def fold_score(metric: Metric, targets: Targets, outputs: HostArray, split: int) -> HostArray:
    """The metric on some of one split's rows. An error names the split."""
    try:
        return np.asarray(metric(targets.y, outputs, weights=targets.weights))
    except ValueError as error:
        raise _undefined(metric, split, error) from error
