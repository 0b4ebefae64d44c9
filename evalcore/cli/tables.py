"""Columns of a CSV, TSV, Parquet or JSON Lines file. DuckDB does the parsing."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from difflib import get_close_matches
from pathlib import Path

import duckdb
import numpy as np

from evalcore.backend import Array
from evalcore.cli import scans, totals
from evalcore.cli.delimited import of_delimited
from evalcore.cli.files import File
from evalcore.cli.header import positions
from evalcore.cli.messages import listed, quoted, shortened
from evalcore.cli.values import Column, of_codes, tidy

SAMPLE_ROWS = 50_000

TEXT = "coalesce({0}::VARCHAR, '')"
# Each of these is null where it would not keep the cell's meaning. DuckDB alone reads 1_0 as 10.
NUMBER = (
    "if(typeof({0}) = 'VARCHAR' AND contains({0}::VARCHAR, '_'), NULL, TRY_CAST({0} AS DOUBLE))"
)
INTEGERS = [  # one digit needs no check, and most labels have one
    f"if(typeof({{0}}) = 'VARCHAR' AND strlen({{0}}::VARCHAR) = 1 "
    f"OR TRY_CAST({{0}} AS {size})::VARCHAR = {{0}}::VARCHAR, TRY_CAST({{0}} AS {size}), NULL)"
    for size in ("TINYINT", "INTEGER", "BIGINT")
]
WORD = f"enum_code(TRY_CAST({TEXT} AS words_{{0}}))"
HASH = f"hash(trim({TEXT}))"


def _is_complete(cells: Array) -> bool:
    return not np.ma.is_masked(cells) and (
        cells.dtype.kind != "f" or bool(np.isfinite(cells).all())
    )


def connect(scratch: Path) -> duckdb.DuckDBPyConnection:
    """A database that downloads nothing, and spills to `scratch`, not the working directory."""
    return duckdb.connect(
        config={"autoinstall_known_extensions": False, "temp_directory": str(scratch)}
    )


class Table:
    """A file's `header`, from which to `read` columns. `names` help to find the header."""

    def __init__(self, file: File, names: list[str], database: duckdb.DuckDBPyConnection) -> None:
        self.file = file
        self._database = database
        with self._naming_the_file():
            if file.is_parquet:
                self._scan = scans.of_parquet(file, self._database)
            elif scans.is_json(file):
                self._scan = scans.of_json(file, self._database)
            else:
                self._scan = of_delimited(file, names)
        self.header = list(map(tidy, self._scan.header))

    @contextmanager
    def _naming_the_file(self) -> Iterator[None]:
        try:
            yield
        except duckdb.Error as error:
            cause = re.split(r"\n+(?:Possible|LINE)| Try ", str(error))[0]
            cause = re.sub(r' in file "[^"]*"', "", " ".join(cause.split()))
            raise ValueError(
                f"{self.file.label} cannot be read: {shortened(cause, 300)}"
            ) from error

    def name(self, position: int) -> str:
        return self.header[position] or f"column{position + 1}"

    def position(self, name: str) -> int:
        names = list(map(self.name, range(len(self.header))))
        found = positions(names, name)
        if len(found) > 1:
            raise ValueError(
                f"{self.file.label} has {len(found)} columns called {quoted(name)}; "
                "rename all but one"
            )
        if not found:
            close = get_close_matches(name, names, n=3) or names
            raise ValueError(
                f"{self.file.label} has no column {quoted(name)}; it has {listed(close)}"
            )
        return found[0]

    def read(self, wanted: list[int], numeric: Collection[int]) -> list[Column]:
        """The columns at these positions, as typed, though `numeric` ones may come as numbers."""
        distinct = sorted(set(wanted))
        columns = {}
        if self._scan.rewritten:
            with suppress(duckdb.Error):
                columns = self._columns(distinct, numeric)
            if not columns:
                self._scan = self._scan.rewritten()
        with self._naming_the_file():
            columns = columns or self._columns(distinct, numeric)
            if not columns:
                raise ValueError(f"{self.file.label} has a header but no rows")
            if self.file.dialect.footer is None:
                totals.ask(self.file.label, self._last_rows(), columns, numeric)
        for column in columns.values():
            if column.words and scans.NESTED in column.words:
                raise ValueError(
                    f"{column.place} holds lists or objects; give each value a column, "
                    "or save the array as .npy"
                )
        return [columns[i] for i in wanted]

    def hashes(self, wanted: list[int]) -> list[Array]:
        """After `read`: for columns of any size, integers that are equal where the cells are."""
        with self._naming_the_file():
            found = self._fetch(dict.fromkeys(wanted, HASH), self._scan.select(wanted, wanted))
        return [np.asarray(found[i])[: self._length] for i in wanted]

    def _fetch(self, forms: dict[int, str], rows: scans.Query) -> dict[int, Array]:
        cells = ", ".join(f"{form.format(f'c{i}')} AS v{i}" for i, form in forms.items())
        found = self._database.execute(f"SELECT {cells} FROM ({rows[0]})", rows[1]).fetchnumpy()
        return {i: found[f"v{i}"] for i in forms}

    @property
    def _length(self) -> int:
        return max(self._scan.length - (self.file.dialect.footer or 0), 0)

    def _columns(self, wanted: list[int], numeric: Collection[int]) -> dict[int, Column]:
        """Nothing if there are no rows, or not as many as the scan expects."""
        rows, parameters = self._scan.select(wanted, numeric)
        # The first rows usually show how to store each column. If a later cell does not fit,
        # all rows decide.
        for size in (min(SAMPLE_ROWS, self._length), self._length):
            sample = f"CREATE OR REPLACE TABLE sample AS {rows} LIMIT {size}"
            self._database.execute(sample, parameters)
            forms = self._forms(wanted, numeric)
            words = {i: self._words(i) for i in wanted if forms[i] == WORD}
            found = self._fetch(forms, (rows, parameters))
            if not size or len(found[wanted[0]]) != self._scan.length:
                return {}
            arrays = {i: found[i][: self._length] for i in wanted}
            if all(map(_is_complete, arrays.values())):
                break
        return {i: self._column(i, np.asarray(arrays[i]), words.get(i)) for i in wanted}

    def _forms(self, wanted: list[int], numeric: Collection[int]) -> dict[int, str]:
        """For each column, the first form that stores every cell of the sample without loss."""
        notation = self._scan.notation
        plain = "." not in notation.doubtful + notation.thousands
        forms: dict[int, str] = {}
        for form in (NUMBER, *INTEGERS):
            undecided = [i for i in wanted if i not in forms]
            tried = [i for i in undecided if form != NUMBER or (plain and i in numeric)]
            if tried:
                stored = self._fetch(dict.fromkeys(tried, form), ("FROM sample", {}))
                forms |= {i: form for i in tried if _is_complete(stored[i])}
        return {i: forms.get(i, WORD) for i in wanted}

    def _words(self, position: int) -> list[str]:
        """The sample's texts, in the order of the codes that `WORD` gives them."""
        column = f"c{position}"
        distinct = f"SELECT DISTINCT {TEXT.format(column)} FROM sample ORDER BY 1"
        self._database.execute(f"CREATE OR REPLACE TYPE words_{column} AS ENUM ({distinct})")
        ((words,),) = self._database.execute(f"SELECT enum_range(NULL::words_{column})").fetchall()
        return list(words)

    def _column(self, position: int, cells: Array, words: list[str] | None) -> Column:
        place = f"{self.file.label}, column {quoted(self.name(position))}"
        column = Column(place, cells) if words is None else of_codes(place, cells, words)
        return column._replace(notation=self._scan.notation)

    def _last_rows(self) -> list[list[str]]:
        if self._scan.last_rows is not None:
            return [row for row in self._scan.last_rows if len(row) == len(self.header)]
        every = list(range(len(self.header)))
        rows, parameters = self._scan.select(every, every)
        cells = ", ".join(TEXT.format(f"c{i}") for i in every)
        query = f"SELECT {cells} FROM ({rows} OFFSET {max(self._length - scans.LAST_ROWS, 0)})"
        return list(map(list, self._database.execute(query, parameters).fetchall()))
