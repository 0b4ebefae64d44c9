"""The variance of a mean score over splits whose training sets have rows in common.

Such scores are correlated, so their sample variance is too small, and no estimate of the true one
is unbiased (Bengio and Grandvalet 2004). Two are made here, and the wider interval counts: one from
the spread of the splits' scores, and one from the spread of the rows' losses.
"""

from typing import NamedTuple

import numpy as np

from evalcore.base.arrays import as_float, clip, ratio
from evalcore.base.types import Array, HostArray
from evalcore.formulas.differences import corrected_error
from evalcore.formulas.replicates import std_of
from evalcore.formulas.summary import critical
from evalcore.inference.allowances import interval_for_error
from evalcore.inference.analysis import analyse
from evalcore.inference.estimand import Estimand
from evalcore.inference.limits import Intervals
from evalcore.inference.method import two_units
from evalcore.inputs.units import DesignArguments
from evalcore.metrics.contrast import A_MINUS_B, Contrast
from evalcore.metrics.rows import encode
from evalcore.resampling.plan import Resampling
from evalcore.results.codes import MethodName
from evalcore.shell.checks import checked
from evalcore.shell.placement import on_host
from evalcore.validation.scoring.out_of_fold import OutOfFold
from evalcore.validation.scoring.traits import ranks_rows
from evalcore.validation.uncertainty.leverage import common_error

RESAMPLES = 1000
"""For a bootstrap of the out-of-fold predictions."""

INSTABILITY_FACTOR = 3.0
"""How many times the variance of independent rows an unstable learner's folds can have.

The factor is our own, and covers stumps and full trees in simulation.
"""


class VarianceEstimate(NamedTuple):
    """A standard error, its degrees of freedom, and the name of the interval that uses them."""

    std_error: Array
    df: Array
    method: MethodName

    def interval(self, pooled: Estimand, value: Array, alpha: Array) -> Intervals:
        """The interval around `value`, within the range of the `pooled` rows' metric."""
        summary = pooled.summary_with(self.std_error, self.df)._replace(value=value)
        return interval_for_error(pooled, summary, alpha, self.method)


class VarianceEstimates(NamedTuple):
    """Two estimates of the same variance."""

    of_splits: VarianceEstimate
    of_rows: VarianceEstimate

    @property
    def widest_first(self) -> list[VarianceEstimate]:
        """Both, sorted by their intervals at 95%, so that the order is the same at any level."""
        return sorted(self, key=lambda x: -float(x.std_error * critical(0.025, x.df)))


def corrected_variance(
    scores: HostArray, proportions: HostArray, overlap: float
) -> VarianceEstimate:
    """Nadeau and Bengio's (2003) variance of a weighted mean of J scores: (1/J + overlap) s²."""
    count = len(scores)
    error = as_float(0.0)
    if count > 1:
        # The jackknife's influence values, which for equal weights are the scores' deviations.
        deviations = scores - scores[0]
        deviations = deviations - proportions @ deviations
        influence = (count - 1) * ratio(proportions * deviations, 1 - proportions, 0.0)
        error = corrected_error(std_of(influence), count, overlap)
    method: MethodName = "corrected_t" if overlap else "paired_t"
    return VarianceEstimate(error, as_float(max(count - 1, 1)), method)


def pooled_rows(*learners: OutOfFold) -> Estimand:
    """Each test row with its first prediction, as if they were a single test set."""
    first = learners[0]
    placement = on_host()
    position = np.arange(len(first.rows))
    first_position = np.full(len(first.targets), len(first.rows))
    np.minimum.at(first_position, first.rows, position)
    is_first = first_position[first.rows] == position
    targets = first.targets.take(first.rows[is_first])
    data = (targets.y, *(learner.outputs[0, is_first] for learner in learners))
    design = DesignArguments(groups=targets.groups, weights=targets.weights)
    rows = checked(encode(placement, first.metric, data, design, len(learners)))
    analysis = checked(analyse(placement, rows, Resampling.of(placement, RESAMPLES, first.rng)))
    return Estimand(analysis, A_MINUS_B if len(learners) == 2 else Contrast())


def rows_df(pooled: Estimand) -> Array:
    """Satterthwaite's (1946) degrees of freedom for the pooled rows' standard error.

    The usual ones are for rows that are independent. If a group's rows agree, as they do when a
    model errs on a whole group, the group's variance grows with the square of its weight.
    """
    if pooled.design.unit is None:
        return pooled.design.df
    weights = np.asarray(pooled.design.unit_weights)
    proportions = weights / weights.sum()
    variances = np.asarray(ratio(proportions**2, 1 - proportions, 1.0))
    return clip(variances.sum() ** 2 / (variances @ variances), 1.0, pooled.design.df)


def _rows_error(pooled: Estimand, out_of_fold: OutOfFold) -> float:
    """The standard error that the mean score would have if all test rows were independent."""
    checked(two_units(pooled))
    is_smooth = pooled.metric.formula.smooth
    error = float(pooled.std_error[0, 0] if is_smooth else std_of(pooled.replicates)[0])
    return error if pooled.is_difference else max(error, _binomial_error(out_of_fold))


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
    scores: HostArray, pooled: Estimand, *learners: OutOfFold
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
    common = common_error(rows_error, float(df), learners)
    inflated = rows_error * INSTABILITY_FACTOR**0.5
    method: MethodName = "conservative_t"
    return VarianceEstimates(
        of_splits=VarianceEstimate(np.hypot(of_splits.std_error, common), of_splits.df, method),
        of_rows=VarianceEstimate(np.hypot(inflated, common), df, method),
    )
