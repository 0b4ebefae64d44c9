"""What one call knows about its models, each part worked out at most once."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from math import nan
from typing import Any

import numpy as np

from evalcore.arrays import as_float, clip, epsilon, ratio
from evalcore.backend import Array
from evalcore.chunks import spread_and_skew
from evalcore.inputs.design import Design
from evalcore.inputs.door import Door
from evalcore.inputs.options import check_resamples
from evalcore.metrics.confusion import Confusion
from evalcore.metrics.means import Mean, is_binary
from evalcore.metrics.metric import Metric
from evalcore.metrics.rows import Rows
from evalcore.metrics.sample import Contrast, Sample, tabulate
from evalcore.metrics.table import Shifted
from evalcore.resampling.draws import Scheme
from evalcore.resampling.jackknife import Influence, by_halves, jackknife
from evalcore.resampling.replicates import cells_worth_drawing, replicates
from evalcore.resampling.routes import Request

LEAST_TEMPERED = 0.89
"""In simulations with 100 unequal classes, the true error is 0.87 to 0.90 of the jackknife's."""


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
        check_resamples(self.resamples)
        assert isinstance(self.rows.metric, Metric)
        self.metric = self.rows.metric
        self.request = Request(
            self.door.engine.key(self.rng), self.resamples, self.scheme, self.mesh
        )
        self.sample = self.given or self.metric.tabulated(self.door, self.rows)
        self._variants: dict[Metric, Study] = {}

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

    @cached_property
    def influence(self) -> Influence:
        self.design.require_two_units(self.door)
        return jackknife(self.sample)

    @cached_property
    def drawable(self) -> Sample:
        """The sample, with its rows apart again if it has too many cells to draw quickly."""
        self.design.require_two_units(self.door)
        most = cells_worth_drawing(self.rows.design)
        if self.design.counts is None or self.design.size <= most:
            return self.sample
        return tabulate(self.rows, most)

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


@dataclass
class Evidence:
    """What a study says about one model, or about a difference. Columns have shape (outputs, 1)."""

    study: Study
    tails: Array
    combine: Contrast = field(default_factory=Contrast)

    def __post_init__(self) -> None:
        self.xp = self.study.door.xp
        self.metric = self.study.metric
        self.design = self.study.design
        self.paired, self.model = bool(self.combine.minus), self.combine.plus[0]
        self.models = (*self.combine.plus, *self.combine.minus)
        low, high = self.metric.bounds
        self.bounds = (low - high, high - low) if self.paired else (low, high)
        self.origin = self.combine(self.study.sample.origin)[:, None]
        self.centred = self.combine(self.study.sample.scores)[:, None]
        self.value = clip(self.origin + self.centred, *self.bounds)

    def side(self, index: int) -> "Evidence":
        """A's or B's alone."""
        return replace(self, combine=self.combine.side(index))

    @cached_property
    def is_proportion(self) -> Array:
        """Whether the metric is a mean of zeros and ones, for the model or for both."""
        return isinstance(self.metric, Mean) and self.study.is_binary(self.models)

    @cached_property
    def range(self) -> tuple[Array, Array]:
        """`bounds`, or for a plain mean of zeros and ones the bounds that those imply."""
        xp, implied = self.xp, (-1.0 if self.paired else 0.0, 1.0)
        low, high = (
            xp.where(xp.asarray(self.is_proportion), xp.asarray(tight), loose)
            for tight, loose in zip(implied, self.bounds, strict=True)
        )
        return low, high

    @property
    def total(self) -> Array:
        return self.study.sample.totals[self.model]

    @property
    def context(self) -> Any:
        return self.study.sample.contexts[self.model]

    @cached_property
    def influence(self) -> Influence:
        whole, xp = self.study.influence, self.xp
        complete = ~xp.isnan(self.combine(xp.where(whole.complete, xp.zeros_like(whole.bias), nan)))
        values, bias = self.combine(whole.values), self.combine(whole.bias)
        return replace(whole, values=values, bias=bias, complete=complete)

    @cached_property
    def _moments(self) -> tuple[Array, Array]:
        values = self._plain_values
        if values is None:
            return self.influence.moments()
        # A mean's jackknife is its values' deviations, so their moments are all that it takes.
        self.design.require_two_units(self.study.door)
        n, mean = self.design.size, self.origin + self.centred
        spread, skewness = spread_and_skew(values[None, :], centre=mean)
        rounding = 0.5 * epsilon(mean) * abs(self.side(0).value[0, 0]) * self.paired
        varies = spread > rounding * n**0.5
        return varies * spread / (n * (n - 1)) ** 0.5, varies * skewness

    @cached_property
    def _plain_values(self) -> Array | None:
        """Each row's value or difference, if this is their mean with no more to it, on NumPy."""
        design, metric = self.design, self.metric
        tables = [self.study.sample.tables[model] for model in self.models]
        columns = [table.values for table in tables if isinstance(table, Shifted)]
        plain = design.counts is None and design.strata is None and len(columns) == 1 + self.paired
        if not (plain and isinstance(metric, Mean) and metric.link is None):
            return None
        if not isinstance(columns[0], np.ndarray):
            return None
        return columns[0] - columns[1] if self.paired else columns[0]

    @property
    def acceleration(self) -> Array:
        """BCa's constant."""
        plain = self._plain_values is not None
        return self.skewness / 6 if plain else self.influence.acceleration()[:, None]

    @property
    def std_error(self) -> Array:
        return self._moments[0][:, None]

    @property
    def tempered_error(self) -> Array:
        """`std_error`, less the jackknife's excess where a class has only a row or two."""
        if not isinstance(self.metric, Confusion) or self.influence.kind != "exact":
            return self.std_error
        halves = by_halves(self.study.sample)
        milder = replace(halves, values=self.combine(halves.values)).moments()[0][:, None]
        return self.xp.maximum(milder, LEAST_TEMPERED * self.std_error)

    @property
    def skewness(self) -> Array:
        return self._moments[1][:, None]

    @property
    def replicates(self) -> Array:
        """Less `origin`."""
        return self.combine(self.study.replicates)

    @property
    def step(self) -> Array:
        """The share of the range by which one more wrong entry would move the value."""
        steps = [
            self.metric.step(self.study.sample.totals[i], self.study.sample.contexts[i])
            for i in self.models
        ]
        if steps[0] is None:
            return self.study.crowding / as_float(self.design.rows)
        return self.study.crowding * self.xp.reshape(self.xp.maximum(steps[0], steps[-1]), (-1, 1))
