"""Labels that may not mean what they say: padding, or one set of classes in two codings.

The checks have two steps. `survey` notes facts that stay true as more rows come, so that a stream
can collect them batch by batch. `require_one_reading` then judges the facts of all the rows.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import reduce
from operator import or_
from typing import NamedTuple
from unicodedata import normalize

from evalcore.arrays import as_float, as_integer, is_text
from evalcore.backend import Array, backend_of
from evalcore.inputs.door import Door
from evalcore.inputs.layouts import AMBIGUOUS_CLASSES

PADDING = -100
"""PyTorch's and Hugging Face's label for a token that does not count."""
VOID = 255
"""Segmentation's label for a pixel that does not count."""
MOST_CLASSES_BESIDE_VOID = 200
"""With labels from here up, 255 is one more class: a byte, or one of ImageNet's."""

AS_THEY_ARE = "or list every class with classes="


class Facts(NamedTuple):
    """Each is a Boolean scalar that says what some row, or some batch, has shown."""

    matrix: Array = False
    """The truth has more axes than one, and no layout."""
    many_classes: Array = False
    true_zero: Array = False
    predicted_zero: Array = False
    true_negative: Array = False
    predicted_negative: Array = False
    several_negatives: Array = False
    from_minus_one: Array = False
    """The lowest true label is −1. With the next fact, two batches show two negative labels."""
    from_below: Array = False
    third_label: Array = False
    """Beside a label that may be padding there are two more, so it is not one of two classes."""
    above_one: Array = False
    truth_higher: Array = False
    """The largest true label is 2 or more, and above the largest predicted one."""
    prediction_higher: Array = False
    agreement: Array = False
    """Most of the predictions are right as they are."""
    true_void: Array = False
    near_void: Array = False


def combined(*facts: Facts) -> Facts:
    return Facts(*(reduce(or_, each) for each in zip(*facts, strict=True)))


def _both(first: Array, second: Callable[[], Array]) -> Array:
    """`first & second()`, without the second's pass over the rows if the first is plainly false."""
    return first & second() if backend_of(first).is_traced(first) or first else first


def survey_matrix(door: Door, truth: Array) -> Facts:
    """For the entries of a matrix of labels, which are tokens only if they have three classes."""
    xp = door.xp
    if is_text(truth):
        return Facts(matrix=True, many_classes=len(set(truth.tolist())) > 2)
    if xp.isdtype(truth.dtype, "bool"):
        raise ValueError(AMBIGUOUS_CLASSES)
    lowest = xp.min(truth)
    highest = xp.max(truth)
    many = xp.any((truth != lowest) & (truth != highest))
    # One batch of tokens may well have two classes, but a label above 1 is no indicator.
    return Facts(matrix=True, many_classes=many | (highest > 1) if door.partial else many)


def survey(door: Door, truth: Array, prediction: Array | None) -> Facts:
    """The facts of true labels, and of predicted ones unless the model gives scores."""
    given = [truth] if prediction is None else [truth, prediction]
    if any(map(is_text, given)):
        if prediction is not None and all(map(is_text, given)):
            _check_spellings(door, truth.ravel(), prediction.ravel())
        return Facts()
    xp = door.xp
    if all(xp.isdtype(x.dtype, "bool") for x in given):
        return Facts()
    real = any(xp.isdtype(x.dtype, "real floating") for x in given)
    truth, *predicted = (as_float(x) if real else as_integer(x) for x in given)
    lowest = xp.min(truth)
    highest = xp.max(truth)

    def has_third_label() -> Array:
        return reduce(or_, (xp.any((x != lowest) & (x != highest)) for x in (truth, *predicted)))

    facts = Facts(
        true_zero=(lowest == 0) | _both(lowest < 0, lambda: xp.any(truth == 0)),
        true_negative=lowest < 0,
        several_negatives=_both(lowest < 0, lambda: xp.any((truth < 0) & (truth != lowest))),
        from_minus_one=lowest == -1,
        from_below=lowest < -1,
        third_label=_both((lowest < 0) | (highest == VOID), has_third_label),
        above_one=highest > 1,
        true_void=highest == VOID,
        near_void=_both(
            highest >= MOST_CLASSES_BESIDE_VOID,
            lambda: xp.any((truth >= MOST_CLASSES_BESIDE_VOID) & (truth != VOID)),
        ),
    )
    if door.traced or lowest == PADDING:
        ok = (truth != PADDING) | facts.several_negatives
        door.require(ok, _padding(f"{PADDING}", PADDING))
    if not predicted:
        return facts
    return combined(facts, _survey_prediction(door, truth, predicted[0], lowest, highest))


def _survey_prediction(
    door: Door, truth: Array, prediction: Array, lowest: Array, highest: Array
) -> Facts:
    """Beside a truth with this `lowest` and `highest` label."""
    xp = door.xp
    low = xp.min(prediction)
    high = xp.max(prediction)
    apart = ((highest < low) | (high < lowest)) & (lowest < highest) & (low < high)
    door.require_overall(~apart, _NOTHING_IN_COMMON)
    if not door.partial:
        # A sample of many classes may lack the first or the last, so its range does not show this.
        above = _both((lowest > 0) & (lowest >= low), lambda: _fits_shifted(truth, prediction))
        below = _both((low > 0) & (low >= lowest), lambda: _fits_shifted(prediction, truth))
        ordinal = (lowest == low) & (highest == high)  # such as ratings that are biased upwards
        door.require(~(above | below) | ordinal | (highest - lowest < 2), _OFF_BY_ONE)
    return Facts(
        predicted_zero=(low == 0) | _both(low < 0, lambda: xp.any(prediction == 0)),
        predicted_negative=low < 0,
        above_one=high > 1,
        truth_higher=(highest > high) & (high > 0) & (lowest == 1),
        prediction_higher=(high > highest) & (highest > 0) & (low == 1),
        agreement=_both(
            low != lowest, lambda: xp.count_nonzero(truth == prediction) > truth.size // 2
        ),
        near_void=high >= MOST_CLASSES_BESIDE_VOID,
    )


