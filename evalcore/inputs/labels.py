"""Class labels, and the scores and probabilities that go with them."""

from collections.abc import Iterable
from typing import TypeAlias

import numpy as np

from evalcore.arrays import as_integer, clip, is_text
from evalcore.backend import Array
from evalcore.inputs.convert import to_numpy
from evalcore.inputs.door import Door
from evalcore.inputs.options import MAX_COUNT, check_count
from evalcore.numbering import factorize

Label: TypeAlias = str | int | float | bool
Classes: TypeAlias = tuple[Label, ...]

PROBABILITY_SLACK = 1e-3  # saved softmax outputs overshoot 1 a little
ROW_SUM_SLACK = 2e-2  # bfloat16, or a file with two decimals


def declare_classes(classes: int | Iterable[Label] | None) -> Classes | None:
    """A user's `classes=` as a tuple of labels. An integer k stands for 0, ..., k − 1."""
    if classes is None:
        return None
    if isinstance(classes, int | np.integer):
        check_count(classes, "classes", 2, most=MAX_COUNT)
        return tuple(range(classes))
    if isinstance(classes, str | set | frozenset):  # a set has no order to give the columns
        raise TypeError(f"classes must be a number or a list of labels, got {classes!r:.80}")
    labels = tuple(to_numpy(list(classes), "classes").tolist())
    if len(set(labels)) != len(labels) or len(labels) < 2:
        raise ValueError(f"classes must be two or more different labels, got {labels!r}")
    return labels


def comparable_labels(door: Door, **arrays: Array) -> list[Array]:
    """Label arrays of one kind: all text, all Boolean, all integer or all whole floats."""
    xp = door.xp
    texts = [name for name, x in arrays.items() if is_text(x)]
    if len(texts) == len(arrays):
        return list(arrays.values())
    if texts:
        other = next(name for name in arrays if name not in texts)
        raise TypeError(f"{texts[0]} holds text but {other} holds numbers; label both alike")
    real = {name: x for name, x in arrays.items() if xp.isdtype(x.dtype, "real floating")}
    for name, x in real.items():
        option = "layout=" if name.startswith("truth") else "threshold="
        rule = f"{name} must hold class labels, not scores (see {option}) or missing values"
        door.require(xp.isfinite(x) & (x == xp.round(x)), rule, x)
    if len({x.dtype for x in arrays.values()}) == 1:
        return list(arrays.values())
    dtype = door.home.floating if real else door.home.integer
    return [xp.astype(x, dtype, copy=False) for x in arrays.values()]


def class_index(door: Door, labels: Array, name: str, classes: Classes) -> Array:
    """Each label's position in `classes`."""
    xp, known = door.xp, to_numpy(classes, "classes")
    if is_text(known) != is_text(labels):
        raise TypeError(f"{name} and classes {classes[:5]} must both be text or both be numbers")
    order = np.argsort(known)
    ordered = door.array(known[order], "classes")
    labels, ordered = comparable_labels(door, **{name: labels, "classes": ordered})
    if not is_text(known) and xp.isdtype(labels.dtype, "bool"):
        labels, ordered = as_integer(labels), as_integer(ordered)
    if classes == tuple(range(len(classes))):
        ok = (labels >= 0) & (labels < len(classes))
        rule = f"{name} must be a class from 0 to {len(classes) - 1}"
        door.require(ok, f"{rule} (see classes=, and for padding ignore_index=)", labels)
        return as_integer(xp.where(ok, labels, 0))
    place = xp.minimum(xp.searchsorted(ordered, labels), len(classes) - 1)
    door.require(xp.take(ordered, place) == labels, f"{name} must be one of classes=", labels)
    return xp.take(door.home.asarray(order), place)


def encode_labels(door: Door, classes: Classes | None, **arrays: Array) -> tuple[list[Array], int]:
    """Number the labels of several vectors alike, and say how many classes there can be."""
    if classes is not None:
        return [class_index(door, x, name, classes) for name, x in arrays.items()], len(classes)
    labels = comparable_labels(door, **arrays)
    if not is_text(labels[0]) and door.xp.isdtype(labels[0].dtype, "bool"):
        return [as_integer(x) for x in labels], 2
    codes, count = factorize(door.xp.concat(labels))
    n = labels[0].shape[0]
    return [codes[i * n : (i + 1) * n] for i in range(len(labels))], count


