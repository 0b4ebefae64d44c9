"""An open file with named columns, and how to find a column in it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path

import duckdb

from evalcore.readers.columns import tidy
from evalcore.readers.files import File
from evalcore.readers.messages import listed, quoted, shortened
from evalcore.readers.sheets.names import positions_of
from evalcore.readers.sheets.scan import Scan

LONGEST_CAUSE = 300


@dataclass(frozen=True)
class Sheet:
    """A file, its scan, and the database that runs the scan's queries."""

    file: File
    scan: Scan
    database: duckdb.DuckDBPyConnection

    @cached_property
    def header(self) -> list[str]:
        return list(map(tidy, self.scan.header))

    @property
    def length(self) -> int:
        """The number of rows, without the footer."""
        return max(self.scan.length - (self.file.dialect.footer or 0), 0)

    def name(self, position: int) -> str:
        """Give a column's name. One that has none is named by its position."""
        return self.header[position] or f"column{position + 1}"

    def place(self, position: int) -> str:
        """Name a column and its file, for messages."""
        return f"{self.file.label}, column {quoted(self.name(position))}"

    def position(self, name: str) -> int:
        """Find the one column that has this name."""
        names = list(map(self.name, range(len(self.header))))
        found = positions_of(names, name)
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


def connect(scratch: Path) -> duckdb.DuckDBPyConnection:
    """Open a database that downloads nothing and spills to `scratch`, not the working directory."""
    return duckdb.connect(
        config={"autoinstall_known_extensions": False, "temp_directory": str(scratch)}
    )


@contextmanager
def naming_the_file(file: File) -> Iterator[None]:
    """Reword DuckDB's errors within the block, without its SQL, its advice or a scratch path."""
    try:
        yield
    except duckdb.Error as error:
        cause = re.split(r"\n+(?:Possible|LINE)| Try ", str(error))[0]
        cause = re.sub(r' in file "[^"]*"', "", " ".join(cause.split()))
        raise ValueError(
            f"{file.label} cannot be read: {shortened(cause, LONGEST_CAUSE)}"
        ) from error
