"""Catch columns of scores that belong to other classes than they seem to.

A model's highest score should be for the class that it predicts. Where that fails in a regular way,
the columns are mislabelled, and every metric of scores would be silently wrong.
"""

from dataclasses import replace

import numpy as np

from evalcore.base.arrays import is_text
from evalcore.base.types import HostArray
from evalcore.learners.protocol import Model
from evalcore.shell.convert import to_numpy
from evalcore.splits.rows import Features, one_per_row
from evalcore.validation.outputs.columns import arranged
from evalcore.validation.outputs.reading import call_model, first_method
from evalcore.validation.outputs.spec import ModelOutput, OutputError, OutputSpec

FEWEST_TO_CONTRADICT = 10
"""On fewer rows, scores and labels can disagree in a regular way by chance."""


def may_be_mislabelled(model: Model, spec: OutputSpec) -> bool:
    """Whether the check is worth its predictions. Known libraries' columns are trusted."""
    method = first_method(model, spec)
    if method in (None, "predict") or spec.ndim > 1 or not hasattr(model, "predict"):
        return False
    classes = getattr(model, "classes_", None)
    if not type(model).__module__.startswith(("sklearn.", "evalcore")):
        return True
    # Three classes make three pairs, so the width alone does not show one-vs-one columns.
    return method == "decision_function" and classes is not None and len(classes) == 3


def check_against_labels(model: Model, spec: OutputSpec, x: Features) -> None:
    """Refuse columns that contradict the model's own predictions on the rows `x`."""
    output = call_model(model, spec, x)
    columns = arranged(output, replace(spec, column=None))
    predicted = one_per_row(to_numpy(model.predict(x), "the predictions"))
    classes = np.array(spec.classes)
    comparable = is_text(predicted) == is_text(classes) and predicted.ndim == 1
    if not comparable or columns.shape[-1] != len(classes) or len(columns) < FEWEST_TO_CONTRADICT:
        return
    highest = classes[np.argmax(columns, axis=1)]
    _check_one_vs_rest(output, highest, predicted)
    _check_not_permuted(spec, highest, predicted)


def _check_one_vs_rest(output: ModelOutput, highest: HostArray, predicted: HostArray) -> None:
    """Refuse three columns that explain the labels better as votes between pairs of classes."""
    if output.method != "decision_function" or output.classes is None:
        return
    scores = np.asarray(output.values)
    if scores.shape[1:] != (3,):
        return
    # The pairs are (0, 1), (0, 2) and (1, 2), and a positive score favours the first of each.
    winners = np.where(scores > 0, [0, 0, 1], [1, 2, 2])
    votes = (winners[:, :, None] == np.arange(3)).sum(axis=1)
    elected = to_numpy(output.classes, "classes_")[votes.argmax(axis=1)]
    if np.sum(elected == predicted) > np.sum(highest == predicted):
        raise OutputError(
            "the model's decision_function has a column for each pair of classes, not for "
            "each class; set decision_function_shape='ovr'"
        )


def _check_not_permuted(spec: OutputSpec, highest: HostArray, predicted: HostArray) -> None:
    """Refuse labels that are a fixed permutation of the classes with the highest scores."""
    pairs = set(zip(highest.tolist(), predicted.tolist(), strict=True))
    favoured = {first for first, _ in pairs}
    labels = {second for _, second in pairs}
    one_to_one = 1 < len(pairs) == len(favoured) == len(labels) and labels <= set(spec.classes)
    swapped = sorted(pair for pair in pairs if pair[0] != pair[1])
    if one_to_one and swapped:
        raise OutputError(
            f"wherever the model's scores favour {swapped[0][0]!r} it predicts {swapped[0][1]!r}; "
            "give it a classes_ in the order of its columns"
        )
