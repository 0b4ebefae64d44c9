"""Score the model of all rows: on those same rows, or on a separate test set."""

from typing import NamedTuple

import numpy as np

from evalcore.assess.estimate import estimate
from evalcore.base.types import ArrayLike, HostArray
from evalcore.inputs.alignment import column_names
from evalcore.learners.features import check_columns, indexable
from evalcore.learners.protocol import Learner, Model
from evalcore.metrics import Metric
from evalcore.results import Estimate
from evalcore.splits.rows import Features
from evalcore.validation.data.experiment import Experiment, check_kernel
from evalcore.validation.data.targets import Targets, checked_targets
from evalcore.validation.outputs.reading import read
from evalcore.validation.scoring.scorer import check_labels, scorer_for


class HeldOutSet(NamedTuple):
    """Test rows that are not among an experiment's."""

    x: Features
    targets: Targets


def checked_test_set(
    experiment: Experiment,
    learner: Learner,
    metric: Metric,
    x: Features,
    y: ArrayLike,
    groups: ArrayLike | None = None,
    weights: ArrayLike | None = None,
) -> HeldOutSet:
    """Separate test rows, once they are known to be of the same kind as the experiment's."""
    x = indexable(x)
    training = experiment.targets
    targets = checked_targets(x, y, groups, weights, training.over, name="the test y")
    check_columns(column_names(experiment.x), x)
    check_columns(column_names(experiment.given_y), y)
    check_kernel(learner, x, len(targets), experiment.n)
    if targets.y.shape[1:] != training.y.shape[1:]:
        raise ValueError(f"the test y has shape {targets.y.shape} but y has {training.y.shape}")
    if metric.checks_labels and metric.options.layout not in ("multilabel", "one_hot"):
        test_classes = np.unique(targets.y)
        if not set(test_classes.tolist()) <= set(experiment.classes.tolist()):
            # New classes may be the same ones in another coding, which the metric can tell.
            size = max(len(test_classes), len(experiment.classes))
            check_labels(metric, np.resize(test_classes, size), np.resize(experiment.classes, size))
    return HeldOutSet(x, targets)


def estimate_on_test_set(
    model: Model, metric: Metric, training: Targets, test: HeldOutSet, level: float
) -> Estimate:
    """The model's score on the test set, with the interval of `estimate`."""
    # A class may be in the test rows alone, if the model says which columns it has.
    allows_new_classes = metric.needs == "labels" or getattr(model, "classes_", None) is not None
    y = np.concatenate([training.y, test.targets.y]) if allows_new_classes else training.y
    scorer = scorer_for(metric, y)
    metric, outputs = scorer.inputs(read(model, scorer.spec, test.x))
    targets = test.targets.scored_by(metric)
    return estimate(
        metric, targets.y, outputs, groups=targets.groups, weights=targets.weights, level=level
    )


def fitted_outputs(
    model: Model, metric: Metric, experiment: Experiment
) -> tuple[Metric, HostArray]:
    """The metric as it applies to the model, and the model's outputs for its own training rows."""
    scorer = scorer_for(metric, experiment.targets.y)
    return scorer.inputs(read(model, scorer.spec, experiment.x))


def apparent_score(model: Model, metric: Metric, experiment: Experiment) -> float:
    """The model's score on its own training rows."""
    metric, outputs = fitted_outputs(model, metric, experiment)
    targets = experiment.targets.scored_by(metric)
    return float(metric(targets.y, outputs, weights=targets.weights))
