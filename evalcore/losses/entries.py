"""Applying a per-example formula to arrays of any shape."""

from collections.abc import Callable
from dataclasses import replace
from math import prod
from typing import TypeAlias

from evalcore.base.arrays import as_float, is_text, namespace
from evalcore.base.checks import Check, Checked, Entries, located
from evalcore.base.types import Array, ArrayLike, Shape
from evalcore.inputs import codings, layouts
from evalcore.inputs.alignment import check_alignment, check_column_order
from evalcore.inputs.layouts import Layout
from evalcore.metrics.encoding import Options
from evalcore.shell.placement import Placement, place
from evalcore.shell.shortcuts import surely

Loss: TypeAlias = Callable[[Options, Array, Array], Checked[Array]]


def _flattened(
    placement: Placement, truth: ArrayLike, prediction: ArrayLike, layout: Layout, class_axis: bool
) -> tuple[Array, Array, Shape]:
    """The two with their leading axes, which index the losses, as one; and those axes' shape."""
    given = {"truth": truth, "prediction": prediction}
    check_alignment(given)
    arrays = {name: placement.array(value, name) for name, value in given.items()}
    layouts.check_shapes_for(layout, arrays, class_axis)
    shape = arrays["truth"].shape[: -1 if layout == "one_hot" else None]
    if prod(shape) == 0:
        raise ValueError(f"there are no rows to evaluate: truth has shape {shape}")
    flat = (placement.xp.reshape(x, (prod(shape), *x.shape[len(shape) :])) for x in arrays.values())
    return next(flat), next(flat), shape


def of_values(loss: Loss, truth: ArrayLike, prediction: ArrayLike) -> Array:
    placement = place(truth, prediction)
    actual, predicted, shape = _flattened(placement, truth, prediction, None, class_axis=False)
    computation = located(loss(Options(), actual, predicted), Entries(shape or (1,)))
    return placement.backend.xp.reshape(placement.run_elementwise(computation), shape)


def of_classes(
    loss: Loss,
    options: Options,
    placement: Placement,
    truth: ArrayLike,
    prediction: ArrayLike,
    *,
    takes_scores: bool = True,
    takes_soft_labels: bool = False,
) -> Array:
    layout = options.layout
    layouts.check_layout(layout, options.ignore_index)
    if takes_scores and layout != "multilabel":
        check_column_order("prediction", prediction, options.classes)
    actual, predicted, shape = _flattened(placement, truth, prediction, layout, takes_scores)
    xp = placement.backend.xp
    present = None
    if options.ignore_index is not None:
        present = layouts.is_counted(actual, options.ignore_index)
        if surely(~placement.xp.any(present)):
            return xp.zeros(shape)
        actual = layouts.fill_absent(actual, present)
        predicted = layouts.fill_absent(predicted, present)

    def computation(truth: Array, prediction: Array) -> Checked[Array]:
        if layout == "one_hot":
            prediction = yield from layouts.prediction_for_one_hot(
                prediction, truth.shape[1], options.classes, takes_scores
            )
            truth = truth if takes_soft_labels else (yield from layouts.true_class(truth))
            if options.positive is not None:
                raise ValueError("a one-hot truth has a column for each class; leave positive= out")
        if layout is None and prediction.ndim == 1:
            yield from _refuse_one_hot(placement.xp.reshape(truth, shape))
        takes_any_label = options.positive is not None or not takes_scores
        if options.classes is None and layout != "one_hot" and takes_any_label:
            facts = yield from codings.facts_of(truth, None if takes_scores else prediction)
            yield from codings.require_one_reading(facts)
        own = replace(options, classes=None) if layout in layouts.WITH_COLUMNS else options
        return as_float((yield from loss(own, truth, prediction)))

    entries = Entries(shape or (1,))
    losses = placement.run_elementwise(located(computation(actual, predicted), entries))
    return xp.reshape(losses if present is None else xp.where(present, losses, 0.0), shape)


def _refuse_one_hot(truth: Array) -> Checked[None]:
    """Any other matrix has one loss for each entry, whether those are tokens or labels."""
    if truth.ndim > 1 and truth.shape[-1] > 1 and not is_text(truth):
        yield Check(~namespace(truth).all(layouts.is_one_hot(truth)), layouts.AMBIGUOUS_CLASSES)
