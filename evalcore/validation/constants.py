"""The allowance for a classifier that, on other data, might predict one class for all rows.

A learner that minimizes errors labels a region by its majority. Where that is a near tie, all
folds of one data set break it alike, and another data set breaks it the other way. Accuracy hardly
moves, but F1 or recall jumps, which no spread of rows or of folds shows.
"""

import warnings
from dataclasses import replace

import numpy as np

from evalcore.arrays import ratio
from evalcore.assess.fit import Fit
from evalcore.backend import Array, load
from evalcore.intervals.proportions import critical
from evalcore.metrics import Metric, scikit
from evalcore.metrics.function import Function
from evalcore.validation.scoring import Tested


def _can_jump(metric: Metric) -> bool:
    """Whether it is a known metric of labels, other than the share of right or wrong ones."""
    if metric.needs != "labels" or metric.averages_rows:
        return False
    if not isinstance(metric, Function):
        return True
    if not scikit.is_scikit_metric(metric.function):
        return False
    name = scikit.innermost(metric.function).__name__
    return name not in ("accuracy_score", "zero_one_loss", "hamming_loss")


def toward_constants(fit: Fit, tested: Tested, tails: Array) -> Fit:
    """Each end moves towards the score of always predicting the commonest or the rarest class.

    It goes as far as the upper confidence limit of the chance that another data set would rank
    the learner and the commonest class the other way by accuracy: Φ(critical − |McNemar's z|).
    """
    metric = tested.metric
    if not _can_jump(metric) or tested.truth.y.ndim > 1:
        return fit
    truth = tested.truth.take(tested.rows)
    mass = truth.mass(metric)
    classes, codes = np.unique(truth.y[mass > 0], return_inverse=True)
    totals = np.bincount(codes, mass[mass > 0])
    commonest, rarest = classes[totals.argmax()], classes[totals.argmin()]
    gains = mass * ((tested.outputs[0] == truth.y) * 1.0 - (truth.y == commonest))
    by_unit = np.bincount(tested.rows if truth.groups is None else truth.groups, gains)
    z = ratio(np.abs(by_unit.sum()), np.linalg.norm(by_unit), 0.0)
    chance = load("numpy").normal_cdf(critical(tails) - z)
    outputs = np.stack([np.full_like(truth.y, label) for label in (commonest, rarest)])
    constants = replace(tested, outputs=outputs)
    with warnings.catch_warnings(action="ignore"):  # scikit-learn's, of a class never predicted
        scores = np.concatenate([constants.by_part(i, 0 * tested.split) for i in (0, 1)])
    low = fit.low + chance * (np.fmin.reduce(scores) - fit.low)
    high = fit.high + chance * (np.fmax.reduce(scores) - fit.high)
    return fit.widened((np.fmin(low, fit.low), np.fmax(high, fit.high)))
