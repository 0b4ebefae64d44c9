"""Constructors of the metrics that judge numbers: values, scores and probabilities.

Scores and probabilities are one number for each row, for the `positive` class, or a row with a
column for each of the `classes`, which are 0, 1, ... unless declared.
"""

from collections.abc import Callable, Iterable
from math import inf
from typing import TypeAlias

from evalcore import per_example
from evalcore.backend import Array
from evalcore.inputs.labels import Label, declare_classes
from evalcore.inputs.options import MAX_COUNT, check_count, checked_bounds
from evalcore.metrics.calibration import Calibration
from evalcore.metrics.means import EXP, ROOT, Link, Mean, RSquared, log_likelihoods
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


def _error(name: str, score: Callable[..., Array], link: Link | None = None) -> Metric:
    return Mean(name=name, bounds=(0.0, inf), higher_is_better=False, score=score, link=link)


def mse() -> Metric:
    """The mean squared error."""
    return _error("mse", per_example.squared)


def rmse() -> Metric:
    """The root of the mean squared error."""
    return _error("rmse", per_example.squared, ROOT)


def mae() -> Metric:
    """The mean absolute error."""
    return _error("mae", per_example.absolute)


def r2() -> Metric:
    """The share of the truth's variance that the predictions explain."""
    return RSquared(
        name="r2", bounds=(-inf, 1.0), higher_is_better=True, undefined_when="truth is constant"
    )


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


def top_k_accuracy(k: int = 5, *, classes: Declared = None) -> Metric:
    """The share of rows whose true class is among the `k` highest scores."""
    check_count(k, "k", most=MAX_COUNT)
    return Mean(
        name=f"top_{k}_accuracy",
        bounds=(0.0, 1.0),
        higher_is_better=True,
        needs="scores",
        score=per_example.in_top_k,
        options=(("k", k), ("classes", declare_classes(classes))),
    )


def _proper_score(
    score: Callable[..., Array],
    highest: float,
    from_logits: bool,
    positive: Label | None,
    classes: Declared,
) -> Metric:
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
    )


def log_loss(
    *, from_logits: bool = False, positive: Label | None = None, classes: Declared = None
) -> Metric:
    """The mean of `losses.log_loss`. A probability of 0 for a true class is an error."""
    return _proper_score(per_example.log_loss, inf, from_logits, positive, classes)


def brier(
    *, from_logits: bool = False, positive: Label | None = None, classes: Declared = None
) -> Metric:
    """The mean of `losses.brier`."""
    return _proper_score(per_example.brier, 2.0, from_logits, positive, classes)


def ece(
    *,
    bins: int = 10,
    from_logits: bool = False,
    positive: Label | None = None,
    classes: Declared = None,
) -> Metric:
    """Expected calibration error over equal bins that hold their upper edge.

    For a row of probabilities it judges the largest. For one probability, it judges that of
    the positive class, so `(correct, confidence)` works too.
    """
    check_count(bins, "bins", most=MAX_COUNT)
    return Calibration(
        name="ece",
        bounds=(0.0, 1.0),
        higher_is_better=False,
        needs="scores" if from_logits else "probabilities",
        bins=bins,
        from_logits=from_logits,
        positive=positive,
        classes=declare_classes(classes),
    )


def _ranking(kind: type[Ranking], name: str, positive: Label | None, classes: Declared) -> Metric:
    return kind(
        name=name,
        bounds=(0.0, 1.0),
        higher_is_better=True,
        needs="scores",
        undefined_when="it needs positive and negative rows of some weight",
        positive=positive,
        classes=declare_classes(classes),
    )


def roc_auc(*, positive: Label | None = None, classes: Declared = None) -> Metric:
    """The area under the ROC curve; for many classes, the mean of each against the rest."""
    return _ranking(RocAuc, "roc_auc", positive, classes)


def average_precision(*, positive: Label | None = None, classes: Declared = None) -> Metric:
    """The mean precision at each positive; for many classes, the mean of each against the rest."""
    return _ranking(AveragePrecision, "average_precision", positive, classes)
