"""What one call knows about its models, each part worked out at most once."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from evalcore.arrays import as_float, clip, ratio
from evalcore.backend import Array
from evalcore.inputs.design import Design
from evalcore.inputs.door import Door
from evalcore.inputs.options import check_resamples
from evalcore.metrics.means import Mean, is_binary
from evalcore.metrics.median import Median
from evalcore.metrics.metric import Metric
from evalcore.metrics.rows import Rows
from evalcore.metrics.sample import Sample, tabulate
from evalcore.metrics.table import Dense, Shifted, Table, built
from evalcore.resampling.draws import Scheme
from evalcore.resampling.flips import signed_sums
from evalcore.resampling.jackknife import MOST_BLOCKS, Influence, jackknife, linearized
from evalcore.resampling.replicates import cells_worth_drawing, replicates
from evalcore.resampling.request import Request, at_home


@dataclass
class Study:
    """One or more models on the same rows."""

    door: Door
    rows: Rows
    resamples: int
    rng: Any
    scheme: Scheme = "efron"
    independent: bool = False
    mesh: Any = None
    given: Sample | None = None

    def __post_init__(self) -> None:
        self.resamples = check_resamples(self.resamples)
        assert isinstance(self.rows.metric, Metric)
        self.metric = self.rows.metric
        self.request = Request(
            self.door.engine.key(self.rng), self.resamples, self.scheme, self.mesh
        )
        self.sample = self.given or self.metric.tabulated(self.door, self.rows)
        self._variants: dict[Metric, Study] = {}
        self.flipped: Array | None = None

    @property
    def design(self) -> Design:
        return self.sample.design

    def is_binary(self, models: tuple[int, ...]) -> Array:
        """For a mean, whether these models' values are all 0 or 1."""
        xp, values = self.door.xp, [self.rows.models[model][0] for model in models]
        if all(xp.isdtype(x.dtype, "bool") for x in values):
            return True
        if not (self.door.traced and isinstance(self.metric, Mean) and self.metric.may_be_binary):
            return False
        return xp.all(xp.stack([is_binary(x) for x in values]))

    def with_metric(self, metric: Metric) -> "Study":
        """The same tables, read by another formula."""
        if metric not in self._variants:
            sample = self.sample.read_by(metric)
            self._variants[metric] = replace(
                self, rows=self.rows._replace(metric=metric), given=sample
            )
        return self._variants[metric]

    def flip(self, table: Dense) -> None:
        """Keep the table's sums under sign flips, which an interval and its test share."""
        self.design.require_two_units(self.door)
        self.flipped = signed_sums(table, at_home(self.door, self.request))

    @cached_property
    def only_right(self) -> Array:
        """For means of 0/1 outcomes, how many rows model i gets that model j does not."""
        xp = self.door.xp
        tables = zip(self.sample.tables, self.sample.contexts, strict=True)
        right = xp.stack([_unshifted(*each) for each in tables])
        counted = right if self.design.counts is None else right * as_float(self.design.counts)
        return self.door.home.matmul(counted, (1 - right).T)

    @cached_property
    def origin(self) -> Array:
        return self.sample.origin

    @cached_property
    def influence(self) -> Influence:
        self.design.require_two_units(self.door)
        if isinstance(self.metric, Median) and len(self.rows.models) > 1:
            return linearized(self.sample)
        # A block costs a plain function as much as a resample, and must not take most of the time.
        affordable = max(self.resamples // 10, 100) if self.metric.takes_rows else MOST_BLOCKS
        return jackknife(self.sample, most_blocks=min(affordable, MOST_BLOCKS))

    @cached_property
    def drawable(self) -> Sample:
        """The sample, with its rows apart again if it has too many cells to draw quickly."""
        self.design.require_two_units(self.door)
        most = cells_worth_drawing(self.rows.design)
        few = self.design.counts is None or self.design.size <= most
        sample = self.sample if few else tabulate(self.rows, most)
        # Built, the tables no longer share memory with the user's arrays.
        return replace(sample, tables=tuple(map(built, sample.tables)))

    @cached_property
    def replicates(self) -> Array:
        return replicates(self.door, self.drawable, self.request, self.independent)

    @cached_property
    def _free_units(self) -> Array:
        """The units, less one for each stratum that the user fixed."""
        xp, design, strata = self.door.xp, self.design, 1.0
        if design.strata is not None and self.metric.natural_strata(self.rows.models[0]) is None:
            copies = xp.ones(design.size) if design.copies is None else design.copies
            strata = xp.round(xp.sum(ratio(copies, design.per_stratum(xp.ones(design.size)), 0.0)))
        return xp.maximum(as_float(design.n) - strata, 1.0)

    @property
    def shortfall(self) -> Array:
        """The factor by which the bootstrap's variance falls short."""
        return self.door.xp.maximum(as_float(self.design.n) / self._free_units, 1 + 1 / self.df)

    @cached_property
    def df(self) -> Array:
        """Satterthwaite's degrees of freedom for the jackknife, given the units' weights."""
        xp, design = self.door.xp, self.design
        if design.uniform:
            return self._free_units
        mass = design.mass
        squares = mass if design.weights is None else design.per_unit(design.weights**2)
        parts = ratio(squares / xp.sum(squares), 1 - mass / xp.sum(mass), 1.0)
        return clip(xp.sum(parts) ** 2 / xp.sum(parts**2), 1.0, self._free_units)

    @cached_property
    def crowding(self) -> Array:
        """Kish's design effect of the weights: how many entries' worth one of them is."""
        weights, xp = self.rows.design.weights, self.door.xp
        return (
            as_float(1.0, self.design.n)
            if weights is None
            else xp.sum(weights**2) / xp.sum(weights)
        )


def _unshifted(table: Table | Shifted, shift: Array) -> Array:
    """From a mean's table, each unit's own value."""
    if isinstance(table, Shifted):
        return table.values
    values = table.dense().values
    return values[0, :] + shift * values[1, :]
