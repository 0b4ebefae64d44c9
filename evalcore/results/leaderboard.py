"""Many models, in order."""

from typing import Any

import numpy as np

from evalcore.backend import Array, Record, static
from evalcore.results.base import Result, p_text, percent
from evalcore.results.codes import decode
from evalcore.results.estimate import Estimate, Significance


class Ordered(Result):
    """Models from best to worst, with a matrix of adjusted p-values in the same order."""

    order: Array
    p_values: Array
    given_names: tuple[str, ...]
    level: float

    @property
    def names(self) -> Any:
        return decode(self.order, self.given_names.__getitem__)

    @property
    def best_set(self) -> list[str]:
        """The names that cannot be told from the best, which is the first of them."""
        beside_best = np.asarray(self.p_values)[0] >= (1 - self.level) * (1 - 1e-7)
        return [name for name, close in zip(self.names, beside_best, strict=True) if close]

    def _table(self, cells: list[str]) -> list[str]:
        width, inner, best = max(map(len, self.names)), max(map(len, cells)), self.best_set
        versus = ["", *(p_text(p) for p in np.asarray(self.p_values)[0, 1:])]
        rows = zip(self.names, cells, versus, strict=True)
        return [
            *(
                f"{'*' if x in best else ' '} {x:<{width}}  {y:<{inner}}  {p}".rstrip()
                for x, y, p in rows
            ),
            f"* cannot be told from the best, at {percent(self.level)} over all pairs.",
        ]


class Leaderboard(Ordered, Record):
    """`estimates[i]` belongs to `names[i]`, as do row and column i of `p_values`."""

    estimates: Estimate
    p_values: Array
    order: Array
    note_bits: Array
    given_names: tuple[str, ...] = static()
    level: float = static()
    test: str = static()

    shown = ("names", "estimates", "p_values", "best_set", "test", "level")

    def sentences(self) -> list[str]:
        title = f"{self.estimates.name}, n = {int(self.estimates.n[0]):,}; {self.test}"
        return [title, *self._table([estimate.numbers() for estimate in self.estimates])]


class Ranking(Ordered, Record):
    """Models' `mean_ranks` across data sets, where 1 is best, after an `overall` test."""

    mean_ranks: Array
    overall: Significance
    p_values: Array
    critical_difference: Array
    """The gap between mean ranks at which Nemenyi's test tells two models apart."""
    order: Array
    note_bits: Array
    given_names: tuple[str, ...] = static()
    level: float = static()
    test: str = static()

    shown = (
        "names", "mean_ranks", "overall", "p_values", "best_set", "critical_difference", "test",
        "level",
    )  # fmt: skip

    def sentences(self) -> list[str]:
        cells = [f"mean rank {rank:.2f}" for rank in self.mean_ranks]
        return [f"{self.overall.sentences()[0]}; then {self.test}", *self._table(cells)]
