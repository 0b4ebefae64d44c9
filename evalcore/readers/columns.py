"""A column of a file, with its cells as they were typed."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from evalcore.base.types import HostArray
from evalcore.readers.messages import quoted
from evalcore.shell.numbering import factorize


class Notation(NamedTuple):
    """How a file writes its numbers."""

    ambiguous: str = ","
    """The marks that may stand either for thousands or for decimals."""
    thousands: str = ""
    """The mark that is known to stand for thousands."""


class Column(NamedTuple):
    """Row i holds `words[cells[i]]`, or if there are no `words` the number `cells[i]`.

    Text is dictionary-encoded, so that each distinct word is parsed and checked only once.
    """

    place: str
    """Its file and name, for messages."""
    cells: HostArray
    words: Sequence[str] | None = None
    notation: Notation = Notation()

    @property
    def holds_integers(self) -> bool:
        return self.words is None and self.cells.dtype.kind == "i"

    def word(self, row: int) -> str:
        """Give one row's cell as text."""
        return str(self.cells[row]) if self.words is None else self.words[self.cells[row]]

    def error(self, bad_words: Sequence[bool], problem: str) -> ValueError:
        """Make an error that names the first row with a bad word, and counts such rows."""
        bad = np.asarray(bad_words)[self.cells].reshape(len(self.cells), -1)
        rows = np.flatnonzero(bad.any(axis=1))
        word = (self.words or [])[self.cells.flat[bad.argmax()]]
        found = f"has {quoted(word)}, which " if word else ""
        count = f"{len(rows):,} of {len(self.cells):,} rows"
        return ValueError(f"{self.place}: data row {rows[0] + 1} {found}{problem} ({count})")

    def as_text(self) -> tuple["Column", Sequence[str]]:
        """Give the column as text, and its distinct words. An empty cell is an error."""
        if self.words is None:
            codes, count = factorize(self.cells.ravel())
            distinct = np.empty(count, self.cells.dtype)
            distinct[codes] = self.cells.ravel()
            words = list(map(str, distinct))
            cells = np.asarray(codes).reshape(self.cells.shape)
            return self._replace(cells=cells, words=words), words
        if "" in self.words:
            empty = [not word for word in self.words]
            raise self.error(empty, "is empty; fill it in or remove the row")
        return self, self.words


def tidy(text: str) -> str:
    """Remove invisible differences: the spaces around a text, and how its accents are stored."""
    return normalize("NFC", text.strip().strip("\ufeff\0"))


def text_column(place: str, items: Iterable[object]) -> Column:
    """Make a column with the text of each item. None is an empty cell."""
    known: dict[str, int] = {}
    words = ("" if item is None else tidy(str(item)) for item in items)
    codes = [known.setdefault(word, len(known)) for word in words]
    return Column(place, np.array(codes, int), list(known))


def coded_column(place: str, codes: HostArray, texts: Iterable[object]) -> Column:
    """Make the column whose row i holds `texts[codes[i]]`."""
    distinct = text_column(place, texts)
    # Tidying can make two texts one, and only then do the rows need new codes.
    merged = len(distinct.words or ()) < len(distinct.cells)
    return distinct._replace(cells=distinct.cells[codes] if merged else codes)
