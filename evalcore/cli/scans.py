"""SQL that gives a file's cells as they are. Here, for Parquet and JSON.

DuckDB's defaults would expand wildcards in the path, add columns from folders called `key=value`,
decompress by suffix, guess types, and rename columns that differ only in case. None of that is
in the file, so all of it is turned off. Names from the file reach DuckDB only as parameters.
"""

import glob
import json
import re
from collections import Counter
from collections.abc import Callable, Collection
from pathlib import Path
from shutil import copyfileobj
from typing import NamedTuple, TypeAlias

from duckdb import DuckDBPyConnection

from evalcore.cli.files import File
from evalcore.cli.values import Notation

Query: TypeAlias = tuple[str, dict[str, object]]
"""SQL and its parameters."""

NESTED = "\x01"
"""Stands for a list or an object."""
LAST_ROWS = 3


class Scan(NamedTuple):
    header: list[str]
    length: int
    select: Callable[[list[int], Collection[int]], Query]
    """From the wanted positions, and those of them that are numbers, a column `c{i}` for each."""
    notation: Notation = Notation()
    last_rows: list[list[str]] | None = None
    """Where the format has a quicker way to them than the query."""
    rewritten: Callable[[], "Scan"] | None = None
    """The scan to use instead, if the query fails or does not give `length` rows."""


def exactly(path: Path) -> str:
    return glob.escape(str(path.resolve()))


def _top_level(schema: list[tuple[str, int | None]]) -> list[str]:
    """A Parquet schema lists its root and then every field, depth first."""
    names = []
    descendants = 0
    for name, children in schema[1:]:
        if descendants:
            descendants -= 1
        else:
            names.append(name)
        descendants += children or 0
    return names


def of_parquet(file: File, database: DuckDBPyConnection) -> Scan:
    path: dict[str, object] = {"path": exactly(file.path)}
    source = "read_parquet($path, hive_partitioning=false, binary_as_string=false)"
    schema = database.execute("SELECT name, num_children FROM parquet_schema($path)", path)
    header = _top_level(schema.fetchall())
    types = [row[1] for row in database.execute(f"DESCRIBE FROM {source}", path).fetchall()]
    ((length,),) = database.execute(f"SELECT count(*) FROM {source}", path).fetchall()

    def cell(i: int) -> str:
        if re.search(r"^(STRUCT|MAP|UNION)|\]$", types[i]):
            return f"'{NESTED}'"
        if types[i] in ("FLOAT", "DOUBLE"):
            return f"if(isnan(#{i + 1}), NULL, #{i + 1})"
        return f"#{i + 1}"

    def select(wanted: list[int], numeric: Collection[int]) -> Query:
        return f"SELECT {', '.join(f'{cell(i)} AS c{i}' for i in wanted)} FROM {source}", path

    return Scan(header, length, select)


def is_json(file: File) -> bool:
    with file.text() as text:
        # Under a comment or a code fence it is still JSON, and is refused as such.
        return bool(re.match(r'\s*((//|#|```).*\s*)?\[?\s*\{\s*["}]', text.read(1000)))


def _json_cell(place: int, numeric: bool) -> str:
    """The text of the `place`th of a record's `found` values."""
    value = f"found[{place}]"
    # DuckDB prints 3.10 as 3.1, so a name's digits are taken from the record itself.
    typed = f"regexp_extract(json, $number{place}, 1)"
    respelled = (
        f"WHEN contains({value}, '.') AND TRY_CAST({typed} AS DOUBLE) = TRY_CAST({value} AS DOUBLE)"
        f" THEN {typed}"
    )
    return (
        f"CASE WHEN starts_with({value}, '\"') THEN json_extract_string({value}, '$') "
        f"WHEN starts_with({value}, '[') OR starts_with({value}, '{{') THEN '{NESTED}' "
        f"WHEN {value} IN ('null', 'NaN') THEN NULL {'' if numeric else respelled} "
        f"ELSE {value} END"
    )


def _number_after(key: str) -> str:
    spellings = {json.dumps(key), json.dumps(key, ensure_ascii=False)}
    return rf"[{{,]\s*(?:{'|'.join(map(re.escape, spellings))})\s*:\s*([-+.\deE]+)"


def of_json(file: File, database: DuckDBPyConnection) -> Scan:
    """For one object on each line, or one array of objects."""
    copy = file.scratch / "records.json"
    with file.text() as text, copy.open("w", encoding="utf-8") as output:
        copyfileobj(text, output)
    with copy.open(encoding="utf-8") as text:
        form = "array" if text.read(1000).lstrip().startswith("[") else "unstructured"
    source = (
        f"read_json_objects($path, format='{form}', hive_partitioning=false, "
        f"compression='uncompressed', maximum_object_size={2**26})"
    )
    path: dict[str, object] = {"path": exactly(copy)}
    ((first,),) = database.execute(f"SELECT json_keys(json) FROM {source} LIMIT 1", path).fetchall()
    counted = f"SELECT json_keys(json), count(*) FROM {source} GROUP BY 1 ORDER BY 1"
    shapes = database.execute(counted, path).fetchall()
    times = Counter(first)
    for keys, _ in shapes:  # a key that one record has twice is two columns of one name
        times |= Counter(keys)
    header = list(times.elements())

    def select(wanted: list[int], numeric: Collection[int]) -> Query:
        places = dict(enumerate(wanted, 1))
        pointers = ["/" + header[i].replace("~", "~0").replace("/", "~1") for i in wanted]
        patterns = {
            f"number{k}": _number_after(header[i]) for k, i in places.items() if i not in numeric
        }
        cells = ", ".join(f"{_json_cell(k, i in numeric)} AS c{i}" for k, i in places.items())
        found = f"SELECT json, json_extract(json, $pointers)::VARCHAR[] AS found FROM {source}"
        return f"SELECT {cells} FROM ({found})", {**path, **patterns, "pointers": pointers}

    return Scan(header, sum(count for _, count in shapes), select)
