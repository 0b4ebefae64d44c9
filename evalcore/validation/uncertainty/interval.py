"""The default interval for a learner's expected score at the folds' training size."""

from collections.abc import Sequence

import numpy as np

from evalcore.assess.defaults import default
from evalcore.assess.estimate import finish
from evalcore.assess.evidence import Evidence
from evalcore.assess.fit import Fit, Wanted
from evalcore.assess.methods import of_error
from evalcore.backend import load
from evalcore.base.types import HostArray
from evalcore.inputs.options import tail_of
from evalcore.intervals.proportions import critical
from evalcore.results import Estimate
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
    wanted = Wanted(level, "two-sided")
    pooled = pooled_rows(out_of_fold, tails=np.array([tail_of(*wanted)]))
    if len(out_of_fold.folds) == 1:
        return load("numpy").export(finish(pooled, default(pooled), wanted))
    value = out_of_fold.means[:1, None]
    variances = conservative_variances(out_of_fold.scores[0], pooled, out_of_fold)
    fit = union(pooled, value, variances.widest_first)
    if not (out_of_fold.metric.averages_rows or out_of_fold.is_pooled):
        # On small folds a ratio such as R² is biased, as the score of a whole round is not.
        of_rounds = out_of_fold.by_part(0, out_of_fold.rounds[out_of_fold.split])
        unbiased = np.clip(value + (np.mean(of_rounds) - out_of_fold.means[0]), *pooled.range)
        fit = fit.widened(union(pooled, unbiased, [variances.of_rows]).ends)
    fit = toward_constants(fit, out_of_fold, pooled.tails)
    n = np.asarray(len(out_of_fold.targets))
    result = wanted.estimate(fit, value, n, out_of_fold.metric.name, pooled.range, ())
    return load("numpy").export(result)


def union(pooled: Evidence, value: HostArray, variances: Sequence[VarianceEstimate]) -> Fit:
    """The union of the intervals for these `variances`, with the first one's error and name."""
    perfect = None if pooled.paired else perfect_score(pooled.metric)
    fit = of_error(pooled, value, *variances[0])
    for variance in variances[1:]:
        fit = fit.widened(of_error(pooled, value, *variance).ends)
    if perfect is None or value == perfect or not variances[0].std_error:
        return fit
    # A loss that comes out low also shows a small spread, so it is taken to be log-normal.
    limits = np.concatenate([_cox_limits(value - perfect, x, pooled.tails) for x in variances])
    return fit._replace(
        low=perfect + limits.min(axis=0, keepdims=True),
        high=perfect + limits.max(axis=0, keepdims=True),
    )


def _cox_limits(loss: HostArray, variance: VarianceEstimate, tails: HostArray) -> HostArray:
    """Cox's limits (Land 1972) for the mean of a log-normal `loss`: log(loss) + σ²/2 ± t σ."""
    sigma = variance.std_error / np.abs(loss)
    half_width = critical(tails, variance.df) * sigma
    logs = sigma**2 / 2 + np.concatenate([-half_width, half_width])
    with np.errstate(over="ignore"):
        return loss * np.exp(logs)
