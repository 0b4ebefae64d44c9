"""Numbers and tables as text."""

from html import escape
from math import floor, isfinite, log10
from typing import Any

from evalcore.backend import Array
from evalcore.extras import needs_extra


def rounded(*numbers: Array) -> list[str]:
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


def p_text(p_value: Array) -> str:
    p = float(p_value)
    return "p < 1e-300" if p == 0 else f"p = {p:.3g}"


def percent(level: float) -> str:
    return f"{100 * level:.10g}%"


def frame_of(rows: list[dict[str, Any]]) -> Any:
    with needs_extra("frames"):
        import pandas

    return pandas.DataFrame(rows)


def shown_rows(rows: list[dict[str, Any]]) -> list[list[str]]:
    """A header and rows of text, with an interval's numbers rounded alike."""
    header = [
        key
        for key in {key: None for row in rows for key in row}
        if key != "std_error" or "low" not in rows[0]
    ]

    def text(key: str, row: dict[str, Any]) -> str:
        cell, ends = row.get(key), ("value", "low", "high")
        if key in ends and "low" in row:
            return rounded(*(row[end] for end in ends))[ends.index(key)]
        if isinstance(cell, bool) or cell is None:
            return "yes" * bool(cell)
        return (
            f"{cell:.3g}"
            if isinstance(cell, float)
            else f"{cell:,}"
            if isinstance(cell, int)
            else str(cell)
        )

    return [header, *([text(key, row) for key in header] for row in rows)]


def html_of(rows: list[dict[str, Any]], findings: list[str]) -> str:
    def line(tag: str, cells: list[str]) -> str:
        return "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells)

    header, *body = shown_rows(rows)
    table = "".join(
        f"<tr>{cells}</tr>" for cells in (line("th", header), *(line("td", row) for row in body))
    )
    # The classes keep a notebook from reading dollar signs in names as mathematics.
    return (
        '<div class="tex2jax_ignore '
        f'mathjax_ignore"><table>{table}</table>{line("p", findings)}</div>'
    )
