"""The layout that lets one vector of weights serve for many resamples. It is evalcore's own.

A vector of weights is exchangeable, so shifted cyclically it is again an exact resample. Each
stratum's weights are written in a row, followed by their first `shifts − 1` once more, so that no
shift has to wrap around. A unit at `position` then has the weight `sequence[position + j]` in
resample j. Positions are shuffled, which leaves two resamples of one sequence with a correlation
of about 1/√n.
"""

from dataclasses import replace

import numpy as np

from evalcore.backend import Backend, backend_of
from evalcore.base.arrays import (
    bincount,
    clip,
    pad_with_zeros,
    running_count,
    scatter,
    split_evenly,
)
from evalcore.base.records import Record, static
from evalcore.base.types import Array, HostArray, Key
from evalcore.inputs.design import Design
from evalcore.resampling.draws import Strata, shuffled_order, stratum_codes
from evalcore.resampling.schemes import Scheme
from evalcore.shell.shortcuts import known_counts

UNITS_PER_SHIFT = 20
"""Keeps the Monte Carlo error within 1.15 times that of independent resamples."""

SMALLEST_EXPECTED_STRATUM = 1 / 20
"""Where the strata's sizes are unknown, shifts are chosen for this fraction of the units."""


class Rotations(Record):
    """Where each unit reads its weights from a sequence."""

    position: Array
    """Each unit's place. Those in strata too small to rotate follow the sequence's end."""
    source: Array | None
    """Which weight each place in the sequence holds, if there is more than one stratum."""
    rotated: Strata
    unrotated: Strata
    fits: Array | None
    """Whether strata whose sizes were unknown are large enough for `shifts`."""
    shifts: int = static()

    @property
    def length(self) -> int:
        """The length of a sequence."""
        return self.rotated.units + self.shifts - 1 if self.source is None else self.source.shape[0]

    def padded(self, units: int) -> "Rotations":
        """On the host, where all units are rotated: for more units, whose rows are empty."""
        rotated = self.rotated
        source = np.r_[: rotated.units, : self.shifts - 1] if self.source is None else self.source
        return replace(
            self,
            position=pad_with_zeros(self.position, units),
            source=pad_with_zeros(source, self.length + units - rotated.units),
            rotated=rotated.padded(units),
        )

    def sequences(self, backend: Backend, key: Key, count: int, scheme: Scheme) -> Array:
        """`count` random sequences, as rows."""
        weights = scheme.weights(backend, key, self.rotated, count)
        if self.source is None:
            return backend.xp.concat([weights, weights[:, : self.shifts - 1]], axis=1)
        return backend.xp.take(weights, self.source, axis=1)


def plan_rotations(
    design: Design, size: int, fewest: int, most: int, resamples: int
) -> Rotations | None:
    """A layout with `fewest` to `most` shifts, or None if `size` units are too few for that."""
    backend = backend_of(design.n)
    most = min(most, resamples)
    codes, count = stratum_codes(design)
    if codes is None:
        shifts = _even_shifts(size, fewest, most, resamples)
        return lay_out(backend, None, 1, design.size, shifts) if shifts else None
    sizes = bincount(codes, count)
    smallest = int(size * SMALLEST_EXPECTED_STRATUM)
    strata_sizes = sizes[: design.strata_count]
    known = known_counts(
        sizes, matter=lambda: backend.xp.any((strata_sizes > 0) & (strata_sizes < smallest))
    )
    if known is not None:
        return _for_known_strata(codes, known, fewest, most, resamples)
    shifts = _even_shifts(smallest, fewest, most, resamples)
    if not shifts:
        return None
    fits = backend.xp.all((strata_sizes == 0) | (strata_sizes >= UNITS_PER_SHIFT * shifts))
    strata = min(count, design.size // (UNITS_PER_SHIFT * shifts) + 1)
    return replace(lay_out(backend, codes, count, design.size, shifts, strata=strata), fits=fits)


def _even_shifts(units: int, fewest: int, most: int, resamples: int) -> int:
    """As many shifts as so many units allow, such that few resamples are surplus; or else 0."""
    shifts = min(most, units // UNITS_PER_SHIFT)
    return 0 if shifts < fewest else split_evenly(resamples, shifts)[1]


def _for_known_strata(
    codes: Array, sizes: HostArray, fewest: int, most: int, resamples: int
) -> Rotations | None:
    """Rotate the largest strata, as many as leaves the fewest numbers to draw."""
    backend = backend_of(codes)
    units = codes.shape[0]
    by_size = np.argsort(-sizes, kind="stable")
    rotated = np.cumsum(sizes[by_size])
    # Powers of two, so that data of one shape rarely needs another compilation.
    allowed = np.maximum(sizes[by_size] // UNITS_PER_SHIFT, 1)
    shifts = np.minimum(2 ** np.log2(allowed).astype(int), most)
    cost = np.where(shifts >= fewest, 2 * rotated / shifts + units - rotated, np.inf)
    best = int(np.argmin(cost))
    if shifts[best] < fewest:
        return None
    codes = backend.xp.take(backend.xp.asarray(np.argsort(by_size)), codes)
    _, even = split_evenly(resamples, int(shifts[best]))
    return lay_out(backend, codes, len(sizes), units, even, units - int(rotated[best]), best + 1)


def lay_out(
    backend: Backend,
    codes: Array | None,
    count: int,
    units: int,
    shifts: int,
    unrotated: int = 0,
    strata: int | None = None,
) -> Rotations:
    """Rotate at most so many of the `count` `strata`, and none of the last `unrotated` units."""
    xp = backend.xp
    order = shuffled_order(backend, codes, units)
    if codes is None:
        return Rotations(order, None, Strata(units), Strata(0), None, shifts)
    rotated = units - unrotated
    sizes = bincount(codes, count)
    starts = xp.cumulative_sum(sizes) - sizes
    repeats_before = running_count(sizes > 0)[:-1] * (shifts - 1)
    length = rotated + (strata or count) * (shifts - 1)

    # Each place in the sequence belongs to one stratum, and holds its weights cyclically.
    place = xp.arange(length)
    first_place = starts + repeats_before
    owner = xp.searchsorted(first_place, place, side="right") - 1
    within = (place - xp.take(first_place, owner)) % xp.maximum(xp.take(sizes, owner), 1)
    source = clip(xp.take(starts, owner) + within, 0, rotated - 1)

    rank = scatter(xp.arange(units), order)
    position = rank + xp.where(rank < rotated, xp.take(repeats_before, codes), length - rotated)
    start = xp.take(starts, xp.take(codes, order))
    size = xp.take(sizes, xp.take(codes, order))
    rest = Strata(unrotated, None, start[rotated:] - rotated, size[rotated:])
    return Rotations(
        position=xp.minimum(position, length + unrotated - 1),
        source=source,
        rotated=Strata(rotated, None, start[:rotated], size[:rotated]),
        unrotated=rest if unrotated else Strata(0),
        fits=None,
        shifts=shifts,
    )
