"""Long vectors in pieces that stay in a core's cache, which is NumPy's substitute for fusion."""

from collections.abc import Callable
from typing import Any

import numpy as np

from evalcore.arrays import as_float, ratio
from evalcore.backend import Array, backend_of

CHUNK = 2**15
"""So many numbers, and a few temporaries of their size, fit a core's cache."""


def _pieces(arrays: tuple[Array, ...]) -> list[slice]:
    """None unless cutting would pay."""
    if not all(isinstance(x, np.ndarray) for x in arrays) or arrays[0].size <= 4 * CHUNK:
        return []
    length = arrays[0].shape[-1]
    step = max(CHUNK * length // arrays[0].size, CHUNK // 8)
    return [slice(at, at + step) for at in range(0, length, step)] if length > step else []


def chunked_sum(total: Callable[..., Array], *arrays: Array) -> Array:
    """`total(*arrays)`, for a function that adds up over their last axis."""
    pieces = _pieces(arrays)
    if not pieces:
        return total(*arrays)
    return backend_of().accumulate(
        lambda i: total(*(x[..., pieces[i]] for x in arrays)), len(pieces), CHUNK
    )


def chunked(function: Callable[..., tuple[Array, ...]], *arrays: Array) -> Any:
    """`function(*arrays)`, for one that gives real arrays and is elementwise in the last axis."""
    pieces, outputs = _pieces(arrays), list[Array]()
    if not pieces:
        return function(*arrays)

    def fill(i: int) -> int:
        parts = function(*(x[..., pieces[i]] for x in arrays))
        if i == 0:
            outputs.extend(np.empty((*x.shape[:-1], arrays[0].shape[-1])) for x in parts)
        for output, part in zip(outputs, parts, strict=True):
            output[..., pieces[i]] = part
        return 0

    fill(0)
    backend_of().accumulate(lambda i: fill(i + 1), len(pieces) - 1, CHUNK)
    return tuple(outputs)


def spread_and_skew(
    x: Array, copies: Array | None = None, centre: Array = None, skew: bool = True
) -> tuple[Array, Array]:
    """Each row's root sum of squares about `centre`, and its sum of cubes in that unit."""
    spread, *higher = power_sums(x, copies, centre, 2 + skew)
    return spread, higher[0] if skew else spread


def power_sums(x: Array, copies: Array | None, centre: Array, highest: int) -> list[Array]:
    """Each row's root sum of squares about `centre`, then its higher powers' sums in that unit."""
    backend, counts = backend_of(x), () if copies is None else (as_float(copies),)
    xp = backend.xp

    def dot(a: Array, b: Array) -> Array:
        # A sum is taken pairwise, which float32 needs.
        return np.vecdot(a, b) if isinstance(a, np.ndarray) else xp.sum(a * b, axis=-1)

    def powers(part: Array, times: Array = None) -> Array:
        part = part if centre is None else part - centre
        counted = part if times is None else part * times
        sums = [dot(counted, part)]
        if highest > 2:
            squares = part * part
            sums.append(dot(counted, squares))
        if highest > 3:
            sums.append(dot(squares if times is None else squares * times, squares))
        return xp.stack(sums)

    if isinstance(x, np.ndarray):
        with np.errstate(all="ignore"):
            squares, *higher = chunked_sum(powers, x, *counts)
        if xp.all((squares > 1e-140) & (squares < 1e140)):
            return [squares**0.5, *(y / squares ** (k / 2) for k, y in enumerate(higher, 3))]
    # Unscaled, the powers may overflow or vanish.
    x, centre = x if centre is None else x - centre, None
    largest = xp.max(xp.abs(x), axis=-1)
    scaled = x / xp.where(largest > 0, largest, 1.0)[..., None]
    squares, *higher = xp.unstack(powers(scaled, *counts))
    standardized = (ratio(y, squares ** (k / 2), 0.0) for k, y in enumerate(higher, 3))
    return [largest * xp.sqrt(squares), *standardized]
