"""Properties of a metric that decide how it is cross-validated."""

from math import inf, isfinite

from evalcore.metrics import Metric, scikit
from evalcore.metrics.function import Function
from evalcore.metrics.ranking import Ranking
from evalcore.splits import Folds


def ranks_rows(metric: Metric) -> bool:
    """Whether only the order of the scores matters to `metric`."""
    if isinstance(metric, Function):
        name = getattr(scikit.innermost(metric.function), "__name__", "")
        return name in ("roc_auc_score", "average_precision_score")
    return isinstance(metric, Ranking)


def perfect_score(metric: Metric) -> float | None:
    """The best value of a metric that has no worst one, such as 0 for MSE and 1 for R²."""
    low, high = metric.bounds
    if isfinite(low) != isfinite(high):
        is_loss = metric.higher_is_better in (None, isfinite(high))
        finite_bound = low if isfinite(low) else high
        return finite_bound if is_loss else None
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


def needs_in_sample_score(metric: Metric, folds: Folds) -> bool:
    """Whether the interval has to allow for leverage, which only the training loss shows."""
    return perfect_score(metric) is not None and folds.shares_training_rows


def can_jump(metric: Metric) -> bool:
    """Whether it is a known metric of labels, other than the proportion of right or wrong ones."""
    if metric.needs != "labels" or metric.averages_rows:
        return False
    if not isinstance(metric, Function):
        return True
    if not scikit.is_scikit_metric(metric.function):
        return False
    name = scikit.innermost(metric.function).__name__
    return name not in ("accuracy_score", "zero_one_loss", "hamming_loss")
