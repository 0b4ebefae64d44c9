"""Errors, worded briefly and in the command's terms."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice

from evalcore.report.formats import printable

LONGEST_QUOTE = 60
LONGEST_MESSAGE = 900
MOST_LISTED = 12

# Quoted text is matched first, so that a user's label is never taken for a keyword.
KEYWORD = re.compile(r"""(?<!\w)'[^']*'|\b([a-z_]+)=(?:(True|False)|["'](\w+)["']|(-?\w+))?""")
NOT_OFFERED = re.compile(r";[^;']*\b(mask|weights|strata|runs|columns)=[^;']*")
"""Advice to use a keyword that has no option."""
OPTION_OF = {"groups": "group", "rng": "seed"}


class GateFailedError(Exception):
    """The one way to exit with status 1."""


def shortened(text: str, most: int) -> str:
    """With the middle left out, since a message ends with its remedy."""
    return text if len(text) <= most else f"{text[: most // 2]}...{text[-most // 2 :]}"


def quoted(text: str) -> str:
    return repr(shortened(text, LONGEST_QUOTE))


def listed(texts: Iterable[str]) -> str:
    first = [quoted(text) for text in islice(texts, MOST_LISTED + 1)]
    return ", ".join(first[:MOST_LISTED] + ["..."] * (len(first) > MOST_LISTED))


def described(error: BaseException) -> str:
    """One line. An error that is no refusal of bad input also shows its type."""
    refusal = isinstance(error, ValueError | TypeError | OSError | ModuleNotFoundError)
    text = str(error) if refusal else f"{type(error).__name__}: {error}".removesuffix(": ")
    return printable(shortened(text, LONGEST_MESSAGE))


def _as_option(match: re.Match[str]) -> str:
    keyword, flag, text, number = match.groups()
    if keyword is None:
        return match[0]
    option = OPTION_OF.get(keyword, keyword).replace("_", "-")
    if flag == "False":
        return f"--no-{option}"
    return f"--{option} {text or number or ''}".rstrip()


@contextmanager
def naming_options() -> Iterator[None]:
    """Reword the library's refusals within the block, from `name=value` to `--name value`."""
    try:
        yield
    except (ValueError, TypeError) as error:
        raise ValueError(KEYWORD.sub(_as_option, NOT_OFFERED.sub("", str(error)))) from error
