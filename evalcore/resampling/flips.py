"""Sums over random halves of the units: the resampling behind paired permutation tests.

Every resample is drawn independently, which the p-value's guarantee needs.
"""

from collections.abc import Callable

from evalcore.arrays import as_float, as_integer, joined, padded, rounded_up, split_evenly
from evalcore.backend import Array, Backend, Key, backend_of
from evalcore.metrics.table import Dense, Table
from evalcore.resampling.draws import BLOCK
from evalcore.resampling.request import SHARING, Request, in_blocks

MOST_LOOKUP_COLUMNS = 8


def enumerates(units: int, counts: Array | None, resamples: int) -> bool:
    """Whether all 2^units subsets are taken once each, instead of being drawn."""
    return counts is None and units < resamples.bit_length()


def without_zero_rows(table: Dense) -> Dense:
    """Rows of zeros change no sum. Leave out most of them, if they can be seen."""
    backend = backend_of(table.values)
    if backend.is_traced(table.values):
        return table
    xp = backend.xp
    (kept,) = xp.nonzero(xp.any(table.values != 0, axis=0))
    room = kept.shape[0] if kept.shape[0] < 32 else rounded_up(kept.shape[0])
    if room >= table.units:
        return table
    return Dense(padded(xp.take(table.values, kept, axis=1), max(room, 1)))


def over_flips(
    backend: Backend,
    units: int,
    counts: Array | None,
    request: Request,
    width: int,
    read: Callable[[Array], Array],
    fewest: int = SHARING,
) -> Array:
    """`read` of flips (units, batch): for each unit 0 or 1, or how many of its `counts`."""
    xp, size = backend.xp, max(units, width)
    if enumerates(units, counts, request.resamples):
        blocks, batch = split_evenly(2**units, BLOCK // size)
        stacked = backend.map(
            lambda i: read(_bits(i * batch + xp.arange(batch), units)), blocks, size * batch
        )
        return joined(stacked, 2**units)

    def block(key: Key, batch: int) -> Array:
        if counts is not None:
            coins = xp.ones((units, 2), dtype=counts.dtype)
            return read(as_float(backend.multinomial(key, counts, coins, batch)[:, 0, :]))
        octets = backend.bytes(key, (-(-units // 8), 1, batch))
        flips = (octets >> xp.arange(8, dtype=xp.uint8)[:, None]) & 1
        return read(as_float(xp.reshape(flips, (-1, batch))[:units, :]))

    return in_blocks(backend, request, size, block, fewest=min(fewest, 2**23 // size))


def _bits(numbers: Array, count: int) -> Array:
    xp = backend_of(numbers).xp
    return as_float((numbers >> xp.arange(count)[:, None]) & 1)


def flipped_sums(
    table: Table, counts: Array | None, request: Request, read: Callable[[Array], Array]
) -> Array:
    """`read` of the column sums (columns, resamples) over the flipped units."""
    backend = backend_of(table.values if isinstance(table, Dense) else table.value)
    sampled = counts is None and not enumerates(table.units, counts, request.resamples)
    if sampled and isinstance(table, Dense) and table.width <= MOST_LOOKUP_COLUMNS:
        return read(_by_lookup(table, request))
    # A dense product needs a batch as wide as the table to run at full speed.
    fewest = max(SHARING, table.width) if isinstance(table, Dense) else SHARING
    return over_flips(
        backend, table.units, counts, request, table.width, lambda x: read(table.sums(x)), fewest
    )


def _by_lookup(table: Dense, request: Request) -> Array:
    """A random byte flips eight units at once, by picking one of their 256 subset sums.

    The loop is over units, so that the few tables in use stay in the nearest cache.
    """
    backend, resamples = backend_of(table.values), request.resamples
    xp = backend.xp
    blocks, octets = split_evenly(-(-table.units // 8), 2 * BLOCK // max(resamples, 256))
    rows = xp.reshape(padded(table.values, blocks * octets * 8), (table.width, blocks, octets, 8))
    subsets, offsets = _bits(xp.arange(256), 8), 256 * xp.arange(octets)[:, None]

    def looked_up(own: Array, drawn: Array) -> Array:
        sums = xp.reshape(backend.matmul(own, subsets), (table.width, -1))
        picks = xp.reshape(drawn + offsets, (-1,))
        found = (xp.reshape(xp.take(x, picks), drawn.shape) for x in xp.unstack(sums))
        return xp.stack([xp.sum(x, axis=0) for x in found])

    def fused(own: Array, drawn: Array) -> Array:
        """The same sums. Eight vector selections are quicker than one gather."""
        drawn = as_integer(drawn)
        terms = [xp.where(drawn & (1 << i) > 0, own[..., i, None], 0.0) for i in range(8)]
        return backend.matmul(xp.ones(octets), sum(terms))

    def block(index: Array) -> Array:
        drawn = backend.bytes(backend.fold(request.key, index), (octets, resamples))
        return (fused if backend.fuses else looked_up)(rows[:, index, :, :], drawn)

    return backend.accumulate(
        block, blocks, octets * max(resamples, 256) * table.width, request.mesh
    )
