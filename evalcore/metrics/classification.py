"""Constructors of the metrics that judge predicted labels.

They share four options. `positive` names the positive class. `classes` declares the labels,
which under `jit` is quicker than finding them. `threshold` turns one score for each row into a
label, positive from the threshold up. `from_logits` does so for logits, or takes the largest of
a row of class scores.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from math import inf
from typing import Any, TypedDict, Unpack

from evalcore import per_example
from evalcore.backend import Array
from evalcore.inputs.labels import Label, declare_classes
from evalcore.inputs.options import check_between, check_choice
from evalcore.metrics import confusion
from evalcore.metrics.confusion import Average, Averaged, Confusion, Counts, Rate
from evalcore.metrics.means import Mean, incorrect
from evalcore.metrics.metric import Metric


class LabelOptions(TypedDict, total=False):
    positive: Label | None
    classes: int | Iterable[Label] | None
    threshold: float | None
    from_logits: bool


def _fields(name: str, given: LabelOptions, **extra: Any) -> dict[str, Any]:
    for option in given.keys() - LabelOptions.__annotations__.keys():
        raise TypeError(
            f"{name} has no option {option!r}; it has {[*LabelOptions.__annotations__]}"
        )
    positive, classes = given.get("positive"), declare_classes(given.get("classes"))
    threshold, from_logits = given.get("threshold"), given.get("from_logits", False)
    if threshold is not None:
        check_between(threshold, "threshold", *((0, 1) if from_logits else (-inf, inf)))
    if positive is not None and classes is not None and positive not in classes:
        raise ValueError(f"positive={positive!r} is not one of classes={classes!r}")
    options = dict(
        positive=positive, classes=classes, threshold=threshold, from_logits=from_logits, **extra
    )
    return {
        "name": name,
        "bounds": (0.0, 1.0),
        "higher_is_better": True,
        "needs": "scores" if from_logits or threshold is not None else "labels",
        "options": tuple(options.items()),
    }


def accuracy(**options: Unpack[LabelOptions]) -> Metric:
    """The share of correct labels."""
    return Mean(**_fields("accuracy", options), score=per_example.correct)


def error_rate(**options: Unpack[LabelOptions]) -> Metric:
    """The share of wrong labels."""
    fields = _fields("error_rate", options)
    return replace(Mean(**fields, score=incorrect), higher_is_better=False)


def _rate(name: str, rate: Rate, average: Average, options: LabelOptions) -> Metric:
    check_choice(average, "average", ("binary", "macro", "micro", "weighted", None))
    if average != "binary":
        name = f"{average}_{name}" if average else name
        return Confusion(**_fields(name, options), of_counts=Averaged(rate, average))
    return Mean(
        **_fields(name, options, rate=rate),
        score=confusion.binary_outcomes,
        link=rate.link,
        counts_by_truth=rate in (confusion.RECALL, confusion.SPECIFICITY),
        undefined_when=rate.undefined_when,
    )


def precision(*, average: Average = "binary", **options: Unpack[LabelOptions]) -> Metric:
    """The share of predicted positives that are positive.

    `average` is "binary" (the `positive` class against the rest), "macro", "micro", "weighted"
    (by true class size), or None for a vector with a value for each class.
    """
    return _rate("precision", confusion.PRECISION, average, options)


def recall(*, average: Average = "binary", **options: Unpack[LabelOptions]) -> Metric:
    """The share of positives that are found."""
    return _rate("recall", confusion.RECALL, average, options)


def specificity(*, average: Average = "binary", **options: Unpack[LabelOptions]) -> Metric:
    """The share of negatives that are called negative."""
    return _rate("specificity", confusion.SPECIFICITY, average, options)


def npv(*, average: Average = "binary", **options: Unpack[LabelOptions]) -> Metric:
    """The share of predicted negatives that are negative."""
    return _rate("npv", confusion.NPV, average, options)


def f1(*, average: Average = "binary", **options: Unpack[LabelOptions]) -> Metric:
    """The harmonic mean of precision and recall."""
    return _rate("f1", confusion.F1, average, options)


def macro_f1(**options: Unpack[LabelOptions]) -> Metric:
    """F1, averaged over the classes that occur in the truth or the predictions."""
    return f1(average="macro", **options)


def _agreement(
    of_counts: Callable[[Counts], Array], lowest: float, options: LabelOptions
) -> Metric:
    fields: dict[str, Any] = _fields(of_counts.__name__, options) | {"bounds": (lowest, 1.0)}
    return Confusion(**fields, of_counts=of_counts, undefined_when="only one class has weight")


def balanced_accuracy(**options: Unpack[LabelOptions]) -> Metric:
    """Recall, averaged over the classes that occur in the truth."""
    return _agreement(confusion.balanced_accuracy, 0.0, options)


def mcc(**options: Unpack[LabelOptions]) -> Metric:
    """Matthews' correlation coefficient; Gorodkin's for more than two classes."""
    return _agreement(confusion.mcc, -1.0, options)


def kappa(**options: Unpack[LabelOptions]) -> Metric:
    """Cohen's kappa."""
    return _agreement(confusion.kappa, -1.0, options)
