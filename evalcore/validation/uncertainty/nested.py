"""Nested cross-validation, which measures how far cross-validation is from the true score.

Each outer split cross-validates within its training rows, and compares that estimate with its
held-out fold. The mean squared gap, less the held-out fold's own noise, is the error of
cross-validation as an estimate of the fitted model's score.

References:
    Bates, Hastie and Tibshirani (2024), "Cross-validation: what does it estimate and how well does
    it do it?", arXiv:2104.00673.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from evalcore.base.arrays import clip, ratio
from evalcore.base.types import HostArray
from evalcore.inference.limits import Confidence
from evalcore.learners.protocol import Learner
from evalcore.metrics import Metric
from evalcore.results import Estimate
from evalcore.splits import Folds, KFold, SplitsLike
from evalcore.splits.pairs import from_pairs
from evalcore.validation.data.experiment import Experiment
from evalcore.validation.data.splitting import DEFAULT_FOLDS, plan_folds, with_defaults
from evalcore.validation.scoring.out_of_fold import OutOfFold
from evalcore.validation.scoring.run import predict_out_of_fold
from evalcore.validation.uncertainty.interval import learner_estimate
from evalcore.validation.uncertainty.variance import VarianceEstimate, pooled_rows, rows_df

ROUNDS = 50
"""The default of the authors' own implementation. Few rounds leave the error's estimate noisy."""


class InnerScores(NamedTuple):
    """What the inner cross-validations show of one metric."""

    means: HostArray
    """For each outer split, the cross-validated score within its training rows."""
    variances: HostArray
    """For each round, the variance of a mean of its inner losses if units were independent."""


class UnitLosses(NamedTuple):
    """An entry for each unit, a row or a group, in each split's test set."""

    split: HostArray
    row: HostArray
    """One of the unit's rows."""
    loss: HostArray
    """The mean over the unit's rows."""
    mass: HostArray


