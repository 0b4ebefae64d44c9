"""Optional dependencies."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import within the block into the command that mends it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"this needs {error.name}, from evalcore's {extra!r} extra. "
            f'In a clone of evalcore, run: pip install ".[{extra}]"',
            name=error.name,
        ) from None
