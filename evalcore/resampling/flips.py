"""Sums over random halves of the units: the resampling behind paired permutation tests.

For a narrow table the halves come from a subgroup of all sign flips. Each unit gets a random code
of k bits, and flip j changes the sign of the units whose code shares an odd number of ones with
j. Those 2^k flips are a group, so the test is exact (Hemerik and Goeman 2018), and their sums are
the Walsh-Hadamard transform of the sums for each code. That costs n + 2^k k, and not n 2^k.
"""

from collections.abc import Callable
from functools import cache, reduce

import numpy as np

from evalcore.backend import Backend, backend_of
from evalcore.base.arrays import (
    as_float,
    ceil_div,
    join_blocks,
    namespace,
    pad_with_zeros,
    split_evenly,
)
from evalcore.base.types import Array, HostArray, Key
from evalcore.metrics.statistics import Dense, Table
from evalcore.resampling.plan import BLOCK, FEWEST_PER_PASS, Resampling, in_batches
from evalcore.shell.shortcuts import nonzero_columns

MOST_TRANSFORMED = 64
"""The widest table whose sums at all flips are held at once."""

MIXING_ROUNDS = 6
"""Four leave a trace of the order in periodic data. Six do as well as a shuffle."""

BITS_AT_ONCE = 5
"""The transform is a product with a small Hadamard matrix for each few bits of the codes."""


def code_bits(resamples: int) -> int:
    """The length of a code, which is also the most units whose flips are all enumerated."""
    return (resamples - 1).bit_length()


def enumerates(units: int, counts: Array | None, resamples: int) -> bool:
    """Whether all 2^units subsets are taken once each, instead of being drawn."""
    return counts is None and units <= code_bits(resamples)


def uses_subgroup(table: Table, counts: Array | None) -> bool:
    return counts is None and isinstance(table, Dense) and table.width <= MOST_TRANSFORMED


def signed_sums(table: Dense, resampling: Resampling) -> Array:
    """The column sums (columns, flips) under a subgroup of sign flips, of which the first is none.

    There are `resamples` flips, rounded up to a power of two, or all that a few units have.
    """
    bits = min(table.units, code_bits(resampling.resamples))
    by_code = table.regrouped(
        _codes(backend_of(table.values), resampling.key, table.units, bits), 2**bits
    )
    return _walsh_hadamard(by_code.values, bits)


def _codes(backend: Backend, key: Key, units: int, bits: int) -> Array:
    """Distinct while there are enough, since units with one code always flip together."""
    if units == bits:
        return 2 ** backend.xp.arange(bits)
    if units > 2**bits:
        return backend.random.integers(key, 2**bits, (units,))
    # A random mixing function, each step of which is one-to-one, so that nothing is sorted.
    codes = backend.xp.arange(units)
    salts = backend.xp.unstack(backend.random.salts(key, 2 * MIXING_ROUNDS))
    for factor, offset in zip(salts[::2], salts[1::2], strict=True):
        codes = (codes * (factor | 1) + offset) & (2**bits - 1)
        codes = codes ^ (codes >> ceil_div(bits, 2))
    return codes


@cache
def _hadamard(bits: int) -> HostArray:
    """Sylvester's matrix of order 2^bits."""
    return reduce(np.kron, [np.array([[1.0, 1.0], [1.0, -1.0]])] * bits)


def _walsh_hadamard(x: Array, bits: int) -> Array:
    """Along the last axis. Each step transforms the lowest bits, and moves them to the top."""
    xp = namespace(x)
    for done in range(0, bits, BITS_AT_ONCE):
        step = min(BITS_AT_ONCE, bits - done)
        blocks = xp.matrix_transpose(xp.reshape(x, (x.shape[0], -1, 2**step)))
        x = xp.reshape(xp.matmul(as_float(_hadamard(step), x), blocks), x.shape)
    return x


def without_zero_rows(table: Dense) -> Dense:
    """Rows of zeros change no sum. Leave out most of them, if they are many."""
    values, units = nonzero_columns(table.values)
    return table if values is table.values else Dense(pad_with_zeros(values, units))


def over_flips(
    backend: Backend,
    units: int,
    counts: Array | None,
    resampling: Resampling,
    width: int,
    read: Callable[[Array], Array],
    fewest: int = FEWEST_PER_PASS,
) -> Array:
    """Apply `read` to independent flips of shape (units, batch), and join its results.

    An entry is 1 if that unit is flipped, or for cells how many of their `counts` are.
    """
    xp = backend.xp
    size = max(units, width)
    if enumerates(units, counts, resampling.resamples):
        blocks, batch = split_evenly(2**units, BLOCK // size)
        stacked = backend.map(
            lambda i: read(_bits(i * batch + xp.arange(batch), units)), blocks, size * batch
        )
        return join_blocks(stacked, 2**units)

    def batch_of(key: Key, batch: int) -> Array:
        if counts is not None:
            coins = xp.ones((units, 2), dtype=counts.dtype)
            return read(as_float(backend.random.multinomial(key, counts, coins, batch)[:, 0, :]))
        octets = backend.random.bytes(key, (ceil_div(units, 8), 1, batch))
        flips = (octets >> xp.arange(8, dtype=xp.uint8)[:, None]) & 1
        return read(as_float(xp.reshape(flips, (-1, batch))[:units, :]))

    return in_batches(backend, resampling, size, batch_of, fewest=min(fewest, 2**23 // size))


def _bits(numbers: Array, count: int) -> Array:
    """The lowest `count` bits of each number, as a column."""
    xp = namespace(numbers)
    return as_float((numbers >> xp.arange(count)[:, None]) & 1)


def flipped_sums(
    table: Table, counts: Array | None, resampling: Resampling, read: Callable[[Array], Array]
) -> Array:
    """`read` of the column sums (columns, flips) over the flipped units."""
    backend = backend_of(table.values if isinstance(table, Dense) else table.value)
    if uses_subgroup(table, counts):
        sums = signed_sums(table.dense(), resampling)
        return read((sums[:, :1] - sums) / 2)
    # A dense product needs a batch as wide as the table to run at full speed.
    fewest = max(FEWEST_PER_PASS, table.width) if isinstance(table, Dense) else FEWEST_PER_PASS
    return over_flips(
        backend, table.units, counts, resampling, table.width, lambda x: read(table.sums(x)), fewest
    )
