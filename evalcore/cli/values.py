"""A file's cells, and their reading as numbers or as ids."""

import re
from collections.abc import Iterable, Sequence
from math import isfinite
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from evalcore.backend import Array
from evalcore.cli.messages import quoted
from evalcore.numbering import factorize

BOOLEANS = {"true": 1.0, "false": 0.0}
NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?", re.ASCII)
GROUPED = {
    ",": re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"),
    ".": re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}
"""Numbers that the mark may part into thousands."""
ASK_DECIMAL = "pass --decimal point or --decimal comma, for the mark that starts the decimals"


class Notation(NamedTuple):
    """How a file writes its numbers."""

    doubtful: str = ","
    """The marks that may stand either for thousands or for decimals."""
    thousands: str = ""
    """The mark that is known to stand for thousands."""


class Column(NamedTuple):
    """Row i holds `words[cells[i]]`, or if there are no `words` the number `cells[i]`."""

    place: str
    cells: Array
    words: list[str] | None = None
    notation: Notation = Notation()

    @property
    def holds_integers(self) -> bool:
        return self.words is None and self.cells.dtype.kind == "i"

    def word(self, row: int) -> str:
        return str(self.cells[row]) if self.words is None else self.words[self.cells[row]]

    def fault(self, bad_words: Sequence[bool], problem: str) -> ValueError:
        bad = np.asarray(bad_words)[self.cells].reshape(len(self.cells), -1)
        rows = np.flatnonzero(bad.any(axis=1))
        word = (self.words or [])[self.cells.flat[bad.argmax()]]
        found = f"has {quoted(word)}, which " if word else ""
        count = f"{len(rows):,} of {len(self.cells):,} rows"
        return ValueError(f"{self.place}: data row {rows[0] + 1} {found}{problem} ({count})")

    def spelled(self) -> tuple["Column", list[str]]:
        """Itself in words, none of which may be empty, and those words."""
        if self.words is None:
            codes, count = factorize(self.cells.ravel())
            distinct = np.empty(count, self.cells.dtype)
            distinct[codes] = self.cells.ravel()
            words = list(map(str, distinct))
            return self._replace(cells=codes.reshape(self.cells.shape), words=words), words
        if "" in self.words:
            empty = [not word for word in self.words]
            raise self.fault(empty, "is empty; fill it in or remove the row")
        return self, self.words


def tidy(text: str) -> str:
    """Without what cannot be seen: spaces around it, and the way that its accents are stored."""
    return normalize("NFC", text.strip().strip("\ufeff\0"))


def of_words(place: str, items: Iterable[object]) -> Column:
    known: dict[str, int] = {}
    words = ("" if item is None else tidy(str(item)) for item in items)
    codes = [known.setdefault(word, len(known)) for word in words]
    return Column(place, np.array(codes, int), list(known))


def of_codes(place: str, codes: Array, texts: Iterable[object]) -> Column:
    """The column whose row i holds `texts[codes[i]]`."""
    distinct = of_words(place, texts)
    merged = len(distinct.words or ()) < len(distinct.cells)
    return distinct._replace(cells=distinct.cells[codes] if merged else codes)


def number_of(word: str) -> float | None:
    word = normalize("NFKC", word).replace("−", "-")
    if NUMBER.fullmatch(word) and isfinite(number := float(word.replace(",", "."))):
        return number
    return BOOLEANS.get(word.lower())


def _without_thousands(column: Column, words: list[str]) -> list[str]:
    """The words with no mark but the one before their decimals."""
    if mark := column.notation.thousands:
        stray = [mark in word and not GROUPED[mark].fullmatch(word) for word in words]
        if any(stray):
            raise column.fault(stray, "is not a number with the mark that --decimal names")
        return [word.replace(mark, "") for word in words]
    for mark in column.notation.doubtful:
        marked = [mark in word for word in words]
        if any(marked) and all(GROUPED[mark].fullmatch(word) for word in words if mark in word):
            raise column.fault(marked, f"could be thousands or decimals; {ASK_DECIMAL}")
    return words


def numbers(column: Column) -> Array:
    if column.words is None:
        return column.cells
    words = _without_thousands(*column.spelled())
    values = [number_of(word) for word in words]
    if None in values:
        raise column.fault([value is None for value in values], "is not a number")
    commas = ["," in word for word in words]
    if any(commas) and any("." in word for word in words):
        raise column.fault(commas, f"has a comma where other rows have a point; {ASK_DECIMAL}")
    return np.array(values)[column.cells]


def _as_whole_number(word: str) -> str:
    match = re.fullmatch(r"0*(\d+)(\.0)?", word)
    return match[1] if match else word


def ids(columns: list[Column]) -> list[Array]:
    """The columns as integers that mean the same in each. 1.10 is not 1.1, nor 007 the id 7."""
    if all(column.holds_integers for column in columns):
        return [column.cells for column in columns]
    worded, spellings = zip(*(column.spelled() for column in columns), strict=True)
    if len(columns) > 1:
        # One file may spell every id 7.0 or 007 where another has 7. They can pair in just one way.
        whole = tuple(list(map(_as_whole_number, words)) for words in spellings)
        shared = set(whole[0])
        if all(len(words) == len(shared) and set(words) == shared for words in whole):
            spellings = whole
    known: dict[str, int] = {}
    return [
        np.array([known.setdefault(word, len(known)) for word in words])[column.cells]
        for column, words in zip(worded, spellings, strict=True)
    ]
