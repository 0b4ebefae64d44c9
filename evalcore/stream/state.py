"""A stream's state, and how batches and other states enter it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import isfinite
from typing import Any

import numpy as np

from evalcore import metrics
from evalcore.arrays import as_integer
from evalcore.backend import Array, Backend, Record, backend_of, load, static
from evalcore.inputs.codings import Facts, require_layout
from evalcore.inputs.design import AllMaskedError, Keywords
from evalcore.inputs.door import Door
from evalcore.inputs.options import MAX_COUNT, check_count, check_flags, tail_of
from evalcore.metrics import Metric, MetricLike
from evalcore.metrics.arguments import flattened
from evalcore.metrics.calibration import Calibration
from evalcore.metrics.confusion import Averaged, Confusion
from evalcore.metrics.means import Mean, RSquared
from evalcore.metrics.median import Median
from evalcore.metrics.outputs import Outputs
from evalcore.metrics.ranking import Ranking
from evalcore.stream.batch import Batch
from evalcore.stream.buckets import Buckets
from evalcore.stream.buffer import Buffer
from evalcore.stream.wagers import Wagers

FORMAT_VERSION = 1


class State(Record):
    """A pytree whose shapes never change. Its leaves, in order, are the checkpoint format."""

    status: Array
    """The format's version; then a bit for a bad value, and one for each of the labels' `Facts`."""
    parts: tuple[Any, ...]
    names: tuple[str, ...] | None = static()
    """The metrics' names, if there are several."""


def _state(backend: Backend, parts: list[Any], names: tuple[str, ...] | None) -> State:
    return State(as_integer(backend.xp.asarray([FORMAT_VERSION, 0])), tuple(parts), names)


def init(
    metric: MetricLike | Sequence[MetricLike] | Mapping[str, MetricLike],
    *,
    capacity: int | None = None,
    columns: int | None = None,
    backend: str = "jax",
) -> State:
    """An empty stream of one metric, or of a list or dict of metrics of the same arrays.

    Args:
        capacity: For `roc_auc`, `average_precision` and `median`, the most rows it will hold.
        columns: For `layout="outputs"`, how many outputs there are. For a `from_sums` metric
            that does not say so itself, how many columns it sums.
    """
    named, engine = metrics.named(metric), load(backend)
    parts = [_empty(engine, each, capacity, columns) for each in named.values()]
    return _state(engine, parts, tuple(named) if metrics.are_several(metric) else None)


def _empty(backend: Backend, metric: Metric, capacity: int | None, columns: int | None) -> Any:
    classes = metric.option("classes")
    if metric.layout == "multilabel" and isinstance(metric, Ranking | Confusion) and not classes:
        raise ValueError(f"a multilabel stream of {metric.name} needs its labels, as classes=")
    per_class = isinstance(metric, Ranking | Confusion) and metric.is_per_class
    match metric:
        case Ranking() | Median():
            check_count(
                capacity, f"capacity, which a stream of {metric.name} needs,", most=2**31 - 1
            )
            width = _buffer_width(metric)
            metric = replace(metric, labels=classes if per_class and width > 2 else None)
            return Buffer.empty(backend, metric, capacity or 0, width)
        case Confusion():
            if classes is None and isinstance(metric.of_counts, Averaged):
                raise ValueError(f"a stream of {metric.name} needs classes=; see ec.metrics")
            classes = classes or (0, 1)
            metric = metric.with_option("classes", classes)
            metric = replace(metric, labels=metric.declared_labels() if per_class else None)
            return Buckets.empty(backend, metric, (3 + metric.takes_present) * len(classes))
        case Mean() | RSquared():
            return Buckets.empty(backend, metric, _width(metric))
        case Calibration():
            return Buckets.empty(backend, metric, metric.bins + 1)
    if metric.takes_rows:
        raise TypeError("a plain function cannot be streamed; see ec.metrics.from_sums")
    columns = metric.option("columns") or columns
    check_count(columns, f"columns, which a stream of {metric.name} needs,", most=MAX_COUNT)
    count = columns or 0
    if isinstance(metric, Outputs):
        metric = replace(metric, labels=None if metric.average else tuple(range(count)))
        return Buckets.empty(backend, metric, count * _width(metric.single), (count,))
    return Buckets.empty(backend, metric, count)


def _width(metric: Mean | RSquared) -> int:
    return 2 if isinstance(metric, Mean) else 4


