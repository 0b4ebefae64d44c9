"""The variance that a learner adds to a loss by fitting its training rows closely.

The out-of-fold residuals of least squares with p coefficients are all functions of the same n − p
free residuals. So their mean square has the relative variance 2 / (n − p) of a χ² variable, and
not 2 / n. No spread of rows or of folds shows that common factor, but the training loss does.
"""

from math import inf, isfinite
from typing import NamedTuple

import numpy as np

from evalcore.metrics import Metric, scikit
from evalcore.metrics.function import Function
from evalcore.splits import Plan
from evalcore.validation.task import USUAL_FOLDS


class InSample(NamedTuple):
    """A learner's score on rows that it was fitted to, and how many features those have."""

    score: float
    features: int


def perfect_score(metric: Metric) -> float | None:
    """The best value of a metric that has no worst one, such as 0 for MSE and 1 for R²."""
    low, high = metric.bounds
    if isfinite(low) != isfinite(high):
        is_loss = metric.higher_is_better in (None, isfinite(high))
        return (low if isfinite(low) else high) if is_loss else None
    if metric.bounds != (-inf, inf) or not isinstance(metric, Function):
        return None
    if not scikit.is_scikit_metric(metric.function):
        return None
    function = scikit.innermost(metric.function)
    name = function.__name__
    if not (function.__module__.endswith("._regression") or "log_loss" in name or "hinge" in name):
        return None
    sign = metric.function.sign if isinstance(metric.function, scikit.Signed) else 1
    return sign * float(name.endswith("_score"))


def matters(metric: Metric, plan: Plan) -> bool:
    """Whether the interval of `metric` on these splits has to allow for leverage."""
    return perfect_score(metric) is not None and plan.shares_training_rows


def design_effect(in_sample: InSample, held_out: float, perfect: float, plan: Plan) -> float:
    """n / (n − p), where the two scores bound the effective number of coefficients p.

    On m training rows, the ratio of training to test loss is (1 − p/m)² for squared errors
    (Craven and Wahba's generalized cross-validation), and 1 − p/m for absolute ones. So one less
    the ratio is at least the leverage p/m. A learner that interpolates k folds gets the design
    effect k of folds that are fully dependent.

    A full tree interpolates too, and its leave-one-out score is not as vague as one row's. So the
    effect passes that of the usual number of folds only as far as it would for least squares on
    these features, which is n / |n − features| on either side of n.
    """
    if held_out == perfect:
        return 1.0
    loss_ratio = np.nan_to_num((in_sample.score - perfect) / (held_out - perfect), nan=0.0)
    leverage = 1 - np.clip(loss_ratio, 0, 1)
    most = max(USUAL_FOLDS, plan.n / max(abs(plan.n - 1 - in_sample.features), 1))
    return float(min(1 / (1 - leverage / (1 + plan.overlap)), most))
