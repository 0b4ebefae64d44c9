"""Which rows each split's models predict, and how what is kept of all splits is joined."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Generic, Literal, NamedTuple, TypeAlias, TypeVar

from evalcore.base.arrays import as_float, as_integer, namespace
from evalcore.base.types import Array, HostArray
from evalcore.learners.linear.model import LinearModel
from evalcore.splits.outline import FoldPlan, RowSet
from evalcore.validation.data.experiment import Experiment
from evalcore.validation.outputs.spec import OutputSpec

T = TypeVar("T")

Predictions: TypeAlias = Mapping[OutputSpec, Array]
"""One split's outputs, each of shape (settings, rows, ...)."""


class Queries(NamedTuple):
    """The rows that one split's models predict, in this order."""

    test: RowSet
    training: RowSet | None

    @property
    def sets(self) -> tuple[Array, ...]:
        return tuple(each.rows for each in self if each is not None)


class Request(NamedTuple):
    """The splits of an experiment, and what is needed of their models."""

    experiment: Experiment
    plan: FoldPlan
    specs: tuple[OutputSpec, ...]
    training: Literal["all", "sample"] | None
    """Which of its own training rows each model predicts too. A sample is as large as the test."""

    def queries(self, split: Array) -> Queries:
        test = self.plan.test(split)
        if self.training is None:
            return Queries(test, None)
        train = self.plan.train(split)
        if self.training == "all":
            return Queries(test, train)
        positions, present = spaced(train, test, split)
        return Queries(test, RowSet(train.rows[positions], present))


Summarize: TypeAlias = Callable[[Array, Queries, Predictions], T]
"""From a split's number, its queries and their predictions, what is to be kept.

That is nested tuples and lists of arrays: vectors, or others whose second axis is to be joined.
"""


class Collected(NamedTuple, Generic[T]):
    """What was kept of all splits."""

    joined: T
    lengths: HostArray
    """How many test rows, with any padding, each split has in it."""
    valid: Array | bool = True
    """Whether every fit succeeded. On the host, one that does not raises."""
    of_all_rows: LinearModel | None = None
    """Each setting's model of all rows, if it came at no cost."""


def spaced(train: RowSet, test: RowSet, split: Array) -> RowSet:
    """As many positions in `train` as `test` has rows, evenly spaced, and others for each split."""
    xp = namespace(train.rows)
    size = xp.maximum(xp.minimum(test.size, train.size), 1)
    steps = xp.arange(min(test.rows.shape[0], train.rows.shape[0]))
    length = xp.maximum(train.size, 1)
    # steps × length // size, in parts that 32 bits can hold.
    rest = as_integer(as_float(steps) * (length % size) / size)
    positions = (steps * (length // size) + rest + split) % length
    return RowSet(positions, None if test.present is None else steps < size)


def concatenated(splits: Sequence[T]) -> T:
    """Join what was kept of each split."""
    joined: T = _zipped(lambda xs: namespace(*xs).concat(xs, axis=min(xs[0].ndim - 1, 1)), splits)
    return joined


def merged(stacked: T) -> T:
    """The same, for what is already stacked along a first axis of splits."""

    def merge(xs: Sequence[Array]) -> Array:
        (x,) = xs
        xp = namespace(x)
        if x.ndim == 2:
            return xp.reshape(x, (-1,))
        return xp.reshape(xp.moveaxis(x, 0, 1), (x.shape[1], -1, *x.shape[3:]))

    joined: T = _zipped(merge, [stacked])
    return joined


def _zipped(join: Callable[[Sequence[Array]], Array], parts: Sequence[Any]) -> Any:
    first = parts[0]
    if first is None:
        return None
    if not isinstance(first, tuple | list):
        return join(parts)
    items = [_zipped(join, each) for each in zip(*parts, strict=True)]
    return first._make(items) if hasattr(first, "_make") else items
