"""What a study says about one model, or about a difference."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import nan
from typing import Any

import numpy as np

from evalcore.arrays import as_float, clip, epsilon, ratio
from evalcore.assess.fit import Fit
from evalcore.assess.pair_moments import pair_moments
from evalcore.assess.study import Study
from evalcore.backend import Array
from evalcore.chunks import power_sums
from evalcore.metrics.means import Mean
from evalcore.metrics.sample import AllPairs, Contrast
from evalcore.metrics.table import Shifted
from evalcore.resampling.jackknife import Influence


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
        self.models = tuple(dict.fromkeys((*self.combine.plus, *self.combine.minus)))
        self._fits: dict[Callable[[Evidence], Fit], Fit] = {}
        low, high = self.metric.bounds
        self.bounds = (low - high, high - low) if self.paired else (low, high)
        self.origin = self.combine(self.study.origin)[:, None]
        self.centred = self.combine(self.study.sample.scores)[:, None]
        self.value = clip(self.origin + self.centred, *self.bounds)

    def each_model(self) -> list["Evidence"]:
        count = self.combine.of
        return [replace(self, combine=Contrast(range(i, i + 1), of=count)) for i in range(count)]

    def fit_by(self, interval: Callable[["Evidence"], Fit]) -> Fit:
        if interval not in self._fits:
            self._fits[interval] = interval(self)
        return self._fits[interval]

    def _largest(self, of_model: Callable[[int], Array]) -> Array:
        """For each output, the larger of its two sides' values; a side's is its runs' mean."""
        xp = self.xp
        if len(self.models) == 1:
            return xp.reshape(of_model(self.model), (-1, 1))
        each = xp.concat([xp.reshape(of_model(i), (-1, 1)) for i in range(self.combine.of)])
        return xp.max(xp.stack(self.combine.sides(each)), axis=0)

    @cached_property
    def is_proportion(self) -> Array:
        """Whether the metric is a mean of zeros and ones, for the model or for both."""
        if not isinstance(self.metric, Mean):
            return False
        together = self.study.is_binary(self.models)
        if together is True or not isinstance(self.combine, AllPairs):
            return together
        other = self._largest(lambda i: 1 - as_float(self.study.is_binary((i,)), self.value))
        return other == 0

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
    def complete(self) -> Array:
        """Whether each output stayed defined whichever unit was left out."""
        whole = self.study.influence
        marks = self.xp.where(whole.complete, self.xp.zeros_like(whole.bias), nan)
        return ~self.xp.isnan(self.combine(marks))

    @cached_property
    def influence(self) -> Influence:
        whole = self.study.influence
        values, bias = self.combine(whole.values), self.combine(whole.bias)
        return replace(whole, values=values, bias=bias, complete=self.complete)

    @cached_property
    def _moments(self) -> list[Array]:
        """The standard error; then the sums of the influence values' cubes and fourth powers."""
        if isinstance(self.combine, AllPairs):
            whole = self.study.influence
            return list(map(self.combine.of_pairs, pair_moments(whole.values, whole.copies)))
        values = self._plain_values
        if values is None:
            sums = power_sums(self.influence.values, self.influence.copies, None, 4)
            return [x[:, None] for x in sums]
        # A mean's jackknife is its values' deviations, so their moments are all that it takes.
        self.design.require_two_units(self.study.door)
        n, mean = self.design.size, self.origin + self.centred
        spread, *higher = power_sums(values[None, :], None, mean, 4)
        rounding = 0.5 * epsilon(mean) * abs(self._size[0, 0]) * self.paired
        varies = spread > rounding * n**0.5
        return [(varies * x)[:, None] for x in (spread / (n * (n - 1)) ** 0.5, *higher)]

    @cached_property
    def _size(self) -> Array:
        """The larger of the two values that each output compares."""
        values = self.xp.abs(self.study.origin + self.study.sample.scores)[:, None]
        return self.xp.max(self.xp.stack(self.combine.sides(values)), axis=0)

    def _epsilon(self, model: int) -> float:
        """The relative rounding of a model's value: of its inputs for a mean, else of the sums."""
        given = self.study.rows.epsilons
        own = epsilon(self.value)
        return max(given[model], own) if given and isinstance(self.metric, Mean) else 4 * own

    @cached_property
    def is_rounding(self) -> Array:
        """Whether a difference is no more than the rounding of the two values."""
        relative = self._largest(lambda i: as_float(self._epsilon(i), self.value))
        return self.xp.abs(self.value) <= relative * self._size

    @cached_property
    def _plain_values(self) -> Array | None:
        """Each row's value or difference, if this is their mean with no more to it, on NumPy."""
        design, metric = self.design, self.metric
        tables = [self.study.sample.tables[model] for model in self.models]
        columns = [table.values for table in tables if isinstance(table, Shifted)]
        plain = design.is_plain and len(columns) == 1 + self.paired == len(self.models)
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
        return self._moments[0]

    @property
    def skewness(self) -> Array:
        return self._moments[1]

    @cached_property
    def moment_df(self) -> Array:
        """2 V² / Var(V), for V the sum of the squared influence values (Pan and Wall 2002).

        It is about n for normal data, and twice the number of rows that carry the variation where
        those are few. It is never more than the design's own degrees of freedom.
        """
        excess = self._moments[2] - 1 / as_float(self.design.n)
        return ratio(2.0, self.xp.maximum(excess, 2 / self.study.df))

    @property
    def replicates(self) -> Array:
        """Less `origin`."""
        return self.combine(self.study.replicates)

    @cached_property
    def step(self) -> Array:
        """The share of the range by which one more wrong entry would move the value."""
        sample = self.study.sample
        one_row = 1 / as_float(self.design.rows)

        def of_model(model: int) -> Array:
            step = self.metric.step(sample.totals[model], sample.contexts[model])
            if step is None:
                return one_row + 0 * sample.scores[: sample.scores.shape[0] // self.combine.of]
            # A multilabel row may be wrong in all of its labels at once.
            return self.xp.maximum(step, one_row) if self.metric.layout == "multilabel" else step

        return self.study.crowding * self._largest(of_model)

    @cached_property
    def unknown_share(self) -> Array:
        """For a mean over classes, the share of them that have one true row or none.

        Classes of one row show how many were missed (Good 1953), so no more than that many of
        those with none are taken to be missing, and not merely unused.
        """
        xp = self.xp
        sample = self.study.sample

        def of_model(model: int) -> Array:
            found = self.metric.class_sizes(sample.totals[model], sample.contexts[model])
            if found is None:
                return xp.zeros(())
            sizes, occurs = found
            seen = as_float(xp.count_nonzero(sizes > 0))
            single = as_float(xp.count_nonzero((sizes > 0) & (sizes < 1.5)))
            missed = xp.minimum(as_float(xp.count_nonzero(occurs)) - seen, single)
            return ratio(single + missed, seen + missed, 0.0)

        if self.metric.class_sizes(self.total, self.context) is None:
            return xp.zeros(())
        return self._largest(of_model)
