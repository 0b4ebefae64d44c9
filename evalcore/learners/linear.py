"""Ridge and logistic regression."""

import warnings
from collections.abc import Hashable
from dataclasses import dataclass, replace
from math import inf
from typing import Any

import numpy as np

from evalcore.arrays import as_float, epsilon, is_text, namespace, typical
from evalcore.backend import Array, Record, backend_of, static
from evalcore.inputs import labels
from evalcore.inputs.alignment import column_names
from evalcore.inputs.door import Door
from evalcore.inputs.options import check_between, check_count
from evalcore.learners.convex import Family, Problem, newton, whitened
from evalcore.learners.tables import check_columns, check_rows
from evalcore.splits.plan import one_per_row

MOST_COEFFICIENTS = 4096


class ConvergenceWarning(RuntimeWarning):
    """A fit stopped before it reached its tolerance."""


def feature_matrix(door: Door, x: Any) -> Array:
    if hasattr(x, "toarray") and x.shape[1] < MOST_COEFFICIENTS:
        x = x.toarray()
    if hasattr(x, "toarray"):
        raise ValueError(f"x has {x.shape[1]:,} features; use a scikit-learn estimator for so many")
    x = door.numbers(door.array(x, "x"), "x")
    if x.ndim != 2 or 0 in x.shape:
        raise ValueError(f"x must have shape (rows, features), got {x.shape}")
    return x


class LinearModel(Record):
    coefficients: Array
    """Of shape (outputs, features). Two classes have one output, the second's log odds."""
    intercept: Array
    converged: Array
    classes_: Array | None = None
    columns: tuple[Hashable, ...] | None = static(default=None)
    """The training frame's column names."""

    @property
    def classifies(self) -> bool:
        return self.classes_ is not None

    def decision_function(self, x: Any) -> Array:
        check_columns(self.columns, x)
        door = Door(x, self.coefficients)
        coefficients = door.fetch(self.coefficients)
        intercept = door.fetch(self.intercept)
        z = door.home.matmul(feature_matrix(door, x), coefficients.T) + intercept
        return door.whole(z[:, 0] if z.shape[1] == 1 else z)

    def predict_proba(self, x: Any) -> Array:
        if self.classes_ is None:
            raise TypeError("a regression has no class probabilities")
        z = self.decision_function(x)
        door = Door(z, on_engine=True)
        p = labels.probabilities(door, z, from_logits=True)
        return door.xp.stack([1 - p, p], axis=1) if p.ndim == 1 else p

    def predict(self, x: Any) -> Array:
        z = self.decision_function(x)
        if self.classes_ is None:
            return z
        xp = namespace(z)
        best = xp.astype(z > 0, xp.int32) if z.ndim == 1 else xp.argmax(z, axis=1)
        if is_text(self.classes_):
            return self.classes_[np.asarray(best)]
        return xp.take(xp.asarray(self.classes_), best)


