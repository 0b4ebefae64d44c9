"""Losses of predicted labels, scores and probabilities."""

from evalcore.base.arrays import as_float
from evalcore.base.checks import Check, Checked
from evalcore.base.types import Array, ArrayLike
from evalcore.inputs.alignment import check_column_order
from evalcore.inputs.labels import ClassesLike, Label
from evalcore.inputs.layouts import ClassLayout
from evalcore.inputs.options import check_flags
from evalcore.losses.entries import of_classes
from evalcore.metrics.constructors.scoring import score_options
from evalcore.metrics.encoding import Options
from evalcore.metrics.families import per_example
from evalcore.shell.calls import elementwise_program
from evalcore.shell.placement import place


@elementwise_program
def zero_one(
    truth: ArrayLike,
    prediction: ArrayLike,
    *,
    classes: ClassesLike = None,
    layout: ClassLayout = None,
    ignore_index: Label | None = None,
    class_axis: int = -1,
    mask: ArrayLike | None = None,
) -> Array:
    """1 where the predicted label is wrong, and else 0.

    Args:
        truth: The true labels.
        prediction: The predicted ones.
        classes: The labels, in the order of the columns.
        layout: What a matrix of truths is: "one_hot", "multilabel" or "tokens".
        ignore_index: A true label whose entries get a loss of 0.
        class_axis: The axis that has the classes, such as 1 for (batch, classes, tokens).
        mask: False for rows or entries that get a loss of 0, and may hold anything.

    Returns:
        One loss for each entry of the truth, or for each one-hot row.

    Raises:
        ValueError: If a value is bad, the shapes differ, or the labels have two readings. Under
            `jit`, a bad entry is NaN instead.

    Example:
        >>> zero_one(["cat", "dog"], ["cat", "cat"])
        array([0., 1.])
    """
    options = score_options(False, None, classes, layout, ignore_index, class_axis)
    placement = place(truth, prediction, others=(mask,))
    return of_classes(
        per_example.incorrect, options, placement, truth, prediction, mask, takes_scores=False
    )


@elementwise_program
def hinge(
    truth: ArrayLike,
    prediction: ArrayLike,
    *,
    positive: Label | None = None,
    classes: ClassesLike = None,
    layout: ClassLayout = None,
    ignore_index: Label | None = None,
    class_axis: int = -1,
    mask: ArrayLike | None = None,
) -> Array:
    """How far the margin falls short of 1.

    Args:
        truth: The true labels.
        prediction: For the positive class, or with one more axis that has a column for each class.
        positive: The class that a single score or probability is for.
        classes: The labels, in the order of the columns.
        layout: What a matrix of truths is: "one_hot", "multilabel" or "tokens".
        ignore_index: A true label whose entries get a loss of 0.
        class_axis: The axis that has the classes, such as 1 for (batch, classes, tokens).
        mask: False for rows or entries that get a loss of 0, and may hold anything.

    Returns:
        One loss for each entry of the truth, or for each one-hot row.

    Raises:
        ValueError: If a value is bad, the shapes differ, or the labels have two readings. Under
            `jit`, a bad entry is NaN instead.

    Example:
        >>> hinge([1, 0], [2.0, 0.5])
        array([0. , 1.5])

    References:
        Crammer and Singer (2001), On the algorithmic implementation of multiclass kernel-based
            vector machines, Journal of Machine Learning Research 2.
    """
    options = score_options(False, positive, classes, layout, ignore_index, class_axis)
    placement = place(truth, prediction, others=(mask,))
    return of_classes(per_example.hinge, options, placement, truth, prediction, mask)


@elementwise_program
def log_loss(
    truth: ArrayLike,
    prediction: ArrayLike,
    *,
    from_logits: bool = False,
    positive: Label | None = None,
    classes: ClassesLike = None,
    layout: ClassLayout = None,
    ignore_index: Label | None = None,
    class_axis: int = -1,
    mask: ArrayLike | None = None,
) -> Array:
    """Minus the log of the true class's probability: infinite, not clipped, where that is 0.

    Args:
        truth: The true labels. With `layout="one_hot"` they may be soft.
        prediction: For the positive class, or with one more axis that has a column for each class.
        from_logits: The predictions are logits, not probabilities.
        positive: The class that a single score or probability is for.
        classes: The labels, in the order of the columns.
        layout: What a matrix of truths is: "one_hot", "multilabel" or "tokens".
        ignore_index: A true label whose entries get a loss of 0.
        class_axis: The axis that has the classes, such as 1 for (batch, classes, tokens).
        mask: False for rows or entries that get a loss of 0, and may hold anything.

    Returns:
        One loss for each entry of the truth, or for each one-hot row.

    Raises:
        ValueError: If a value is bad, the shapes differ, or the labels have two readings. Under
            `jit`, a bad entry is NaN instead.

    Example:
        >>> log_loss([1, 0], [1.0, 0.5]).round(4)
        array([0.    , 0.6931])

    References:
        Good (1952), Rational decisions, Journal of the Royal Statistical Society B 14.
    """
    check_flags(from_logits=from_logits)
    options = score_options(from_logits, positive, classes, layout, ignore_index, class_axis)
    placement = place(truth, prediction, others=(mask,))
    return of_classes(
        per_example.log_loss, options, placement, truth, prediction, mask, takes_soft_labels=True
    )


