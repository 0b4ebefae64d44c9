"""The routes from a table to replicates. In each, every replicate is an exact bootstrap draw."""

from dataclasses import replace
from typing import Protocol

from evalcore.arrays import as_float, as_integer, joined, namespace, padded, snapped, split_evenly
from evalcore.backend import Array, Key, backend_of
from evalcore.inputs.design import Design
from evalcore.metrics.definition import Definition
from evalcore.metrics.sample import Sample
from evalcore.metrics.table import MOST_DENSE, Dense, Sparse, Table
from evalcore.resampling.draws import BLOCK, Strata, draw_cells, draw_picks, draw_weights
from evalcore.resampling.request import SHARING, Request, in_blocks, joined_blocks
from evalcore.resampling.tape import Tape

MOST_WEIGHTS = 2**24


class Statistic(Protocol):
    """What is resampled: a `Sample`, or something built on one."""

    @property
    def design(self) -> Design: ...

    @property
    def metric(self) -> Definition: ...

    @property
    def table(self) -> Table: ...

    @property
    def total(self) -> Array: ...

    @property
    def takes_rows(self) -> bool: ...

    def values(self, sums: Array) -> Array: ...

    def picked(self, picks: Array) -> Array: ...

    def padded(self, units: int) -> "Statistic": ...


def by_cells(statistic: Statistic, request: Request) -> Array:
    """Draw how often each distinct row occurs. The cost does not depend on n."""
    table, design = statistic.table, statistic.design

    def block(key: Key, batch: int) -> Array:
        weights = draw_cells(key, design.counts, design.strata_count, batch, request.scheme)
        return statistic.values(table.sums(weights))

    return in_blocks(backend_of(design.n), request, max(table.units, table.width), block)


def by_order_statistics(sample: Sample, request: Request) -> Array:
    """A resample's median is the data at the middle of n uniform draws, whose law is known."""
    backend, (table,), n = backend_of(sample.scores), sample.tables, as_float(sample.design.n)
    assert isinstance(table, Sparse)
    xp, middle = backend.xp, backend.xp.ceil(n / 2)
    shapes = xp.stack([middle, xp.ones_like(n), n - middle])[:, None]

    def block(key: Key, batch: int) -> Array:
        ends = xp.cumulative_sum(backend.gamma(key, shapes, (3, batch)), axis=0)
        pair = ends[0, :], xp.where(2 * middle == n, ends[1, :], ends[0, :])
        ranks = (as_integer(xp.minimum(n * (end / ends[2, :]), n - 1)) for end in pair)
        low, high = (xp.take(sample.contexts[0][0], xp.take(table.column, at)) for at in ranks)
        return ((low + high) / 2)[None, :]

    return in_blocks(backend, request, 3, block)


def by_independent_draws(statistic: Statistic, request: Request, strata: Strata) -> Array:
    backend, table = backend_of(statistic.design.n), statistic.table

    def block(key: Key, batch: int) -> Array:
        if statistic.takes_rows and request.scheme == "efron":
            return statistic.picked(draw_picks(backend, key, strata, batch).T)
        if isinstance(table, Dense) and table.counting and request.scheme == "efron":
            xp, picks = backend.xp, draw_picks(backend, key, strata, batch)
            picked = xp.reshape(xp.take(table.values[0, :], xp.reshape(picks, (-1,))), picks.shape)
            sums = xp.sum(picked, axis=1)
            return statistic.values(xp.stack([sums, xp.zeros_like(sums) + statistic.total[1]]))
        weights = draw_weights(backend, key, strata, batch, request.scheme)
        return statistic.values(table.sums(weights.T))

    return in_blocks(backend, request, max(table.units, table.width), block)