def _buffer_width(metric: Ranking | Median) -> int:
    """A row's value; or its truth and then its scores."""
    if isinstance(metric, Median):
        return 1
    count = len(metric.classes or ())
    if metric.layout == "multilabel":
        return 2 * count
    return 2 if metric.ranks_one_class(count) else 1 + count


def anytime(
    metric: MetricLike, *, paired: bool = False, level: float = 0.95, backend: str = "jax"
) -> State:
    """An empty stream whose interval holds however often you look, so that you can stop early.

    The metric is a mean of bounded values, such as "accuracy", "brier" or
    `ec.metrics.mean(bounds=...)`, and the rows must come in random order. If `paired`, `update`
    takes A's and B's arrays, and the interval is for A − B.
    """
    tail_of(level, "two-sided")
    check_flags(paired=paired)
    definition, engine = metrics.get(metric), load(backend)
    low, high = definition.bounds
    if not definition.averages_rows or not isfinite(high - low):
        raise ValueError(
            f"{definition.name} is not a mean of bounded values; see ec.metrics.mean(bounds=...)"
        )
    bounds = (low - high, high - low) if paired else (low, high)
    return _state(
        engine, [Wagers(engine.xp.zeros((2, 6)), definition, bounds, level, paired)], None
    )


def update(state: State, *data: Any, mask: Any = None, axis_name: Any = None) -> State:
    """The state after one more batch of the metric's arrays.

    Args:
        mask: False for padding, which may hold anything. It may cover token axes.
        axis_name: Inside `shard_map`, the axis over which the batch is split. The state must
            be replicated, and stays so. Never sum states over devices yourself.
    """
    engine, arrays = backend_of(state.status), data if mask is None else (*data, mask)
    eager = engine.fuses and axis_name is None and not engine.is_traced(state.status, *arrays)
    own = all(backend_of(x) is engine for x in arrays)
    if eager and own and not any(isinstance(part, Buffer) for part in state.parts):
        # One program, in place of a hundred. If it meets a bad value, the long way names it.
        updated = engine.compile(_updated)(state, data, mask, None)
        spoiled, facts = unpacked(int(np.asarray(updated.status)[1]))
        if not spoiled and (facts.many_classes or not facts.matrix):
            return updated
    return _updated(state, data, mask, axis_name)


def unpacked(flags: Array) -> tuple[Array, Facts]:
    """From the second number of `status`: whether a batch had a bad value, and the `Facts`."""
    spoiled, *facts = ((flags >> i) & 1 == 1 for i in range(1 + len(Facts._fields)))
    return spoiled, Facts(*facts)


def _updated(state: State, data: tuple[Any, ...], mask: Any, axis_name: Any) -> State:
    engine = backend_of(state.status)
    leaves = tuple(x for part in state.parts for x in vars(part).values())
    name = "numpy" if engine is load("numpy") else None
    status = state.status
    parts = []
    for part in state.parts:
        door = Door(
            *flattened(data), others=(mask, *leaves), backend=name, on_engine=True, partial=True
        )
        xp = door.xp
        models = 1 + (isinstance(part, Wagers) and part.paired)
        try:
            rows = part.metric.rows(door, data, Keywords(mask), models)
        except AllMaskedError:
            parts.append(part)
            continue
        batch = Batch(rows, rows.design.n > 0, axis_name)
        parts.append(part.updated(batch))
        shown = (False if door.valid is None else ~door.valid), *rows.facts
        if any(flag is not False for flag in shown):
            flags = batch.summed(as_integer(xp.stack([xp.asarray(flag) for flag in shown]))) > 0
            status = status | (xp.arange(2) * xp.sum(as_integer(flags) << xp.arange(len(shown))))
        if rows.facts.matrix is not False and not door.traced:
            require_layout(door, unpacked(status[1])[1])
    return replace(state, status=status, parts=tuple(parts))


def merge(state: State, *others: State) -> State:
    """The state of all the states' rows, of which they must have none in common."""
    for other in others:
        require_alike(state, other)
        parts = (a.merged(b) for a, b in zip(state.parts, other.parts, strict=True))
        state = replace(state, status=state.status | other.status, parts=tuple(parts))
    return state


def require_alike(state: State, other: State) -> None:
    def settings(each: State) -> list[Any]:
        return [
            (type(x), x.metric, getattr(x, "level", None), getattr(x, "paired", None))
            for x in each.parts
        ]

    if settings(state) != settings(other):
        raise ValueError("the two states must come from init calls with the same metrics")
