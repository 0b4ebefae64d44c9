"""What any useful classifier has to beat."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from evalcore.backend import Array
from evalcore.inputs.alignment import column_names
from evalcore.inputs.convert import to_numpy
from evalcore.inputs.options import check_flags
from evalcore.learners.tables import check_columns, check_rows
from evalcore.splits.plan import count_rows, one_per_row


def class_weights(x: Any, y: Any, weights: Array | None) -> tuple[Array, Array, Array]:
    """The classes, each row's position among them, and their shares of the weight."""
    check_rows(x, y=y, weights=weights)
    labels = one_per_row(to_numpy(y, "y"))
    if labels.shape != (count_rows(x),):
        raise ValueError(f"y must have one label for each of {count_rows(x)} rows: {labels.shape}")
    if labels.dtype.kind == "f" and np.isnan(labels).any():
        raise ValueError(f"y has a missing label at row {np.isnan(labels).argmax()}")
    classes, codes = np.unique(labels, return_inverse=True)
    totals = np.bincount(codes, weights)
    return classes, codes, totals / totals.sum()


@dataclass(frozen=True)
class Constant:
    classes_: Array
    shares: Array

    def predict_proba(self, x: Any) -> Array:
        return np.tile(self.shares, (count_rows(x), 1))

    def predict(self, x: Any) -> Array:
        return self.classes_[self.predict_proba(x).argmax(axis=1)]


@dataclass(frozen=True)
class Majority:
    """Always the commonest training class, with the classes' shares as probabilities."""

    on_host: ClassVar[bool] = True

    def fit(self, key: int, x: Any, y: Array, weights: Array | None = None) -> Constant:
        classes, _, shares = class_weights(x, y, weights)
        return Constant(classes, shares)


@dataclass(frozen=True)
class Guesser(Constant):
    seed: int

    def predict(self, x: Any) -> Array:
        return np.random.default_rng(self.seed).choice(self.classes_, count_rows(x), p=self.shares)


@dataclass(frozen=True)
class RandomGuess:
    """A random class: each equally likely, or with `by_share` as likely as in training."""

    by_share: bool = False

    on_host: ClassVar[bool] = True

    def __post_init__(self) -> None:
        check_flags(by_share=self.by_share)

    def fit(self, key: int, x: Any, y: Array, weights: Array | None = None) -> Guesser:
        classes, _, shares = class_weights(x, y, weights)
        return Guesser(
            classes, shares if self.by_share else np.full(len(classes), 1 / len(classes)), key
        )


def _keys(x: Any) -> list[tuple[Any, ...]]:
    if hasattr(x, "tocsr"):
        rows = x.tolil()
        return [
            tuple((j, v) for j, v in zip(*row, strict=True) if v)
            for row in zip(rows.rows, rows.data, strict=True)
        ]
    return list(map(tuple, np.asarray(x).reshape(count_rows(x), -1).tolist()))


@dataclass(frozen=True)
class Memory(Constant):
    seen: dict[tuple[Any, ...], Array]
    columns: tuple[Hashable, ...] | None

    def predict_proba(self, x: Any) -> Array:
        check_columns(self.columns, x)
        votes = np.array([self.seen.get(key, self.shares) for key in _keys(x)])
        return votes / votes.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class Rote:
    """The class that exactly this row had in training; for a new row, the commonest class."""

    on_host: ClassVar[bool] = True

    def fit(self, key: int, x: Any, y: Array, weights: Array | None = None) -> Memory:
        classes, codes, shares = class_weights(x, y, weights)
        seen: dict[tuple[Any, ...], Array] = {}
        for row, code, weight in zip(
            _keys(x), codes, np.ones(len(y)) if weights is None else weights, strict=True
        ):
            if weight > 0:
                seen.setdefault(row, np.zeros(len(classes)))[code] += weight
        return Memory(classes, shares, seen, column_names(x))
