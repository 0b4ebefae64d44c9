"""A LaTeX `tabular` that needs no package, and a paragraph for each finding."""

import re

from evalcore.report.cells import printable_findings, printable_table
from evalcore.report.format import Format
from evalcore.results import Result

ESCAPES = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # At the start of a row, these would be read as arguments of the \\ before it.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "≥": r"$\geq$",
    "−": "$-$",
    "·": r"$\cdot$",
    "χ": r"$\chi$",
    "²": "$^2$",
}


def _escaped(text: str) -> str:
    if re.fullmatch(r"-[\d.]+", text):  # Outside mathematics the minus would be a hyphen.
        return f"${text}$"
    return text.translate(str.maketrans(ESCAPES))


def _line(cells: list[str]) -> str:
    return " & ".join(map(_escaped, cells)) + r" \\"


def _render(result: Result, title: str) -> str:
    header, *rows = printable_table(result)
    lines = [
        r"\begin{tabular}{" + "l" * len(header) + "}",
        r"\hline",
        _line(header),
        r"\hline",
        *map(_line, rows),
        r"\hline",
        r"\end{tabular}",
    ]
    findings = map(_escaped, printable_findings(result))
    return "\n\n".join([_escaped(title), "\n".join(lines), *findings]).strip()


FORMAT = Format("latex", _render, position=40)
