"""Metrics that average a per-example value, and R², which compares two such averages."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import inf, nan, prod
from typing import Any, ClassVar, NamedTuple

from evalcore import per_example
from evalcore.arrays import as_float, clip, epsilon, is_text, namespace, ratio, typical
from evalcore.backend import Array, Shape
from evalcore.inputs.door import Door
from evalcore.metrics.definition import Context, Features
from evalcore.metrics.metric import Metric
from evalcore.metrics.table import Dense, Shifted, Table


class Link(NamedTuple):
    """An increasing function that is applied to the mean."""

    apply: Callable[[Array], Array]
    domain: tuple[float, float]


def _root(x: Array) -> Array:
    return namespace(x).sqrt(x)


def _exp(x: Array) -> Array:
    xp = namespace(x)
    return xp.where(x > 709, inf, xp.exp(xp.minimum(x, 709.0)))


ROOT = Link(_root, (0.0, inf))
EXP = Link(_exp, (0.0, inf))


def as_given(door: Door, values: Array) -> Array:
    return values


def log_likelihoods(door: Door, values: Array) -> Array:
    values = door.numbers(values, "values")
    door.require(values >= -1e-3, "perplexity needs negative log-likelihoods, from 0 up", values)
    return values


@dataclass(frozen=True, kw_only=True)
class Mean(Metric):
    """The mean of `score`, which gives each entry's value and perhaps whether it counts."""

    score: Callable[..., Array | tuple[Array, Array]] = as_given
    options: tuple[tuple[str, Any], ...] = ()
    link: Link | None = None
    counts_by_truth: bool = True
    """Whether the same entries count for every model."""

    shifts: ClassVar[bool] = True

    @property
    def pairs_rows(self) -> bool:
        """Whether a difference between two models is the mean of the rows' differences."""
        return self.counts_by_truth and self.link is None

    @property
    def averages_rows(self) -> bool:
        return self.link is None and self.option("rate") is None

    @property
    def may_be_binary(self) -> bool:
        """Whether values that are all 0 or 1 make it a proportion."""
        return self.score in (as_given, per_example.pass_at_k) and self.bounds in (
            (-inf, inf),
            (0, 1),
        )

    def unlinked(self) -> "Mean":
        return self if self.link is None else replace(self, link=None, bounds=self.link.domain)

    def entry_shape(self, arrays: dict[str, Array]) -> Shape:
        shape = super().entry_shape(arrays)
        return _unambiguous(self, shape) if self.link is ROOT else shape

    def range_for(self, prediction: Array) -> tuple[float, float]:
        binary = prediction.ndim == 1 or prediction.shape[1] == 2
        return (0.0, 1.0) if self.score is per_example.brier and binary else self.bounds

    def encode(
        self, door: Door, shared: list[Array], models: list[Array]
    ) -> tuple[list[Features], int]:
        scored = [self.score(door, *shared, model, **dict(self.options)) for model in models]
        features = [score if isinstance(score, tuple) else (score,) for score in scored]
        return [(self._checked(door, value), *counted) for value, *counted in features], 2

    def _checked(self, door: Door, values: Array) -> Array:
        xp, own = door.xp, self.score is as_given
        if not is_text(values) and xp.isdtype(values.dtype, "bool"):
            return values
        values = door.numbers(values, "values" if own else f"each example's {self.name}")
        if own and self.bounds != (-inf, inf):
            inside = (values >= self.bounds[0]) & (values <= self.bounds[1])
            door.require(inside, f"values must lie within bounds={self.bounds}", values)
        # Zeros and ones make two cells. The first few values settle it for most other data.
        readable = not door.traced and self.may_be_binary
        if readable and all(is_binary(x) for x in (values[: min(8, values.shape[0])], values)):
            return values == 1
        return values

    def tabulate(self, features: Features, classes: int) -> tuple[Table | Shifted, Context]:
        xp, values = namespace(*features), as_float(features[0])
        if xp.isdtype(features[0].dtype, "bool"):
            shift = xp.zeros_like(values[0])
        else:
            shift = typical(values)
        if len(features) == 1:
            return Shifted(values, shift), shift
        return Dense(xp.stack([values - shift, as_float(features[1])])), shift

    def formula(self, sums: Array, context: Context) -> Array:
        mean = ratio(sums[0, :], sums[1, :])
        if self.link is None:
            return mean
        return self.link.apply(clip(context + mean, *self.link.domain))

    def rebased(self, table: Dense, change: Array) -> Dense:
        xp = namespace(change)
        values, counted = xp.unstack(table.values)
        return Dense(xp.stack([values + change * counted, counted]))

    def gradient(self, sums: Array, context: Context, spread: Array) -> Array:
        if self.link is not None:
            return super().gradient(sums, context, spread)
        slope = ratio(1.0, sums[1, :], 0.0)
        return namespace(sums).stack([slope, -sums[0, :] * slope**2])

    def step(self, total: Array, context: Context) -> Array:
        return ratio(1.0, total[1])

    def origin(self, context: Context) -> Array:
        return context if self.link is None else 0.0


def _unambiguous(metric: Metric, shape: Shape) -> Shape:
    """For a regression metric whose value on pooled targets is not the mean of each output's."""
    if metric.layout is None and prod(shape[1:]) > 1:
        raise ValueError(
            f"truth has shape {shape}, which could be several outputs or tokens. For the mean of "
            f'each output\'s {metric.name}, use ec.metrics.{metric.name}(layout="outputs"); to '
            'pool all entries, layout="tokens"'
        )
    return shape


def is_binary(values: Array) -> Array:
    values = as_float(values)
    return namespace(values).all((values == 0) | (values == 1))


@dataclass(frozen=True, kw_only=True)
class RSquared(Metric):
    shifts: ClassVar[bool] = True

    def entry_shape(self, arrays: dict[str, Array]) -> Shape:
        return _unambiguous(self, super().entry_shape(arrays))

    def encode(
        self, door: Door, shared: list[Array], models: list[Array]
    ) -> tuple[list[Features], int]:
        truth = door.numbers(shared[0], "truth")
        return [(truth, per_example.squared(door, truth, model)) for model in models], 0

    def tabulate(self, features: Features, classes: int) -> tuple[Table, Context]:
        xp, (truth, errors) = namespace(*features), features
        shift = typical(truth)
        shifted = truth - shift
        return Dense(xp.stack([xp.ones_like(truth), shifted, shifted**2, errors])), shift

    def rebased(self, table: Dense, change: Array) -> Dense:
        xp = namespace(change)
        n, first, second, errors = xp.unstack(table.values)
        moved = first + change * n
        return Dense(xp.stack([n, moved, second + change * (first + moved), errors]))

    def formula(self, sums: Array, context: Context) -> Array:
        xp = namespace(sums)
        _, _, second, errors = xp.unstack(sums)
        spread = sum_of_squares(sums)
        return xp.where(spread > 16 * epsilon(sums) * second, 1 - ratio(errors, spread), nan)


def sum_of_squares(sums: Array) -> Array:
    """Of the truth about its mean, from the sums of R²'s table."""
    n, first, second, _ = namespace(sums).unstack(sums)
    return second - first * ratio(first, n)
