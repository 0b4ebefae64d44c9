"""What the kinds of state have in common: exact running sums, and a batch spread over devices."""

from collections.abc import Hashable
from typing import NamedTuple

from evalcore.backend import backend_of
from evalcore.base.arrays import as_integer, namespace
from evalcore.base.types import Array
from evalcore.metrics.rows import Rows


def add(pair: Array, increment: Array) -> Array:
    """Knuth's two-sum: `pair[1]` keeps what rounding takes from `pair[0]`.

    In float32 that leaves about 48 bits, so counts stay exact far beyond 2^24.
    """
    high = pair[0, ...]
    total = high + increment
    taken = total - high
    low = pair[1, ...] + ((high - (total - taken)) + (increment - taken))
    high = total + low
    return namespace(pair).stack([high, low - (high - total)])


def add_pairs(pair: Array, other: Array) -> Array:
    return add(add(pair, other[0, ...]), other[1, ...])


class Batch(NamedTuple):
    """One device's rows. With an `axis_name`, the other devices hold the rest of the batch."""

    rows: Rows
    axis_name: Hashable | None

    @property
    def _any_present(self) -> Array:
        return self.rows.design.n > 0

    @property
    def present(self) -> Array:
        """Which units count."""
        design = self.rows.design
        xp = namespace(design.n)
        present = xp.ones(design.size, dtype=xp.bool) if design.present is None else design.present
        return present & self._any_present

    def summed(self, x: Array) -> Array:
        """Over the devices. One whose rows are all padding adds nothing, not even a NaN."""
        xp = namespace(x)
        x = xp.where(self._any_present, x, xp.zeros_like(x))
        return x if self.axis_name is None else backend_of(x).sum_shards(x, self.axis_name)

    def gathered(self, x: Array) -> Array:
        """Every device's `x`, along a new first axis."""
        if self.axis_name is None:
            return self.summed(x)[None, ...]
        xp = namespace(x)
        index, count = backend_of(x).shard(self.axis_name)
        is_own = xp.reshape(xp.arange(count) == index, (-1,) + (1,) * x.ndim)
        return self.summed(xp.where(is_own, x, xp.zeros_like(x)))

    def positions(self) -> tuple[Array, Array]:
        """Each unit's position among those of the whole batch that count, and their number."""
        design = self.rows.design
        xp = namespace(design.n)
        counts = self.gathered(design.n)
        within = xp.arange(design.size)
        if design.present is not None:
            within = xp.cumulative_sum(as_integer(design.present)) - 1
        if self.axis_name is not None:
            index, _ = backend_of(counts).shard(self.axis_name)
            within = within + xp.sum(xp.where(xp.arange(counts.shape[0]) < index, counts, 0))
        return within, xp.sum(counts)
