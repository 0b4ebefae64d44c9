"""Labels and ids of any kind as 0, 1, ..., in their sorted order."""

from contextlib import suppress
from typing import Any

import numpy as np

from evalcore.arrays import as_integer, is_text, running_count, scatter
from evalcore.backend import Array, backend_of

FEWEST_TO_HASH = 2000
FEW_CODES = 16


def tally(codes: Array, count: int) -> Array:
    """How often each code below `count` occurs; −1 is not counted."""
    backend = backend_of(codes)
    xp = backend.xp
    if count > FEW_CODES or codes.shape[0] < FEWEST_TO_HASH:
        return backend.bincount(as_integer(codes) + 1, count + 1)[1:]
    # For a few codes, comparing beats scattering.
    return as_integer(xp.stack([xp.count_nonzero(codes == i) for i in range(count)]))


def factorize(x: Array) -> tuple[Array, int]:
    """Number the distinct values in order. Their count is `len(x)` when it cannot be read."""
    backend = backend_of(x)
    xp, n = backend.xp, x.shape[0]
    if n == 0:
        return xp.zeros(0, dtype=backend.integer), 0
    if isinstance(x, np.ndarray) and x.dtype.kind == "O":
        return _by_dictionary(x.tolist())
    if not backend.is_traced(x) and not is_text(x) and xp.isdtype(x.dtype, ("bool", "integral")):
        x = as_integer(x)
        least = int(xp.min(x))
        span = int(xp.max(x)) - least + 1
        if span <= 4 * n:  # counting is quicker than sorting
            x = x - least if least else x
            codes = running_count(backend.bincount(x, span) > 0)
            return x if int(codes[-1]) == span else xp.take(codes, x), int(codes[-1])
    if isinstance(x, np.ndarray) and n >= FEWEST_TO_HASH:
        return _by_hashing(x)
    codes = _by_sorting(x)
    return codes, n if backend.is_traced(x) else int(xp.max(codes)) + 1


def _by_dictionary(items: list[Any]) -> tuple[Array, int]:
    """For Python objects. Those that have no order are numbered as they first occur."""
    distinct = list(dict.fromkeys(items))
    with suppress(TypeError):
        distinct = sorted(distinct)
    codes = {item: code for code, item in enumerate(distinct)}
    return np.fromiter(map(codes.__getitem__, items), np.int64, len(items)), len(codes)


def _by_sorting(x: Array) -> Array:
    xp = backend_of(x).xp
    order = xp.argsort(x, stable=False)
    ordered = xp.take(x, order)
    return scatter(running_count(ordered[1:] != ordered[:-1]), order)


def _by_hashing(x: Array) -> tuple[Array, int]:
    """Sort one row for each hash, and the few that differ from the row with their hash."""
    n, bits = len(x), min(len(x).bit_length() + 1, 22)
    words = np.ascontiguousarray(x, np.float64 if x.itemsize < 4 else None).view(np.uint32)
    words = words.reshape(n, -1)
    factors = np.random.default_rng(0).integers(2**32, size=words.shape[1], dtype=np.uint32) | 1
    slots = (np.einsum("ij,j->i", words, factors) >> (32 - bits)).astype(np.intp)
    rows, owner = np.arange(n), np.empty(2**bits, np.intp)
    owner[slots] = rows
    leader = owner.take(slots)
    leader = np.where(x.take(leader) == x, leader, rows)
    (leaders,) = np.nonzero(leader == rows)
    rows[leaders] = codes = _by_sorting(x.take(leaders))
    return rows.take(leader), int(codes.max()) + 1
