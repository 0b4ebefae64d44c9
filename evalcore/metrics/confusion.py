"""Metrics of a confusion matrix, from each class's true positives and two kinds of error."""

from collections.abc import Callable
from dataclasses import dataclass
from math import nan
from typing import Any, ClassVar, Literal, NamedTuple, TypeAlias

import numpy as np

from evalcore import per_example
from evalcore.arrays import as_float, as_integer, namespace, ratio
from evalcore.backend import Array
from evalcore.inputs import labels
from evalcore.inputs.door import Door
from evalcore.inputs.labels import Classes
from evalcore.metrics.definition import Context, Features
from evalcore.metrics.means import Link
from evalcore.metrics.metric import Metric
from evalcore.metrics.table import Table, sparse

Average: TypeAlias = Literal["binary", "macro", "micro", "weighted"] | None


class Counts(NamedTuple):
    tp: Array
    fp: Array
    fn: Array
    tn: Array

    @staticmethod
    def of(actual: Array, predicted: Array) -> "Counts":
        """For Boolean arrays, which entries have each outcome."""
        return Counts(
            actual & predicted, ~actual & predicted, actual & ~predicted, ~actual & ~predicted
        )


class Rate(NamedTuple):
    """`hits / (hits + misses)` of the named counts, perhaps through a link."""

    hits: str
    misses: tuple[str, ...]
    undefined_when: str
    link: Link | None = None

    def parts(self, counts: Counts) -> tuple[Array, Array]:
        hits = getattr(counts, self.hits)
        return hits, sum((getattr(counts, name) for name in self.misses), hits)

    def __call__(self, counts: Counts) -> Array:
        """The rate; NaN where nothing counts."""
        rates = ratio(*self.parts(counts))
        return rates if self.link is None else self.link.apply(rates)


def _dice(jaccard: Array) -> Array:
    return 2 * jaccard / (1 + jaccard)


PRECISION = Rate("tp", ("fp",), "no row is predicted positive")
RECALL = Rate("tp", ("fn",), "no row is positive")
SPECIFICITY = Rate("tn", ("fp",), "no row is negative")
NPV = Rate("tn", ("fn",), "no row is predicted negative")
# F1 is a function of tp / (tp + fp + fn), a binomial proportion with an interval in closed form.
F1 = Rate("tp", ("fp", "fn"), "no row is positive or predicted to be", Link(_dice, (0.0, 1.0)))


def binary_outcomes(
    door: Door, truth: Array, prediction: Array, rate: Rate, **options: Any
) -> tuple[Array, Array]:
    """Whether each entry is one of the rate's hits, and whether it counts at all."""
    xp, positive = door.xp, options["positive"]
    pair = per_example.decide(door, truth, prediction, **options)
    if pair is None:
        if options["classes"] is not None:
            labels.encode_labels(door, options["classes"], truth=truth, prediction=prediction)
        actual, predicted = labels.is_positive(door, positive, truth=truth, prediction=prediction)
    elif prediction.ndim == 2:
        column = (
            positive
            if None in (positive, options["classes"])
            else options["classes"].index(positive)
        )
        actual, predicted = labels.is_positive(door, column, truth=pair[0], prediction=pair[1])
    else:
        actual, predicted = pair
    cells = Counts.of(actual, predicted)
    hits, counted = rate.parts(Counts(*(xp.astype(cell, xp.int8) for cell in cells)))
    return hits == 1, counted == 1


def _total(x: Array) -> Array:
    return namespace(x).sum(x, axis=0)


def _others(x: Array) -> Array:
    """For each class, the sum over the other classes."""
    return namespace(x).maximum(_total(x) - x, 0.0)


@dataclass(frozen=True)
class Averaged:
    """A rate of each class against the rest, averaged over the classes that occur."""

    rate: Rate
    average: Average

    def __call__(self, counts: Counts) -> Array:
        xp, (hits, trials) = namespace(*counts), self.rate.parts(counts)
        occurs = counts.tp + counts.fp + counts.fn > 0
        if self.average == "micro":
            hits, trials = (_total(xp.where(occurs, x, 0.0)) for x in (hits, trials))
        rates = ratio(hits, trials, 0.0)
        rates = rates if self.rate.link is None else self.rate.link.apply(rates)
        if self.average in ("micro", None):
            return rates if self.average else xp.where(trials > 0, rates, nan)
        shares = as_float(occurs) if self.average == "macro" else counts.tp + counts.fn
        return ratio(_total(shares * rates), _total(shares))


def balanced_accuracy(counts: Counts) -> Array:
    support = counts.tp + counts.fn
    return ratio(_total(ratio(counts.tp, support, 0.0)), _total(as_float(support > 0)))


def _covariance(counts: Counts) -> Array:
    """n² times the covariance of the one-hot truth and prediction."""
    return _total(counts.tp * counts.tn - counts.fp * counts.fn)


def mcc(counts: Counts) -> Array:
    xp = namespace(*counts)
    actual, predicted = counts.tp + counts.fn, counts.tp + counts.fp
    spreads = [xp.sqrt(_total(x * _others(x))) for x in (actual, predicted)]
    # A constant prediction scores 0, as in scikit-learn. A constant truth has no correlation.
    return ratio(ratio(_covariance(counts), spreads[1], 0.0), spreads[0])


