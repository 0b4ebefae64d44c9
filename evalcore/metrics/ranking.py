"""Metrics of order. Entries are sorted once into levels; a formula is then a cumulative sum."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

from evalcore.arrays import (
    as_float,
    as_integer,
    namespace,
    ratio,
    rounded_up,
    running_count,
    scatter,
)
from evalcore.backend import Array, backend_of
from evalcore.inputs import labels
from evalcore.inputs.door import Door
from evalcore.inputs.labels import Classes, Label
from evalcore.metrics.class_scores import class_scores
from evalcore.metrics.confusion import Average
from evalcore.metrics.definition import Context, Features
from evalcore.metrics.metric import Metric
from evalcore.metrics.sample import Sample
from evalcore.metrics.table import Sparse, Table

STRIDE = 16
NEXT_TO_NOTHING = 1e-30
"""Makes 0 / 0 zero in one pass, where `ratio` takes four."""


class Level(NamedTuple):
    """The weight of each class in a level, and in all levels up to and including it."""

    negatives: Array
    positives: Array
    tied: Array
    below: Array
    found: Callable[[], Array]


def room_for(levels: Array, most_per_entry: float = 1) -> int:
    """How many levels to make columns for, given each sorted entry's level."""
    backend = backend_of(levels)
    if backend.is_traced(levels):
        room = int(levels.shape[-1] * most_per_entry) + 2
    else:
        room = rounded_up(int(backend.xp.max(levels[..., -1])) + 1)
    return -(-room // STRIDE) * STRIDE


def _sum_rows_by(values: Array, ids: Array, count: int) -> Array:
    """A segment sum of each row of a matrix, by that row's own ids."""
    backend, rows = backend_of(values), values.shape[0]
    xp = backend.xp
    flat = xp.reshape(ids + count * xp.arange(rows)[:, None], (-1,))
    sums = backend.segment_sum(xp.reshape(values, (-1,)), flat, rows * count)
    return xp.reshape(sums, (rows, count))


def midranks(x: Array) -> Array:
    """The ranks of a vector, from 1, with ties sharing their mean rank."""
    xp = namespace(x)
    order = xp.argsort(x, stable=False)
    ordered = xp.take(x, order)
    ends = [xp.searchsorted(ordered, ordered, side=side) for side in ("left", "right")]
    return scatter(as_float(ends[0] + ends[1] + 1) / 2, order)


@dataclass(frozen=True, kw_only=True)
class Ranking(Metric):
    """For each class against the rest, the negatives and positives in each level of score.

    Neighbouring scores share a level wherever no weighting could tell them apart.
    """

    positive: Label | None = None
    classes: Classes | None = None
    average: Average = "macro"
    from_logits: bool | None = None

    has_gradient: ClassVar[bool] = True
    tallies: ClassVar[bool] = True
    descending: ClassVar[bool]
    most_levels_per_entry: ClassVar[float] = 1

    def encode(
        self, door: Door, shared: list[Array], models: list[Array]
    ) -> tuple[list[Features], int]:
        """The truth is each row's class; or for each label 1, 0, or −1 where it is absent."""
        xp = door.xp
        scores = [door.numbers(model, "prediction", infinite=True) for model in models]
        if len({x.shape for x in scores}) > 1:
            raise ValueError(f"the models' scores differ in shape: {[x.shape for x in scores]}")
        if self.layout == "multilabel":
            (actual,) = labels.is_positive(door, self.positive, truth=shared[0])
            truth = xp.where(shared[1], as_integer(actual), -1)
            return [(truth, x) for x in scores], 0
        if scores[0].ndim == 1:
            truth = as_integer(labels.is_positive(door, self.positive, truth=shared[0])[0])
        else:
            truth = labels.true_column(door, shared[0], scores[0], self.classes)
        door.require_overall(
            xp.any(truth != truth[0]), f"{self.name} needs two classes in truth, got one"
        )
        if scores[0].ndim == 2:
            scores = [class_scores(door, x, self.from_logits) for x in scores]
        if scores[0].ndim == 2 and self.ranks_one_class(scores[0].shape[1]):
            names = self.classes or tuple(range(scores[0].shape[1]))
            if self.positive is not None and self.positive not in names:
                raise ValueError(f"positive={self.positive!r} is not one of the classes")
            column = 1 if self.positive is None else names.index(self.positive)
            truth = as_integer(truth == column)
            scores = [x[:, column] for x in scores]
        return [(truth, x) for x in scores], 2 if scores[0].ndim == 1 else scores[0].shape[1]

    def ranks_one_class(self, columns: int) -> bool:
        """Whether so many columns of scores come down to the positive class's."""
        if self.layout == "multilabel":
            return False
        return self.positive is not None or columns < (2 if self.is_per_class else 3)

    @property
    def is_per_class(self) -> bool:
        return self.average is None

    def output_labels(self, door: Door, truth: Array, models: list[Array]) -> Classes | None:
        columns = 1 if models[0].ndim == 1 else models[0].shape[1]
        if not self.is_per_class or self.ranks_one_class(columns):
            return None
        return self.classes or tuple(range(columns))

    def require_defined(self, door: Door, sample: Sample) -> None:
        super().require_defined(door, sample)
        if self.layout != "multilabel" or self.average not in ("macro", "weighted"):
            return
        # scikit-learn counts such a label as NaN or as 0, where others leave it out.
        xp = door.xp
        negatives, positives, tied = self._levels(sample.totals[0][:, None], sample.contexts[0])
        counted = _sum(positives if self.average == "weighted" else negatives + positives) > 0
        undefined = xp.isnan(self.per_class(negatives, positives, tied)[:, 0]) & counted[:, 0, 0]
        door.require(
            ~xp.any(undefined),
            f"{self.name} is undefined for a label that no row has, or that all have. Drop its "
            'column, or use average="micro"; average=None shows which it is',
        )

    def starts_level(self, has_negative: Array, has_positive: Array) -> Array:
        """For each distinct score but the first, whether a new level starts with it."""
        raise NotImplementedError

    def tabulate(self, features: Features, classes: int) -> tuple[Table, Context]:
        xp, (truth, scores) = namespace(*features), features
        n = truth.shape[0]
        if truth.ndim == 1 and scores.ndim == 2:
            truth = as_integer(truth[:, None] == xp.arange(classes))
        truth, scores = (self._by_ranking(x) for x in (truth, scores))
        order = xp.argsort(-scores if self.descending else scores, axis=1, stable=False)
        ordered = xp.take_along_axis(scores, order, axis=1)
        entries = xp.reshape(order, (-1,))
        entries = entries if order.shape[1] == n else entries % n
        truth = xp.take_along_axis(truth, order, axis=1)
        positive = xp.maximum(truth, 0)

        distinct = running_count(ordered[:, 1:] != ordered[:, :-1])
        has = [_sum_rows_by(x, distinct, order.shape[1]) > 0 for x in (1 - positive, positive)]
        level_of_score = running_count(self.starts_level(*has))
        level = xp.take_along_axis(level_of_score, distinct, axis=1)
        room = room_for(level, self.most_levels_per_entry)
        tied = _sum_rows_by(as_float(has[0] & has[1]), xp.minimum(level_of_score, room - 1), room)
        column = (positive * order.shape[0] + xp.arange(order.shape[0])[:, None]) * room + level
        width = 2 * order.shape[0] * room
        present = xp.reshape(as_float(truth >= 0), (-1,))
        return Sparse(present, xp.reshape(column, (-1,)), entries, width, n), tied

    def _by_ranking(self, x: Array) -> Array:
        """From a column for each class, a row for each ranking. A micro average has just one."""
        xp = namespace(x)
        rows = xp.reshape(x, (x.shape[0], -1)).T
        return xp.reshape(rows, (1, -1)) if self.average == "micro" else rows

    def poolable(self, features: Features) -> Features:
        xp, (truth, scores) = namespace(*features), features
        ranks = xp.stack([midranks(x) for x in xp.unstack(self._by_ranking(scores))])
        return truth, xp.reshape(xp.reshape(ranks, (-1, scores.shape[0])).T, scores.shape)

    def credit(self, level: Level) -> Array:
        """What a level adds to the value, before `best` scales it."""
        raise NotImplementedError

    def best(self, negatives: Array, positives: Array) -> Array:
        """The credit of a perfect ranking of so many."""
        raise NotImplementedError

    def per_class(self, negatives: Array, positives: Array, tied: Array) -> Array:
        """From (classes, levels, batch), values (classes, batch); NaN for an absent class."""
        below = _up_to(negatives)
        credit = self.credit(Level(negatives, positives, tied, below, lambda: _up_to(positives)))
        return ratio(_sum(credit), self.best(below[:, -1:, :], _sum(positives)))[:, 0, :]

    def slopes(self, negatives: Array, positives: Array, tied: Array) -> tuple[Array, Array]:
        """The derivatives of `per_class` by its first two arguments."""
        raise NotImplementedError

    def _levels(self, sums: Array, tied: Array) -> tuple[Array, Array, Array]:
        both = namespace(sums).reshape(sums, (2, *tied.shape, -1))
        return both[0, ...], both[1, ...], tied[:, :, None]

    def formula(self, sums: Array, context: Context) -> Array:
        negatives, positives, tied = self._levels(sums, context)
        values = self.per_class(negatives, positives, tied)
        return self.averaged(values, lambda: _sum(positives)[:, 0, :])

    def averaged(self, values: Array, positives: Callable[[], Array]) -> Array:
        """The metric, from each class's `values` and weight of `positives`."""
        xp = namespace(values)
        if values.shape[0] == 1 and self.labels is None:
            return values[0, ...]
        if self.average is None:
            return values
        known = xp.where(xp.isnan(values), 0.0, values)
        if self.average == "weighted":
            sizes = xp.where(xp.isnan(values), 0.0, positives())
        else:
            sizes = as_float(~xp.isnan(values))
        return ratio(xp.sum(sizes * known, axis=0), xp.sum(sizes, axis=0))

    def step(self, total: Array, context: Context) -> Array:
        xp = namespace(total)
        negatives, positives, _ = self._levels(total[:, None], context)
        rarer = xp.minimum(_sum(negatives), _sum(positives))
        if self.average is None:
            return ratio(1.0, rarer)
        sizes = as_float(rarer > 0) * (_sum(positives) if self.average == "weighted" else 1.0)
        return xp.max(ratio(sizes, rarer, 0.0)) / xp.maximum(xp.sum(sizes), 1.0)

    def gradient(self, sums: Array, context: Context, spread: Array) -> Array:
        """With a value for each class, each column's derivative is that of its own class."""
        xp = namespace(sums)
        negatives, positives, tied = self._levels(sums, context)
        slopes = xp.stack(self.slopes(negatives, positives, tied))
        occurs = ~xp.isnan(slopes[1, :, :1, :])
        slopes = xp.where(occurs, slopes, 0.0)
        if self.average == "weighted":  # a positive also adds to its class's weight
            values = self.per_class(negatives, positives, tied)[:, None, :]
            sizes = xp.where(occurs, _sum(positives), 0.0)
            excess = xp.where(occurs, values - self.formula(sums, context), 0.0)
            slopes = slopes * sizes + xp.stack([xp.zeros_like(excess), excess])
            slopes = ratio(slopes, xp.sum(sizes, axis=0))
        elif self.average is not None:
            slopes = ratio(slopes, xp.sum(as_float(occurs), axis=0))
        return xp.reshape(slopes, sums.shape)

    def unit_slopes(self, table: Table, total: Array, context: Context, spread: Array) -> Array:
        if self.average is not None:
            return super().unit_slopes(table, total, context, spread)
        # A column moves one class's value alone, so the whole Jacobian is never built.
        assert isinstance(table, Sparse)
        classes, room = context.shape
        places = table.column // room % classes * table.units + table.unit
        apart = replace(table, unit=places, units=classes * table.units)
        slopes = apart.project(self.gradient(total[:, None], context, spread)[:, 0])
        return namespace(total).reshape(slopes, (classes, table.units))


def _sum(x: Array) -> Array:
    xp, (classes, levels, batch) = namespace(x), x.shape
    if batch > 1 and levels % STRIDE == 0:  # long inner loops, where a batch alone is short
        x = xp.sum(xp.reshape(x, (classes, -1, STRIDE * batch)), axis=1)
    return xp.sum(xp.reshape(x, (classes, -1, batch)), axis=1, keepdims=True)


def _up_to(x: Array) -> Array:
    """The cumulative sum over levels. Within short runs, a matrix product does it quicker."""
    backend, (classes, levels, batch) = backend_of(x), x.shape
    xp = backend.xp
    if batch == 1 or levels % STRIDE:
        return xp.cumulative_sum(x, axis=1)
    runs = xp.reshape(x, (classes, -1, STRIDE, batch))
    within = backend.matmul(xp.tril(xp.ones((STRIDE, STRIDE))), runs)
    before = xp.cumulative_sum(within[:, :-1, -1:, :], axis=1, include_initial=True)
    return xp.reshape(within + before, x.shape)


def _from(x: Array) -> Array:
    xp = namespace(x)
    return xp.flip(_up_to(xp.flip(x, axis=1)), axis=1)


@dataclass(frozen=True, kw_only=True)
class RocAuc(Ranking):
    """A level is negatives followed by positives, or one score that both classes have."""

    descending: ClassVar[bool] = False
    most_levels_per_entry: ClassVar[float] = 2 / 3  # a tied pair and a lone entry, in turns

    def natural_strata(self, features: Features) -> Array | None:
        return features[0] if features[0].ndim == 1 else None

    def starts_level(self, has_negative: Array, has_positive: Array) -> Array:
        tied = has_negative & has_positive
        return tied[:, :-1] | tied[:, 1:] | (has_positive[:, :-1] & has_negative[:, 1:])

    def credit(self, level: Level) -> Array:
        return level.positives * (level.below - level.tied / 2 * level.negatives)

    def best(self, negatives: Array, positives: Array) -> Array:
        return negatives * positives

    def slopes(self, negatives: Array, positives: Array, tied: Array) -> tuple[Array, Array]:
        # DeLong's placement values, less the area.
        area = self.per_class(negatives, positives, tied)[:, None, :]
        above = ratio(_from(positives) - tied / 2 * positives, _sum(positives))
        below = ratio(_up_to(negatives) - tied / 2 * negatives, _sum(negatives))
        return ratio(above - area, _sum(negatives)), ratio(below - area, _sum(positives))


@dataclass(frozen=True, kw_only=True)
class AveragePrecision(Ranking):
    """From the top, a level is negatives followed by one score that a positive has."""

    descending: ClassVar[bool] = True

    def starts_level(self, has_negative: Array, has_positive: Array) -> Array:
        return has_positive[:, :-1]

    def step(self, total: Array, context: Context) -> Array:
        # Even in last place a positive keeps some precision, so one row costs less than in AUC.
        xp, (negatives, positives, _) = namespace(total), self._levels(total[:, None], context)
        share = xp.max(_sum(negatives) / _sum(negatives + positives))
        return super().step(total, context) * xp.sqrt(share)

    def credit(self, level: Level) -> Array:
        found = level.found()
        return level.positives * found / (found + level.below + NEXT_TO_NOTHING)

    def best(self, negatives: Array, positives: Array) -> Array:
        return positives

    def slopes(self, negatives: Array, positives: Array, tied: Array) -> tuple[Array, Array]:
        value = self.per_class(negatives, positives, tied)[:, None, :]
        flagged = _up_to(positives + negatives)
        precision = ratio(_up_to(positives), flagged, 0.0)
        share = ratio(positives, flagged, 0.0)
        diluting = _from(share * precision)
        own = precision + _from(share) - diluting - value
        return ratio(-diluting, _sum(positives)), ratio(own, _sum(positives))
