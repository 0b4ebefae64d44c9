"""Test whether two learners' expected scores differ, from their scores on the same splits."""

from typing import Literal, TypeAlias

import numpy as np

from evalcore import exact
from evalcore.assess.fit import Wanted
from evalcore.assess.verdict import cautious, conclude
from evalcore.backend import load
from evalcore.base.types import HostArray
from evalcore.inputs.options import Alternative
from evalcore.results import Comparison
from evalcore.results.codes import Method, Note
from evalcore.tails import Outcome, outcome, p_value_of, standardized
from evalcore.validation.scoring.out_of_fold import OutOfFold
from evalcore.validation.uncertainty.interval import cross_validated_estimate, union
from evalcore.validation.uncertainty.variance import (
    VarianceEstimate,
    conservative_variances,
    corrected_variance,
    pooled_rows,
)

LearnerTest: TypeAlias = Literal["corrected_t", "5x2cv_t", "5x2cv_f", "mcnemar", "sign", "wilcoxon"]


def compare_over_splits(
    a: OutOfFold,
    b: OutOfFold,
    differences: HostArray,
    test: LearnerTest | None,
    wanted: Wanted,
    tails: HostArray,
    direction: bool | None,
    margin: float | None,
) -> Comparison:
    """The comparison from several splits, whose scores have these `differences`, A − B."""
    pooled = pooled_rows(a, b, tails=tails)
    value = np.full((1, 1), differences @ a.proportions)
    alternative = wanted.alternative
    is_rank_test = test in ("sign", "wilcoxon")
    if test in ("5x2cv_t", "5x2cv_f"):
        variance, result = _five_by_two(differences, test, alternative)
        variances = [variance]
    elif is_rank_test:
        variances = [corrected_variance(differences, a.proportions, 0.0)._replace(method=Method.T)]
        rank_test = exact.sign_test if test == "sign" else exact.wilcoxon
        ranked = rank_test(a.scores[0], b.scores[0], alternative=alternative)
        result = Outcome(ranked.p_value, ranked.method_code)
    else:
        if test == "corrected_t":
            variances = [corrected_variance(differences, a.proportions, a.folds.overlap)]
        else:
            variances = conservative_variances(differences, pooled, a, b).widest_first
        p_values = [
            p_value_of(standardized(value[0, 0], x.std_error), alternative, x.df) for x in variances
        ]
        result = outcome(np.max(p_values), variances[0].method)
    fit = union(pooled, value, variances).held(value, pooled.range)
    fit = fit.noting(Note.FOLDS_OVERLAP, is_rank_test and not a.folds.is_disjoint)
    name = f"difference in {a.metric.name}"
    difference = wanted.estimate(fit, value, np.asarray(len(a.targets)), name, pooled.range, ())
    of_a = cross_validated_estimate(a, wanted.level)
    of_b = cross_validated_estimate(b, wanted.level)
    if test is None:
        result = cautious(result, fit, alternative)
    estimates = (of_a, of_b, difference)
    return conclude(estimates, fit, result, wanted, direction, margin, named=test is not None)


def _five_by_two(
    differences: HostArray, test: LearnerTest, alternative: Alternative
) -> tuple[VarianceEstimate, Outcome]:
    """Dietterich's (1998) t test, or Alpaydın's (1999) combined F test."""
    within_rounds = np.mean(np.diff(differences.reshape(5, 2)) ** 2) / 2
    variance = VarianceEstimate(np.sqrt(within_rounds), np.float64(5), Method.FIVE_BY_TWO_T)
    if test == "5x2cv_t":  # its numerator is the first split's difference alone
        t = standardized(differences[0], variance.std_error)
        return variance, outcome(p_value_of(t, alternative, variance.df), Method.FIVE_BY_TWO_T)
    if alternative != "two-sided":
        raise ValueError("the 5×2cv F test has no one-sided form")
    # The upper tail of F(10, 5) at mean_square / within_rounds, as an incomplete beta function.
    mean_square = np.mean(differences**2)
    x = within_rounds / (within_rounds + 2 * mean_square) if mean_square else 1.0
    return variance, outcome(load("numpy").beta_cdf(2.5, 5, x), Method.FIVE_BY_TWO_F)
