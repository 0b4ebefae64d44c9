"""The .632 and .632+ bootstrap estimates of a learner's score.

A resample has about 63.2% of the distinct rows, so the out-of-bag score is pessimistic. The
apparent score, of the model of all rows on those same rows, is optimistic. Both estimates blend
the two. `fitted` is always that model's outputs.
"""

import numpy as np

from evalcore.base.types import HostArray
from evalcore.splits import Folds
from evalcore.validation.scoring.out_of_fold import OutOfFold

IN_BAG = 0.632
"""1 − 1/e: the chance that a resample has a given row."""
OUT_OF_BAG = 0.368

MOST_SHIFTS = 500
"""How many other rows' predictions each label is paired with, for the no-information score."""


def is_bootstrap(folds: Folds) -> bool:
    """Whether each split trains on a resample and tests on all the rows that it missed."""
    return folds.resampled and bool(folds.codes.min() >= 0)


def point632(out_of_fold: OutOfFold, fitted: HostArray) -> float:
    """Efron's (1983) blend of the apparent and the out-of-bag score."""
    return OUT_OF_BAG * _apparent(out_of_fold, fitted) + IN_BAG * _out_of_bag(out_of_fold)


def point632_plus(out_of_fold: OutOfFold, fitted: HostArray) -> float:
    """Efron and Tibshirani's (1997) blend, which trusts training less the more it overfits."""
    apparent = _apparent(out_of_fold, fitted)
    out_of_bag = _out_of_bag(out_of_fold)
    room = _no_information(out_of_fold, fitted) - apparent
    higher_is_better = out_of_fold.metric.higher_is_better
    is_worse_than_chance = higher_is_better is not None and (room > 0) == higher_is_better
    # The relative overfitting rate R: how far the out-of-bag score lies towards no information.
    overfitting = 0.0 if room == 0 or is_worse_than_chance else (out_of_bag - apparent) / room
    overfitting = float(np.clip(overfitting, 0, 1))
    if overfitting > 0:  # no worse than no information
        out_of_bag = apparent + overfitting * room
    weight = IN_BAG / (1 - OUT_OF_BAG * overfitting)
    return (1 - weight) * apparent + weight * out_of_bag


def _apparent(out_of_fold: OutOfFold, fitted: HostArray) -> float:
    targets = out_of_fold.targets
    return float(out_of_fold.metric(targets.y, fitted, weights=targets.weights))


def _out_of_bag(out_of_fold: OutOfFold) -> float:
    """The leave-one-out bootstrap score, or the splits' mean if the metric is no mean of rows."""
    metric = out_of_fold.metric
    if not metric.averages_rows:
        return float(out_of_fold.means[0])
    rows = out_of_fold.rows
    targets = out_of_fold.targets.take(rows)
    # Each row counts once, however often it was out of the bag.
    weights = (1.0 if targets.weights is None else targets.weights) / np.bincount(rows)[rows]
    return float(metric(targets.y, out_of_fold.outputs[0], weights=weights))


def _no_information(out_of_fold: OutOfFold, fitted: HostArray) -> float:
    """The score of every label against every row's prediction, or against a sample of them."""
    y = out_of_fold.targets.y
    weights = out_of_fold.targets.weights
    counted = np.arange(len(y)) if weights is None else np.flatnonzero(weights)
    order = np.random.default_rng(0).permutation(counted)
    scores = []
    totals = []
    for shift in range(min(len(order), MOST_SHIFTS)):
        other = np.roll(order, shift)
        pair_weights = None if weights is None else weights[order] * weights[other]
        scores.append(out_of_fold.metric(y[order], fitted[other], weights=pair_weights))
        totals.append(1.0 if pair_weights is None else pair_weights.sum())
    return float(np.average(scores, weights=totals))
