"""The p-values behind paired tests, from counts, moments or encoded rows."""

from dataclasses import replace
from functools import partial, reduce
from operator import mul

from evalcore.arrays import as_float, as_integer, epsilon, namespace
from evalcore.backend import Array, Record, backend_of
from evalcore.inputs.door import Door
from evalcore.inputs.options import Alternative
from evalcore.metrics.means import Mean
from evalcore.metrics.rows import Rows, collapse
from evalcore.metrics.sample import Sample, tabulate
from evalcore.metrics.table import MOST_DENSE, Dense, Table
from evalcore.resampling.flips import (
    MOST_TRANSFORMED,
    enumerates,
    flipped_sums,
    over_flips,
    signed_sums,
    uses_subgroup,
    without_zero_rows,
)
from evalcore.resampling.replicates import cells_worth_drawing
from evalcore.resampling.request import Request, at_home, in_rounds
from evalcore.results.codes import Method
from evalcore.tails import Outcome, below_signal, outcome, sampled_p_value


def permutation(door: Door, rows: Rows, request: Request, alternative: Alternative) -> Outcome:
    """Swap A and B within random units, or within every subset of a few."""
    if not enumerates(rows.design.size, None, request.resamples):
        rows = collapse(rows, cells_worth_drawing(rows.design))
    counts = rows.design.counts
    if not (isinstance(rows.metric, Mean) and rows.metric.counts_by_truth):
        return _swap_test(door, _swaps(rows), counts, request, alternative)
    table, scale = _differences(rows)
    if counts is None:
        null = signed_sums(table, at_home(door, request))
        observed = null[0, 0]
    else:
        program = partial(door.engine.compile(_flip_cells), table, counts)
        null = in_rounds(door, program, request, 200 * table.units)
        observed = table.total(counts)[0]
    rounding = below_signal(4 * max(rows.epsilons) * scale, observed)
    tie = 4 * (epsilon(null) if counts is None else door.engine_epsilon), rounding
    complete = enumerates(table.units, counts, request.resamples)
    return _outcome(observed, null, tie, alternative, complete, is_group=counts is None)


def _swap_test(
    door: Door, swaps: "Swaps", counts: Array | None, request: Request, alternative: Alternative
) -> Outcome:
    if swaps.pooled.takes_rows:
        observed = swaps.of_rows(door.xp.zeros((swaps.moves.units, 1)))[0, 0]
    else:
        observed = swaps.difference(door.xp.zeros((swaps.moves.width, 1)))[0, 0]
    complete = enumerates(swaps.moves.units, counts, request.resamples)
    is_group = complete or (uses_subgroup(swaps.moves, counts) and not swaps.pooled.takes_rows)
    cost = 0 if is_group else swaps.moves.units * (10 if counts is None else 200)
    null = in_rounds(door, partial(door.engine.compile(_swap), swaps, counts), request, cost)
    rounding = 4 * (door.epsilon + 2 * door.engine_epsilon) * door.xp.abs(swaps.pooled.scores[0])
    tie = 4 * max(door.epsilon, door.engine_epsilon), rounding
    return _outcome(observed, null, tie, alternative, complete, is_group)


def _outcome(
    observed: Array,
    null: Array,
    tie: tuple[float, Array],
    alternative: Alternative,
    complete: bool,
    is_group: bool,
) -> Outcome:
    """Values tie within a share of the largest, plus a constant. A group has the identity."""
    xp = namespace(null)
    null = null[0, :]
    largest = xp.max(xp.where(xp.isnan(null), 0.0, xp.abs(null)))
    p_value = sampled_p_value(observed, null, tie[0] * largest + tie[1], alternative, is_group)
    return outcome(p_value, Method.EXACT_PERMUTATION if complete else Method.PERMUTATION)


def _differences(rows: Rows) -> tuple[Dense, Array]:
    """Each unit's A − B, and the size of the values whose rounding the sums inherit."""
    design = rows.design
    a, b = (as_float(model[0]) for model in rows.models)
    factors = [as_float(x) for x in (design.weights, *rows.models[0][1:]) if x is not None]
    gaps = reduce(mul, factors, a - b)
    differs = gaps != 0
    if backend_of(gaps).is_traced(gaps) or not namespace(gaps).all(differs):
        factors.append(as_float(differs))
    sizes = [Dense(reduce(mul, factors, x)[None, :]).spread()[0] for x in (a, b)]
    table = Dense(design.per_unit(gaps)[None, :])
    scale = namespace(gaps).maximum(*sizes)
    return table if design.counts is not None else without_zero_rows(table), scale


def _flip_cells(table: Dense, counts: Array, request: Request) -> Array:
    total = table.total(counts)[:, None]
    return flipped_sums(table, counts, request, lambda flipped: total - 2 * flipped)


class Swaps(Record):
    """Both models' entries in one table, and what swapping a unit moves from B to A."""

    pooled: Sample
    of_a: Array
    moves: Table

    def difference(self, moved: Array) -> Array:
        a = self.of_a[:, None] + moved
        a, b = map(self.pooled.cleaned, (a, self.pooled.total[:, None] - a))
        return self.pooled.values(a) - self.pooled.values(b)

    def of_rows(self, flips: Array) -> Array:
        """The difference, for a metric that takes rows."""
        units = self.moves.units
        rows = namespace(flips).arange(units)[:, None]
        offsets = units * as_integer(flips)
        return self.pooled.picked(rows + offsets) - self.pooled.picked(rows + units - offsets)


def _swaps(rows: Rows) -> Swaps:
    design, xp = rows.design, namespace(*rows.models[0])
    size, units = design.size, xp.arange(design.size)

    def twice(x: Array | None, offset: int = 0) -> Array | None:
        return None if x is None else xp.concat([x, x + offset if offset else x])

    a, b = (rows.metric.poolable(model) for model in rows.models)
    both = replace(
        design,
        size=2 * size,
        weights=twice(design.weights),
        unit=twice(design.unit, size),
        counts=twice(design.counts),
        present=None,
        strata=None,
    )
    features = tuple(xp.concat(pair) for pair in zip(a, b, strict=True))
    pooled = tabulate(rows._replace(models=[features], design=both), most_cells=0)
    from_b = as_float(xp.arange(2 * size) >= size)
    moves = pooled.table.scaled(2 * from_b - 1).regrouped(xp.concat([units, units]), size)
    if moves.width <= MOST_TRANSFORMED and moves.width * size <= MOST_DENSE:
        moves = moves.dense()
    if isinstance(moves, Dense) and design.counts is None and not pooled.metric.takes_rows:
        moves = without_zero_rows(moves)
    return Swaps(pooled, pooled.table.scaled(1 - from_b).total(both.counts), moves)


def _swap(swaps: Swaps, counts: Array | None, request: Request) -> Array:
    if not swaps.pooled.takes_rows:
        return flipped_sums(swaps.moves, counts, request, swaps.difference)
    return over_flips(backend_of(swaps.of_a), swaps.moves.units, counts, request, 1, swaps.of_rows)
