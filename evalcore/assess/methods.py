"""Intervals by name: each turns evidence into a fit, or says why it does not apply."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import isfinite
from operator import attrgetter

from evalcore.arrays import as_float, clip, namespace, ratio
from evalcore.assess.evidence import Evidence
from evalcore.assess.fit import Fit, choose, fitted
from evalcore.assess.resampled import Draws, resampled
from evalcore.backend import Array
from evalcore.intervals import moments, proportions
from evalcore.intervals.proportions import Ends
from evalcore.metrics.means import Mean
from evalcore.metrics.ranking import Ranking, RocAuc
from evalcore.resampling.studentized import studentized
from evalcore.results.codes import Method, Note

Interval = Callable[[Evidence], Fit]

FEWEST_FOR_SKEWNESS = 10


def binomial(evidence: Evidence) -> tuple[Array, Array]:
    """The successes and trials of a proportion."""
    xp, (shifted, trials) = evidence.xp, evidence.xp.unstack(evidence.total)
    return xp.reshape(xp.round(shifted + evidence.context * trials), (1, 1)), trials


def unlinked(interval: Interval) -> Interval:
    """For a function of a mean, such as RMSE or F1: the mean's interval, through that function."""

    def through_link(evidence: Evidence) -> Fit:
        metric, xp = evidence.metric, evidence.xp
        if not isinstance(metric, Mean) or metric.link is None or evidence.paired:
            return interval(evidence)
        plain = replace(evidence, study=evidence.study.with_metric(metric.unlinked()))
        fit, link = interval(plain), metric.link
        near = [clip(plain.value + side * fit.std_error / 8, *link.domain) for side in (-1, 1)]
        slope = ratio(link.apply(near[1]) - link.apply(near[0]), near[1] - near[0], 0.0)
        low, high = (link.apply(clip(end, *link.domain)) for end in fit.ends)
        return fit._replace(low=low, high=high, std_error=xp.abs(slope) * fit.std_error)

    return through_link


def _require_plain_rows(evidence: Evidence, method: str) -> None:
    if not evidence.design.uniform:
        raise ValueError(
            f"method={method!r} assumes independent rows of equal weight, so it cannot take "
            "weights, groups or token axes; leave method out"
        )


def of_counts(
    ends: Callable[[Array, Array, Array], Ends], method: Method, evidence: Evidence
) -> Fit:
    successes, trials = binomial(evidence)
    error = evidence.xp.sqrt(successes * (trials - successes) / trials) / trials
    return fitted(ends(successes, trials, evidence.tails), error, method)


def _proportion(ends: Callable[[Array, Array, Array], Ends], method: Method) -> Interval:
    def interval(evidence: Evidence) -> Fit:
        name = method.name.lower()
        _require_plain_rows(evidence, name)
        rule = f"method={name!r} needs a proportion, and {evidence.metric.name} here is not one"
        evidence.study.door.require(evidence.xp.asarray(evidence.is_proportion), rule)
        if not isinstance(evidence.metric, Mean):
            raise ValueError(rule)
        if evidence.paired:
            return mover(
                evidence, [*map(unlinked(partial(of_counts, ends, method)), evidence.each_model())]
            )
        return of_counts(ends, method, evidence)

    return unlinked(interval)


def normal(evidence: Evidence) -> Fit:
    def of_moments() -> Fit:
        ends = moments.symmetric(evidence.value, evidence.std_error, evidence.tails)
        fit = fitted(ends, evidence.std_error, Method.NORMAL)
        return fit.noting(Note.NOT_NORMAL, evidence.design.n < 30)

    def wald() -> Fit:
        sparse = proportions.too_few_for_normal(*binomial(evidence))
        return of_counts(proportions.wald, Method.NORMAL, evidence).noting(Note.NOT_NORMAL, sparse)

    plain = evidence.design.uniform and not evidence.paired
    return choose(plain and evidence.is_proportion, wald, of_moments)


def student(evidence: Evidence) -> Fit:
    ends = moments.symmetric(evidence.value, evidence.std_error, evidence.tails, evidence.study.df)
    return fitted(ends, evidence.std_error, Method.T)


def skew_t(evidence: Evidence) -> Fit:
    t = proportions.critical(evidence.tails, evidence.study.df)
    ends = moments.skew_t(evidence.value, evidence.std_error, evidence.skewness, t)
    return fitted(ends, evidence.std_error, Method.SKEW_T)


