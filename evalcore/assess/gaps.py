"""The interval for calibration error, from the bootstrap of each bin's signed gap."""

from dataclasses import replace

from evalcore.arrays import clip, ratio
from evalcore.assess.evidence import Evidence
from evalcore.assess.fit import Fit, fitted
from evalcore.assess.study import Study
from evalcore.backend import Array
from evalcore.intervals import moments, replicates
from evalcore.intervals.proportions import critical
from evalcore.resampling.summaries import spread_of
from evalcore.results.codes import Method


def _of_gaps(evidence: Evidence) -> Study:
    return evidence.study.with_metric(evidence.metric.with_option("signed", True))


def bootstrap_error(evidence: Evidence) -> Array:
    """Unlike the jackknife's, it knows that a gap near zero may have either sign."""
    xp, study = evidence.xp, _of_gaps(evidence)
    sizes = xp.reshape(xp.abs(study.replicates), (evidence.combine.of, -1, study.resamples))
    return spread_of(evidence.combine(xp.sum(sizes, axis=1)))[:, None]


def _expanded_tails(evidence: Evidence) -> Array:
    """Hesterberg's (2015) tails, with which normal replicates give the t interval."""
    study = evidence.study
    z = critical(evidence.tails, study.df) * evidence.xp.sqrt(study.shortfall)
    return evidence.xp.maximum(study.door.home.normal_cdf(-z), 1e-30)


def gap_bootstrap(evidence: Evidence) -> Fit:
    """Noise inflates the bins that may have no gap, so both ends move down.

    Such bins cannot be told from those with a small gap. The lower end holds if they have none,
    and the upper end if they have one; the factors come from simulation.
    """
    xp, value, tails = evidence.xp, evidence.value, _expanded_tails(evidence)
    gaps = replace(evidence, study=_of_gaps(evidence))
    noise, error = gaps.replicates - gaps.centred, bootstrap_error(evidence)
    spreads = spread_of(noise)[:, None]
    doubt = xp.sum(spreads * xp.exp(-(ratio(gaps.centred, spreads, 0.0) ** 2)))
    share, reach = ratio(doubt, error, 0.0), critical(tails) * error
    low = value - reach - doubt * share
    high = value + reach - doubt * xp.maximum(1.25 - 0.875 * share, 0.0)
    # Taking off all that noise could add is always safe, and decides whether zero is excluded.
    safe = value - replicates.percentile(xp.sum(xp.abs(noise), axis=0, keepdims=True), tails)[1]
    fit = fitted((clip(low, safe, xp.maximum(4 * safe, safe)), high), error, Method.GAP_BOOTSTRAP)
    unseen = moments.unseen_rows(value, 1 / evidence.step, evidence.range, evidence.tails)
    return fit.widened(unseen)
