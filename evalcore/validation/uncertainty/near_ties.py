"""The allowance for a classifier that, on other data, might predict one class for all rows.

A learner that minimizes errors labels a region by its majority. Where that is a near tie, all
folds of one data set break it alike, and another data set breaks it the other way. Accuracy hardly
moves, but F1 or recall jumps, which no spread of rows or of folds shows. This allowance is our own.
"""

import warnings
from dataclasses import replace

import numpy as np

from evalcore.base.arrays import as_float, nan_to, ratio, segment_sum
from evalcore.base.special import normal_cdf
from evalcore.base.types import Array
from evalcore.formulas.summary import critical
from evalcore.inference.limits import Intervals
from evalcore.shell.numbering import factorize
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
    xp = out_of_fold.xp
    targets = out_of_fold.targets
    rows = out_of_fold.rows
    mass = out_of_fold.mass
    codes, classes = factorize(targets.y)
    totals = segment_sum(mass, codes[rows], classes)
    extremes = xp.stack([xp.argmax(totals), xp.argmin(xp.where(totals > 0, totals, np.inf))])
    labels = targets.y[xp.argmax(codes[None, :] == extremes[:, None], axis=1)]
    is_right = as_float(out_of_fold.outputs[0, ...] == targets.y[rows])
    gains = mass * (is_right - as_float(codes[rows] == extremes[0]))
    by_unit = segment_sum(gains, targets.units[rows], targets.most_units)
    z = ratio(xp.abs(xp.sum(by_unit)), xp.sqrt(xp.sum(by_unit**2)), 0.0)
    chance = normal_cdf(critical(alpha) - z)

    scores = _constant_scores(out_of_fold, labels)
    low = interval.low + chance * (xp.min(nan_to(scores, np.inf)) - interval.low)
    high = interval.high + chance * (xp.max(nan_to(scores, -np.inf)) - interval.high)
    return interval.widened((low, high), ~xp.all(xp.isnan(scores)))


def _constant_scores(out_of_fold: OutOfFold, labels: Array) -> Array:
    """The score, on all test rows together, of always predicting each of `labels`."""
    outputs = out_of_fold.xp.broadcast_to(labels[:, None], (2, out_of_fold.rows.shape[0]))
    constant = replace(out_of_fold, outputs=outputs)
    with warnings.catch_warnings(action="ignore"):  # scikit-learn's, of a class never predicted
        return constant.by_part(np.zeros_like(out_of_fold.lengths))[:, 0]
