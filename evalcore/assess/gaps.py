"""The interval for calibration error, from the bootstrap of each bin's signed gap."""

from dataclasses import replace

from evalcore.arrays import as_float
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
    """Noise inflates Σ |gap|, and most in the bins whose true gap is smallest.

    So the lower end is the basic bootstrap's around gaps that are moved √(log n) standard errors
    towards zero (Andrews and Soares's moment selection). The upper end allows for no inflation.
    """
    xp = evidence.xp
    value = evidence.value
    tails = _expanded_tails(evidence)
    gaps = replace(evidence, study=_of_gaps(evidence))
    noise = gaps.replicates - gaps.centred
    threshold = xp.sqrt(xp.log(as_float(evidence.design.n))) * spread_of(noise)[:, None]
    smallest = xp.sign(gaps.centred) * xp.maximum(xp.abs(gaps.centred) - threshold, 0.0)
    inflation = xp.sum(xp.abs(smallest + noise) - xp.abs(smallest), axis=0, keepdims=True)
    low = value - replicates.percentile(inflation, tails)[1]
    error = bootstrap_error(evidence)
    fit = fitted((low, value + critical(tails) * error), error, Method.GAP_BOOTSTRAP)
    unseen = moments.unseen_rows(value, 1 / evidence.step, evidence.range, evidence.tails)
    return fit.widened(unseen)
