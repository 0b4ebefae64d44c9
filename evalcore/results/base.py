"""What all results share."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY
from math import nan
from typing import Any, ClassVar, Self, SupportsIndex, cast

import numpy as np

from evalcore.base.arrays import is_real, namespace, rounded_outwards
from evalcore.base.records import Record
from evalcore.base.types import Array
from evalcore.results.codes import Note, decode, note_texts
from evalcore.results.text import Row, frame_of, html_of
from evalcore.shell.checks import Exportable
from evalcore.shell.placement import indexable
from evalcore.shell.shortcuts import has_values


class Result:
    """An answer. It prints as sentences, and its `rows` and `findings` feed every other format."""

    def to_dict(self) -> dict[str, Any]:
        """The public fields as Python numbers, text and lists, ready for JSON."""
        raise NotImplementedError

    def rows(self) -> list[Row]:
        """The result as the rows of a table."""
        raise NotImplementedError

    def findings(self) -> list[str]:
        """The sentences that go under the table: any verdict, and the notes."""
        raise NotImplementedError

    def to_frame(self) -> Any:
        """The table as a pandas data frame."""
        return frame_of(self.rows())

    def _repr_html_(self) -> str:
        return html_of(self.rows(), self.findings())

    def __repr__(self) -> str:
        return str(self)

    def __str__(self) -> str:
        raise NotImplementedError


class ArrayResult(Result, Exportable):
    """A result whose fields are arrays, so that it passes through `jit` and `vmap`.

    Results that are stacked, as by `vmap` or for a metric with several values, have a first axis.
    Index or iterate to get single ones. What is text in a single result, such as `method` or
    `notes`, is then a list.
    """

    _: KW_ONLY
    note_bits: Array

    shown: ClassVar[tuple[str, ...]]
    """The public fields."""

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader should know about this result, as sentences."""
        return cast(tuple[str, ...], decode(self.note_bits, note_texts))

    @property
    def _is_stacked(self) -> bool:
        return self.note_bits.ndim > 0

    def _entries(self) -> list[Self]:
        return [self._entry(i) for i in range(self.note_bits.shape[0])]

    def to_dict(self) -> dict[str, Any]:
        return {name: plain(getattr(self, name)) for name in (*self.shown, "notes")}

    def rows(self) -> list[Row]:
        if self._is_stacked:
            return [row for entry in self._entries() for row in entry.rows()]
        return self._own_rows()

    def _own_rows(self) -> list[Row]:
        return [{k: v for k, v in self.to_dict().items() if isinstance(v, str | int | float)}]

    def findings(self) -> list[str]:
        return [] if self._is_stacked else self._note_lines()

    def _note_lines(self) -> list[str]:
        return [f"Note: {note}" for note in self.notes]

    def sentences(self) -> list[str]:
        """The lines that describe one result, without its notes."""
        raise NotImplementedError

    def __str__(self) -> str:
        if not has_values(self.note_bits):
            return f"{type(self).__name__}(not computed yet)"
        if self._is_stacked:
            return "\n".join(f"{self._prefix(i)}{x}" for i, x in enumerate(self._entries()))
        return "\n".join([*self.sentences(), *self._note_lines()])

    def _prefix(self, index: int) -> str:
        return f"[{index}] "

    def __getitem__(self, index: SupportsIndex) -> Self:
        """One of several stacked results, or one output of a vector-valued metric."""
        return self._entry(index)

    def __iter__(self) -> Iterator[Self]:
        return iter(self._entries())

    def _entry(self, index: object) -> Self:
        return self._mapped(lambda x: x[index, ...] if x.ndim > 1 else x[index])

    def _mapped(self, function: Callable[[Array], Array]) -> Self:
        changes = {
            name: x._mapped(function) if isinstance(x, ArrayResult) else function(indexable(x))
            for name, x in self._children().items()
        }
        return self._with(changes)

    def take(self, indices: Array) -> Self:
        """Stacked results in another order."""
        return self._mapped(lambda x: namespace(x).take(x, indices, axis=0))

    @classmethod
    def stack(cls, results: Sequence[Self]) -> Self:
        """Results of one kind, along a new first axis."""
        xp = namespace(results[0].note_bits)
        fields = [result._children() for result in results]
        changes = {
            name: (x.stack if isinstance(x, ArrayResult) else xp.stack)([f[name] for f in fields])
            for name, x in fields[0].items()
        }
        return results[0]._with(changes)

    def all_note_bits(self) -> Array:
        """The notes that any of the stacked results has."""
        xp = namespace(self.note_bits)
        flags = xp.asarray([int(note) for note in Note])
        return xp.sum(xp.max(self.note_bits[:, None] & flags, axis=0))

    def narrowed(self) -> Self:
        fields = self._children()
        changes: dict[str, object] = {
            name: x.narrowed() for name, x in fields.items() if isinstance(x, ArrayResult)
        }
        if "low" in fields:
            changes["low"], changes["high"] = rounded_outwards(fields["low"], fields["high"])
        return self._with(changes)

    def masked(self, valid: Array, note: Note = Note.INVALID) -> Self:
        xp = namespace(valid)
        when_invalid = {"note_bits": int(note), "verdict": 0}
        changes: dict[str, object] = {}
        for name, x in self._children().items():
            if isinstance(x, ArrayResult):
                changes[name] = x.masked(valid, note)
            elif name in when_invalid or (not isinstance(x, Record) and is_real(x)):
                changes[name] = xp.where(valid, x, when_invalid.get(name, nan))
        return self._with(changes)


def plain(value: object) -> object:
    """Results and arrays, also inside dicts and lists, as plain Python data."""
    if isinstance(value, ArrayResult):
        return value.to_dict()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [plain(item) for item in value]
    return np.asarray(value).tolist() if hasattr(value, "dtype") else value