def kappa(counts: Counts) -> Array:
    actual, predicted = counts.tp + counts.fn, counts.tp + counts.fp
    return ratio(_covariance(counts), _total(actual * _others(predicted)))


@dataclass(frozen=True, kw_only=True)
class Confusion(Metric):
    """Three columns for each class, so that the table grows with k and not with k²."""

    of_counts: Callable[[Counts], Array]
    options: tuple[tuple[str, Any], ...]

    tallies: ClassVar[bool] = True

    def encode(
        self, door: Door, shared: list[Array], models: list[Array]
    ) -> tuple[list[Features], int]:
        options, xp = dict(self.options), door.xp
        pairs = [per_example.decide(door, shared[0], model, **options) for model in models]
        if pairs[0] is None:
            if door.traced and options["classes"] is None and self.is_per_class:
                raise ValueError("under jit, one value for each class needs classes=")
            names = ["prediction" + f" {i + 1}" * (len(models) > 1) for i in range(len(models))]
            (truth, *predicted), classes = labels.encode_labels(
                door, options["classes"], truth=shared[0], **dict(zip(names, models, strict=True))
            )
        else:
            truth = as_integer(pairs[0][0])
            predicted = [as_integer(p[1]) for p in pairs if p]
            classes = max(model.shape[1] if model.ndim == 2 else 2 for model in models)
        if not isinstance(self.of_counts, Averaged):
            door.require_overall(
                xp.any(truth != truth[0]), f"{self.name} needs two classes in truth"
            )
        return [(truth, prediction) for prediction in predicted], classes

    @property
    def is_per_class(self) -> bool:
        return isinstance(self.of_counts, Averaged) and self.of_counts.average is None

    def _sides(self) -> Classes:
        """The classes on either side of a threshold: the negative one, then the positive one."""
        positive = 1 if self.option("positive") is None else self.option("positive")
        others = [label for label in self.option("classes") or () if label != positive]
        if len(others) == 1:
            return others[0], positive
        return 0 if self.option("positive") is None else f"not {positive}", positive

    def declared_labels(self) -> Classes | None:
        """The classes in the order of their values, if the options settle that without data."""
        classes: Classes = self.option("classes")
        if self.needs == "labels" or self.layout in ("multilabel", "one_hot") or len(classes) > 2:
            return classes
        one_score = self.option("threshold") is not None
        return self._sides() if one_score or self._sides() == classes else None

    def output_labels(self, door: Door, truth: Array, models: list[Array]) -> Classes | None:
        xp = door.xp
        if not self.is_per_class:
            return None
        if self.needs == "scores" and models[0].ndim == 1:
            return self._sides()
        classes: Classes | None = self.option("classes")
        if classes is not None or self.needs == "scores":
            return classes or tuple(range(models[0].shape[1]))
        named = {f"array {i}": x for i, x in enumerate([truth, *models])}
        found = xp.concat(labels.comparable_labels(door, **named))
        if xp.isdtype(found.dtype, "bool"):
            return (False, True)
        return tuple(np.unique(np.asarray(found)).tolist())

    def tabulate(self, features: Features, classes: int) -> tuple[Table, Context]:
        xp, (truth, prediction) = namespace(*features), features
        wrong = truth != prediction
        hit_or_miss = xp.where(wrong, 2 * classes + truth, truth), xp.ones(wrong.shape)
        return sparse(3 * classes, hit_or_miss, (classes + prediction, wrong)), ()

    def formula(self, sums: Array, context: Context) -> Array:
        return self.of_counts(self.counts(sums))

    def counts(self, sums: Array) -> Counts:
        xp = namespace(sums)
        tp, fp, fn = xp.unstack(xp.reshape(sums, (3, -1, sums.shape[1])))
        return Counts(tp, fp, fn, xp.maximum(_others(tp + fn) - fp, 0.0))

    def class_sizes(self, total: Array, context: Context) -> tuple[Array, Array] | None:
        average = getattr(self.of_counts, "average", None)
        if average != "macro" and self.of_counts is not balanced_accuracy:
            return None
        tp, fp, fn, _ = self.counts(total[:, None])
        return (tp + fn)[:, 0], (tp + fp + fn)[:, 0] > 0

    def step(self, total: Array, context: Context) -> Array:
        xp, counts = namespace(total), self.counts(total[:, None])
        support = counts.tp + counts.fn
        if self.of_counts in (mcc, kappa):  # they rest on the rows outside the largest class
            return ratio(0.25, _total(support) - xp.max(support))
        averaged = (
            self.of_counts if isinstance(self.of_counts, Averaged) else Averaged(RECALL, "macro")
        )
        trials = averaged.rate.parts(counts)[1]
        if averaged.average is None:
            return ratio(1.0, trials)
        if averaged.average != "macro":
            return 1 / _total(support)
        return macro_step(trials, (trials > 0) & (support + counts.fp > 0))


def macro_step(trials: Array, occurs: Array) -> Array:
    """What one more error costs a macro average: near the rarest class's, if that stands out."""
    steps = ratio(as_float(occurs), namespace(trials).maximum(trials, 1.0))
    steps = steps / _total(as_float(occurs))
    return _total(steps**2) / _total(steps)
