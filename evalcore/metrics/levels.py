"""Sorted entries in levels of equal rank, and sums over levels (classes, levels, batch)."""

from collections.abc import Callable
from typing import NamedTuple

from evalcore.arrays import (
    as_float,
    namespace,
    rounded_up,
    scatter,
)
from evalcore.backend import Array, backend_of

STRIDE = 16


class Level(NamedTuple):
    """The weight of each class in a level, and in all levels up to and including it."""

    negatives: Array
    positives: Array
    tied: Array
    below: Array
    found: Callable[[], Array]


def room_for(levels: Array, most_per_entry: float = 1) -> int:
    """How many levels to make columns for, given each sorted entry's level."""
    backend = backend_of(levels)
    if backend.is_traced(levels):
        room = int(levels.shape[-1] * most_per_entry) + 2
    else:
        room = rounded_up(int(backend.xp.max(levels[..., -1])) + 1)
    return -(-room // STRIDE) * STRIDE


def sum_rows_by(values: Array, ids: Array, count: int) -> Array:
    """A segment sum of each row of a matrix, by that row's own ids."""
    backend, rows = backend_of(values), values.shape[0]
    xp = backend.xp
    flat = xp.reshape(ids + count * xp.arange(rows)[:, None], (-1,))
    sums = backend.segment_sum(xp.reshape(values, (-1,)), flat, rows * count)
    return xp.reshape(sums, (rows, count))


def midranks(x: Array) -> Array:
    """The ranks of a vector, from 1, with ties sharing their mean rank."""
    xp = namespace(x)
    order = xp.argsort(x, stable=False)
    ordered = xp.take(x, order)
    ends = [xp.searchsorted(ordered, ordered, side=side) for side in ("left", "right")]
    return scatter(as_float(ends[0] + ends[1] + 1) / 2, order)


def total_of(x: Array) -> Array:
    xp, (classes, levels, batch) = namespace(x), x.shape
    if batch > 1 and levels % STRIDE == 0:  # long inner loops, where a batch alone is short
        x = xp.sum(xp.reshape(x, (classes, -1, STRIDE * batch)), axis=1)
    return xp.sum(xp.reshape(x, (classes, -1, batch)), axis=1, keepdims=True)


def up_to(x: Array) -> Array:
    """The cumulative sum over levels. Within short runs, a matrix product does it quicker."""
    backend, (classes, levels, batch) = backend_of(x), x.shape
    xp = backend.xp
    if batch == 1 or levels % STRIDE:
        return xp.cumulative_sum(x, axis=1)
    runs = xp.reshape(x, (classes, -1, STRIDE, batch))
    within = backend.matmul(xp.tril(xp.ones((STRIDE, STRIDE))), runs)
    before = xp.cumulative_sum(within[:, :-1, -1:, :], axis=1, include_initial=True)
    return xp.reshape(within + before, x.shape)


def from_on(x: Array) -> Array:
    """The cumulative sum from each level to the last."""
    xp = namespace(x)
    return xp.flip(up_to(xp.flip(x, axis=1)), axis=1)
