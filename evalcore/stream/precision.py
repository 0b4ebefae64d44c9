"""How a state of float32 arrays keeps what float64 would: sums as pairs, and values with a rest."""

import numpy as np

from evalcore.base.arrays import add_at, as_float, epsilon, namespace, running_count, scatter
from evalcore.base.records import Record
from evalcore.base.types import Array, DType, Namespace, Shape
from evalcore.shell.shortcuts import surely


def add(pair: Array, increment: Array) -> Array:
    """Knuth's two-sum: `pair[1]` keeps what rounding takes from `pair[0]`.

    In float32 that leaves about 48 bits, so counts stay exact far beyond 2^24.
    """
    xp = namespace(pair, increment)
    if epsilon(increment) < epsilon(pair):
        return as_pair(total_of(pair) + increment, pair.dtype)
    high = pair[0, ...]
    total = high + increment
    taken = total - high
    low = pair[1, ...] + ((high - (total - taken)) + (increment - taken))
    high = total + low
    return xp.stack([high, low - (high - total)])


def add_pairs(pair: Array, other: Array) -> Array:
    return add(add(pair, as_float(other[0, ...])), as_float(other[1, ...]))


def total_of(pair: Array) -> Array:
    return as_float(pair[0, ...]) + pair[1, ...]


def as_pair(x: Array, dtype: DType) -> Array:
    xp = namespace(x)
    with np.errstate(over="ignore", invalid="ignore"):  # the caller checks the range
        high = xp.astype(x, dtype)
        return xp.stack([high, xp.astype(x - high, dtype)])


class Kept(Record):
    """Real numbers that keep their order and their ties, even if float32 would merge them."""

    rounded: Array
    """In the state's precision."""
    rest: Array
    """How many float64 steps lie from there to the number. Where it is out of float32's range,
    `rounded` is 0 or infinite, and this is the upper half of its own bits."""

    @staticmethod
    def zeros(xp: Namespace, shape: Shape) -> "Kept":
        return Kept(xp.zeros(shape), xp.zeros(shape, dtype=xp.int32))

    @staticmethod
    def of(x: Array, dtype: DType) -> "Kept":
        xp = namespace(x)
        if epsilon(x) >= xp.finfo(dtype).eps:
            return Kept(x, xp.zeros(x.shape, dtype=xp.int32))
        exact = np.asarray(x) + 0.0  # which has no negative zero
        with np.errstate(over="ignore"):
            rounded = np.where(abs(exact) < np.finfo(np.float32).tiny, 0, exact).astype(np.float32)
        bits = exact.view(np.int64)
        steps = bits - rounded.astype(np.float64).view(np.int64)
        is_outside = (rounded != exact) & ((rounded == 0) | np.isinf(rounded))
        rest = np.where(is_outside, bits >> 32, steps)
        return Kept(xp.asarray(rounded), xp.astype(rest, xp.int32))

    def values(self) -> Array:
        rounded = as_float(self.rounded)
        if epsilon(rounded) == epsilon(self.rounded):
            return rounded
        wide = np.asarray(rounded)
        rest = np.asarray(self.rest, np.int64)
        is_outside = (rest != 0) & ((wide == 0) | np.isinf(wide))
        return as_float(np.where(is_outside, rest << 32, wide.view(np.int64) + rest).view(float))

    def ranks(self) -> Array:
        """Each number's rank among the distinct ones, which needs no float64 to find or hold."""
        xp = namespace(self.rounded)
        rounded = xp.reshape(self.rounded, (-1,))
        rest = xp.reshape(self.rest, (-1,))
        # A float's bits rise with its size, and so fall with the value of a negative one.
        size = xp.where(xp.isinf(rounded) & (rest == 0), 2**31 - 1, rest & (2**31 - 1))
        is_outside = (rounded == 0) | xp.isinf(rounded)
        is_negative = (rounded < 0) | (is_outside & (rest < 0))
        within = xp.where(is_outside, size, rest) * xp.where(is_negative, -1, 1)
        order = xp.argsort(within)
        order = xp.take(order, xp.argsort(xp.take(rounded, order)))
        first, second = (xp.take(x, order) for x in (rounded, within))
        ranks = running_count((first[1:] != first[:-1]) | (second[1:] != second[:-1]))
        return xp.reshape(as_float(scatter(ranks, order)), self.rounded.shape)

    def added_at(self, rows: Array, other: "Kept") -> "Kept":
        """With `other` in these `rows`, which hold zeros. Only zeros may share a row."""
        dtype = self.rounded.dtype
        other = other if other.rounded.dtype == dtype else Kept.of(other.values(), dtype)
        return Kept(put(self.rounded, rows, other.rounded), put(self.rest, rows, other.rest))


def put(x: Array, rows: Array, values: Array) -> Array:
    """`add_at`, without the copy if there is nothing to add."""
    xp = namespace(x, values)
    if surely(~xp.any(values != 0)):
        return x
    return add_at(x, rows, xp.astype(values, x.dtype))
