"""Sums of powers of deviations, from which standard errors and skewness follow."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from evalcore.base.arrays import as_float, namespace, ratio
from evalcore.base.types import Array
from evalcore.shell.chunks import chunked_sum, sum_of_products, unless_extreme


class Moments(NamedTuple):
    """For deviations d along the last axis. If d are influence values, these describe their sum."""

    spread: Array
    """√Σd², which is then the standard error."""
    skewness: Array
    """Σd³ / spread³."""
    kurtosis: Array
    """Σd⁴ / spread⁴, which is about 3 / n for normal data."""


def _as_they_are(x: Array) -> Array:
    return x


def root_sum_of_squares(x: Array, frequencies: Array | None = None) -> Array:
    """√Σx² along the last axis, without overflow."""
    return _power_sums(_as_they_are, [x], frequencies, 2)[0]


def root_sum_of_squares_of(deviations: Callable[..., Array], *arrays: Array) -> Array:
    """The same of `deviations(*arrays)`, an elementwise function that is never stored whole."""
    return _power_sums(deviations, arrays, None, 2)[0]


def moments(x: Array, frequencies: Array | None = None) -> Moments:
    """Of deviations `x`, each of which occurs so many times."""
    return Moments(*_power_sums(_as_they_are, [x], frequencies, 4))


def moments_of(deviations: Callable[..., Array], *arrays: Array) -> Moments:
    """The same of `deviations(*arrays)`, an elementwise function that is never stored whole."""
    return Moments(*_power_sums(deviations, arrays, None, 4))


def standardized_sums(sums: Sequence[Array], scale: Array | float = 1.0) -> list[Array]:
    """From Σd², Σd³, ... of deviations that were divided by `scale`, the fields of `Moments`."""
    squares, *higher = sums
    ratios = (ratio(total, squares ** (k / 2), 0.0) for k, total in enumerate(higher, 3))
    return [scale * namespace(squares).sqrt(squares), *ratios]


def _power_sums(
    deviations: Callable[..., Array],
    arrays: Sequence[Array],
    frequencies: Array | None,
    highest: int,
) -> list[Array]:
    xp = namespace(*arrays)
    counts = [] if frequencies is None else [as_float(frequencies)]

    def powers(d: Array, times: Array | None = None) -> Array:
        counted = d if times is None else d * times
        if highest == 2:
            return xp.stack([sum_of_products(counted, d)])
        squares = d * d
        counted_squares = squares if times is None else squares * times
        pairs = [(counted, d), (counted, squares), (counted_squares, squares)]
        return xp.stack([sum_of_products(a, b) for a, b in pairs])

    def of_chunk(*parts: Array) -> Array:
        return powers(deviations(*parts[: len(arrays)]), *parts[len(arrays) :])

    sums = unless_extreme(lambda: chunked_sum(of_chunk, *arrays, *counts), arrays[0])
    if sums is not None:
        return standardized_sums(xp.unstack(sums))
    d = deviations(*arrays)
    largest = xp.max(xp.abs(d), axis=-1)
    scaled = d / xp.where(largest > 0, largest, 1.0)[..., None]
    return standardized_sums(xp.unstack(powers(scaled, *counts)), largest)
