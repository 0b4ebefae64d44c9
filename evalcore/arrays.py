"""Small array operations that the array API lacks, written once on top of it."""

from collections.abc import Callable
from math import nan
from typing import Any

import numpy as np

from evalcore.backend import Array, backend_of


def namespace(*arrays: Array) -> Any:
    return backend_of(*arrays).xp


def as_float(x: Array, *like: Array) -> Array:
    """`x`, which may be a Python number, as a real array of its own or `like`'s backend."""
    if type(x) is np.ndarray and not like:
        return x.astype(np.float64, copy=False)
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
    if isinstance(denominator, np.ndarray) and isinstance(otherwise, float) and denominator.all():
        return numerator / denominator
    zero = denominator == 0
    return xp.where(zero, otherwise, numerator / xp.where(zero, 1.0, denominator))


def clip(x: Array, low: Array, high: Array) -> Array:
    xp = namespace(x, low, high)
    return xp.minimum(xp.maximum(x, low), high)


def rounded_up(size: int, digits: int = 3) -> int:
    """To so many binary digits, so that sizes which depend on the data rarely recompile."""
    step = 1 << max(size.bit_length() - digits, 0)
    return -(-size // step) * step


def rounded_down(size: int) -> int:
    """The least of the sizes that round up alike."""
    return rounded_up(size) - (1 << max((size - 1).bit_length() - 3, 0)) + 1


def split_evenly(count: int, most: int) -> tuple[int, int]:
    """The fewest blocks of at most `most` that cover `count`, and their common length."""
    blocks = -(-count // max(most, 1))
    return blocks, -(-count // blocks)


def padded(x: Array, length: int) -> Array:
    """`x` with zeros after it along the last axis, up to `length`."""
    xp = namespace(x)
    zeros = xp.zeros((*x.shape[:-1], length - x.shape[-1]), dtype=x.dtype)
    return xp.concat([x, zeros], axis=-1)


def extended(x: Array, length: int) -> Array:
    """`x` with its last entry repeated along the last axis, up to `length`."""
    xp = namespace(x)
    return xp.concat(
        [x, xp.broadcast_to(x[..., -1:], (*x.shape[:-1], length - x.shape[-1]))], axis=-1
    )


def joined(blocks: Array, count: int) -> Array:
    """From blocks of shape (blocks, rows, batch), the first `count` columns of them all."""
    xp = namespace(blocks)
    return xp.reshape(xp.moveaxis(blocks, 0, 1), (blocks.shape[1], -1))[:, :count]


def snapped(x: Array, scale: Array) -> Array:
    """`x` with zero for what is no more than rounding error in numbers of size `scale`."""
    xp = namespace(x)
    return xp.where(xp.abs(x) <= 8 * epsilon(x) * scale, 0.0, x)


def rounded_outwards(low: Array, high: Array) -> tuple[Array, Array]:
    """The narrowest float32 interval that holds one in float64."""
    ends = np.asarray([low, high])
    with np.errstate(over="ignore"):
        lower, upper = nearest = ends.astype(np.float32)
    below, above = (np.nextafter(nearest[i], side) for i, side in enumerate((-np.inf, np.inf)))
    return np.where(lower > ends[0], below, lower), np.where(upper < ends[1], above, upper)


def running_count(starts: Array) -> Array:
    """Number the runs along the last axis, given where each but the first starts."""
    return namespace(starts).cumulative_sum(as_integer(starts), axis=-1, include_initial=True)


def scatter(values: Array, permutation: Array) -> Array:
    """The vector that holds `values[i]` at `permutation[i]`."""
    return backend_of(values, permutation).segment_sum(values, permutation, values.shape[0])


def is_text(x: Array) -> bool:
    """Whether a converted array holds text: padded to one length, or as Python objects."""
    return getattr(x.dtype, "kind", None) in ("U", "O")


def typical(x: Array) -> Array:
    """The median of a few entries of each row: a shift that keeps a common value exact."""
    few = namespace(x).sort(x[..., :: max(1, x.shape[-1] // 31)])
    middle = few[..., few.shape[-1] // 2]
    return middle if x.ndim == 1 else middle[..., None]


def bisect(rises_past: Callable[[Array], Array], low: Array, high: Array) -> Array:
    """The point of `[low, high]` at which `rises_past` turns from false to true.

    It is asked about 15 points at once, along a new first axis.
    """
    backend = backend_of(low, high)
    xp = backend.xp

    low, high = xp.broadcast_arrays(low, high)
    shares = xp.reshape(as_float(xp.arange(1, 16)) / 16, (-1,) + (1,) * low.ndim)

    def narrow(bracket: tuple[Array, Array]) -> tuple[Array, Array]:
        start, span = bracket
        before = as_float(xp.count_nonzero(~rises_past(start + shares * span), axis=0))
        return start + before / 16 * span, span / 16

    start, span = backend.loop(narrow, 12, (low, high - low))
    return start + span / 2
