"""Constructors of the metrics that judge predicted labels.

They share these options:

- `positive` names the positive class.
- `classes` declares the labels, which under `jit` is quicker than finding them. With a column for
  each class or label, it names the columns.
- `threshold` turns one score into a label, positive from the threshold up.
- `from_logits` does so for logits, or takes the largest of a row of class scores.
- `layout` says what a matrix of truths is: "multilabel", "one_hot" or "tokens".
- `ignore_index` is a true label, such as -100, whose entries do not count.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from math import inf
from typing import Any, Literal, TypeAlias, TypedDict, Unpack

from evalcore import per_example
from evalcore.backend import Array
from evalcore.inputs.labels import Label, declare_classes
from evalcore.inputs.layouts import OF_CLASSES, Layout, check_layout
from evalcore.inputs.options import check_between, check_choice, check_flags
from evalcore.metrics import confusion, multilabel
from evalcore.metrics.confusion import Average, Averaged, Confusion, Counts, Rate
from evalcore.metrics.means import Mean
from evalcore.metrics.metric import Metric
from evalcore.metrics.multilabel import ExactMatch, Multilabel, OverLabels, TwoClasses

RateAverage: TypeAlias = Average | Literal["samples"]
LabelAverage: TypeAlias = Literal["macro", "micro", "weighted"] | None


class LabelOptions(TypedDict, total=False):
    positive: Label | None
    classes: int | Iterable[Label] | None
    threshold: float | None
    from_logits: bool
    layout: Layout
    ignore_index: Label | None


def _fields(name: str, given: LabelOptions, **extra: Any) -> dict[str, Any]:
    for option in given.keys() - LabelOptions.__annotations__.keys():
        raise TypeError(
            f"{name} has no option {option!r}; it has {[*LabelOptions.__annotations__]}"
        )
    positive = given.get("positive")
    classes = declare_classes(given.get("classes"))
    threshold = given.get("threshold")
    from_logits = given.get("from_logits", False)
    layout = given.get("layout")
    check_flags(from_logits=from_logits)
    check_layout(layout, given.get("ignore_index"), OF_CLASSES)
    if threshold is not None:
        check_between(threshold, "threshold", *((0, 1) if from_logits else (-inf, inf)))
    if classes and layout != "multilabel" and positive not in (None, *classes):
        raise ValueError(f"positive={positive!r} is not one of classes={classes!r}")
    options = dict(
        positive=positive, classes=classes, threshold=threshold, from_logits=from_logits, **extra
    )
    return {
        "name": name,
        "bounds": (0.0, 1.0),
        "higher_is_better": True,
        "needs": "scores" if from_logits or threshold is not None else "labels",
        "layout": layout,
        "ignore_index": given.get("ignore_index"),
        "options": tuple(options.items()),
    }


def _is_multilabel(options: LabelOptions) -> bool:
    return options.get("layout") == "multilabel"


def accuracy(**options: Unpack[LabelOptions]) -> Metric:
    """The share of correct labels; for multilabel rows, of rows with every label correct."""
    score = multilabel.all_correct if _is_multilabel(options) else per_example.correct
    return Mean(**_fields("accuracy", options), score=score)


def error_rate(**options: Unpack[LabelOptions]) -> Metric:
    """One minus `accuracy`."""
    score = multilabel.any_incorrect if _is_multilabel(options) else per_example.incorrect
    return replace(Mean(**_fields("error_rate", options), score=score), higher_is_better=False)


def exact_match(**options: Unpack[LabelOptions]) -> Metric:
    """The share of rows in which every label or token is correct.

    It needs no `layout`, and compares labels just as they are, so it suits free text.
    """
    fields = _fields("exact_match", options)
    if options.get("layout") in ("multilabel", "one_hot"):
        return replace(accuracy(**options), name="exact_match")
    if fields["needs"] == "scores":
        raise ValueError('exact_match takes scores only with layout="multilabel" or "one_hot"')
    del fields["options"]
    return ExactMatch(**fields, score=multilabel.all_equal)


def hamming_loss(**options: Unpack[LabelOptions]) -> Metric:
    """The share of wrong labels, counting each label of a multilabel row. It needs no `layout`."""
    if _is_multilabel(options):
        options["classes"] = None  # they would name the columns, which are pooled
    options["layout"] = options.get("layout") or "tokens"
    fields = _fields("hamming_loss", options)
    fields["higher_is_better"] = False
    return Mean(**fields, score=per_example.incorrect, pools_labels=True)


def _rate(name: str, rate: Rate, average: RateAverage, options: LabelOptions) -> Metric:
    check_choice(average, "average", ("binary", "macro", "micro", "weighted", "samples", None))
    name = name if average in ("binary", None) else f"{average}_{name}"
    if average == ("binary" if _is_multilabel(options) else "samples"):
        raise ValueError(
            f'layout="multilabel" needs average="micro", "macro", "weighted", "samples" or None, '
            f'and only it takes "samples"; got average={average!r}'
        )
    if average == "samples":
        return Mean(**_fields(name, options, of_row=rate), score=multilabel.rate_of_row)
    if _is_multilabel(options):
        return Multilabel(
            **_fields(name, options),
            of_counts=OverLabels(rate, average),
            undefined_when=rate.undefined_when,
        )
    if average != "binary":
        return Confusion(**_fields(name, options), of_counts=Averaged(rate, average))
    return Mean(
        **_fields(name, options, rate=rate),
        score=confusion.binary_outcomes,
        link=rate.link,
        counts_by_truth=rate in (confusion.RECALL, confusion.SPECIFICITY),
        undefined_when=rate.undefined_when,
    )


def precision(*, average: RateAverage = "binary", **options: Unpack[LabelOptions]) -> Metric:
    """The share of predicted positives that are positive.

    `average` is "binary" (the `positive` class against the rest), "macro", "micro", "weighted"
    (by true class size), or None for a value for each class or label. Multilabel rows also take
    "samples", the mean of each row's own value.
    """
    return _rate("precision", confusion.PRECISION, average, options)


def recall(*, average: RateAverage = "binary", **options: Unpack[LabelOptions]) -> Metric:
    """The share of positives that are found."""
    return _rate("recall", confusion.RECALL, average, options)


def specificity(*, average: RateAverage = "binary", **options: Unpack[LabelOptions]) -> Metric:
    """The share of negatives that are called negative."""
    return _rate("specificity", confusion.SPECIFICITY, average, options)


def npv(*, average: RateAverage = "binary", **options: Unpack[LabelOptions]) -> Metric:
    """The share of predicted negatives that are negative."""
    return _rate("npv", confusion.NPV, average, options)


def f1(*, average: RateAverage = "binary", **options: Unpack[LabelOptions]) -> Metric:
    """The harmonic mean of precision and recall."""
    return _rate("f1", confusion.F1, average, options)


def macro_f1(**options: Unpack[LabelOptions]) -> Metric:
    """F1, averaged over the classes that occur in the truth or the predictions."""
    return f1(average="macro", **options)


def _agreement(
    of_counts: Callable[[Counts], Array],
    lowest: float,
    average: LabelAverage,
    options: LabelOptions,
) -> Metric:
    check_choice(average, "average", ("macro", "micro", "weighted", None))
    fields: dict[str, Any] = _fields(of_counts.__name__, options)
    fields |= {"bounds": (lowest, 1.0), "undefined_when": "only one class has weight"}
    if _is_multilabel(options):
        fields["name"] = f"{average}_{fields['name']}" if average else fields["name"]
        return Multilabel(**fields, of_counts=OverLabels(TwoClasses(of_counts), average))
    if average != "macro":
        raise ValueError(f'{fields["name"]} takes average= only with layout="multilabel"')
    return Confusion(**fields, of_counts=of_counts)


def balanced_accuracy(
    *, average: LabelAverage = "macro", **options: Unpack[LabelOptions]
) -> Metric:
    """Recall, averaged over the classes that occur in the truth.

    For multilabel rows each label has its own, and `average` says how they combine.
    """
    return _agreement(confusion.balanced_accuracy, 0.0, average, options)


def mcc(*, average: LabelAverage = "macro", **options: Unpack[LabelOptions]) -> Metric:
    """Matthews' correlation coefficient; Gorodkin's for more than two classes.

    For multilabel rows each label has its own, and `average` says how they combine.
    """
    return _agreement(confusion.mcc, -1.0, average, options)


def kappa(*, average: LabelAverage = "macro", **options: Unpack[LabelOptions]) -> Metric:
    """Cohen's kappa. For multilabel rows each label has its own, which `average` combines."""
    return _agreement(confusion.kappa, -1.0, average, options)
