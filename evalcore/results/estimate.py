"""A value with its interval, and the outcome of a test."""

from typing import Any

from evalcore.backend import Array, Record, static
from evalcore.results.base import Result, p_text, percent, rounded
from evalcore.results.codes import decode, method_name


class Estimate(Result, Record):
    """A metric's `value` on `n` rows, and an interval from `low` to `high` at `level`."""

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

    shown = ("name", "value", "low", "high", "std_error", "level", "alternative", "n", "method")

    @property
    def method(self) -> Any:
        """The name of the interval that was really used."""
        return decode(self.method_code, method_name)

    def numbers(self) -> str:
        value, low, high = rounded(self.value, self.low, self.high)
        sided = "" if self.alternative == "two-sided" else "one-sided "
        return f"{value} ({sided}{percent(self.level)} CI {low} to {high}; {self.method})"

    def sentences(self) -> list[str]:
        return [f"{self.name} = {self.numbers()}, n = {int(self.n):,}"]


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
