"""What a study says about one model, or about a difference."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from math import nan
from typing import Any

import numpy as np

from evalcore.arrays import as_float, clip, epsilon
from evalcore.assess.study import Study
from evalcore.backend import Array
from evalcore.chunks import spread_and_skew
from evalcore.metrics.confusion import Confusion
from evalcore.metrics.means import Mean
from evalcore.metrics.sample import Contrast
from evalcore.metrics.table import Shifted
from evalcore.resampling.jackknife import Influence, by_halves

LEAST_TEMPERED = 0.89
"""In simulations with 100 unequal classes, the true error is 0.87 to 0.90 of the jackknife's."""


@dataclass
class Evidence:
    """Each part is worked out at most once. Columns have shape (outputs, 1)."""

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
        plain = design.is_plain and len(columns) == 1 + self.paired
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
        step = self.xp.reshape(self.xp.maximum(steps[0], steps[-1]), (-1, 1))
        if self.metric.layout == "multilabel":  # a row may be wrong in all of its labels at once
            step = self.xp.maximum(step, 1 / as_float(self.design.rows))
        return self.study.crowding * step
