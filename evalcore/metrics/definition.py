"""What each kind of metric has to define."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from math import inf
from typing import Any, ClassVar, Literal, Self, TypeAlias

from evalcore.arrays import epsilon, namespace, ratio
from evalcore.backend import Array, Shape
from evalcore.inputs.door import Door
from evalcore.inputs.labels import Classes, Label
from evalcore.inputs.layouts import Layout, check_shapes_for
from evalcore.metrics.table import Dense, Shifted, Table

Features: TypeAlias = tuple[Array, ...]
"""One model's checked data, entry by entry. Integer features are classes; see `encode`."""

Context: TypeAlias = Any
"""Arrays that a formula needs beside the sums, and that resampling leaves alone."""

Needs: TypeAlias = Literal["values", "labels", "scores", "probabilities"]


@dataclass(frozen=True, kw_only=True)
class Definition(ABC):
    name: str
    bounds: tuple[float, float] = (-inf, inf)
    higher_is_better: bool | None = None
    needs: Needs = "values"
    arguments: tuple[str, ...] | None = ("truth", "prediction")
    """The arrays that it takes, the last being the model's. None: any that have equal length."""
    layout: Layout = None
    ignore_index: Label | None = None
    pools_labels: bool = False
    """Whether each label of a multilabel row is an entry, as a token is."""
    takes_soft_labels: bool = False
    labels: tuple[Hashable, ...] | None = None
    """The names of its values, if it has one for each class, label or output."""

    smooth: ClassVar[bool] = True
    """Whether `formula` has a gradient that describes how it varies."""
    shifts: ClassVar[bool] = False
    """Whether its context is what is taken off the values before summing."""
    has_gradient: ClassVar[bool] = False
    """Whether `gradient` is in closed form, and so cheap for a table of any width."""
    tallies: ClassVar[bool] = False
    """Whether its table holds whole numbers, whose sums have no rounding error."""
    takes_rows: ClassVar[bool] = False
    """Whether it prefers the resampled rows themselves to weights; see `of_rows`."""

    def option(self, name: str) -> Any:
        """An option that it was constructed with, or None."""
        return dict(getattr(self, "options", ())).get(name, getattr(self, name, None))

    def with_option(self, name: str, value: Any) -> Self:
        """With an option changed, if it has that option."""
        if name in ("layout", "average") and value != self.option(name):
            raise TypeError(f"{name} decides a metric's kind; see ec.metrics.constructor_of")
        options = dict(getattr(self, "options", ()))
        changes: dict[str, Any] = {name: value} if hasattr(self, name) else {}
        if name in options:
            changes["options"] = tuple((options | {name: value}).items())
        return replace(self, **changes)

    @property
    def takes_present(self) -> bool:
        """Whether an entry is a row of labels or outputs; `encode` then gets which are present."""
        return self.layout in ("multilabel", "outputs") and not self.pools_labels

    @property
    def checks_labels(self) -> bool:
        """Whether its first array holds class labels, which may be padded or miscoded."""
        return self.needs != "values"

    def check_pairing(self, shared: int, tuples: bool) -> None:  # noqa: B027
        """Refuse two models' arrays after so many `shared` ones, if that could be a mistake."""

    def entry_shape(self, arrays: dict[str, Array]) -> Shape:
        """Check the arrays' shapes, and return the leading axes, which index entries."""
        first, *others = arrays.values()
        if self.arguments is None:
            if any(x.shape[0] != first.shape[0] for x in others):
                shapes = ", ".join(f"{name} {x.shape}" for name, x in arrays.items())
                raise ValueError(f"all arrays must have the same number of rows, got {shapes}")
            return (first.shape[0],)
        check_shapes_for(self.layout, arrays, self.needs in ("scores", "probabilities"))
        has_columns = self.layout == "one_hot" or self.takes_present
        return tuple(first.shape[:-1] if has_columns else first.shape)

    def output_labels(self, door: Door, truth: Array, models: list[Array]) -> Classes | None:
        """If it has a value for each class, label or output, what the data calls them."""
        return None

    def range_for(self, prediction: Array) -> tuple[float, float]:
        """`bounds`, for predictions of this shape."""
        return self.bounds

    @abstractmethod
    def encode(
        self, door: Door, shared: list[Array], models: list[Array]
    ) -> tuple[list[Features], int]:
        """Check the values. Return each model's features, and the number of classes."""

    @abstractmethod
    def tabulate(self, features: Features, classes: int) -> tuple[Table | Shifted, Context]:
        """A table with one row for each entry."""

    def tabulate_loosely(self, features: Features, classes: int) -> tuple[Table | Shifted, Context]:
        """`tabulate`, where the rows may come out in any order."""
        return self.tabulate(features, classes)

    @abstractmethod
    def formula(self, sums: Array, context: Context) -> Array:
        """From sums (columns, batch), values (..., batch) less `origin`; NaN if undefined."""

    def origin(self, context: Context) -> Array:
        """A constant kept out of `formula`, where it would swamp the digits that vary."""
        return 0.0

    def rebased(self, table: Dense, change: Array) -> Dense:
        """If it `shifts`: the table as it would be had the context been less by `change`."""
        raise NotImplementedError

    def step(self, total: Array, context: Context) -> Array | None:
        """The share of the range that one more wrong entry would cost, if not one over the rows."""
        return None

    def class_sizes(self, total: Array, context: Context) -> tuple[Array, Array] | None:
        """For a plain mean over classes: each one's true rows, and whether it occurs at all."""
        return None

    def natural_strata(self, features: Features) -> Array | None:
        """Classes whose sizes resampling should keep."""
        return None

    def poolable(self, features: Features) -> Features:
        """Features on a scale on which two models' entries can be exchanged."""
        return features

    def of_rows(self, picks: Array, context: Context) -> Array:
        """From row numbers (rows, batch), values (..., batch). Only if `takes_rows`."""
        raise NotImplementedError

    def gradient(self, sums: Array, context: Context, spread: Array) -> Array:
        """The derivatives of `formula`, of shape (columns, ..., batch)."""
        return central_differences(lambda moved: self.formula(moved, context), sums, spread)

    def unit_slopes(self, table: Table, total: Array, context: Context, spread: Array) -> Array:
        """The derivatives of `formula` by each unit's weight, of shape (outputs, units)."""
        gradient = self.gradient(total[:, None], context, spread)
        return table.project(namespace(total).reshape(gradient, (table.width, -1)).T)


def central_differences(formula: Callable[[Array], Array], sums: Array, spread: Array) -> Array:
    """The gradient of `formula`, by steps within `spread`, the sampling noise of each sum."""
    xp, (width, batch) = namespace(sums), sums.shape
    step = spread * (0.25 if epsilon(sums) > 1e-10 else 1e-3)
    moves = xp.eye(width, dtype=sums.dtype)[:, :, None] * step[:, None, None]
    ahead, behind = (
        formula(xp.reshape(sums[:, None, :] + move, (width, -1))) for move in (moves, -moves)
    )
    change = xp.reshape(ahead - behind, (*ahead.shape[:-1], width, batch))
    slope = ratio(change, 2 * step[:, None], 0.0)
    return xp.moveaxis(xp.where(xp.isnan(slope), 0.0, slope), -2, 0)
