"""Small array operations that the array API lacks, written once on top of it."""

from collections.abc import Callable
from math import nan
from typing import Any

from evalcore.backend import Array, backend_of


def namespace(*arrays: Array) -> Any:
    return backend_of(*arrays).xp


def as_float(x: Array, *like: Array) -> Array:
    """`x`, which may be a Python number, as a real array of its own or `like`'s backend."""
    backend = backend_of(x, *like)
    return backend.xp.astype(backend.xp.asarray(x), backend.floating, copy=False)


def as_integer(x: Array, *like: Array) -> Array:
    backend = backend_of(x, *like)
    return backend.xp.astype(backend.xp.asarray(x), backend.integer, copy=False)


def epsilon(x: Array) -> float:
    return float(namespace(x).finfo(x.dtype).eps)


def ratio(numerator: Array, denominator: Array, otherwise: Array = nan) -> Array:
    """The quotient, or `otherwise` where the denominator is zero, with no warning."""
    xp = namespace(numerator, denominator)
    zero = denominator == 0
    return xp.where(zero, otherwise, numerator / xp.where(zero, 1.0, denominator))


def clip(x: Array, low: Array, high: Array) -> Array:
    xp = namespace(x, low, high)
    return xp.minimum(xp.maximum(x, low), high)


def rounded_up(size: int) -> int:
    """At most a quarter more, so that sizes which depend on the data rarely recompile."""
    step = 1 << max(size.bit_length() - 3, 0)
    return -(-size // step) * step


def split_evenly(count: int, most: int) -> tuple[int, int]:
    """The fewest blocks of at most `most` that cover `count`, and their common length."""
    blocks = -(-count // max(most, 1))
    return blocks, -(-count // blocks)


def padded(x: Array, length: int) -> Array:
    """`x` with zeros after it along the last axis, up to `length`."""
    xp = namespace(x)
    zeros = xp.zeros((*x.shape[:-1], length - x.shape[-1]), dtype=x.dtype)
    return xp.concat([x, zeros], axis=-1)


def joined(blocks: Array, count: int) -> Array:
    """From blocks of shape (blocks, rows, batch), the first `count` columns of them all."""
    xp = namespace(blocks)
    return xp.reshape(xp.moveaxis(blocks, 0, 1), (blocks.shape[1], -1))[:, :count]


def snapped(x: Array, scale: Array) -> Array:
    """`x` with zero for what is no more than rounding error in numbers of size `scale`."""
    xp = namespace(x)
    return xp.where(xp.abs(x) <= 8 * epsilon(x) * scale, 0.0, x)


def running_count(starts: Array) -> Array:
    """Number the runs along the last axis, given where each but the first starts."""
    return namespace(starts).cumulative_sum(as_integer(starts), axis=-1, include_initial=True)


def scatter(values: Array, permutation: Array) -> Array:
    """The vector that holds `values[i]` at `permutation[i]`."""
    return backend_of(values, permutation).segment_sum(values, permutation, values.shape[0])


def factorize(x: Array) -> tuple[Array, int]:
    """Number the distinct values in order. Their count is `len(x)` when it cannot be read."""
    backend = backend_of(x)
    xp, n = backend.xp, x.shape[0]
    if backend.is_traced(x):
        order = xp.argsort(x)
        ordered = xp.take(x, order)
        return scatter(running_count(ordered[1:] != ordered[:-1]), order), n
    if not is_text(x) and xp.isdtype(x.dtype, ("bool", "integral")):
        x = as_integer(x)
        least = int(xp.min(x))
        span = int(xp.max(x)) - least + 1
        if span <= 4 * n:  # counting is quicker than sorting
            codes = running_count(backend.bincount(x - least, span) > 0)
            return xp.take(codes, x - least), int(codes[-1])
    values = xp.sort(xp.unique_values(x))
    codes = xp.searchsorted(values, x) if values.shape[0] < 1000 else xp.unique_inverse(x)[1]
    return as_integer(codes), values.shape[0]


def is_text(x: Array) -> bool:
    return getattr(x.dtype, "kind", None) == "U"


def typical(x: Array) -> Array:
    """The median of a few entries: a shift that keeps a common value, such as 0, exact."""
    few = x[:: max(1, x.shape[0] // 31)]
    return namespace(x).sort(few)[few.shape[0] // 2]


def bisect(rises_past: Callable[[Array], Array], low: Array, high: Array) -> Array:
    """The point of `[low, high]` at which `rises_past` turns from false to true."""
    backend = backend_of(low, high)
    xp = backend.xp

    def halve(bracket: tuple[Array, Array]) -> tuple[Array, Array]:
        middle = (bracket[0] + bracket[1]) / 2
        past = rises_past(middle)
        return xp.where(past, bracket[0], middle), xp.where(past, middle, bracket[1])

    low, high = backend.loop(halve, 46, tuple(xp.broadcast_arrays(low, high)))
    return (low + high) / 2