@dataclass(frozen=True, kw_only=True)
class Linear:
    """The sum of the rows' losses plus `l2` / 2 times the squared coefficients, at its minimum.

    The intercept has no penalty. A fit stops when its gradient puts it within about `tolerance`
    standard errors of that minimum.
    """

    l2: float = 1.0
    tolerance: float | None = None
    max_iterations: int = 100

    def __post_init__(self) -> None:
        if not hasattr(self.l2, "shape") and self.l2 != 0:
            check_between(self.l2, "l2", 0, inf)
        if self.tolerance is not None:
            check_between(self.tolerance, "tolerance", 0, inf)
        check_count(self.max_iterations, "max_iterations")

    def targets(self, door: Door, y: Array) -> tuple[Array, Family, Array | None]:
        """The targets (outputs, rows), their family, and the classes."""
        raise NotImplementedError

    def problem(
        self, door: Door, x: Any, y: Any, weights: Any
    ) -> tuple[Problem, Array, Array | None]:
        x = feature_matrix(door, x)
        y = one_per_row(door.array(y, "y"))
        weights = door.xp.ones(x.shape[0]) if weights is None else door.array(weights, "weights")
        if y.shape != x.shape[:1] or weights.shape != y.shape:
            raise ValueError(
                f"y and weights must have shape {x.shape[:1]}, got {y.shape} and {weights.shape}"
            )
        targets, family, classes = self.targets(door, y)
        if targets.shape[0] * (x.shape[1] + 1) > MOST_COEFFICIENTS:
            raise ValueError(
                f"{targets.shape[0]} outputs of {x.shape[1]} features are over the limit of "
                f"{MOST_COEFFICIENTS} coefficients; use a scikit-learn estimator"
            )
        weights = door.numbers(weights, "weights")
        return whitened(x, targets, weights, self.l2, family), weights, classes

    def limit(
        self,
        problem: Problem,
        weights: Array,
        penalty: Array,
        default: float,
        firmness: Array = 1.0,
    ) -> Array:
        """The largest gradient that counts as converged, and that rounding lets a fit reach."""
        backend, targets = backend_of(weights), problem.targets[0, :]
        xp, total = backend.xp, backend.xp.sum(weights, axis=1)[:, None, None]
        spread = size = 1.0
        if problem.family == "gaussian":
            mean, square = (
                backend.matmul(weights, y)[:, None, None] / total for y in (targets, targets**2)
            )
            spread = xp.sqrt(xp.maximum(square - mean**2, 0.0))
            size = xp.sqrt(square)
        rounding = 16 * epsilon(weights) * size * xp.sqrt(total)
        return problem.noise(weights, penalty) * (
            (self.tolerance or default) * spread * firmness + rounding
        )

    def fit(self, key: Any, x: Any, y: Any, weights: Any = None) -> LinearModel:
        """It traces, given `classes` for a classifier. `key` is not used."""
        check_rows(x, y=y, weights=weights)
        door = Door(x, y, others=(weights, self.l2))
        problem, weights, classes = self.problem(door, x, y, weights)
        problem, origin, unit = standard_targets(problem)
        penalty, weights = problem.penalty(self.l2), weights[None, :]
        limit = self.limit(problem, weights, penalty, 1e-7)
        theta, converged = newton(problem, weights, penalty, limit, self.max_iterations)
        converged = converged[0] & ~((self.l2 == 0) & separates(problem, theta, weights))
        if not door.traced and not converged:
            message = (
                f"{self} did not converge; raise max_iterations, or l2 if the classes separate"
            )
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        theta = door.home.matmul(theta[0, ...], problem.to_original.T)
        theta = door.whole(theta * unit)
        model = door.engine.export(LinearModel(theta[:, :-1], theta[:, -1] + origin, converged))
        return replace(model, classes_=classes, columns=column_names(x))


def standard_targets(problem: Problem) -> tuple[Problem, Array, Array]:
    """A regression's targets less a typical one and in a unit of their own, with those two."""
    if problem.family != "gaussian":
        return problem, 0.0, 1.0
    xp, origin = namespace(problem.targets), typical(problem.targets[0, :])
    targets = problem.targets - origin
    largest = xp.max(xp.abs(targets))
    unit = xp.where(largest > 0, largest, 1.0)
    return replace(problem, targets=targets / unit), origin, unit


def separates(problem: Problem, theta: Array, weights: Array) -> Array:
    """Whether every row is classified right, so that with no penalty there is no minimum."""
    xp = namespace(theta)
    errors = xp.max(xp.abs(problem.means(theta) - problem.targets), axis=1)
    return xp.all((errors < 0.5) | (weights == 0)) & (problem.family != "gaussian")


@dataclass(frozen=True, kw_only=True)
class Ridge(Linear):
    """Least squares with a penalty, where `l2` is scikit-learn's `alpha`."""

    def targets(self, door: Door, y: Array) -> tuple[Array, Family, Array | None]:
        return door.numbers(y, "y")[None, :], "gaussian", None


@dataclass(frozen=True, kw_only=True)
class Logistic(Linear):
    """Binary or multinomial logistic regression, where `l2` is scikit-learn's 1 / C.

    >>> model = Logistic(l2=0.1).fit(0, [[0], [1], [2], [3]], ["no", "no", "yes", "yes"])
    >>> model.predict([[2.5]])
    array(['yes'], dtype='<U3')
    """

    classes: int | None = None
    """Only for `fit` under `jit`, where the labels must be 0, ..., classes − 1."""

    def targets(self, door: Door, y: Array) -> tuple[Array, Family, Array | None]:
        xp = door.xp
        if door.traced and self.classes is None:
            raise ValueError("under jit, Logistic needs classes=")
        declared = labels.declare_classes(self.classes) if door.traced else None
        (codes,), count = labels.encode_labels(door, declared, y=y)
        classes = xp.arange(count) if door.traced else xp.sort(xp.unique_values(y))
        door.require(xp.any(codes != codes[0]), "Logistic needs two classes in y, got one")
        one_hot = as_float(xp.arange(count)[:, None] == codes)
        return (
            (one_hot[1:, :], "binomial", classes)
            if count == 2
            else (one_hot, "multinomial", classes)
        )
