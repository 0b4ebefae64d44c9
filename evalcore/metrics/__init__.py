"""Metrics. Each name that `estimate` accepts is a constructor here, which takes its options."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from evalcore.inputs.options import check_choice
from evalcore.metrics.classification import (
    accuracy,
    balanced_accuracy,
    error_rate,
    f1,
    kappa,
    macro_f1,
    mcc,
    npv,
    precision,
    recall,
    specificity,
)
from evalcore.metrics.function import from_function
from evalcore.metrics.metric import Metric
from evalcore.metrics.scoring import (
    average_precision,
    brier,
    ece,
    log_loss,
    mae,
    mean,
    median,
    mse,
    pass_at_k,
    perplexity,
    r2,
    rmse,
    roc_auc,
    top_k_accuracy,
)
from evalcore.metrics.sums import from_sums

__all__ = [
    "NAMED", "Metric", "MetricLike", "accuracy", "average_precision", "balanced_accuracy", "brier",
    "ece", "error_rate", "f1", "from_function", "from_sums", "get", "kappa", "log_loss",
    "macro_f1", "mae", "mcc", "mean", "median", "mse", "npv", "pass_at_k", "perplexity",
    "precision", "r2", "recall", "rmse", "roc_auc", "specificity", "top_k_accuracy",
]  # fmt: skip

MetricLike: TypeAlias = str | Metric | Callable[..., Any]

_CONSTRUCTORS: tuple[Callable[[], Metric], ...] = (
    mean, median, accuracy, error_rate, balanced_accuracy, precision, recall, specificity, npv,
    f1, macro_f1, mcc, kappa, top_k_accuracy, log_loss, brier, ece, perplexity, pass_at_k, mse,
    rmse, mae, r2, roc_auc, average_precision,
)  # fmt: skip

NAMED = {constructor.__name__: constructor() for constructor in _CONSTRUCTORS}


def get(metric: MetricLike) -> Metric:
    """The `Metric` for a name, a `Metric` or a plain function."""
    if isinstance(metric, Metric):
        return metric
    if isinstance(metric, str):
        check_choice(metric, "metric", NAMED)
        return NAMED[metric]
    if not callable(metric):
        raise TypeError(
            f"the first argument must be a metric's name, a Metric or a function, "
            f"got {type(metric).__name__}"
        )
    return metric() if metric in _CONSTRUCTORS else from_function(metric)


def are_several(metric: Any) -> bool:
    return isinstance(metric, list | tuple | Mapping)


def named(
    metric: MetricLike | Sequence[MetricLike] | Mapping[str, MetricLike],
) -> dict[str, Metric]:
    """One metric, or a list or dict of them, by name."""
    given: Any = metric if are_several(metric) else [metric]
    if isinstance(given, Mapping):
        found = {str(name): get(each) for name, each in given.items()}
    else:
        found = {each.name: each for each in map(get, given)}
    if len(found) != len(given) or not found:
        raise ValueError("metric needs one or more with different names; a dict can name them")
    return found
