"""Predict from the built-in linear learners, whose fits are all solved in one program."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from evalcore.base.types import Array, HostArray
from evalcore.learners.linear.all_folds import fit_all_folds
from evalcore.learners.linear.learners import Linear
from evalcore.learners.linear.model import (
    feature_matrix,
    predictions_from,
    probabilities_from,
    require_classes,
)
from evalcore.learners.protocol import Learner
from evalcore.shell.checks import checked
from evalcore.shell.placement import on_host
from evalcore.splits.rows import one_per_row
from evalcore.validation.fitting.host import host_fit
from evalcore.validation.fitting.plan import FitPlan, Predictions
from evalcore.validation.outputs.reading import read


def penalty_path(learners: Sequence[Learner]) -> list[Linear] | None:
    """The learners, if they are linear ones that differ in `l2` alone."""
    linear = [learner for learner in learners if isinstance(learner, Linear)]
    are_alike = len({replace(learner, l2=1.0) for learner in linear}) == 1
    return linear if are_alike and len(linear) == len(learners) else None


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


def linear_predictions(plan: FitPlan, learners: Sequence[Linear]) -> Iterator[Predictions]:
    """Each split's predictions. A fit that the joint program did not finish is redone alone."""
    experiment = plan.experiment
    targets = experiment.targets
    query_x = np.asarray(checked(feature_matrix(on_host(), plan.query_x)))
    models = fit_all_folds(
        experiment.placement, learners, experiment.x, targets.y, targets.weights, plan.folds
    )
    link = LinkModel(models.classes_)
    coefficients = np.asarray(models.coefficients)
    intercepts = np.asarray(models.intercept)
    converged = np.asarray(models.converged)
    for split in range(len(plan.folds)):
        z = _linear_predictor(
            coefficients[split], intercepts[split], query_x, plan.query_rows(split)
        )
        predictions = {}
        for spec in plan.specs:
            stacked = read(link, spec, z)
            predictions[spec] = stacked.reshape(len(learners), -1, *stacked.shape[1:])
        for setting in np.flatnonzero(~converged[split]).tolist():
            for spec, alone in host_fit(plan, split, setting).run().items():
                predictions[spec][setting] = alone
        yield predictions


def _linear_predictor(
    coefficients: HostArray, intercepts: HostArray, x: HostArray, rows: HostArray
) -> HostArray:
    """Every setting's linear predictor for these rows, of shape (settings × rows, outputs)."""
    settings, outputs, features = coefficients.shape
    flat = coefficients.reshape(-1, features)
    # For most of the rows, it is quicker to predict all than to gather their features.
    z = (flat @ x.T).take(rows, axis=1) if 2 * len(rows) > len(x) else flat @ x.take(rows, axis=0).T
    by_setting: HostArray = z.reshape(settings, outputs, -1) + intercepts[..., None]
    return np.moveaxis(by_setting, 1, 2).reshape(-1, outputs)
