"""Read from a fitted model what a metric needs, with each column under its right class."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from evalcore.arrays import is_text
from evalcore.backend import Array
from evalcore.inputs.alignment import check_column_order, column_names
from evalcore.inputs.convert import to_numpy
from evalcore.inputs.labels import Classes
from evalcore.learners.estimators import kind_of
from evalcore.splits.plan import one_per_row

PREDICT = ("predict",)
SCORE_METHODS = ("decision_function", "predict_proba")
FEWEST_TO_CONTRADICT = 10

Response: TypeAlias = dict[str, Any]
"""What one method returned, under that method's name, and perhaps the model's "classes_"."""


class OutputError(ValueError):
    """A model's output has no reading, or more than one."""


@dataclass(frozen=True)
class Output:
    """What a metric needs of each model."""

    methods: tuple[str, ...]
    """In order of preference."""
    ndim: int
    """Of the truth."""
    classes: Classes = ()
    """The class of each column of scores."""
    per_label: bool = False
    """Whether scores have a column for each column of a 0/1 truth, and none for each class."""
    one_hot: bool = False
    """Whether a predicted row has to mark one class."""
    column: int | None = None
    """Of two classes, the one whose score alone is wanted."""
    refuses_signs: bool = False
    """Whether an outlier detector's classes, −1 and 1, would be taken for other ones."""
    question: str | None = None
    """What to ask if the model has scores, since the metric may want those and not its labels."""


def respond(model: Any, output: Output, x: Any) -> Response:
    """Call the first of the output's methods that the model has. This can be traced."""
    kind = kind_of(model)
    if output.refuses_signs and kind == "outlier_detector":
        raise OutputError(
            f"{type(model).__name__} calls inliers 1 and outliers −1, and y has other labels, "
            "so either class may be the outliers. Code y in the same way"
        )
    has_scores = any(hasattr(model, name) for name in SCORE_METHODS)
    if output.question and kind != "regressor" and getattr(model, "classifies", has_scores):
        raise OutputError(output.question)
    if output.methods == PREDICT:
        return {"predict": model.predict(x)}
    classes = getattr(model, "classes_", None)
    if classes is None and kind in ("clusterer", "density_estimator"):
        raise OutputError(f"{type(model).__name__} scores its own clusters, not the classes of y")
    method = next((name for name in output.methods if hasattr(model, name)), None)
    if method is not None:
        return {method: getattr(model, method)(x), "classes_": classes}
    if classes is None and not has_scores:
        values = model.predict(x)
        if kind == "regressor" or not _are_labels(values, output):
            return {"predict": values}
    raise TypeError(
        f"the metric needs {' or '.join(output.methods)}, but {type(model).__name__} has none"
    )


def _are_labels(values: Any, output: Output) -> bool:
    if hasattr(values, "aval"):  # a JAX array, whose values may not be known yet
        return bool(values.dtype.kind != "f")
    return set(to_numpy(values, "the predictions").ravel().tolist()) <= set(output.classes)


def arranged(response: Response, output: Output) -> Array:
    """Predictions as they are, or scores with a last axis in the order of the output's classes."""
    method = next(name for name in response if name != "classes_")
    values = response[method]
    if output.methods == PREDICT:
        values = to_numpy(values, "the predictions")
        if output.one_hot:
            _check_one_class_each(values)
        return one_per_row(values) if output.ndim == 1 else values
    own = response.get("classes_")
    as_probabilities = method == "predict_proba" or output.methods == ("predict_proba",)
    if output.ndim == 2 and isinstance(values, list) and np.ndim(values[0]) == 2:
        # scikit-learn's form for several outputs: a matrix and a list of classes for each.
        owns = [None] * len(values) if own is None else own
        parts = zip(map(np.asarray, values), owns, strict=True)
        stacked = np.stack([_by_class(*part, output, as_probabilities) for part in parts], axis=1)
        return _of_positive(stacked, output) if output.per_label else stacked
    names = column_names(values)
    if own is None and names is not None and set(names) == set(output.classes):
        own = names
    elif names is not None and names != tuple(range(len(names))) and output.ndim == 1:
        check_column_order("the model's output", values, output.classes if own is None else [*own])
    values = to_numpy(values, "the scores")
    if output.per_label:
        return values
    if values.ndim == output.ndim:
        values = values[..., None]
    columns = _by_class(values, own, output, as_probabilities)
    if output.column is None or columns.shape[-1] != 2:
        return columns
    score = columns[..., output.column]
    return (
        score
        if as_probabilities or method == "predict_log_proba"
        else score - columns[..., 1 - output.column]
    )


def read(model: Any, output: Output, x: Any, columns: Sequence[Hashable] | None = None) -> Array:
    """What a metric needs of `model` on the rows `x`. `columns` are those of a frame of truths."""
    response = respond(model, output, x)
    if columns is not None and output.ndim > 1:
        check_column_order("the model's output", next(iter(response.values())), columns)
    return arranged(response, output)


