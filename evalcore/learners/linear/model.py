"""A fitted linear model, and how its linear predictor becomes labels and probabilities."""

from dataclasses import replace
from typing import Self

import numpy as np

from evalcore.base.arrays import is_text, namespace
from evalcore.base.checks import Checked
from evalcore.base.records import static
from evalcore.base.types import Array
from evalcore.inputs.scores import probabilities
from evalcore.learners.features import ColumnNames, check_columns
from evalcore.shell.calls import elementwise_program
from evalcore.shell.checks import Exportable, checked, numbers
from evalcore.shell.placement import Placement, place
from evalcore.splits.rows import Features, one_per_row

MOST_COEFFICIENTS = 4096
"""The solver inverts a Hessian with this many rows and columns."""


def feature_matrix(placement: Placement, x: Features) -> Checked[Array]:
    """`x` as a dense matrix of finite numbers."""
    if hasattr(x, "toarray") and hasattr(x, "shape"):
        if x.shape[1] >= MOST_COEFFICIENTS:
            raise ValueError(
                f"x has {x.shape[1]:,} features; use a scikit-learn estimator for so many"
            )
        x = x.toarray()
    matrix = yield from numbers(placement.array(x, "x"), "x")
    if matrix.ndim != 2 or 0 in matrix.shape:
        raise ValueError(f"x must have shape (rows, features), got {matrix.shape}")
    return matrix


class LinearModel(Exportable):
    """What `Ridge` and `Logistic` fit.

    Attributes:
        coefficients: Of shape (outputs, features). Two classes have one output, the second's
            log odds.
        intercept: One for each output.
        converged: Whether the fit came within its tolerance.
        classes_: The classes in sorted order, or None for a regression.
        columns: The training frame's column names.
    """

    coefficients: Array
    intercept: Array
    converged: Array
    classes_: Array | None = None
    columns: ColumnNames = static(default=None)

    @property
    def classifies(self) -> bool:
        """Whether `predict` gives classes."""
        return self.classes_ is not None

    @elementwise_program
    def decision_function(self, x: Features) -> Array:
        """The linear predictor: a vector for one output, and else a column for each class."""
        check_columns(self.columns, x)
        placement = place(x, self.coefficients)

        def computation() -> Checked[Array]:
            matrix = yield from feature_matrix(placement, x)
            z = placement.xp.matmul(matrix, placement.fetch(self.coefficients).T)
            return one_per_row(z + placement.fetch(self.intercept))

        return placement.run(computation())

    @elementwise_program
    def predict_proba(self, x: Features) -> Array:
        """Each row's probability of each of `classes_`."""
        require_classes(self.classes_)
        return probabilities_from(self.decision_function(x))

    @elementwise_program
    def predict(self, x: Features) -> Array:
        """Each row's value, or its most probable class."""
        return predictions_from(self.decision_function(x), self.classes_)

    def masked(self, valid: Array) -> Self:
        xp = namespace(valid)
        return replace(
            self,
            coefficients=xp.where(valid, self.coefficients, np.nan),
            intercept=xp.where(valid, self.intercept, np.nan),
        )

    def narrowed(self) -> Self:
        return self


def require_classes(classes: Array | None) -> None:
    """Refuse to give the class probabilities of a regression."""
    if classes is None:
        raise TypeError("a regression has no class probabilities")


def probabilities_from(z: Array) -> Array:
    """A column of probabilities for each class, from the linear predictor."""
    p = checked(probabilities(z, from_logits=True))
    return namespace(p).stack([1 - p, p], axis=1) if p.ndim == 1 else p


def predictions_from(z: Array, classes: Array | None) -> Array:
    """The class with the highest linear predictor, or without classes the predictor itself."""
    if classes is None:
        return z
    xp = namespace(z)
    best = xp.astype(z > 0, xp.int32) if z.ndim == 1 else xp.argmax(z, axis=1)
    if is_text(classes):
        return classes[np.asarray(best)]
    return xp.take(xp.asarray(classes), best)
