"""A confidence sequence: an interval that holds at every look at once.

It is the predictable plug-in empirical Bernstein sequence of Waudby-Smith and Ramdas (2024,
theorem 2), with one stake for each batch, set by the batches before it.
"""

from dataclasses import replace
from math import log

from evalcore.arrays import as_float, namespace, ratio
from evalcore.backend import Array, Record, static
from evalcore.intervals.proportions import Ends
from evalcore.metrics import Metric
from evalcore.stream.batch import Batch, add, add_pairs

HIGHEST_STAKE = 0.5


class Wagers(Record):
    sums: Array
    """Of shape (2, 6): the count, the values, their squared surprises, and each times its stake.

    Values are scaled from `bounds` to the unit interval.
    """
    metric: Metric = static()
    bounds: tuple[float, float] = static()
    level: float = static()
    paired: bool = static()

    @property
    def _evidence_needed(self) -> float:
        return log(2 / (1 - self.level))

    def updated(self, batch: Batch) -> "Wagers":
        xp, rows, (low, high) = namespace(self.sums), batch.rows, self.bounds
        if rows.design.unit is not None:
            raise ValueError("a confidence sequence takes one bounded value for each row")
        values = rows.per_unit_values(0) - (rows.per_unit_values(1) if self.paired else 0.0)
        values, present = (values - low) / (high - low), as_float(batch.present)
        count, total, surprise = xp.unstack(xp.sum(self.sums, axis=0)[:3])
        guess = (0.5 + total) / (count + 1)
        variance = (0.25 + surprise) / (count + 1)
        parts = xp.stack([present, present * values, present * (values - guess) ** 2])
        parts = batch.summed(xp.sum(parts, axis=1))
        after = xp.maximum(count + parts[0], 1.0)
        stake = xp.sqrt(2 * self._evidence_needed / (variance * after * xp.log1p(after)))
        stake = xp.minimum(stake, HIGHEST_STAKE)
        staked = parts * xp.stack([stake, stake, -xp.log1p(-stake) - stake])
        return replace(self, sums=add(self.sums, xp.concat([parts, staked])))

    def merged(self, other: "Wagers") -> "Wagers":
        return replace(self, sums=add_pairs(self.sums, other.sums))

    def summary(self, sums: Array) -> tuple[Array, Array, Ends]:
        """From the sum of the two halves: the mean, its usual standard error, and the ends."""
        xp, (low, high) = namespace(sums), self.bounds
        count, total, surprise, stakes, staked, cost = xp.unstack(sums)
        centre = ratio(staked, stakes)
        reach = ratio(self._evidence_needed + cost, stakes)
        mean, lower, upper = (
            low + (high - low) * x for x in (ratio(total, count), centre - reach, centre + reach)
        )
        return mean, (high - low) * ratio(xp.sqrt(surprise), count), (lower, upper)