def _check_one_class_each(values: Array) -> None:
    if values.ndim > 1 and np.isin(values, (0, 1)).all() and np.any(values.sum(axis=-1) != 1):
        raise OutputError(
            "the model predicts each column of the one-hot y alone, so some rows get no class or "
            'several. Count those as wrong with layout="multilabel", or pass y.argmax(axis=1)'
        )


def _of_positive(columns: Array, output: Output) -> Array:
    if len(output.classes) != 2:
        raise OutputError("the model scores many classes for each column of y; score each alone")
    return columns[..., 1]


def _by_class(values: Array, own: Any, output: Output, as_probabilities: bool) -> Array:
    """Put the columns for the model's `own` classes in order, and fill in those that it lacks."""
    classes = output.classes
    labels = None if own is None else tuple(to_numpy(own, "classes_").ravel().tolist())
    is_vector = values.shape[-1] == 1 and (labels is None or len(labels) == 2)
    if is_vector:  # for the second class, against the first
        pair = [1 - values, values] if as_probabilities else [-values / 2, values / 2]
        values = np.concatenate(pair, axis=-1)
    width = values.shape[-1]
    if labels is None and width == len(classes):
        labels = tuple(sorted(classes)) if is_vector else classes
    elif labels is None and not set(classes) <= set(range(width)):
        raise OutputError(
            f"the model gives scores for {width} classes and y has {len(classes)}; give the model "
            "a classes_ that says which column is for which"
        )
    elif labels is None:
        labels = tuple(range(width))
    if len(labels) != width or len(set(labels)) != width:
        raise OutputError(
            f"the model gives {width} columns of scores for its {len(labels)} classes_; for a "
            "one-vs-one decision_function, set decision_function_shape='ovr'"
        )
    if set(classes) < set(labels) == set(range(width)):  # it has outputs for classes that y lacks
        classes = tuple(range(width))
    if labels == classes:
        return values
    place = {label: column for column, label in enumerate(classes)}
    unknown = [label for label in labels if label not in place]
    if unknown:
        raise OutputError(
            f"the model's classes_ has {unknown[0]!r}, which is not among the classes to score, "
            f"{classes[:10]}"
        )
    full = np.full((*values.shape[:-1], len(classes)), 0.0 if as_probabilities else -np.inf)
    full[..., [place[label] for label in labels]] = values
    return full


def may_mislead(model: Any, output: Output) -> bool:
    """Whether the model's columns could be for other classes than they seem to be."""
    method = next((name for name in output.methods if hasattr(model, name)), "predict")
    if method == "predict" or output.ndim > 1 or not hasattr(model, "predict"):
        return False
    own = getattr(model, "classes_", None)
    if not type(model).__module__.startswith(("sklearn.", "evalcore")):
        return True
    return method == "decision_function" and own is not None and len(own) == 3


def check_against_labels(model: Any, output: Output, x: Any) -> None:
    """Refuse columns that contradict the model's own predictions on the rows `x`."""
    response = respond(model, output, x)
    columns = arranged(response, replace(output, column=None))
    predicted = one_per_row(to_numpy(model.predict(x), "the predictions"))
    classes = np.array(output.classes)
    comparable = is_text(predicted) == is_text(classes) and predicted.ndim == 1
    if not comparable or columns.shape[-1] != len(classes) or len(columns) < FEWEST_TO_CONTRADICT:
        return
    highest = classes[columns.argmax(axis=1)]
    scores = np.asarray(response.get("decision_function"))
    if scores.shape[1:] == (3,) and response["classes_"] is not None:
        # Three classes make three pairs, so the width alone does not show one-vs-one columns.
        winners = np.where(scores > 0, [0, 0, 1], [1, 2, 2])
        votes = (winners[:, :, None] == np.arange(3)).sum(axis=1)
        elected = to_numpy(response["classes_"], "classes_")[votes.argmax(axis=1)]
        if np.sum(elected == predicted) > np.sum(highest == predicted):
            raise OutputError(
                "the model's decision_function has a column for each pair of classes, not for "
                "each class; set decision_function_shape='ovr'"
            )
    pairs = set(zip(highest.tolist(), predicted.tolist(), strict=True))
    firsts, seconds = map(set, zip(*pairs, strict=True))
    one_to_one = 1 < len(pairs) == len(firsts) == len(seconds) and seconds <= set(output.classes)
    swapped = sorted(pair for pair in pairs if pair[0] != pair[1])
    if one_to_one and swapped:
        raise OutputError(
            f"wherever the model's scores favour {swapped[0][0]!r} it predicts {swapped[0][1]!r}; "
            "give it a classes_ in the order of its columns"
        )