def outer_folds(
    experiment: Experiment, splits: SplitsLike | None, metrics: Sequence[Metric], seeds: int
) -> Folds:
    """The outer splits: rounds of k folds, as many as `ROUNDS` if `splits` is only a number."""
    for metric in metrics:
        if not metric.averages_rows:
            raise ValueError(
                f"method='nested' needs a metric that is a mean over the rows, such as 'mse', "
                f"'accuracy' or 'log_loss'; {metric.name} is not known to be one"
            )
    units = int(experiment.targets.units.max()) + 1
    if splits is None:
        splits = max(min(DEFAULT_FOLDS, units // 2), 3)
    if isinstance(splits, int | np.integer):
        splits = with_defaults(KFold(int(splits), repeats=ROUNDS), experiment, metrics[0])
    folds = plan_folds(experiment, splits, metrics[0], seeds)
    k = len(folds) // folds.rounds
    if k < 3 or not _are_partitions(folds, k):
        raise ValueError(
            "method='nested' needs rounds of 3 or more folds that each have some weight, such as "
            "ec.splits.KFold(10, repeats=50)"
        )
    if units < 2 * k:
        raise ValueError("method='nested' needs 2 or more rows, or groups, for each fold")
    return folds


def _are_partitions(folds: Folds, k: int) -> bool:
    """Whether each round tests every row once, in `k` splits that train on all the other rows."""
    if folds.resampled or not np.array_equal(folds.round, np.repeat(np.arange(folds.rounds), k)):
        return False
    sizes = folds.sizes()
    use_all_rows = np.all(sizes.train + sizes.test == folds.n)
    return bool(use_all_rows and np.all(np.bincount(folds.round, sizes.test) == folds.n))


def inner_scores(
    learner: Learner, experiment: Experiment, folds: Folds, metrics: Sequence[Metric]
) -> list[InnerScores]:
    """For each metric, cross-validate within each split's training rows, on the other folds.

    The fit that leaves out folds i and j serves both of them, so a round takes k (k − 1) / 2 fits.
    """
    k = len(folds) // folds.rounds
    pairs = np.array(list(combinations(range(k), 2)))
    by_round = []
    for number in range(folds.rounds):
        fold = np.empty(folds.n, int)
        for i in range(k):
            fold[folds.test(number * k + i)] = i
        left_out = ((fold == i) | (fold == j) for i, j in pairs)
        sides = ((np.flatnonzero(~rows), np.flatnonzero(rows)) for rows in left_out)
        inner_folds = from_pairs(sides, np.arange(folds.n))
        reseeded = replace(experiment, rng=experiment.seed(number))
        of_metrics = predict_out_of_fold(learner, reseeded, inner_folds, metrics)
        by_round.append([_of_round(out_of_fold, pairs, fold) for out_of_fold in of_metrics])
    return [_joined(of_metric) for of_metric in zip(*by_round, strict=True)]


def _joined(rounds: Sequence[InnerScores]) -> InnerScores:
    return InnerScores(
        means=np.concatenate([each.means for each in rounds]),
        variances=np.concatenate([each.variances for each in rounds]),
    )


def _of_round(inner: OutOfFold, pairs: HostArray, fold: HostArray) -> InnerScores:
    units = _unit_losses(inner)
    # Of the two folds that a fit left out, the unit is in one, and the other is the outer fold.
    outer = pairs[units.split].sum(axis=1) - fold[units.row]
    means = np.bincount(outer, units.mass * units.loss) / np.bincount(outer, units.mass)
    # Each unit occurs k − 1 times, and a mean over the data set has it once.
    as_one_split = units._replace(split=np.zeros_like(units.split))
    return InnerScores(means, _variances(as_one_split) * (len(means) - 1))


def _unit_losses(out_of_fold: OutOfFold) -> UnitLosses:
    mass = out_of_fold.targets.mass(out_of_fold.metric)[out_of_fold.rows]
    counts = mass > 0
    counted = replace(
        out_of_fold,
        rows=out_of_fold.rows[counts],
        split=out_of_fold.split[counts],
        outputs=out_of_fold.outputs[:, counts],
    )
    keys = counted.split * len(counted.targets) + counted.targets.units[counted.rows]
    _, first, part = np.unique(keys, return_index=True, return_inverse=True)
    return UnitLosses(
        split=counted.split[first],
        row=counted.rows[first],
        loss=counted.by_part(0, part),
        mass=np.bincount(part, mass[counts]),
    )


def _variances(units: UnitLosses) -> HostArray:
    """The jackknife variance of each split's mean loss: s² / n, if the units weigh the same.

    It is 0 for a split of one large group, whose noise then stays in the error.
    """
    split = units.split
    count = np.bincount(split)
    proportions: HostArray = units.mass / np.bincount(split, units.mass)[split]
    deviations = units.loss - np.bincount(split, proportions * units.loss)[split]
    influence = ratio(proportions * deviations, 1 - proportions, 0.0)
    return np.bincount(split, influence**2) * (count - 1) / count


def nested_estimate(outer: OutOfFold, inner: InnerScores, level: float) -> Estimate:
    """The score of the model of all rows, with the interval of Bates, Hastie and Tibshirani."""
    rounds = outer.folds.rounds
    k = len(outer.folds) // rounds
    # An outer fold's score is a noisy measure of its model's, and the noise is taken off.
    squared_errors = (inner.means - outer.scores[0]) ** 2 - _variances(_unit_losses(outer))
    # From the (k − 1) / k of the rows that the inner folds had, to all of them.
    mse = outer.proportions @ squared_errors * (k - 1) / k
    # The folds are at best independent, and at worst as good as one.
    independent = inner.variances.mean()
    error = np.sqrt(np.clip(mse, independent, k * independent))
    # An inner mean covers the rows of its round that are outside its own fold.
    nested_mean = np.average(inner.means, weights=1 / rounds - outer.proportions)
    # The inner fits had k − 2 folds and the outer ones k − 1, which extrapolates to all k.
    bias = (1 + (k - 2) / k) * (nested_mean - outer.means[0])

    confidence = Confidence(level)
    pooled = pooled_rows(outer)
    value = clip(np.full((1, 1), nested_mean - bias), *pooled.range)
    variance = VarianceEstimate(error, rows_df(pooled), "nested")
    interval = variance.interval(pooled, value, np.array([confidence.alpha]))
    return learner_estimate(interval, confidence, value, pooled, outer)