def is_positive(door: Door, positive: Label | None, **arrays: Array) -> list[Array]:
    """Which labels are the positive one. Boolean, 0/1 and ±1 labels need no `positive`."""
    xp, labels = door.xp, comparable_labels(door, **arrays)
    text = is_text(labels[0])
    if not text and xp.isdtype(labels[0].dtype, "bool") and positive in (None, 0, 1):
        return labels if positive in (None, 1) else [~x for x in labels]
    if positive is None and text:
        raise ValueError(
            f"labels such as {str(labels[0].flat[0])!r:.80} need positive= to name one class"
        )
    if positive is not None:
        if isinstance(positive, str) != text:
            raise TypeError(f"positive={positive!r} and the labels must both be text or numbers")
        found = [x == (int(positive) if isinstance(positive, bool) else positive) for x in labels]
        occurs = xp.any(xp.stack([xp.any(x) for x in found]))
        door.require_overall(occurs, f"positive={positive!r} does not occur among the labels")
        return found
    labels = [x if xp.isdtype(x.dtype, "real floating") else as_integer(x) for x in labels]
    negative = xp.where(xp.min(labels[0]) < 0, -1, xp.zeros((), dtype=labels[0].dtype))
    if len(labels) > 1:
        negative = xp.where(xp.min(labels[1]) < 0, -1, negative)
    found = [x == 1 for x in labels]
    for name, x, ones in zip(arrays, labels, found, strict=True):
        rule = f"without positive= (or average= for many classes), {name} must be 0/1 or ±1"
        door.require(ones | (x == negative), f"{rule} (for padding, see ignore_index=)", x)
    return found


def true_column(door: Door, truth: Array, scores: Array, classes: Classes | None) -> Array:
    """The column of `scores` that belongs to each true label."""
    width = scores.shape[-1]
    if classes is None and is_text(truth):
        raise ValueError("text labels need classes= to say which column belongs to which")
    if classes is not None and len(classes) != width:
        raise ValueError(f"classes has {len(classes)} labels but prediction has {width} columns")
    return class_index(door, truth, "truth", classes or tuple(range(width)))


def at_column(door: Door, scores: Array, column: Array) -> Array:
    return door.xp.take_along_axis(scores, column[:, None], axis=1)[:, 0]


def probabilities(door: Door, prediction: Array, from_logits: bool = False) -> Array:
    """A vector of the positive class's probability, or a matrix of every class's."""
    xp = door.xp
    if from_logits:
        logits = door.numbers(prediction, "prediction", infinite=True)
        if logits.ndim == 1:
            return xp.exp(-xp.logaddexp(xp.zeros_like(logits), -logits))
        return xp.exp(log_softmax(door, logits))
    rule = "prediction must hold probabilities (for logits, pass from_logits=True)"
    return _distribution(door, door.numbers(prediction, "prediction"), rule, "probabilities")


def soft_labels(door: Door, truth: Array) -> Array:
    """One-hot or soft labels: for each row, the share of each class."""
    rule = "a one-hot or soft truth must lie from 0 to 1"
    return _distribution(door, door.numbers(truth, "truth"), rule, "each row of a one-hot truth")


def _is_probability(p: Array) -> Array:
    return (p >= -PROBABILITY_SLACK) & (p <= 1 + PROBABILITY_SLACK)


def are_probabilities(door: Door, scores: Array) -> Array:
    """Whether every row of a matrix is a distribution over the classes, but for rounding."""
    xp = door.xp
    sums = xp.sum(clip(scores, -1.0, 2.0), axis=1)
    return xp.all(_is_probability(scores)) & xp.all(xp.abs(sums - 1) <= ROW_SUM_SLACK)


def _distribution(door: Door, p: Array, rule: str, subject: str) -> Array:
    xp = door.xp
    door.require(_is_probability(p), rule, p)
    if p.ndim == 2:
        sums = xp.sum(p, axis=1)
        door.require(xp.abs(sums - 1) <= ROW_SUM_SLACK, f"{subject} must sum to 1", sums)
    return xp.where((p < 0) | (p > 1), clip(p, 0.0, 1.0), p)  # `clip` alone halves the gradient


def log_softmax(door: Door, logits: Array) -> Array:
    xp = door.xp
    largest = xp.max(logits, axis=1, keepdims=True)
    door.require(xp.isfinite(largest), "the largest logit of a row must be finite", largest)
    shifted = logits - largest
    return shifted - xp.log(xp.sum(xp.exp(shifted), axis=1, keepdims=True))
