"""The layout that lets one vector of counts serve for many resamples.

A vector of counts is exchangeable, so shifted cyclically it is again an exact resample. Each
stratum's counts are written on a tape, followed by their first `shifts − 1` once more. A unit at
`position` then has weight `tape[position + j]` in resample j. Positions are shuffled, which leaves
two resamples of one tape with a correlation of about 1/√n.
"""

from dataclasses import replace

import numpy as np

from evalcore.arrays import clip, padded, running_count, scatter, split_evenly
from evalcore.backend import Array, Backend, Key, Record, backend_of, static
from evalcore.inputs.design import Design
from evalcore.resampling.draws import Scheme, Strata, draw_weights, shuffled_order, stratum_codes

UNITS_PER_SHIFT = 20
"""Keeps the Monte Carlo error within 1.15 times that of independent resamples."""

SMALLEST_TRACED_SHARE = 1 / 20
"""Under `jit`, the shifts are chosen for strata that hold at least this share of the units."""


class Tape(Record):
    position: Array
    """Each unit's place. Loose units, whose strata are too small to rotate, follow the tape."""
    source: Array | None
    """Which count each place on the tape holds, if there is more than one stratum."""
    rotated: Strata
    loose: Strata
    fits: Array | None
    """Whether strata that cannot be read now are large enough for `shifts`."""
    shifts: int = static()

    @property
    def length(self) -> int:
        return self.rotated.units + self.shifts - 1 if self.source is None else self.source.shape[0]

    def padded(self, units: int) -> "Tape":
        """On the host, with no loose units: for more units, whose rows are empty."""
        rotated, length = self.rotated, self.length + units - self.rotated.units
        source = np.r_[: rotated.units, : self.shifts - 1] if self.source is None else self.source
        position, source = padded(self.position, units), padded(source, length)
        return replace(self, position=position, source=source, rotated=rotated.padded(units))

    def draw(self, backend: Backend, key: Key, count: int, scheme: Scheme) -> Array:
        """`count` tapes, as rows."""
        weights = draw_weights(backend, key, self.rotated, count, scheme)
        if self.source is None:
            return backend.xp.concat([weights, weights[:, : self.shifts - 1]], axis=1)
        return backend.xp.take(weights, self.source, axis=1)


def plan_tape(design: Design, size: int, fewest: int, most: int, resamples: int) -> Tape | None:
    """A tape with `fewest` to `most` shifts, or None if `size` units are too few for that."""
    codes, count = stratum_codes(design)
    backend, most = backend_of(design.n), min(most, resamples)
    if codes is not None and not backend.is_traced(codes):
        return _plan_known_strata(codes, count, fewest, most, resamples)
    share = 1 if codes is None else SMALLEST_TRACED_SHARE
    shifts = min(most, int(size * share) // UNITS_PER_SHIFT)
    if shifts < fewest:
        return None
    shifts = split_evenly(resamples, shifts)[1]
    if codes is None:
        return lay_tape(backend, None, 1, design.size, shifts)
    sizes = backend.bincount(codes, count)[: design.strata_count]
    fits = backend.xp.all((sizes == 0) | (sizes >= UNITS_PER_SHIFT * shifts))
    regions = min(count, design.size // (UNITS_PER_SHIFT * shifts) + 1)
    return lay_tape(backend, codes, count, design.size, shifts, regions=regions, fits=fits)


def _plan_known_strata(
    codes: Array, count: int, fewest: int, most: int, resamples: int
) -> Tape | None:
    """Rotate the largest strata, as many as leaves the fewest numbers to draw."""
    backend, units = backend_of(codes), codes.shape[0]
    sizes = np.asarray(backend.bincount(codes, count))
    by_size = np.argsort(-sizes, kind="stable")
    rotated = np.cumsum(sizes[by_size])
    room = sizes[by_size] // UNITS_PER_SHIFT
    # Powers of two, so that data of one shape rarely needs another compilation.
    shifts = np.minimum(2 ** np.log2(np.maximum(room, 1)).astype(int), most)
    best = int(
        np.argmin(np.where(shifts >= fewest, 2 * rotated / shifts + units - rotated, np.inf))
    )
    if shifts[best] < fewest:
        return None
    codes = backend.xp.take(backend.asarray(np.argsort(by_size)), codes)
    loose = units - int(rotated[best])
    even = split_evenly(resamples, int(shifts[best]))[1]
    return lay_tape(backend, codes, count, units, even, loose, best + 1)


def lay_tape(
    backend: Backend,
    codes: Array | None,
    count: int,
    units: int,
    shifts: int,
    loose: int = 0,
    regions: int | None = None,
    fits: Array | None = None,
) -> Tape:
    """Put at most `regions` strata on a tape, and leave the last `loose` units off it."""
    xp, order = backend.xp, shuffled_order(backend, codes, units)
    if codes is None:
        return Tape(order, None, Strata(units), Strata(0), fits, shifts)
    rotated, sizes = units - loose, backend.bincount(codes, count)
    starts = xp.cumulative_sum(sizes) - sizes
    overhang = running_count(sizes > 0)[:-1] * (shifts - 1)
    length = rotated + (regions or count) * (shifts - 1)

    place = xp.arange(length)
    owner = xp.searchsorted(starts + overhang, place, side="right") - 1
    within = (place - xp.take(starts + overhang, owner)) % xp.maximum(xp.take(sizes, owner), 1)
    source = clip(xp.take(starts, owner) + within, 0, rotated - 1)

    slot = scatter(xp.arange(units), order)
    position = slot + xp.where(slot < rotated, xp.take(overhang, codes), length - rotated)
    start, size = (xp.take(x, xp.take(codes, order)) for x in (starts, sizes))
    return Tape(
        position=xp.minimum(position, length + loose - 1),
        source=source,
        rotated=Strata(rotated, None, start[:rotated], size[:rotated]),
        loose=Strata(loose, None, start[rotated:] - rotated, size[rotated:])
        if loose
        else Strata(0),
        fits=fits,
        shifts=shifts,
    )
