"""A table and its findings, as text, JSON, Markdown, LaTeX or CSV. Users' names stay text."""

import csv
import io
import json
import re
import sys
from math import isfinite
from typing import Any, NamedTuple

from evalcore.results.text import shown_rows

JSON_FORMAT_VERSION = 1

LATEX = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
    },
    **{"≥": r"$\geq$", "−": "$-$", "·": r"$\cdot$", "χ": r"$\chi$", "²": "$^2$"},
}


class Report(NamedTuple):
    title: str
    rows: list[dict[str, Any]]
    findings: list[str]
    fields: dict[str, Any]
    """For JSON."""


def printable(text: str) -> str:
    """With line breaks and terminal controls spelled out."""
    return "".join(sign if sign.isprintable() else repr(sign)[1:-1] for sign in text)


def _cells(report: Report) -> list[list[str]]:
    return [[printable(cell) for cell in row] for row in shown_rows(report.rows)]


def _text(report: Report) -> str:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    header, *rows = _cells(report)
    drawable = (sys.stdout.encoding or "utf-8").lower().startswith("utf")
    rule = box.SIMPLE_HEAD if drawable else box.Box(str(box.SIMPLE_HEAD).replace("─", "-"))
    table = Table(*header, box=rule, show_edge=False, pad_edge=False)
    output = io.StringIO()
    for row in rows:
        table.add_row(*map(Text, row))
    Console(file=output, width=10**6, color_system=None).print(table)
    lines = [
        report.title,
        *(line.rstrip() for line in output.getvalue().splitlines()),
        "",
        *map(printable, report.findings),
    ]
    return "\n".join(lines).strip()


def _markdown(report: Report) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|~&$#])", r"\\\1", text)

    header, *rows = ("| " + " | ".join(map(escaped, row)) + " |" for row in _cells(report))
    table = "\n".join([header, "|---" * len(_cells(report)[0]) + "|", *rows])
    findings = (
        re.sub(r"^(\d*)([-+.)])", r"\1\\\2", escaped(printable(line))) for line in report.findings
    )
    return "\n\n".join([escaped(report.title), table, *findings]).strip()


def _latex(report: Report) -> str:
    def escaped(text: str) -> str:
        return (
            "$" + text + "$"
            if re.fullmatch(r"-[\d.]+", text)
            else text.translate(str.maketrans(LATEX))
        )

    header, *rows = (" & ".join(map(escaped, row)) + r" \\" for row in _cells(report))
    begin = r"\begin{tabular}{" + "l" * len(_cells(report)[0]) + "}"
    table = "\n".join([begin, r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}"])
    return "\n\n".join(
        [escaped(report.title), table, *(escaped(printable(x)) for x in report.findings)]
    ).strip()


def _csv(report: Report) -> str:
    def guarded(cell: Any) -> Any:
        """A spreadsheet would run text that starts like a formula."""
        return f"'{cell}" if isinstance(cell, str) and re.match(r"\s*[-+=@]|[\t\r]", cell) else cell

    output = io.StringIO()
    writer = csv.DictWriter(
        output, list({key: None for row in report.rows for key in row}), lineterminator="\n"
    )
    writer.writeheader()
    writer.writerows({key: guarded(cell) for key, cell in row.items()} for row in report.rows)
    return output.getvalue().rstrip("\n")


def _finite(value: Any) -> Any:
    """JSON has no infinity, so an unbounded end is null."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_finite, value))
    return None if isinstance(value, float) and not isfinite(value) else value


def _json(report: Report) -> str:
    return json.dumps(_finite({"format_version": JSON_FORMAT_VERSION, **report.fields}), indent=2)


def render(report: Report, format: str) -> str:
    return {"text": _text, "json": _json, "markdown": _markdown, "latex": _latex, "csv": _csv}[
        format
    ](report)
