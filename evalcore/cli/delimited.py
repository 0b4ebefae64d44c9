"""CSV and TSV. DuckDB reads a file that has one row on each line; any other is rewritten first."""

import csv
from collections.abc import Collection, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from evalcore.cli import totals
from evalcore.cli.files import File
from evalcore.cli.header import Layout, find_layout, is_filled, notation_of, positions, rows_of
from evalcore.cli.scans import LAST_ROWS, Query, Scan, exactly
from evalcore.cli.values import tidy

TAIL_BYTES = 2**16
LINE_BYTES = 2_000_000
"""DuckDB's own limit. A longer line is read from the rewritten file, which has a limit to fit."""


class QuotesError(ValueError):
    """The rows do not parse if quotes enclose cells."""


def _tail(path: Path) -> bytes:
    with path.open("rb") as stream:
        stream.seek(max(0, path.stat().st_size - TAIL_BYTES))
        return stream.read()


def _count_lines(path: Path) -> int:
    """Up to the last that is not empty."""
    with path.open("rb") as stream:
        chunks = iter(partial(stream.read, 2**20), b"")
        ends = sum(int(np.count_nonzero(np.frombuffer(x, np.uint8) == ord("\n"))) for x in chunks)
    tail = _tail(path)
    return ends + 1 - tail.count(b"\n", len(tail.rstrip(b"\r\n")))


def _query(path: Path, layout: Layout, quotes: bool, line_bytes: int, parallel: bool) -> Query:
    """Every cell as text. No cell is a newline alone, so none is read as null."""
    source = (
        "read_csv($path, columns=$columns, delim=$separator, skip=$skip, quote=$quote, "
        "escape=$quote, comment='', header=false, auto_detect=false, strict_mode=true, "
        "nullstr=chr(10), allow_quoted_nulls=false, hive_partitioning=false, "
        f"compression='none', max_line_size={line_bytes}, parallel={parallel}, "
        f"buffer_size={max(16 * LINE_BYTES, 2 * line_bytes)})"
    )
    return source, {
        "path": exactly(path),
        "columns": {f"c{i}": "VARCHAR" for i in range(len(layout.header))},
        "separator": layout.separator,
        "skip": layout.skip,
        "quote": '"' * quotes,
    }


def _select(query: Query, wanted: list[int], numeric: Collection[int]) -> Query:
    return f"SELECT {', '.join(f'c{i}' for i in wanted)} FROM {query[0]}", query[1]


def of_delimited(file: File, names: list[str]) -> Scan:
    """`names` are the columns that the user asked for."""
    layout = find_layout(file, names)
    if file.dialect.footer is None and layout.below:
        totals.ask_about_first_row(file.label, layout.below[0])
    used = [i for name in names for i in positions(layout.header, name)]
    rewritten = partial(_rewritten, file, layout, used)
    if not file.dialect.is_utf8:
        return rewritten()
    quotes = file.dialect.quotes is not False
    source, parameters = _query(file.path, layout, quotes, LINE_BYTES, parallel=True)
    # A row that may be blank or a second header is left out, so that the count falls short.
    cell = f"c{used[0] if used else 0}"
    source += f" WHERE {cell} >= '!' AND NOT list_contains($header, {cell})"
    parameters["header"] = [*layout.header, *(f"\ufeff{name}" for name in layout.header[:1])]
    tail = _tail(file.path).rstrip(b"\r\n").splitlines()[-LAST_ROWS:]
    last_lines = [line.decode(errors="replace") for line in tail]
    length = _count_lines(file.path) - layout.skip
    last_rows = [row for line in last_lines for row in rows_of([line], layout.separator, quotes)]
    return Scan(
        header=layout.header,
        length=length,
        select=partial(_select, (source, parameters)),
        notation=notation_of(file, layout),
        last_rows=last_rows[-length:],
        rewritten=rewritten,
    )


