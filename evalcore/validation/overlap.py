"""Uncertainty of a mean over splits whose training sets share rows."""

from typing import NamedTuple

import numpy as np

from evalcore.assess.defaults import default
from evalcore.assess.estimate import finish
from evalcore.assess.evidence import Evidence
from evalcore.assess.fit import Wanted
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
from evalcore.splits import Plan
from evalcore.validation.scoring import Tested

INFLATION = 3.0
"""How many times the variance of independent rows an unstable learner's folds can have."""


class Spread(NamedTuple):
    std_error: Array
    df: Array
    method: Method


def are_independent(plan: Plan) -> bool:
    """Whether no row is in two splits."""
    if len(plan.codes) > 1:
        return False
    spans = np.sort(
        np.c_[plan.ranges[:, [1, 3]].min(axis=1), plan.ranges[:, [2, 4]].max(axis=1)], axis=0
    )
    return bool(np.all(spans[1:, 0] >= spans[:-1, 1]))


def overlap_of(plan: Plan) -> float:
    """Nadeau and Bengio's term: the test set's size over the training set's."""
    train, test = plan.sizes()
    return 0.0 if are_independent(plan) else float(test.mean() / train.mean())


def corrected(scores: Array, overlap: float) -> Spread:
    error = spread_of(scores) * np.sqrt(1 / len(scores) + overlap) if len(scores) > 1 else 0.0
    method = Method.CORRECTED_T if overlap else Method.PAIRED_T
    return Spread(np.float64(error), np.float64(max(len(scores) - 1, 1)), method)


def first_round(*sides: Tested, tails: Array = None) -> Evidence:
    """One round's test rows, as if they were a single test set."""
    one, door = sides[0], host_door()
    at = one.plan.ranges[one.split, 0] == one.plan.ranges[0, 0]
    truth = one.truth.take(one.rows[at])
    data = truth.y, *(side.outputs[0, at] for side in sides)
    keywords = Keywords(groups=truth.groups, weights=truth.weights)
    study = Study(door, one.metric.rows(door, data, keywords, len(sides)), 1000, one.rng)
    return Evidence(study, tails, A_MINUS_B if len(sides) == 2 else Contrast())


def conservative(scores: Array, evidence: Evidence, tested: Tested) -> Spread:
    """The corrected t, or a multiple of the rows' own variance if that is larger.

    With more than two folds the training sets overlap too much to show how an unstable learner
    varies, so the spread of the scores alone is too small.
    """
    overlap = overlap_of(tested.plan)
    of_splits = corrected(scores, overlap)
    pooled = (
        evidence.std_error[0, 0] if evidence.metric.smooth else spread_of(evidence.replicates)[0]
    )
    share = float(evidence.design.rows) / np.count_nonzero(np.bincount(tested.rows))
    halves = not 0 < overlap < 0.9
    of_rows = Spread(
        pooled * np.sqrt(share * (1 if halves else INFLATION)),
        evidence.study.df,
        Method.CONSERVATIVE_T,
    )
    wider = max(
        of_splits,
        of_rows,
        key=lambda spread: spread.std_error * critical(np.float64(0.025), spread.df),
    )
    return wider._replace(method=of_splits.method if halves else Method.CONSERVATIVE_T)


def estimate_of(tested: Tested, level: float) -> Estimate:
    """The learner's mean score over the splits, with an interval for its expected score."""
    wanted = Wanted(level, "two-sided")
    scores, tails = tested.scores[0], np.array([tail_of(*wanted)])
    evidence = first_round(tested, tails=tails)
    value = np.full((1, 1), scores.mean())
    if len(tested.plan) == 1:
        return load("numpy").export(finish(evidence, default(evidence), wanted))
    fit = of_error(evidence, value, *conservative(scores, evidence, tested))
    result = wanted.estimate(
        fit, value, np.asarray(len(tested.truth)), tested.metric.name, evidence.range, ()
    )
    return load("numpy").export(result)
