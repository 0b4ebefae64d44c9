"""The public face of a metric."""

from dataclasses import dataclass
from typing import Any

from evalcore.backend import Array
from evalcore.inputs.design import Keywords
from evalcore.inputs.door import Door
from evalcore.metrics.arguments import flattened, own_arrays, split_models
from evalcore.metrics.definition import Definition
from evalcore.metrics.rows import Rows, encode
from evalcore.metrics.sample import MOST_CELLS, Sample, tabulate


@dataclass(frozen=True, kw_only=True)
class Metric(Definition):
    """A table and a formula, with a `name`, `bounds`, a direction and what it `needs`.

    Call one for its value alone.

    >>> import evalcore as ec
    >>> float(ec.metrics.recall(positive="spam")(["spam", "spam", "ham"], ["spam", "ham", "ham"]))
    0.5
    """

    undefined_when: str = "it divides by zero"

    def __call__(self, *data: Any, weights: Any = None, mask: Any = None) -> Array:
        door = self.door(data, (weights, mask))
        sample = self.tabulated(door, self.rows(door, data, Keywords(mask, weights)))
        return door.whole(door.xp.reshape(sample.value, sample.shape))

    @property
    def averages_rows(self) -> bool:
        """Whether its value on many rows is the mean of its values on each."""
        return False

    def door(
        self, data: tuple[Any, ...], others: tuple[Any, ...], backend: str | None = None
    ) -> Door:
        # A user's function may work on one backend's arrays only.
        return Door(*flattened(data), others=others, backend=backend, on_engine=self.takes_rows)

    def rows(self, door: Door, data: tuple[Any, ...], keywords: Keywords, models: int = 1) -> Rows:
        """Encode `data`, whose last array is a model's, or whose last two are A's and B's."""
        shared = split_models(self, data, models)
        if models == 2:
            tuples = all(own_arrays(self, x, len(shared)) is x for x in data[-2:])
            self.check_pairing(len(shared), tuples)
        names = [""] if models == 1 else ["A", "B"]
        return encode(self, door, shared, dict(zip(names, data[-models:], strict=True)), keywords)

    def tabulated(self, door: Door, rows: Rows, most_cells: int = MOST_CELLS) -> Sample:
        """The sample of `rows`, on which the metric has to be defined."""
        sample = tabulate(rows, most_cells)
        self.require_defined(door, sample)
        return sample

    def require_defined(self, door: Door, sample: Sample) -> None:
        xp = door.xp
        finite = xp.reshape(xp.isfinite(sample.scores), (len(sample.tables), -1))
        rule = f"{self.name} is undefined on this data: {self.undefined_when}"
        door.require(xp.all(xp.any(finite, axis=1)), rule)
