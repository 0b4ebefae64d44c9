"""What the axes after the first mean: tokens, labels, one-hot classes or outputs."""

from collections.abc import Collection, Mapping
from typing import Literal, TypeAlias

from evalcore.base.arrays import as_float, as_integer, is_real, is_text, namespace
from evalcore.base.checks import Check, Checked
from evalcore.base.types import Array
from evalcore.inputs.alignment import check_shapes, without_axis
from evalcore.inputs.labels import Classes, Label, class_index
from evalcore.inputs.options import check_choice
from evalcore.inputs.scores import as_scores
from evalcore.shell.checks import numbers

ClassLayout: TypeAlias = Literal["tokens", "multilabel", "one_hot"] | None
OutputLayout: TypeAlias = Literal["tokens", "outputs"] | None
Layout: TypeAlias = ClassLayout | OutputLayout

CLASS_LAYOUTS: tuple[Layout, ...] = (None, "tokens", "multilabel", "one_hot")

WITH_COLUMNS: tuple[Layout, ...] = ("multilabel", "one_hot", "outputs")
"""The layouts in which the truth's last axis has a column for each label, class or output."""

AMBIGUOUS_CLASSES = (
    "truth is a matrix that could hold a one-hot class in each row, several labels for each row, "
    'or tokens. Say which with layout="one_hot", "multilabel" or "tokens"'
)


def check_layout(
    layout: Layout, ignore_index: Label | None, offered: Collection[Layout] = CLASS_LAYOUTS
) -> None:
    check_choice(layout, "layout", offered)
    if ignore_index is not None and not (isinstance(ignore_index, str) or _is_whole(ignore_index)):
        raise TypeError(f"ignore_index must be one label, such as -100; got {ignore_index!r}")
    if layout == "one_hot" and ignore_index is not None:
        raise ValueError("one-hot rows have no label to ignore; leave rows out with mask=")


def _is_whole(value: object) -> bool:
    return hasattr(value, "__index__") and not isinstance(value, bool)


def check_class_axis(class_axis: int) -> int:
    """A user's `class_axis=` as a Python integer."""
    if not _is_whole(class_axis):
        raise TypeError(f"class_axis must be an integer, got {class_axis!r:.80}")
    return int(class_axis)


def classes_last(
    layout: Layout, arrays: Mapping[str, Array], class_axis: int, takes_scores: bool
) -> dict[str, Array]:
    """The truth, which comes first, and the predictions, with any axis of classes as the last.

    Their shapes have to suit the `layout`.
    """
    (truth_name, truth), *predictions = arrays.items()
    if layout not in WITH_COLUMNS:
        if class_axis != -1 and not takes_scores:
            raise ValueError(
                "class_axis= needs a column for each class, and these are labels; to judge the "
                "largest of each entry's scores, give a metric from_logits=True"
            )
        check_shapes(arrays, class_axis if takes_scores else None)
        return {name: moved_last(x, class_axis, truth.ndim + 1) for name, x in arrays.items()}
    has_axis = truth.ndim >= 2 and -truth.ndim <= class_axis < truth.ndim
    if not has_axis or truth.shape[class_axis] < (2 if layout == "one_hot" else 1):
        each = {"one_hot": "class", "multilabel": "label"}.get(str(layout), "output")
        where = "" if class_axis == -1 else f" at class_axis={class_axis}"
        raise ValueError(
            f"layout={layout!r} needs a column of {truth_name} for each {each}{where}, "
            f"got shape {truth.shape}"
        )
    for name, x in predictions:
        if layout != "one_hot" or x.shape != without_axis(truth, class_axis):
            check_shapes({truth_name: truth, name: x})
    return {name: moved_last(x, class_axis, truth.ndim) for name, x in arrays.items()}


def moved_last(x: Array, class_axis: int, ndim: int) -> Array:
    """`x` with its classes last, if it has as many axes as an array with classes."""
    return namespace(x).moveaxis(x, class_axis, -1) if x.ndim == ndim and class_axis != -1 else x


def is_one_hot(x: Array) -> Array:
    """For each row, whether it has one 1 and is 0 elsewhere."""
    xp = namespace(x)
    x = as_float(x)
    return xp.all((x == 0) | (x == 1), axis=-1) & (xp.sum(x, axis=-1) == 1)


def true_class(truth: Array) -> Checked[Array]:
    """The column that each one-hot row marks."""
    truth = yield from numbers(truth, "truth")
    rule = "each row of a one-hot truth must have one 1 and be 0 elsewhere (see class_axis=)"
    yield Check(is_one_hot(truth), rule)
    return namespace(truth).argmax(truth, axis=-1)


def prediction_for_one_hot(
    prediction: Array, width: int, classes: Classes | None, scores: bool
) -> Checked[Array]:
    """The prediction beside a one-hot truth: `scores` as they are, or else column numbers."""
    if prediction.ndim == 2:
        return prediction if scores else (yield from _predicted_class(prediction))
    if scores:
        raise ValueError(f"prediction needs a column for each of the truth's {width} classes")
    if classes is None or isinstance(classes[0], str) != is_text(prediction):
        classes = tuple(range(width))
    return (yield from class_index(prediction, "prediction", classes))


def _predicted_class(prediction: Array) -> Checked[Array]:
    """The column with the highest score, in one-hot rows, probabilities or logits."""
    xp = namespace(prediction)
    scores = yield from as_scores(prediction)
    # Rounding each probability to 0 or 1 can leave a row with no class, which is not class 0.
    rounded = xp.all((scores == 0) | (scores == 1))
    rule = "a 0/1 prediction must mark one class in each row; pass the scores before rounding"
    yield Check(~rounded | (xp.sum(scores, axis=-1) == 1), rule)
    return xp.argmax(scores, axis=-1)


def is_counted(truth: Array, ignore_index: Label) -> Array:
    """Which true labels are not `ignore_index`."""
    if isinstance(ignore_index, str) != is_text(truth):
        raise TypeError(f"ignore_index={ignore_index!r} and the truth must both be text or numbers")
    if isinstance(ignore_index, str):
        return truth != ignore_index
    return (truth if is_real(truth) else as_integer(truth)) != int(ignore_index)
