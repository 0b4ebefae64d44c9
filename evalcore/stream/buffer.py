"""Every row, up to a stated capacity: what a metric of order needs in order to be exact."""

from collections.abc import Sequence
from dataclasses import replace

from evalcore.base.arrays import add_at, as_float, integer_dtype, namespace
from evalcore.base.checks import Check, Checked
from evalcore.base.records import Record, static
from evalcore.base.types import Array, Namespace
from evalcore.inference.analysis import Analysis, analyse
from evalcore.inputs.units import DesignArguments, arrange
from evalcore.metrics.metric import KeptRows, Metric
from evalcore.metrics.rows import rows_from
from evalcore.resampling.plan import Resampling
from evalcore.shell.masks import Mask
from evalcore.shell.placement import Placement
from evalcore.shell.shortcuts import surely
from evalcore.stream.batch import Batch


class Buffer(Record):
    rows: Array
    """Of shape (capacity, columns): each row's features side by side, and then zeros."""
    count: Array
    """More than the capacity if rows were lost."""
    layout: KeptRows = static()

    @staticmethod
    def empty(xp: Namespace, layout: KeptRows, capacity: int) -> "Buffer":
        count = xp.zeros((), dtype=integer_dtype(xp))
        return Buffer(xp.zeros((capacity, layout.width)), count, layout)

    @property
    def metric(self) -> Metric:
        return self.layout.metric

    @property
    def overflow(self) -> str:
        return (
            f"the stream of {self.metric.name} got more than its capacity of "
            f"{self.rows.shape[0]:,} rows; raise capacity= in init"
        )

    def _appended(self, rows: Array, positions: Array, kept: Array, count: Array) -> "Buffer":
        xp = namespace(self.rows)
        capacity = self.rows.shape[0]
        total = self.count + count
        if surely(total > capacity):
            raise ValueError(self.overflow)
        # Under `jit` the rows that are left out stay in the batch, as zeros.
        at = self.count + positions
        mask = Mask.of(kept & (at < capacity))
        values = mask.apply(rows)
        values = values if mask.present is None else xp.where(mask.present[:, None], values, 0.0)
        rows = add_at(self.rows, mask.apply(xp.minimum(at, capacity - 1)), values)
        return replace(self, rows=rows, count=xp.minimum(total, capacity + 1))

    def updated(self, batch: Batch) -> "Buffer":
        xp = namespace(self.rows)
        design = batch.rows.design
        if design.unit is not None:
            raise ValueError(f"a stream of {self.metric.name} takes no token axes")
        (features,) = batch.rows.models
        rows = xp.concat([xp.reshape(as_float(x), (design.size, -1)) for x in features], axis=1)
        if rows.shape[1] != self.layout.width:
            raise ValueError(f"a stream of {self.metric.name} on many classes needs their classes=")
        positions, count = batch.positions()
        # Counted from 1, so that 0 marks padding through the sum over devices.
        from_one = xp.reshape(batch.gathered(xp.where(batch.present, positions + 1, 0)), (-1,))
        rows = xp.reshape(batch.gathered(rows), (-1, rows.shape[1]))
        return self._appended(rows, from_one - 1, from_one > 0, count)

    def merged(self, other: "Buffer") -> "Buffer":
        positions = namespace(self.rows).arange(other.rows.shape[0])
        return self._appended(other.rows, positions, positions < other.count, other.count)


def analyse_buffers(
    placement: Placement, models: Sequence[Buffer], resampling: Resampling
) -> Checked[Analysis]:
    """The analysis of the kept rows, which is that of the one-shot call."""
    xp = placement.xp
    metric, _, restore = models[0].layout
    capacity = models[0].rows.shape[0]
    counts = [xp.asarray(model.count) for model in models]
    yield Check(xp.maximum(counts[0], counts[-1]) <= capacity, models[0].overflow)
    yield Check(counts[0] > 0, "the stream has no rows yet")
    stored = [placement.fetch(model.rows) for model in models]
    filled = DesignArguments(mask=xp.arange(capacity) < counts[0])
    kept, design, _ = yield from arrange(placement, stored, (capacity,), filled)
    each = [restore(rows) for rows in kept]
    encoded = each[0]._replace(models=[own.models[0] for own in each])
    same = counts[0] == counts[-1]
    if "truth" in (metric.arguments or ()):
        same = same & xp.all(encoded.models[0][0] == encoded.models[-1][0])
    yield Check(same, "the two streams must get the same batches")
    return (yield from analyse(placement, rows_from(metric, encoded, design), resampling))
