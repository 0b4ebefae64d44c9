"""A column of scores for each class, on a scale on which rows can be ranked."""

from math import inf

from evalcore.backend import Array
from evalcore.inputs import labels
from evalcore.inputs.door import Door


def class_scores(door: Door, scores: Array, from_logits: bool | None) -> Array:
    """Probabilities and one-against-the-rest scores as they are; logits as log odds.

    Adding a number to a whole row of logits changes nothing, so one column cannot rank the rows.
    """
    xp = door.xp
    if from_logits is not None:
        return _log_odds(door, scores) if from_logits else scores
    as_they_are = labels.are_probabilities(door, scores)
    if not door.traced and as_they_are:
        return scores
    if scores.shape[1] == 2:
        return xp.where(as_they_are, scores, _log_odds(door, scores))
    door.require(
        as_they_are | labels.are_probabilities(door, xp.exp(xp.minimum(scores, 1.0))),
        "prediction's rows do not sum to 1, so they may be logits or a score of each class against "
        "the rest. Pass from_logits=True to take their softmax, or from_logits=False to rank each "
        "column as it is",
    )
    return scores


def _log_odds(door: Door, logits: Array) -> Array:
    """Each logit less the log-sum-exp of its row's others. Unlike a softmax, it never saturates."""
    xp = door.xp
    most = xp.finfo(logits.dtype).max / 4
    logits = xp.clip(logits, -most, most)  # so that two equal infinities tie
    if logits.shape[1] == 2:
        return logits - xp.flip(logits, axis=1)
    shifted = logits - xp.max(logits, axis=1, keepdims=True)
    is_top = xp.arange(logits.shape[1]) == xp.argmax(logits, axis=1)[:, None]
    rest = xp.where(is_top, -inf, shifted)
    second = xp.max(rest, axis=1, keepdims=True)
    # Sorted, so that rows with the same logits in another order tie exactly.
    terms = xp.sort(xp.exp(rest - second), axis=1)
    beside_top = second + xp.log(xp.sum(terms, axis=1, keepdims=True))
    beside_rest = xp.log1p(xp.exp(beside_top) - xp.exp(rest))
    return shifted - xp.where(shifted == 0, beside_top, beside_rest)
