"""The median. Values are sorted once into levels; a formula then finds the middle weight."""

from dataclasses import dataclass
from math import gcd, nan
from typing import ClassVar

from evalcore.arrays import epsilon, namespace, running_count
from evalcore.backend import Array, backend_of
from evalcore.inputs.door import Door
from evalcore.metrics.definition import Context, Features
from evalcore.metrics.levels import STRIDE, room_for
from evalcore.metrics.metric import Metric
from evalcore.metrics.table import Sparse, Table


@dataclass(frozen=True, kw_only=True)
class Median(Metric):
    """A level is one distinct value."""

    smooth: ClassVar[bool] = False
    has_gradient: ClassVar[bool] = True
    tallies: ClassVar[bool] = True

    def encode(
        self, door: Door, shared: list[Array], models: list[Array]
    ) -> tuple[list[Features], int]:
        return [(door.numbers(model, "values"),) for model in models], 0

    def tabulate(self, features: Features, classes: int) -> tuple[Table, Context]:
        xp, (values,) = namespace(*features), features
        order = xp.argsort(values, stable=False)
        return self._of_sorted(xp.take(values, order), order)

    def tabulate_loosely(self, features: Features, classes: int) -> tuple[Table, Context]:
        xp, (values,) = namespace(*features), features
        return self._of_sorted(xp.sort(values, stable=False), xp.arange(values.shape[0]))

    def _of_sorted(self, ordered: Array, order: Array) -> tuple[Table, Context]:
        backend, n = backend_of(ordered), ordered.shape[0]
        xp, shift = backend.xp, ordered[n // 2]
        level = running_count(ordered[1:] != ordered[:-1])
        room = room_for(level)
        ends = xp.cumulative_sum(backend.bincount(level, room)) - 1
        return Sparse(xp.ones(n), level, order, room, n), (xp.take(ordered, ends) - shift, shift)

    def formula(self, sums: Array, context: Context) -> Array:
        xp = namespace(sums)
        # Find the run of levels that holds the middle, then search that run alone.
        levels, batch = sums.shape
        runs = xp.reshape(sums, (-1, gcd(levels, STRIDE**2), batch))
        before = xp.cumulative_sum(xp.sum(runs, axis=1), axis=0, include_initial=True)
        half = before[-1, :] / 2

        def value_at(weight: Array) -> Array:
            run = xp.count_nonzero(before[1:-1, :] < weight, axis=0)[None, :]
            chosen = xp.broadcast_to(run[:, None, :], (1, *runs.shape[1:]))
            below = xp.cumulative_sum(xp.take_along_axis(runs, chosen, axis=0)[0, ...], axis=0)
            below = below + xp.take_along_axis(before, run, axis=0)
            within = xp.count_nonzero(below[:-1, :] < weight, axis=0)
            return xp.take(context[0], run[0, :] * runs.shape[1] + within)

        slack = xp.minimum(64 * epsilon(sums) * half, 0.25)  # weights are 1 on average
        return xp.where(half > 0, (value_at(half - slack) + value_at(half + slack)) / 2, nan)

    def gradient(self, sums: Array, context: Context, spread: Array) -> Array:
        """Each side pulls alike, by the spacing of the values within two errors of the middle."""
        xp, values = namespace(sums), context[0]
        below = xp.cumulative_sum(sums[:, 0])
        half, reach = below[-1] / 2, xp.sqrt(below[-1])
        at = xp.searchsorted(below, xp.stack([half - reach, half + reach]))
        low, high = xp.unstack(xp.take(values, xp.minimum(at, values.shape[0] - 1)))
        return xp.sign(values[:, None] - self.formula(sums, context)) * (high - low) / (4 * reach)

    def origin(self, context: Context) -> Array:
        return context[1]
