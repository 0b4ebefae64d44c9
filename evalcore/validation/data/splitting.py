"""From a user's `splits` to the fold plan of an experiment."""

from copy import copy
from dataclasses import replace

import numpy as np

from evalcore.inputs.options import MAX_COUNT, check_count
from evalcore.metrics import Metric
from evalcore.splits import Folds, KFold, SplitsLike, Splitter, plan_of
from evalcore.validation.data.experiment import Experiment
from evalcore.validation.data.targets import Targets

DEFAULT_FOLDS = 10


def stratifies(experiment: Experiment, metric: Metric) -> bool:
    """Whether default splits are stratified: they are if `metric` judges one class in each row."""
    return metric.needs != "values" and experiment.targets.y.ndim == 1


def with_defaults(splitter: Splitter, experiment: Experiment, metric: Metric) -> Splitter:
    """`splitter` with the experiment's seed, and stratified if the metric judges classes."""
    return replace(splitter, stratify=stratifies(experiment, metric), rng=experiment.rng)


def plan_folds(
    experiment: Experiment, splits: SplitsLike | None, metric: Metric, seeds: int = 1
) -> Folds:
    """The splits, once for each seed. An integer k, or None for 10, stands for k folds."""
    check_count(seeds, "seeds", most=MAX_COUNT)
    targets = experiment.targets
    if splits is None:
        splits = max(min(DEFAULT_FOLDS, int(targets.units.max()) + 1), 2)
    if isinstance(splits, int | np.integer):
        check_count(splits, "splits", 2, most=MAX_COUNT)
        splits = with_defaults(KFold(int(splits)), experiment, metric)
    elif hasattr(splits, "random_state") and splits.random_state is None:
        splits = copy(splits)
        splits.random_state = experiment.seed(0)
    groups = targets.groups if isinstance(splits, Splitter) else experiment.given_groups
    folds = plan_of(splits, experiment.x, targets.y, groups)
    return with_test_weight(folds, targets).repeated(seeds)


def with_test_weight(folds: Folds, targets: Targets) -> Folds:
    """`folds` without the splits whose test rows all have weight 0, and so have no score."""
    if targets.weights is None or targets.weights.all():
        return folds
    test_sizes = folds.on_rows(targets.weights > 0).sizes().test
    if not test_sizes.any():
        raise ValueError("the test rows all have weight 0")
    folds = folds.only(np.flatnonzero(test_sizes))
    require_training_weight(folds, targets)
    return folds


def require_training_weight(folds: Folds, targets: Targets) -> None:
    """Refuse a split whose training rows all have weight 0."""
    if targets.weights is not None and not folds.on_rows(targets.weights > 0).sizes().train.all():
        raise ValueError("a split's training rows all have weight 0")
