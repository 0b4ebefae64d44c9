"""Files are paired by row order only where their other columns do not speak against it."""

from itertools import product

import numpy as np

from evalcore.backend import Array
from evalcore.cli.header import loosely
from evalcore.cli.messages import quoted
from evalcore.cli.tables import Table
from evalcore.cli.wide import is_id_name

MANY_VALUES = 10
"""Columns with fewer, such as right and wrong, can hold the same values by chance."""


def _is_reordered(first: Array, second: Array) -> bool:
    """Whether two columns name the same examples, or largely so, in different orders."""
    if np.array_equal(first, second):
        return False
    values, counts = np.unique(first, return_counts=True)
    others, other_counts = np.unique(second, return_counts=True)
    if len(values) == len(others) == len(first):
        moved = np.isin(first, others) & (first != second)
        if 2 * np.count_nonzero(moved) > len(first):
            return True
    alike = np.array_equal(values, others) and np.array_equal(counts, other_counts)
    return alike and (
        len(values) > MANY_VALUES or (len(values) > 2 and counts.min() == counts.max())
    )


def _hashes(table: Table, judged: list[int], names: set[str]) -> dict[int, Array]:
    wanted = [
        i
        for i, name in enumerate(table.header)
        if i not in judged and (loosely(name) in names or is_id_name(name))
    ]
    return dict(zip(wanted, table.hashes(wanted), strict=True)) if wanted else {}


def _disagree(names: tuple[str, str], first: Array, second: Array) -> bool:
    same_name = loosely(names[0]) == loosely(names[1])
    both_ids = all(map(is_id_name, names))
    if len(first) != len(second) or np.all(first == first[0]):  # a run's id names no example
        return False
    if same_name and both_ids:
        return not np.array_equal(first, second)
    return (same_name or both_ids) and _is_reordered(first, second)


def doubt(tables: list[Table], judged: list[list[int]]) -> str | None:
    """Why their rows may not pair. `judged` has each table's columns that have a role."""
    first = tables[0]
    ours = _hashes(first, judged[0], {loosely(x) for table in tables[1:] for x in table.header})
    for table, taken in zip(tables[1:] if ours else (), judged[1:], strict=False):
        theirs = _hashes(table, taken, {loosely(first.header[i]) for i in ours})
        for i, k in product(ours, theirs):
            if _disagree((first.header[i], table.header[k]), ours[i], theirs[k]):
                return (
                    f"{first.file.label} and {table.file.label} do not list the values of "
                    f"column {quoted(first.name(i))} in one order. To pair their rows by it, "
                    "pass it as --id; to pair them as they come, pass --row-order"
                )
    return None
