"""The jackknife of a metric."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any, Literal

from evalcore import metrics
from evalcore.arrays import namespace
from evalcore.assess.fit import flag
from evalcore.backend import Array, Record, Shape, static
from evalcore.inputs.design import Keywords
from evalcore.metrics import MetricLike
from evalcore.resampling import jackknife as deletions
from evalcore.results.codes import Note
from evalcore.results.labelled import Labelled
from evalcore.results.text import rounded


class Jackknife(Labelled, Record):
    """A metric's `value`, its `replicates` without each unit, and their `std_error` and `bias`."""

    value: Array
    std_error: Array
    bias: Array
    n: Array
    note_bits: Array
    changes: Array
    name: str = static()
    shape: Shape = static()
    label_codes: Array | None = None
    label_names: tuple[Hashable, ...] | None = static(default=None)

    shown = ("name", "value", "std_error", "bias", "n")

    @property
    def replicates(self) -> Array:
        """Of shape (units, ...), with groups in the order of their ids."""
        values = self.value[..., None] + self.changes
        return namespace(values).moveaxis(values, -1, -1 - len(self.shape))

    def _entry(self, index: int) -> "Jackknife":
        shape = self.shape if self.value.ndim > len(self.shape) else self.shape[1:]
        return Labelled._entry(replace(self, shape=shape), index)

    def sentences(self) -> list[str]:
        value = rounded(self.value, self.value + self.std_error)[0]
        return [
            f"{self.titled(self.name)} = {value} "
            f"(jackknife standard error {float(self.std_error):.2g}, "
            f"bias {float(self.bias):.1g}), n = {int(self.n):,}"
        ]


def jackknife(
    metric: MetricLike,
    *data: Any,
    mask: Any = None,
    weights: Any = None,
    groups: Any = None,
    strata: Any = None,
    over: Literal["rows", "groups"] = "rows",
    backend: str | None = None,
) -> Jackknife:
    """Leave out each row, or each group, in turn. The options are those of `estimate`.

    >>> jackknife("mean", [1.0, 2.0, 6.0]).replicates
    array([4. , 3.5, 1.5])
    """
    definition = metrics.get(metric)
    keywords = Keywords(mask, weights, groups, strata, over)
    door = definition.door(data, keywords, backend)
    rows = definition.rows(door, data, keywords)
    sample, xp = definition.tabulated(door, rows, most_cells=0), door.xp
    rows.design.require_two_units(door)
    influence = deletions.jackknife(sample, patience=10)
    note = {"exact": Note(0), "linear": Note.LINEARIZED, "blocks": Note.BLOCKS}[influence.kind]
    notes = int(note) | flag(Note.ONE_UNIT_DECIDES, ~influence.complete, sample.scores)
    n = xp.broadcast_to(rows.design.rows, notes.shape)
    leaves = sample.value, influence.moments()[0], influence.bias, n, notes, influence.changes
    value, error, bias, n, notes, changes = (
        xp.reshape(x, sample.shape + x.shape[1:]) for x in leaves
    )
    result = Jackknife(value, error, bias, n, notes, changes, definition.name, sample.shape)
    return result.labelled(rows.metric.labels).exported(door)
