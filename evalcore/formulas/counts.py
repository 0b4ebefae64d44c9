"""Tests of counts: the binomial, McNemar's, Pearson's χ² and Fisher's."""

from math import inf, isqrt
from typing import Literal, TypeAlias

from evalcore.base.arrays import as_float, epsilon, namespace, ratio
from evalcore.base.special import gamma_tail
from evalcore.base.types import Array, Numeric
from evalcore.formulas.binomial import at_least
from evalcore.formulas.p_values import p_value_of, t_test
from evalcore.formulas.summary import Summary
from evalcore.inputs.options import Alternative

McNemar: TypeAlias = Literal["mcnemar_exact", "mcnemar_mid_p", "mcnemar_chi2"]


def sign_test(wins: Array, losses: Array, alternative: Alternative, mid_p: bool = False) -> Array:
    """The binomial test of even odds. `mid_p` counts the observed split half (Lancaster 1961)."""
    xp = namespace(wins, losses)
    n = wins + losses
    k = {"greater": wins, "less": losses}.get(alternative, xp.maximum(wins, losses))
    tail = xp.mean(at_least(xp.stack([k, k + int(mid_p)]), n), axis=0)
    if alternative == "two-sided":
        return xp.where(wins == losses, 1.0, xp.minimum(2 * tail, 1.0))
    return xp.where(n == 0, 1.0, tail)


def mcnemar_test(only_a: Array, only_b: Array, alternative: Alternative, form: McNemar) -> Array:
    """McNemar (1947). Fagerland, Lydersen and Laake (2013) compare the three forms."""
    if form == "mcnemar_chi2":
        return t_test(
            Summary(only_a - only_b, namespace(only_a).sqrt(only_a + only_b)), alternative
        )
    return sign_test(only_a, only_b, alternative, mid_p=form == "mcnemar_mid_p")


def chi2_tail(statistic: Numeric, df: int) -> Array:
    return gamma_tail(df / 2, statistic / 2)


def expected_counts(table: Array) -> Array:
    """What the cells would hold if rows and columns were independent."""
    xp = namespace(table)
    return xp.sum(table, axis=1)[:, None] * (xp.sum(table, axis=0) / xp.sum(table))


def chi2_statistic(observed: Array, expected: Array) -> Array:
    """Pearson (1900)."""
    return namespace(observed).sum(ratio((observed - expected) ** 2, expected, 0.0))


def chi2_test(observed: Array, expected: Array, df: int, alternative: Alternative) -> Array:
    """With one degree of freedom, "greater" asks whether the first cell is too large."""
    xp = namespace(observed)
    statistic = chi2_statistic(observed, expected)
    if df == 1:
        side = xp.sign(xp.reshape(observed - expected, (-1,))[0])
        return p_value_of(side * xp.sqrt(statistic), alternative)
    if alternative != "two-sided":
        raise ValueError(f"a one-sided χ² test needs 1 degree of freedom, and this has {df}")
    return chi2_tail(statistic, df)


def fisher_test(table: Array, smallest_margin: int, alternative: Alternative) -> Array:
    """Fisher's (1935) exact test of a 2 × 2 table, one of whose margins is at most the given one.

    Given the margins, the first cell is hypergeometric. Its probabilities come from the ratios of
    neighbouring ones, in which nothing large cancels.
    """
    xp = namespace(table)
    observed = table[0, 0]
    row = xp.sum(table[0, :])
    column = xp.sum(table[:, 0])
    n = xp.sum(table)
    # By Hoeffding's inequality, no float can hold the probability of a count further from its mean.
    half_width = 20 * isqrt(smallest_margin) + 20
    lowest = xp.maximum(xp.floor(ratio(row, n, 0.0) * column) - half_width, row + column - n)
    k = xp.maximum(lowest, 0.0) + as_float(xp.arange(min(smallest_margin, 2 * half_width) + 1))
    highest = xp.minimum(row, column)
    to_next = ratio((row - k) * (column - k), (k + 1) * (n - row - column + k + 1))
    steps = xp.log(xp.where(k < highest, to_next, 1.0))
    logs = xp.where(k <= highest, xp.cumulative_sum(steps) - steps, -inf)
    terms = xp.exp(logs - xp.max(logs))
    # Two-sided, it adds the tables that are no more likely, with the tolerance that R has.
    own = xp.sum(xp.where(k == observed, terms, 0.0))
    no_likelier = terms <= own * (1 + 1e-7 + 1e3 * epsilon(terms))
    extreme = {"less": k <= observed, "greater": k >= observed}.get(alternative, no_likelier)
    return xp.sum(xp.where(extreme, terms, 0.0)) / xp.sum(terms)
