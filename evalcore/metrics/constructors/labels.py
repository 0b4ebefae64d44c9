"""The options of the metrics that judge predicted labels."""

from dataclasses import replace
from math import inf
from typing import TypedDict

from evalcore.inputs.labels import ClassesLike, Label, declare_classes
from evalcore.inputs.layouts import ClassLayout, check_class_axis, check_layout
from evalcore.inputs.options import check_between, check_flags
from evalcore.metrics.encoding import Options
from evalcore.metrics.metric import Metric


class LabelOptions(TypedDict, total=False):
    """`evalcore.metrics` describes each."""

    positive: Label | None
    classes: ClassesLike
    threshold: float | None
    from_logits: bool
    layout: ClassLayout
    ignore_index: Label | None
    class_axis: int


def is_multilabel(given: LabelOptions) -> bool:
    return given.get("layout") == "multilabel"


def of_labels(metric: Metric, given: LabelOptions, higher_is_better: bool = True) -> Metric:
    """`metric` as a proportion of labels, which are read as the user's options say."""
    known = [*LabelOptions.__annotations__]
    for option in given.keys() - known:
        raise TypeError(f"{metric.name} has no option {option!r}; it has {known}")
    options = Options(
        positive=given.get("positive"),
        classes=declare_classes(given.get("classes")),
        threshold=given.get("threshold"),
        from_logits=given.get("from_logits", False),
        layout=given.get("layout"),
        ignore_index=given.get("ignore_index"),
        class_axis=check_class_axis(given.get("class_axis", -1)),
        offered=frozenset(known),
    )
    check_flags(from_logits=options.from_logits)
    check_layout(options.layout, options.ignore_index)
    if options.threshold is not None:
        check_between(
            options.threshold, "threshold", *((0, 1) if options.from_logits else (-inf, inf))
        )
    if (
        options.classes
        and not is_multilabel(given)
        and options.positive not in (None, *options.classes)
    ):
        raise ValueError(f"positive={options.positive!r} is not one of classes={options.classes!r}")
    return replace(
        metric,
        bounds=(0.0, 1.0),
        higher_is_better=higher_is_better,
        needs="scores" if options.decides else "labels",
        options=options,
    )
