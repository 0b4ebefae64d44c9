"""Columns of a CSV, TSV, Parquet or JSON Lines file. DuckDB does the parsing."""

import csv
import glob
import re
from collections.abc import Callable
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import duckdb
import numpy as np

from evalcore.backend import Array
from evalcore.cli.values import Column

Cells: TypeAlias = tuple[Array, list[str] | None]

HEADER_WITHIN = 20
SAMPLE_ROWS = 100_000
SEPARATORS = (",", ";", "\t", "|")
PLAIN_NUMBER = re.compile(r"\s*-?\d{1,15}(\.\d*)?([eE][-+]?\d+)?\s*", re.ASCII)
NUMERIC_TYPE = re.compile(r"BOOLEAN|U?(TINY|SMALL|BIG)?INT(EGER)?|FLOAT|DOUBLE|DECIMAL\(.*\)")


def _loosely(name: str) -> str:
    return re.sub(r"[\s_]+", " ", name).strip().casefold()


def _positions(header: list[str], name: str) -> list[int]:
    exact = [i for i, cell in enumerate(header) if cell.strip() == name]
    return exact or [i for i, cell in enumerate(header) if _loosely(cell) == _loosely(name)]


class Layout(NamedTuple):
    separator: str
    header: list[str]
    skip: int
    rows: list[list[str]]
    """The first few below the header."""


