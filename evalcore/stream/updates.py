"""How batches and other states enter a stream."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from evalcore.base.arrays import as_integer, namespace
from evalcore.base.types import Array, ArrayLike
from evalcore.inputs.codings import NO, require_layout
from evalcore.inputs.units import AllMaskedError, DesignArguments
from evalcore.metrics.arguments import flattened
from evalcore.metrics.metric import ModelData
from evalcore.metrics.rows import encode
from evalcore.shell.checks import all_passed, enforce
from evalcore.shell.placement import as_one_program, place_batch
from evalcore.stream.batch import Batch
from evalcore.stream.buffer import Buffer
from evalcore.stream.confidence_sequence import ConfidenceSequence
from evalcore.stream.state import Names, State, flags_of, require_alike


def update(
    state: State[Names],
    *data: ModelData,
    mask: ArrayLike | None = None,
    axis_name: Hashable | None = None,
) -> State[Names]:
    """Add one batch to a stream.

    Args:
        state: The stream so far, which is not changed.
        *data: The metric's arrays for this batch.
        mask: False for padding, which may hold anything. It may cover token axes.
        axis_name: Inside `shard_map`, the axis over which the batch is split. The state must
            be replicated, and stays so. Never sum states over devices yourself.

    Returns:
        The new state.

    Raises:
        ValueError: If the batch has a bad value, or the stream is over its capacity. Under `jit`
            the state remembers that, and reading it raises or gives NaN.
        TypeError: If the metric takes other arrays.

    Example:
        >>> from evalcore import stream
        >>> state = update(stream.init("mean", backend="numpy"), [1.0, 3.0, 9.0], mask=[1, 1, 0])
        >>> float(stream.estimate(state).value)
        2.0
    """
    has_buffer = any(isinstance(part, Buffer) for part in state.parts)
    if axis_name is None and not has_buffer:  # whose overflow has to raise at once
        arrays = data if mask is None else (*data, mask)
        program = as_one_program(_updated, state.status, arrays)
        if program is not None:
            # If the program meets a bad value, the long way names it.
            updated = program(state, data, mask, None)
            is_spoiled, facts = flags_of(np.asarray(updated.status))
            if not is_spoiled and (facts.many_classes or not facts.matrix):
                return updated
    return _updated(state, data, mask, axis_name)


def _updated(
    state: State[Names], data: Sequence[object], mask: ArrayLike | None, axis_name: Hashable | None
) -> State[Names]:
    placement = place_batch(state.status, *flattened(data), mask, *state.leaves)
    status = state.status
    parts = []
    for part in state.parts:
        models = 2 if isinstance(part, ConfidenceSequence) and part.paired else 1
        try:
            rows, unread = placement.enforce(
                encode(placement, part.metric, data, DesignArguments(mask), models)
            )
        except AllMaskedError:
            parts.append(part)
            continue
        batch = Batch(rows, axis_name)
        parts.append(part.updated(batch))
        status = _with_flags(status, batch, unread)
    return replace(state, status=status, parts=tuple(parts))


def _with_flags(status: Array, batch: Batch, unread: Sequence[Array]) -> Array:
    """`status`, with whether an `unread` check of the batch failed, and with its labels' facts."""
    xp = namespace(status, batch.rows.design.n)
    facts = batch.rows.facts
    shown = (~xp.asarray(all_passed(unread)) if unread else NO, *facts)
    if any(flag is not NO for flag in shown):
        flags = batch.summed(as_integer(xp.stack([xp.asarray(flag) for flag in shown]))) > 0
        status = status | (xp.arange(2) * xp.sum(as_integer(flags) << xp.arange(len(shown))))
    if facts.matrix is not NO:
        # Outside `jit` this need not wait for the end. Inside, the status has it.
        enforce(require_layout(flags_of(status)[1]))
    return status


def merge(state: State[Names], *others: State[Names]) -> State[Names]:
    """Combine streams that have no rows in common.

    Args:
        state: One stream.
        *others: More streams of the same metrics.

    Returns:
        The state of all of their rows.

    Raises:
        ValueError: If their metrics differ, or their rows exceed the first one's capacity.

    Example:
        >>> from evalcore import stream
        >>> empty = stream.init("mean", backend="numpy")
        >>> halves = [update(empty, rows) for rows in ([1.0, 2.0], [3.0, 6.0])]
        >>> float(stream.estimate(merge(*halves)).value)
        3.0
    """
    for other in others:
        require_alike(state, other)
        pairs: list[Any] = list(zip(state.parts, other.parts, strict=True))
        parts = tuple(a.merged(b) for a, b in pairs)
        state = replace(state, status=state.status | other.status, parts=parts)
    return state
