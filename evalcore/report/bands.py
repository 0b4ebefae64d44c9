"""ROC and precision-recall curves on a fixed grid, as metrics with a value for each point."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from evalcore import metrics
from evalcore.assess.bootstrap import bootstrap
from evalcore.backend import Array
from evalcore.inputs.labels import Label
from evalcore.metrics.definition import Context
from evalcore.metrics.ranking import AveragePrecision, RocAuc
from evalcore.results import Estimate

GRID = np.linspace(0, 1, 201)
RESAMPLES = 1000


def _by_resample(curve: Any, sums: Array, tied: Array) -> Array:
    if len(tied) > 1:
        raise ValueError("a curve needs one score for each row, or positive= to pick a column")
    negatives, positives = sums.reshape(2, tied.shape[1], -1)
    both = zip(negatives.T, positives.T, strict=True)
    return np.transpose(
        [curve(*pair) if all(map(np.any, pair)) else np.nan * GRID for pair in both]
    )


@dataclass(frozen=True, kw_only=True)
class TruePositiveRates(RocAuc):
    has_gradient = smooth = False

    def formula(self, sums: Array, context: Context) -> Array:
        def curve(negatives: Array, positives: Array) -> Array:
            # From the top a level rises and then runs level, or if it is tied does both at once.
            passed = np.cumsum(negatives[::-1])
            corners = np.c_[passed - (negatives * (1 - context[0]))[::-1], passed].ravel()
            found = np.repeat(np.cumsum(positives[::-1]), 2)
            return np.interp(GRID, np.r_[0, corners] / passed[-1], np.r_[0, found] / found[-1])

        return _by_resample(curve, sums, context)


@dataclass(frozen=True, kw_only=True)
class Precisions(AveragePrecision):
    has_gradient = smooth = False

    def formula(self, sums: Array, context: Context) -> Array:
        def curve(negatives: Array, positives: Array) -> Array:
            found, flagged = np.cumsum(positives), np.cumsum(positives + negatives)
            at = np.searchsorted(found / found[-1], np.maximum(GRID, 1e-12))
            return found[at] / flagged[at]

        return _by_resample(curve, sums, context)


def band(
    kind: str, truth: Any, scores: Any, positive: Label | None, groups: Any, level: float
) -> tuple[Array, Estimate]:
    metric = (TruePositiveRates if kind == "roc" else Precisions)(
        **vars(metrics.roc_auc(positive=positive))
    )
    resampled = bootstrap(
        metric, truth, scores, groups=groups, resamples=RESAMPLES, backend="numpy"
    )
    return GRID, resampled.interval("percentile", level=level)
