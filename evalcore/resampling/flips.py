"""Sums over random halves of the units: the resampling behind paired permutation tests.

For a narrow table the halves come from a subgroup of all sign flips. Each unit gets a random code
of k bits, and flip j changes the sign of the units whose code shares an odd number of ones with
j. Those 2^k flips are a group, so the test is exact (Hemerik and Goeman 2018), and their sums are
the Walsh-Hadamard transform of the sums for each code. That costs n + 2^k k, and not n 2^k.
"""

from collections.abc import Callable
from functools import cache, reduce

import numpy as np

from evalcore.arrays import as_float, joined, padded, rounded_up, split_evenly
from evalcore.backend import Array, Backend, Key, backend_of
from evalcore.metrics.table import Dense, Table
from evalcore.resampling.draws import BLOCK
from evalcore.resampling.request import SHARING, Request, in_blocks

MOST_TRANSFORMED = 64
"""The widest table whose sums at all flips are held at once."""

BITS_AT_ONCE = 5
"""The transform is a product with a small Hadamard matrix for each few bits of the codes."""


def _code_bits(resamples: int) -> int:
    return (resamples - 1).bit_length()


def enumerates(units: int, counts: Array | None, resamples: int) -> bool:
    """Whether all 2^units subsets are taken once each, instead of being drawn."""
    return counts is None and units <= _code_bits(resamples)


def uses_subgroup(table: Table, counts: Array | None) -> bool:
    return counts is None and isinstance(table, Dense) and table.width <= MOST_TRANSFORMED


def signed_sums(table: Dense, request: Request) -> Array:
    """The column sums (columns, flips) under a subgroup of sign flips, of which the first is none.

    There are `resamples` flips, rounded up to a power of two, or all that a few units have.
    """
    backend = backend_of(table.values)
    bits = min(table.units, _code_bits(request.resamples))
    if table.units == bits:
        codes = 2 ** backend.xp.arange(bits)
    elif table.units <= 2**bits:  # units with one code always flip together
        codes = backend.permutations(request.key, 1, 2**bits)[0, : table.units]
    else:
        codes = backend.integers(request.key, 2**bits, (table.units,))
    return _walsh_hadamard(table.regrouped(codes, 2**bits).values, bits)


@cache
def _hadamard(bits: int) -> Array:
    return reduce(np.kron, [np.array([[1.0, 1.0], [1.0, -1.0]])] * bits)


def _walsh_hadamard(x: Array, bits: int) -> Array:
    """Along the last axis. Each step transforms the lowest bits, and moves them to the top."""
    backend = backend_of(x)
    xp = backend.xp
    for done in range(0, bits, BITS_AT_ONCE):
        step = min(BITS_AT_ONCE, bits - done)
        blocks = xp.matrix_transpose(xp.reshape(x, (x.shape[0], -1, 2**step)))
        x = xp.reshape(backend.matmul(as_float(backend.asarray(_hadamard(step))), blocks), x.shape)
    return x


def without_zero_rows(table: Dense) -> Dense:
    """Rows of zeros change no sum. Leave out most of them, if they are many and can be seen."""
    backend = backend_of(table.values)
    if backend.is_traced(table.values):
        return table
    xp = backend.xp
    moves = xp.any(table.values != 0, axis=0)
    count = int(xp.count_nonzero(moves))
    room = count if count < 32 else rounded_up(count)
    if room >= table.units:
        return table
    return Dense(padded(xp.take(table.values, xp.nonzero(moves)[0], axis=1), max(room, 1)))


def over_flips(
    backend: Backend,
    units: int,
    counts: Array | None,
    request: Request,
    width: int,
    read: Callable[[Array], Array],
    fewest: int = SHARING,
) -> Array:
    """`read` of independent flips (units, batch): for each unit 0 or 1, or so many of `counts`."""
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
    """`read` of the column sums (columns, flips) over the flipped units."""
    backend = backend_of(table.values if isinstance(table, Dense) else table.value)
    if uses_subgroup(table, counts):
        sums = signed_sums(table.dense(), request)
        return read((sums[:, :1] - sums) / 2)
    # A dense product needs a batch as wide as the table to run at full speed.
    fewest = max(SHARING, table.width) if isinstance(table, Dense) else SHARING
    return over_flips(
        backend, table.units, counts, request, table.width, lambda x: read(table.sums(x)), fewest
    )
