"""From a truth and predictions as the user lays them out, to what a metric's `encode` takes."""

from math import prod
from typing import Any, NamedTuple

from evalcore.backend import Array, Shape
from evalcore.inputs import codings, layouts
from evalcore.inputs.alignment import check_column_order, column_names
from evalcore.inputs.codings import Facts
from evalcore.inputs.design import entry_mask
from evalcore.inputs.door import Door
from evalcore.inputs.labels import Classes
from evalcore.metrics.definition import Definition


class Reading(NamedTuple):
    """The arguments of `encode`, and the metric with options that suit them."""

    metric: Definition
    shared: list[Array]
    models: list[Array]


def named_columns(metric: Definition, given: dict[str, Any]) -> Classes | None:
    """What the last axis stands for: the declared classes, or the columns of a frame of truths."""
    truth, *_ = given.values()
    has_columns = metric.layout in ("multilabel", "one_hot", "outputs")
    names: Classes | None = metric.option("classes") or (
        column_names(truth) if has_columns else None
    )
    if has_columns or metric.needs in ("scores", "probabilities"):
        for name, value in given.items():
            if names or value is not truth:
                check_column_order(name, value, names)
    return names


def without_absent(
    door: Door, metric: Definition, data: list[Array], shape: Shape, mask: Any
) -> tuple[list[Array], Any]:
    """The data and the mask of its entries, allowing for `ignore_index`.

    Where an entry is a whole row of labels or outputs, any of them may be absent. Then an array
    that says which are present follows the truth.
    """
    xp = door.xp
    truth, *models = data
    cells = shape if metric.layout == "one_hot" else tuple(truth.shape)
    has_cells = cells != shape or metric.takes_present
    if metric.ignore_index is None and not has_cells:
        return data, mask
    present = xp.ones(cells, dtype=xp.bool)
    if mask is not None:
        present = xp.reshape(entry_mask(door, mask, cells, shape), cells)
    if metric.ignore_index is not None:
        present = present & layouts.is_counted(door, truth, metric.ignore_index)
    if not has_cells:
        return data, present
    if mask is None and metric.ignore_index is None:
        return [truth, present, *models], None
    truth, *models = (layouts.filled(door, x, present) for x in data)
    return [truth, present, *models], xp.any(xp.reshape(present, (*shape, -1)), axis=-1)


def read(door: Door, given: Reading, names: Classes | None) -> Reading:
    """With one-hot rows as class numbers, unless the metric takes them as they are."""
    metric, (truth, *_), models = given
    if metric.layout != "one_hot" and not (metric.layout == "multilabel" and metric.takes_present):
        return given
    width = truth.shape[-1]
    if names is not None and len(names) != width:
        raise ValueError(f"classes has {len(names)} labels but truth has {width} columns")
    if metric.layout == "multilabel":
        return given
    models = [
        layouts.beside_one_hot(door, x, width, names, metric.needs != "labels") for x in models
    ]
    positive = metric.option("positive")
    if positive is not None and positive not in (names or range(width)):
        raise ValueError(f"positive={positive!r} is not one of the classes; name them in classes=")
    if positive is not None and names is not None:
        metric = metric.with_option("positive", names.index(positive))
    metric = metric.with_option("classes", tuple(range(width)))
    if metric.takes_soft_labels:
        return Reading(metric, [truth], models)
    return Reading(metric, [layouts.true_class(door, truth)], models)


def survey(door: Door, reading: Reading, shape: Shape) -> Facts:
    """What the labels show of a second reading, for entries of this `shape`."""
    metric, (truth, *_), models = reading
    if not metric.checks_labels or metric.layout == "one_hot":
        return Facts()
    classes: Classes = metric.option("classes") or ()
    found = [Facts()]
    # Scores allow only the labels that they have columns for, unless `positive` takes any.
    any_label = metric.needs == "labels" or metric.option("positive") is not None
    if any_label and (not classes or metric.layout == "multilabel"):
        predictions = models if metric.needs == "labels" else [None]
        found += [codings.survey(door, truth, prediction) for prediction in predictions]
    for scores in models if not classes and not metric.takes_present else ():
        if scores.ndim == 2:
            codings.require_counted_from_zero(door, truth, scores)
    is_matrix = metric.layout is None and prod(shape[1:]) > 1 and any(x.ndim == 1 for x in models)
    if is_matrix and (len(classes) < 3 or len(classes) == shape[-1]):
        found[0] = codings.survey_matrix(door, truth)
    if not door.partial:
        for facts in found[1:] or found:
            codings.require_one_reading(door, codings.combined(found[0], facts))
    return codings.combined(*found)
