"""An interval in the making: its ends at one or more tail probabilities."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from evalcore.arrays import as_float, as_integer, clip, epsilon, namespace
from evalcore.backend import Array, Shape, backend_of
from evalcore.inputs.options import Alternative
from evalcore.intervals.proportions import Ends
from evalcore.results import Estimate
from evalcore.results.codes import Method, Note

Parts = TypeVar("Parts", bound=tuple[Any, ...])


class Fit(NamedTuple):
    low: Array
    """Of shape (outputs, tails), like `high`. The other fields broadcast against it."""
    high: Array
    std_error: Array
    method: Array
    notes: Array

    @property
    def ends(self) -> Ends:
        return self.low, self.high

    def noting(self, note: Note, where: Array = True) -> "Fit":
        return self._replace(notes=self.notes | flag(note, where, self.low))

    def widened(self, ends: Ends, where: Array = True) -> "Fit":
        xp = namespace(self.low)
        where = xp.asarray(where)
        return self._replace(
            low=xp.where(where, xp.minimum(self.low, ends[0]), self.low),
            high=xp.where(where, xp.maximum(self.high, ends[1]), self.high),
        )

    def joined(self, other: "Fit") -> "Fit":
        """The union of two intervals, named after the one that is wider at the wanted level."""
        xp = namespace(self.low)
        wider = (other.high - other.low)[:, :1] > (self.high - self.low)[:, :1]
        method = xp.where(wider, other.method, self.method)
        return self.widened(other.ends)._replace(method=method, notes=self.notes | other.notes)

    def held(self, value: Array, bounds: Ends) -> "Fit":
        """Inside the metric's range, and around its value."""
        return self._replace(
            low=clip(self.low, bounds[0], value), high=clip(self.high, value, bounds[1])
        )


def flag(note: Note, where: Array, like: Array) -> Array:
    return int(note) * as_integer(where, like)


def fitted(ends: Ends, std_error: Array, method: Method) -> Fit:
    low, high = ends
    return Fit(
        low, high, as_float(std_error, low), as_integer(int(method), low), as_integer(0, low)
    )


def choose(condition: Array, if_true: Callable[[], Parts], if_false: Callable[[], Parts]) -> Parts:
    """For each output, one of two named tuples. Only what is needed is computed, if that shows."""
    backend = backend_of(condition)
    xp, condition = backend.xp, backend.xp.asarray(condition)
    if not backend.is_traced(condition):
        if xp.all(condition):
            return if_true()
        if not xp.any(condition):
            return if_false()
    first: Any = if_true()
    pairs = zip(first, if_false(), strict=True)
    chosen: Parts = first._make(xp.where(condition, *pair) for pair in pairs)
    return chosen


class Wanted(NamedTuple):
    """The interval that a user asked for."""

    level: float
    alternative: Alternative

    def estimate(
        self, fit: Fit, value: Array, n: Array, name: str, bounds: Ends, shape: Shape
    ) -> Estimate:
        """From the first tail of `fit`, for a `value` of shape (outputs, 1)."""
        xp, value = namespace(value), clip(value, *bounds)
        if epsilon(fit.low) > 1e-10:
            # float32 has rounded the value and then the ends, by one ulp at most in all.
            low, high = (
                epsilon(end) * xp.where(xp.isinf(end), 0.0, xp.abs(end)) for end in fit.ends
            )
            varies = (fit.std_error > 0) | (fit.low < fit.high)
            fit = fit.widened((fit.low - low, fit.high + high), varies)
        fit = fit.held(value, bounds)
        fit = fit.noting(Note.NO_VARIATION, (fit.low == fit.high)[:, :1])

        def first(x: Array) -> Array:
            column = x[:, :1] if x.ndim else x
            return xp.reshape(xp.broadcast_to(column, value.shape), shape)

        low = 0 * value + bounds[0] if self.alternative == "less" else fit.low
        high = 0 * value + bounds[1] if self.alternative == "greater" else fit.high
        return Estimate(
            value=first(value),
            low=first(low),
            high=first(high),
            std_error=first(fit.std_error),
            n=first(n),
            method_code=first(fit.method),
            note_bits=first(fit.notes),
            level=self.level,
            name=name,
            alternative=self.alternative,
        )
