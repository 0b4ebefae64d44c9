"""Metrics of rows that have several labels, each of which is present or not."""

from collections.abc import Callable
from dataclasses import dataclass
from math import nan
from typing import Any

from evalcore import per_example
from evalcore.arrays import as_float, namespace, ratio
from evalcore.backend import Array, Shape
from evalcore.inputs import labels
from evalcore.inputs.door import Door, check_shapes
from evalcore.inputs.labels import Classes, Label
from evalcore.metrics.confusion import Average, Confusion, Counts, Rate, macro_step
from evalcore.metrics.definition import Context, Features
from evalcore.metrics.means import Mean
from evalcore.metrics.table import Dense, Table


def outcomes(
    door: Door,
    truth: Array,
    present: Array,
    prediction: Array,
    positive: Label | None,
    classes: Classes | None,
    threshold: float | None,
    from_logits: bool,
) -> Counts:
    """For each row and label, which of the four outcomes it is; none of them if it is absent."""
    if threshold is None and not from_logits:
        actual, predicted = labels.is_positive(door, positive, truth=truth, prediction=prediction)
    else:
        (actual,) = labels.is_positive(door, positive, truth=truth)
        scores = door.numbers(prediction, "prediction", infinite=True)
        predicted = per_example.reaches(scores, threshold, from_logits)
    return Counts(*(cell & present for cell in Counts.of(actual, predicted)))


def all_correct(door: Door, *data: Array, **options: Any) -> Array:
    cells = outcomes(door, *data, **options)
    return ~door.xp.any(cells.fp | cells.fn, axis=1)


def any_incorrect(door: Door, *data: Array, **options: Any) -> Array:
    return ~all_correct(door, *data, **options)


def rate_of_row(door: Door, *data: Array, of_row: Rate, **options: Any) -> Array:
    """The rate over each row's own labels, or 0 where it is undefined, as in scikit-learn."""
    xp = door.xp
    cells = outcomes(door, *data, **options)
    rates = of_row(Counts(*(as_float(xp.count_nonzero(cell, axis=1)) for cell in cells)))
    return xp.where(xp.isnan(rates), 0.0, rates)


def all_equal(door: Door, truth: Array, present: Array, prediction: Array) -> Array:
    xp = door.xp
    truth, prediction = labels.comparable_labels(door, truth=truth, prediction=prediction)
    return xp.all(xp.reshape((truth == prediction) | ~present, (truth.shape[0], -1)), axis=1)


@dataclass(frozen=True, kw_only=True)
class ExactMatch(Mean):
    """Its entries are whole rows, however many axes they have."""

    def entry_shape(self, arrays: dict[str, Array]) -> Shape:
        check_shapes(arrays)
        return tuple(next(iter(arrays.values())).shape[:1])

    @property
    def takes_present(self) -> bool:
        return True

    @property
    def checks_labels(self) -> bool:
        return False


@dataclass(frozen=True)
class TwoClasses:
    """A metric of whole confusion matrices, such as MCC, for each label against its absence."""

    of_counts: Callable[[Counts], Array]

    def __call__(self, counts: Counts) -> Array:
        xp = namespace(*counts)
        return self.of_counts(Counts(*map(xp.stack, zip(counts, counts[::-1], strict=True))))


@dataclass(frozen=True)
class OverLabels:
    """Each label's value, or their average, in which an undefined one is 0 as in scikit-learn."""

    of_label: Rate | TwoClasses
    average: Average

    def __call__(self, counts: Counts) -> Array:
        xp = namespace(*counts)
        if self.average == "micro":
            return self.of_label(Counts(*(xp.sum(cell, axis=0) for cell in counts)))
        values = self.of_label(counts)
        if self.average is None:
            return values
        support = counts.tp + counts.fn
        shares = as_float(support + counts.fp + counts.tn > 0)
        shares = shares if self.average == "macro" else support
        known = xp.where(xp.isnan(values), 0.0, values)
        return ratio(xp.sum(shares * known, axis=0), xp.sum(shares, axis=0), nan)


@dataclass(frozen=True, kw_only=True)
class Multilabel(Confusion):
    """Four columns for each label, and one row of the table for each row of labels."""

    of_counts: OverLabels

    def encode(
        self, door: Door, shared: list[Array], models: list[Array]
    ) -> tuple[list[Features], int]:
        truth, present = shared
        options = dict(self.options)
        return [tuple(outcomes(door, truth, present, x, **options)) for x in models], 0

    def tabulate(self, features: Features, classes: int) -> tuple[Table, Context]:
        return Dense(as_float(namespace(*features).concat([cell.T for cell in features]))), ()

    def counts(self, sums: Array) -> Counts:
        xp = namespace(sums)
        return Counts(*xp.unstack(xp.reshape(sums, (4, -1, sums.shape[1]))))

    @property
    def is_per_class(self) -> bool:
        return self.of_counts.average is None

    def output_labels(self, door: Door, truth: Array, models: list[Array]) -> Classes | None:
        return tuple(range(truth.shape[1])) if self.is_per_class else None

    def step(self, total: Array, context: Context) -> Array:
        xp = namespace(total)
        counts = self.counts(total[:, None])
        if isinstance(self.of_counts.of_label, Rate):
            trials = self.of_counts.of_label.parts(counts)[1]
        else:
            trials = xp.minimum(counts.tp + counts.fn, counts.fp + counts.tn)
        if self.of_counts.average is None:
            return ratio(1.0, trials)
        if self.of_counts.average == "macro":
            return macro_step(trials, sum(counts) > 0)
        return ratio(1.0, xp.sum(trials, axis=0), 1.0)
