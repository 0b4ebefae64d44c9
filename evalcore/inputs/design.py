"""`mask=`, `weights=`, `groups=` and `strata=`: which entries count, and what is independent."""

from dataclasses import replace
from math import prod
from typing import Any, Literal, NamedTuple

from evalcore.arrays import as_float, as_integer, is_text, ratio
from evalcore.backend import Array, Record, Shape, backend_of, static
from evalcore.inputs.convert import MISSING_ID, to_ids
from evalcore.inputs.door import Door
from evalcore.inputs.options import check_choice
from evalcore.numbering import factorize


class Keywords(NamedTuple):
    mask: Any = None
    weights: Any = None
    groups: Any = None
    strata: Any = None
    over: Literal["rows", "groups"] = "rows"


class Design(Record):
    """How entries make up units, the things that are resampled: rows, or groups of them."""

    rows: Array
    n: Array
    """How many units there really are."""
    size: int = static()
    """The length of the arrays that have a value for each unit."""
    most: int = static()
    """A bound on `n` that is known under `jit`."""
    weights: Array | None = None
    """Each entry's importance: 1 on average, and 0 if absent."""
    unit: Array | None = None
    """Each entry's unit, unless it is its own."""
    present: Array | None = None
    """Which units exist, when that cannot be read now."""
    counts: Array | None = None
    """How many identical units each one stands for."""
    strata: Array | None = None
    strata_count: int = static(default=1)
    weighted: bool = static(default=False)

    @property
    def uniform(self) -> bool:
        """Whether every unit is one entry of weight 1."""
        return self.unit is None and not self.weighted

    @property
    def is_plain(self) -> bool:
        """Whether the units are all alike, so that their order means nothing."""
        return self.uniform and self.strata is None and self.present is None and self.counts is None

    @property
    def copies(self) -> Array | None:
        """How often each unit occurs, unless each occurs once."""
        copies = self.present if self.counts is None else self.counts
        return None if copies is None else as_float(copies)

    def require_two_units(self, door: Door) -> None:
        door.require(self.n >= 2, "this needs at least 2 rows, or 2 groups", self.n)

    def per_unit(self, entries: Array) -> Array:
        """Sum a vector over each unit's entries."""
        if self.unit is None:
            return entries
        return backend_of(entries).segment_sum(entries, self.unit, self.size)

    @property
    def mass(self) -> Array:
        """Each unit's total weight."""
        entries = self.size if self.unit is None else self.unit.shape[0]
        ones = backend_of(self.n).xp.ones
        return self.per_unit(ones(entries) if self.weights is None else self.weights)

    def per_stratum(self, units: Array) -> Array:
        """Sum the last axis over each unit's stratum. The result broadcasts against `units`."""
        backend, copies = backend_of(units), self.copies
        units = units if copies is None else units * copies
        if self.strata is None:
            return backend.xp.sum(units, axis=-1, keepdims=True)
        sums = backend.segment_sum(units, self.strata, self.strata_count)
        return backend.xp.take(sums, self.strata, axis=units.ndim - 1)


