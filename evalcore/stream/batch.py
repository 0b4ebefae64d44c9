"""What the kinds of state share: exact running sums, and a batch that is spread over devices."""

from typing import Any, NamedTuple

from evalcore.arrays import as_integer, namespace
from evalcore.backend import Array, backend_of
from evalcore.metrics.rows import Rows


def add(pair: Array, increment: Array) -> Array:
    """Knuth's two-sum: `pair[1]` keeps what rounding takes from `pair[0]`.

    In float32 that leaves about 48 bits, so counts stay exact far beyond 2^24.
    """
    high, low = pair[0, ...], pair[1, ...]
    total = high + increment
    taken = total - high
    low = low + ((high - (total - taken)) + (increment - taken))
    high = total + low
    return namespace(pair).stack([high, low - (high - total)])


def add_pairs(pair: Array, other: Array) -> Array:
    return add(add(pair, other[0, ...]), other[1, ...])


class Batch(NamedTuple):
    """One device's rows. With an `axis_name`, the other devices hold the rest of the batch."""

    rows: Rows
    any_present: Array
    axis_name: Any

    @property
    def present(self) -> Array:
        design, xp = self.rows.design, namespace(self.any_present)
        present = xp.ones(design.size, dtype=xp.bool) if design.present is None else design.present
        return present & self.any_present

    def summed(self, x: Array) -> Array:
        """Over the devices. One whose rows are all padding adds nothing, not even a NaN."""
        x = namespace(x).where(self.any_present, x, namespace(x).zeros_like(x))
        return x if self.axis_name is None else backend_of(x).sum_shards(x, self.axis_name)

    def gathered(self, x: Array) -> Array:
        """Every device's `x`, along a new first axis."""
        if self.axis_name is None:
            return self.summed(x)[None, ...]
        backend = backend_of(x)
        xp, (index, count) = backend.xp, backend.shard(self.axis_name)
        own = xp.reshape(xp.arange(count) == index, (-1,) + (1,) * x.ndim)
        return self.summed(xp.where(own, x, xp.zeros_like(x)))

    def places(self) -> tuple[Array, Array]:
        """Each unit's place among those of the whole batch that are present, and their number."""
        xp, design = namespace(self.any_present), self.rows.design
        counts = self.gathered(design.n)
        within = xp.arange(design.size)
        if design.present is not None:
            within = xp.cumulative_sum(as_integer(design.present)) - 1
        if self.axis_name is not None:
            index = backend_of(counts).shard(self.axis_name)[0]
            within = within + xp.sum(xp.where(xp.arange(counts.shape[0]) < index, counts, 0))
        return within, xp.sum(counts)
