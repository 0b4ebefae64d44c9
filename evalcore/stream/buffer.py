"""Every row, up to a stated capacity: what a metric of order needs in order to be exact."""

from dataclasses import replace
from math import prod

from evalcore.backend import backend_of
from evalcore.base.arrays import as_float, as_integer, integer_dtype, is_single_precision, namespace
from evalcore.base.checks import Check, Checked
from evalcore.base.records import Record, static
from evalcore.base.types import Array, Namespace
from evalcore.metrics.metric import KeptRows, Metric
from evalcore.shell.masks import Mask
from evalcore.shell.streams import map_arrays
from evalcore.stream.batch import Batch
from evalcore.stream.precision import Kept, put
from evalcore.stream.status import description_of


class Columns(Record):
    """What is kept of each row. Zeros stand for no row, and for a keyword that was not given."""

    features: Kept
    """Of shape (rows, columns)."""
    weights: Kept
    """With −1 for a weight of 0."""
    groups: Array
    slices: Array

    def given_weights(self) -> Array:
        """With 1 for a row that had none."""
        weights = self.weights.values()
        xp = namespace(weights)
        return xp.where(weights == 0, 1.0, xp.maximum(weights, 0.0))


class Buffer(Record):
    columns: Columns
    count: Array
    """The rows so far, which are more than the capacity if some were lost."""
    layout: KeptRows = static()

    @staticmethod
    def empty(xp: Namespace, layout: KeptRows, capacity: int) -> "Buffer":
        integer = integer_dtype(xp)
        columns = Columns(
            Kept.zeros(xp, (capacity, layout.width)),
            Kept.zeros(xp, (capacity,)),
            xp.zeros(capacity, dtype=xp.int32),
            xp.zeros(capacity, dtype=xp.int32),
        )
        return Buffer(columns, xp.zeros((), dtype=integer), layout)

    @property
    def metric(self) -> Metric:
        return self.layout.metric

    @property
    def description(self) -> list[object]:
        return ["rows", self.layout.width, *description_of(self.metric)]

    @property
    def capacity(self) -> int:
        return self.columns.groups.shape[0]

    def ranked(self) -> "Buffer":
        """For reading in float32: with ranks for any scores whose order that would lose."""
        kept = self.columns.features
        xp = namespace(kept.rounded)
        if not (self.metric.ranks_rows and is_single_precision(as_float(self.count))):
            return self
        _, scores = self.layout.restore(kept.rounded).models[0]
        is_score = xp.arange(self.layout.width) >= self.layout.width - prod(scores.shape[1:])
        rounded = backend_of(scores).cond(
            xp.any(kept.rest != 0),
            lambda: xp.where(is_score, kept.ranks(), kept.rounded),
            lambda: kept.rounded,
        )
        columns = replace(self.columns, features=replace(kept, rounded=rounded))
        return replace(self, columns=columns)

    def has_room_for(self, count: Array) -> Check:
        return Check(
            count <= self.capacity,
            f"the stream of {self.metric.name} got more than its capacity of "
            f"{self.capacity:,} rows; raise capacity= in init",
        )

    def _appended(self, new: Columns, positions: Array, count: Array) -> Checked["Buffer"]:
        """With `count` more rows. Those of `new` whose position is negative are padding."""
        xp = namespace(self.count)
        total = as_integer(self.count) + count
        yield self.has_room_for(total)
        # Under `jit` the rows that are left out stay in the batch, as zeros.
        at = self.count + positions
        mask = Mask.of((positions >= 0) & (at < self.capacity))
        new = map_arrays(lambda x: _without_padding(x, mask), new)
        at = _without_padding(at, mask)
        old = self.columns
        columns = Columns(
            old.features.added_at(at, new.features),
            old.weights.added_at(at, new.weights),
            put(old.groups, at, new.groups),
            put(old.slices, at, new.slices),
        )
        total = xp.astype(xp.asarray(xp.minimum(total, self.capacity + 1)), self.count.dtype)
        return replace(self, columns=columns, count=total)

    def updated(self, batch: Batch) -> Checked["Buffer"]:
        xp = namespace(self.count)
        if batch.has_tokens:
            raise ValueError(
                f"a stream of {self.metric.name} takes no token axes; flatten them, and pass each "
                "token's row or document as groups="
            )
        (features,) = batch.rows.models
        rows = xp.concat([xp.reshape(as_float(x), (x.shape[0], -1)) for x in features], axis=1)
        if rows.shape[1] != self.layout.width:
            raise ValueError(f"a stream of {self.metric.name} on many classes needs their classes=")

        def of_all_devices(x: Array) -> Array:
            return xp.reshape(batch.gathered(x), (-1, *x.shape[1:]))

        def column(x: Array | None) -> Array:
            return of_all_devices(batch.of_entries(xp.asarray(0) if x is None else x))

        dtype = self.columns.features.rounded.dtype
        weights = None if batch.weights is None else xp.where(batch.weights > 0, batch.weights, -1)
        new = Columns(
            Kept.of(of_all_devices(rows), dtype),
            Kept.of(as_float(column(weights)), dtype),
            column(batch.groups),
            column(batch.slices),
        )
        # Counted from 1, so that 0 marks padding through the sum over devices.
        from_one = column(xp.where(batch.present, batch.positions()[:, None] + 1, 0))
        return self._appended(new, from_one - 1, xp.count_nonzero(from_one))

    def merged(self, other: "Buffer") -> Checked["Buffer"]:
        xp = namespace(self.count)
        yield other.has_room_for(other.count)
        positions = xp.arange(other.capacity)
        positions = xp.where(positions < other.count, positions, -1)
        return (yield from self._appended(other.columns, positions, other.count))


def _without_padding(x: Array, mask: Mask) -> Array:
    if mask.present is None:
        return mask.drop(x)
    xp = namespace(x)
    return xp.where(xp.reshape(mask.present, (-1,) + (1,) * (x.ndim - 1)), x, xp.zeros_like(x))
