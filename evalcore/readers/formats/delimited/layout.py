"""Where a table stands in a text file, and how its lines split into cells."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol

LONGEST_CELL = 2**31 - 1


class TextLayout(NamedTuple):
    """One reading of a file's first lines."""

    separator: str
    header: list[str]
    skip: int
    """The number of lines before the first row of data."""
    above: list[list[str]]
    """The rows above the header."""
    below: list[list[str]]
    """The first few rows of data."""


class CsvRows(Protocol):
    """What `csv.reader` returns."""

    line_num: int

    def __iter__(self) -> Iterator[list[str]]: ...


def split_rows(lines: Iterable[str], separator: str, quotes: bool, strict: bool = False) -> CsvRows:
    """Split lines into rows of cells. If `strict`, a misplaced quote raises `csv.Error`."""
    csv.field_size_limit(LONGEST_CELL)
    return csv.reader(
        lines,
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=strict,
    )


def is_filled(row: Sequence[str]) -> bool:
    """Whether any cell holds more than spaces."""
    return bool("".join(row).strip())


def filled_width(row: Sequence[str]) -> int:
    """Count a row's cells, without the empty ones at its end."""
    return max((i + 1 for i, cell in enumerate(row) if cell.strip()), default=0)
