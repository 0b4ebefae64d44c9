"""What a program assumes about its data, and how that is found out.

An eager call uses its data's values to raise errors and to choose shapes, such as a column for each
class. Compiled as one program it can read neither, so it assumes them: that every check passes, and
that each such fact is as it was last time. The program returns what it really found, and the one
read-back settles whether its result stands.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple, TypeAlias

from evalcore.backend import runtime
from evalcore.base.arrays import as_integer, namespace
from evalcore.base.types import Array

Values: TypeAlias = tuple[int, ...]

Facts: TypeAlias = tuple[tuple[str, Values], ...]
"""Each fact's name and values."""

UNKNOWN = -(2**31)
"""What a program finds for a fact that it could not work out, as an earlier guess was too small."""


class Assumption(NamedTuple):
    name: str | None
    """That of a fact; None for a check."""
    values: Values
    is_guess: bool = False
    """Whether the values only stand in for some that are not known yet."""


class Recording(NamedTuple):
    """The assumptions of the program that is being traced, and the arrays that will show them."""

    known: dict[str, Values]
    level: object
    assumptions: list[Assumption]
    found: list[Array]

    @property
    def has_guessed(self) -> bool:
        return any(assumption.is_guess for assumption in self.assumptions)

    def add(self, assumption: Assumption, found: Array) -> None:
        self.assumptions.append(assumption)
        self.found.append(namespace(found).reshape(as_integer(found), (-1,)))


_RECORDING: ContextVar[Recording | None] = ContextVar("recording", default=None)


@contextmanager
def recording(known: Facts) -> Iterator[Recording]:
    own = Recording(dict(known), runtime().level(), [], [])
    token = _RECORDING.set(own)
    try:
        yield own
    finally:
        _RECORDING.reset(token)


def _current() -> Recording | None:
    """None inside a loop or an inner program too, since no value can get out of those."""
    own = _RECORDING.get()
    return own if own is not None and own.level == runtime().level() else None


def in_program() -> bool:
    """Whether an eager call is being traced, so that `fact` and `assume` can be used."""
    return _current() is not None


def assume(ok: Array) -> None:
    """Within a program: unless all are `ok`, its result is dropped."""
    own = _current()
    assert own is not None
    if not own.has_guessed:  # after a guess, good data may fail
        own.add(Assumption(None, (1,)), namespace(ok).all(ok))


def facts(name: str, found: Array, guesses: Sequence[int]) -> Values:
    """Within a program: the values of some integers. Other values compile another one.

    Until they are known this gives the `guesses`, and the program does nothing but find them.
    """
    own = _current()
    assert own is not None
    name = f"{name} {sum(str(x.name).startswith(name) for x in own.assumptions)}"
    known = own.known.get(name, ())
    is_guess = len(known) != len(guesses)
    values = tuple(guesses) if is_guess else known
    own.add(Assumption(name, values, is_guess), found)
    return values


def fact(name: str, found: Array, guess: int) -> int:
    """The same of one integer."""
    return facts(name, found, [guess])[0]


class Finding(NamedTuple):
    facts: Facts
    """What to assume from now on."""
    held: bool
    """Whether they are the facts that were assumed."""
    passed: bool = True
    """False if a check failed, and not for want of the right facts."""


def review(assumptions: Sequence[Assumption], found: Sequence[int]) -> Finding:
    """Compare what a program assumed with what it `found`, in the order in which it was traced."""
    numbers = iter(found)
    learnt: list[tuple[str, Values]] = []
    held = True
    for name, assumed, is_guess in assumptions:
        values = tuple(next(numbers) for _ in assumed)
        if UNKNOWN in values or (name is None and values != assumed):
            return Finding(tuple(learnt), held, passed=not held)  # what follows may be nonsense
        held = held and values == assumed and not is_guess
        if name is not None:
            learnt.append((name, values))
    return Finding(tuple(learnt), held)
