"""What all results share."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields, replace
from math import floor, isfinite, log10, nan
from typing import Any, ClassVar, Self

import numpy as np

from evalcore.backend import Array, Record, backend_of
from evalcore.results.codes import Note, decode, note_texts


class Result:
    """A mixin for records with `note_bits`. `shown` lists the public fields."""

    shown: ClassVar[tuple[str, ...]]

    @property
    def notes(self) -> Any:
        """What a reader should know about this result, as sentences."""
        return decode(self._leaves()["note_bits"], note_texts)

    def to_dict(self) -> dict[str, Any]:
        """The public fields as Python numbers, text and lists."""
        return {name: plain(getattr(self, name)) for name in (*self.shown, "notes")}

    def sentences(self) -> list[str]:
        """The lines that describe one result, without its notes."""
        raise NotImplementedError

    def __str__(self) -> str:
        return self.describe()

    __repr__ = __str__

    def describe(self) -> str:
        bits = self._leaves()["note_bits"]
        if not hasattr(bits, "shape") or backend_of(bits).is_traced(bits):
            return f"{type(self).__name__}(not computed yet)"
        if bits.ndim:
            return "\n".join(f"[{i}] {self._entry(i)}" for i in range(bits.shape[0]))
        return "\n".join([*self.sentences(), *(f"Note: {note}" for note in self.notes)])

    def __getitem__(self, index: int) -> Any:
        """One of several stacked results, or one output of a vector-valued metric."""
        return self._entry(index)

    def __iter__(self) -> Iterator[Any]:
        return (self[i] for i in range(self._leaves()["note_bits"].shape[0]))

    def _entry(self, index: int) -> Self:
        return self._mapped(lambda x: x[index, ...] if x.ndim > 1 else x[index])

    def _mapped(self, function: Callable[[Array], Array]) -> Self:
        leaves = self._leaves().items()
        return self._with(
            {k: x._mapped(function) if isinstance(x, Result) else function(x) for k, x in leaves}
        )

    def take(self, indices: Array) -> Self:
        """Stacked results in another order."""
        return self._mapped(lambda x: backend_of(x).xp.take(x, indices, axis=0))

    @classmethod
    def stack(cls, results: Sequence[Self]) -> Self:
        """Results of one kind, with no results inside them, along a new first axis."""
        leaves = [result._leaves() for result in results]
        xp = backend_of(*leaves[0].values()).xp
        return results[0]._with({k: xp.stack([each[k] for each in leaves]) for k in leaves[0]})

    def all_note_bits(self) -> Array:
        """The notes that any of the stacked results has."""
        bits = self._leaves()["note_bits"]
        xp = backend_of(bits).xp
        flags = xp.asarray([int(note) for note in Note])
        return xp.sum(xp.max(bits[:, None] & flags, axis=0))

    def voided(self, valid: Array | None) -> Self:
        """With NaN for every number and no verdict, unless the input was `valid`."""
        if valid is None:
            return self
        xp, changed = backend_of(valid).xp, {}
        for name, x in self._leaves().items():
            if isinstance(x, Result):
                changed[name] = x.voided(valid)
            elif name in ("note_bits", "verdict"):
                changed[name] = xp.where(valid, x, int(Note.INVALID) * (name == "note_bits"))
            elif not isinstance(x, Record) and xp.isdtype(x.dtype, "real floating"):
                changed[name] = xp.where(valid, x, nan)
        return self._with(changed)

    def _leaves(self) -> dict[str, Any]:
        record: Any = self
        leaves = {f.name: getattr(self, f.name) for f in fields(record) if not f.metadata}
        return {name: x for name, x in leaves.items() if x is not None}

    def _with(self, changes: dict[str, Any]) -> Self:
        record: Any = self
        changed: Self = replace(record, **changes)
        return changed


def plain(value: Any) -> Any:
    if isinstance(value, Result):
        return value.to_dict()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [plain(item) for item in value]
    return np.asarray(value).tolist() if hasattr(value, "dtype") else value


def rounded(*numbers: Array) -> list[str]:
    """The numbers with enough digits to show two of the gap between them, and at least three."""
    values = [float(x) for x in numbers]
    finite = [x for x in values if isfinite(x)] or [0.0]
    largest = max(map(abs, finite))
    gap = max(finite) - min(finite) or largest / 100 or 1.0
    decimals = max(1 - floor(log10(gap)), 2 - floor(log10(largest or 1.0)))
    if decimals > 8 or largest >= 1e9:
        digits = min(decimals + floor(log10(largest or 1.0)), 16)
        return [f"{x:.{digits}e}" for x in values]
    return [f"{x:.{max(decimals, 0)}f}" for x in values]


def p_text(p_value: Array) -> str:
    p = float(p_value)
    return "p < 1e-300" if p == 0 else f"p = {p:.3g}"


def percent(level: float) -> str:
    return f"{100 * level:.10g}%"
