"""Constructors of the metrics that judge numbers: values, scores and probabilities.

Scores and probabilities are one number for each row, for the `positive` class, or a row with a
column for each of the `classes`, which are 0, 1, ... unless declared. `layout` says what a
matrix of truths is, and `ignore_index` is a true label, such as -100, whose entries do not count.
"""

from collections.abc import Callable, Iterable
from math import inf
from typing import Any, TypeAlias

from evalcore import per_example
from evalcore.backend import Array
from evalcore.inputs.labels import Label, declare_classes
from evalcore.inputs.layouts import OF_CLASSES, Layout, check_layout
from evalcore.inputs.options import (
    MAX_COUNT,
    check_choice,
    check_count,
    check_flags,
    checked_bounds,
)
from evalcore.metrics.calibration import Calibration
from evalcore.metrics.classification import LabelAverage
from evalcore.metrics.means import EXP, Mean, log_likelihoods
from evalcore.metrics.median import Median
from evalcore.metrics.metric import Metric
from evalcore.metrics.ranking import AveragePrecision, Ranking, RocAuc

Declared: TypeAlias = int | Iterable[Label] | None


def mean(*, bounds: tuple[float, float] = (-inf, inf)) -> Metric:
    """The mean of one array. Known `bounds` make its interval safer on sparse data."""
    return Mean(name="mean", arguments=("values",), bounds=checked_bounds(bounds))


def median() -> Metric:
    """The median of one array."""
    return Median(name="median", arguments=("values",))


def perplexity() -> Metric:
    """The exponential of the mean of per-token negative log-likelihoods, in nats."""
    return Mean(
        name="perplexity",
        arguments=("values",),
        bounds=(1.0, inf),
        higher_is_better=False,
        score=log_likelihoods,
        link=EXP,
    )


def pass_at_k(k: int = 1) -> Metric:
    """The chance that one of `k` samples passes, from a (problems, samples) matrix of 0/1.

    It also takes two vectors: the numbers of samples, and of those that passed.
    """
    check_count(k, "k", most=MAX_COUNT)
    return Mean(
        name=f"pass_at_{k}",
        arguments=None,
        bounds=(0.0, 1.0),
        higher_is_better=True,
        score=per_example.pass_at_k,
        options=(("k", k),),
    )


def _of_classes(
    layout: Layout, ignore_index: Label | None, offered: tuple[Layout, ...] = OF_CLASSES
) -> dict[str, Any]:
    check_layout(layout, ignore_index, offered)
    return {"layout": layout, "ignore_index": ignore_index}


def top_k_accuracy(
    k: int = 5,
    *,
    classes: Declared = None,
    layout: Layout = None,
    ignore_index: Label | None = None,
) -> Metric:
    """The share of rows whose true class is among the `k` highest scores."""
    check_count(k, "k", most=MAX_COUNT)
    return Mean(
        name=f"top_{k}_accuracy",
        bounds=(0.0, 1.0),
        higher_is_better=True,
        needs="scores",
        score=per_example.in_top_k,
        options=(("k", k), ("classes", declare_classes(classes))),
        **_of_classes(layout, ignore_index, (None, "tokens", "one_hot")),
    )


def _proper_score(
    score: Callable[..., Array],
    highest: float,
    from_logits: bool,
    positive: Label | None,
    classes: Declared,
    fields: dict[str, Any],
) -> Metric:
    check_flags(from_logits=from_logits)
    options = {
        "from_logits": from_logits,
        "positive": positive,
        "classes": declare_classes(classes),
    }
    return Mean(
        name=score.__name__,
        bounds=(0.0, highest),
        higher_is_better=False,
        needs="scores" if from_logits else "probabilities",
        score=score,
        options=tuple(options.items()),
        pools_labels=True,
        takes_soft_labels=True,
        **fields,
    )


def log_loss(
    *,
    from_logits: bool = False,
    positive: Label | None = None,
    classes: Declared = None,
    layout: Layout = None,
    ignore_index: Label | None = None,
) -> Metric:
    """The mean of `losses.log_loss`. A probability of 0 for a true class is an error.

    With `layout="one_hot"` the labels may be soft. With "multilabel" it is the mean of each
    label's binary log loss.
    """
    fields = _of_classes(layout, ignore_index)
    return _proper_score(per_example.log_loss, inf, from_logits, positive, classes, fields)


def brier(
    *,
    from_logits: bool = False,
    positive: Label | None = None,
    classes: Declared = None,
    layout: Layout = None,
    ignore_index: Label | None = None,
) -> Metric:
    """The mean of `losses.brier`. Its layouts are those of `log_loss`."""
    fields = _of_classes(layout, ignore_index)
    return _proper_score(per_example.brier, 2.0, from_logits, positive, classes, fields)


def ece(
    *,
    bins: int = 10,
    from_logits: bool = False,
    positive: Label | None = None,
    classes: Declared = None,
    layout: Layout = None,
    ignore_index: Label | None = None,
) -> Metric:
    """Expected calibration error over equal bins that hold their upper edge.

    For a row of probabilities it judges the largest. For one probability, it judges that of
    the positive class, so `(correct, confidence)` works too. Multilabel rows are pooled.
    """
    check_count(bins, "bins", most=MAX_COUNT)
    check_flags(from_logits=from_logits)
    return Calibration(
        name="ece",
        bounds=(0.0, 1.0),
        higher_is_better=False,
        needs="scores" if from_logits else "probabilities",
        bins=int(bins),
        from_logits=from_logits,
        positive=positive,
        classes=declare_classes(classes),
        pools_labels=True,
        **_of_classes(layout, ignore_index),
    )


def _ranking(
    kind: type[Ranking], name: str, average: LabelAverage, classes: Declared, **fields: Any
) -> Metric:
    check_choice(average, "average", ("macro", "micro", "weighted", None))
    check_layout(fields["layout"], fields["ignore_index"], OF_CLASSES)
    if fields["from_logits"] is not None:
        check_flags(from_logits=fields["from_logits"])
    return kind(
        name=name if average in ("macro", None) else f"{average}_{name}",
        bounds=(0.0, 1.0),
        higher_is_better=True,
        needs="scores",
        undefined_when="it needs positive and negative rows of some weight",
        average=average,
        classes=declare_classes(classes),
        **fields,
    )


def roc_auc(
    *,
    average: LabelAverage = "macro",
    from_logits: bool | None = None,
    positive: Label | None = None,
    classes: Declared = None,
    layout: Layout = None,
    ignore_index: Label | None = None,
) -> Metric:
    """The area under the ROC curve; for many classes or labels, of each against the rest.

    Args:
        average: For many classes or labels: "macro", "weighted" (by their numbers of positives),
            "micro" (one ranking of all scores), or None for a value for each.
        from_logits: True takes the softmax of a row of class scores, and False ranks each column
            as it is. By default probabilities and their logarithms are ranked as they are, two
            other columns are logits, and more are refused.
    """
    return _ranking(
        RocAuc,
        "roc_auc",
        average,
        classes,
        from_logits=from_logits,
        positive=positive,
        layout=layout,
        ignore_index=ignore_index,
    )


def average_precision(
    *,
    average: LabelAverage = "macro",
    from_logits: bool | None = None,
    positive: Label | None = None,
    classes: Declared = None,
    layout: Layout = None,
    ignore_index: Label | None = None,
) -> Metric:
    """The mean precision at each positive. Its options are those of `roc_auc`."""
    return _ranking(
        AveragePrecision,
        "average_precision",
        average,
        classes,
        from_logits=from_logits,
        positive=positive,
        layout=layout,
        ignore_index=ignore_index,
    )
