"""Two models, side by side."""

from dataclasses import replace
from typing import Any, ClassVar

from evalcore.arrays import clip
from evalcore.backend import Array, Record, static
from evalcore.results.base import Result
from evalcore.results.codes import decode, method_name
from evalcore.results.estimate import Estimate
from evalcore.results.text import p_text

SIDES = {1: "a", -1: "b", 0: None}


class Margin(Result, Record):
    """Whether the interval of the difference rules out a gap of `size` or more."""

    p_non_inferior: Array
    """Against "A is worse than B by the margin or more"."""
    p_equivalent: Array
    """Against "they differ by the margin or more"."""
    note_bits: Array
    size: float = static()
    level: float = static()

    shown = ("size", "non_inferior", "p_non_inferior", "equivalent", "p_equivalent")

    @property
    def non_inferior(self) -> Array:
        return self.p_non_inferior < 1 - self.level

    @property
    def equivalent(self) -> Array:
        return self.p_equivalent < 1 - self.level

    def sentences(self, a: str = "A", b: str = "B") -> list[str]:
        if self.equivalent:
            return [f"{a} and {b} differ by less than {self.size:g} ({p_text(self.p_equivalent)})."]
        claim = "is not" if self.non_inferior else "may be"
        return [
            f"{a} {claim} worse than {b} by {self.size:g} or more ({p_text(self.p_non_inferior)})."
        ]


class Comparison(Result, Record):
    """Estimates of `a`, `b` and their `difference` A − B, and a test of no difference."""

    a: Estimate
    b: Estimate
    difference: Estimate
    p_value: Array
    test_code: Array
    verdict: Array
    """1 if A is clearly higher, −1 if B is, else 0."""
    note_bits: Array
    margin: Margin | None = None
    higher_is_better: bool | None = static(default=None)
    names: tuple[str, str] = static(default=("A", "B"))

    shown: ClassVar[tuple[str, ...]] = (
        "names",
        "a",
        "b",
        "difference",
        "p_value",
        "test",
        "better",
        "higher",
        "margin",
    )

    @property
    def test(self) -> Any:
        """The name of the test that was really used."""
        return decode(self.test_code, method_name)

    @property
    def higher(self) -> Any:
        """ "a" or "b", or None if there is no clear difference."""
        return decode(self.verdict, SIDES.get)

    @property
    def better(self) -> Any:
        """ "a" or "b", or None if there is no clear difference or the metric has no direction."""
        direction = {True: 1, False: -1, None: 0}[self.higher_is_better]
        return decode(self.verdict, lambda side: SIDES[side * direction])

    def conclusion(self) -> str:
        """The verdict in plain words."""
        evidence = f"{p_text(self.p_value)}, {self.test}"
        leader = self.better or self.higher
        if leader is None:
            a, b = self.names
            return f"No clear difference between {a} and {b} ({evidence}); they may still differ."
        first, second = self.names if leader == "a" else self.names[::-1]
        return f"{first} is {'better' if self.better else 'higher'} than {second} ({evidence})."

    def sentences(self) -> list[str]:
        rows = self._named()
        width = max(len(label) for label, _ in rows)
        sizes = dict.fromkeys(f"{int(side.n):,}" for side in (self.a, self.b))
        return [
            f"{self.a.name}, n = {' and '.join(sizes)}",
            *(f"  {label:<{width}}  {estimate.numbers()}" for label, estimate in rows),
            *self._verdicts(),
        ]

    def _named(self) -> list[tuple[str, Estimate]]:
        return [*zip(self.names, (self.a, self.b), strict=True), ("difference", self.difference)]

    def _verdicts(self) -> list[str]:
        return [self.conclusion(), *(self.margin.sentences(*self.names) if self.margin else ())]

    def _own_rows(self) -> list[dict[str, Any]]:
        *sides, gap = (estimate.row(name) for name, estimate in self._named())
        return [*sides, gap | {"p_value": float(self.p_value), "test": self.test}]

    def findings(self) -> list[str]:
        return [] if self.p_value.ndim else [*self._verdicts(), *Result.findings(self)]

    def among(self, count: int) -> "Comparison":
        """With Bonferroni's p-values, for one of `count` comparisons made at a level to match."""
        margin = self.margin and replace(
            self.margin,
            p_non_inferior=clip(count * self.margin.p_non_inferior, 0, 1),
            p_equivalent=clip(count * self.margin.p_equivalent, 0, 1),
            level=1 - count * (1 - self.margin.level),
        )
        return replace(self, p_value=clip(count * self.p_value, 0, 1), margin=margin)


class LearnerComparison(Comparison, Record):
    """A comparison over splits, with each split's A − B and how many each learner won."""

    differences: Array = None
    wins_a: Array = None
    wins_b: Array = None
    ties: Array = None

    shown = (*Comparison.shown, "differences", "wins_a", "wins_b", "ties")

    def _verdicts(self) -> list[str]:
        a, b = self.names
        tally = f"Splits won: {a} {self.wins_a}, {b} {self.wins_b}, tied {self.ties}."
        return [*Comparison._verdicts(self), tally]
