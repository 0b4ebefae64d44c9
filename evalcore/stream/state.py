"""A stream's state, and how it starts."""

from collections.abc import Mapping
from math import isfinite
from typing import Any, Generic, TypeAlias, TypeVar, overload

import numpy as np

from evalcore import metrics
from evalcore.base.checks import Check, Checked
from evalcore.base.records import Record, static
from evalcore.base.types import Array, BackendName, Namespace
from evalcore.inputs.codings import require_one_reading
from evalcore.inputs.options import alpha_of, check_count, check_flags
from evalcore.metrics import Metric, MetricLike, SeveralMetrics
from evalcore.metrics.metric import RunningSums
from evalcore.shell.placement import namespace_named
from evalcore.shell.shortcuts import has_values
from evalcore.shell.streams import map_arrays
from evalcore.stream import status
from evalcore.stream.buckets import Buckets
from evalcore.stream.buffer import Buffer
from evalcore.stream.confidence_sequence import ConfidenceSequence
from evalcore.stream.flax import register_with_flax
from evalcore.stream.keywords import Slices, SlicesLike, declare_slices

Accumulator: TypeAlias = Buckets | Buffer | ConfidenceSequence

Names = TypeVar("Names", None, tuple[str, ...])


class State(Record, Generic[Names]):
    """What a stream has seen. It is a pytree whose shapes and dtypes never change.

    Its leaves, in order, are the checkpoint format.

    Attributes:
        status: The format's version, the flags that batches have set, and the `fingerprint` of
            the stream that these arrays came from.
        parts: What is kept for each metric.
        names: The metrics' names if there are several, and else None.
        keys: The name of each of the `parts`. Those of a dict are sorted.
        slices: The slices' names, if there are any.
        backend: Where batches that are on a device are computed.
        fingerprint: A hash of the metrics' names and options, and of the slices.
    """

    status: Array
    parts: tuple[Accumulator, ...]
    names: Names = static()
    keys: tuple[str, ...] = static()
    slices: Slices = static()
    backend: str = static()
    fingerprint: int = static()

    def __post_init__(self) -> None:
        register_with_flax(State)

    def __repr__(self) -> str:
        first = self.parts[0]
        facts = [", ".join(self.names or self.keys)]
        if isinstance(first, ConfidenceSequence):
            facts.append("anytime, paired" if first.paired else "anytime")
        if has_values(self.status) and hasattr(self.status, "__array__"):
            if self.status.ndim > 1:
                facts.append(f"stacked to {self.status.shape[:-1]}")
            elif int(self.status[-1]) != self.fingerprint:
                facts.append("with the arrays of another stream")
            else:
                facts.append(f"{int(map_arrays(np.asarray, first).count):,} rows")
                facts += [f"capacity {x.capacity:,}" for x in self.parts if isinstance(x, Buffer)][
                    :1
                ]
                facts += ["a bad value"] * bool(status.flags_of(self.status)[0].spoiled)
        facts += [f"{len(self.slices)} slices"] * bool(self.slices)
        return f"State({'; '.join(facts)})"


AnyState: TypeAlias = State[Any]


def _started(
    parts: Mapping[str, Accumulator],
    names: Names,
    slices: Slices,
    backend: str,
    keyed: bool = False,
) -> State[Names]:
    """The empty state. If it is `keyed`, the keys are the user's own, and so part of what it is."""
    description = [[part.description for part in parts.values()], [*parts] * keyed, slices]
    fingerprint = status.fingerprint_of(description)
    fresh = status.fresh_status(namespace_named(backend), fingerprint)
    return State(fresh, tuple(parts.values()), names, tuple(parts), slices, backend, fingerprint)


