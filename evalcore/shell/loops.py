"""Loops that are Python's own on the host, and have one body of fixed shapes in a program."""

import sys
from collections.abc import Callable, Iterator
from itertools import accumulate, pairwise
from typing import TypeVar

import numpy as np

from evalcore.backend import backend_of
from evalcore.base.arrays import namespace
from evalcore.base.types import Array, HostArray
from evalcore.shell.programs import pack
from evalcore.shell.shortcuts import is_readable

T = TypeVar("T")


def one_by_one(function: Callable[[Array], Array], count: int, like: Array) -> Array:
    """Stack `function(i)`, with no two calls side by side, since each may run a user's learner."""
    backend = backend_of(like)
    if is_readable(like):
        return backend.xp.stack([function(backend.xp.asarray(i)) for i in range(count)])
    return backend.map(function, count, sys.maxsize)


def each_run(
    function: Callable[[Array, Array, Array | None], Array], lengths: HostArray, like: Array
) -> Array:
    """Stack `function(number, positions, present)` for consecutive runs of these `lengths`.

    In a program all runs are as long as the longest, and `present` says which positions are theirs.
    """
    backend = backend_of(like)
    xp = backend.xp
    edges = [*accumulate(lengths.tolist(), initial=0)]
    if is_readable(like):
        runs: Iterator[tuple[int, tuple[int, int]]] = enumerate(pairwise(edges))
        return xp.stack([function(xp.asarray(i), xp.arange(*run), None) for i, run in runs])
    longest = int(lengths.max())

    def of_run(number: Array) -> Array:
        positions = xp.asarray(edges)[number] + xp.arange(longest)
        stop = xp.asarray(edges)[number + 1]
        present = positions < stop if np.ptp(lengths) else None
        return function(number, xp.minimum(positions, stop - 1), present)

    return backend.map(of_run, len(lengths), longest)


def each_record(
    build: Callable[[Array], T], count: int, like: Array
) -> tuple[T, Callable[[Callable[[T], Array]], Array]]:
    """Build records of one structure, once each.

    Returns:
        The first, and a function that stacks what its argument makes of each of them.
    """
    backend = backend_of(like)
    xp = backend.xp
    if is_readable(like):
        records = [build(xp.asarray(i)) for i in range(count)]
        return records[0], lambda read: xp.stack([read(record) for record in records])
    size = like.size // count
    stacked = pack(backend.map(build, count, size))

    def record_at(index: Array | int) -> T:
        record: T = stacked.unpack([x[index, ...] for x in stacked.arrays])
        return record

    return record_at(0), lambda read: backend.map(lambda i: read(record_at(i)), count, size)


def segment_min(values: Array, ids: Array, count: int, empty: int) -> Array:
    """The least of the integer `values` in each of `count` segments, and at most `empty`."""
    least = namespace(values, ids).full(count, empty, dtype=values.dtype)
    if isinstance(least, np.ndarray):
        np.minimum.at(least, ids, values)
        return least
    scattered: Array = least.at[ids].min(values)  # type: ignore[attr-defined]
    return scattered
