"""Make the metric's arrays from each model's columns, and set its options that name labels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

import evalcore as ec
from evalcore.base.types import Array, HostArray
from evalcore.cli.arguments import class_scores
from evalcore.cli.arguments.labels import LabelRules, encode_labels
from evalcore.cli.arguments.metric import with_options
from evalcore.cli.errors import naming_options
from evalcore.inputs.door import Door
from evalcore.metrics.calibration import Calibration
from evalcore.metrics.definition import Features
from evalcore.readers.columns import Column
from evalcore.readers.messages import quoted
from evalcore.readers.parsing import SMALL_INTEGER, as_numbers
from evalcore.readers.table import MetricInputs, ModelRows, Role

OF_POSITIVE_CLASS = ("precision", "recall", "specificity", "npv", "f1")
"""The metrics of labels that need to know which class is positive."""


@dataclass(frozen=True, kw_only=True)
class OfConfidence(Calibration):
    """For models that each bring two columns: whether they were right, and how sure they were."""

    def encode(
        self, door: Door, shared: list[Array], models: list[Array]
    ) -> tuple[list[Features], int]:
        return [Calibration.encode(self, door, [x[:, 0]], [x[:, 1]])[0][0] for x in models], 0


def _distinct(columns: Sequence[Column]) -> list[Column]:
    return list({id(column): column for column in columns}.values())


def _for_each(columns: Sequence[Column], arrays: Sequence[HostArray]) -> list[HostArray]:
    """From an array for each of the `_distinct` columns, give one for each of the columns."""
    by_identity = dict(zip(map(id, _distinct(columns)), arrays, strict=True))
    return [by_identity[id(column)] for column in columns]


def convert_once(
    convert: Callable[[Sequence[Column]], Sequence[HostArray]], columns: Sequence[Column]
) -> list[HostArray]:
    """Convert each model's column. Models in one file have the same one, which is done once."""
    return _for_each(columns, convert(_distinct(columns)))


def _numbers(columns: Sequence[Column]) -> list[HostArray]:
    return convert_once(lambda distinct: list(map(as_numbers, distinct)), columns)


def _integer(word: str | None, option: str) -> int | None:
    if word is None:
        return None
    if not SMALL_INTEGER.fullmatch(word):
        raise ValueError(f"{option} must be an integer for this data, got {quoted(word)}")
    return int(word)


def _from_numbers(
    metric: ec.Metric, truths: Sequence[Column], outputs: Sequence[Column], rules: LabelRules
) -> MetricInputs:
    """Pass on numbers, for the library to interpret."""
    # In these layouts the classes only name the columns, so they may be any text.
    classes: tuple[object, ...] = rules.classes
    if metric.layout not in ("multilabel", "one_hot"):
        classes = tuple(_integer(word, "--classes") for word in rules.classes)
    names_a_column = metric.layout == "one_hot" and rules.positive in rules.classes
    metric = with_options(
        metric,
        positive=rules.positive if names_a_column else _integer(rules.positive, "--positive"),
        ignore_index=_integer(rules.ignored, "--ignore-index"),
        classes=classes or None,
    )
    return MetricInputs(metric, _numbers(truths), _numbers(outputs))


def _from_labels(
    metric: ec.Metric,
    truths: Sequence[Column],
    predictions: Sequence[Column],
    scores: Sequence[Column],
    rules: LabelRules,
) -> MetricInputs:
    """Code the true labels, for models that give `predictions` of labels or else `scores`."""
    distinct_truths = _distinct(truths)
    coded = encode_labels(distinct_truths, _distinct(predictions), rules, metric.checks_labels)
    true_arrays = _for_each(truths, coded.arrays[: len(distinct_truths)])
    outputs = _for_each(predictions, coded.arrays[len(distinct_truths) :]) or _numbers(scores)

    def code(word: str | None) -> int | None:
        return None if word is None else coded.codes[rules.label(word)]

    ignored = code(rules.ignored)
    scores_each_class = outputs[0].ndim > truths[0].cells.ndim
    is_binary = metric.needs != "labels" or metric.name in OF_POSITIVE_CLASS
    lacks_positive = is_binary and not scores_each_class and rules.positive is None
    if lacks_positive and any(np.any((abs(x) > 1) & (x != ignored)) for x in coded.arrays):
        raise ValueError(
            f"{metric.name} needs --positive LABEL, as the labels are not 0/1, ±1 or Boolean; "
            "--ignore-index names a label that marks padding"
        )
    classes = tuple(map(code, rules.classes))
    if rules.reading == "text" and predictions and not classes:
        # The user vouches for every label, so the library is not to question any.
        classes = tuple(code for code in coded.codes.values() if code != ignored)
    metric = with_options(metric, positive=code(rules.positive), ignore_index=ignored)
    if len(classes) > 1:
        metric = metric.with_option("classes", classes)
    return MetricInputs(metric, true_arrays, outputs)


def _from_confidences(
    metric: ec.Metric, labels: MetricInputs, confidences: Sequence[HostArray]
) -> MetricInputs:
    """Give each model two columns for calibration: whether it was right, and its confidence."""
    outputs = []
    for truth, predicted, confidence in zip(
        labels.truths, labels.outputs, confidences, strict=True
    ):
        with naming_options():
            labels.metric(truth, predicted)  # Only for the library's checks of the labels.
        outputs.append(np.column_stack([truth == predicted, confidence]))
    if labels.metric.option("ignore_index") is not None:
        raise ValueError("--ignore-index does not apply to labels with their confidences")
    metric = replace(OfConfidence(**vars(metric)), arguments=None)
    return MetricInputs(metric, labels.truths, outputs)


def metric_inputs(
    models: Sequence[ModelRows], metric: ec.Metric, rules: LabelRules
) -> MetricInputs:
    """Convert each model's truths, predictions and scores to what the metric needs."""

    def columns(role: Role) -> list[Column]:
        return [model.columns[role] for model in models if role in model.columns]

    truths = columns("truth")
    predictions = columns("prediction")
    scores = columns("score")
    if metric.needs == "values":
        return _from_numbers(metric, truths, predictions or scores, rules)
    if metric.name == "ece" and predictions and scores:
        labels = _from_labels(ec.metrics.accuracy(), truths, predictions, [], rules)
        return _from_confidences(metric, labels, _numbers(scores))

    outputs = (predictions or scores) if metric.needs == "labels" else (scores or predictions)
    truth = truths[0]
    matrices = [column for column in outputs if column.cells.ndim > truth.cells.ndim]
    if not matrices and truth.cells.ndim > 1 and truth.words is None:
        return _from_numbers(metric, truths, outputs, rules)  # The layout says what they are.
    classes = {class_scores.classes_of(matrix, truth, rules) for matrix in matrices}
    if len(classes) > 1:
        raise ValueError("the models' matrices differ in their numbers of columns")
    if classes:
        rules = rules._replace(classes=classes.pop())
    if metric.needs != "labels":
        return _from_labels(metric, truths, [], outputs, rules)
    predictions = [
        class_scores.predicted_labels(x, rules.classes) if x.cells.ndim > truth.cells.ndim else x
        for x in outputs
    ]
    return _from_labels(metric, truths, predictions, [], rules)
