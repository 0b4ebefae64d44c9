"""The interval and the test that a paired difference gets when the user names none.

A default is a union of intervals. Its p-value is the largest of theirs, so the two agree, and
both are valid where any one part is (Berger 1982). `docs/methods.md` gives the reasons.
"""

from collections.abc import Callable
from functools import partial, reduce
from typing import NamedTuple

from evalcore.arrays import as_float, as_integer
from evalcore.assess import defaults, gaps, medians, methods, wild
from evalcore.assess.evidence import Evidence
from evalcore.assess.fit import Fit, choose, fitted
from evalcore.assess.methods import Interval
from evalcore.assess.verdict import P_VALUE_SLACK, inverted, within_grid
from evalcore.backend import Array
from evalcore.inputs.options import Alternative
from evalcore.intervals import moments
from evalcore.intervals.proportions import critical
from evalcore.metrics.calibration import Calibration
from evalcore.metrics.function import Function
from evalcore.metrics.means import Mean, RSquared
from evalcore.metrics.median import Median
from evalcore.metrics.outputs import Outputs
from evalcore.metrics.ranking import Ranking
from evalcore.metrics.sums import FromSums
from evalcore.resampling.flips import MOST_TRANSFORMED
from evalcore.results.codes import Method
from evalcore.significance import swaps
from evalcore.tails import Outcome, mcnemar_p_value, outcome, p_value_of, sided, standardized

Test = Callable[[Evidence, Alternative], Outcome]

MOST_FLIPPED = 1000
"""With more rows of equal weight, sign flips add nothing to the skew-corrected t test."""


class Part(NamedTuple):
    """An interval, and its test if that has a closed form."""

    interval: Interval
    test: Test | None = None


class Default(NamedTuple):
    parts: tuple[Part, ...]
    unseen_rows: bool = False
    """Whether it also allows for rows that the sample missed."""
    permutation: Test | None = None
    """A test that is exact if the two models are exchangeable, however few the rows."""


def _default(evidence: Evidence) -> Default:
    """For any difference but that of 0/1 outcomes on plain rows."""
    design = evidence.design
    skew_t = Part(_skew_t, _skew_t_test)
    match evidence.metric:
        case Mean() if _has_wild_bootstrap(evidence):
            return Default((Part(wild.interval, wild.test), skew_t), unseen_rows=True)
        case Mean(counts_by_truth=True) if design.counts is None and design.size <= MOST_FLIPPED:
            return Default((skew_t,), unseen_rows=True, permutation=wild.test)
        case FromSums() if _can_swap(evidence):
            return Default((skew_t,), unseen_rows=True, permutation=swap_test)
        case Ranking() | RSquared() | Outputs(single=RSquared()):
            return Default((skew_t, Part(_mover)))
        case Calibration():
            return Default((Part(_mover_of_gaps),))
        case Median():
            return Default((Part(medians.difference),))
        case Function():
            return Default((Part(defaults.widened_bca),))
    return Default((skew_t,), unseen_rows=True)


def interval(evidence: Evidence) -> Fit:
    def union() -> Fit:
        parts, unseen_rows, _ = _default(evidence)
        fit = reduce(Fit.joined, (evidence.fit_by(part.interval) for part in parts))
        fit = methods.with_unseen_rows(evidence, fit) if unseen_rows else fit
        return defaults.with_design_notes(evidence, methods.with_thin_classes(evidence, fit))

    tango = partial(methods.of_disagreements, moments.tango, Method.TANGO, evidence)
    return choose(methods.has_paired_outcomes(evidence), tango, union)


def test(evidence: Evidence, alternative: Alternative) -> Outcome:
    """Of shape (outputs, 1), for one pair of models or for all."""
    xp = evidence.xp

    def mcnemar() -> Outcome:
        only_a, only_b = methods.disagreements(evidence)
        p_value = mcnemar_p_value(only_a, only_b, alternative, Method.MCNEMAR_MID_P)
        return outcome(p_value, Method.MCNEMAR_MID_P)

    def largest() -> Outcome:
        parts, unseen_rows, permutation = _default(evidence)
        alone = len(parts) == 1
        own = [part.test or partial(_by_inversion, part.interval, alone) for part in parts]
        tests = (*own, *[_unseen_rows_test] * unseen_rows, _thin_classes_test)
        tested = reduce(Outcome.larger, (each(evidence, alternative) for each in tests))
        if permutation is not None:
            exact = permutation(evidence, alternative)
            # From a half up no level rejects, so there the exact test needs no second opinion.
            checked = exact.larger(tested, by=P_VALUE_SLACK)
            tested = choose(exact.p_value >= 0.5, lambda: exact, lambda: checked)
        p_value, method = tested
        moot = evidence.is_rounding | xp.isnan(p_value)
        moot = moot if evidence.design.uniform else moot | ~evidence.complete[:, None]
        return Outcome(xp.where(moot, 1.0, p_value), method)

    return choose(methods.has_paired_outcomes(evidence), mcnemar, largest)


