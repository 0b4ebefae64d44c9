"""The per-example formulas behind `losses` and the metrics that average them.

Each takes the call's door, then vectors of entries, or for class scores a matrix.
"""

from math import inf, log
from typing import Any

from evalcore.arrays import as_float, ratio
from evalcore.backend import Array
from evalcore.chunks import chunked
from evalcore.inputs import labels
from evalcore.inputs.door import Door
from evalcore.inputs.labels import Classes, Label


def _residual(door: Door, truth: Array, prediction: Array) -> Array:
    return door.numbers(prediction, "prediction") - door.numbers(truth, "truth")


def squared(door: Door, truth: Array, prediction: Array) -> Array:
    return _residual(door, truth, prediction) ** 2


def absolute(door: Door, truth: Array, prediction: Array) -> Array:
    return door.xp.abs(_residual(door, truth, prediction))


def huber(door: Door, truth: Array, prediction: Array, delta: float) -> Array:
    size = absolute(door, truth, prediction)
    return door.xp.where(size <= delta, size**2 / 2, delta * (size - delta / 2))


def _signed(door: Door, truth: Array, scores: Array, positive: Label | None) -> Array:
    (is_positive,) = labels.is_positive(door, positive, truth=truth)
    return door.xp.where(is_positive, scores, -scores)


def hinge(
    door: Door, truth: Array, prediction: Array, positive: Label | None, classes: Classes | None
) -> Array:
    xp, scores = door.xp, door.numbers(prediction, "prediction")
    if scores.ndim == 1:
        return xp.maximum(1 - _signed(door, truth, scores, positive), 0.0)
    column = labels.true_column(door, truth, scores, classes)
    rivals = xp.where(xp.arange(scores.shape[1]) == column[:, None], -inf, scores)
    return xp.maximum(1 + xp.max(rivals, axis=1) - labels.at_column(door, scores, column), 0.0)


def log_loss(
    door: Door,
    truth: Array,
    prediction: Array,
    positive: Label | None,
    classes: Classes | None,
    from_logits: bool,
) -> Array:
    xp = door.xp
    if truth.ndim == 2:
        return _cross_entropy(door, truth, prediction, from_logits)
    if from_logits:
        logits = door.numbers(prediction, "prediction", infinite=True)
        if logits.ndim == 1:
            return xp.logaddexp(xp.zeros_like(logits), -_signed(door, truth, logits, positive))
        column = labels.true_column(door, truth, logits, classes)
        return 0.0 - labels.at_column(door, labels.log_softmax(door, logits), column)
    p = labels.probabilities(door, prediction)
    if p.ndim == 1:
        p = xp.where(labels.is_positive(door, positive, truth=truth)[0], p, 1 - p)
    else:
        p = labels.at_column(door, p, labels.true_column(door, truth, p, classes))
    return 0.0 - _log(door, p)


def _log(door: Door, p: Array) -> Array:
    xp = door.xp
    return xp.where(p == 0, -inf, xp.log(xp.where(p == 0, 1.0, p)))


def _cross_entropy(door: Door, truth: Array, prediction: Array, from_logits: bool) -> Array:
    """−Σ t log p for one-hot or soft labels t, in which 0 log 0 is 0."""
    xp = door.xp
    shares = labels.soft_labels(door, truth)
    if from_logits:
        logs = labels.log_softmax(door, door.numbers(prediction, "prediction", infinite=True))
    else:
        logs = _log(door, labels.probabilities(door, prediction))
    return 0.0 - xp.sum(shares * xp.where(shares == 0, 0.0, logs), axis=1)


def brier(
    door: Door,
    truth: Array,
    prediction: Array,
    positive: Label | None,
    classes: Classes | None,
    from_logits: bool,
) -> Array:
    xp, p = door.xp, labels.probabilities(door, prediction, from_logits)
    if p.ndim == 1:
        return (p - as_float(labels.is_positive(door, positive, truth=truth)[0])) ** 2
    if truth.ndim == 2:
        one_hot = labels.soft_labels(door, truth)
    else:
        one_hot = xp.arange(p.shape[1]) == labels.true_column(door, truth, p, classes)[:, None]
    # Halved for two columns, so that they score the same as the second column alone.
    return xp.sum((p - as_float(one_hot)) ** 2, axis=1) / (2 if p.shape[1] == 2 else 1)


