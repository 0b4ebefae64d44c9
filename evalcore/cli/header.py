"""Find a text table's separator and column names, or ask where they are."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple, Protocol

from evalcore.cli.files import File
from evalcore.cli.values import GROUPED, Notation, number_of, tidy

HEADER_WITHIN = 20
LINES_BELOW = 50
SEPARATORS = (",", ";", "\t", "|")
MISSING = ("", "na", "n/a", "nan", "null", "none", "inf", "-inf")


class Reader(Protocol):
    line_num: int

    def __iter__(self) -> Iterator[list[str]]: ...


class Layout(NamedTuple):
    separator: str
    header: list[str]
    skip: int
    """The lines before the first row of data."""
    above: list[list[str]]
    below: list[list[str]]
    """The first few rows of data."""


def loosely(name: str) -> str:
    return re.sub(r"[\s_]+", " ", tidy(name)).strip().casefold()


def positions(header: list[str], name: str) -> list[int]:
    """The columns with this very name, or else with one that differs in case or spaces."""
    exact = [i for i, cell in enumerate(header) if tidy(cell) == tidy(name)]
    wanted = loosely(name)
    return exact or [i for i, cell in enumerate(header) if loosely(cell) == wanted]


def rows_of(lines: Iterable[str], separator: str, quotes: bool, strict: bool = False) -> Reader:
    csv.field_size_limit(2**31 - 1)
    return csv.reader(
        lines,
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=strict,
    )


def is_filled(row: list[str]) -> bool:
    return bool("".join(row).strip())


def _layouts(lines: list[str], separator: str, file: File) -> Iterator[Layout]:
    """One for each line that may be the header."""
    dialect = file.dialect
    reader = rows_of(lines, separator, dialect.quotes is not False)
    ends = {}
    for row in filter(is_filled, reader):
        ends[reader.line_num] = row
    rows = list(ends.values())
    if dialect.header == 0 and rows:
        yield Layout(separator, [f"column{i + 1}" for i in range(len(rows[0]))], 0, [], rows)
    for i, (line, row) in enumerate(ends.items()):
        if line == dialect.header or (dialect.header is None and (line <= HEADER_WITHIN or i == 0)):
            yield Layout(separator, [""] * dialect.row_names + row, line, rows[:i], rows[i + 1 :])


def _most(flags: list[bool]) -> bool:
    return 2 * sum(flags) > len(flags)


def _filled(row: list[str]) -> int:
    """Its width without empty cells at the end."""
    return max((i + 1 for i, cell in enumerate(row) if cell.strip()), default=0)


def _merit(layout: Layout, names: list[str]) -> tuple[int, ...]:
    """The wanted names count most, then a table that is regular from there down."""
    header, below = layout.header, layout.below
    found = len(set(map(loosely, names)) & set(map(loosely, header)))
    regular = _most([len(x) == len(header) or _filled(x) == _filled(header) for x in below])
    first = below[0] if below else []
    named = all(name.strip() for name, cell in zip(header[1:], first[1:], strict=False) if cell)
    return found, regular, regular and len(header) > 1, named, -layout.skip, len(header)


def _is_like_data(row: list[str], layout: Layout) -> bool:
    """Whether it has numbers where the rows of data do or, if they have none, their very words."""
    below = [other for other in layout.below if len(other) == len(row)]
    if not below:
        return False
    columns = list(zip(row, zip(*below, strict=True), strict=True))
    over_numbers = [
        tidy(cell)
        for cell, column in columns
        if _most([number_of(tidy(other)) is not None for other in column])
    ]
    if not over_numbers:
        return _most([cell in column for cell, column in columns])
    words = [cell for cell in over_numbers if number_of(cell) is None]
    return any(over_numbers) and all(word.lower() in MISSING for word in words)


def _ask_about_row_names(file: File, header: list[str], below: list[list[str]]) -> None:
    if below and all(len(row) == len(header) + 1 and row[-1].strip() for row in below):
        raise ValueError(
            f"{file.label}: each row has one cell more than the header's {len(header)}. If rows "
            "start with their names, as R writes them, pass --row-names; "
            + (
                "if they are numbers with decimal commas, pass --decimal comma --header LINE"
                if len(header) == 1
                else "if it is another column that has no name, add one"
            )
        )


def _ask_about_header(file: File, layout: Layout, names: list[str]) -> None:
    named = any(positions(layout.header, name) for name in names)
    if not named and _is_like_data(layout.header, layout):
        if layout.above:
            _ask_about_row_names(file, layout.above[-1], [layout.header, *layout.below])
        raise ValueError(
            f"{file.label}: line {layout.skip} could be data or the columns' names. If the file "
            "has no header, pass --header none, and its columns are column1, column2, ...; "
            "otherwise give the header's line with --header LINE"
        )
    if any(all(row) and _is_like_data(row, layout) for row in layout.above):
        raise ValueError(
            f"{file.label}: the lines above the header could be data or titles. If they are "
            f"titles, pass --header {layout.skip}; otherwise move the header to the top"
        )


def find_layout(file: File, names: list[str]) -> Layout:
    """`names` are the columns that the user asked for."""
    dialect = file.dialect
    with file.text() as text:
        lines = list(islice(text, (dialect.header or HEADER_WITHIN) + LINES_BELOW))
    separators = sorted(SEPARATORS, key=lambda x: x == "," and dialect.decimal == "comma")
    layouts = [layout for x in separators for layout in _layouts(lines, x, file)]
    if not layouts:
        line = f" at line {dialect.header}" if dialect.header else ""
        raise ValueError(f"{file.label} is empty{line}")
    if dialect.decimal == "comma" and dialect.header == 0:  # 0,5 is then one cell
        layouts = [layout for layout in layouts if layout.separator != ","]
    layout = max(layouts, key=lambda layout: _merit(layout, names))
    if dialect.header is None:
        _ask_about_header(file, layout, names)
    for other in layouts:  # a header of one name does not show the separator
        rival = other.header == layout.header and other.skip == layout.skip
        if rival and (other.separator != "," or dialect.decimal != "comma"):
            _ask_about_row_names(file, other.header, other.below)
    return layout


def notation_of(file: File, layout: Layout) -> Notation:
    """Semicolons go with decimal commas, unless the first rows say otherwise."""
    if file.dialect.decimal:
        return Notation("", "," if file.dialect.decimal == "point" else ".")
    cells = [tidy(cell) for row in layout.below for cell in row]
    commas, points = ([x for x in cells if mark in x and number_of(x) is not None] for mark in ",.")
    decimal_points = not all(map(GROUPED["."].fullmatch, points))
    decimal_commas = not all(map(GROUPED[","].fullmatch, commas))
    semicolons = layout.separator == ";"
    doubt_commas = bool(points) or not semicolons
    doubt_points = not decimal_points and (decimal_commas or (semicolons and bool(points)))
    return Notation("," * doubt_commas + "." * doubt_points)
