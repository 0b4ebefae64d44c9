"""A classifier that is an ordered list of if-then rules."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evalcore.base.types import HostArray
from evalcore.learners.features import ColumnNames, check_columns, indexable
from evalcore.splits.rows import Features


class Condition(NamedTuple):
    """That a feature is above a threshold, or else at most that."""

    feature: int
    threshold: float
    above: bool


class Rule(NamedTuple):
    """If a row meets all the `conditions`, it gets these probabilities of the classes."""

    conditions: tuple[Condition, ...]
    proportions: HostArray
    """Of each class, among the training rows that meet the conditions."""


class ConditionTable(NamedTuple):
    """Which of `n` rows meet each condition."""

    n: int
    met: Mapping[Condition, HostArray]

    def coverage(self, bodies: Sequence[Sequence[Condition]]) -> HostArray:
        """Which rows meet all of each rule's conditions, and last the default rule's: all rows."""
        covered = np.ones((len(bodies) + 1, self.n), bool)
        for rule, conditions in enumerate(bodies):
            for condition in conditions:
                covered[rule] &= self.met[condition]
        return covered


def columns_of(x: Features, features: HostArray) -> HostArray:
    """These columns of `x` in float32, which is how scikit-learn's trees see them."""
    x = indexable(x)
    columns: HostArray = (
        x.tocsr()[:, features].toarray() if hasattr(x, "tocsr") else np.asarray(x)[:, features]
    )
    return columns.astype(np.float32)


def condition_table(rules: Sequence[Rule], x: Features) -> ConditionTable:
    """Evaluate each distinct condition of the rules once."""
    conditions = sorted({condition for rule in rules for condition in rule.conditions})
    features = sorted({condition.feature for condition in conditions})
    values = columns_of(x, np.array(features, int))
    if np.isnan(values).any():
        raise ValueError(
            f"rules cannot test a missing value, as in row {np.isnan(values).any(1).argmax()}"
        )
    column = dict(zip(features, values.T, strict=True))
    # A threshold lies between two float32 numbers, so the comparison is made in float64.
    met = {c: (column[c.feature] > np.float64(c.threshold)) == c.above for c in conditions}
    return ConditionTable(len(values), met)


@dataclass(frozen=True)
class Rules:
    """A decision list: the first rule whose conditions a row meets decides its class.

    Attributes:
        rules: The rules, in order.
        otherwise: The probabilities of the classes for a row that no rule covers.
        classes_: The classes in sorted order.
        names: The features' names, for printing.
        binary: Which features were all 0 or 1 in training.
        columns: The training frame's column names.
    """

    rules: Sequence[Rule]
    otherwise: HostArray
    classes_: HostArray
    names: Sequence[str] | None
    binary: HostArray
    columns: ColumnNames

    @property
    def size(self) -> int:
        """The number of conditions in all rules."""
        return sum(len(rule.conditions) for rule in self.rules)

    def predict_proba(self, x: Features) -> HostArray:
        """Each row's probability of each of `classes_`."""
        check_columns(self.columns, x)
        covered = condition_table(self.rules, x).coverage([rule.conditions for rule in self.rules])
        first_rule: HostArray = covered.argmax(axis=0)
        return np.array([*(rule.proportions for rule in self.rules), self.otherwise])[first_rule]

    def predict(self, x: Features) -> HostArray:
        """Each row's most probable class."""
        best: HostArray = self.predict_proba(x).argmax(axis=1)
        return self.classes_[best]

    def __str__(self) -> str:
        lines = []
        for rule in self.rules:
            body = " AND ".join(map(self._condition_text, rule.conditions)) or "TRUE"
            lines.append(f"IF {body} THEN {self._outcome_text(rule.proportions)}")
        return "\n".join([*lines, f"ELSE {self._outcome_text(self.otherwise)}"])

    def _condition_text(self, condition: Condition) -> str:
        name = f"x{condition.feature}" if self.names is None else self.names[condition.feature]
        if self.binary[condition.feature]:
            return f"{name} = {int(condition.above)}"
        return f"{name} {'>' if condition.above else '<='} {condition.threshold:.6g}"

    def _outcome_text(self, proportions: HostArray) -> str:
        return f"{self.classes_[proportions.argmax()]} [{proportions.max():.1%}]"