def cost(door: Door, truth: Array, prediction: Array, costs: Array, classes: Classes) -> Array:
    (actual, predicted), count = labels.encode_labels(
        door, classes, truth=truth, prediction=prediction
    )
    return door.xp.take(door.xp.reshape(costs, (-1,)), actual * count + predicted)


def decide(
    door: Door,
    truth: Array,
    prediction: Array,
    positive: Label | None,
    classes: Classes | None,
    threshold: float | None,
    from_logits: bool,
) -> tuple[Array, Array] | None:
    """True and predicted classes from scores; None if `prediction` already holds labels."""
    if threshold is None and not from_logits:
        return None
    scores = door.numbers(prediction, "prediction", infinite=True)
    if scores.ndim == 2:
        if threshold is not None:
            raise ValueError("threshold= needs one score for each row, got a column for each class")
        return labels.true_column(door, truth, scores, classes), door.xp.argmax(scores, axis=1)
    (actual,) = labels.is_positive(door, positive, truth=truth)
    return actual, reaches(scores, threshold, from_logits)


def reaches(scores: Array, threshold: float | None, from_logits: bool) -> Array:
    """Which scores are positive. For logits `threshold` is a probability, by default a half."""
    if threshold is None or from_logits:
        threshold = 0.0 if threshold is None else log(threshold / (1 - threshold))
    return scores >= threshold


def correct(
    door: Door,
    truth: Array,
    prediction: Array,
    positive: Label | None = None,
    classes: Classes | None = None,
    threshold: float | None = None,
    from_logits: bool = False,
) -> Array:
    pair = decide(door, truth, prediction, positive, classes, threshold, from_logits)
    if pair is not None:
        return pair[0] == pair[1]
    if classes is None:
        actual, predicted = labels.comparable_labels(door, truth=truth, prediction=prediction)
    else:
        actual, predicted = labels.encode_labels(door, classes, truth=truth, prediction=prediction)[
            0
        ]
    return actual == predicted


def incorrect(door: Door, truth: Array, prediction: Array, **options: Any) -> Array:
    return ~correct(door, truth, prediction, **options)


def in_top_k(door: Door, truth: Array, prediction: Array, k: int, classes: Classes | None) -> Array:
    xp, scores = door.xp, door.numbers(prediction, "prediction", infinite=True)
    if scores.ndim != 2 or scores.shape[1] <= k:
        raise ValueError(
            f"top-{k} accuracy needs scores for more than {k} classes, got shape {scores.shape}; "
            "set k with ec.metrics.top_k_accuracy(k)"
        )
    column = labels.true_column(door, truth, scores, classes)
    own = labels.at_column(door, scores, column)[:, None]
    # Among tied scores the later class comes first, as in scikit-learn.
    later = xp.arange(scores.shape[1]) > column[:, None]
    return xp.count_nonzero((scores > own) | ((scores == own) & later), axis=1) < k


def pass_at_k(door: Door, *data: Array, k: int) -> Array:
    """Chen et al. 2021, equation 1: one minus the chance that k draws all fail."""
    xp = door.xp
    if [x.ndim for x in data] == [2]:
        outcomes = door.numbers(data[0], "outcomes")
        door.require((outcomes == 0) | (outcomes == 1), "outcomes must be 0/1", outcomes)
        passed = xp.sum(outcomes, axis=1)
        samples = xp.full_like(passed, outcomes.shape[1])
    elif [x.ndim for x in data] == [1, 1]:
        samples = door.numbers(data[0], "samples")
        passed = door.numbers(data[1], "passed")
        whole = (samples == xp.round(samples)) & (passed == xp.round(passed))
        ok = whole & (passed >= 0) & (passed <= samples)
        door.require(ok, "passed must be a whole number from 0 to samples", passed)
    else:
        raise ValueError(
            "pass_at_k needs a (problems, samples) matrix of 0/1 outcomes, or two vectors: "
            f"samples and passed. Got shapes {[x.shape for x in data]}"
        )
    door.require(samples >= k, f"pass@{k} needs at least {k} samples of each problem", samples)

    def chance(samples: Array, passed: Array) -> tuple[Array]:
        draws = as_float(xp.arange(k))[:, None]
        failing = xp.maximum(samples - passed - draws, 0.0)
        return (1 - xp.prod(ratio(failing, samples - draws), axis=0),)

    return chunked(chance, samples, passed)[0]