def with_unseen_rows(evidence: Evidence, fit: Fit, value: Array = None) -> Fit:
    """Joined with what rows that the sample missed could do, if they lay at a bound."""
    value = evidence.value if value is None else value
    fit = fit.held(value, evidence.range)
    low, high = moments.unseen_rows(value, 1 / evidence.step, evidence.range, evidence.tails)
    return fit.widened((low, high)).noting(Note.UNSEEN_ROWS, (low < fit.low) | (high > fit.high))


def with_thin_classes(evidence: Evidence, fit: Fit) -> Fit:
    """Allow for the classes that have one true row or none to lie at either bound."""
    unknown = evidence.unknown_share
    if unknown.ndim == 0:
        return fit
    known = (evidence.value,) * 2 if evidence.paired else fit.ends
    low, high = (
        end + unknown * (bound - end) for end, bound in zip(known, evidence.range, strict=True)
    )
    return fit.widened((low, high)).noting(Note.THIN_CLASSES, unknown > 0)


def reliability(n: Array) -> Array:
    """How much to believe of the higher moments of `n` values: none of those of ten or fewer."""
    return namespace(n).maximum(1 - FEWEST_FOR_SKEWNESS / as_float(n), 0.0)


def of_error(
    evidence: Evidence, value: Array, error: Array, df: Array, method: Method, skewness: Array = 0.0
) -> Fit:
    """For an error from seeds or splits that has `df` degrees of freedom."""
    t = proportions.critical(evidence.tails, df)
    return of_critical(evidence, value, error, t, method, skewness)


def of_critical(
    evidence: Evidence, value: Array, error: Array, t: Array, method: Method, skewness: Array
) -> Fit:
    """At the critical value `t`: Student's interval, or for one bounded metric Wilson's."""
    low, high = evidence.range

    def student() -> Fit:
        return fitted(moments.skew_t(value, error, skewness, t), error, method)

    def score() -> Fit:
        ends = proportions.scaled_score_ends(value, value, error, evidence.step, (low, high), t)
        return fitted(ends, error, method)

    fit = choose(evidence.xp.isfinite(high - low) & (not evidence.paired), score, student)
    # Two models hardly ever rank one row at opposite ends, so only no variation calls for that.
    needed = (error == 0) | (not (evidence.paired and isinstance(evidence.metric, Ranking)))
    return choose(needed, lambda: with_unseen_rows(evidence, fit, value), lambda: fit)


def _finite_sample(method: Method, evidence: Evidence) -> Fit:
    name, metric, xp = method.name.lower(), evidence.metric, evidence.xp
    _require_plain_rows(evidence, name)
    if not isinstance(metric, Mean) or (evidence.paired and not metric.pairs_rows):
        raise ValueError(f"method={name!r} needs a mean over rows, which {metric.name} is not")
    span, n = evidence.bounds[1] - evidence.bounds[0], evidence.total[1]
    if not isfinite(span):
        rule = f"method={name!r} needs bounded values; use ec.metrics.mean(bounds=(low, high))"
        evidence.study.door.require(xp.asarray(evidence.is_proportion), rule)
        span = 2.0 if evidence.paired else 1.0
    if method == Method.HOEFFDING:
        ends = moments.hoeffding(evidence.value, n, span, evidence.tails)
    else:
        variance = evidence.std_error**2 * n
        ends = moments.empirical_bernstein(evidence.value, variance, n, span, evidence.tails)
    return fitted(ends, evidence.std_error, method)


def delong(evidence: Evidence) -> Fit:
    if not isinstance(evidence.metric, RocAuc):
        raise ValueError(f"method='delong' is for roc_auc, not {evidence.metric.name}")
    df = None if evidence.design.uniform else evidence.study.df
    ends = moments.symmetric(evidence.value, evidence.std_error, evidence.tails, df)
    return fitted(ends, evidence.std_error, Method.DELONG)


def disagreements(evidence: Evidence) -> tuple[Array, Array]:
    """For 0/1 outcomes, how many rows only A gets, and how many only B."""
    only = evidence.study.only_right
    return evidence.combine.of_pairs(only), evidence.combine.of_pairs(only.T)


def error_of_disagreements(evidence: Evidence) -> Array:
    only_a, only_b = disagreements(evidence)
    n = evidence.total[1]
    xp = evidence.xp
    return xp.sqrt(xp.maximum(only_a + only_b - (only_a - only_b) ** 2 / n, 0.0)) / n


