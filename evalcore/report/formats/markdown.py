"""A table in GitHub's Markdown, and a paragraph for each finding."""

import re

from evalcore.report.cells import printable_findings, printable_table
from evalcore.report.format import Format
from evalcore.results import Result


def _escaped(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|~&$#])", r"\\\1", text)


def _paragraph(text: str) -> str:
    """Escape a line, and also a start such as "1." or "-" that would make it a list."""
    return re.sub(r"^(\d*)([-+.)])", r"\1\\\2", _escaped(text))


def _line(cells: list[str]) -> str:
    return f"| {' | '.join(map(_escaped, cells))} |"


def _render(result: Result, title: str) -> str:
    header, *rows = printable_table(result)
    rule = "|---" * len(header) + "|"
    table = "\n".join([_line(header), rule, *map(_line, rows)])
    findings = map(_paragraph, printable_findings(result))
    return "\n\n".join([_escaped(title), table, *findings]).strip()


FORMAT = Format("markdown", _render, position=30)
