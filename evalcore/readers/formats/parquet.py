"""Parquet files."""

import re
from collections.abc import Collection, Sequence

from duckdb import DuckDBPyConnection

from evalcore.readers.files import File
from evalcore.readers.reader import Reader
from evalcore.readers.sheets.scan import NESTED, Query, Scan, literal_path
from evalcore.readers.sheets.shapes import ByColumns

SOURCE = "read_parquet($path, hive_partitioning=false, binary_as_string=false)"


def _top_level_names(schema: Sequence[tuple[str, int | None]]) -> list[str]:
    """Pick the columns from a schema, which lists its root and then every field, depth first."""
    names = []
    descendants = 0
    for name, children in schema[1:]:
        if descendants:
            descendants -= 1
        else:
            names.append(name)
        descendants += children or 0
    return names


def _cell(position: int, sql_type: str) -> str:
    """Write the SQL for one column, in which NaN is an empty cell."""
    column = f"#{position + 1}"
    if re.search(r"^(STRUCT|MAP|UNION)|\]$", sql_type):
        return f"'{NESTED}'"
    if sql_type in ("FLOAT", "DOUBLE"):
        return f"if(isnan({column}), NULL, {column})"
    return column


def scan_parquet(file: File, names: Sequence[str], database: DuckDBPyConnection) -> Scan:
    """Scan a Parquet file. The header comes from its schema, since DuckDB renames columns."""
    path = {"path": literal_path(file.path)}
    schema = database.execute("SELECT name, num_children FROM parquet_schema($path)", path)
    header = _top_level_names(schema.fetchall())
    types = [row[1] for row in database.execute(f"DESCRIBE FROM {SOURCE}", path).fetchall()]
    ((length,),) = database.execute(f"SELECT count(*) FROM {SOURCE}", path).fetchall()

    def select(positions: Sequence[int], numeric: Collection[int]) -> Query:
        cells = ", ".join(f"{_cell(i, types[i])} AS c{i}" for i in positions)
        return Query(f"SELECT {cells} FROM {SOURCE}", path)

    return Scan(header, length, select)


READER = Reader(
    name="Parquet",
    recognises=lambda file: file.starts_with(b"PAR1"),
    read=ByColumns(scan_parquet),
    position=20,
)
