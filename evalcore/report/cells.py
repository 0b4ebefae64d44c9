"""A result's table and findings as printable text, for the formats that people read."""

from evalcore.results import Result
from evalcore.results.text import shown_rows


def printable(text: str) -> str:
    """Spell out line breaks and terminal controls."""
    return "".join(sign if sign.isprintable() else repr(sign)[1:-1] for sign in text)


def printable_table(result: Result) -> list[list[str]]:
    """Give the header and then each row, with rounded numbers."""
    return [[printable(cell) for cell in row] for row in shown_rows(result.rows())]


def printable_findings(result: Result) -> list[str]:
    """Give the sentences that follow the table."""
    return [printable(line) for line in result.findings()]
