"""The interval that each kind of metric gets when the user names none.

`bench/validity` measures these choices, and `docs/methods.md` gives the reasons.
"""

from collections.abc import Callable
from functools import partial
from math import inf

from evalcore.arrays import as_float, ratio
from evalcore.assess import gaps, methods
from evalcore.assess.evidence import Evidence
from evalcore.assess.fit import Fit, choose, fitted
from evalcore.assess.methods import draws_of, unlinked
from evalcore.assess.resampled import resampled
from evalcore.backend import Array
from evalcore.intervals import moments, proportions
from evalcore.intervals.proportions import UNSEEN, critical, effective_size
from evalcore.metrics.calibration import Calibration
from evalcore.metrics.confusion import Confusion
from evalcore.metrics.function import Function
from evalcore.metrics.means import Mean, RSquared
from evalcore.metrics.median import Median
from evalcore.metrics.outputs import Outputs
from evalcore.metrics.ranking import Ranking, RocAuc
from evalcore.metrics.table import Dense, built
from evalcore.results.codes import Method, Note
from evalcore.tails import at_least

SPARSE_SKEWNESS = 1 / 3
"""A mean is this skewed when about a dozen rows carry its variation."""

NOISY_BIAS = 0.6
"""In standard errors. Correcting a smaller jackknife bias adds more noise than it removes."""

FEW_PER_CLASS = 30
FEW_DISAGREEMENTS = 20
FEW_DF = 5


def default(evidence: Evidence) -> Fit:
    fit = _of_difference(evidence) if evidence.paired else _of_model(evidence)
    if evidence.design.uniform:
        return fit
    alone = ~evidence.influence.complete[:, None]
    fit = fit.widened(evidence.bounds, alone).noting(Note.ONE_UNIT_DECIDES, alone)
    return fit.noting(Note.FEW_UNITS, evidence.study.df < FEW_DF)


def _of_model(evidence: Evidence) -> Fit:
    match evidence.metric:
        case Mean():
            return unlinked(_of_mean)(evidence)
        case RocAuc(labels=None) if evidence.design.uniform and evidence.study.rows.classes == 2:
            return _of_auc(evidence)
        case Confusion() | Ranking():
            return _jackknife_wilson(evidence)
        case RSquared() | Outputs(single=RSquared()):
            return _log_jackknife(evidence)
        case Median():
            return _order_statistics(evidence)
        case Calibration():
            return gaps.gap_bootstrap(evidence)
        case Function():
            return _widened_bca(evidence)
    return _skew_t(evidence)


def _of_difference(evidence: Evidence) -> Fit:
    match evidence.metric:
        case Mean() as mean if mean.counts_by_truth:
            paired = methods.has_paired_outcomes(evidence)
            return choose(paired, lambda: _of_outcomes(evidence), lambda: _skew_t(evidence))
        case Mean() | Confusion():
            slack = UNSEEN * evidence.step**2
            return _padded_t(evidence, slack, lambda: methods.mover(evidence, _of_model, slack))
        case Ranking():
            # A misplaced row seldom crosses the whole of the other class.
            slack = (evidence.step / 7) ** 2
            return _padded_t(evidence, slack, lambda: methods.mover(evidence, _of_model))
        case RSquared() | Outputs(single=RSquared()):
            return methods.mover(evidence, _of_model)
        case Calibration():
            return methods.mover(evidence, _of_model, error_of=gaps.bootstrap_error)
        case Median() | Function():
            return _widened_bca(evidence)
    return _skew_t(evidence)


def _of_outcomes(evidence: Evidence) -> Fit:
    """Tango's interval is wider than it need be where each model wins just a few rows."""
    only_a, only_b = methods.disagreements(evidence.study)
    return choose(
        (evidence.xp.minimum(only_a, only_b) >= 2) & (only_a + only_b < FEW_DISAGREEMENTS),
        partial(methods.of_disagreements, moments.agresti_min, Method.AGRESTI_MIN, evidence),
        partial(methods.of_disagreements, moments.tango, Method.TANGO, evidence),
    )


def _padded_t(evidence: Evidence, slack: Array, otherwise: Callable[[], Fit]) -> Fit:
    """For a difference that rests on enough rows, won by both sides, to be close to normal."""
    if not evidence.design.uniform:
        return otherwise()
    xp, error = evidence.xp, evidence.std_error
    regular = (
        (evidence.step * FEW_PER_CLASS < 1)
        & (error**2 > 4 * slack)
        & (xp.abs(evidence.skewness) < SPARSE_SKEWNESS)
        & (xp.abs(evidence.influence.bias[:, None]) < NOISY_BIAS * error)
    )

    def padded() -> Fit:
        reach = xp.sqrt(evidence.tempered_error**2 + slack)
        ends = moments.symmetric(evidence.value, reach, evidence.tails, evidence.study.df)
        return fitted(ends, error, Method.PADDED_T)

    return choose(regular, padded, otherwise)


def _of_mean(evidence: Evidence) -> Fit:
    proportion = wilson if evidence.design.uniform else _korn_graubard
    return choose(evidence.is_proportion, lambda: proportion(evidence), lambda: _skew_t(evidence))


def wilson(evidence: Evidence) -> Fit:
    successes, trials = methods.binomial(evidence)
    rarer = evidence.xp.minimum(successes, trials - successes)
    return choose(
        (rarer >= 1) & (rarer <= 2 + as_float(trials > 50)),
        partial(methods.of_counts, proportions.modified_wilson, Method.MODIFIED_WILSON, evidence),
        partial(methods.of_counts, proportions.wilson, Method.WILSON, evidence),
    )


