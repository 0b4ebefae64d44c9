"""The variance of a mean score over splits whose training sets have rows in common.

Such scores are correlated, so their sample variance is too small, and no estimate of the true one
is unbiased (Bengio and Grandvalet 2004). Two are made here, and the wider interval counts: one from
the spread of the splits' scores, and one from the spread of the rows' losses.
"""

from typing import NamedTuple

import numpy as np

from evalcore.arrays import ratio
from evalcore.assess.evidence import Evidence
from evalcore.assess.study import Study
from evalcore.base.types import HostArray
from evalcore.inputs.design import Keywords
from evalcore.inputs.samples import host_door
from evalcore.intervals.proportions import critical
from evalcore.metrics.sample import A_MINUS_B, Contrast
from evalcore.resampling.summaries import spread_of
from evalcore.results.codes import Method
from evalcore.validation.scoring.out_of_fold import OutOfFold
from evalcore.validation.scoring.traits import ranks_rows
from evalcore.validation.uncertainty.leverage import common_error

INSTABILITY_FACTOR = 3.0
"""How many times the variance of independent rows an unstable learner's folds can have.

The factor is our own, and covers stumps and full trees in simulation.
"""


class VarianceEstimate(NamedTuple):
    """A standard error, its degrees of freedom, and the name of the interval that uses them."""

    std_error: np.float64
    df: np.float64
    method: Method


class VarianceEstimates(NamedTuple):
    """Two estimates of the same variance."""

    of_splits: VarianceEstimate
    of_rows: VarianceEstimate

    @property
    def widest_first(self) -> list[VarianceEstimate]:
        """Both, sorted by their intervals at 95%, so that the order is the same at any level."""
        return sorted(self, key=lambda x: -x.std_error * critical(np.float64(0.025), x.df))


def corrected_variance(
    scores: HostArray, proportions: HostArray, overlap: float
) -> VarianceEstimate:
    """Nadeau and Bengio's (2003) variance of a weighted mean of J scores: (1/J + overlap) s²."""
    count = len(scores)
    error = 0.0
    if count > 1:
        # The jackknife's influence values, which for equal weights are the scores' deviations.
        deviations = scores - scores[0]
        deviations = deviations - proportions @ deviations
        influence = (count - 1) * ratio(proportions * deviations, 1 - proportions, 0.0)
        error = spread_of(influence) * np.sqrt(1 / count + overlap)
    method = Method.CORRECTED_T if overlap else Method.PAIRED_T
    return VarianceEstimate(np.float64(error), np.float64(max(count - 1, 1)), method)


def pooled_rows(*learners: OutOfFold, tails: HostArray | None = None) -> Evidence:
    """Each test row with its first prediction, as if they were a single test set."""
    first = learners[0]
    door = host_door()
    position = np.arange(len(first.rows))
    first_position = np.full(len(first.targets), len(first.rows))
    np.minimum.at(first_position, first.rows, position)
    is_first = first_position[first.rows] == position
    targets = first.targets.take(first.rows[is_first])
    data = (targets.y, *(learner.outputs[0, is_first] for learner in learners))
    keywords = Keywords(groups=targets.groups, weights=targets.weights)
    study = Study(door, first.metric.rows(door, data, keywords, len(learners)), 1000, first.rng)
    return Evidence(study, tails, A_MINUS_B if len(learners) == 2 else Contrast())


def rows_df(pooled: Evidence) -> np.float64:
    """Satterthwaite's (1946) degrees of freedom for the pooled rows' standard error.

    The usual ones are for rows that are independent. If a group's rows agree, as they do when a
    model errs on a whole group, the group's variance grows with the square of its weight.
    """
    if pooled.design.unit is None:
        return pooled.study.df
    proportions = pooled.design.mass / pooled.design.mass.sum()
    variances = ratio(proportions**2, 1 - proportions, 1.0)
    return np.clip(variances.sum() ** 2 / (variances @ variances), 1.0, pooled.study.df)


def _rows_error(pooled: Evidence, out_of_fold: OutOfFold) -> float:
    """The standard error that the mean score would have if all test rows were independent."""
    error = pooled.std_error[0, 0] if pooled.metric.smooth else spread_of(pooled.replicates)[0]
    return float(error if pooled.paired else max(error, _binomial_error(out_of_fold)))


def _binomial_error(out_of_fold: OutOfFold) -> float:
    """For a metric of labels, the error if its effective sample size were the number of rows.

    Korn and Graubard (1998) cap the effective size so. A learner that happens to predict one class
    for all rows would otherwise show no variance, though on other data it does not.
    """
    metric = out_of_fold.metric
    low, high = metric.bounds
    if metric.needs != "labels" or out_of_fold.targets.y.ndim > 1 or not np.isfinite(high - low):
        return 0.0
    mass = out_of_fold.targets.mass(metric)[np.bincount(out_of_fold.rows).nonzero()]
    value = np.clip(out_of_fold.means[0], low, high)
    return float(np.sqrt((value - low) * (high - value) * (mass @ mass)) / mass.sum())


def _between_rounds(scores: HostArray, out_of_fold: OutOfFold) -> float:
    """The standard deviation of the rounds' means, which is due to the models alone.

    Rounds of folds test the same rows, so by the law of total variance this adds to the rows' own.
    That matters for a ranking, which ignores the scale of the scores, so that a weak model's chance
    direction counts in full. The rule is our own.
    """
    rounds = out_of_fold.rounds
    if rounds.max() == 0:
        return 0.0
    weights = out_of_fold.proportions
    means = np.bincount(rounds, weights * scores) / np.bincount(rounds, weights)
    return float(means.std(ddof=1))


def conservative_variances(
    scores: HostArray, pooled: Evidence, *learners: OutOfFold
) -> VarianceEstimates:
    """The corrected variance of the splits, and a multiple of the rows' own variance.

    With more than two folds the training sets overlap too much to show how an unstable learner
    varies, so the spread of the scores alone is too small. `scores` are those of one learner, or
    the differences of two.
    """
    first = learners[0]
    df = rows_df(pooled)
    of_splits = corrected_variance(scores, first.proportions, first.folds.overlap)
    rows_error = _rows_error(pooled, first)
    if not first.folds.shares_training_rows:
        models_error = _between_rounds(scores, first) if ranks_rows(first.metric) else 0.0
        of_rows = VarianceEstimate(np.hypot(rows_error, models_error), df, of_splits.method)
        return VarianceEstimates(of_splits, of_rows)
    common = common_error(rows_error, df, learners)
    inflated = rows_error * INSTABILITY_FACTOR**0.5
    method = Method.CONSERVATIVE_T
    return VarianceEstimates(
        of_splits=VarianceEstimate(np.hypot(of_splits.std_error, common), of_splits.df, method),
        of_rows=VarianceEstimate(np.hypot(inflated, common), df, method),
    )
