"""Rotations for AUC and average precision, on a backend that fuses operations.

The loop is over the sorted entries, with all resamples side by side. An entry's weights in them
are one slice of the tape, so nothing is gathered, and nothing of size n × resamples is stored.
"""

from typing import NamedTuple

from evalcore.arrays import (
    as_float,
    extended,
    namespace,
    padded,
    ratio,
    running_count,
    split_evenly,
)
from evalcore.backend import Array, Key, backend_of
from evalcore.metrics.levels import Level
from evalcore.metrics.ranking import Ranking
from evalcore.metrics.sample import Sample
from evalcore.metrics.table import Sparse
from evalcore.resampling.request import Request, joined_blocks
from evalcore.resampling.tape import Tape

MOST_LANES = 2**14
MOST_SEGMENTS = 256
SHORTEST_SEGMENT = 1024
UNROLLED = 8


class Entries(NamedTuple):
    """Of shape (rankings, segments, steps). Each model and class has a ranking."""

    position: Array
    negative: Array
    positive: Array
    tied: Array
    closes: Array
    """Whether the entry is the last of its level."""


class Tally(NamedTuple):
    """The weights in the open level and in the closed ones, and the credit of those."""

    negatives: Array
    positives: Array
    below: Array
    found: Array
    credit: Array


def by_sweeping(sample: Sample, request: Request, tape: Tape) -> Array:
    backend, metric = backend_of(tape.position), sample.metric
    assert isinstance(metric, Ranking)
    xp, entries = backend.xp, _entries(sample, tape)
    blocks, count = split_evenly(-(-request.resamples // tape.shifts), MOST_LANES // tape.shifts)
    rankings, segments, _ = entries.position.shape
    lanes = count * tape.shifts

    def block(key: Key) -> Array:
        tapes = xp.reshape(tape.draw(backend, key, count, request.scheme).T, (-1,))

        def ranking(index: Array) -> Array:
            own = Entries(*(x[index, ...] for x in entries))
            return _value(metric, own._replace(position=own.position * count), tapes, lanes)

        found = backend.map(ranking, rankings, 16 * segments * lanes)
        by_class = xp.reshape(found, (len(sample.tables), -1, 2, lanes))
        values, positives = xp.unstack(xp.permute_dims(by_class, (2, 1, 0, 3)))
        outputs = xp.moveaxis(metric.averaged(values, lambda: positives), -2, 0)
        return sample.combine(xp.reshape(outputs, (-1, lanes)))

    size = 16 * rankings * segments * lanes + count * tape.length
    return joined_blocks(backend, request, blocks, size, block)


def _entries(sample: Sample, tape: Tape) -> Entries:
    xp, models = namespace(tape.position), []
    for table, tied in zip(sample.tables, sample.contexts, strict=True):
        assert isinstance(table, Sparse)
        value, column, unit = (
            xp.reshape(x, (tied.shape[0], -1)) for x in (table.value, table.column, table.unit)
        )
        n, half = value.shape[1], table.width // 2
        segments, steps = split_evenly(n, max(SHORTEST_SEGMENT, -(-n // MOST_SEGMENTS)))
        length = segments * -(-steps // UNROLLED) * UNROLLED
        value, column, unit = padded(value, length), extended(column, length), padded(unit, length)
        level, positive = column % half, as_float(column >= half)
        following = xp.concat([level[:, 1:], xp.full_like(level[:, :1], -1)], axis=1)
        position, tied = tape.position[unit], xp.reshape(tied, (-1,))[level]
        models.append(
            (position, value - value * positive, value * positive, tied, level != following)
        )
    stacked = (xp.concat(parts) for parts in zip(*models, strict=True))
    return Entries(*(xp.reshape(x, (x.shape[0], segments, -1)) for x in stacked))


def _value(metric: Ranking, entries: Entries, tapes: Array, lanes: int) -> Array:
    """One ranking's values, and below them the weight of its positives.

    It sweeps each segment twice: for its own weight, then from the weight of those before it.
    """
    backend, segments = backend_of(tapes), entries.position.shape[0]
    xp, zero = backend.xp, backend.xp.zeros(lanes)

    def sweep(segment: Array, start: Tally) -> Tally:
        def advance(state: tuple[Array, Tally]) -> tuple[Array, Tally]:
            step, tally = state
            for offset in range(UNROLLED):
                entry = Entries(*(x[segment, step + offset] for x in entries))
                weights = backend.window(tapes, entry.position, lanes)
                tally = _added(metric, tally, entry, weights, start)
            return step + UNROLLED, tally

        # Counting from zero keeps the digits that float32 would lose beside a large total.
        state = xp.asarray(0), start._replace(below=zero, found=zero)
        return backend.loop(advance, entries.position.shape[1] // UNROLLED, state)[1]

    own = backend.map(lambda i: sweep(i, Tally(*[zero] * 5))[:4], segments, 4 * lanes)
    earlier = xp.arange(segments) < xp.arange(segments)[:, None]
    closings = running_count(xp.any(entries.closes, axis=1))
    unclosed = as_float(earlier & (closings[1:] == closings[:-1, None]))
    pending = [backend.matmul(unclosed, x) for x in own[:2]]
    totals = [xp.cumulative_sum(own[i] + own[i + 2], axis=0, include_initial=True) for i in (0, 1)]
    starts = *pending, *(total[:-1, :] - x for total, x in zip(totals, pending, strict=True))
    credits = backend.map(
        lambda i: sweep(i, Tally._make([*(x[i, :] for x in starts), zero])).credit,
        segments,
        32 * lanes,
    )
    negatives, positives = (total[-1, :] for total in totals)
    return xp.stack([ratio(xp.sum(credits, axis=0), metric.best(negatives, positives)), positives])


def _added(metric: Ranking, tally: Tally, entry: Entries, weights: Array, start: Tally) -> Tally:
    closes = as_float(entry.closes)
    negatives = tally.negatives + entry.negative * weights
    positives = tally.positives + entry.positive * weights
    below, found = tally.below + closes * negatives, tally.found + closes * positives
    level = Level(
        negatives, closes * positives, entry.tied, start.below + below, lambda: start.found + found
    )
    credit = tally.credit + metric.credit(level)
    return Tally((1 - closes) * negatives, (1 - closes) * positives, below, found, credit)
