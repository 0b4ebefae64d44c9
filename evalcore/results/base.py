"""What all results share."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields, replace
from math import nan
from typing import Any, ClassVar, Self

import numpy as np

from evalcore.arrays import rounded_outwards
from evalcore.backend import Array, Record, backend_of
from evalcore.inputs.door import Door
from evalcore.results.codes import Note, decode, note_texts
from evalcore.results.text import frame_of, html_of


class Tabular:
    """What shows as a table in a notebook, and converts to a data frame."""

    def rows(self) -> list[dict[str, Any]]:
        raise NotImplementedError

    def findings(self) -> list[str]:
        raise NotImplementedError

    def to_frame(self) -> Any:
        """The table as a pandas data frame."""
        return frame_of(self.rows())

    def _repr_html_(self) -> str:
        return html_of(self.rows(), self.findings())


class Result(Tabular):
    """A mixin for records with `note_bits`. `shown` lists the public fields."""

    shown: ClassVar[tuple[str, ...]]

    @property
    def notes(self) -> Any:
        """What a reader should know about this result, as sentences."""
        return decode(self._leaves()["note_bits"], note_texts)

    def to_dict(self) -> dict[str, Any]:
        """The public fields as Python numbers, text and lists."""
        return {name: plain(getattr(self, name)) for name in (*self.shown, "notes")}

    def rows(self) -> list[dict[str, Any]]:
        """The result as the rows of a table."""
        if self._leaves()["note_bits"].ndim:
            return [
                row
                for i in range(self._leaves()["note_bits"].shape[0])
                for row in self._entry(i).rows()
            ]
        return self._own_rows()

    def _own_rows(self) -> list[dict[str, Any]]:
        return [{k: v for k, v in self.to_dict().items() if isinstance(v, str | int | float)}]

    def findings(self) -> list[str]:
        """What goes under that table."""
        notes = self.notes if self._leaves()["note_bits"].ndim == 0 else ()
        return [f"Note: {note}" for note in notes]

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
            return "\n".join(f"{self._prefix(i)}{self._entry(i)}" for i in range(bits.shape[0]))
        return "\n".join([*self.sentences(), *(f"Note: {note}" for note in self.notes)])

    def _prefix(self, index: int) -> str:
        return f"[{index}] "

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

    def exported(self, door: Door) -> Self:
        """As the call's backend holds it; with NaN if the input was bad under `jit`."""
        result = self.voided(door.valid)
        return door.engine.export(result.narrowed() if door.narrows else result)

    def narrowed(self) -> Self:
        """With the ends of its intervals rounded outwards to float32."""
        leaves = self._leaves()
        changed = {name: x.narrowed() for name, x in leaves.items() if isinstance(x, Result)}
        if "low" in leaves:
            changed["low"], changed["high"] = rounded_outwards(leaves["low"], leaves["high"])
        return self._with(changed)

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
