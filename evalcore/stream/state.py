"""A stream's state, and how it starts."""

from math import isfinite
from typing import Generic, TypeAlias, TypeVar, overload

from evalcore import metrics
from evalcore.base.arrays import as_integer
from evalcore.base.records import Record, static
from evalcore.base.types import Array, BackendName, Namespace
from evalcore.inputs.codings import LabelFacts
from evalcore.inputs.options import alpha_of, check_count, check_flags
from evalcore.metrics import Metric, MetricLike, SeveralMetrics
from evalcore.metrics.metric import RunningSums
from evalcore.shell.placement import namespace_named
from evalcore.stream.buckets import Buckets
from evalcore.stream.buffer import Buffer
from evalcore.stream.confidence_sequence import ConfidenceSequence

FORMAT_VERSION = 1

Accumulator: TypeAlias = Buckets | Buffer | ConfidenceSequence

Names = TypeVar("Names", None, tuple[str, ...])


class State(Record, Generic[Names]):
    """What a stream has seen. It is a pytree whose shapes never change.

    Its leaves, in order, are the checkpoint format.

    Attributes:
        status: The format's version; then a bit for a bad value, and one for each of the facts
            that the labels have shown.
        parts: What is kept for each metric.
        names: The metrics' names if there are several, and else None.
    """

    status: Array
    parts: tuple[Accumulator, ...]
    names: Names = static()

    @property
    def leaves(self) -> list[Array]:
        """The arrays of its parts."""
        return [x for part in self.parts for x in part._children().values()]


def flags_of(status: Array) -> tuple[Array, LabelFacts]:
    """From a state's status: whether a batch had a bad value, and the labels' facts."""
    is_spoiled, *facts = ((status[1] >> i) & 1 == 1 for i in range(1 + len(LabelFacts._fields)))
    return is_spoiled, LabelFacts(*facts)


def _fresh_status(xp: Namespace) -> Array:
    return as_integer(xp.asarray([FORMAT_VERSION, 0]))


# Text is a sequence too, but the first overload takes it.
@overload
def init(  # type: ignore[overload-overlap]
    metric: MetricLike,
    *,
    capacity: int | None = ...,
    columns: int | None = ...,
    backend: BackendName = ...,
) -> State[None]: ...
@overload
def init(
    metric: SeveralMetrics,
    *,
    capacity: int | None = ...,
    columns: int | None = ...,
    backend: BackendName = ...,
) -> State[tuple[str, ...]]: ...
def init(
    metric: MetricLike | SeveralMetrics,
    *,
    capacity: int | None = None,
    columns: int | None = None,
    backend: BackendName = "jax",
) -> State[None] | State[tuple[str, ...]]:
    """Start a stream.

    Args:
        metric: One metric, or a list or dict of metrics of the same arrays.
        capacity: For `roc_auc`, `average_precision` and `median`, the most rows it will hold.
        columns: For `layout="outputs"`, how many outputs there are. For a `from_sums` metric
            that does not say so itself, how many columns it sums.
        backend: "jax" or "numpy".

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
    parts = tuple(_empty(xp, each, capacity, columns) for each in named.values())
    if metrics.are_several(metric):
        return State(_fresh_status(xp), parts, tuple(named))
    return State(_fresh_status(xp), parts, None)


def _empty(xp: Namespace, metric: Metric, capacity: int | None, columns: int | None) -> Accumulator:
    if metric.function is not None:
        raise TypeError("a plain function cannot be streamed; see ec.metrics.from_sums")
    if metric.stream is None:
        raise TypeError(f"{metric.name} cannot be streamed, as its Metric has no stream=")
    layout = metric.stream(metric, columns)
    if isinstance(layout, RunningSums):
        return Buckets.empty(xp, layout)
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
    return State(_fresh_status(xp), (sequence,), None)


def require_alike(state: State[Names], other: State[Names]) -> None:
    """Refuse two states that hold different metrics."""

    def settings(part: Accumulator) -> tuple[object, ...]:
        if isinstance(part, ConfidenceSequence):
            return part.metric, part.level, part.paired
        return (part.metric,)

    if [*map(settings, state.parts)] != [*map(settings, other.parts)]:
        raise ValueError("the two states must come from init calls with the same metrics")
