"""Interpret a model's matrix that has a score for each class."""

import numpy as np

from evalcore.cli.arguments.labels import LabelRules
from evalcore.readers.columns import Column
from evalcore.readers.messages import quoted


def classes_of(matrix: Column, truth: Column, rules: LabelRules) -> tuple[str, ...]:
    """Give the label of each column: from `--classes`, or its number if the truth counts from 0."""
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
    _, words = truth.as_text()
    true_labels = set(map(rules.label, words)) - {rules.label(rules.ignored or "")}
    outside = sorted(true_labels - set(numbered))
    if outside or "0" not in true_labels:
        reason = f"has the label {quoted(outside[0])}" if outside else "has no label 0"
        raise ValueError(
            f"{truth.place} {reason}, so the {width} columns of {matrix.place} may not stand for "
            f"0 to {width - 1}. Name their labels in order with --classes A,B,..., or pass "
            f"--classes {width} if they do; --ignore-index names a label that marks padding"
        )
    return numbered


def predicted_labels(matrix: Column, classes: tuple[str, ...]) -> Column:
    """Predict the class with the highest score in each row."""
    if np.isneginf(matrix.cells).all(axis=-1).any():
        raise ValueError(f"{matrix.place} has a row with no finite score")
    is_binary = np.all((matrix.cells == 0) | (matrix.cells == 1))
    if is_binary and np.any(matrix.cells.sum(axis=-1) != 1):
        raise ValueError(f"{matrix.place} holds 0 and 1, so it must mark one class in each row")
    return Column(matrix.place, matrix.cells.argmax(axis=-1), list(classes))
