"""Refuse rows that may be totals or means of the others, until `--footer` says which they are.

The names and thresholds here are this project's own rules.
"""

import re
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from evalcore.base.types import HostArray
from evalcore.readers.columns import Column
from evalcore.readers.messages import quoted
from evalcore.readers.parsing import number_of

SUMMARY = re.compile(
    r"(grand |sub|macro |weighted )?(totals?|sum|mean|average|avg|overall|all|median|std|count"
    r"|summe|gesamt|totale|totaal|итого|合计|合計)( result)?",
    re.IGNORECASE,
)
"""Names that mark a summary in one of the last rows."""
TOTALS = {
    recase(name)
    for name in ("total", "totals", "subtotal", "grand total", "overall")
    for recase in (str.lower, str.upper, str.title)
}
"""Names that mark a summary wherever they stand."""
FEWEST_SUMMED = 10
"""Among fewer rows, the last can be the others' sum or mean by chance."""


def _summary_name(row: Sequence[str], columns: Mapping[int, Column]) -> str | None:
    """Find a name such as Total in a row, unless other rows show it to be an ordinary label."""
    cells = [cell.strip(' \t"*') for cell in row]
    words = {i: x for i, x in enumerate(cells) if x and number_of(x.removesuffix("%")) is None}
    if len(words) != 1 and cells[0] not in TOTALS:
        return None
    position, name = next(iter(words.items()))
    if not SUMMARY.fullmatch(name.rstrip(":")):
        return None
    column = columns.get(position)
    if column is not None and column.words is not None and name in column.words:
        recurs = np.count_nonzero(column.cells == column.words.index(name)) > 1
        return None if recurs else name
    return name


def _last_is_summary(values: HostArray) -> bool:
    """Whether the last value is the sum or the mean of the others, and not a usual value."""
    others = values[:-1]
    last = values[-1]
    if len(others) < FEWEST_SUMMED or last in others[:1000]:
        return False
    total = others.sum()
    return bool(np.isclose(last, [total, total / len(others)], rtol=1e-9, atol=0).any())


def check_ids(ids: Column) -> None:
    """Refuse an id such as Total. A long file may have one for each model, in any row."""
    if ids.words is not None and not TOTALS.isdisjoint(ids.words):
        raise ids.error(
            [word in TOTALS for word in ids.words],
            "may sum up other rows; remove it, or pass --footer 0 if it is an example",
        )


def check_first_row(label: str, row: Sequence[str]) -> None:
    """Refuse a first row of numbers that has a name such as Total."""
    cells = [cell.strip() for cell in row if cell.strip()]
    numbers = [cell for cell in cells if number_of(cell) is not None]
    if numbers and len(numbers) == len(cells) - 1 and cells[0] in TOTALS:
        raise ValueError(
            f"{label}: data row 1 is named {quoted(cells[0])}, and may sum up the others; "
            "remove it, or pass --footer 0 if it is an example"
        )


def check_last_rows(
    label: str,
    last_rows: Sequence[Sequence[str]],
    columns: Mapping[int, Column],
    numeric: Collection[int],
) -> None:
    """Refuse last rows that could be examples or totals. `columns` are keyed by position."""
    names = [_summary_name(row, columns) for row in last_rows]
    numbers = [columns[i].cells for i in numeric if columns[i].words is None]
    if any(names):
        first = next(i for i, name in enumerate(names) if name)
        count = len(names) - first
        finding = f"a row at the end is named {quoted(names[first] or '')}"
    elif numbers and all(map(_last_is_summary, numbers)):
        count = 1
        finding = "the last row is the sum or the mean of the others"
    else:
        return
    raise ValueError(
        f"{label}: {finding}. If it is a summary, pass --footer {count} to leave out that many "
        "rows at the end; if it is an example, pass --footer 0"
    )
