"""Sufficient statistics: a table with one row for each unit.

A metric is a formula of the table's weighted column sums. So summing the rows by group, by bucket
or with a resample's weights is all that the rest of the library ever does to a metric's data.
Throughout, weights have shape (units, batch) and sums have shape (columns, batch).
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from typing import TypeAlias

from evalcore.backend import backend_of
from evalcore.base.arrays import (
    as_float,
    as_integer,
    bincount,
    namespace,
    pad_with_last,
    pad_with_zeros,
    segment_sum,
)
from evalcore.base.records import Record, static
from evalcore.base.types import Array
from evalcore.formulas.moments import root_sum_of_squares
from evalcore.shell.chunks import chunked_sum

MOST_DENSE = 2**24
"""The most cells that a sparse table may have and still be made dense."""


class Dense(Record):
    """A table as a matrix."""

    values: Array
    """Of shape (columns, units), so that each column is contiguous."""
    counting: bool = static(default=False)
    """Whether the last column is 1 for each unit, so that a resample of n units sums it to n."""

    @property
    def width(self) -> int:
        return int(self.values.shape[0])

    @property
    def units(self) -> int:
        return int(self.values.shape[1])

    def total(self, counts: Array | None = None) -> Array:
        """The column sums, with each row counted so many times."""
        values = self.values if counts is None else self.values * as_float(counts)
        return namespace(values).sum(values, axis=1)

    def sums(self, weights: Array) -> Array:
        """The column sums under each column of `weights`."""
        return namespace(weights).matmul(self.values, weights)

    def project(self, gradient: Array) -> Array:
        """Each unit's product with a vector over the columns."""
        return namespace(gradient).matmul(gradient, self.values)

    def spread(self, counts: Array | None = None) -> Array:
        """Each column's root sum of squares, which is about how much its sum varies."""
        return root_sum_of_squares(self.values, counts)

    def scaled(self, factors: Array) -> "Dense":
        """With each row multiplied by its own factor."""
        return Dense(self.values * factors)

    def regrouped(self, unit: Array, units: int) -> "Dense":
        """Add row `i` into row `unit[i]` of a new table."""
        return Dense(segment_sum(self.values, unit, units))

    def columns(self, start: int, stop: int) -> "Dense":
        return Dense(self.values[start:stop, :])

    def padded(self, units: int) -> "Dense":
        return replace(self, values=pad_with_zeros(self.values, units))

    def dense(self) -> "Dense":
        return self

    built = dense


class MeanColumns(Record):
    """A mean's two columns, `values − shift` and 1. Its sum and moments need neither built."""

    values: Array
    shift: Array

    width = 2

    @property
    def units(self) -> int:
        return int(self.values.shape[0])

    def total(self, counts: Array | None = None) -> Array:
        if counts is not None:
            return self.dense().total(counts)
        xp = namespace(self.values)
        total = chunked_sum(lambda part: xp.sum(part - self.shift), self.values)
        return xp.stack([total, as_float(self.units, total)])

    def scaled(self, factors: Array) -> Dense:
        return Dense(namespace(factors).stack([(self.values - self.shift) * factors, factors]))

    def regrouped(self, unit: Array, units: int) -> Dense:
        sums = segment_sum(self.values - self.shift, unit, units)
        return Dense(namespace(sums).stack([sums, as_float(bincount(unit, units))]))

    def dense(self) -> Dense:
        xp = namespace(self.values)
        ones = xp.broadcast_to(xp.ones_like(self.shift), self.values.shape)
        return Dense(xp.stack([self.values - self.shift, ones]), counting=True)

    built = dense


class Sparse(Record):
    """A table as a list of its entries, in which positions may repeat. See `Dense` for its use."""

    value: Array
    column: Array
    unit: Array
    width: int = static()
    units: int = static()

    def total(self, counts: Array | None = None) -> Array:
        table = self if counts is None else self.scaled(as_float(counts))
        return segment_sum(table.value, self.column, self.width)

    def sums(self, weights: Array) -> Array:
        backend = backend_of(weights)
        return backend.sparse_matmul(self.value, self.column, self.unit, self.width, weights)

    def project(self, gradient: Array) -> Array:
        slopes = namespace(gradient).take(gradient, self.column, axis=gradient.ndim - 1)
        return segment_sum(self.value * slopes, self.unit, self.units)

    def spread(self, counts: Array | None = None) -> Array:
        return namespace(self.value).sqrt(replace(self, value=self.value**2).total(counts))

    def scaled(self, factors: Array) -> "Sparse":
        return replace(self, value=self.value * namespace(factors).take(factors, self.unit))

    def regrouped(self, unit: Array, units: int) -> "Sparse":
        return replace(self, unit=namespace(unit).take(unit, self.unit), units=units)

    def padded(self, units: int) -> "Sparse":
        """With more units, which are empty. The entries must be runs of one for each unit."""
        xp = namespace(self.value)
        runs = (-1, self.units)
        return Sparse(
            value=xp.reshape(pad_with_zeros(xp.reshape(self.value, runs), units), (-1,)),
            column=xp.reshape(pad_with_last(xp.reshape(self.column, runs), units), (-1,)),
            unit=xp.reshape(pad_with_last(xp.reshape(self.unit, runs), units), (-1,)),
            width=self.width,
            units=units,
        )

    def columns(self, start: int, stop: int) -> Dense:
        if stop - start == self.width:
            return self.dense()
        inside = (self.column >= start) & (self.column < stop)
        column = (self.column - start) * as_integer(inside)
        return Sparse(
            self.value * as_float(inside), column, self.unit, stop - start, self.units
        ).dense()

    def by_unit(self) -> "Sparse":
        """With its entries in the order of their units, so that weights are read in order."""
        xp = namespace(self.unit)
        order = xp.argsort(self.unit, stable=False)
        value, column, unit = (xp.take(x, order) for x in (self.value, self.column, self.unit))
        return replace(self, value=value, column=column, unit=unit)

    def dense(self) -> Dense:
        cells = self.column * self.units + self.unit
        flat = segment_sum(self.value, cells, self.width * self.units)
        return Dense(namespace(flat).reshape(flat, (self.width, self.units)))

    def built(self) -> "Sparse":
        return self


Table: TypeAlias = Dense | Sparse

Statistics: TypeAlias = Table | MeanColumns
"""What a metric makes of its data. `built()` gives a `Table` of any of the three."""


def sparse(width: int, *parts: tuple[Array, Array]) -> Sparse:
    """The table in which, for each part `(column, value)`, row i has `value[i]` in `column[i]`."""
    xp = namespace(*parts[0])
    units = parts[0][0].shape[0]
    return Sparse(
        value=xp.concat([as_float(value) for _, value in parts]),
        column=xp.concat([column for column, _ in parts]),
        unit=xp.tile(xp.arange(units), (len(parts),)),
        width=width,
        units=units,
    )


def side_by_side(tables: Sequence[Statistics]) -> Table:
    """Several models' tables of one metric, as one with all of their columns."""
    if len(tables) == 1:
        return tables[0].built()
    parts = [table for table in tables if isinstance(table, Sparse)]
    if not parts:
        values = [table.dense().values for table in tables]
        return Dense(namespace(*values).concat(values))
    xp = namespace(parts[0].value)
    *offsets, width = accumulate((part.width for part in parts), initial=0)
    return Sparse(
        value=xp.concat([part.value for part in parts]),
        column=xp.concat([part.column + at for part, at in zip(parts, offsets, strict=True)]),
        unit=xp.concat([part.unit for part in parts]),
        width=width,
        units=parts[0].units,
    )