def _find_header(path: Path, names: list[str]) -> Layout:
    """The first line that holds the most of `names`, and then the most cells."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        lines = [file.readline(2**20) for _ in range(HEADER_WITHIN)]
    layouts = []
    for separator in SEPARATORS:
        rows = [next(csv.reader([line], delimiter=separator), []) for line in lines]
        layouts += [Layout(separator, row, i + 1, rows[i + 1 :]) for i, row in enumerate(rows)]

    def merit(layout: Layout) -> tuple[int, ...]:
        found = sum(bool(_positions(layout.header, name)) for name in names)
        below = sum(len(row) == len(layout.header) for row in layout.rows) > 0
        filled = sum(bool(cell.strip()) for cell in layout.header[1:])
        return found, below and filled, any(layout.header), -layout.skip

    return max(layouts, key=merit)


class Table:
    """A file's `header`, from which to `read` columns. Wholly empty rows are skipped."""

    def __init__(self, path: Path, label: str, names: list[str]) -> None:
        self.label, self._pattern = label, glob.escape(str(path.resolve()))
        self._database = duckdb.connect(config={"autoinstall_known_extensions": False})
        self._layout: Layout | None = None
        self._guarded(lambda: self._open(path, names))
        if not self.header:
            raise ValueError(f"{label} is empty")

    def _open(self, path: Path, names: list[str]) -> None:
        with path.open("rb") as file:
            start = file.read(64).removeprefix(b"\xef\xbb\xbf").lstrip()
        if re.match(rb"PAR1|\[?\s*\{", start):
            json = "read_json(?, sample_size=-1, map_inference_threshold=-1)"
            self._source = "read_parquet(?)" if start.startswith(b"PAR1") else json
            described = self._run(f"DESCRIBE FROM {self._source}").fetchall()
            self.header = [row[0] for row in described]
            self._numeric = [bool(NUMERIC_TYPE.fullmatch(row[1])) for row in described]
            return
        layout = self._layout = _find_header(path, names)
        self.header = [cell.strip() for cell in layout.header]
        rows = [row for row in layout.rows if len(row) == len(self.header)]
        self._numeric = [
            all(PLAIN_NUMBER.fullmatch(row[i]) for row in rows) for i in range(len(self.header))
        ]

    def _guarded(self, work: Callable[[], Any]) -> Any:
        try:
            return work()
        except UnicodeDecodeError as error:
            raise ValueError(f"{self.label} is not UTF-8 text; save it as CSV UTF-8") from error
        except (duckdb.Error, csv.Error) as error:
            cause = re.split(r"\n+(?:Possible|LINE)", str(error))[0]
            raise ValueError(f"{self.label} cannot be read: {' '.join(cause.split())}") from error

    def _run(self, query: str, *parameters: Any) -> duckdb.DuckDBPyConnection:
        return self._database.execute(query, [self._pattern, *parameters])

    def position(self, name: str) -> int:
        found = _positions(self.header, name)
        if len(found) > 1:
            raise ValueError(
                f"{self.label} has {len(found)} columns called {name!r}; rename all but one"
            )
        if not found:
            close = get_close_matches(name, self.header, n=3) or self.header[:12]
            raise ValueError(
                f"{self.label} has no column {name!r}; it has {', '.join(map(repr, close))}"
            )
        return found[0]

    def read(self, names: list[str]) -> list[Column]:
        # Columns go by position, so that no name from the file ever reaches the SQL.
        wanted = [self.position(name) for name in names]
        cells = self._guarded(lambda: self._cells(sorted(set(wanted))))
        if len(cells[wanted[0]][0]) == 0:
            raise ValueError(f"{self.label} has a header but no rows")
        separator = self._layout.separator if self._layout else ""
        return [
            Column(f"{self.label}, column {self.header[i]!r}", cells[i][0], cells[i][1], separator)
            for i in wanted
        ]

    def _cells(self, wanted: list[int]) -> dict[int, Cells]:
        """Each way of reading is quicker than the next, and gives up at the first odd cell."""
        for read in (self._as_sampled, self._as_typed):
            with suppress(duckdb.ConversionException, duckdb.InvalidInputException):
                cells = read(wanted)
                if cells and all(_is_plain(*cells[i]) for i in wanted):
                    return cells
        return self._as_text(wanted)

    def _select(self, wanted: list[int], numeric: list[int]) -> str:
        forms = "trim(coalesce(#{}::VARCHAR, ''))", "#{}::DOUBLE"
        return ", ".join(f"{forms[i in numeric].format(i + 1)} AS c{i}" for i in wanted)

    def _as_sampled(self, wanted: list[int]) -> dict[int, Cells]:
        """In one pass, if the first rows show every word, and which numbers are whole."""
        numeric = [i for i in wanted if self._numeric[i]]
        execute = self._database.execute
        source, parameters = self._from(numeric, clean=True)
        sample = f"SELECT {self._select(wanted, numeric)} FROM {source} LIMIT {SAMPLE_ROWS}"
        self._run(f"CREATE OR REPLACE TABLE cells AS {sample}", *parameters)
        words, kept = {i: self._words(i) for i in wanted if i not in numeric}, []
        if any(len(each) > SAMPLE_ROWS / 10 for each in words.values()):
            return {}
        for i in wanted:
            cell = f"#{i + 1}::DOUBLE"
            if i in words:
                cell = f"enum_code(#{i + 1}::VARCHAR::words{i})"
            elif execute(f"SELECT bool_and(c{i} = trunc(c{i})) FROM cells").fetchall()[0][0]:
                cell = f"if({cell} = trunc({cell}), {cell}::INTEGER, NULL)"
            kept.append(f"{cell} AS c{i}")
        arrays = self._run(f"SELECT {', '.join(kept)} FROM {source}", *parameters).fetchnumpy()
        return {i: (arrays[f"c{i}"], words.get(i)) for i in wanted}

    def _as_typed(self, wanted: list[int]) -> dict[int, Cells]:
        numeric = [i for i in wanted if self._numeric[i]]
        source, parameters = self._from(numeric, clean=True)
        kept = self._select(wanted, numeric)
        self._run(f"CREATE OR REPLACE TABLE cells AS SELECT {kept} FROM {source}", *parameters)
        return {i: self._column(i, i in numeric) for i in wanted}

    def _from(self, numeric: list[int], clean: bool) -> tuple[str, list[Any]]:
        if self._layout is None:
            return self._source, []
        types = {f"c{i}": "DOUBLE" if i in numeric else "VARCHAR" for i in range(len(self.header))}
        # Lines of spaces and mixed line ends need the slower, lenient parser.
        options = (
            ""
            if clean
            else ", strict_mode=false, null_padding=true, parallel=false, nullstr=chr(1)"
        )
        dialect = "delim=?, skip=?, header=false, auto_detect=false, quote='\"', escape='\"'"
        source = f"read_csv(?, columns=?, {dialect}{options})"
        return source, [
            types if clean else types | {"extra": "VARCHAR"},
            self._layout.separator,
            self._layout.skip,
        ]

    def _as_text(self, wanted: list[int]) -> dict[int, Cells]:
        source, parameters = self._from([], clean=False)
        kept = self._select(wanted, [])
        if self._layout is None:
            self._run(f"CREATE OR REPLACE TABLE cells AS SELECT {kept} FROM {source}")
        else:
            self._load_leniently(kept, source, parameters)
        return {i: self._column(i, numeric=False) for i in wanted}

    def _load_leniently(self, kept: str, source: str, parameters: list[Any]) -> None:
        count = len(self.header)
        ragged = f"#{count} IS NULL OR coalesce(trim(extra), '') != '' AS ragged"
        filled = f"trim(concat({', '.join(parameters[0])}), ' \t') != ''"
        self._run(
            f"CREATE OR REPLACE TABLE cells AS SELECT {kept}, {ragged} "
            f"FROM {source} WHERE {filled}",
            *parameters,
        )
        faults = np.flatnonzero(
            self._database.execute("SELECT ragged FROM cells").fetchnumpy()["ragged"]
        )
        if len(faults):
            raise ValueError(
                f"{self.label}: data row {faults[0] + 1} does not have the header's {count} cells "
                f"({len(faults):,} such rows)"
            )

    def _words(self, i: int) -> list[str]:
        distinct = f"SELECT DISTINCT c{i} FROM cells ORDER BY 1"
        self._database.execute(f"CREATE OR REPLACE TYPE words{i} AS ENUM ({distinct})")
        ((words,),) = self._database.execute(f"SELECT enum_range(NULL::words{i})").fetchall()
        return [word.strip() for word in words]

    def _column(self, i: int, numeric: bool) -> Cells:
        words = None if numeric else self._words(i)
        cell = f"c{i}" if numeric else f"enum_code(c{i}::words{i})"
        return self._database.execute(f"SELECT {cell} AS c FROM cells").fetchnumpy()["c"], words


def _is_plain(values: Array, words: list[str] | None) -> bool:
    """No gap, and no number that is infinite or too long to have been read exactly."""
    if np.ma.is_masked(values):
        return False
    if words is not None:
        return "" not in words
    return -(2**53) < float(values.min(initial=0)) <= float(values.max(initial=0)) < 2**53
