"""Put a model's columns of scores in the order of the classes that a metric expects.

A model's columns follow its own `classes_`, which may lack a class that its training rows lacked.
"""

import numpy as np

from evalcore.base.types import ArrayLike, HostArray
from evalcore.inputs.alignment import check_column_order, column_names
from evalcore.inputs.labels import Classes
from evalcore.shell.convert import to_numpy
from evalcore.splits.rows import one_per_row
from evalcore.validation.outputs.spec import PREDICT, ModelOutput, OutputError, OutputSpec


def arranged(output: ModelOutput, spec: OutputSpec) -> HostArray:
    """Predictions as they are, or scores with a last axis in the order of the spec's classes."""
    if spec.methods == PREDICT:
        predictions: HostArray = to_numpy(output.values, "the predictions")
        if spec.one_hot:
            _check_one_class_each(predictions)
        return one_per_row(predictions) if spec.ndim == 1 else predictions
    are_probabilities = output.method == "predict_proba" or spec.methods == ("predict_proba",)
    if spec.ndim == 2 and isinstance(output.values, list) and np.ndim(output.values[0]) == 2:
        return _of_several_outputs(output.values, output.classes, spec, are_probabilities)
    model_classes = _model_classes(output, spec)
    scores: HostArray = to_numpy(output.values, "the scores")
    if spec.per_label:
        return scores
    if scores.ndim == spec.ndim:
        scores = scores[..., None]
    columns = _by_class(scores, model_classes, spec.classes, are_probabilities)
    if spec.column is None or columns.shape[-1] != 2:
        return columns
    positive = columns[..., spec.column]
    if are_probabilities or output.method == "predict_log_proba":
        return positive
    return np.asarray(positive - columns[..., 1 - spec.column])


def _check_one_class_each(values: HostArray) -> None:
    if values.ndim > 1 and np.isin(values, (0, 1)).all() and np.any(values.sum(axis=-1) != 1):
        raise OutputError(
            "the model predicts each column of the one-hot y alone, so some rows get no class or "
            'several. Count those as wrong with layout="multilabel", or pass y.argmax(axis=1)'
        )


def _of_several_outputs(
    matrices: list[ArrayLike],
    model_classes: list[ArrayLike] | None,
    spec: OutputSpec,
    are_probabilities: bool,
) -> HostArray:
    """Scores from scikit-learn's form for several outputs: a matrix and the classes of each."""
    of_each = [None] * len(matrices) if model_classes is None else model_classes
    columns = [
        _by_class(np.asarray(matrix), classes, spec.classes, are_probabilities)
        for matrix, classes in zip(matrices, of_each, strict=True)
    ]
    stacked = np.stack(columns, axis=1)
    if not spec.per_label:
        return stacked
    if len(spec.classes) != 2:
        raise OutputError("the model scores many classes for each column of y; score each alone")
    return stacked[..., 1]


def _model_classes(output: ModelOutput, spec: OutputSpec) -> ArrayLike | None:
    """The model's `classes_`, or else the column names of its output if those are the classes."""
    classes: ArrayLike | None = output.classes
    names = column_names(output.values)
    if names is None:
        return classes
    if classes is None and set(names) == set(spec.classes):
        return names
    if names != tuple(range(len(names))) and spec.ndim == 1:
        expected = spec.classes if classes is None else [*output.classes]
        check_column_order("the model's output", output.values, expected)
    return classes


def _by_class(
    scores: HostArray, model_classes: ArrayLike | None, classes: Classes, are_probabilities: bool
) -> HostArray:
    """Put the model's columns in the order of `classes`, and fill in those that it lacks."""
    labels: Classes | None = None
    if model_classes is not None:
        labels = tuple(to_numpy(model_classes, "classes_").ravel().tolist())
    is_vector = scores.shape[-1] == 1 and (labels is None or len(labels) == 2)
    if is_vector:  # it scores the second class against the first
        pair = [1 - scores, scores] if are_probabilities else [-scores / 2, scores / 2]
        scores = np.concatenate(pair, axis=-1)
    width = scores.shape[-1]
    if labels is None:
        labels = _assumed_labels(width, classes, is_vector)
    if len(labels) != width or len(set(labels)) != width:
        raise OutputError(
            f"the model gives {width} columns of scores for its {len(labels)} classes_; for a "
            "one-vs-one decision_function, set decision_function_shape='ovr'"
        )
    if set(classes) < set(labels) == set(range(width)):  # it has outputs for classes that y lacks
        classes = tuple(range(width))
    if labels == classes:
        return scores
    column_of = {label: column for column, label in enumerate(classes)}
    unknown = [label for label in labels if label not in column_of]
    if unknown:
        raise OutputError(
            f"the model's classes_ has {unknown[0]!r}, which is not among the classes to score, "
            f"{classes[:10]}"
        )
    full = np.full((*scores.shape[:-1], len(classes)), 0.0 if are_probabilities else -np.inf)
    full[..., [column_of[label] for label in labels]] = scores
    return full


def _assumed_labels(width: int, classes: Classes, is_vector: bool) -> Classes:
    """The classes of the columns of a model that has no `classes_`."""
    if width == len(classes):
        return tuple(sorted(classes)) if is_vector else classes
    if not set(classes) <= set(range(width)):
        raise OutputError(
            f"the model gives scores for {width} classes and y has {len(classes)}; give the model "
            "a classes_ that says which column is for which"
        )
    return tuple(range(width))
