"""How the harness turns a task's logged values into one, as metrics that give the same."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import exp, inf, log
from typing import NamedTuple, TypeAlias

import numpy as np

import evalcore as ec
from evalcore.arrays import namespace
from evalcore.backend import Array
from evalcore.cli.labels import label_of
from evalcore.cli.values import numbers, of_words
from evalcore.metrics.definition import Context
from evalcore.metrics.median import Median

Items: TypeAlias = list[object]
"""One logged value for each document."""

PLACEHOLDER = -1
"""What RULER logs for a document of another length."""


def scalars(place: str, items: Items) -> Array:
    return numbers(of_words(place, items))


def pairs(place: str, items: Items) -> tuple[Items, Items]:
    lists = [item for item in items if isinstance(item, list) and len(item) == 2]
    if len(lists) < len(items):
        raise ValueError(f"{place} must hold a pair for every sample")
    return [item[0] for item in lists], [item[1] for item in lists]


def _percentages(place: str, items: Items) -> Array:
    return 100 * scalars(place, items)


def _documents(place: str, items: Items) -> Array:
    return np.c_[scalars(place, items), np.ones(len(items))]


def _totals_and_counts(place: str, items: Items) -> Array:
    totals, counts = pairs(place, items)
    return np.c_[scalars(place, totals), scalars(place, counts)]


def _list_sums(place: str, items: Items) -> Array:
    lists = [item for item in items if isinstance(item, list)]
    if len(lists) < len(items) or not any(lists):
        raise ValueError(f"{place} must hold a list for every sample")
    lengths = list(map(len, lists))
    owners = np.repeat(np.arange(len(lists)), lengths)
    totals = np.bincount(owners, scalars(place, [x for item in lists for x in item]), len(lists))
    return np.c_[totals, lengths]


def _list_means(place: str, items: Items) -> Array:
    totals, lengths = _list_sums(place, items).T
    if not lengths.all():
        raise ValueError(f"{place} has an empty list")
    return totals / lengths


def _squared_errors(place: str, items: Items) -> Array:
    """Brier's sum over all classes. The probabilities are logged as NumPy prints them."""
    golds, rows = pairs(place, items)
    errors = []
    for gold, row in zip(scalars(place, golds), rows, strict=True):
        cells: Items = row if isinstance(row, list) else [*str(row).strip("[]").split()]
        errors.append(np.sum((scalars(place, cells) - (np.arange(len(cells)) == gold)) ** 2))
    return np.array(errors)


def _label_pairs(place: str, items: Items) -> Array:
    sides = pairs(place, items)
    if any(isinstance(x, list | dict | None) for side in sides for x in side):
        raise ValueError(f"{place} must hold two labels for every sample")
    spelled = [[x if isinstance(x, str) else label_of(str(x)) for x in side] for side in sides]
    return np.array(spelled, object).T


def _ratio(sums: Array) -> Array:
    return sums[0, ...] / sums[1, ...]


def _nats(sums: Array) -> Array:
    return -_ratio(sums)


def _bits(sums: Array) -> Array:
    return -_ratio(sums) / log(2)


@dataclass(frozen=True, kw_only=True)
class UpperMedian(Median):
    """Of two middle values the harness takes the upper, as half a row more at the top does."""

    def formula(self, sums: Array, context: Context) -> Array:
        tipped = namespace(sums).concat([sums[:-1, :], sums[-1:, :] + 0.5])
        return Median.formula(self, tipped, context)


def _loss(formula: Callable[[Array], Array]) -> ec.Metric:
    return ec.metrics.from_sums(formula, bounds=(0, inf), higher_is_better=False, vectorized=True)


class Aggregation(NamedTuple):
    metric: ec.Metric
    read: Callable[[str, Items], Array] = scalars
    """From a place for messages and the items, an array with a row for each."""
    skipped: tuple[str, ...] = ()
    """The items that do not count, as they are spelled."""
    exponential: bool = False
    """Whether the harness reports the exponential of `metric`."""

    @property
    def takes_labels(self) -> bool:
        return self.read is _label_pairs

    @property
    def is_mean(self) -> bool:
        return self.metric.name == "mean"

    def counts(self, item: object) -> bool:
        return not self.skipped or label_of(str(item)) not in self.skipped

    def coded(self, arrays: list[Array]) -> tuple[ec.Metric, list[Array]]:
        """For pairs of labels: as integers, and declared, since the harness questions none."""
        found = {"0", "1"}.union(*(x.flat for x in arrays))
        if self.metric.name == "f1" and found - {"0", "1"}:
            raise ValueError("the labels are not 0 and 1; name the average, as --metric macro_f1")
        codes = {label: code for code, label in enumerate(["0", "1", *sorted(found - {"0", "1"})])}
        metric = self.metric.with_option("classes", tuple(codes.values()))
        return metric, [np.vectorize(codes.__getitem__)(x) for x in arrays]

    def value(self, place: str, items: Items) -> float:
        array = self.read(place, list(filter(self.counts, items)))
        if self.takes_labels:
            metric, (coded,) = self.coded([array])
            return float(metric(*coded.T))
        value = float(self.metric(array))
        return exp(min(value, 709)) if self.exponential else value

    def called(self, key: str) -> ec.Metric:
        """The metric, under the log's name for it if it has none of its own."""
        own = self.metric.name in ec.metrics.NAMED or self.takes_labels
        return self.metric if own else replace(self.metric, name=key)


MEAN = ec.metrics.mean()

REGISTERED = {
    "mean": Aggregation(MEAN),
    "nanmean": Aggregation(MEAN, skipped=("nan",)),
    "median": Aggregation(UpperMedian(name="median", arguments=("values",))),
    "perplexity": Aggregation(_loss(_nats), _documents, exponential=True),
    "weighted_perplexity": Aggregation(_loss(_nats), _totals_and_counts, exponential=True),
    "bits_per_byte": Aggregation(_loss(_bits), _totals_and_counts),
    "f1": Aggregation(ec.metrics.f1(), _label_pairs),
    "matthews_corrcoef": Aggregation(ec.metrics.mcc(), _label_pairs),
    "brier_score": Aggregation(
        replace(MEAN, bounds=(0, 2), higher_is_better=False), _squared_errors
    ),
}
"""By the harness's own names."""

DEFAULTS = {
    "perplexity": "perplexity",
    "word_perplexity": "weighted_perplexity",
    "byte_perplexity": "weighted_perplexity",
    "bits_per_byte": "bits_per_byte",
    "f1": "f1",
    "mcc": "matthews_corrcoef",
    "brier_score": "brier_score",
}
"""The harness's metrics whose aggregation is not the mean, unless a task names another."""

CANDIDATES = {
    "mean": REGISTERED["mean"],
    "mean without -1": Aggregation(MEAN, skipped=(str(PLACEHOLDER),)),
    "mean without gaps": Aggregation(MEAN, skipped=("nan", "None")),
    "mean in percent": Aggregation(MEAN, _percentages),
    **{
        f"{average}_f1": Aggregation(ec.metrics.f1(average=average), _label_pairs)
        for average in ("macro", "weighted", "micro")
    },
    "balanced_accuracy": Aggregation(ec.metrics.balanced_accuracy(), _label_pairs),
    "mean over all items": Aggregation(ec.metrics.from_sums(_ratio, vectorized=True), _list_sums),
    "mean of each list's mean": Aggregation(MEAN, _list_means),
    "ratio of sums": Aggregation(ec.metrics.from_sums(_ratio, vectorized=True), _totals_and_counts),
} | REGISTERED
"""What a task's own function may turn out to be."""
