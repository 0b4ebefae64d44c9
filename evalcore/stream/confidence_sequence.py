"""A confidence sequence: an interval that holds at every look at once.

It is the predictable plug-in empirical Bernstein sequence of Waudby-Smith and Ramdas (2024,
theorem 2), with one λ for each batch, which is set by the batches before it.
"""

from dataclasses import replace
from math import log

from evalcore.base.arrays import as_float, as_integer, namespace, ratio
from evalcore.base.checks import Check, Checked, unchecked
from evalcore.base.records import Record, static
from evalcore.base.types import Array
from evalcore.formulas.summary import Limits
from evalcore.inference.limits import Confidence, Intervals, estimate_from
from evalcore.inputs.options import Bounds
from evalcore.metrics.metric import Metric
from evalcore.results import Estimate
from evalcore.shell.placement import Placement
from evalcore.stream.batch import Batch
from evalcore.stream.precision import add, add_pairs, total_of
from evalcore.stream.status import description_of

HIGHEST_LAMBDA = 0.5


class ConfidenceSequence(Record):
    sums: Array
    """Of shape (2, 6); see `add`. Values are scaled from `bounds` to the unit interval.

    The columns are the count, the values, their squared errors of prediction, and then the first
    two weighted by λ and the third by ψ(λ) = −log(1 − λ) − λ.
    """
    metric: Metric = static()
    bounds: Bounds = static()
    level: float = static()
    paired: bool = static()

    @property
    def _threshold(self) -> float:
        """log(2 / α), from Ville's inequality."""
        return log(2 / (1 - self.level))

    @property
    def description(self) -> list[object]:
        return ["anytime", self.level, self.paired, *description_of(self.metric)]

    @property
    def count(self) -> Array:
        return total_of(self.sums)[0]

    def updated(self, batch: Batch) -> Checked["ConfidenceSequence"]:
        xp = namespace(self.sums)
        rows = batch.rows
        low, high = self.bounds
        if batch.weights is not None or batch.groups is not None:
            raise ValueError(
                "an anytime stream takes no weights= or groups=, as its bound is for independent "
                "rows that count alike; pass one bounded value for each group, or use init"
            )
        if batch.has_tokens:
            raise ValueError("a confidence sequence takes one bounded value for each row")
        values = rows.per_unit_values(0) - (rows.per_unit_values(1) if self.paired else 0.0)
        values = (values - low) / (high - low)
        present = as_float(batch.of_entries(batch.present))
        count, total, squares = xp.unstack(total_of(self.sums)[:3])
        # The mean and variance so far, each with one imaginary row.
        mean = (0.5 + total) / (count + 1)
        variance = (0.25 + squares) / (count + 1)
        terms = xp.stack([present, present * values, present * (values - mean) ** 2])
        sums = batch.summed(xp.sum(terms, axis=1))
        n = xp.maximum(count + sums[0], 1.0)
        weight = xp.minimum(
            xp.sqrt(2 * self._threshold / (variance * n * xp.log1p(n))), HIGHEST_LAMBDA
        )
        weighted = sums * xp.stack([weight, weight, -xp.log1p(-weight) - weight])
        return unchecked(replace(self, sums=add(self.sums, xp.concat([sums, weighted]))))

    def merged(self, other: "ConfidenceSequence") -> Checked["ConfidenceSequence"]:
        return unchecked(replace(self, sums=add_pairs(self.sums, other.sums)))

    def estimate(self, placement: Placement) -> Checked[Estimate]:
        """The plain mean and its usual standard error, with the sequence's limits."""
        xp = placement.xp
        low, high = self.bounds
        count, total, squares, weights, weighted_total, penalty = xp.unstack(total_of(self.sums))
        yield Check(count > 0, "the stream has no rows yet")

        def rescaled(x: Array) -> Array:
            return xp.reshape(low + (high - low) * x, (1, 1))

        centre = ratio(weighted_total, weights)
        half_width = ratio(self._threshold + penalty, weights)
        limits = Limits(rescaled(centre - half_width), rescaled(centre + half_width))
        error = (high - low) * ratio(xp.sqrt(squares), count)
        interval = Intervals.of(limits, error, "confidence_sequence")
        name = f"difference in {self.metric.name}" if self.paired else self.metric.name
        mean = rescaled(ratio(total, count))
        return estimate_from(
            interval, Confidence(self.level), mean, as_integer(count), name, self.bounds
        )