class Error(NamedTuple):
    value: Array


def std_error(evidence: Evidence) -> Array:
    """That of the default interval, without working out more of it than is needed."""

    def of_first_part() -> Error:
        part = _default(evidence).parts[0]
        return Error(evidence.std_error if part.test else evidence.fit_by(part.interval).std_error)

    def of_outcomes() -> Error:
        return Error(methods.error_of_disagreements(evidence))

    return choose(methods.has_paired_outcomes(evidence), of_outcomes, of_first_part).value


def _by_inversion(
    part: Interval, alone: bool, evidence: Evidence, alternative: Alternative
) -> Outcome:
    return (inverted if alone else within_grid)(evidence.fit_by(part), alternative)


def _can_swap(evidence: Evidence) -> bool:
    """Whether there are two models' rows to swap, in a table narrow enough for one pass."""
    rows = evidence.study.rows
    narrow = evidence.study.sample.tables[0].width <= MOST_TRANSFORMED
    return len(rows.models) == 2 and bool(rows.models[0]) and narrow


def swap_test(evidence: Evidence, alternative: Alternative) -> Outcome:
    study = evidence.study
    return swaps.permutation(study.door, study.rows, study.request, alternative)


def _has_wild_bootstrap(evidence: Evidence) -> bool:
    is_mean = isinstance(evidence.metric, Mean) and evidence.metric.pairs_rows
    return is_mean and evidence.design.unit is not None


def _shape(evidence: Evidence) -> tuple[Array, Array, Array]:
    """The standard error, the skewness and the degrees of freedom."""
    if _has_wild_bootstrap(evidence):
        return wild.sandwich(evidence)
    return evidence.std_error, evidence.skewness, evidence.moment_df


def _skew_t(evidence: Evidence) -> Fit:
    error, skewness, df = _shape(evidence)
    ends = moments.skew_t(evidence.value, error, skewness, critical(evidence.tails, df))
    return fitted(ends, error, Method.SKEW_T)


def _skew_t_test(evidence: Evidence, alternative: Alternative) -> Outcome:
    error, skewness, df = _shape(evidence)
    t = standardized(evidence.value, error)
    above, below = (
        p_value_of(moments.unskewed(side * t, side * skewness), "greater", df) for side in (1, -1)
    )
    return outcome(sided(above, below, alternative), Method.SKEW_T)


def _mover(evidence: Evidence, error_of: Callable[[Evidence], Array] | None = None) -> Fit:
    fits = [defaults.of_model(side) for side in evidence.each_model()]
    return methods.mover(evidence, fits, error_of=error_of)


def _mover_of_gaps(evidence: Evidence) -> Fit:
    return _mover(evidence, gaps.bootstrap_error)


def _unseen_rows_test(evidence: Evidence, alternative: Alternative) -> Outcome:
    """The inverse of `moments.unseen_rows`: z² / n of the way to the far bound cancels the gap."""
    xp = evidence.xp
    gap = evidence.value
    bound = evidence.range[1]
    z = xp.sign(gap) * xp.sqrt(xp.abs(gap) / (evidence.step * bound))
    p_value = xp.where(xp.isfinite(bound), p_value_of(z, alternative), 0.0)
    return outcome(p_value, Method.UNSEEN_ROWS)


def _thin_classes_test(evidence: Evidence, alternative: Alternative) -> Outcome:
    unknown = evidence.unknown_share
    bound = evidence.range[1] if unknown.ndim else 0.0
    hidden = ((1 - unknown) * evidence.xp.abs(evidence.value) <= unknown * bound) & (unknown > 0)
    return Outcome(as_float(hidden), as_integer(int(Method.THIN_CLASSES), hidden))
