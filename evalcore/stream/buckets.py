"""A metric's column sums, kept for each of a few hundred random buckets of rows.

A row's bucket depends only on its place in the stream. So the buckets are independent units
for the jackknife, and two models that saw the same rows can be compared bucket by bucket.
"""

from dataclasses import replace

from evalcore.arrays import as_float, as_integer, namespace
from evalcore.backend import Array, Backend, Record, Shape, backend_of, static
from evalcore.metrics import Metric
from evalcore.metrics.means import Mean, is_binary
from evalcore.metrics.table import Dense
from evalcore.stream.batch import Batch, add, add_pairs

MOST_BUCKETS = 256
FEWEST_BUCKETS = 64
USUAL_SIZE = 2**15
NOT_BINARY, TOKENS = 1, 2


def bucket_of(place: Array, buckets: int) -> Array:
    """A hash, since dealing in turn would make the buckets of sorted rows too alike."""
    xp = namespace(place)
    mixed = xp.astype(xp.reshape(place, (-1,)), xp.uint32)
    for factor in (0x7FEB352D, 0x2C1B3C6D, 0x297A2D39):
        mixed = (mixed ^ (mixed >> 15)) * factor
    return as_integer((mixed >> 16) % buckets)


class Buckets(Record):
    sums: Array
    """Of shape (2, columns + 1, buckets); see `add`. The last column counts the units."""
    shift: Array
    """What was taken off the values before summing; see `Metric.rebased`."""
    seen: Array
    """The units so far, which may wrap around, and the flags NOT_BINARY and TOKENS."""
    metric: Metric = static()

    @staticmethod
    def empty(backend: Backend, metric: Metric, width: int, outputs: Shape = ()) -> "Buckets":
        xp = backend.xp
        buckets = min(max(USUAL_SIZE // width, FEWEST_BUCKETS), MOST_BUCKETS)
        return Buckets(
            xp.zeros((2, width + 1, buckets)),
            xp.zeros(outputs),
            xp.zeros(2, dtype=backend.integer),
            metric,
        )

    def updated(self, batch: Batch) -> "Buckets":
        rows = batch.rows
        backend = backend_of(self.sums)
        _, width, buckets = self.sums.shape
        xp, design, features = backend.xp, rows.design, rows.models[0]
        table, context = self.metric.tabulate(features, rows.classes)
        if table.width != width - 1:
            raise ValueError(
                f"{self.metric.name} got {table.width} columns, but init made room for {width - 1}"
            )
        shift = self.shift
        if self.metric.shifts and not xp.isdtype(features[0].dtype, "bool"):
            offered = batch.summed(xp.stack([context, xp.ones_like(context)]))
            shift = xp.where(
                xp.any(self.sums != 0), shift, offered[0] / xp.maximum(offered[1], 1.0)
            )
        if self.metric.shifts:
            table = self.metric.rebased(table.dense(), context - shift)
        table = table if design.weights is None else table.scaled(design.weights)

        places, count = batch.places()
        bucket = bucket_of(self.seen[0] + places, buckets)
        of_entry = bucket if design.unit is None else xp.take(bucket, design.unit)
        units = backend.segment_sum(as_float(batch.present), bucket, buckets)
        increment = xp.concat([table.regrouped(of_entry, buckets).dense().values, units[None, :]])
        binary = isinstance(self.metric, Mean) and (
            xp.isdtype(features[0].dtype, "bool")
            or (self.metric.may_be_binary and is_binary(features[0]))
        )
        flags = NOT_BINARY * as_integer(
            batch.summed(1 - as_integer(binary, count)) > 0
        ) + TOKENS * (design.unit is not None)
        seen = xp.stack([self.seen[0] + count, self.seen[1] | flags])
        return replace(self, sums=add(self.sums, batch.summed(increment)), shift=shift, seen=seen)

    def at_shift(self, shift: Array) -> Array:
        """`sums`, as if `shift` had been taken off instead."""
        if not self.metric.shifts:
            return self.sums
        xp = namespace(self.sums)
        return xp.stack(
            [
                xp.concat(
                    [
                        self.metric.rebased(Dense(half[:-1, :]), self.shift - shift).values,
                        half[-1:, :],
                    ]
                )
                for half in xp.unstack(self.sums)
            ]
        )

    def merged(self, other: "Buckets") -> "Buckets":
        xp, buckets = namespace(self.sums), self.sums.shape[2]
        shift = xp.where(xp.any(self.sums != 0), self.shift, other.shift)
        # Both began at place 0, so without a turn many short streams would share few buckets.
        turned = (xp.arange(buckets) + bucket_of(self.seen[0], buckets)) % buckets
        sums = add_pairs(self.sums, xp.take(other.at_shift(shift), turned, axis=2))
        seen = xp.stack([self.seen[0] + other.seen[0], self.seen[1] | other.seen[1]])
        return replace(self, sums=sums, shift=shift, seen=seen)
