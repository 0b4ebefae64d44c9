"""The p-values behind paired tests, from counts, moments or encoded rows."""

from dataclasses import replace
from functools import partial

from evalcore.arrays import as_float, as_integer, namespace, rounded_up
from evalcore.backend import Array, Record, backend_of
from evalcore.inputs.door import Door
from evalcore.inputs.options import Alternative
from evalcore.metrics.means import Mean
from evalcore.metrics.rows import Rows, collapse
from evalcore.metrics.sample import Sample, tabulate
from evalcore.metrics.table import MOST_DENSE, Dense, Table
from evalcore.resampling.flips import enumerates, flipped_sums, over_flips, without_zero_rows
from evalcore.resampling.replicates import cells_worth_drawing
from evalcore.resampling.request import Request, in_rounds
from evalcore.results.codes import Method
from evalcore.tails import Outcome, below_signal, outcome, sampled_p_value


def permutation(door: Door, rows: Rows, request: Request, alternative: Alternative) -> Outcome:
    """Swap A and B within random units, or within every subset of a few."""
    if not enumerates(rows.design.size, None, request.resamples):
        rows = collapse(rows, cells_worth_drawing(rows.design))
    counts = rows.design.counts
    if not (isinstance(rows.metric, Mean) and rows.metric.counts_by_truth):
        return swap_test(door, _swaps(rows), counts, request, alternative)
    table, scale = _differences(rows)
    if door.hands_over and counts is None and table.units > 32:
        table = table.padded(rounded_up(table.units, 3 if table.units < 2**16 else 5))
    complete = enumerates(table.units, counts, request.resamples)
    cost = 0 if complete else table.units * (0.25 if counts is None else 200)
    null = in_rounds(door, partial(door.engine.compile(_flip_signs), table, counts), request, cost)
    observed = table.total(counts)[0]
    rounding = below_signal(4 * max(rows.epsilons) * scale, observed)
    return _outcome(door, observed, null, rounding, alternative, complete)


def swap_test(
    door: Door, swaps: "Swaps", counts: Array | None, request: Request, alternative: Alternative
) -> Outcome:
    if swaps.pooled.takes_rows:
        observed = swaps.of_rows(door.xp.zeros((swaps.moves.units, 1)))[0, 0]
    else:
        observed = swaps.difference(door.xp.zeros((swaps.moves.width, 1)))[0, 0]
    complete = enumerates(swaps.moves.units, counts, request.resamples)
    cost = 0 if complete else swaps.moves.units * (10 if counts is None else 200)
    null = in_rounds(door, partial(door.engine.compile(_swap), swaps, counts), request, cost)
    rounding = 4 * (door.epsilon + 2 * door.engine_epsilon) * door.xp.abs(swaps.pooled.scores[0])
    return _outcome(door, observed, null, rounding, alternative, complete)


def _outcome(
    door: Door,
    observed: Array,
    null: Array,
    rounding: Array,
    alternative: Alternative,
    complete: bool,
) -> Outcome:
    xp, null = door.xp, null[0, :]
    spread = xp.max(xp.where(xp.isnan(null), 0.0, xp.abs(null)))
    tie = 4 * max(door.epsilon, door.engine_epsilon) * spread + rounding
    p_value = sampled_p_value(observed, null, tie, alternative, complete)
    return outcome(p_value, Method.EXACT_PERMUTATION if complete else Method.PERMUTATION)


def _differences(rows: Rows) -> tuple[Dense, Array]:
    """Each unit's A − B, and the size of the values whose rounding the sums inherit."""
    design, (a, b) = rows.design, (as_float(model[0]) for model in rows.models)
    xp, weights = namespace(a, b), 1.0 if design.weights is None else design.weights
    if len(rows.models[0]) > 1:
        weights = weights * as_float(rows.models[0][1])
    table = Dense(design.per_unit((a - b) * weights)[None, :])
    sizes = xp.where(a == b, 0.0, xp.maximum(xp.abs(a), xp.abs(b)) * weights)
    scale = Dense(sizes[None, :]).spread()[0]
    return table if design.counts is not None else without_zero_rows(table), scale


def _flip_signs(table: Dense, counts: Array | None, request: Request) -> Array:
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
    if moves.width <= 64 and moves.width * size <= MOST_DENSE:
        moves = moves.dense()
    if isinstance(moves, Dense) and design.counts is None and not pooled.metric.takes_rows:
        moves = without_zero_rows(moves)
    return Swaps(pooled, pooled.table.scaled(1 - from_b).total(both.counts), moves)


def _swap(swaps: Swaps, counts: Array | None, request: Request) -> Array:
    if not swaps.pooled.takes_rows:
        return flipped_sums(swaps.moves, counts, request, swaps.difference)
    return over_flips(backend_of(swaps.of_a), swaps.moves.units, counts, request, 1, swaps.of_rows)
