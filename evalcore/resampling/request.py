"""A request for resamples, and how it is cut into blocks and rounds."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from evalcore.arrays import joined, split_evenly
from evalcore.backend import Array, Backend, Key, Record, backend_of, static
from evalcore.inputs.door import Door
from evalcore.resampling.draws import BLOCK, Scheme

SHARING = 16
"""The fewest resamples that share one pass over a sparse table: a few vector registers wide."""

ROUND = 3 * 10**9
"""About how many nanoseconds a compiled program may run before Ctrl-C gets its turn."""


class Request(Record):
    key: Key
    resamples: int = static()
    scheme: Scheme = static(default="efron")
    mesh: Any = static(default=None)


def at_home(door: Door, request: Request) -> Request:
    """For draws that cost one pass, and so gain nothing from leaving the host."""
    if door.home is door.engine:
        return request
    seed = int(door.engine.compile(_seed_of)(request.key))
    return replace(request, key=door.home.key(seed), mesh=None)


def _seed_of(key: Key) -> Array:
    return backend_of(key).integers(key, 2**31 - 1, ())


def in_rounds(
    door: Door, program: Callable[[Request], Array], request: Request, cost: float
) -> Array:
    """What `program` draws, at home, where a resample takes about `cost` nanoseconds on a CPU.

    Nothing can interrupt a compiled program, so a long one runs in rounds of a few seconds.
    """
    rounds, each = split_evenly(request.resamples, max(int(ROUND / (cost + 1)), SHARING))
    if rounds == 1 or not cost or door.traced or not door.engine.fuses:
        return door.fetch(program(request))
    parts = []
    for index in range(rounds):
        key = door.engine.fold(request.key, index)
        parts.append(np.asarray(program(replace(request, key=key, resamples=each))))
    return door.fetch(np.concatenate(parts, axis=1)[:, : request.resamples])


def in_blocks(
    backend: Backend,
    request: Request,
    size: int,
    block: Callable[[Key, int], Array],
    fewest: int = 1,
) -> Array:
    """Join `block(key, batch)`, of shape (outputs, batch), where one resample holds `size`."""
    blocks, batch = split_evenly(request.resamples, max(fewest, BLOCK // size))
    return joined_blocks(backend, request, blocks, size * batch, lambda key: block(key, batch))


def joined_blocks(
    backend: Backend, request: Request, blocks: int, size: int, block: Callable[[Key], Array]
) -> Array:
    stacked = backend.map(lambda i: block(backend.fold(request.key, i)), blocks, size, request.mesh)
    return joined(stacked, request.resamples)