# Text is a sequence too, but the first overload takes it.
@overload
def init(  # type: ignore[overload-overlap]
    metric: MetricLike,
    *,
    slices: SlicesLike = ...,
    capacity: int | None = ...,
    columns: int | None = ...,
    backend: BackendName = ...,
) -> State[None]: ...
@overload
def init(
    metric: SeveralMetrics,
    *,
    slices: SlicesLike = ...,
    capacity: int | None = ...,
    columns: int | None = ...,
    backend: BackendName = ...,
) -> State[tuple[str, ...]]: ...
def init(
    metric: MetricLike | SeveralMetrics,
    *,
    slices: SlicesLike = None,
    capacity: int | None = None,
    columns: int | None = None,
    backend: BackendName = "jax",
) -> State[None] | State[tuple[str, ...]]:
    """Start a stream.

    Args:
        metric: One metric, or a list or dict of metrics of the same arrays.
        slices: How many slices `by=` will sort the rows into, or a list of their names.
        capacity: For `roc_auc`, `average_precision` and `median`, the most rows it will hold.
        columns: For `layout="outputs"`, how many outputs there are. For a `from_sums` metric
            that does not say so itself, how many columns it sums.
        backend: "jax" or "numpy". Either computes NumPy and PyTorch batches on the host, in
            float64; "numpy" fetches JAX's batches too, and never imports JAX.

    Returns:
        An empty state, for `update`.

    Raises:
        ValueError: If a metric needs its `classes` declared, or two have the same name.
        TypeError: If a metric cannot be streamed, or needs `capacity` or `columns`.

    Example:
        >>> init(["accuracy", "f1"], backend="numpy").names
        ('accuracy', 'f1')
    """
    named = metrics.named(metric)
    xp = namespace_named(backend)
    declared = declare_slices(slices)
    keyed = isinstance(metric, Mapping)
    keys = sorted(named) if keyed else named
    parts = {key: _empty(xp, named[key], len(declared), capacity, columns) for key in keys}
    if metrics.are_several(metric):
        return _started(parts, tuple(named), declared, backend, keyed)
    return _started(parts, None, declared, backend)


def _empty(
    xp: Namespace, metric: Metric, slices: int, capacity: int | None, columns: int | None
) -> Accumulator:
    if metric.function is not None:
        raise TypeError("a plain function cannot be streamed; see ec.metrics.from_sums")
    if metric.stream is None:
        raise TypeError(f"{metric.name} cannot be streamed, as its Metric has no stream=")
    layout = metric.stream(metric, columns)
    if isinstance(layout, RunningSums):
        return Buckets.empty(xp, layout, slices)
    name = f"capacity, which a stream of {metric.name} needs,"
    return Buffer.empty(xp, layout, check_count(capacity, name, most=2**31 - 1))


def anytime(
    metric: MetricLike, *, paired: bool = False, level: float = 0.95, backend: BackendName = "jax"
) -> State[None]:
    """Start a stream whose interval holds however often you look, so that you can stop early.

    The rows must come in random order.

    Args:
        metric: A mean of bounded values, such as "accuracy", "brier" or
            `ec.metrics.mean(bounds=...)`.
        paired: `update` takes A's and B's arrays, and the interval is for A − B.
        level: The confidence level, for all looks together.
        backend: "jax" or "numpy".

    Returns:
        An empty state, for `update`.

    Raises:
        ValueError: If the metric is not a mean of bounded values.
        TypeError: If an option has the wrong type.

    Example:
        >>> from evalcore import stream
        >>> state = stream.update(anytime("accuracy", backend="numpy"), [1] * 100, [1] * 100)
        >>> stream.estimate(state).method
        'confidence_sequence'

    References:
        Waudby-Smith and Ramdas (2024), Estimating means of bounded random variables by betting,
            Journal of the Royal Statistical Society B 86.
    """
    alpha_of(level)
    check_flags(paired=paired)
    definition = metrics.get(metric)
    xp = namespace_named(backend)
    low, high = definition.bounds
    if not definition.averages_rows or not isfinite(high - low):
        raise ValueError(
            f"{definition.name} is not a mean of bounded values; see ec.metrics.mean(bounds=...)"
        )
    bounds = (low - high, high - low) if paired else (low, high)
    sequence = ConfidenceSequence(xp.zeros((2, 6)), definition, bounds, level, paired)
    return _started({definition.name: sequence}, None, (), backend)


def require_alike(*states: AnyState) -> None:
    """Refuse what is not a state, and states that were started with different metrics."""
    for state in states:
        if not isinstance(state, State):
            raise TypeError(f"expected a stream's state, got {type(state).__name__}")
    for state in states[1:]:
        held, first = ([part.metric for part in x.parts] for x in (state, states[0]))
        if state.fingerprint != states[0].fingerprint or held != first:
            raise ValueError(
                "the states must come from init calls with the same metrics and slices"
            )


def require_sound(state: AnyState) -> Checked[None]:
    """What has to hold of a state that is read."""
    yield from status.require_own(state.status, state.fingerprint)
    for part in state.parts:
        if isinstance(part, Buffer):
            yield part.has_room_for(part.count)
    flags, facts = status.flags_of(state.status)
    yield from status.require_one_design(flags)
    yield Check(~flags.spoiled, "a batch had a bad value; run update outside jit to see which")
    yield from require_one_reading(facts)