@elementwise_program
def brier(
    truth: ArrayLike,
    prediction: ArrayLike,
    *,
    from_logits: bool = False,
    positive: Label | None = None,
    classes: ClassesLike = None,
    layout: ClassLayout = None,
    ignore_index: Label | None = None,
    class_axis: int = -1,
    mask: ArrayLike | None = None,
) -> Array:
    """The squared error of probabilities: up to 1 for two classes, and up to 2 for more.

    Args:
        truth: The true labels. With `layout="one_hot"` they may be soft.
        prediction: For the positive class, or with one more axis that has a column for each class.
        from_logits: The predictions are logits, not probabilities.
        positive: The class that a single score or probability is for.
        classes: The labels, in the order of the columns.
        layout: What a matrix of truths is: "one_hot", "multilabel" or "tokens".
        ignore_index: A true label whose entries get a loss of 0.
        class_axis: The axis that has the classes, such as 1 for (batch, classes, tokens).
        mask: False for rows or entries that get a loss of 0, and may hold anything.

    Returns:
        One loss for each entry of the truth, or for each one-hot row.

    Raises:
        ValueError: If a value is bad, the shapes differ, or the labels have two readings. Under
            `jit`, a bad entry is NaN instead.

    Example:
        >>> brier([1, 0], [1.0, 0.5])
        array([0.  , 0.25])

    References:
        Brier (1950), Verification of forecasts expressed in terms of probability, Monthly Weather
            Review 78.
    """
    check_flags(from_logits=from_logits)
    options = score_options(from_logits, positive, classes, layout, ignore_index, class_axis)
    placement = place(truth, prediction, others=(mask,))
    return of_classes(
        per_example.brier, options, placement, truth, prediction, mask, takes_soft_labels=True
    )


@elementwise_program
def cost(
    truth: ArrayLike,
    prediction: ArrayLike,
    costs: ArrayLike,
    *,
    classes: ClassesLike = None,
    layout: ClassLayout = None,
    ignore_index: Label | None = None,
    class_axis: int = -1,
    mask: ArrayLike | None = None,
) -> Array:
    """The cost of each prediction, from a table.

    Args:
        truth: The true labels.
        prediction: The predicted ones.
        costs: A matrix with a row for each true class and a column for each predicted one.
        classes: The labels, in the order of those rows and columns.
        layout: What a matrix of truths is: "one_hot", "multilabel" or "tokens".
        ignore_index: A true label whose entries get a loss of 0.
        class_axis: The axis that has the classes, such as 1 for (batch, classes, tokens).
        mask: False for rows or entries that get a loss of 0, and may hold anything.

    Returns:
        One loss for each entry of the truth, or for each one-hot row.

    Raises:
        ValueError: If a value is bad, the shapes differ, or the labels have two readings. Under
            `jit`, a bad entry is NaN instead.

    Example:
        >>> cost([0, 1, 1], [1, 0, 1], [[0, 1], [5, 0]])
        array([1., 5., 0.])

    References:
        Elkan (2001), The foundations of cost-sensitive learning, IJCAI.
    """
    options = score_options(False, None, classes, layout, ignore_index, class_axis)
    for frame in (costs, getattr(costs, "T", None)):
        check_column_order("costs", frame, options.classes)
    placement = place(truth, prediction, others=(costs, mask))
    xp = placement.xp

    def look_up(options: Options, truth: Array, prediction: Array) -> Checked[Array]:
        matrix = as_float(placement.array(costs, "costs"))
        yield Check(xp.all(xp.isfinite(matrix)), "costs must be finite")
        labels = options.classes or tuple(range(matrix.shape[0] if matrix.ndim else 0))
        if matrix.shape != (len(labels), len(labels)):
            raise ValueError(f"costs must be square with a row for each class, got {matrix.shape}")
        return (yield from per_example.cost(truth, prediction, matrix, labels))

    return of_classes(look_up, options, placement, truth, prediction, mask, takes_scores=False)
