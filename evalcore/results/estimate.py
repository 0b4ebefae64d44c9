"""A value with its interval, and the outcome of a test."""

from collections.abc import Hashable, Iterator
from typing import Any

from evalcore.arrays import as_float, as_integer
from evalcore.backend import Array, Record, static
from evalcore.inputs.door import Door
from evalcore.results.base import Result
from evalcore.results.codes import Method, Note, decode, method_name
from evalcore.results.labelled import Labelled
from evalcore.results.text import p_text, percent, rounded


class Estimate(Labelled, Record):
    """A metric's `value` on `n` rows, and an interval from `low` to `high` at `level`.

    With a value for each class, label, output or model, `labels` has their names, and
    `estimate["cat"]` is that one's estimate. An integer index is a position.
    """

    value: Array
    low: Array
    high: Array
    std_error: Array
    n: Array
    method_code: Array
    note_bits: Array
    level: float = static()
    name: str = static()
    alternative: str = static(default="two-sided")
    label_codes: Array | None = None
    label_names: tuple[Hashable, ...] | None = static(default=None)

    shown = ("name", "value", "low", "high", "std_error", "level", "alternative", "n", "method")

    @property
    def method(self) -> Any:
        """The name of the interval that was really used."""
        return decode(self.method_code, method_name)

    def row(self, name: str, key: str = "model") -> dict[str, Any]:
        shown = self.to_dict()
        return {key: name} | {
            k: shown[k] for k in ("value", "low", "high", "std_error", "n", "method")
        }

    def _own_rows(self) -> list[dict[str, Any]]:
        return [{"metric": self.name} | self.label_cell() | self.row(self.name, "metric")]

    def numbers(self) -> str:
        value, low, high = rounded(self.value, self.low, self.high)
        sided = "" if self.alternative == "two-sided" else "one-sided "
        return f"{value} ({sided}{percent(self.level)} CI {low} to {high}; {self.method})"

    def sentences(self) -> list[str]:
        return [f"{self.titled(self.name)} = {self.numbers()}, n = {int(self.n):,}"]


class Significance(Result, Record):
    """A test's `statistic` and `p_value`, and the size of the effect in `effect_name`."""

    statistic: Array
    p_value: Array
    effect_size: Array
    method_code: Array
    note_bits: Array
    df: Array | None = None
    effect_name: str = static(default="difference")
    alternative: str = static(default="two-sided")

    shown = ("statistic", "p_value", "method", "alternative", "df", "effect_size", "effect_name")

    @property
    def method(self) -> Any:
        """The name of the test that was really used."""
        return decode(self.method_code, method_name)

    def sentences(self) -> list[str]:
        df = "" if self.df is None else f", df = {float(self.df):.6g}"
        side = "" if self.alternative == "two-sided" else f" ({self.alternative})"
        return [
            f"{self.method}: statistic = {float(self.statistic):.6g}{df}, "
            f"{p_text(self.p_value)}{side}, {self.effect_name} = {float(self.effect_size):.3g}"
        ]


def significance(
    door: Door,
    method: Method | Array,
    statistic: Array,
    p_value: Array,
    effect: tuple[str, Array],
    alternative: str = "two-sided",
    df: Array | None = None,
    notes: Note | Array = 0,
) -> Significance:
    """A test's result, on its way out of the door."""
    like = door.xp.zeros(())
    result = Significance(
        statistic=as_float(statistic, like),
        p_value=as_float(p_value, like),
        effect_size=as_float(effect[1], like),
        method_code=as_integer(int(method) if isinstance(method, int) else method, like),
        note_bits=as_integer(int(notes) if isinstance(notes, int) else notes, like),
        df=None if df is None else as_float(df, like),
        effect_name=effect[0],
        alternative=alternative,
    )
    return result.exported(door)


class Interval(Result, Record):
    """The ends of an interval, which unpack as a pair."""

    low: Array
    high: Array
    note_bits: Array
    level: float = static()

    shown = ("low", "high", "level")

    def __iter__(self) -> Iterator[Array]:
        return iter((self.low, self.high))

    def __getitem__(self, index: int) -> Array:
        return (self.low, self.high)[index]

    def sentences(self) -> list[str]:
        return ["{} CI {} to {}".format(percent(self.level), *rounded(self.low, self.high))]
