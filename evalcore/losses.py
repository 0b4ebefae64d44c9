"""Per-example losses. Each returns an array of the truth's shape, and nothing is averaged.

They differentiate under `jax.grad` wherever the mathematics does. A bad value raises, or under
`jit` makes that entry NaN.
"""

from collections.abc import Callable, Iterable
from math import inf, prod
from typing import Any

from evalcore import per_example
from evalcore.arrays import as_float
from evalcore.backend import Array
from evalcore.inputs.door import Door, check_shapes
from evalcore.inputs.labels import Label, declare_classes, refuse_one_hot
from evalcore.inputs.options import check_between

__all__ = ["absolute", "brier", "cost", "hinge", "huber", "log_loss", "squared", "zero_one"]


def _apply(
    loss: Callable[..., Array],
    truth: Any,
    prediction: Any,
    *options: Any,
    scores: bool = False,
    others: tuple[Any, ...] = (),
) -> Array:
    door = Door(truth, prediction, others=others)
    truth = door.array(truth, "truth")
    prediction = door.array(prediction, "prediction")
    check_shapes({"truth": truth, "prediction": prediction}, class_axis=scores)
    shape = truth.shape
    if prod(shape) == 0:
        raise ValueError(f"there are no rows to evaluate: truth has shape {shape}")
    if scores:
        refuse_one_hot(door, truth, prediction)
    door.locate(shape or (1,), None)
    flat = [door.xp.reshape(x, (prod(shape), *x.shape[len(shape) :])) for x in (truth, prediction)]
    losses = door.leave(as_float(loss(door, *flat, *options)))
    return door.engine.xp.reshape(losses, shape)


def zero_one(truth: Any, prediction: Any) -> Array:
    """1 where the predicted label is wrong, else 0.

    >>> zero_one(["cat", "dog"], ["cat", "cat"])
    array([0., 1.])
    """
    return 1 - _apply(per_example.correct, truth, prediction)


def squared(truth: Any, prediction: Any) -> Array:
    """The squared error."""
    return _apply(per_example.squared, truth, prediction)


def absolute(truth: Any, prediction: Any) -> Array:
    """The absolute error."""
    return _apply(per_example.absolute, truth, prediction)


def huber(truth: Any, prediction: Any, *, delta: float = 1.0) -> Array:
    """Half the squared error up to `delta`, and linear beyond it."""
    check_between(delta, "delta", 0, inf)
    return _apply(per_example.huber, truth, prediction, delta)


def hinge(
    truth: Any,
    prediction: Any,
    *,
    positive: Label | None = None,
    classes: int | Iterable[Label] | None = None,
) -> Array:
    """How far the margin falls short of 1; Crammer and Singer's with a column for each class."""
    options = positive, declare_classes(classes)
    return _apply(per_example.hinge, truth, prediction, *options, scores=True)


def log_loss(
    truth: Any,
    prediction: Any,
    *,
    from_logits: bool = False,
    positive: Label | None = None,
    classes: int | Iterable[Label] | None = None,
) -> Array:
    """Minus the log of the true class's probability: infinite, not clipped, where that is 0.

    `prediction` is for the positive class, or has one more axis with a column for each class.

    >>> log_loss([1, 0], [1.0, 0.5]).round(4)
    array([0.    , 0.6931])
    """
    options = positive, declare_classes(classes), from_logits
    return _apply(per_example.log_loss, truth, prediction, *options, scores=True)


def brier(
    truth: Any,
    prediction: Any,
    *,
    from_logits: bool = False,
    positive: Label | None = None,
    classes: int | Iterable[Label] | None = None,
) -> Array:
    """The squared error of probabilities: up to 1 for two classes, up to 2 for more."""
    options = positive, declare_classes(classes), from_logits
    return _apply(per_example.brier, truth, prediction, *options, scores=True)


def cost(
    truth: Any, prediction: Any, costs: Any, *, classes: int | Iterable[Label] | None = None
) -> Array:
    """`costs[true class, predicted class]`, with rows and columns in the order of `classes`.

    >>> cost([0, 1, 1], [1, 0, 1], [[0, 1], [5, 0]])
    array([1., 5., 0.])
    """

    def look_up(door: Door, truth: Array, prediction: Array) -> Array:
        matrix = as_float(door.array(costs, "costs"))
        door.require(door.xp.all(door.xp.isfinite(matrix)), "costs must be finite")
        labels = declare_classes(classes) or tuple(range(matrix.shape[0] if matrix.ndim else 0))
        if matrix.shape != (len(labels), len(labels)):
            raise ValueError(f"costs must be square with a row for each class, got {matrix.shape}")
        return per_example.cost(door, truth, prediction, matrix, labels)

    return _apply(look_up, truth, prediction, others=(costs,))
