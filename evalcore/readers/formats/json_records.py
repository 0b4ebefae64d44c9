"""JSON records: one object on each line, or one array of objects. Each key is a column."""

import json
import re
from collections import Counter
from collections.abc import Collection, Sequence
from shutil import copyfileobj

from duckdb import DuckDBPyConnection

from evalcore.readers.files import File
from evalcore.readers.reader import Precedence, Reader
from evalcore.readers.sheets.scan import NESTED, Query, Scan, literal_path
from evalcore.readers.sheets.shapes import ByColumns

RECORD_BYTES = 2**26
START_CHARACTERS = 1000
START = re.compile(r'\s*((//|#|```).*\s*)?\[?\s*\{\s*["}]')
"""Under a comment or a code fence a file is still JSON, and is refused as such."""


def _is_json(file: File) -> bool:
    with file.text() as text:
        return bool(START.match(text.read(START_CHARACTERS)))


def _cell(index: int, numeric: bool) -> str:
    """Write the SQL for the text of a record's value `found[index]`, counted from 1."""
    value = f"found[{index}]"
    # DuckDB prints 3.10 as 3.1, so a name's digits are taken from the record's own text.
    typed = f"regexp_extract(json, $number{index}, 1)"
    as_typed = (
        f"WHEN contains({value}, '.') AND TRY_CAST({typed} AS DOUBLE) = TRY_CAST({value} AS DOUBLE)"
        f" THEN {typed}"
    )
    return (
        f"CASE WHEN starts_with({value}, '\"') THEN json_extract_string({value}, '$') "
        f"WHEN starts_with({value}, '[') OR starts_with({value}, '{{') THEN '{NESTED}' "
        f"WHEN {value} IN ('null', 'NaN') THEN NULL {'' if numeric else as_typed} "
        f"ELSE {value} END"
    )


def _number_after(key: str) -> str:
    """Write a regular expression that captures the number that follows a key."""
    spellings = {json.dumps(key), json.dumps(key, ensure_ascii=False)}
    return rf"[{{,]\s*(?:{'|'.join(map(re.escape, spellings))})\s*:\s*([-+.\deE]+)"


def _pointer(key: str) -> str:
    """Write the JSON Pointer (RFC 6901) to a top-level key."""
    return "/" + key.replace("~", "~0").replace("/", "~1")


def _source(file: File) -> Query:
    """Copy the file as plain UTF-8, which DuckDB needs, and call DuckDB's parser on the copy."""
    copy = file.scratch / "records.json"
    with file.text() as text, copy.open("w", encoding="utf-8") as output:
        copyfileobj(text, output)
    with copy.open(encoding="utf-8") as text:
        is_array = text.read(START_CHARACTERS).lstrip().startswith("[")
    form = "array" if is_array else "unstructured"
    sql = (
        f"read_json_objects($path, format='{form}', hive_partitioning=false, "
        f"compression='uncompressed', maximum_object_size={RECORD_BYTES})"
    )
    return Query(sql, {"path": literal_path(copy)})


def scan_json(file: File, names: Sequence[str], database: DuckDBPyConnection) -> Scan:
    """Scan JSON records. The header has the first record's keys, and then all other keys."""
    source, path = _source(file)
    ((first,),) = database.execute(f"SELECT json_keys(json) FROM {source} LIMIT 1", path).fetchall()
    counted = f"SELECT json_keys(json), count(*) FROM {source} GROUP BY 1 ORDER BY 1"
    key_lists = database.execute(counted, path).fetchall()
    occurrences = Counter(first)
    for keys, _ in key_lists:
        occurrences |= Counter(keys)  # A key that one record has twice is two columns.
    header = list(occurrences.elements())

    def select(positions: Sequence[int], numeric: Collection[int]) -> Query:
        indexed = list(enumerate(positions, 1))
        pointers = [_pointer(header[i]) for i in positions]
        patterns = {f"number{k}": _number_after(header[i]) for k, i in indexed if i not in numeric}
        cells = ", ".join(f"{_cell(k, i in numeric)} AS c{i}" for k, i in indexed)
        found = f"SELECT json, json_extract(json, $pointers)::VARCHAR[] AS found FROM {source}"
        return Query(f"SELECT {cells} FROM ({found})", {**path, **patterns, "pointers": pointers})

    return Scan(header, sum(count for _, count in key_lists), select)


READER = Reader(
    name="JSON Lines",
    recognises=_is_json,
    read=ByColumns(scan_json),
    precedence=Precedence.SYNTAX,
    position=30,
)
