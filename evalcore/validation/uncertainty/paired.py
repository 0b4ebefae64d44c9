"""Test whether two learners' expected scores differ, from their scores on the same splits."""

from typing import Literal, NamedTuple, TypeAlias

from evalcore import exact
from evalcore.base.arrays import namespace, ratio
from evalcore.base.checks import Checked
from evalcore.base.special import beta_cdf
from evalcore.base.types import Array
from evalcore.formulas.p_values import t_test
from evalcore.formulas.summary import Summary
from evalcore.inference.inversion import alpha_grid, cautious
from evalcore.inference.limits import PValue
from evalcore.inference.verdict import Question, conclude
from evalcore.inputs.options import Alternative
from evalcore.results import Comparison
from evalcore.results.codes import Note
from evalcore.validation.scoring.out_of_fold import OutOfFold
from evalcore.validation.uncertainty.interval import (
    cross_validated_estimate,
    learner_estimate,
    union,
)
from evalcore.validation.uncertainty.variance import (
    Variances,
    conservative_variances,
    corrected_variance,
    pooled_rows,
)

LearnerTest: TypeAlias = Literal["corrected_t", "5x2cv_t", "5x2cv_f", "mcnemar", "sign", "wilcoxon"]

RANK_TESTS = ("sign", "wilcoxon")
"""These are SciPy's, and so cannot be traced."""


class PairedOutcome(NamedTuple):
    """A test's p-value, and the variances whose intervals go with that test."""

    p_value: PValue
    variances: Variances


def compare_over_splits(
    a: OutOfFold, b: OutOfFold, differences: Array, test: LearnerTest | None, question: Question
) -> Checked[Comparison]:
    """The comparison from several splits, whose scores have these `differences`, A − B."""
    confidence = question.confidence
    alternative = confidence.alternative
    pooled = yield from pooled_rows(a, b)
    mean = a.xp.vecdot(differences, a.proportions)
    is_rank_test = test in RANK_TESTS
    if test is None:
        both = yield from conservative_variances(differences, pooled, a, b)
        p_value, variances = _t_tests(mean, both.widest_first, alternative)
    elif test == "corrected_t":
        corrected = corrected_variance(differences, a.proportions, a.outline.overlap)
        p_value, variances = _t_tests(mean, corrected, alternative)
    elif is_rank_test:
        p_value, variances = _rank_test(a, b, differences, test, alternative)
    else:
        p_value, variances = _five_by_two(differences, test, alternative)
    value = mean[None, None]
    interval = union(pooled, value, variances, alpha_grid(pooled.xp, confidence))
    interval = interval.clipped(value, pooled.range)
    interval = interval.noting(Note.FOLDS_OVERLAP, is_rank_test and a.outline.overlap > 0)
    estimates = (
        (yield from cross_validated_estimate(a, confidence.level)),
        (yield from cross_validated_estimate(b, confidence.level)),
        learner_estimate(interval, confidence, value, pooled, a),
    )
    if test is None:
        p_value = cautious(p_value, interval, alternative)
    return conclude(estimates, interval, p_value, question, test_is_named=test is not None)


def _t_tests(value: Array, variances: Variances, alternative: Alternative) -> PairedOutcome:
    """The largest p-value of the t tests with these variances, under the first one's name."""
    p_values = t_test(Summary(value, variances.std_error, variances.df), alternative)
    return PairedOutcome(PValue.of(namespace(value).max(p_values), variances.method), variances)


def _rank_test(
    a: OutOfFold, b: OutOfFold, differences: Array, test: LearnerTest, alternative: Alternative
) -> PairedOutcome:
    """The sign test or Wilcoxon's (1945) test of independent splits, beside a plain t interval."""
    rank_test = exact.sign_test if test == "sign" else exact.wilcoxon
    result = rank_test(a.scores[0], b.scores[0], alternative=alternative)
    variance = corrected_variance(differences, a.proportions, overlap=0.0)._replace(method="t")
    return PairedOutcome(PValue(result.p_value, result.method_code), variance)


def _five_by_two(differences: Array, test: LearnerTest, alternative: Alternative) -> PairedOutcome:
    """Dietterich's (1998) t test, or Alpaydın's (1999) combined F test."""
    xp = namespace(differences)
    within_rounds = xp.mean((differences[1::2] - differences[::2]) ** 2) / 2
    variance = Variances.of(xp.sqrt(within_rounds), 5, "5x2cv_t")
    if test == "5x2cv_t":  # its numerator is the first split's difference alone
        return _t_tests(differences[0], variance, alternative)
    if alternative != "two-sided":
        raise ValueError("the 5×2cv F test has no one-sided form")
    # The upper tail of F(10, 5) at mean_square / within_rounds, as an incomplete beta function.
    x = ratio(within_rounds, within_rounds + 2 * xp.mean(differences**2), 1.0)
    return PairedOutcome(PValue.of(beta_cdf(2.5, 5, x), "5x2cv_f"), variance)
