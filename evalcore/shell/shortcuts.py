"""Less work, or smaller arrays, where the data's values can be read.

Under `jit` they cannot, and each function here falls back to the general case. The answer that
the caller computes is the same either way. An eager call's program is in between: it knows the
`facts` that decide a shape or a method, and leaves out the rest.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np

from evalcore.backend import backend_of
from evalcore.base.arrays import as_integer, ceil_div, namespace
from evalcore.base.types import Array, HostArray
from evalcore.shell.facts import assume, fact, facts, in_program

Parts = TypeVar("Parts", bound=tuple[object, ...])

FEW_COLUMNS = 32
"""The flips of fewer may be enumerated, so their exact number matters."""


def is_readable(*values: object) -> bool:
    """Whether what is computed from `values` has a value now. For the shell's use alone."""
    return not backend_of(*values).is_traced(*values)


def has_values(x: object) -> bool:
    """Whether a result's field can be printed: it is neither traced nor a stand-in for a leaf."""
    return hasattr(x, "shape") and is_readable(x)


def surely(condition: Array | bool) -> bool:
    """True only if a scalar `condition` is known to hold, so that a special case is safe."""
    return is_readable(condition) and bool(condition)


def seldom(condition: Array | bool) -> bool:
    """`surely`, for what leads to an error or a warning: an eager call never misses it."""
    if not is_readable(condition) and in_program():
        assume(~namespace(condition).asarray(condition))
    return surely(condition)


def both(first: Array, second: Callable[[], Array]) -> Array:
    """`first & second()` of scalars, without computing the second if the first is surely false."""
    return first if is_readable(first) and not first else first & second()


def select(
    condition: Array | bool, if_true: Callable[[], Parts], if_false: Callable[[], Parts]
) -> Parts:
    """`where` on two named tuples of arrays, of which only what is needed is computed."""
    xp = namespace(condition)
    if is_readable(condition):
        if xp.all(xp.asarray(condition)):
            return if_true()
        if not xp.any(xp.asarray(condition)):
            return if_false()
    first: Any = if_true()
    pairs = zip(first, if_false(), strict=True)
    chosen: Parts = first._make(xp.where(condition, a, b) for a, b in pairs)
    return chosen


def padded_size(size: int) -> int:
    """Up to one of four sizes for each doubling, so that a new size seldom compiles."""
    step = 1 << max(size.bit_length() - 3, 0)
    return ceil_div(size, step) * step


def padded_count(count: Array) -> Array:
    """`padded_size` of a scalar array."""
    xp = namespace(count)
    step = 2 ** xp.count_nonzero(count >= 2 ** xp.arange(3, 31))
    return cast(Array, (count + step - 1) // step * step)


def least_padded_alike(size: int) -> int:
    """The least of the sizes that are padded to the same length as `size`."""
    return padded_size(size) - (1 << max((size - 1).bit_length() - 3, 0)) + 1


def room_for(count: Array, at_most: int) -> int:
    """The length of an array that has to hold `count` things, of which there are `at_most`."""
    if is_readable(count):
        return padded_size(int(count))
    return fact("room", padded_count(count), at_most) if in_program() else at_most


def known_counts(counts: Array, matter: Callable[[], Array]) -> HostArray | None:
    """Counts that a layout can be fitted to; None if it has to suit whatever they are.

    An eager call's program compiles again for other counts, so it knows only those that `matter`.
    """
    if is_readable(counts):
        return np.asarray(counts)
    known = facts("sizes", counts * matter(), [0] * len(counts)) if in_program() else ()
    return np.asarray(known) if any(known) else None


def read(x: Array, refusal: str) -> HostArray:
    """`x` on the host, for what cannot be traced. Under `jit` it raises with the `refusal`."""
    if not is_readable(x):
        raise ValueError(refusal)
    return np.asarray(x)


def nonzero_columns(matrix: Array) -> tuple[Array, int]:
    """`matrix` without its columns of zeros if they are many, and the width to pad it to."""
    xp = namespace(matrix)
    columns = matrix.shape[1]
    if not is_readable(matrix) and not in_program():
        return matrix, columns
    nonzero = xp.any(matrix != 0, axis=0)
    found = xp.count_nonzero(nonzero)
    if is_readable(matrix):
        count = int(found)
    else:
        count = fact("columns", xp.where(found < FEW_COLUMNS, found, columns), columns)
    width = count if count < FEW_COLUMNS else padded_size(count)
    if width >= columns:
        return matrix, columns
    return xp.take(matrix, places_of(nonzero, count), axis=1), max(width, 1)


def places_of(flags: Array, count: int) -> Array:
    """Where the `flags` are set. A program gives `count` places, and repeats the first to fill."""
    xp = namespace(flags)
    if is_readable(flags):
        return xp.nonzero(flags)[0]
    totals = xp.cumulative_sum(as_integer(flags))
    wanted = xp.arange(1, count + 1)
    return xp.searchsorted(totals, xp.where(wanted <= totals[-1], wanted, 1))
