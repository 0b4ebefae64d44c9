"""Columns of a delimited text file, as text. DuckDB does the parsing."""

import csv
import glob
import re
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

import duckdb
import numpy as np

from evalcore.backend import Array

HEADER_WITHIN = 20
SEPARATORS = (",", ";", "\t", "|")


class Column(NamedTuple):
    """Row i holds `words[codes[i]]`, without the spaces around it."""

    place: str
    codes: Array
    words: list[str]
    separator: str

    def fault(self, bad_words: Array, problem: str) -> ValueError:
        rows = np.flatnonzero(np.asarray(bad_words)[self.codes])
        word = self.words[self.codes[rows[0]]]
        return ValueError(
            f"{self.place}: data row {rows[0] + 1} {f'has {word!r}, which ' if word else ''}"
            f"{problem} ({len(rows):,} of {len(self.codes):,} rows)"
        )


def _loosely(name: str) -> str:
    return re.sub(r"[\s_]+", " ", name).strip().casefold()


def _positions(header: list[str], name: str) -> list[int]:
    exact = [i for i, cell in enumerate(header) if cell.strip() == name]
    return exact or [i for i, cell in enumerate(header) if _loosely(cell) == _loosely(name)]


class Layout(NamedTuple):
    separator: str
    header: list[str]
    skip: int


def _find_header(path: Path, names: list[str]) -> Layout:
    """The first line that, under one of the separators, holds the most of `names`."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        lines = [file.readline(2**20) for _ in range(HEADER_WITHIN)]
    layouts = [
        Layout(separator, next(csv.reader([line], delimiter=separator), []), skip + 1)
        for skip, line in enumerate(lines)
        for separator in SEPARATORS
    ]
    return max(
        layouts, key=lambda at: (sum(bool(_positions(at.header, n)) for n in names), len(at.header))
    )


def _position(path: Path, header: list[str], name: str) -> int:
    found = _positions(header, name)
    if len(found) > 1:
        raise ValueError(f"{path} has {len(found)} columns called {name!r}; rename all but one")
    if not found:
        close = get_close_matches(name, header, n=3) or header[:12]
        raise ValueError(f"{path} has no column {name!r}; it has {', '.join(map(repr, close))}")
    return found[0]


def read_columns(path: Path, names: list[str]) -> list[Column]:
    """The named columns of a UTF-8 file. Rows that are empty throughout are left out."""
    try:
        layout = _find_header(path, names)
        if not layout.header:
            raise ValueError(f"{path} is empty")
        wanted = [_position(path, layout.header, name) for name in names]
        with duckdb.connect() as database:
            _load(database, path, layout, wanted)
            parts = [_encoded(database, position) for position in wanted]
    except UnicodeDecodeError as error:
        raise ValueError(f"{path} is not UTF-8 text; save it as CSV UTF-8") from error
    except (duckdb.Error, csv.Error) as error:
        cause = str(error).split("\n\nPossible")[0].split("\nPossible")[0]
        raise ValueError(f"{path} cannot be read: {' '.join(cause.split())}") from error
    if len(parts[0][0]) == 0:
        raise ValueError(f"{path} has a header but no rows")
    return [
        Column(f"{path}, column {name!r}", *part, layout.separator)
        for name, part in zip(names, parts, strict=True)
    ]


def _load(
    database: duckdb.DuckDBPyConnection, path: Path, layout: Layout, wanted: list[int]
) -> None:
    # Columns go by position, so that no name from the file ever reaches the SQL.
    cells = [f"c{i}" for i in range(len(layout.header))]
    kept = ", ".join(f"trim(c{i}) AS c{i}" for i in sorted(set(wanted)))

    def load(columns: list[str], ragged: str, options: str) -> None:
        database.execute(
            f"""CREATE TABLE cells AS SELECT {kept}, {ragged} AS ragged
            FROM read_csv(?, columns=?, delim=?, skip=?, header=false, auto_detect=false,
                          quote='"', escape='"', nullstr=chr(1), {options})
            WHERE trim(concat({", ".join(columns)}), ' \t') != '' """,
            [
                glob.escape(str(path.resolve())),
                dict.fromkeys(columns, "VARCHAR"),
                layout.separator,
                layout.skip,
            ],
        )

    try:
        load(cells, "false", "strict_mode=true")
    except duckdb.InvalidInputException:
        # Lines of spaces and mixed line ends need the slower, lenient parser.
        ragged = f"{cells[-1]} IS NULL OR coalesce(trim(extra), '') != ''"
        load([*cells, "extra"], ragged, "strict_mode=false, null_padding=true, parallel=false")
        ((first, count),) = database.execute(
            "SELECT min(rowid) + 1, count(*) FROM cells WHERE ragged"
        ).fetchall()
        if count:
            raise ValueError(
                f"{path}: data row {first} does not have the header's {len(cells)} cells "
                f"({count:,} such rows)"
            ) from None


def _encoded(database: duckdb.DuckDBPyConnection, position: int) -> tuple[Array, list[str]]:
    cell, kind = f"c{position}", f"words{position}"
    database.execute(
        f"CREATE TYPE IF NOT EXISTS {kind} AS ENUM (SELECT DISTINCT {cell} FROM cells)"
    )
    codes = database.execute(f"SELECT enum_code({cell}::{kind}) AS code FROM cells").fetchnumpy()
    ((words,),) = database.execute(f"SELECT enum_range(NULL::{kind})").fetchall()
    return np.asarray(codes["code"]), [word.strip() for word in words]
