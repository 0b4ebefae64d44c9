"""Losses of predicted values."""

from functools import partial
from math import inf

from evalcore.base.types import Array, ArrayLike
from evalcore.inputs.options import check_between
from evalcore.losses.entries import of_values
from evalcore.metrics.families import per_example
from evalcore.shell.calls import elementwise_program


@elementwise_program
def squared(truth: ArrayLike, prediction: ArrayLike, *, mask: ArrayLike | None = None) -> Array:
    """The squared error.

    Args:
        truth: The true values.
        prediction: The predicted ones, in the same shape.
        mask: False for rows or entries that get a loss of 0, and may hold anything.

    Returns:
        One loss for each entry.

    Raises:
        ValueError: If a value is not finite or the shapes differ. Under `jit`, a bad entry is NaN
            instead.

    Example:
        >>> squared([1.0, 2.0], [1.0, 5.0])
        array([0., 9.])
    """
    return of_values(per_example.squared, truth, prediction, mask)


@elementwise_program
def absolute(truth: ArrayLike, prediction: ArrayLike, *, mask: ArrayLike | None = None) -> Array:
    """The absolute error.

    Args:
        truth: The true values.
        prediction: The predicted ones, in the same shape.
        mask: False for rows or entries that get a loss of 0, and may hold anything.

    Returns:
        One loss for each entry.

    Raises:
        ValueError: If a value is not finite or the shapes differ. Under `jit`, a bad entry is NaN
            instead.

    Example:
        >>> absolute([1.0, 2.0], [1.0, 5.0])
        array([0., 3.])
    """
    return of_values(per_example.absolute, truth, prediction, mask)


@elementwise_program
def huber(
    truth: ArrayLike, prediction: ArrayLike, *, delta: float = 1.0, mask: ArrayLike | None = None
) -> Array:
    """Half the squared error up to `delta`, and linear beyond it.

    Args:
        truth: The true values.
        prediction: The predicted ones, in the same shape.
        delta: The size of error at which it turns linear.
        mask: False for rows or entries that get a loss of 0, and may hold anything.

    Returns:
        One loss for each entry.

    Raises:
        ValueError: If a value is not finite or the shapes differ. Under `jit`, a bad entry is NaN
            instead.

    Example:
        >>> huber([1.0, 2.0], [2.0, 5.0])
        array([0.5, 2.5])

    References:
        Huber (1964), Robust estimation of a location parameter, Annals of Mathematical Statistics
            35.
    """
    check_between(delta, "delta", 0, inf)
    return of_values(partial(per_example.huber, delta=delta), truth, prediction, mask)