def _lines(file: File, layout: Layout) -> Iterator[str]:
    with file.text() as text:
        for line in islice(text, layout.skip, None):
            yield line.removeprefix("\ufeff")  # joined files keep their byte-order marks


def _rows(file: File, layout: Layout, quotes: bool) -> Iterator[list[str]]:
    """The rows that are not blank, each with a cell for every column."""
    width = len(layout.header)
    named = max(i + 1 for i, name in enumerate(layout.header) if name.strip())
    names = set(map(tidy, layout.header)) - {""}
    reader = rows_of(_lines(file, layout), layout.separator, quotes, strict=True)
    count = 0
    lines_read = 0
    try:
        for row in reader:
            spans_lines = reader.line_num > lines_read + 1
            lines_read = reader.line_num
            if not is_filled(row) and (width > 1 or row != [""]):  # "" alone is a missing value
                continue
            count += 1
            if len(row) < named or is_filled(row[width:]):
                raise (QuotesError if spans_lines else ValueError)(
                    f"{file.label}: data row {count} does not have the header's {width} cells"
                )
            if row[named - 1].strip() in names and set(map(tidy, row)) - {""} == names:
                raise ValueError(
                    f"{file.label}: data row {count} repeats the header, as when files are joined;"
                    " remove it, or rename a column if the row is an example"
                )
            yield row if len(row) == width else (row + [""] * width)[:width]
    except csv.Error as error:
        raise QuotesError(
            f"{file.label}: data row {count + 1} has a quote that does not enclose a whole cell"
        ) from error


def _ask_about_quotes(file: File, layout: Layout, rows: Iterator[list[str]]) -> Iterator[list[str]]:
    """The rows, unless each cell with a line break could as well be several whole rows."""
    doubtful = []
    for number, row in enumerate(rows, 1):
        if "\n" in (record := layout.separator.join(row)):
            widths = {line.count(layout.separator) + 1 for line in record.split("\n") if line}
            doubtful.append(number if widths == {len(row)} else 0)
        yield row
    if doubtful and all(doubtful):
        raise ValueError(
            f"{file.label}: a quote opens in data row {doubtful[0]} and closes on a later line. "
            "Pass --quotes if that is one cell, or --no-quotes if each line is a row"
        )


def _unless_quoted(rows: Iterator[list[str]], used: Collection[int]) -> Iterator[list[str]]:
    for row in rows:
        if any(row[i].startswith('"') for i in used):
            raise ValueError("the quotes would change a value")
        yield row


def _write(file: File, layout: Layout, rows: Iterator[list[str]]) -> Scan:
    path = file.scratch / "rows.csv"
    count = 0
    longest = LINE_BYTES
    last_rows: list[list[str]] = []
    with path.open("w", encoding="utf-8", newline="") as output:
        writer = csv.writer(output, quoting=csv.QUOTE_ALL, lineterminator="\n")
        for row in rows:
            longest = max(longest, 4 * writer.writerow(row))  # in bytes, at most
            last_rows = [*last_rows[1 - LAST_ROWS :], row]
            count += 1
    # A thread that starts within a cell of many lines could take those for rows.
    query = _query(path, layout._replace(separator=",", skip=0), True, longest, parallel=False)
    return Scan(layout.header, count, partial(_select, query), notation_of(file, layout), last_rows)


def _rewritten(file: File, layout: Layout, used: list[int]) -> Scan:
    if file.dialect.quotes is not None:
        return _write(file, layout, _rows(file, layout, file.dialect.quotes))
    try:
        return _write(file, layout, _ask_about_quotes(file, layout, _rows(file, layout, True)))
    except QuotesError as error:
        # Quotes may still be plain text, if that gives a table and leaves the values alone.
        rows = _unless_quoted(_rows(file, layout, False), used or range(len(layout.header)))
        try:
            return _write(file, layout, rows)
        except ValueError:
            raise ValueError(f"{error}; mend it, or pass --no-quotes if quotes are text") from error
