"""Regression with several outputs: a metric of each one, and the average of those."""

from dataclasses import dataclass
from typing import ClassVar, Literal, TypeAlias

from evalcore.arrays import as_float, namespace, ratio
from evalcore.backend import Array, backend_of
from evalcore.inputs.door import Door
from evalcore.inputs.labels import Classes
from evalcore.metrics.definition import Context, Features
from evalcore.metrics.means import Mean, RSquared, sum_of_squares
from evalcore.metrics.metric import Metric
from evalcore.metrics.table import Dense, Table

OutputAverage: TypeAlias = Literal["macro", "weighted"] | None


@dataclass(frozen=True, kw_only=True)
class Outputs(Metric):
    """Each of the `single` metric's columns once for each output, and a shift for each output."""

    single: Mean | RSquared
    average: OutputAverage

    shifts: ClassVar[bool] = True

    def encode(
        self, door: Door, shared: list[Array], models: list[Array]
    ) -> tuple[list[Features], int]:
        truth, present = shared
        return [(*own, present) for own in self.single.encode(door, [truth], models)[0]], 0

    def output_labels(self, door: Door, truth: Array, models: list[Array]) -> Classes | None:
        return None if self.average else tuple(range(truth.shape[1]))

    def tabulate(self, features: Features, classes: int) -> tuple[Table, Context]:
        xp = namespace(*features)
        *own, present = (x.T for x in features)
        table, shifts = self.single.tabulate(tuple(own), classes)
        columns = table.dense().values  # (columns, outputs, rows)
        if backend_of(present).is_traced(present) or not xp.all(present):
            columns = columns * as_float(present)
        return Dense(xp.reshape(columns, (-1, present.shape[1]))), shifts[:, 0]

    def formula(self, sums: Array, context: Context) -> Array:
        xp = namespace(sums)
        shape = (context.shape[0], sums.shape[1])
        sums, shifts = _as_one_batch(sums, context)
        values = xp.reshape(self.single.formula(sums, shifts) + self.single.origin(shifts), shape)
        if self.average != "weighted":
            return xp.mean(values, axis=0) if self.average else values
        # By each output's variance, so a constant one, whose R² is undefined, does not count.
        shares = xp.where(xp.isnan(values), 0.0, xp.reshape(sum_of_squares(sums), shape))
        known = xp.where(xp.isnan(values), 0.0, values)
        return ratio(xp.sum(shares * known, axis=0), xp.sum(shares, axis=0))

    def rebased(self, table: Dense, change: Array) -> Dense:
        values, changes = _as_one_batch(table.values, change)
        moved = self.single.rebased(Dense(values), changes).values
        return Dense(namespace(moved).reshape(moved, table.values.shape))


def _as_one_batch(sums: Array, shifts: Array) -> tuple[Array, Array]:
    """Sums (columns × outputs, batch) as (columns, outputs × batch), with a shift for each."""
    xp = namespace(sums)
    shape = (shifts.shape[0], sums.shape[1])
    spread = xp.reshape(xp.broadcast_to(shifts[:, None], shape), (-1,))
    return xp.reshape(sums, (-1, spread.shape[0])), spread
