"""Put a model's columns of scores in the order of the classes that a metric expects.

A model's columns follow its own `classes_`, which may lack a class that its training rows lacked.
"""

import numpy as np

from evalcore.base.arrays import namespace
from evalcore.base.types import Array, ArrayLike
from evalcore.inputs.alignment import check_column_order, column_names
from evalcore.inputs.labels import Classes
from evalcore.shell.fits import is_traced_array, output_array
from evalcore.splits.rows import one_per_row
from evalcore.validation.outputs.spec import PREDICT, ModelOutput, OutputError, OutputSpec


def arranged(output: ModelOutput, spec: OutputSpec) -> Array:
    """Predictions as they are, or scores with a last axis in the order of the spec's classes."""
    if spec.methods == PREDICT:
        predictions = output_array(output.values, "the predictions")
        if spec.one_hot:
            _check_one_class_each(predictions)
        return one_per_row(predictions) if spec.ndim == 1 else predictions
    are_probabilities = output.method == "predict_proba" or spec.methods == ("predict_proba",)
    if spec.ndim == 2 and isinstance(output.values, list) and np.ndim(output.values[0]) == 2:
        return _of_several_outputs(output.values, output.classes, spec, are_probabilities)
    model_classes = _model_classes(output, spec)
    scores = output_array(output.values, "the scores")
    if spec.class_axis != -1:
        scores = namespace(scores).moveaxis(scores, spec.class_axis, -1)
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
    return positive - columns[..., 1 - spec.column]


def _check_one_class_each(values: Array) -> None:
    if is_traced_array(values):  # the metric checks them
        return
    if values.ndim > 1 and np.isin(values, (0, 1)).all() and np.any(np.sum(values, axis=-1) != 1):
        raise OutputError(
            "the model predicts each column of the one-hot y alone, so some rows get no class or "
            'several. Count those as wrong with layout="multilabel", or pass y.argmax(axis=1)'
        )


def _of_several_outputs(
    matrices: list[ArrayLike],
    model_classes: list[ArrayLike] | None,
    spec: OutputSpec,
    are_probabilities: bool,
) -> Array:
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
    scores: Array, model_classes: ArrayLike | None, classes: Classes, are_probabilities: bool
) -> Array:
    """Put the model's columns in the order of `classes`, and fill in those that it lacks."""
    xp = namespace(scores)
    own = None if model_classes is None else output_array(model_classes, "classes_")
    is_vector = scores.shape[-1] == 1 and (own is None or own.size == 2)
    if is_vector:  # it scores the second class against the first
        pair = [1 - scores, scores] if are_probabilities else [-scores / 2, scores / 2]
        scores = xp.concat(pair, axis=-1)
    width = scores.shape[-1]
    fill = 0.0 if are_probabilities else -np.inf
    if is_traced_array(own) and own.shape == (width,):
        return _by_traced_class(scores, own, classes, fill)
    labels = _assumed_labels(width, classes, is_vector) if own is None else _listed(own)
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
    source = np.full(len(classes), -1)
    source[[column_of[label] for label in labels]] = range(width)
    return xp.where(source >= 0, scores[..., source], fill)


def _listed(classes: Array) -> Classes:
    """Traced classes are numbered, which serves for the message that they do not fit."""
    return tuple(range(classes.size) if is_traced_array(classes) else np.ravel(classes).tolist())


def _by_traced_class(scores: Array, own: Array, classes: Classes, fill: float) -> Array:
    """The same for `classes_` that a traced fit found. All is NaN if one of them is unknown."""
    xp = namespace(scores)
    if set(classes) < set(range(own.size)):
        classes = tuple(range(own.size))
    matches = own[:, None] == xp.asarray(classes)[None, :]
    columns = xp.where(xp.any(matches, axis=0), scores[..., xp.argmax(matches, axis=0)], fill)
    return xp.where(xp.all(xp.any(matches, axis=1)), columns, np.nan)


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
