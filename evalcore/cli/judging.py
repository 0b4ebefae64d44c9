"""From each model's columns to a metric, with its options, and its arrays."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

import evalcore as ec
from evalcore.backend import Array
from evalcore.cli import labels, values
from evalcore.cli.labels import LabelRules
from evalcore.cli.messages import naming_options, quoted
from evalcore.cli.metrics import with_options
from evalcore.cli.sources import Source
from evalcore.cli.values import Column
from evalcore.inputs.door import Door
from evalcore.metrics.calibration import Calibration
from evalcore.metrics.definition import Features

OF_ONE_CLASS = ("precision", "recall", "specificity", "npv", "f1")


@dataclass(frozen=True, kw_only=True)
class OfConfidence(Calibration):
    """For models that each bring two columns: whether they were right, and how sure they were."""

    def encode(
        self, door: Door, shared: list[Array], models: list[Array]
    ) -> tuple[list[Features], int]:
        return [Calibration.encode(self, door, [x[:, 0]], [x[:, 1]])[0][0] for x in models], 0


class Judged(NamedTuple):
    """A metric, and for each model the truth, if there is one, and its own array."""

    metric: ec.Metric
    truths: list[Array]
    models: list[Array]


def _distinct(columns: list[Column]) -> list[Column]:
    return list({id(column): column for column in columns}.values())


def once_each(convert: Callable[[list[Column]], list[Array]], columns: list[Column]) -> list[Array]:
    """Models in one file share columns, which need converting only once."""
    distinct = _distinct(columns)
    arrays = dict(zip(map(id, distinct), convert(distinct), strict=True))
    return [arrays[id(column)] for column in columns]


def _numbers(columns: list[Column]) -> list[Array]:
    return once_each(lambda distinct: list(map(values.numbers, distinct)), columns)


def _integer(word: str | None, option: str) -> int | None:
    if word is not None and not labels.SMALL_INTEGER.fullmatch(word):
        raise ValueError(f"{option} must be an integer for this data, got {quoted(word)}")
    return None if word is None else int(word)


def _of_numbers(
    metric: ec.Metric, truths: list[Column], own: list[Column], rules: LabelRules
) -> Judged:
    """For the library to read as they are."""
    by_column = metric.layout in ("multilabel", "one_hot")
    classes = rules.classes if by_column else tuple(_integer(x, "--classes") for x in rules.classes)
    by_name = metric.layout == "one_hot" and rules.positive in rules.classes
    metric = with_options(
        metric,
        positive=rules.positive if by_name else _integer(rules.positive, "--positive"),
        ignore_index=_integer(rules.ignored, "--ignore-index"),
        classes=classes or None,
    )
    return Judged(metric, _numbers(truths), _numbers(own))


def _classes_of_columns(truth: Column, matrix: Column, rules: LabelRules) -> tuple[str, ...]:
    """The label of each column of class scores."""
    width = matrix.cells.shape[-1]
    if matrix.words is not None:
        raise ValueError(f"{matrix.place} must hold a number for each class, not text")
    if rules.classes:
        if len(rules.classes) != width:
            raise ValueError(
                f"--classes names {len(rules.classes)}, but {matrix.place} has {width} columns"
            )
        return rules.classes
    if matrix.cells.dtype.kind in "biu" and not np.all(matrix.cells.sum(axis=-1) == 1):
        raise ValueError(
            f"{matrix.place} holds integers, which could be several labels for each row or a "
            "score for each class. For scores, name the columns' labels with --classes; "
            "for labels, save each column as a file"
        )
    numbered = tuple(map(str, range(width)))
    found = set(map(rules.label, truth.spelled()[1])) - {rules.label(rules.ignored or "")}
    outside = sorted(found - set(numbered))
    if outside or "0" not in found:
        reason = f"has the label {quoted(outside[0])}" if outside else "has no label 0"
        raise ValueError(
            f"{truth.place} {reason}, so the {width} columns of {matrix.place} may not stand for "
            f"0 to {width - 1}. Name their labels in order with --classes A,B,..., or pass "
            f"--classes {width} if they do; --ignore-index names a label that marks padding"
        )
    return numbered


def _likeliest(matrix: Column, classes: tuple[str, ...]) -> Column:
    if np.isneginf(matrix.cells).all(axis=-1).any():
        raise ValueError(f"{matrix.place} has a row with no finite score")
    rounded = np.all((matrix.cells == 0) | (matrix.cells == 1))
    if rounded and np.any(matrix.cells.sum(axis=-1) != 1):
        raise ValueError(f"{matrix.place} holds 0 and 1, so it must mark one class in each row")
    return Column(matrix.place, matrix.cells.argmax(axis=-1), list(classes))


def _of_labels(
    metric: ec.Metric,
    truths: list[Column],
    predictions: list[Column],
    scores: list[Column],
    rules: LabelRules,
) -> Judged:
    """The models bring `predictions`, which are labels, or else `scores`."""
    distinct = _distinct(truths)
    coded = labels.encode(distinct, _distinct(predictions), rules, metric.checks_labels)
    arrays = dict(zip(map(id, distinct + _distinct(predictions)), coded.arrays, strict=True))
    models = [arrays[id(x)] for x in predictions] or _numbers(scores)

    def code(word: str | None) -> int | None:
        return None if word is None else coded.codes[rules.label(word)]

    ignored = code(rules.ignored)
    by_class = models[0].ndim > truths[0].cells.ndim
    binary = not by_class and (metric.needs != "labels" or metric.name in OF_ONE_CLASS)
    if (
        binary
        and rules.positive is None
        and any(np.any((abs(x) > 1) & (x != ignored)) for x in coded.arrays)
    ):
        raise ValueError(
            f"{metric.name} needs --positive LABEL, as the labels are not 0/1, ±1 or Boolean; "
            "--ignore-index names a label that marks padding"
        )
    declared = tuple(map(code, rules.classes))
    if rules.reading == "text" and predictions and not declared:  # the user vouches for them
        declared = tuple(code for code in coded.codes.values() if code != ignored)
    metric = with_options(metric, positive=code(rules.positive), ignore_index=ignored)
    if len(declared) > 1:
        metric = metric.with_option("classes", declared)
    return Judged(metric, [arrays[id(x)] for x in truths], models)


def _of_confidences(metric: ec.Metric, labelled: Judged, confidences: list[Array]) -> Judged:
    """Is the model as often right as it says?"""
    models = []
    for truth, prediction, p in zip(labelled.truths, labelled.models, confidences, strict=True):
        with naming_options():
            labelled.metric(truth, prediction)  # for the library's checks of the labels
        models.append(np.c_[truth == prediction, p])
    if labelled.metric.option("ignore_index") is not None:
        raise ValueError("--ignore-index does not apply to labels with their confidences")
    return Judged(replace(OfConfidence(**vars(metric)), arguments=None), labelled.truths, models)


def judge(sources: list[Source], metric: ec.Metric, rules: LabelRules) -> Judged:
    truths, predictions, scores = (
        [s.columns[role] for s in sources if role in s.columns]
        for role in ("truth", "prediction", "score")
    )
    if metric.needs == "values":
        return _of_numbers(metric, truths, predictions or scores, rules)
    if metric.name == "ece" and predictions and scores:
        labelled = _of_labels(ec.metrics.accuracy(), truths, predictions, [], rules)
        return _of_confidences(metric, labelled, _numbers(scores))
    own = (predictions or scores) if metric.needs == "labels" else (scores or predictions)
    truth = truths[0]
    matrices = [column for column in own if column.cells.ndim > truth.cells.ndim]
    if not matrices and truth.cells.ndim > 1 and truth.words is None:
        return _of_numbers(metric, truths, own, rules)
    named = {_classes_of_columns(truth, matrix, rules) for matrix in matrices}
    if len(named) > 1:
        raise ValueError("the models' matrices differ in their numbers of columns")
    rules = rules._replace(classes=next(iter(named), rules.classes))
    if metric.needs != "labels":
        return _of_labels(metric, truths, [], own, rules)
    own = [_likeliest(x, rules.classes) if x.cells.ndim > truth.cells.ndim else x for x in own]
    return _of_labels(metric, truths, own, [], rules)
