"""The default interval for a learner's expected score at the folds' training size."""

from collections.abc import Sequence

import numpy as np

from evalcore.base.arrays import as_integer, clip
from evalcore.base.types import Array
from evalcore.formulas.summary import critical
from evalcore.inference.defaults import DEFAULT
from evalcore.inference.estimand import Estimand
from evalcore.inference.limits import Confidence, Intervals, estimate_from
from evalcore.results import Estimate
from evalcore.shell.placement import on_host
from evalcore.validation.scoring.out_of_fold import OutOfFold
from evalcore.validation.scoring.traits import perfect_score
from evalcore.validation.uncertainty.near_ties import toward_constants
from evalcore.validation.uncertainty.variance import (
    VarianceEstimate,
    conservative_variances,
    pooled_rows,
)


def cross_validated_estimate(out_of_fold: OutOfFold, level: float) -> Estimate:
    """The learner's mean score over the splits, with an interval for its expected score."""
    confidence = Confidence(level)
    pooled = pooled_rows(out_of_fold)
    if len(out_of_fold.folds) == 1:
        return on_host().run(DEFAULT.estimate(pooled, confidence))
    alpha = np.array([confidence.alpha])
    value = out_of_fold.means[:1, None]
    variances = conservative_variances(out_of_fold.scores[0], pooled, out_of_fold)
    interval = union(pooled, value, variances.widest_first, alpha)
    if not (out_of_fold.metric.averages_rows or out_of_fold.is_pooled):
        # On small folds a ratio such as R² is biased, as the score of a whole round is not.
        of_rounds = out_of_fold.by_part(0, out_of_fold.rounds[out_of_fold.split])
        unbiased = clip(value + (np.mean(of_rounds) - out_of_fold.means[0]), *pooled.range)
        interval = interval.widened(union(pooled, unbiased, [variances.of_rows], alpha).limits)
    interval = toward_constants(interval, out_of_fold, alpha)
    return learner_estimate(interval, confidence, value, pooled, out_of_fold)


def learner_estimate(
    interval: Intervals, confidence: Confidence, value: Array, pooled: Estimand, of: OutOfFold
) -> Estimate:
    """The result for a learner's score or a difference of two, whose `n` counts all the rows."""
    name = f"difference in {of.metric.name}" if pooled.is_difference else of.metric.name
    n = as_integer(len(of.targets))
    return on_host().export(estimate_from(interval, confidence, value, n, name, pooled.range))


def union(
    pooled: Estimand, value: Array, variances: Sequence[VarianceEstimate], alpha: Array
) -> Intervals:
    """The union of the intervals for these `variances`, with the first one's error and name."""
    perfect = None if pooled.is_difference else perfect_score(pooled.metric)
    interval = variances[0].interval(pooled, value, alpha)
    for variance in variances[1:]:
        interval = interval.widened(variance.interval(pooled, value, alpha).limits)
    if perfect is None or value == perfect or not variances[0].std_error:
        return interval
    # A loss that comes out low also shows a small spread, so it is taken to be log-normal.
    limits = np.concatenate([_cox_limits(value - perfect, each, alpha) for each in variances])
    return interval._replace(
        low=perfect + limits.min(axis=0, keepdims=True),
        high=perfect + limits.max(axis=0, keepdims=True),
    )


def _cox_limits(loss: Array, variance: VarianceEstimate, alpha: Array) -> Array:
    """Cox's limits (Land 1972) for the mean of a log-normal `loss`: log(loss) + σ²/2 ± t σ."""
    sigma = variance.std_error / abs(loss)
    half_width = critical(alpha, variance.df) * sigma
    logs = sigma**2 / 2 + np.concatenate([-half_width, half_width])
    with np.errstate(over="ignore"):
        return loss * np.exp(logs)
