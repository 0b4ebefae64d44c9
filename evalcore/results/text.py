"""Numbers and tables as text."""

from html import escape
from math import floor, isfinite, log10
from typing import Any, TypeAlias, cast

from evalcore.base.extras import needs_extra
from evalcore.base.types import Numeric

Cell: TypeAlias = str | int | float | bool | None
Row: TypeAlias = dict[str, Cell]

LIMITS = ("value", "low", "high")


def rounded(*numbers: Numeric) -> list[str]:
    """The numbers with enough digits to show two of the gap between them, and at least three."""
    values = [float(x) for x in numbers]
    finite = [x for x in values if isfinite(x)] or [0.0]
    largest = max(map(abs, finite))
    gap = max(finite) - min(finite) or largest / 100 or 1.0
    decimals = max(1 - floor(log10(gap)), 2 - floor(log10(largest or 1.0)))
    if decimals > 8 or largest >= 1e9:
        digits = min(decimals + floor(log10(largest or 1.0)), 16)
        return [f"{x:.{digits}e}" for x in values]
    return [f"{x:.{max(decimals, 0)}f}" for x in values]


def p_text(p_value: Numeric) -> str:
    p = float(p_value)
    return "p < 1e-300" if p == 0 else f"p = {p:.3g}"


def percent(level: float) -> str:
    return f"{100 * level:.10g}%"


def frame_of(rows: list[Row]) -> Any:
    with needs_extra("frames"):
        import pandas

    return pandas.DataFrame(rows)


def shown_rows(rows: list[Row]) -> list[list[str]]:
    """A header and rows of text. A table of intervals leaves out the standard errors."""
    keys = dict.fromkeys(key for row in rows for key in row)
    header = [key for key in keys if key != "std_error" or "low" not in rows[0]]
    return [header, *([_cell_text(row, key) for key in header] for row in rows)]


def _cell_text(row: Row, key: str) -> str:
    if key in LIMITS and "low" in row:  # an interval's numbers are rounded alike
        return rounded(*(cast(float, row[name]) for name in LIMITS))[LIMITS.index(key)]
    cell = row.get(key)
    if isinstance(cell, bool) or cell is None:
        return "yes" if cell else ""
    if isinstance(cell, float):
        return f"{cell:.3g}"
    return f"{cell:,}" if isinstance(cell, int) else str(cell)


def html_of(rows: list[Row], findings: list[str]) -> str:
    def line(tag: str, cells: list[str]) -> str:
        return "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells)

    header, *body = shown_rows(rows)
    table = "".join(
        f"<tr>{cells}</tr>" for cells in (line("th", header), *(line("td", row) for row in body))
    )
    # The classes keep a notebook from reading dollar signs in names as mathematics.
    return (
        '<div class="tex2jax_ignore mathjax_ignore">'
        f"<table>{table}</table>{line('p', findings)}</div>"
    )