def has_paired_outcomes(evidence: Evidence) -> Array:
    metric = evidence.metric
    suits = evidence.design.uniform and isinstance(metric, Mean) and metric.pairs_rows
    return suits and evidence.paired and evidence.is_proportion


def require_paired_outcomes(evidence: Evidence, option: str) -> None:
    rule = f"{option} needs two models' 0/1 outcomes on the same rows, with no weights or groups"
    paired = has_paired_outcomes(evidence)
    if paired is False:
        raise ValueError(rule)
    evidence.study.door.require(evidence.xp.asarray(paired), rule)


def of_disagreements(
    ends: Callable[[Array, Array, Array, Array], Ends], method: Method, evidence: Evidence
) -> Fit:
    limits = ends(*disagreements(evidence), evidence.total[1], evidence.tails)
    return fitted(limits, error_of_disagreements(evidence), method)


def _paired(ends: Callable[[Array, Array, Array, Array], Ends], method: Method) -> Interval:
    def interval(evidence: Evidence) -> Fit:
        require_paired_outcomes(evidence, f"method={method.name.lower()!r}")
        return of_disagreements(ends, method, evidence)

    return interval


def mover(
    evidence: Evidence,
    fits: list[Fit],
    error_of: Callable[[Evidence], Array] | None = None,
    centred: bool = True,
) -> Fit:
    """Zou and Donner (2008): each model's own interval, from `fits`, and their correlation.

    If `centred`, each starts from its interval's centre, which has any bias removed.
    """
    xp = evidence.xp
    sides = evidence.each_model()
    error_of = error_of or attrgetter("std_error")
    values = xp.concat([side.value for side in sides])
    lows, highs = (
        clip(xp.concat(ends), *sides[0].bounds)
        for ends in zip(*(fit.ends for fit in fits), strict=True)
    )
    middles = (lows[:, 1:2] + highs[:, 1:2]) / 2 if centred else values  # that tail is nearly ½
    centres = xp.where(xp.isfinite(middles), middles, values)
    errors = xp.concat([error_of(side) for side in sides])
    (a, low_a, high_a, of_a), (b, low_b, high_b, of_b) = zip(
        *map(evidence.combine.sides, (centres, lows, highs, errors)), strict=True
    )
    error = error_of(evidence)
    scale = xp.maximum(of_a, of_b)
    of_a, of_b, of_gap = (ratio(x, scale, 0.0) for x in (of_a, of_b, error))
    correlation = ratio(of_a**2 + of_b**2 - of_gap**2, 2 * of_a * of_b, 0.0)
    ends = moments.mover(a, (low_a, high_a), b, (low_b, high_b), correlation)
    return fitted(ends, error, Method.MOVER)


def draws_of(evidence: Evidence) -> Draws:
    study = evidence.study
    return Draws(
        origin=evidence.origin,
        centred=evidence.centred,
        replicates=evidence.replicates,
        step=evidence.step,
        bounds=evidence.range,
        epsilon=study.door.engine_epsilon,
        acceleration=lambda: evidence.acceleration,
        studentized=lambda: studentized(
            study.door, replace(study.drawable, contrast=evidence.combine), study.request
        ),
    )


def _bootstrap(name: str, evidence: Evidence) -> Fit:
    return resampled(draws_of(evidence), name, evidence.tails)


OF_PAIRS = {
    "tango": _paired(moments.tango, Method.TANGO),
    "agresti_min": _paired(moments.agresti_min, Method.AGRESTI_MIN),
}
INTERVALS: dict[str, Interval] = {
    "normal": unlinked(normal),
    "t": unlinked(student),
    "skew_t": unlinked(skew_t),
    "wilson": _proportion(proportions.wilson, Method.WILSON),
    "modified_wilson": _proportion(proportions.modified_wilson, Method.MODIFIED_WILSON),
    "agresti_coull": _proportion(proportions.agresti_coull, Method.AGRESTI_COULL),
    "jeffreys": _proportion(proportions.jeffreys, Method.JEFFREYS),
    "clopper_pearson": _proportion(proportions.clopper_pearson, Method.CLOPPER_PEARSON),
    "hoeffding": unlinked(partial(_finite_sample, Method.HOEFFDING)),
    "empirical_bernstein": unlinked(partial(_finite_sample, Method.EMPIRICAL_BERNSTEIN)),
    "delong": delong,
    **OF_PAIRS,
    **{name: partial(_bootstrap, name) for name in ("percentile", "basic", "bca", "studentized")},
}
