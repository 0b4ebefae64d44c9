"""Nested cross-validation, which measures how far cross-validation is from the true score.

References:
    Bates, Hastie and Tibshirani, "Cross-validation: what does it estimate and how well does it
    do it?", arXiv:2104.00673.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from evalcore.arrays import ratio
from evalcore.assess.fit import Wanted
from evalcore.assess.methods import of_error
from evalcore.backend import Array, load
from evalcore.inputs.options import tail_of
from evalcore.metrics import Metric
from evalcore.results import Estimate
from evalcore.results.codes import Method
from evalcore.splits import KFold, Plan
from evalcore.splits.pairs import from_pairs
from evalcore.validation import scoring
from evalcore.validation.overlap import each_row_once, rows_df
from evalcore.validation.scoring import Tested
from evalcore.validation.task import USUAL_FOLDS, Task

ROUNDS = 50
"""The default of the authors' own implementation. Few rounds leave the error's estimate noisy."""


class Inner(NamedTuple):
    """What the inner cross-validations show of one metric."""

    means: Array
    """For each outer split, the cross-validated score within its training rows."""
    variance: Array
    """For each round, the variance of a mean of its inner losses if units were independent."""


def plan_for(task: Task, splits: Any, metrics: Sequence[Metric], seeds: int) -> Plan:
    """The outer splits: rounds of k folds, as many as `ROUNDS` if `splits` is only a number."""
    for metric in metrics:
        if not metric.averages_rows:
            raise ValueError(
                f"method='nested' needs a metric that is a mean over the rows, such as 'mse', "
                f"'accuracy' or 'log_loss'; {metric.name} is not known to be one"
            )
    unit = _units(task.truth.groups, task.n)
    if splits is None or isinstance(splits, Integral):
        k = max(min(USUAL_FOLDS, (int(unit.max()) + 1) // 2), 3) if splits is None else int(splits)
        splits = task.usual(KFold(k, repeats=ROUNDS), metrics[0])
    plan = task.plan(splits, metrics[0], seeds)
    k = len(plan) // len(plan.codes)
    if k < 3 or not _are_folds(plan, k):
        raise ValueError(
            "method='nested' needs rounds of 3 or more folds that each have some weight, such as "
            "ec.splits.KFold(10, repeats=50)"
        )
    if unit.max() + 1 < 2 * k:
        raise ValueError("method='nested' needs 2 or more rows, or groups, for each fold")
    return plan


def _are_folds(plan: Plan, k: int) -> bool:
    """Whether each round tests every row once, in `k` splits that train on all the other rows."""
    train, test = plan.sizes()
    rounds = plan.ranges[:, 0]
    if plan.resampled or not np.array_equal(rounds, np.repeat(np.arange(len(plan.codes)), k)):
        return False
    return bool(np.all(train + test == plan.n) and np.all(np.bincount(rounds, test) == plan.n))


def _units(groups: Array | None, n: int) -> Array:
    return np.arange(n) if groups is None else groups


def inner_folds(learner: Any, task: Task, plan: Plan, metrics: Sequence[Metric]) -> list[Inner]:
    """Cross-validate within each split's training rows, on the other folds of its round.

    Leaving out folds i and j serves both of them, so a round takes k (k − 1) / 2 fits.
    """
    k = len(plan) // len(plan.codes)
    pairs = np.array(list(combinations(range(k), 2)))
    rounds = []
    for number in range(len(plan.codes)):
        fold = np.empty(plan.n, int)
        for i in range(k):
            fold[plan.test(number * k + i)] = i
        left_out = ((fold == i) | (fold == j) for i, j in pairs)
        sides = ((np.flatnonzero(~rows), np.flatnonzero(rows)) for rows in left_out)
        inner = from_pairs(sides, np.arange(plan.n))
        runs = scoring.run(learner, [{}], replace(task, rng=task.seed(number)), inner, metrics)
        rounds.append([_of_round(tested, pairs, fold) for tested in runs])
    return [Inner(*map(np.hstack, zip(*each, strict=True))) for each in zip(*rounds, strict=True)]


def _of_round(tested: Tested, pairs: Array, fold: Array) -> Inner:
    split, row, losses, mass = _unit_losses(tested)
    # Of the two folds that a fit left out, one is tested and the other is the outer fold.
    outer = pairs[split].sum(axis=1) - fold[row]
    means = np.bincount(outer, mass * losses) / np.bincount(outer, mass)
    # Each unit occurs k − 1 times, and a mean over the data set has it once.
    variance = _variances(0 * split, losses, mass) * (len(means) - 1)
    return Inner(means, variance)


def _unit_losses(tested: Tested) -> tuple[Array, Array, Array, Array]:
    """For each tested unit of each split: the split, one of its rows, its mean loss and weight."""
    mass = tested.truth.mass(tested.metric)[tested.rows]
    tested = replace(
        tested,
        rows=tested.rows[mass > 0],
        split=tested.split[mass > 0],
        outputs=tested.outputs[:, mass > 0],
    )
    unit = _units(tested.truth.groups, len(tested.truth))[tested.rows]
    keys = tested.split * len(tested.truth) + unit
    _, first, part = np.unique(keys, return_index=True, return_inverse=True)
    losses = tested.by_part(0, part)
    return tested.split[first], tested.rows[first], losses, np.bincount(part, mass[mass > 0])


def _variances(split: Array, losses: Array, mass: Array) -> Array:
    """The jackknife variance of each split's mean loss: s² / n, if the units weigh the same.

    It is 0 for a split of one large group, whose noise then stays in the error.
    """
    count = np.bincount(split)
    shares = mass / np.bincount(split, mass)[split]
    deviations = losses - np.bincount(split, shares * losses)[split]
    influence = ratio(shares * deviations, 1 - shares, 0.0)
    return np.bincount(split, influence**2) * (count - 1) / count


def nested_estimate(tested: Tested, inner: Inner, level: float) -> Estimate:
    """The score of the model of all rows, with the interval of Bates, Hastie and Tibshirani."""
    k = len(tested.plan) // len(tested.plan.codes)
    split, _, losses, mass = _unit_losses(tested)
    # An outer fold's score is a noisy measure of its model's, and the noise is taken off.
    squared_errors = (inner.means - tested.scores[0]) ** 2 - _variances(split, losses, mass)
    # From the (k − 1) / k of the rows that the inner folds had, to all of them.
    mse = tested.shares @ squared_errors * (k - 1) / k
    # The folds are at best independent, and at worst as good as one.
    independent = inner.variance.mean()
    error = np.sqrt(np.clip(mse, independent, k * independent))
    # An inner mean covers the rows of its round that are outside its own fold.
    nested_mean = np.average(inner.means, weights=1 / len(tested.plan.codes) - tested.shares)
    bias = (1 + (k - 2) / k) * (nested_mean - tested.means[0])

    wanted = Wanted(level, "two-sided")
    evidence = each_row_once(tested, tails=np.array([tail_of(*wanted)]))
    value = np.clip(np.full((1, 1), nested_mean - bias), *evidence.range)
    fit = of_error(evidence, value, error, rows_df(evidence), Method.NESTED)
    result = wanted.estimate(
        fit, value, np.asarray(len(tested.truth)), tested.metric.name, evidence.range, ()
    )
    return load("numpy").export(result)