def by_shifting(statistic: Statistic, request: Request, tape: Tape) -> Array:
    """Rotations for a wide, sparse table: its rows step along a few tapes that stay in place."""
    backend, table, shifts = backend_of(tape.position), statistic.table, tape.shifts
    assert isinstance(table, Sparse)
    xp, size, length = backend.xp, max(table.units, table.width), tape.length
    most = min(max(SHARING, 2 * BLOCK // size), MOST_WEIGHTS // size)
    blocks, count = split_evenly(-(-request.resamples // shifts), most)
    placed = table.regrouped(tape.position, length + tape.loose.units).by_unit()
    rotates = as_integer(placed.unit < length)

    def block(key: Key) -> Array:
        tapes = tape.draw(backend, key, count, request.scheme).T
        tapes = xp.reshape(xp.reshape(tapes, (-1,)), tapes.shape)  # contiguous, once

        def shifted(shift: Array) -> Array:
            weights, loose_key = tapes, backend.fold(key, shift)
            if tape.loose.units:
                loose = draw_weights(backend, loose_key, tape.loose, count, request.scheme)
                weights = xp.concat([tapes, loose.T])
            moved = replace(placed, unit=placed.unit + shift * rotates)
            return statistic.values(moved.sums(weights))

        return joined(backend.map(shifted, shifts, size * count), shifts * count)

    return joined_blocks(backend, request, blocks, size * count * shifts, block)


def by_correlation(statistic: Statistic, request: Request, tape: Tape) -> Array:
    """Rotations for a narrow table: the sums at every shift are one cross-correlation.

    The FFT computes it in overlapping segments, at a cost of log(shifts) for each unit.
    """
    xp, table, total = namespace(tape.position), statistic.table, statistic.total[:, None]
    varying = table.width - (isinstance(table, Dense) and table.counting)
    # A few columns at a time bound the memory. The same request gives them the same tapes.
    step = max(2 * MOST_DENSE // table.units, 1)
    spans = [(start, min(start + step, varying)) for start in range(0, varying, step)]
    sums = [_correlated(table.columns(a, b), total[a:b, :], request, tape) for a, b in spans]
    counts = xp.broadcast_to(total[-1:, :], (1, request.resamples))
    return statistic.values(xp.concat(sums if varying == table.width else [*sums, counts]))


def _correlated(table: Dense, total: Array, request: Request, tape: Tape) -> Array:
    backend = backend_of(tape.position)
    shifts = tape.shifts
    xp, length = backend.xp, 1 << (4 * shifts - 1).bit_length()
    step = length - shifts + 1
    segments = -(-(tape.length - shifts + 1) // step)
    spectra, loose = _placed(table, tape, segments, step, length)

    def block(key: Key, count: int) -> Array:
        # Weights less 1 give each sum's deviation, so rounding is relative to the deviation.
        pieces = _segments(
            tape.draw(backend, key, count, request.scheme) - 1, segments, step, length
        )
        products = backend.vecdot(spectra[:, None, ...], xp.fft.rfft(pieces)[None, ...], axis=-2)
        return xp.reshape(xp.fft.irfft(products, n=length)[..., :shifts], (table.width, -1))

    def loose_block(key: Key, batch: int) -> Array:
        return loose.sums(draw_weights(backend, key, tape.loose, batch, request.scheme).T - 1)

    blocks, count = split_evenly(-(-request.resamples // shifts), BLOCK // tape.length)
    size = count * max(segments * length, table.width * length)
    deviations = joined_blocks(backend, request, blocks, size, lambda key: block(key, count))
    if tape.loose.units:
        apart = replace(request, key=backend.fold(request.key, blocks))
        deviations = deviations + in_blocks(backend, apart, tape.loose.units, loose_block)
    # A sum that is truly zero must not come out as noise, least of all negative noise.
    return snapped(total + deviations, xp.abs(total) + table.spread()[:, None])


def _placed(table: Dense, tape: Tape, segments: int, step: int, length: int) -> tuple[Array, Dense]:
    """The spectra of the rotated rows' segments, and the loose rows."""
    xp, end = backend_of(table.values).xp, tape.length + tape.loose.units
    placed = table.regrouped(tape.position, max(end, segments * step)).values
    loose = Dense(xp.asarray(placed[:, tape.length : end], copy=True))
    if tape.loose.units:
        placed = padded(placed[:, : tape.length], placed.shape[1])
    pieces = xp.reshape(placed[:, : segments * step], (table.width, segments, step))
    return xp.fft.rfft(pieces, n=length), loose


def _segments(tapes: Array, segments: int, step: int, length: int) -> Array:
    """Pieces of `length` that start `step` apart."""
    xp = backend_of(tapes).xp
    grid = xp.reshape(padded(tapes, (segments + 1) * step), (-1, segments + 1, step))
    return xp.concat([grid[:, :-1, :], grid[:, 1:, : length - step]], axis=2)
