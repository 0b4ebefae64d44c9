"""Ordered rules, and C4.5's way of pruning them (Quinlan 1993, chapter 5)."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from evalcore.backend import Array
from evalcore.intervals.proportions import clopper_pearson
from evalcore.learners.tables import as_table, check_columns

CONFIDENCE = 0.25
"""A rule is judged by the error rate that its own exceeds with this probability."""


class Test(NamedTuple):
    feature: int
    threshold: float
    above: bool


class Rule(NamedTuple):
    tests: tuple[Test, ...]
    shares: Array
    """Of each class, among the training rows that pass the tests."""


def columns_of(x: Any, features: Array) -> Array:
    """In float32, which is how scikit-learn's trees see them."""
    x = as_table(x)
    return (
        x[:, features].toarray() if hasattr(x, "toarray") else np.asarray(x)[:, features]
    ).astype(np.float32)


def _outcomes(rules: list[Rule], x: Any) -> tuple[int, dict[Test, Array]]:
    """The number of rows, and which of them pass each test."""
    tests = sorted({test for rule in rules for test in rule.tests})
    features = sorted({test.feature for test in tests})
    table = columns_of(x, np.array(features, int))
    if np.isnan(table).any():
        raise ValueError(
            f"rules cannot test a missing value, as in row {np.isnan(table).any(1).argmax()}"
        )
    column = dict(zip(features, table.T, strict=True))
    return len(table), {t: (column[t.feature] > np.float64(t.threshold)) == t.above for t in tests}


def _passing(tests: Sequence[Test], outcomes: dict[Test, Array], n: int) -> Array:
    return np.all([np.ones(n, bool), *(outcomes[test] for test in tests)], axis=0)


@dataclass(frozen=True)
class Rules:
    """The first rule whose tests a row passes decides its class."""

    rules: list[Rule]
    otherwise: Array
    classes_: Array
    names: Sequence[str] | None
    binary: Array
    columns: tuple[Hashable, ...] | None

    @property
    def size(self) -> int:
        """The number of tests in all rules."""
        return sum(len(rule.tests) for rule in self.rules)

    def predict_proba(self, x: Any) -> Array:
        check_columns(self.columns, x)
        n, outcomes = _outcomes(self.rules, x)
        fires = np.array(
            [*(_passing(rule.tests, outcomes, n) for rule in self.rules), np.ones(n, bool)]
        )
        return np.array([*(rule.shares for rule in self.rules), self.otherwise])[
            fires.argmax(axis=0)
        ]

    def predict(self, x: Any) -> Array:
        return self.classes_[self.predict_proba(x).argmax(axis=1)]

    def _text(self, test: Test) -> str:
        name = f"x{test.feature}" if self.names is None else self.names[test.feature]
        if self.binary[test.feature]:
            return f"{name} = {int(test.above)}"
        return f"{name} {'>' if test.above else '<='} {test.threshold:.6g}"

    def __str__(self) -> str:
        def outcome(shares: Array) -> str:
            return f"{self.classes_[shares.argmax()]} [{shares.max():.1%}]"

        lines = (
            f"IF {' AND '.join(map(self._text, rule.tests)) or 'TRUE'} THEN {outcome(rule.shares)}"
            for rule in self.rules
        )
        return "\n".join([*lines, f"ELSE {outcome(self.otherwise)}"])


def _pessimistic(errors: Array, rows: Array) -> Array:
    return clopper_pearson(errors, rows, np.float64(CONFIDENCE))[1]


def _generalized(
    rule: Rule, outcomes: dict[Test, Array], codes: Array, weights: Array
) -> tuple[float, tuple[Test, ...]]:
    """Drop tests, the most useless first, while the pessimistic error rate does not rise."""
    tests, wrong = list(rule.tests), weights * (codes != rule.shares.argmax())
    while True:
        fails = np.array([~outcomes[test] for test in tests]).reshape(len(tests), len(codes))
        failures = fails.sum(axis=0)
        covers = np.r_[failures - fails == 0, [failures == 0]]
        rates = _pessimistic(covers @ wrong, covers @ weights)
        if len(tests) < 2 or rates.argmin() == len(tests):
            return float(rates[-1]), tuple(tests)
        del tests[rates.argmin()]


def pruned_rules(tree: Rules, x: Any, codes: Array, weights: Array) -> Rules:
    """Generalise each rule, put the surest first, and drop those that do not earn their tests."""
    n, outcomes = _outcomes(tree.rules, x)
    votes = np.eye(len(tree.classes_))[codes] * weights[:, None]
    ranked = sorted(_generalized(rule, outcomes, codes, weights) for rule in tree.rules)
    bodies = list({frozenset(tests): tests for _, tests in ranked}.values())
    fires = np.array([*(_passing(tests, outcomes, n) for tests in bodies), np.ones(n, bool)])
    counts, kept = fires @ votes, np.ones(len(fires), bool)
    uncovered = votes[~fires[:-1].any(axis=0)].sum(axis=0)
    counts[-1] = uncovered if uncovered.any() else counts[-1]

    def errors() -> float:
        first = np.flatnonzero(kept)[fires[kept].argmax(axis=0)]
        return float(weights @ (counts.argmax(axis=1)[first] != codes))

    # In place of C4.5's description length: a rule has to put right more rows than it has tests.
    least = errors()
    for rule in reversed(range(len(bodies))):
        kept[rule] = False
        without = errors()
        kept[rule] = without - least > len(bodies[rule]) * weights.mean()
        least = least if kept[rule] else without
    remaining = votes[~fires[:-1][kept[:-1]].any(axis=0)].sum(axis=0)
    counts[-1] = remaining if remaining.any() else counts[-1]
    shares = counts / counts.sum(axis=1, keepdims=True)
    rules = [Rule(bodies[i], shares[i]) for i in np.flatnonzero(kept[:-1])]
    return replace(tree, rules=rules, otherwise=shares[-1])
