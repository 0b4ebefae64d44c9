"""Show on a terminal how far a long run has come."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

SECONDS_BEFORE_FIRST = 2
SECONDS_BETWEEN = 0.2
ERASE_TO_LINE_END = "\x1b[K"


def with_progress(splits: Iterable[T], total: int) -> Iterator[T]:
    """The same items, with a line on standard error that counts them and is erased afterwards."""
    start = time.monotonic()
    last_shown = 0.0
    for done, item in enumerate(splits, 1):
        elapsed = time.monotonic() - start
        is_due = elapsed > max(SECONDS_BEFORE_FIRST, last_shown + SECONDS_BETWEEN)
        if is_due and sys.stderr.isatty():
            last_shown = elapsed
            left = elapsed * (total / done - 1)
            _rewrite_line(f"split {done} of {total}, about {left:.0f} s left")
        yield item
    if last_shown:
        _rewrite_line("")


def _rewrite_line(text: str) -> None:
    print(f"\r{text}{ERASE_TO_LINE_END}", end="", file=sys.stderr)
