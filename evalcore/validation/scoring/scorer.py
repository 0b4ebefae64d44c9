"""A metric made ready for one `y`: what it needs of a model, and how it takes that."""

from dataclasses import dataclass, replace
from functools import partial
from inspect import Parameter
from typing import Any

import numpy as np

from evalcore import metrics
from evalcore.base.types import HostArray
from evalcore.inputs.design import Keywords
from evalcore.inputs.labels import Classes, Label
from evalcore.inputs.samples import host_door
from evalcore.metrics import Metric, scikit
from evalcore.metrics.function import Function
from evalcore.metrics.inspection import sign_of_scores
from evalcore.metrics.outputs import Outputs
from evalcore.metrics.ranking import AveragePrecision, Ranking
from evalcore.validation.outputs.spec import PREDICT, SCORE_METHODS, OutputSpec

SIGNS = {-1, 1}


@dataclass(frozen=True)
class Scorer:
    """A metric, and what it needs of each model."""

    metric: Metric
    spec: OutputSpec

    def inputs(self, outputs: HostArray) -> tuple[Metric, HostArray]:
        """The metric, told which class each column is for, and the columns that it takes."""
        metric = self.metric
        spec = self.spec
        if spec.methods == PREDICT or isinstance(metric, Function):
            return metric, outputs
        if spec.per_label:
            is_one_hot = metric.layout == "one_hot" and outputs.shape[-1] > 2
            return _as_they_are(metric) if is_one_hot else metric, outputs
        width = outputs.shape[-1]
        classes = spec.classes if width == len(spec.classes) else tuple(range(width))
        if metric.option("threshold") is None:
            metric = _as_they_are(metric) if width > 2 else metric
            return metric.with_option("classes", classes), outputs
        column = _column_of(metric.option("positive"), classes)
        if not metric.option("from_logits"):
            return metric, outputs[..., column]
        rest = np.logaddexp.reduce(np.delete(outputs, column, axis=-1), axis=-1)
        return metric, outputs[..., column] - rest


def _as_they_are(metric: Metric) -> Metric:
    """Unless told otherwise, rank by each class's own column, as scikit-learn's scorers do."""
    undecided = isinstance(metric, Ranking) and metric.option("from_logits") is None
    return metric.with_option("from_logits", False) if undecided else metric


def _column_of(positive: Label | None, classes: Classes) -> int:
    if positive is None and 1 not in classes:
        raise ValueError(f"threshold= on labels such as {classes[0]!r} needs positive=")
    if positive is not None and positive not in classes:
        raise ValueError(f"the positive class {positive!r} is not one of y's, {classes[:10]}")
    return classes.index(1 if positive is None else positive)


def _for_function(metric: Function, spec: OutputSpec) -> Scorer:
    """One score for two classes, else all the columns, as scikit-learn's functions take them."""
    function = metric.function
    labels = scikit.parameters_of(function).get("labels")
    if scikit.is_scikit_metric(function) and labels is not None and labels.default is None:
        # Without them it would fail on a fold or a resample that lacks a class.
        metric = replace(metric, function=partial(function, labels=list(spec.classes)))
    if len(spec.classes) == 2:
        positive = scikit.positive_of(function)
        column = 1 if positive is None else _column_of(positive, spec.classes)
        spec = replace(spec, column=column)
    return Scorer(metric, spec)


def scorer_for(metric: Metric, y: HostArray) -> Scorer:
    """Check `y` before any fit, and settle what `metric` needs of the models."""
    if y.ndim == 1 and isinstance(metric, Outputs):  # a single column of targets
        metric = replace(metric.single, layout=None)
    if isinstance(metric, Function):
        _check_arguments(metric)
    elif metric.needs != "values":
        check_labels(metric, y, y)
    elif metric.arguments is not None and (y.ndim > 1 or len(metric.arguments) != 2):
        metric.rows(host_door(), (y, y), Keywords())
    if metric.needs == "values":
        return Scorer(metric, OutputSpec(PREDICT, y.ndim, ambiguity=_ambiguity(metric)))
    per_label = metric.layout in ("multilabel", "one_hot") or (
        isinstance(metric, Function) and y.ndim == 2
    )
    found = tuple(np.unique(y).tolist())
    is_ours = not isinstance(metric, Function) or scikit.is_scikit_metric(metric.function)
    refuses_signs = is_ours and not set(found) <= SIGNS
    if metric.needs == "labels":
        if not per_label and metric.option("classes") is None and len(found) > 1:
            # The checks on undeclared labels have run once; a fold must not trip them by chance.
            metric = metric.with_option("classes", found)
        one_hot = metric.layout == "one_hot"
        return Scorer(
            metric,
            OutputSpec(PREDICT, y.ndim, one_hot=one_hot, refuses_outlier_detectors=refuses_signs),
        )
    classes = tuple(label for label in found if label != metric.ignore_index)
    if per_label:
        classes = (0, 1) if set(classes) <= {0, 1} else classes
    elif metric.option("classes") is not None:
        classes = metric.option("classes")
    else:
        _check_positive(metric, classes)
    methods = _methods(metric, per_label or len(classes) == 2)
    spec = OutputSpec(methods, y.ndim, classes, per_label, refuses_outlier_detectors=refuses_signs)
    if isinstance(metric, Function) and not per_label:
        return _for_function(metric, spec)
    return Scorer(metric, spec)


def _methods(metric: Metric, is_binary: bool) -> tuple[str, ...]:
    if isinstance(metric, Function) and metric.methods is not None:
        return metric.methods
    if metric.option("from_logits"):
        return ("decision_function",)
    if metric.needs == "probabilities" or metric.option("threshold") is not None:
        return ("predict_proba",)
    return SCORE_METHODS if is_binary else SCORE_METHODS[::-1]


def check_labels(metric: Metric, truth: HostArray, labels: HostArray) -> None:
    """Raise what a metric of labels would raise on a model that predicts these `labels`."""
    if metric.checks_labels and metric.layout != "one_hot":  # whose truth may be soft labels
        accuracy = metrics.accuracy(
            layout=metric.layout if truth.ndim > 1 else None,
            ignore_index=metric.ignore_index,
            classes=metric.option("classes"),
        )
        accuracy.rows(host_door(), (truth, labels), Keywords())


def _check_positive(metric: Metric, classes: Classes) -> None:
    is_plain = set(classes) <= {0, 1} or set(classes) <= SIGNS
    unnamed = isinstance(metric, AveragePrecision) and metric.option("positive") is None
    if unnamed and len(classes) == 2 and not is_plain:
        raise ValueError(
            f"{metric.name} differs with the positive class; pass positive={classes[0]!r} or "
            f"positive={classes[1]!r}"
        )


def _check_arguments(metric: Function) -> None:
    parameters: Any = scikit.parameters_of(metric.function).values()
    required = [
        each.name
        for each in parameters
        if each.default is Parameter.empty
        and each.kind in (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
        and each.name != metric.weights_keyword
    ]
    if len(required) > 2:
        raise TypeError(
            f"{metric.name} takes ({', '.join(required)}), but a metric gets the truth and a "
            "model's output, never the model or its features; see ec.metrics.from_function"
        )


def _ambiguity(metric: Metric) -> str | None:
    if not isinstance(metric, Function) or metric.is_declared:
        return None
    sign = sign_of_scores(metric.function)
    if sign is None:
        return None
    return (
        f"the function {metric.name!r} may be meant for the model's labels or for its scores: "
        f'{sign}. Say which, with ec.metrics.from_function(f, needs="labels"), needs="scores" or '
        'needs="probabilities"'
    )