def _fits_shifted(higher: Array, lower: Array) -> Array:
    """Whether `higher` − 1 matches `lower` more often than `higher` does, by McNemar's z > 3."""
    xp = backend_of(higher, lower).xp
    shifted, plain = (as_float(xp.count_nonzero(higher - step == lower)) for step in (1, 0))
    return shifted - plain > 3 * xp.sqrt(shifted + plain)


def require_counted_from_zero(door: Door, truth: Array, scores: Array) -> None:
    """Labels from 1 stay within the columns' range if the sample lacks the last class."""
    xp = door.xp
    if is_text(truth) or is_text(scores) or door.partial:
        return
    truth = as_float(truth)
    shifted = door.home.cond(
        (xp.min(truth) > 0) & (xp.min(truth) < xp.max(truth)),
        lambda: _fits_shifted(truth, as_float(xp.argmax(scores, axis=1))),
        lambda: xp.asarray(False),
    )
    door.require(
        ~shifted,
        "truth has no class 0, and the scores fit it better if it counts from 1. Say which label "
        f"each column is for, with classes=range(1, {scores.shape[1] + 1}) or "
        f"classes={scores.shape[1]}",
    )


def require_layout(door: Door, facts: Facts) -> None:
    if facts.matrix is not False:
        xp = door.xp
        door.require(~xp.asarray(facts.matrix) | xp.asarray(facts.many_classes), AMBIGUOUS_CLASSES)


def require_one_reading(door: Door, facts: Facts) -> None:
    """Refuse labels whose `facts` allow a second reading."""
    if all(fact is False for fact in facts):
        return
    has = Facts(*map(door.xp.asarray, facts))
    signs = ~has.above_one & (
        (has.true_zero & ~has.true_negative & has.predicted_negative & ~has.predicted_zero)
        | (has.predicted_zero & ~has.predicted_negative & has.true_negative & ~has.true_zero)
    )
    door.require(
        ~signs,
        "one of truth and prediction is 0/1 and the other ±1, so 0 and -1 may be one class or "
        f"two. Code both alike, {AS_THEY_ARE}",
    )
    several_negatives = has.several_negatives | (has.from_minus_one & has.from_below)
    lone_negative = has.true_negative & ~several_negatives & ~has.predicted_negative
    door.require(
        ~(lone_negative & has.third_label & (has.true_zero | has.above_one)),
        _padding("one negative label that is never predicted", -1),
    )
    door.require(
        ~(has.true_void & has.third_label) | has.near_void,
        _padding(f"{VOID}, far above the rest", VOID),
    )
    shifted = (has.truth_higher & has.predicted_zero & ~has.true_zero) | (
        has.prediction_higher & has.true_zero & ~has.predicted_zero
    )
    door.require(
        ~shifted | has.agreement | has.true_negative | has.predicted_negative,
        _OFF_BY_ONE,
    )
    require_layout(door, facts)


def _padding(found: str, example: int) -> str:
    return (
        f"truth has {found}, which may be padding or a class. Leave it out with an option such "
        f"as ignore_index={example}, {AS_THEY_ARE}"
    )


_OFF_BY_ONE = (
    "one of truth and prediction seems to count from 0 and the other from 1, so they may be off "
    f"by one or just wrong. Number both alike, {AS_THEY_ARE}"
)
_NOTHING_IN_COMMON = (
    "truth and prediction have no label in common, so they may be coded differently or all "
    f"wrong. Code both alike, {AS_THEY_ARE}"
)


def _plain_spelling(label: str) -> str | float:
    """What is left of a label without its letter case, outer spaces and way of writing a number."""
    plain = normalize("NFKC", label).strip().casefold()
    with suppress(ValueError):
        if float(plain).is_integer() and abs(float(plain)) < 2**53:
            return float(plain)
    return plain


def _check_spellings(door: Door, labels: Array, prediction: Array) -> None:
    # The first rows mostly show that every wrong prediction is a true label too.
    if set(prediction[prediction != labels].tolist()) <= set(labels[:10_000].tolist()):
        return
    truth = set(labels.tolist())
    predicted = set(prediction.tolist())
    by_spelling = {_plain_spelling(label): label for label in truth}
    # A truth that has both "a" and "A" shows that spelling matters.
    for label in sorted(predicted - truth) if len(by_spelling) == len(truth) else ():
        twin = by_spelling.get(_plain_spelling(label))
        if twin is not None:
            raise ValueError(
                f"prediction has {label!r:.80} and truth has {twin!r:.80}, which may be one class "
                f"or two. Spell both alike, {AS_THEY_ARE}; exact_match compares text as it is"
            )
    if not door.partial and truth.isdisjoint(predicted) and min(len(truth), len(predicted)) > 1:
        raise ValueError(f"{_NOTHING_IN_COMMON}; exact_match compares text as it is")