def arrange(
    door: Door, data: list[Array], shape: Shape, keywords: Keywords
) -> tuple[list[Array], Design]:
    """Flatten the leading `shape` of the data into entries, and leave the absent ones out."""
    check_choice(keywords.over, "over", ("rows", "groups"))
    if prod(shape) == 0:
        raise ValueError(f"there are no rows to evaluate: the data has shape {shape}")
    xp, tokens = door.xp, prod(shape[1:])
    mask = None if keywords.mask is None else entry_mask(door, keywords.mask, shape)
    if mask is not None:
        _require_rows(door, mask)
    keep = _Keeper(door, mask, shape)
    data = [keep(xp.reshape(x, (prod(shape), *x.shape[len(shape) :]))) for x in data]
    size = data[0].shape[0]

    row = keep(xp.arange(prod(shape)) // tokens) if tokens > 1 else None
    row_ids = None if row is None else keep.number(row, shape[0])
    groups = _ids(door, keywords.groups, "groups", shape, keep)
    unit, units = groups or row_ids or (None, size)
    present = keep.occupied(unit, units, traced=groups is not None and door.traced)
    rows = keep.occupied(*(row_ids or (None, size)))
    design = Design(
        rows=_count(door, rows, row_ids[1] if row_ids else size),
        n=_count(door, present, units),
        size=units,
        most=units,
        unit=unit,
        present=present,
        weights=None if keep.present is None else as_float(keep.present),
    )
    design = _weigh(door, design, keywords, shape, keep)
    strata = _ids(door, keywords.strata, "strata", shape, keep)
    return data, design if strata is None else _stratify(door, design, *strata)


class _Keeper:
    """Drops masked entries. Under `jit` it overwrites them with an entry that is present."""

    def __init__(self, door: Door, mask: Array | None, shape: Shape) -> None:
        self.door, self.mask = door, mask
        self.present = mask if mask is not None and door.home.is_traced(mask) else None
        door.locate(shape, mask if self.present is None else None)

    def __call__(self, x: Array) -> Array:
        xp = self.door.xp
        if self.mask is None:
            return x
        if self.present is None:
            return x[self.mask]
        stand_in = x[xp.argmax(self.present)]
        return xp.where(xp.reshape(self.present, (-1,) + (1,) * (x.ndim - 1)), x, stand_in)

    def number(self, ids: Array, count: int) -> tuple[Array, int]:
        """Close the gaps that dropping entries left in `ids`."""
        dropped = self.mask is not None and self.present is None
        return factorize(ids) if dropped else (ids, count)

    def occupied(self, unit: Array | None, count: int, traced: bool = False) -> Array | None:
        if unit is None or (self.present is None and not traced):
            return self.present
        if self.present is None:
            return self.door.home.bincount(unit, count) > 0
        return self.door.home.segment_sum(as_integer(self.present), unit, count) > 0


def _count(door: Door, present: Array | None, size: int) -> Array:
    return door.xp.asarray(size) if present is None else door.xp.count_nonzero(present)


def _per_entry(door: Door, x: Array, name: str, shape: Shape, *allowed: Shape) -> Array:
    if x.shape not in allowed:
        options = " or ".join(map(str, dict.fromkeys(allowed)))
        raise ValueError(f"{name} must have shape {options} to match the data, got {x.shape}")
    xp = door.xp
    spread = xp.broadcast_to(xp.reshape(x, x.shape + (1,) * (len(shape) - x.ndim)), shape)
    return xp.reshape(spread, (-1,))


def entry_mask(door: Door, given: Any, shape: Shape, *allowed: Shape) -> Array:
    """A mask of rows, of entries or of another `allowed` shape, as a vector over the entries."""
    mask = door.array(given, "mask")
    if is_text(mask) or not door.xp.isdtype(mask.dtype, "bool"):
        mask = door.numbers(mask, "mask")
        door.require((mask == 0) | (mask == 1), "mask must be Boolean or 0/1 (see weights=)", mask)
        mask = mask == 1
    return _per_entry(door, mask, "mask", shape, shape, *allowed, shape[:1])


class AllMaskedError(ValueError):
    """No entry counts, which a stream allows of a batch."""


def _require_rows(door: Door, mask: Array) -> None:
    try:
        door.require(door.xp.any(mask), "there are no rows to evaluate: all are masked or ignored")
    except ValueError as error:
        raise AllMaskedError(error) from None


def _ids(
    door: Door, given: Any, name: str, shape: Shape, keep: _Keeper
) -> tuple[Array, int] | None:
    if given is None:
        return None
    if backend_of(given) is door.home and door.home is not backend_of():
        ids = keep(_per_entry(door, door.array(given, name), name, shape, shape[:1]))
        if door.xp.isdtype(ids.dtype, "real floating"):
            door.numbers(ids, name)
        codes, count = factorize(ids)
        return codes, min(count, shape[0])
    # Host ids may be text, dates or too long for the device, and their number can be read.
    codes = to_ids(given, name)
    ids = keep(_per_entry(door, door.array(codes, name), name, shape, shape[:1]))
    door.require(ids >= 0, f"{name} {MISSING_ID}")
    return keep.number(ids, max(int(codes.max()) + 1, 1))


def _weigh(door: Door, design: Design, keywords: Keywords, shape: Shape, keep: _Keeper) -> Design:
    if keywords.weights is None and (keywords.over == "rows" or design.unit is None):
        return design
    xp = door.xp
    entries = design.size if design.unit is None else design.unit.shape[0]
    weights = present = xp.ones(entries) if design.weights is None else design.weights
    if keywords.weights is not None:
        given = door.array(keywords.weights, "weights")
        given = keep(_per_entry(door, given, "weights", shape, shape, shape[:1]))
        given = door.numbers(given, "weights")
        door.require(given >= 0, "weights must not be negative", given)
        door.require(xp.max(given) > 0, "weights must not all be zero")
        weights = present * given / xp.max(given)
    if keywords.over == "groups" and design.unit is not None:
        weights = ratio(weights, xp.take(design.per_unit(weights), design.unit), 0.0)
    return replace(design, weights=weights * (xp.sum(present) / xp.sum(weights)), weighted=True)


def _stratify(door: Door, design: Design, strata: Array, count: int) -> Design:
    xp = door.xp
    if design.unit is not None:
        sizes = door.home.bincount(design.unit, design.size)
        of_unit = design.per_unit(strata) // xp.maximum(sizes, 1)
        same = xp.take(of_unit, design.unit) == strata
        door.require(same, "each group must lie within one stratum")
        strata = of_unit
    design = replace(design, strata=strata, strata_count=count)
    largest = xp.max(design.per_stratum(xp.ones(design.size)))
    door.require(
        largest > 1, "strata puts every unit in a stratum of its own; did you mean groups=?"
    )
    return design
