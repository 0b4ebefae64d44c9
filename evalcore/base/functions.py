"""Partial application that can be compared, hashed and pickled."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class _Bound(Generic[T]):
    function: Callable[..., T]
    keywords: tuple[tuple[str, object], ...]

    def __call__(self, *arguments: object) -> T:
        return self.function(*arguments, **dict(self.keywords))


def bind(function: Callable[..., T], /, **keywords: object) -> Callable[..., T]:
    """`function` with these keywords filled in.

    Unlike two `functools.partial`s, two results of equal arguments are equal. So a metric that is
    built twice is compiled once, and its streams can be merged.
    """
    return _Bound(function, tuple(keywords.items()))
