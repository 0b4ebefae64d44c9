"""Replicates together with their own standard errors, for the bootstrap-t interval."""

from dataclasses import replace

import numpy as np

from evalcore.arrays import as_float, as_integer, namespace, ratio, snapped
from evalcore.backend import Array, Record, backend_of
from evalcore.inputs.design import Design
from evalcore.inputs.door import Door
from evalcore.metrics.definition import Definition, central_differences
from evalcore.metrics.sample import Sample
from evalcore.metrics.table import Dense
from evalcore.resampling import routes
from evalcore.resampling.draws import Strata, count_picks, draw_cells, draw_picks, strata_of
from evalcore.resampling.replicates import replicates
from evalcore.resampling.request import Request, in_rounds
from evalcore.resampling.summaries import spread_of

MOST_COLUMNS = 12
INNER_RESAMPLES = 50


class WithErrors(Record):
    """A narrow sample whose table also has its columns' products, for the delta method."""

    sample: Sample
    table: Dense
    total: Array
    spread: Array

    takes_rows = False

    @property
    def design(self) -> Design:
        return self.sample.design

    @property
    def metric(self) -> Definition:
        return self.sample.metric

    def padded(self, units: int) -> "WithErrors":
        return replace(self, sample=self.sample.padded(units), table=self.table.padded(units))

    def picked(self, picks: Array) -> Array:
        return self.values(self.table.sums(count_picks(picks.T).T))

    def values(self, sums: Array) -> Array:
        """The sample's outputs, and below them their standard errors."""
        backend, width = backend_of(sums), self.spread.shape[0]
        xp, (own, products) = backend.xp, (sums[:width, :], sums[width:, :])
        slopes = (
            central_differences(self.sample.values, own, self.spread) * self.spread[:, None, None]
        )
        scale = xp.sum(xp.abs(slopes), axis=0)
        slopes = ratio(slopes, scale, 0.0)
        first, second = (backend.asarray(index) for index in np.triu_indices(width))
        times = (2 - as_float(first == second))[:, None] * products
        terms = xp.take(slopes, first, axis=0) * xp.take(slopes, second, axis=0) * times[:, None, :]
        drift = xp.sum(slopes * (own / self.spread[:, None])[:, None, :], axis=0)
        variance = xp.sum(terms, axis=0) - drift**2 / as_float(self.design.n)
        variance = xp.maximum(snapped(variance, xp.sum(xp.abs(terms), axis=0)), 0.0)
        return xp.concat([self.sample.values(own), scale * xp.sqrt(variance)])


def _with_errors(sample: Sample) -> WithErrors:
    table, counts = sample.table.dense(), sample.design.counts
    xp, spread = namespace(table.values), table.spread(counts)
    spread = xp.where(spread > 0, spread, 1.0)
    columns = xp.unstack(table.values / spread[:, None])
    products = [columns[i] * columns[j] for i, j in zip(*np.triu_indices(table.width), strict=True)]
    table = Dense(xp.concat([table.values, xp.stack(products)]))
    return WithErrors(sample, table, table.total(counts), spread)


def _nested(sample: Sample, request: Request, strata: Strata) -> Array:
    """Each replicate, and below it the spread of a small bootstrap of its own resample."""
    backend, design, table = backend_of(sample.scores), sample.design, sample.table
    xp = backend.xp

    def one(index: Array) -> Array:
        key = backend.fold(request.key, index)
        inner = Request(backend.fold(key, 1), INNER_RESAMPLES)
        if design.counts is not None:
            counts = draw_cells(key, design.counts, design.strata_count, 1, "efron")
            value = sample.values(table.sums(counts))
            redrawn = replace(sample, design=replace(design, counts=as_integer(counts[:, 0])))
            around = routes.by_cells(redrawn, inner)
        else:
            picks = draw_picks(backend, key, strata, 1)
            weights = count_picks(picks).T
            value = (
                sample.picked(picks.T) if sample.takes_rows else sample.values(table.sums(weights))
            )
            order = picks[0, :] if strata.order is None else xp.take(picks[0, :], strata.order)
            around = routes.by_independent_draws(sample, inner, replace(strata, order=order))
        return xp.concat([value[:, 0], spread_of(around)])

    return backend.map(one, request.resamples, INNER_RESAMPLES * max(table.units, table.width)).T


def studentized(door: Door, sample: Sample, request: Request) -> tuple[Array, Array, Array]:
    """Replicates, their standard errors, and the standard error of the sample itself."""
    outputs = sample.centred.shape[0]
    if sample.table.width <= MOST_COLUMNS and sample.metric.smooth:
        statistic = _with_errors(sample)
        both = replicates(door, statistic, request)
        own = statistic.values(statistic.total[:, None])[outputs:, 0]
        return both[:outputs, :], both[outputs:, :], own
    if request.scheme != "efron":
        raise ValueError(f'a studentized interval for {sample.metric.name} needs scheme="efron"')
    strata = Strata(0) if sample.design.counts is not None else strata_of(sample.design)
    nested, cost = door.engine.compile(_nested), 10 * INNER_RESAMPLES * sample.design.size
    both = in_rounds(door, lambda each: nested(sample, each, strata), request, cost)
    return both[:outputs, :], both[outputs:, :], spread_of(both[:outputs, :])
