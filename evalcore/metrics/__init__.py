"""Metrics. Each name that `estimate` accepts is a constructor here, which takes its options."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from evalcore.metrics.classification import (
    accuracy,
    balanced_accuracy,
    error_rate,
    exact_match,
    f1,
    hamming_loss,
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
from evalcore.metrics.names import CONSTRUCTORS, constructor_of
from evalcore.metrics.regression import mae, mse, r2, rmse
from evalcore.metrics.scoring import (
    average_precision,
    brier,
    ece,
    log_loss,
    mean,
    median,
    pass_at_k,
    perplexity,
    roc_auc,
    top_k_accuracy,
)
from evalcore.metrics.sums import from_sums

__all__ = [
    "NAMED", "Metric", "MetricLike", "accuracy", "average_precision", "balanced_accuracy", "brier",
    "constructor_of", "ece", "error_rate", "exact_match", "f1", "from_function", "from_sums",
    "get", "hamming_loss", "kappa", "log_loss", "macro_f1", "mae", "mcc", "mean", "median", "mse",
    "npv", "pass_at_k", "perplexity", "ppv", "precision", "r2", "recall", "rmse", "roc_auc",
    "sensitivity", "specificity", "top_k_accuracy",
]  # fmt: skip

MetricLike: TypeAlias = str | Metric | Callable[..., Any]

NAMED = {name: constructor() for name, constructor in CONSTRUCTORS.items()}

sensitivity = recall
ppv = precision


def get(metric: MetricLike) -> Metric:
    """The `Metric` for a name, a `Metric` or a plain function."""
    if isinstance(metric, Metric):
        return metric
    if isinstance(metric, str):
        return NAMED[metric] if metric in NAMED else constructor_of(metric)()
    if not callable(metric):
        raise TypeError(
            f"the first argument must be a metric's name, a Metric or a function, "
            f"got {type(metric).__name__}"
        )
    return metric() if metric in CONSTRUCTORS.values() else from_function(metric)


def are_several(metric: Any) -> bool:
    return isinstance(metric, list | tuple | Mapping)


def _key(metric: MetricLike) -> str:
    """What a dict of results calls it: another name as the user wrote it, or else its own."""
    return metric if isinstance(metric, str) and metric not in NAMED else get(metric).name


def named(
    metric: MetricLike | Sequence[MetricLike] | Mapping[str, MetricLike],
) -> dict[str, Metric]:
    """One metric, or a list or dict of them, by name."""
    given: Any = metric if are_several(metric) else [metric]
    if isinstance(given, Mapping):
        found = {str(name): get(each) for name, each in given.items()}
    else:
        found = {_key(each): get(each) for each in given}
    if len(found) != len(given) or not found:
        raise ValueError("metric needs one or more with different names; a dict can name them")
    return found
