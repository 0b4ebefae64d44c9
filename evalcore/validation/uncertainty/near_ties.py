"""The allowance for a classifier that, on other data, might predict one class for all rows.

A learner that minimizes errors labels a region by its majority. Where that is a near tie, all
folds of one data set break it alike, and another data set breaks it the other way. Accuracy hardly
moves, but F1 or recall jumps, which no spread of rows or of folds shows. This allowance is our own.
"""

import warnings
from dataclasses import replace

import numpy as np

from evalcore.base.arrays import ratio
from evalcore.base.special import normal_cdf
from evalcore.base.types import Array, HostArray
from evalcore.formulas.summary import critical
from evalcore.inference.limits import Intervals
from evalcore.validation.scoring.out_of_fold import OutOfFold
from evalcore.validation.scoring.traits import can_jump


def toward_constants(interval: Intervals, out_of_fold: OutOfFold, alpha: Array) -> Intervals:
    """Move each limit towards the score of always predicting the commonest or the rarest class.

    It goes as far as the upper confidence limit of the chance that another data set would rank
    the learner and the commonest class the other way by accuracy. That is Φ(critical − |z|), for
    McNemar's (1947) z between the two.
    """
    metric = out_of_fold.metric
    if not can_jump(metric) or out_of_fold.targets.y.ndim > 1:
        return interval
    targets = out_of_fold.targets.take(out_of_fold.rows)
    mass = targets.mass(metric)
    classes, codes = np.unique(targets.y[mass > 0], return_inverse=True)
    totals = np.bincount(codes, mass[mass > 0])
    commonest = classes[totals.argmax()]
    rarest = classes[totals.argmin()]
    is_right = (out_of_fold.outputs[0] == targets.y).astype(float)
    gains = mass * (is_right - (targets.y == commonest))
    by_unit = np.bincount(out_of_fold.rows if targets.groups is None else targets.groups, gains)
    z = ratio(np.abs(by_unit.sum()), float(np.linalg.norm(by_unit)), 0.0)
    chance = normal_cdf(critical(alpha) - z)
    scores = _constant_scores(out_of_fold, targets.y, [commonest, rarest])
    low = interval.low + chance * (np.fmin.reduce(scores) - interval.low)
    high = interval.high + chance * (np.fmax.reduce(scores) - interval.high)
    return interval.widened((np.fmin(low, interval.low), np.fmax(high, interval.high)))


def _constant_scores(out_of_fold: OutOfFold, y: HostArray, labels: list[object]) -> HostArray:
    """The score, on all test rows together, of always predicting each of `labels`."""
    constant = replace(out_of_fold, outputs=np.stack([np.full_like(y, label) for label in labels]))
    one_part = np.zeros_like(out_of_fold.split)
    with warnings.catch_warnings(action="ignore"):  # scikit-learn's, of a class never predicted
        return np.concatenate([constant.by_part(i, one_part) for i in range(len(labels))])
