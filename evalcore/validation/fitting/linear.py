"""Predict from the built-in linear learners, whose fits are all solved in one program."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from evalcore.base.arrays import as_float, namespace
from evalcore.base.types import Array
from evalcore.learners.interface import normalized
from evalcore.learners.linear.all_folds import fit_all_folds
from evalcore.learners.linear.learners import Linear, LinearData, linear_data
from evalcore.learners.linear.model import (
    LinearModel,
    feature_matrix,
    predictions_from,
    probabilities_from,
    require_classes,
)
from evalcore.learners.protocol import Learner
from evalcore.shell.checks import all_passed, checked
from evalcore.shell.placement import on_host
from evalcore.splits.outline import FoldPlan
from evalcore.splits.rows import one_per_row
from evalcore.validation.data.experiment import Experiment
from evalcore.validation.fitting.host import host_fit
from evalcore.validation.fitting.plan import FitPlan
from evalcore.validation.fitting.queries import Predictions
from evalcore.validation.outputs.reading import read
from evalcore.validation.outputs.spec import OutputSpec


class PenaltyPath(NamedTuple):
    """A linear learner at several values of `l2`."""

    learner: Linear
    penalties: Array


def penalty_path(learners: Sequence[Learner]) -> PenaltyPath | None:
    """The learners, if they are linear ones that differ in `l2` alone."""
    linear = [learner for learner in learners if isinstance(learner, Linear)]
    if len(linear) < len(learners) or len({replace(x, l2=1.0) for x in linear}) > 1:
        return None
    return PenaltyPath(linear[0], as_float(np.array([learner.l2 for learner in linear], float)))


@dataclass(frozen=True)
class LinkModel:
    """A linear model that takes its linear predictor, already computed, in place of features."""

    classes_: Array | None

    @property
    def classifies(self) -> bool:
        return self.classes_ is not None

    def decision_function(self, z: Array) -> Array:
        return one_per_row(z)

    def predict_proba(self, z: Array) -> Array:
        require_classes(self.classes_)
        return probabilities_from(self.decision_function(z))

    def predict(self, z: Array) -> Array:
        return predictions_from(self.decision_function(z), self.classes_)

    def outputs(self, z: Array, specs: Sequence[OutputSpec]) -> dict[OutputSpec, Array]:
        """What each spec asks for, from a predictor of shape (settings, rows, outputs)."""
        xp = namespace(z)
        flat = {spec: read(self, spec, xp.reshape(z, (-1, z.shape[2]))) for spec in specs}
        return {spec: xp.reshape(x, (*z.shape[:2], *x.shape[1:])) for spec, x in flat.items()}


def checked_data(
    learner: Linear, penalties: Array, experiment: Experiment
) -> tuple[LinearData, Array | bool]:
    """The experiment's rows as a linear learner takes them, and whether they are valid."""
    placement = experiment.placement.data
    targets = experiment.targets
    weights = None if targets.weights is None else normalized(targets.weights)
    data, unread = placement.enforce(
        linear_data(learner, placement, experiment.x, targets.y, weights)
    )
    return data, all_passed([*unread, penalties >= 0])


class LinearFits(NamedTuple):
    """Every split's models, stacked as (splits, penalties)."""

    models: LinearModel
    x: Array
    valid: Array | bool


def fit_linear(
    learner: Linear, penalties: Array, experiment: Experiment, plan: FoldPlan
) -> LinearFits:
    """Solve all of the plan's fits."""
    data, valid = checked_data(learner, penalties, experiment)
    models = fit_all_folds(experiment.placement, learner, penalties, data, plan)
    return LinearFits(models, data.x, valid)


def split_predictions(
    models: LinearModel, split: Array | int, x: Array, rows: Array, specs: Sequence[OutputSpec]
) -> dict[OutputSpec, Array]:
    """What one split's models give for these `rows` of `x`."""
    xp = namespace(x)
    coefficients = models.coefficients[split, ...]
    settings, outputs, features = coefficients.shape
    flat = xp.reshape(coefficients, (-1, features))
    # For most of the rows, it is quicker to predict all than to gather their features.
    if 2 * rows.shape[0] > x.shape[0]:
        z = xp.take(xp.matmul(flat, x.T), rows, axis=1)
    else:
        z = xp.matmul(flat, xp.take(x, rows, axis=0).T)
    z = xp.reshape(z, (settings, outputs, -1)) + models.intercept[split, :, :, None]
    return LinkModel(models.classes_).outputs(xp.moveaxis(z, 1, 2), specs)


def linear_predictions(fits: FitPlan, path: PenaltyPath) -> Iterator[Predictions]:
    """Each split's predictions on the host. A fit that is not finished is redone alone."""
    models, x, _ = fit_linear(*path, fits.experiment, fits.plan)
    if fits.query_x is not fits.experiment.x:
        x = checked(feature_matrix(on_host(), fits.query_x))
    for split in range(len(fits.plan)):
        predictions = split_predictions(models, split, x, fits.query_rows(split), fits.specs)
        for setting in np.flatnonzero(~models.converged[split, :]).tolist():
            for spec, alone in host_fit(fits, split, setting).run().items():
                np.asarray(predictions[spec])[setting] = alone
        yield predictions
