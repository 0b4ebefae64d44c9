"""Per-example losses. Each returns an array of the truth's shape, and nothing is averaged.

They differentiate under `jax.grad` wherever the mathematics does. A bad value raises, or under
`jit` makes that entry NaN.

The losses of classes share three options. `classes` declares the labels, in the order of the
columns. `ignore_index` is a true label, such as -100, whose entries get a loss of 0.
`layout="one_hot"` reads the truth's last axis as the classes, and gives one loss for each row; a
truth that looks one-hot needs it, or else "multilabel" or "tokens" for one loss for each entry.
"""

from collections.abc import Callable, Iterable
from functools import partial
from math import inf, prod
from typing import Any, TypeAlias

from evalcore import per_example
from evalcore.arrays import as_float, is_text
from evalcore.backend import Array, Shape
from evalcore.inputs import codings, layouts
from evalcore.inputs.alignment import check_alignment, check_column_order
from evalcore.inputs.door import Door
from evalcore.inputs.labels import Classes, Label, declare_classes
from evalcore.inputs.layouts import Layout
from evalcore.inputs.options import check_between, check_flags

__all__ = ["absolute", "brier", "cost", "hinge", "huber", "log_loss", "squared", "zero_one"]

Declared: TypeAlias = int | Iterable[Label] | None


def _entries(
    door: Door, truth: Any, prediction: Any, layout: Layout = None, class_axis: bool = False
) -> tuple[Array, Array, Shape]:
    """The two with their leading axes, which index the losses, as one; and those axes' shape."""
    given = {"truth": truth, "prediction": prediction}
    check_alignment(given)
    arrays = {name: door.array(value, name) for name, value in given.items()}
    layouts.check_shapes_for(layout, arrays, class_axis)
    shape = arrays["truth"].shape[: -1 if layout == "one_hot" else None]
    if prod(shape) == 0:
        raise ValueError(f"there are no rows to evaluate: truth has shape {shape}")
    door.locate(shape or (1,), None)
    flat = (door.xp.reshape(x, (prod(shape), *x.shape[len(shape) :])) for x in arrays.values())
    return next(flat), next(flat), shape


def _of_values(loss: Callable[..., Array], truth: Any, prediction: Any) -> Array:
    door = Door(truth, prediction)
    truth, prediction, shape = _entries(door, truth, prediction)
    return door.engine.xp.reshape(door.leave(loss(door, truth, prediction)), shape)


def _of_classes(
    loss: Callable[..., Array],
    truth: Any,
    prediction: Any,
    classes: Classes | None,
    layout: Layout,
    ignore_index: Label | None,
    *,
    positive: Label | None = None,
    scores: bool = True,
    soft: bool = False,
    others: tuple[Any, ...] = (),
) -> Array:
    layouts.check_layout(layout, ignore_index, layouts.OF_CLASSES)
    door = Door(truth, prediction, others=others)
    if scores and layout != "multilabel":
        check_column_order("prediction", prediction, classes)
    truth, prediction, shape = _entries(door, truth, prediction, layout, class_axis=scores)
    present = None
    if layout == "one_hot":
        prediction = layouts.beside_one_hot(door, prediction, truth.shape[1], classes, scores)
        truth = truth if soft else layouts.true_class(door, truth)
        if positive is not None:
            raise ValueError("a one-hot truth has a column for each class; leave positive= out")
        classes = None
    elif ignore_index is not None:
        present = layouts.is_counted(door, truth, ignore_index)
        if not door.traced and not door.xp.any(present):
            return door.engine.xp.zeros(shape)
        truth, prediction = (layouts.filled(door, x, present) for x in (truth, prediction))
    if layout is None and prediction.ndim == 1:
        _refuse_one_hot(door, door.xp.reshape(truth, shape))
    if classes is None and layout != "one_hot" and (positive is not None or not scores):
        facts = codings.survey(door, truth, None if scores else prediction)
        codings.require_one_reading(door, facts)
    classes = None if layout == "multilabel" else classes
    losses = door.leave(as_float(loss(door, truth, prediction, positive=positive, classes=classes)))
    xp = door.engine.xp
    return xp.reshape(losses if present is None else xp.where(present, losses, 0.0), shape)


