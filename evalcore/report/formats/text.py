"""Aligned columns, for a terminal."""

import io
import sys

from evalcore.report.cells import printable_findings, printable_table
from evalcore.report.format import Format
from evalcore.results import Result

NO_WRAPPING = 10**6


def _aligned(header: list[str], rows: list[list[str]]) -> list[str]:
    # Rich knows the widths of all characters. It is imported late because it is optional.
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    can_draw_lines = (sys.stdout.encoding or "utf-8").lower().startswith("utf")
    rule = box.SIMPLE_HEAD if can_draw_lines else box.Box(str(box.SIMPLE_HEAD).replace("─", "-"))
    table = Table(*header, box=rule, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*map(Text, row))  # Rich would read a plain string as markup.
    output = io.StringIO()
    Console(file=output, width=NO_WRAPPING, color_system=None).print(table)
    return [line.rstrip() for line in output.getvalue().splitlines()]


def _render(result: Result, title: str) -> str:
    header, *rows = printable_table(result)
    return "\n".join([title, *_aligned(header, rows), "", *printable_findings(result)]).strip()


FORMAT = Format("text", _render, position=10)
