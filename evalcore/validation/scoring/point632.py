"""The .632 and .632+ bootstrap estimates of a learner's score.

A resample has about 63.2% of the distinct rows, so the out-of-bag score is pessimistic. The
apparent score, of the model of all rows on those same rows, is optimistic. Both estimates blend
the two. `fitted` is always that model's outputs.
"""

import numpy as np

from evalcore.backend import backend_of
from evalcore.base.arrays import as_float, clip, ratio, segment_sum
from evalcore.base.types import Array
from evalcore.shell.fits import is_traced_array
from evalcore.validation.scoring.out_of_fold import OutOfFold

IN_BAG = 0.632
"""1 − 1/e: the chance that a resample has a given row."""
OUT_OF_BAG = 0.368

MOST_SHIFTS = 500
"""How many other rows' predictions each label is paired with, for the no-information score."""


def point632(out_of_fold: OutOfFold, fitted: Array) -> Array:
    """Efron's (1983) blend of the apparent and the out-of-bag score."""
    return OUT_OF_BAG * _apparent(out_of_fold, fitted) + IN_BAG * _out_of_bag(out_of_fold)


def point632_plus(out_of_fold: OutOfFold, fitted: Array) -> Array:
    """Efron and Tibshirani's (1997) blend, which trusts training less the more it overfits."""
    xp = out_of_fold.xp
    apparent = _apparent(out_of_fold, fitted)
    out_of_bag = _out_of_bag(out_of_fold)
    room = _no_information(out_of_fold, fitted) - apparent
    # The relative overfitting rate R: how far the out-of-bag score lies towards no information.
    overfitting = clip(ratio(out_of_bag - apparent, room, 0.0), 0.0, 1.0)
    if out_of_fold.metric.higher_is_better is not None:
        is_worse_than_chance = (room > 0) == out_of_fold.metric.higher_is_better
        overfitting = xp.where(is_worse_than_chance, 0.0, overfitting)
    # It counts as no worse than no information.
    out_of_bag = xp.where(overfitting > 0, apparent + overfitting * room, out_of_bag)
    weight = IN_BAG / (1 - OUT_OF_BAG * overfitting)
    return (1 - weight) * apparent + weight * out_of_bag


def _apparent(out_of_fold: OutOfFold, fitted: Array) -> Array:
    targets = out_of_fold.targets
    return out_of_fold.metric(targets.y, fitted, weights=targets.weights)


def _out_of_bag(out_of_fold: OutOfFold) -> Array:
    """The leave-one-out bootstrap score, or the splits' mean if the metric is no mean of rows."""
    metric = out_of_fold.metric
    if not metric.averages_rows:
        return out_of_fold.means[0]
    rows = out_of_fold.rows
    present = out_of_fold.present
    targets = out_of_fold.targets.take(rows)
    # Each row counts once, however often it was out of the bag.
    ones = out_of_fold.xp.ones(rows.shape) if present is None else as_float(present)
    times = segment_sum(ones, rows, len(out_of_fold.targets))[rows]
    weights = ratio(1.0 if targets.weights is None else targets.weights, times, 0.0)
    return metric(targets.y, out_of_fold.outputs[0, ...], weights=weights, mask=present)


def _no_information(out_of_fold: OutOfFold, fitted: Array) -> Array:
    """The score of every label against every row's prediction, or against a sample of them."""
    xp = out_of_fold.xp
    y = out_of_fold.targets.y
    weights = out_of_fold.targets.weights
    takes_all = weights is None or is_traced_array(weights)
    counted = np.arange(y.shape[0]) if takes_all else np.flatnonzero(np.asarray(weights))
    order = xp.asarray(np.random.default_rng(0).permutation(counted))

    def of_shift(shift: Array) -> Array:
        other = order[(xp.arange(len(counted)) - shift) % len(counted)]
        pair_weights = None if weights is None else weights[order] * weights[other]
        total = as_float(1.0, y) if pair_weights is None else xp.sum(pair_weights)
        score = out_of_fold.metric(y[order], fitted[other], weights=pair_weights)
        return xp.stack([xp.where(total > 0, total * score, 0.0), total])

    sums = xp.sum(backend_of(y).map(of_shift, min(len(counted), MOST_SHIFTS), fitted.size), axis=0)
    return sums[0] / sums[1]