def _refuse_one_hot(door: Door, truth: Array) -> None:
    """Any other matrix has one loss for each entry, whether those are tokens or labels."""
    if truth.ndim > 1 and truth.shape[-1] > 1 and not is_text(truth):
        door.require(~door.xp.all(layouts.is_one_hot(door, truth)), layouts.AMBIGUOUS_CLASSES)


def zero_one(
    truth: Any,
    prediction: Any,
    *,
    classes: Declared = None,
    layout: Layout = None,
    ignore_index: Label | None = None,
) -> Array:
    """1 where the predicted label is wrong, else 0.

    >>> zero_one(["cat", "dog"], ["cat", "cat"])
    array([0., 1.])
    """
    options = declare_classes(classes), layout, ignore_index
    return _of_classes(per_example.incorrect, truth, prediction, *options, scores=False)


def squared(truth: Any, prediction: Any) -> Array:
    """The squared error."""
    return _of_values(per_example.squared, truth, prediction)


def absolute(truth: Any, prediction: Any) -> Array:
    """The absolute error."""
    return _of_values(per_example.absolute, truth, prediction)


def huber(truth: Any, prediction: Any, *, delta: float = 1.0) -> Array:
    """Half the squared error up to `delta`, and linear beyond it."""
    check_between(delta, "delta", 0, inf)
    return _of_values(partial(per_example.huber, delta=delta), truth, prediction)


def hinge(
    truth: Any,
    prediction: Any,
    *,
    positive: Label | None = None,
    classes: Declared = None,
    layout: Layout = None,
    ignore_index: Label | None = None,
) -> Array:
    """How far the margin falls short of 1; Crammer and Singer's with a column for each class."""
    options = declare_classes(classes), layout, ignore_index
    return _of_classes(per_example.hinge, truth, prediction, *options, positive=positive)


def log_loss(
    truth: Any,
    prediction: Any,
    *,
    from_logits: bool = False,
    positive: Label | None = None,
    classes: Declared = None,
    layout: Layout = None,
    ignore_index: Label | None = None,
) -> Array:
    """Minus the log of the true class's probability: infinite, not clipped, where that is 0.

    `prediction` is for the positive class, or has one more axis with a column for each class.
    With `layout="one_hot"` the labels may be soft, which gives the cross-entropy.

    >>> log_loss([1, 0], [1.0, 0.5]).round(4)
    array([0.    , 0.6931])
    """
    check_flags(from_logits=from_logits)
    loss = partial(per_example.log_loss, from_logits=from_logits)
    options = declare_classes(classes), layout, ignore_index
    return _of_classes(loss, truth, prediction, *options, positive=positive, soft=True)


def brier(
    truth: Any,
    prediction: Any,
    *,
    from_logits: bool = False,
    positive: Label | None = None,
    classes: Declared = None,
    layout: Layout = None,
    ignore_index: Label | None = None,
) -> Array:
    """The squared error of probabilities: up to 1 for two classes, up to 2 for more.

    With `layout="one_hot"` the labels may be soft.
    """
    check_flags(from_logits=from_logits)
    loss = partial(per_example.brier, from_logits=from_logits)
    options = declare_classes(classes), layout, ignore_index
    return _of_classes(loss, truth, prediction, *options, positive=positive, soft=True)


def cost(
    truth: Any,
    prediction: Any,
    costs: Any,
    *,
    classes: Declared = None,
    layout: Layout = None,
    ignore_index: Label | None = None,
) -> Array:
    """`costs[true class, predicted class]`, with rows and columns in the order of `classes`.

    >>> cost([0, 1, 1], [1, 0, 1], [[0, 1], [5, 0]])
    array([1., 5., 0.])
    """

    def look_up(
        door: Door, truth: Array, prediction: Array, positive: None, classes: Classes | None
    ) -> Array:
        matrix = as_float(door.array(costs, "costs"))
        door.require(door.xp.all(door.xp.isfinite(matrix)), "costs must be finite")
        labels = classes or tuple(range(matrix.shape[0] if matrix.ndim else 0))
        if matrix.shape != (len(labels), len(labels)):
            raise ValueError(f"costs must be square with a row for each class, got {matrix.shape}")
        return per_example.cost(door, truth, prediction, matrix, labels)

    declared = declare_classes(classes)
    for frame in (costs, getattr(costs, "T", None)):
        check_column_order("costs", frame, declared)
    options = declared, layout, ignore_index
    return _of_classes(look_up, truth, prediction, *options, scores=False, others=(costs,))
