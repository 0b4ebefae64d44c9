"""A metric's column sums, kept for each of a few hundred random buckets of rows.

A row's bucket depends only on its position in the stream. So the buckets are independent units
for the jackknife, and two models that saw the same rows can be compared bucket by bucket.
"""

from collections.abc import Sequence
from dataclasses import replace

from evalcore.base.arrays import (
    as_float,
    as_integer,
    integer_dtype,
    is_boolean,
    namespace,
    segment_sum,
)
from evalcore.base.checks import Check, Checked
from evalcore.base.records import Record, static
from evalcore.base.types import Array, Namespace
from evalcore.inference.analysis import Analysis
from evalcore.inputs.design import Design
from evalcore.metrics.families.means import is_proportion
from evalcore.metrics.metric import Metric, RunningSums
from evalcore.metrics.sample import defined, sample_of
from evalcore.metrics.statistics import Dense
from evalcore.resampling.plan import Resampling
from evalcore.shell.placement import Placement
from evalcore.stream.batch import Batch, add, add_pairs

MOST_BUCKETS = 256
FEWEST_BUCKETS = 64
USUAL_SIZE = 2**15

NOT_BINARY = 1
TOKENS = 2


def bucket_of(position: Array, buckets: int) -> Array:
    """A hash, since taking the buckets in turn would make those of sorted rows too alike."""
    xp = namespace(position)
    mixed = xp.astype(xp.reshape(position, (-1,)), xp.uint32)
    for factor in (0x7FEB352D, 0x2C1B3C6D, 0x297A2D39):
        mixed = (mixed ^ (mixed >> 15)) * factor
    return as_integer((mixed >> 16) % buckets)


class Buckets(Record):
    sums: Array
    """Of shape (2, columns + 1, buckets); see `add`. The last column counts the units."""
    shift: Array
    """What was taken off the values before summing: the first batch's shift."""
    seen: Array
    """The units so far, which may wrap around; then the flags NOT_BINARY and TOKENS."""
    layout: RunningSums = static()

    @staticmethod
    def empty(xp: Namespace, layout: RunningSums) -> "Buckets":
        buckets = min(max(USUAL_SIZE // layout.width, FEWEST_BUCKETS), MOST_BUCKETS)
        sums = xp.zeros((2, layout.width + 1, buckets))
        return Buckets(
            sums, xp.zeros(layout.shift_shape), xp.zeros(2, dtype=integer_dtype(xp)), layout
        )

    @property
    def metric(self) -> Metric:
        return self.layout.metric

    def updated(self, batch: Batch) -> "Buckets":
        xp = namespace(self.sums)
        metric, width, rebase, _ = self.layout
        design = batch.rows.design
        (features,) = batch.rows.models
        table, context = metric.statistics(features, batch.rows.classes)
        if table.width != width:
            raise ValueError(
                f"{metric.name} got {table.width} columns, but init made room for {width}"
            )
        shift = self.shift
        if rebase is not None:
            (own,) = context
            if not is_boolean(features[0]):
                total, devices = xp.unstack(batch.summed(xp.stack([own, xp.ones_like(own)])))
                shift = xp.where(xp.any(self.sums != 0), shift, total / xp.maximum(devices, 1.0))
            table = rebase(table.dense(), own - shift)
        table = table if design.weights is None else table.scaled(design.weights)

        buckets = self.sums.shape[2]
        positions, count = batch.positions()
        bucket = bucket_of(self.seen[0] + positions, buckets)
        of_entry = bucket if design.unit is None else xp.take(bucket, design.unit)
        units = segment_sum(as_float(batch.present), bucket, buckets)
        increment = xp.concat([table.regrouped(of_entry, buckets).dense().values, units[None, :]])
        not_binary = batch.summed(1 - as_integer(is_proportion(metric, features), count)) > 0
        flags = NOT_BINARY * as_integer(not_binary) + (0 if design.unit is None else TOKENS)
        seen = xp.stack([self.seen[0] + count, self.seen[1] | flags])
        return replace(self, sums=add(self.sums, batch.summed(increment)), shift=shift, seen=seen)

    def at_shift(self, shift: Array) -> Array:
        """`sums`, as if `shift` had been taken off instead."""
        rebase = self.layout.rebase
        if rebase is None:
            return self.sums
        xp = namespace(self.sums)

        def moved(half: Array) -> Array:
            return xp.concat([rebase(Dense(half[:-1, :]), self.shift - shift).values, half[-1:, :]])

        return xp.stack([moved(half) for half in xp.unstack(self.sums)])

    def merged(self, other: "Buckets") -> "Buckets":
        xp = namespace(self.sums)
        buckets = self.sums.shape[2]
        shift = xp.where(xp.any(self.sums != 0), self.shift, other.shift)
        # Both began at position 0, so without a turn many short streams would fill few buckets.
        turned = (xp.arange(buckets) + bucket_of(self.seen[0], buckets)) % buckets
        sums = add_pairs(self.sums, xp.take(other.at_shift(shift), turned, axis=2))
        seen = xp.stack([self.seen[0] + other.seen[0], self.seen[1] | other.seen[1]])
        return replace(self, sums=sums, shift=shift, seen=seen)

    def lacks(self, flag: int, xp: Namespace) -> Array:
        """Whether no batch has set the `flag`."""
        return xp.asarray(self.seen)[1] & flag == 0


def analyse_buckets(
    placement: Placement, models: Sequence[Buckets], resampling: Resampling
) -> Checked[Analysis]:
    """The analysis whose units are the buckets, each weighted by its number of rows."""
    xp = placement.xp
    metric = models[0].metric
    shift = placement.fetch(models[0].shift)
    fetched = (
        replace(x, sums=placement.fetch(x.sums), shift=placement.fetch(x.shift)) for x in models
    )
    sums = [xp.sum(model.at_shift(shift), axis=0) for model in fetched]
    rows = sums[0][-1, :]
    yield Check(xp.any(rows > 0), "the stream has no rows yet")
    yield Check(xp.all(rows == sums[-1][-1, :]), "the two streams must get the same batches")
    design = Design(
        rows=as_integer(xp.round(xp.sum(rows))),
        n=xp.count_nonzero(rows > 0),
        size=rows.shape[0],
        max_units=rows.shape[0],
        weights=rows,
        present=rows > 0,
        weighted=True,
    )
    context = () if models[0].layout.rebase is None else (shift,)
    tables = [Dense(x[:-1, :]) for x in sums]
    sample = yield from defined(sample_of(metric, tables, [context] * len(models), design))
    is_binary = tuple(metric.mean is not None and x.lacks(NOT_BINARY, xp) for x in models)
    return Analysis(sample, None, is_binary, resampling, placement)
