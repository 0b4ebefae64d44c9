"""The interval that one model's metric gets when the user names none.

`bench/validity` measures these choices, and `docs/methods.md` gives the reasons.
"""

from functools import partial
from math import inf

from evalcore.arrays import as_float, ratio
from evalcore.assess import gaps, medians, methods
from evalcore.assess.evidence import Evidence
from evalcore.assess.fit import Fit, choose, fitted
from evalcore.assess.methods import draws_of, unlinked, with_unseen_rows
from evalcore.assess.resampled import resampled
from evalcore.intervals import moments, proportions
from evalcore.intervals.proportions import critical, effective_size
from evalcore.metrics.calibration import Calibration
from evalcore.metrics.confusion import Confusion
from evalcore.metrics.function import Function
from evalcore.metrics.means import Mean, RSquared
from evalcore.metrics.median import Median
from evalcore.metrics.outputs import Outputs
from evalcore.metrics.ranking import AveragePrecision, Ranking, RocAuc
from evalcore.results.codes import Method, Note

FEW_DF = 5


def default(evidence: Evidence) -> Fit:
    return with_design_notes(evidence, of_model(evidence))


def with_design_notes(evidence: Evidence, fit: Fit) -> Fit:
    """Say where a few units decide, and give up where the metric is undefined without one."""
    if evidence.design.uniform:
        return fit
    alone = ~evidence.complete[:, None]
    fit = fit.widened(evidence.bounds, alone).noting(Note.ONE_UNIT_DECIDES, alone)
    return fit.noting(Note.FEW_UNITS, evidence.study.df < FEW_DF)


def of_model(evidence: Evidence) -> Fit:
    match evidence.metric:
        case Mean():
            return unlinked(_of_mean)(evidence)
        case RocAuc(labels=None) if evidence.design.uniform and evidence.study.rows.classes == 2:
            return _of_auc(evidence)
        case Confusion() | Ranking():
            return methods.with_thin_classes(evidence, _jackknife_wilson(evidence))
        case RSquared() | Outputs(single=RSquared()):
            return _log_jackknife(evidence)
        case Median():
            return medians.order_statistics(evidence)
        case Calibration():
            return gaps.gap_bootstrap(evidence)
        case Function():
            return widened_bca(evidence)
    return with_unseen_rows(evidence, methods.skew_t(evidence))


def _of_mean(evidence: Evidence) -> Fit:
    design = evidence.design
    plain = wilson if design.strata is None else _jackknife_wilson
    proportion = plain if design.uniform else _korn_graubard
    return choose(
        evidence.is_proportion,
        lambda: proportion(evidence),
        lambda: with_unseen_rows(evidence, methods.skew_t(evidence)),
    )


def wilson(evidence: Evidence) -> Fit:
    """With Brown, Cai and DasGupta's (2001) bound where there are 1 to 3 of either outcome."""
    successes, trials = methods.binomial(evidence)
    rarer = evidence.xp.minimum(successes, trials - successes)
    return choose(
        (rarer >= 1) & (rarer <= 2 + as_float(trials > 50)),
        partial(methods.of_counts, proportions.modified_wilson, Method.MODIFIED_WILSON, evidence),
        partial(methods.of_counts, proportions.wilson, Method.WILSON, evidence),
    )


def _korn_graubard(evidence: Evidence) -> Fit:
    """Korn and Graubard 1998: Clopper-Pearson at the effective size, less for few df."""
    share, tails = evidence.value, evidence.tails
    size = effective_size(share, evidence.std_error, evidence.step)
    size = size * ratio(critical(tails), critical(tails, evidence.study.df), 1.0) ** 2
    ends = proportions.clopper_pearson(share * size, size, tails)
    return with_unseen_rows(evidence, fitted(ends, evidence.std_error, Method.KORN_GRAUBARD))


def _jackknife_wilson(evidence: Evidence) -> Fit:
    """Wilson's interval around the bias-corrected value, for the n that the jackknife implies."""
    value = evidence.value
    error = evidence.std_error
    z = critical(evidence.tails, evidence.study.df)
    centre = value - evidence.influence.bias[:, None]
    ends = proportions.scaled_score_ends(value, centre, error, evidence.step, evidence.range, z)
    fit = fitted(ends, error, Method.JACKKNIFE_WILSON)
    if isinstance(evidence.metric, AveragePrecision):  # a few negatives at the top skew it
        fit = fit.widened(moments.skew_t(centre, error, evidence.skewness, z))
    return with_unseen_rows(evidence, fit)


def _of_auc(evidence: Evidence) -> Fit:
    """Newcombe's interval assumes classes of like spread; DeLong's needs many misordered pairs."""
    xp = evidence.xp
    area = evidence.value
    error = evidence.std_error
    negatives, positives = xp.unstack(xp.sum(xp.reshape(evidence.total, (2, -1)), axis=1))
    newcombe = moments.newcombe(area, positives, negatives, evidence.tails)
    logit = moments.logit_normal(area, error, evidence.tails, evidence.moment_df)
    return fitted(logit, error, Method.LOGIT_DELONG).joined(
        fitted(newcombe, error, Method.NEWCOMBE)
    )


def _log_jackknife(evidence: Evidence) -> Fit:
    """R² is one minus a ratio of variances, whose logarithm is close to normal."""
    left, error = 1 - evidence.value, evidence.std_error
    low, high = moments.log_normal(left, error, evidence.tails, evidence.moment_df)
    fit = fitted((1 - high, 1 - low), error, Method.LOG_JACKKNIFE)
    return fit.widened((-inf, 1.0), left == 0).noting(Note.NO_VARIATION, left == 0)


def widened_bca(evidence: Evidence) -> Fit:
    """BCa is too narrow in small samples, so it also covers the skew-corrected t interval."""
    xp = evidence.xp
    fit = resampled(draws_of(evidence), "bca", evidence.tails)
    error = fit.std_error * xp.sqrt(evidence.study.shortfall)
    t = critical(evidence.tails, evidence.study.df)
    fit = fit.widened(moments.skew_t(evidence.value, error, 6 * evidence.acceleration, t))
    method = xp.where(fit.method == int(Method.BCA), int(Method.WIDENED_BCA), fit.method)
    return with_unseen_rows(evidence, fit._replace(method=method))
