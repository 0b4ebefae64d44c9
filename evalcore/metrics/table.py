"""A table has one row for each unit. A metric is a formula of its weighted column sums.

Throughout, weights have shape (units, batch) and sums have shape (columns, batch).
"""

from dataclasses import replace
from typing import TypeAlias

from evalcore.arrays import as_float, as_integer, extended, namespace, padded
from evalcore.backend import Array, Record, backend_of, static
from evalcore.chunks import chunked_sum, spread_and_skew

MOST_DENSE = 2**24
"""The most cells that a sparse table may have and still be made dense."""


class Dense(Record):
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
        values = self.values if counts is None else self.values * as_float(counts)
        return namespace(values).sum(values, axis=1)

    def sums(self, weights: Array) -> Array:
        return backend_of(weights).matmul(self.values, weights)

    def project(self, gradient: Array) -> Array:
        """Each unit's product with a vector over the columns."""
        return backend_of(gradient).matmul(gradient, self.values)

    def spread(self, counts: Array | None = None) -> Array:
        """Each column's root sum of squares, which is about how much its sum varies."""
        return spread_and_skew(self.values, counts, skew=False)[0]

    def scaled(self, factors: Array) -> "Dense":
        return Dense(self.values * factors)

    def regrouped(self, unit: Array, units: int) -> "Dense":
        """Add row `i` into row `unit[i]` of a new table."""
        return Dense(backend_of(self.values).segment_sum(self.values, unit, units))

    def columns(self, start: int, stop: int) -> "Dense":
        return Dense(self.values[start:stop, :])

    def padded(self, units: int) -> "Dense":
        return replace(self, values=padded(self.values, units))

    def dense(self) -> "Dense":
        return self


class Shifted(Record):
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
        backend = backend_of(unit)
        sums = backend.segment_sum(self.values - self.shift, unit, units)
        return Dense(backend.xp.stack([sums, as_float(backend.bincount(unit, units))]))

    def dense(self) -> Dense:
        xp = namespace(self.values)
        return Dense(xp.stack([self.values - self.shift, xp.ones_like(self.values)]), True)


class Sparse(Record):
    """A table as a list of its entries, in which positions may repeat."""

    value: Array
    column: Array
    unit: Array
    width: int = static()
    units: int = static()

    def total(self, counts: Array | None = None) -> Array:
        table = self if counts is None else self.scaled(as_float(counts))
        return backend_of(self.value).segment_sum(table.value, self.column, self.width)

    def sums(self, weights: Array) -> Array:
        backend = backend_of(weights)
        return backend.sparse_matmul(self.value, self.column, self.unit, self.width, weights)

    def project(self, gradient: Array) -> Array:
        backend = backend_of(gradient)
        products = self.value * backend.xp.take(gradient, self.column, axis=gradient.ndim - 1)
        return backend.segment_sum(products, self.unit, self.units)

    def spread(self, counts: Array | None = None) -> Array:
        return namespace(self.value).sqrt(replace(self, value=self.value**2).total(counts))

    def scaled(self, factors: Array) -> "Sparse":
        return replace(self, value=self.value * namespace(factors).take(factors, self.unit))

    def regrouped(self, unit: Array, units: int) -> "Sparse":
        return replace(self, unit=namespace(unit).take(unit, self.unit), units=units)

    def padded(self, units: int) -> "Sparse":
        """With more units, which are empty. The entries must be runs of one for each unit."""
        xp = namespace(self.value)
        value, column, unit = (
            xp.reshape(fill(xp.reshape(x, (-1, self.units)), units), (-1,))
            for fill, x in ((padded, self.value), (extended, self.column), (extended, self.unit))
        )
        return Sparse(value, column, unit, self.width, units)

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
        backend = backend_of(self.value)
        cells = self.column * self.units + self.unit
        flat = backend.segment_sum(self.value, cells, self.width * self.units)
        return Dense(backend.xp.reshape(flat, (self.width, self.units)))


Table: TypeAlias = Dense | Sparse


def built(table: Table | Shifted) -> Table:
    return table.dense() if isinstance(table, Shifted) else table


def sparse(width: int, *parts: tuple[Array, Array]) -> Sparse:
    """The table in which, for each part `(column, value)`, row i has `value[i]` in `column[i]`."""
    xp, units = namespace(*parts[0]), parts[0][0].shape[0]
    return Sparse(
        value=xp.concat([as_float(value) for _, value in parts]),
        column=xp.concat([column for column, _ in parts]),
        unit=xp.tile(xp.arange(units), (len(parts),)),
        width=width,
        units=units,
    )


def side_by_side(tables: tuple[Table | Shifted, ...]) -> Table:
    if len(tables) == 1:
        return built(tables[0])
    parts = [table for table in tables if isinstance(table, Sparse)]
    if not parts:
        values = [table.dense().values for table in tables]
        return Dense(namespace(*values).concat(values))
    xp, offsets = namespace(parts[0].value), [0]
    for part in parts:
        offsets.append(offsets[-1] + part.width)
    return Sparse(
        value=xp.concat([part.value for part in parts]),
        column=xp.concat([part.column + at for part, at in zip(parts, offsets, strict=False)]),
        unit=xp.concat([part.unit for part in parts]),
        width=offsets[-1],
        units=parts[0].units,
    )
