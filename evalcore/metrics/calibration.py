"""Expected calibration error."""

from dataclasses import dataclass

from evalcore.arrays import as_float, as_integer, clip, namespace, ratio
from evalcore.backend import Array
from evalcore.inputs import labels
from evalcore.inputs.door import Door
from evalcore.inputs.labels import Classes, Label
from evalcore.metrics.definition import Context, Features
from evalcore.metrics.metric import Metric
from evalcore.metrics.table import Table, sparse

EDGE_SLACK = 2e-7  # so that 0.3 falls in the same bin in float32 and float64


@dataclass(frozen=True, kw_only=True)
class Calibration(Metric):
    """A column for each bin's outcomes less its confidences, and one for the count."""

    bins: int
    from_logits: bool
    positive: Label | None
    classes: Classes | None
    signed: bool = False
    """Whether to give each bin's gap, in place of the sum of their sizes."""

    def encode(
        self, door: Door, shared: list[Array], models: list[Array]
    ) -> tuple[list[Features], int]:
        return [self._outcomes(door, shared[0], model) for model in models], 0

    def _outcomes(self, door: Door, truth: Array, prediction: Array) -> Features:
        xp, p = door.xp, labels.probabilities(door, prediction, self.from_logits)
        if p.ndim == 1:
            return labels.is_positive(door, self.positive, truth=truth)[0], p
        right = labels.true_column(door, truth, p, self.classes) == xp.argmax(p, axis=1)
        return right, xp.max(p, axis=1)

    def tabulate(self, features: Features, classes: int) -> tuple[Table, Context]:
        xp, (outcome, confidence) = namespace(*features), features
        upper_edge = as_integer(xp.ceil((confidence - EDGE_SLACK) * self.bins))
        gaps = clip(upper_edge, 1, self.bins) - 1, as_float(outcome) - confidence
        counts = xp.full_like(upper_edge, self.bins), xp.ones_like(confidence)
        return sparse(self.bins + 1, gaps, counts), ()

    def formula(self, sums: Array, context: Context) -> Array:
        xp, gaps = namespace(sums), ratio(sums[:-1, :], sums[-1, :])
        return gaps if self.signed else xp.sum(xp.abs(gaps), axis=0)
