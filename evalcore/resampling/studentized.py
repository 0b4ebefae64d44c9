"""Replicates together with their own standard errors, for the bootstrap-t interval."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evalcore.backend import backend_of
from evalcore.base.arrays import as_float, as_integer, namespace, ratio, zero_if_rounding
from evalcore.base.records import Record
from evalcore.base.types import Array
from evalcore.formulas.replicates import std_of
from evalcore.inputs.design import Design
from evalcore.metrics.formula import central_differences
from evalcore.metrics.metric import Metric
from evalcore.metrics.sample import Sample
from evalcore.metrics.statistics import Dense
from evalcore.resampling import routes
from evalcore.resampling.draws import Strata, count_picks, draw_picks, strata_of
from evalcore.resampling.plan import Resampling, draw
from evalcore.resampling.replicates import COST_OF_UNIT, replicates
from evalcore.resampling.schemes import EFRON
from evalcore.shell.placement import Placement

MOST_COLUMNS = 12
INNER_RESAMPLES = 50


class Studentized(NamedTuple):
    replicates: Array
    errors: Array
    """Each replicate's standard error."""
    std_error: Array
    """That of the sample itself, by the same rule."""


class WithErrors(Record):
    """A narrow sample whose table also has its columns' products, for the delta method."""

    sample: Sample
    table: Dense
    total: Array
    spread: Array
    """The scale of each column, which the products are divided by."""

    takes_rows = False

    @property
    def design(self) -> Design:
        return self.sample.design

    @property
    def metric(self) -> Metric:
        return self.sample.metric

    def padded(self, units: int) -> "WithErrors":
        return replace(self, sample=self.sample.padded(units), table=self.table.padded(units))

    def of_rows(self, picks: Array) -> Array:
        return self.values(self.table.sums(count_picks(picks.T).T))

    def values(self, sums: Array) -> Array:
        """The sample's outputs, and below them their standard errors.

        For the gradient g and rows x, the variance is Σ (g·x)² − (Σ g·x)² / n.
        """
        xp = namespace(sums)
        width = self.spread.shape[0]
        own = sums[:width, :]
        slopes = central_differences(self.sample.values, own, self.spread)
        slopes = slopes * self.spread[:, None, None]
        scale = xp.sum(xp.abs(slopes), axis=0)
        slopes = ratio(slopes, scale, 0.0)
        first, second = map(xp.asarray, np.triu_indices(width))
        products = (2 - as_float(first == second))[:, None] * sums[width:, :]
        slope_pairs = xp.take(slopes, first, axis=0) * xp.take(slopes, second, axis=0)
        terms = slope_pairs * products[:, None, :]
        linear = xp.sum(slopes * (own / self.spread[:, None])[:, None, :], axis=0)
        variance = xp.sum(terms, axis=0) - linear**2 / as_float(self.design.n)
        variance = xp.maximum(zero_if_rounding(variance, xp.sum(xp.abs(terms), axis=0)), 0.0)
        return xp.concat([self.sample.values(own), scale * xp.sqrt(variance)])


def _with_errors(sample: Sample) -> WithErrors:
    table = sample.table.dense()
    counts = sample.design.counts
    xp = namespace(table.values)
    spread = table.spread(counts)
    spread = xp.where(spread > 0, spread, 1.0)
    columns = xp.unstack(table.values / spread[:, None])
    products = [columns[i] * columns[j] for i, j in zip(*np.triu_indices(table.width), strict=True)]
    table = Dense(xp.concat([table.values, xp.stack(products)]))
    return WithErrors(sample, table, table.total(counts), spread)


def _nested(sample: Sample, resampling: Resampling, strata: Strata) -> Array:
    """Each replicate, and below it the spread of a small bootstrap of its own resample."""
    backend = backend_of(sample.scores)
    xp = backend.xp
    design = sample.design
    table = sample.table

    def one(index: Array) -> Array:
        key = backend.random.fold(resampling.key, index)
        inner = Resampling(backend.random.fold(key, 1), INNER_RESAMPLES)
        if design.counts is not None:
            counts = routes.draw_cells(key, design, 1, EFRON)
            value = sample.values(table.sums(counts))
            resample = replace(sample, design=replace(design, counts=as_integer(counts[:, 0])))
            around = routes.by_cells(resample, inner)
        else:
            picks = draw_picks(backend, key, strata, 1)
            if sample.takes_rows:
                value = sample.of_rows(picks.T)
            else:
                value = sample.values(table.sums(count_picks(picks).T))
            order = picks[0, :] if strata.order is None else xp.take(picks[0, :], strata.order)
            around = routes.by_independent_draws(sample, inner, replace(strata, order=order))
        return xp.concat([value[:, 0], std_of(around)])

    size = INNER_RESAMPLES * max(table.units, table.width)
    return backend.map(one, resampling.resamples, size).T


def studentized(placement: Placement, sample: Sample, resampling: Resampling) -> Studentized:
    """By the delta method for a smooth metric of a few sums, and else by a nested bootstrap."""
    outputs = sample.centred.shape[0]
    design = sample.design
    is_narrow = sample.table.width <= MOST_COLUMNS and sample.metric.formula.smooth
    if is_narrow and resampling.scheme.exchangeable:
        statistic = _with_errors(sample)
        both = replicates(placement, statistic, resampling)
        own = statistic.values(statistic.total[:, None])[outputs:, 0]
        return Studentized(both[:outputs, :], both[outputs:, :], own)
    if not resampling.scheme.picks_rows:
        raise ValueError(f'a studentized interval for {sample.metric.name} needs scheme="efron"')
    strata = Strata(0) if design.counts is not None else strata_of(design)
    nested = placement.compile(_nested)
    cost = COST_OF_UNIT * INNER_RESAMPLES * design.size
    both = draw(placement, lambda each: nested(sample, each, strata), resampling, cost)
    return Studentized(both[:outputs, :], both[outputs:, :], std_of(both[:outputs, :]))
