"""Every row, up to a stated capacity: what a metric of order needs in order to be exact."""

from dataclasses import replace

from evalcore.arrays import as_float, namespace
from evalcore.backend import Array, Backend, Record, backend_of, static
from evalcore.metrics import Metric
from evalcore.stream.batch import Batch


class Buffer(Record):
    rows: Array
    """Of shape (capacity, columns): a row's class if it has one, then its values."""
    count: Array
    """More than the capacity if rows were lost."""
    metric: Metric = static()

    @staticmethod
    def empty(backend: Backend, metric: Metric, capacity: int, width: int) -> "Buffer":
        xp = backend.xp
        return Buffer(xp.zeros((capacity, width)), xp.zeros((), dtype=backend.integer), metric)

    @property
    def overflow(self) -> str:
        return (
            f"the stream of {self.metric.name} got more than its capacity of "
            f"{self.rows.shape[0]:,} rows; raise capacity= in init"
        )

    def _appended(self, rows: Array, places: Array, kept: Array, count: Array) -> "Buffer":
        backend, capacity = backend_of(self.rows), self.rows.shape[0]
        xp, total = backend.xp, self.count + count
        if not backend.is_traced(total) and total > capacity:
            raise ValueError(self.overflow)
        rows = backend.put(self.rows, xp.where(kept, self.count + places, capacity), rows)
        return replace(self, rows=rows, count=xp.minimum(total, capacity + 1))

    def updated(self, batch: Batch) -> "Buffer":
        xp, design = namespace(self.rows), batch.rows.design
        if design.unit is not None:
            raise ValueError(f"a stream of {self.metric.name} takes no token axes")
        columns = [xp.reshape(as_float(x), (design.size, -1)) for x in batch.rows.models[0]]
        rows, (places, count) = xp.concat(columns, axis=1), batch.places()
        if rows.shape[1] != self.rows.shape[1]:
            raise ValueError(f"a stream of {self.metric.name} on many classes needs their classes=")
        marked = batch.gathered(xp.where(batch.present, places + 1, 0))
        rows = xp.reshape(batch.gathered(rows), (-1, rows.shape[1]))
        return self._appended(
            rows, xp.reshape(marked, (-1,)) - 1, xp.reshape(marked, (-1,)) > 0, count
        )

    def merged(self, other: "Buffer") -> "Buffer":
        places = namespace(self.rows).arange(other.rows.shape[0])
        return self._appended(other.rows, places, places < other.count, other.count)
