"""Metrics of order. Entries are sorted once into levels; a formula is then a cumulative sum."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar

from evalcore.arrays import (
    as_float,
    as_integer,
    namespace,
    ratio,
    running_count,
)
from evalcore.backend import Array
from evalcore.inputs import labels
from evalcore.inputs.door import Door
from evalcore.inputs.labels import Classes, Label
from evalcore.metrics.class_scores import class_scores
from evalcore.metrics.confusion import Average
from evalcore.metrics.definition import Context, Features
from evalcore.metrics.levels import Level, from_on, midranks, room_for, sum_rows_by, total_of, up_to
from evalcore.metrics.metric import Metric
from evalcore.metrics.sample import Sample
from evalcore.metrics.table import Sparse, Table

NEXT_TO_NOTHING = 1e-30
"""Makes 0 / 0 zero in one pass, where `ratio` takes four."""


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
        counted = total_of(positives if self.average == "weighted" else negatives + positives) > 0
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
        has = [sum_rows_by(x, distinct, order.shape[1]) > 0 for x in (1 - positive, positive)]
        level_of_score = running_count(self.starts_level(*has))
        level = xp.take_along_axis(level_of_score, distinct, axis=1)
        room = room_for(level, self.most_levels_per_entry)
        tied = sum_rows_by(as_float(has[0] & has[1]), xp.minimum(level_of_score, room - 1), room)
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
        below = up_to(negatives)
        credit = self.credit(Level(negatives, positives, tied, below, lambda: up_to(positives)))
        return ratio(total_of(credit), self.best(below[:, -1:, :], total_of(positives)))[:, 0, :]

    def slopes(self, negatives: Array, positives: Array, tied: Array) -> tuple[Array, Array]:
        """The derivatives of `per_class` by its first two arguments."""
        raise NotImplementedError

    def _levels(self, sums: Array, tied: Array) -> tuple[Array, Array, Array]:
        both = namespace(sums).reshape(sums, (2, *tied.shape, -1))
        return both[0, ...], both[1, ...], tied[:, :, None]

    def formula(self, sums: Array, context: Context) -> Array:
        negatives, positives, tied = self._levels(sums, context)
        values = self.per_class(negatives, positives, tied)
        return self.averaged(values, lambda: total_of(positives)[:, 0, :])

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
        rarer = xp.minimum(total_of(negatives), total_of(positives))
        if self.average is None:
            return ratio(1.0, rarer)
        sizes = as_float(rarer > 0) * (total_of(positives) if self.average == "weighted" else 1.0)
        return xp.max(ratio(sizes, rarer, 0.0)) / xp.maximum(xp.sum(sizes), 1.0)

    def class_sizes(self, total: Array, context: Context) -> tuple[Array, Array] | None:
        if self.average != "macro" or context.shape[0] == 1:
            return None
        positives = total_of(self._levels(total[:, None], context)[1])[:, 0, 0]
        return positives, positives >= 0

    def gradient(self, sums: Array, context: Context, spread: Array) -> Array:
        """With a value for each class, each column's derivative is that of its own class."""
        xp = namespace(sums)
        negatives, positives, tied = self._levels(sums, context)
        slopes = xp.stack(self.slopes(negatives, positives, tied))
        occurs = ~xp.isnan(slopes[1, :, :1, :])
        slopes = xp.where(occurs, slopes, 0.0)
        if self.average == "weighted":  # a positive also adds to its class's weight
            values = self.per_class(negatives, positives, tied)[:, None, :]
            sizes = xp.where(occurs, total_of(positives), 0.0)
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
        above = ratio(from_on(positives) - tied / 2 * positives, total_of(positives))
        below = ratio(up_to(negatives) - tied / 2 * negatives, total_of(negatives))
        return ratio(above - area, total_of(negatives)), ratio(below - area, total_of(positives))


@dataclass(frozen=True, kw_only=True)
class AveragePrecision(Ranking):
    """From the top, a level is negatives followed by one score that a positive has."""

    descending: ClassVar[bool] = True

    def starts_level(self, has_negative: Array, has_positive: Array) -> Array:
        return has_positive[:, :-1]

    def step(self, total: Array, context: Context) -> Array:
        # Even in last place a positive keeps some precision, so one row costs less than in AUC.
        xp, (negatives, positives, _) = namespace(total), self._levels(total[:, None], context)
        share = xp.max(total_of(negatives) / total_of(negatives + positives))
        return super().step(total, context) * xp.sqrt(share)

    def credit(self, level: Level) -> Array:
        found = level.found()
        return level.positives * found / (found + level.below + NEXT_TO_NOTHING)

    def best(self, negatives: Array, positives: Array) -> Array:
        return positives

    def slopes(self, negatives: Array, positives: Array, tied: Array) -> tuple[Array, Array]:
        value = self.per_class(negatives, positives, tied)[:, None, :]
        flagged = up_to(positives + negatives)
        precision = ratio(up_to(positives), flagged, 0.0)
        share = ratio(positives, flagged, 0.0)
        diluting = from_on(share * precision)
        own = precision + from_on(share) - diluting - value
        return ratio(-diluting, total_of(positives)), ratio(own, total_of(positives))
