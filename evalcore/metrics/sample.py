"""One metric's tables for one or more models, ready to be reweighted."""

from dataclasses import dataclass, replace
from functools import cache
from itertools import accumulate, pairwise
from math import prod

import numpy as np

from evalcore.arrays import as_float, namespace, snapped
from evalcore.backend import Array, Record, Shape, backend_of, static
from evalcore.inputs.design import Design
from evalcore.metrics.definition import Context, Definition
from evalcore.metrics.rows import Rows, collapse
from evalcore.metrics.table import Shifted, Table, built, side_by_side

MOST_CELLS = 4096


@dataclass(frozen=True)
class Contrast:
    """The mean of some models' outputs, perhaps less the mean of some others'."""

    plus: range = range(1)
    minus: range = range(0)
    of: int = 1
    """How many models there are."""

    def __call__(self, values: Array) -> Array:
        a, *b = self.sides(values)
        return a - b[0] if b else a

    def sides(self, values: Array) -> list[Array]:
        """From the models' stacked outputs, those of A and, for a difference, those of B."""
        xp = namespace(values)
        by_model = xp.reshape(values, (self.of, -1, *values.shape[1:]))

        def mean(models: range) -> Array:
            chosen = by_model[models.start : models.stop, ...]
            return chosen[0, ...] if len(models) == 1 else xp.mean(chosen, axis=0)

        return [mean(models) for models in (self.plus, self.minus) if models]

    def side(self, index: int) -> "Contrast":
        return Contrast((self.plus, self.minus)[index], of=self.of)

    def of_pairs(self, matrix: Array) -> Array:
        """From a matrix with an entry for each A and B, a column of those that it compares."""
        return namespace(matrix).reshape(matrix[self.plus[0], self.minus[0]], (1, 1))


@dataclass(frozen=True)
class AllPairs(Contrast):
    """Each model's one value less that of each later model."""

    @staticmethod
    def among(models: int) -> "AllPairs":
        return AllPairs(range(models), range(models), models)

    def sides(self, values: Array) -> list[Array]:
        backend = backend_of(values)
        return [backend.xp.take(values, backend.asarray(at), axis=0) for at in _pairs_of(self.of)]

    def of_pairs(self, matrix: Array) -> Array:
        backend = backend_of(matrix)
        first, second = _pairs_of(self.of)
        flat = backend.xp.reshape(matrix, (-1,))
        return backend.xp.take(flat, backend.asarray(first * self.of + second))[:, None]


@cache
def _pairs_of(models: int) -> tuple[Array, ...]:
    return np.triu_indices(models, 1)


A_MINUS_B = Contrast(range(1), range(1, 2), 2)


class Sample(Record):
    """Its outputs are each model's value, flattened and stacked, or their `contrast`."""

    tables: tuple[Table | Shifted, ...]
    contexts: tuple[Context, ...]
    totals: tuple[Array, ...]
    scores: Array
    """The stacked values before any contrast, less their origins."""
    design: Design
    metric: Definition = static()
    shape: Shape = static()
    contrast: Contrast | None = static(default=None)

    @property
    def table(self) -> Table:
        return side_by_side(self.tables)

    @property
    def total(self) -> Array:
        return namespace(*self.totals).concat(self.totals)

    @property
    def centred(self) -> Array:
        """The outputs less `origin`, which is how `values` gives them too."""
        return self.combine(self.scores)

    @property
    def origin(self) -> Array:
        xp = namespace(self.scores)
        each = [xp.zeros(prod(self.shape)) + self.metric.origin(c) for c in self.contexts]
        return self.combine(xp.concat(each))

    @property
    def value(self) -> Array:
        return self.origin + self.centred

    @property
    def takes_rows(self) -> bool:
        """Whether `picked` can stand in for `values`."""
        return _takes_rows(self.metric, self.design)

    def with_one_value(self) -> "Sample":
        """Itself, for a use that cannot take a vector-valued metric."""
        if self.shape:
            raise ValueError(f"{self.metric.name} must give one number, not shape {self.shape}")
        return self

    def padded(self, units: int) -> "Sample":
        """For drawing alone: with empty units added, and no trace of the number of rows."""
        old = self.design
        design = Design(
            old.rows, old.n, units, units, counts=old.counts, strata_count=old.strata_count
        )
        return replace(
            self, tables=tuple(built(x).padded(units) for x in self.tables), design=design
        )

    def combine(self, values: Array) -> Array:
        return values if self.contrast is None else self.contrast(values)

    def split(self, sums: Array) -> list[Array]:
        edges = accumulate((table.width for table in self.tables), initial=0)
        return [sums[start:stop, ...] for start, stop in pairwise(edges)]

    def values(self, sums: Array) -> Array:
        """The outputs, of shape (outputs, batch), for sums of `table`."""
        parts = zip(self.split(sums), self.contexts, strict=True)
        return self.combine(_stack([self.metric.formula(*part) for part in parts]))

    def cleaned(self, part: Array) -> Array:
        """Sums over a part of the units, got by subtraction, with zero for mere rounding error."""
        if self.metric.tallies and not self.design.weighted:
            return part
        return snapped(part, namespace(part).abs(self.total[:, None]))

    def picked(self, picks: Array) -> Array:
        """The outputs for row numbers of shape (rows, batch)."""
        return self.combine(_stack([self.metric.of_rows(picks, c) for c in self.contexts]))

    def read_by(self, metric: Definition) -> "Sample":
        """With `scores` from `metric`, which has to fit these tables."""
        xp = namespace(*self.totals)
        parts = zip(self.totals, self.contexts, strict=True)
        if _takes_rows(metric, self.design):
            scores = [
                metric.of_rows(xp.arange(self.design.size)[:, None], c) for c in self.contexts
            ]
        else:
            scores = [metric.formula(total[:, None], context) for total, context in parts]
        shape = tuple(scores[0].shape[:-1])
        return replace(self, metric=metric, scores=as_float(_stack(scores)[:, 0]), shape=shape)


def _takes_rows(metric: Definition, design: Design) -> bool:
    return metric.takes_rows and design.weights is None and design.unit is None


def _stack(values: list[Array]) -> Array:
    xp = namespace(*values)
    return xp.concat([xp.reshape(value, (-1, value.shape[-1])) for value in values])


def tabulate(rows: Rows, most_cells: int = MOST_CELLS) -> Sample:
    """Build the tables, with identical rows merged if that leaves at most `most_cells`."""
    metric, models, classes, design, *_ = collapse(rows, min(most_cells, max(rows.design.size, 64)))
    tables, contexts = [], []
    alone = most_cells and len(models) == 1 and design.is_plain
    for features in models:
        table, context = (metric.tabulate_loosely if alone else metric.tabulate)(features, classes)
        table = table if design.weights is None else table.scaled(design.weights)
        tables.append(table if design.unit is None else table.regrouped(design.unit, design.size))
        contexts.append(context)
    totals = tuple(table.total(design.counts) for table in tables)
    return Sample(tuple(tables), tuple(contexts), totals, None, design, metric, ()).read_by(metric)