def _korn_graubard(evidence: Evidence) -> Fit:
    share, tails = evidence.value, evidence.tails
    size = effective_size(share, evidence.std_error, evidence.step)
    size = size * ratio(critical(tails), critical(tails, evidence.study.df), 1.0) ** 2
    ends = proportions.clopper_pearson(share * size, size, tails)
    return fitted(ends, evidence.std_error, Method.KORN_GRAUBARD)


def _jackknife_wilson(evidence: Evidence) -> Fit:
    """Wilson's interval around the bias-corrected value, for the n that the jackknife implies."""
    value = evidence.value
    error = evidence.std_error
    z = critical(evidence.tails, evidence.study.df)
    centre = value - evidence.influence.bias[:, None]
    ends = proportions.scaled_score_ends(value, centre, error, evidence.step, evidence.bounds, z)
    return fitted(ends, error, Method.JACKKNIFE_WILSON)


def _skew_t(evidence: Evidence) -> Fit:
    """For a bounded metric whose variation rests on a few rows, allow for unseen ones too."""
    xp, value, bounds = evidence.xp, evidence.value, evidence.range
    fit = methods.skew_t(evidence).held(value, bounds)
    sparse = (xp.abs(evidence.skewness) > SPARSE_SKEWNESS) | (evidence.std_error == 0)
    wide = fit.widened(
        moments.unseen_rows(value, 1 / evidence.step, bounds, evidence.tails), sparse
    )
    return wide.noting(Note.UNSEEN_ROWS, (wide.low < fit.low) | (wide.high > fit.high))


def _of_auc(evidence: Evidence) -> Fit:
    xp = evidence.xp
    area = evidence.value
    error = evidence.std_error
    tails = evidence.tails
    negatives, positives = xp.unstack(xp.sum(xp.reshape(evidence.total, (2, -1)), axis=1))
    step = evidence.step

    def logit() -> Fit:
        # Where one row could move the area by over a standard error, DeLong's is often too small.
        fragile = error < step
        padded = xp.where(fragile, xp.hypot(error, step / 4), error)
        fit = fitted(moments.logit_normal(area, padded, tails), error, Method.LOGIT_DELONG)
        return fit._replace(method=xp.where(fragile, int(Method.PADDED_DELONG), fit.method))

    return choose(
        (xp.minimum(negatives, positives) < FEW_PER_CLASS) | (error == 0),
        lambda: fitted(moments.newcombe(area, positives, negatives, tails), error, Method.NEWCOMBE),
        logit,
    )


def _log_jackknife(evidence: Evidence) -> Fit:
    """R² is one minus a ratio of variances, whose logarithm is close to normal."""
    left, error = 1 - evidence.value, evidence.std_error
    low, high = moments.log_normal(left, error, evidence.tails, evidence.study.df)
    fit = fitted((1 - high, 1 - low), error, Method.LOG_JACKKNIFE)
    return fit.widened((-inf, 1.0), left == 0).noting(Note.NO_VARIATION, left == 0)


def _order_statistics(evidence: Evidence) -> Fit:
    """Woodruff's interval: that of the share below the median, read off the sorted values."""
    xp, study, (values, shift) = evidence.xp, evidence.study, evidence.context
    below = xp.cumulative_sum(evidence.total)
    tails = xp.concat([evidence.tails, xp.asarray([0.025])])  # the last gives the standard error
    reach = critical(tails) * xp.sqrt(below[-1] * study.crowding) / 2
    if evidence.design.uniform:  # the binomial's own quantile is within one rank of that
        n, rank = below[-1], xp.ceil(below[-1] / 2 - reach - 1.5)
        rank = rank + sum(as_float(at_least(n - rank - i, n) <= tails) for i in (0, 1))
        reach = n / 2 - rank
    else:
        signs = xp.sign(values - evidence.centred[0, 0]) / 2
        mass = evidence.design.mass
        pulls = built(study.sample.tables[evidence.model]).project(signs)
        pulls = pulls - mass * xp.sum(pulls) / below[-1]
        error = Dense(ratio(pulls, 1 - mass / below[-1], 0.0)[None, :]).spread()[0]
        reach = xp.maximum(reach, critical(tails, study.df) * error)
    ranks = below[-1] / 2 - reach - 0.5, below[-1] / 2 + reach + 0.5
    low, high = (
        shift
        + xp.take(values, xp.minimum(xp.searchsorted(below, rank, side=side), values.shape[0] - 1))
        for rank, side in zip(ranks, ("left", "right"), strict=True)
    )
    error = (high[-1] - low[-1]) / (2 * critical(tails[-1]))
    low, high = xp.where(ranks[0] > 0, low, -inf), xp.where(ranks[0] > 0, high, inf)
    return fitted((low[None, :-1], high[None, :-1]), error, Method.ORDER_STATISTICS)


def _widened_bca(evidence: Evidence) -> Fit:
    """BCa is too narrow in small samples, so it also covers the skew-corrected t interval."""
    xp, df = evidence.xp, evidence.study.df
    fit = resampled(draws_of(evidence), "bca", evidence.tails)
    error = fit.std_error * xp.sqrt(evidence.study.shortfall)
    skewness = 6 * draws_of(evidence).acceleration()
    fit = fit.widened(moments.skew_t(evidence.value, error, skewness, df, evidence.tails))
    return fit._replace(
        method=xp.where(fit.method == int(Method.BCA), int(Method.WIDENED_BCA), fit.method)
    )
