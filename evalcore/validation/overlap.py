"""Uncertainty of a mean over splits whose training sets share rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evalcore.arrays import ratio
from evalcore.assess.defaults import default
from evalcore.assess.estimate import finish
from evalcore.assess.evidence import Evidence
from evalcore.assess.fit import Fit, Wanted
from evalcore.assess.methods import of_error
from evalcore.assess.study import Study
from evalcore.backend import Array, load
from evalcore.inputs.design import Keywords
from evalcore.inputs.options import tail_of
from evalcore.inputs.samples import host_door
from evalcore.intervals.proportions import critical
from evalcore.metrics.sample import A_MINUS_B, Contrast
from evalcore.resampling.summaries import spread_of
from evalcore.results import Estimate
from evalcore.results.codes import Method
from evalcore.validation import leverage
from evalcore.validation.constants import toward_constants
from evalcore.validation.scoring import Tested, ranks_rows

INFLATION = 3.0
"""How many times the variance of independent rows an unstable learner's folds can have."""


class Spread(NamedTuple):
    std_error: Array
    df: Array
    method: Method


class Spreads(NamedTuple):
    """Two views of the same uncertainty."""

    of_splits: Spread
    of_rows: Spread

    @property
    def widest_first(self) -> list[Spread]:
        """By their intervals at 95%, so that the order does not depend on the level."""
        return sorted(self, key=lambda x: -x.std_error * critical(np.float64(0.025), x.df))


def corrected(scores: Array, shares: Array, overlap: float) -> Spread:
    """Nadeau and Bengio's (2003) standard error, for the mean of `scores` weighted by `shares`."""
    count = len(scores)
    error = 0.0
    if count > 1:
        # The jackknife's influence values, which for equal shares are the scores' deviations.
        deviations = scores - scores[0]
        deviations = deviations - shares @ deviations
        influence = (count - 1) * ratio(shares * deviations, 1 - shares, 0.0)
        error = spread_of(influence) * np.sqrt(1 / count + overlap)
    method = Method.CORRECTED_T if overlap else Method.PAIRED_T
    return Spread(np.float64(error), np.float64(max(count - 1, 1)), method)


def each_row_once(*sides: Tested, tails: Array = None) -> Evidence:
    """Each tested row with its first prediction, as if they were a single test set."""
    one = sides[0]
    door = host_door()
    position = np.arange(len(one.rows))
    first = np.full(len(one.truth), len(one.rows))
    np.minimum.at(first, one.rows, position)
    at = first[one.rows] == position
    truth = one.truth.take(one.rows[at])
    data = truth.y, *(side.outputs[0, at] for side in sides)
    keywords = Keywords(groups=truth.groups, weights=truth.weights)
    study = Study(door, one.metric.rows(door, data, keywords, len(sides)), 1000, one.rng)
    return Evidence(study, tails, A_MINUS_B if len(sides) == 2 else Contrast())


def rows_error(evidence: Evidence, tested: Tested) -> float:
    """The standard error that the mean score would have if all tested rows were independent."""
    smooth = evidence.metric.smooth
    pooled = evidence.std_error[0, 0] if smooth else spread_of(evidence.replicates)[0]
    return float(pooled if evidence.paired else max(pooled, _binomial_error(tested)))


def rows_df(evidence: Evidence) -> Array:
    """Satterthwaite's degrees of freedom for that error, whether a group's rows agree or not.

    The study's own are for rows that are independent. If they agree, as they do when a model errs
    on a whole group, a group's variance grows with the square of its weight.
    """
    if evidence.design.unit is None:
        return evidence.study.df
    shares = evidence.design.mass / evidence.design.mass.sum()
    variances = ratio(shares**2, 1 - shares, 1.0)
    return np.clip(variances.sum() ** 2 / (variances @ variances), 1.0, evidence.study.df)


def _binomial_error(tested: Tested) -> float:
    """For a metric of labels, the error if its effective sample size were the rows' own.

    Korn and Graubard cap the effective size so. A learner that happens to predict one class for
    all rows would otherwise show no variance, though on other data it does not.
    """
    low, high = tested.metric.bounds
    if tested.metric.needs != "labels" or tested.truth.y.ndim > 1 or not np.isfinite(high - low):
        return 0.0
    mass = tested.truth.mass(tested.metric)[np.bincount(tested.rows).nonzero()]
    value = np.clip(tested.means[0], low, high)
    return float(np.sqrt((value - low) * (high - value) * (mass @ mass)) / mass.sum())


