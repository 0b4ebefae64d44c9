"""Formulas of a confusion matrix, from each class's counts against the rest.

Each count has a row for each class and a column for each resample.
"""

from dataclasses import dataclass
from math import nan
from typing import Literal, NamedTuple, TypeAlias

from evalcore.base.arrays import as_float, namespace, ratio
from evalcore.base.types import Array
from evalcore.metrics.formula import Link

ClassAverage: TypeAlias = Literal["macro", "micro", "weighted"] | None

Cell: TypeAlias = Literal["tp", "fp", "fn", "tn"]


class Counts(NamedTuple):
    """True and false positives, and false and true negatives."""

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

    @property
    def actual(self) -> Array:
        return self.tp + self.fn

    @property
    def predicted(self) -> Array:
        return self.tp + self.fp


class Rate(NamedTuple):
    """`hits / (hits + misses)` of the named counts, perhaps through a link."""

    hits: Cell
    misses: tuple[Cell, ...]
    undefined_when: str
    link: Link | None = None

    def hits_and_trials(self, counts: Counts) -> tuple[Array, Array]:
        hits: Array = getattr(counts, self.hits)
        return hits, sum((getattr(counts, name) for name in self.misses), hits)

    def linked(self, proportions: Array) -> Array:
        return proportions if self.link is None else self.link.apply(proportions)

    def __call__(self, counts: Counts) -> Array:
        """The rate; NaN where nothing counts."""
        return self.linked(ratio(*self.hits_and_trials(counts)))


def _dice(jaccard: Array) -> Array:
    return 2 * jaccard / (1 + jaccard)


PRECISION = Rate("tp", ("fp",), "no row is predicted positive")
RECALL = Rate("tp", ("fn",), "no row is positive")
SPECIFICITY = Rate("tn", ("fp",), "no row is negative")
NPV = Rate("tn", ("fn",), "no row is predicted negative")
# F1 is a function of tp / (tp + fp + fn), a binomial proportion with an interval in closed form.
F1 = Rate("tp", ("fp", "fn"), "no row is positive or predicted to be", Link(_dice, (0.0, 1.0)))


def over_classes(x: Array) -> Array:
    return namespace(x).sum(x, axis=0)


def of_other_classes(x: Array) -> Array:
    """For each class, the sum over the other classes."""
    return namespace(x).maximum(over_classes(x) - x, 0.0)


@dataclass(frozen=True)
class AveragedRate:
    """A rate of each class against the rest, averaged over the classes that occur."""

    rate: Rate
    average: ClassAverage

    def __call__(self, counts: Counts) -> Array:
        xp = namespace(*counts)
        hits, trials = self.rate.hits_and_trials(counts)
        occurs = counts.tp + counts.fp + counts.fn > 0
        if self.average == "micro":
            hits, trials = (over_classes(xp.where(occurs, x, 0.0)) for x in (hits, trials))
        rates = self.rate.linked(ratio(hits, trials, 0.0))
        if self.average == "micro":
            return rates
        if self.average is None:
            return xp.where(trials > 0, rates, nan)
        weights = as_float(occurs) if self.average == "macro" else counts.actual
        return ratio(over_classes(weights * rates), over_classes(weights))


def balanced_accuracy(counts: Counts) -> Array:
    recalls = ratio(counts.tp, counts.actual, 0.0)
    return ratio(over_classes(recalls), over_classes(as_float(counts.actual > 0)))


def _covariance(counts: Counts) -> Array:
    """n² times the covariance of the one-hot truth and prediction."""
    return over_classes(counts.tp * counts.tn - counts.fp * counts.fn)


def mcc(counts: Counts) -> Array:
    """Gorodkin (2004), which for two classes is Matthews (1975)."""
    xp = namespace(*counts)
    of_truth, of_prediction = (
        xp.sqrt(over_classes(x * of_other_classes(x))) for x in (counts.actual, counts.predicted)
    )
    # A constant prediction scores 0, as in scikit-learn. A constant truth has no correlation.
    return ratio(ratio(_covariance(counts), of_prediction, 0.0), of_truth)


def kappa(counts: Counts) -> Array:
    """Cohen (1960): the agreement beyond chance, over the disagreement that chance would give."""
    by_chance = over_classes(counts.actual * of_other_classes(counts.predicted))
    return ratio(_covariance(counts), by_chance)


def class_sizes(counts: Counts) -> tuple[Array, Array]:
    """From the sample's own counts: each class's true rows, and whether it occurs at all."""
    return counts.actual[:, 0], (counts.actual + counts.fp)[:, 0] > 0


def macro_step(trials: Array, occurs: Array) -> Array:
    """What one more error costs a macro average: near the rarest class's, if that stands out."""
    steps = ratio(as_float(occurs), namespace(trials).maximum(trials, 1.0))
    steps = steps / over_classes(as_float(occurs))
    return over_classes(steps**2) / over_classes(steps)