def _leverage_error(of_rows: float, df: Array, sides: Sequence[Tested]) -> float:
    """The standard deviation of what the rows' losses have in common; see `leverage`."""
    perfect = leverage.perfect_score(sides[0].metric)
    scores = [(x.in_sample, x.means[0]) for x in sides if x.in_sample is not None]
    if perfect is None or not scores:
        return 0.0
    effect = max(leverage.design_effect(*pair, perfect, sides[0].plan) for pair in scores)
    # The common factor is a χ² variable. Heavier tails than that are single rows' own.
    loss = np.hypot.reduce([abs(held_out - perfect) for _, held_out in scores])
    return float(np.sqrt(effect - 1) * min(of_rows, loss * np.sqrt(2 / (df + 1))))


def _between_rounds(scores: Array, tested: Tested) -> float:
    """The spread of the rounds' means. Rounds of folds test the same rows, so it is the models'.

    By the law of total variance it adds to the rows' own. That matters for a ranking, which
    ignores the scale of the scores, so that a weak model's chance direction counts in full.
    """
    rounds = tested.rounds
    if rounds.max() == 0:
        return 0.0
    means = np.bincount(rounds, tested.shares * scores) / np.bincount(rounds, tested.shares)
    return float(means.std(ddof=1))


def conservative(scores: Array, evidence: Evidence, *sides: Tested) -> Spreads:
    """The corrected t and a multiple of the rows' own variance, of which the wider counts.

    With more than two folds the training sets overlap too much to show how an unstable learner
    varies, so the spread of the scores alone is too small. `scores` are those of one side, or the
    differences of two.
    """
    tested = sides[0]
    df = rows_df(evidence)
    of_splits = corrected(scores, tested.shares, tested.plan.overlap)
    of_rows = rows_error(evidence, tested)
    if not tested.plan.shares_training_rows:
        of_models = _between_rounds(scores, tested) if ranks_rows(tested.metric) else 0.0
        return Spreads(of_splits, Spread(np.hypot(of_rows, of_models), df, of_splits.method))
    common = _leverage_error(of_rows, df, sides)
    return Spreads(
        Spread(np.hypot(of_splits.std_error, common), of_splits.df, Method.CONSERVATIVE_T),
        Spread(np.hypot(of_rows * INFLATION**0.5, common), df, Method.CONSERVATIVE_T),
    )


def union(evidence: Evidence, value: Array, spreads: Sequence[Spread]) -> Fit:
    """The union of the intervals for these `spreads`, with the first one's error and name."""
    perfect = None if evidence.paired else leverage.perfect_score(evidence.metric)
    fit = of_error(evidence, value, *spreads[0])
    for spread in spreads[1:]:
        fit = fit.widened(of_error(evidence, value, *spread).ends)
    if perfect is None or value == perfect or not spreads[0].std_error:
        return fit
    # A loss that comes out low also shows a small spread, so it is taken to be log-normal.
    limits = np.concatenate([_cox(value - perfect, x, evidence.tails) for x in spreads])
    return fit._replace(
        low=perfect + limits.min(axis=0, keepdims=True),
        high=perfect + limits.max(axis=0, keepdims=True),
    )


def _cox(loss: Array, spread: Spread, tails: Array) -> Array:
    """Cox's two limits for the mean of a log-normal `loss`: log(loss) + σ²/2 ± t σ."""
    sigma = spread.std_error / np.abs(loss)
    half_width = critical(tails, spread.df) * sigma
    logs = sigma**2 / 2 + np.concatenate([-half_width, half_width])
    with np.errstate(over="ignore"):
        return loss * np.exp(logs)


def interval_around(value: Array, evidence: Evidence, tested: Tested) -> Fit:
    """For one learner's expected score, of which `value` is an estimate from these splits."""
    spreads = conservative(tested.scores[0], evidence, tested)
    fit = union(evidence, value, spreads.widest_first)
    if not (tested.metric.averages_rows or tested.is_pooled):
        # On small folds a ratio such as R² is biased, as the score of a whole round is not.
        shift = np.mean(tested.by_part(0, tested.rounds[tested.split])) - tested.means[0]
        pooled = np.clip(value + shift, *evidence.range)
        fit = fit.widened(union(evidence, pooled, [spreads.of_rows]).ends)
    return toward_constants(fit, tested, evidence.tails)


def estimate_of(tested: Tested, level: float) -> Estimate:
    """The learner's mean score over the splits, with an interval for its expected score."""
    wanted = Wanted(level, "two-sided")
    evidence = each_row_once(tested, tails=np.array([tail_of(*wanted)]))
    if len(tested.plan) == 1:
        return load("numpy").export(finish(evidence, default(evidence), wanted))
    value = tested.means[:1, None]
    fit = interval_around(value, evidence, tested)
    result = wanted.estimate(
        fit, value, np.asarray(len(tested.truth)), tested.metric.name, evidence.range, ()
    )
    return load("numpy").export(result)
