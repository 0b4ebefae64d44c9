"""The learner that picks its own setting by cross-validation, and refits it on all rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Generic, NamedTuple

import numpy as np

from evalcore import metrics
from evalcore.base.types import ArrayLike, BackendName, HostArray, Seed
from evalcore.inference.verdict import direction_of
from evalcore.inputs.options import check_choice
from evalcore.inputs.units import Over
from evalcore.learners.interface import as_learner, is_pairwise, with_settings
from evalcore.learners.protocol import Learner, LearnerLike, ModelT, ModelT_co
from evalcore.metrics import MetricLike
from evalcore.results import Estimate
from evalcore.splits import SplitsLike, TrainValidationTest
from evalcore.splits.rows import Features
from evalcore.validation.data.experiment import (
    Experiment,
    check_kernel,
    checked_experiment,
    features_for,
)
from evalcore.validation.data.splitting import plan_folds
from evalcore.validation.fitting.routes import fit_all
from evalcore.validation.scoring.final_model import HeldOutSet, estimate_on_test_set
from evalcore.validation.scoring.out_of_fold import OutOfFold
from evalcore.validation.scoring.run import predict_out_of_fold
from evalcore.validation.tuning.grid import Grid, settings_of
from evalcore.validation.tuning.rule import (
    Complexity,
    RuleName,
    SelectionRule,
    by_simplicity,
    one_standard_error,
    usual_complexity,
)


@dataclass(frozen=True)
class Search(Generic[ModelT_co]):
    """A learner that picks its setting on its training rows, as `select` does.

    `cross_validate` of it is nested cross-validation, which scores the search with its tuning.

    Args:
        learner: One of `ec.learners`, a scikit-learn estimator, or any `Learner`.
        grid: The settings to try, in any form that `select` takes.
        metric: The metric by which settings are compared.
        splits: The inner splits. By default 10 folds.
        rule: "one_se" takes the simplest setting within one standard error of the best.
        complexity: For "one_se", a key that sorts simpler settings first.
        higher_is_better: The direction of a metric that does not know its own.
        seeds: How often to repeat each inner split with another seed for the learner.
        backend: Where the built-in linear learners run, and whether a `Learner` is traced.
        over: "groups" gives each group the same weight, however many rows it has.

    Raises:
        ValueError: If `rule` or `over` is not known, or the metric has no direction.

    Example:
        >>> import numpy as np
        >>> import evalcore as ec
        >>> x = np.arange(20.0)[:, None]
        >>> search = ec.Search(ec.learners.Ridge(), {"l2": [0.001, 1000]}, "mse", splits=2)
        >>> search.fit(0, x, 3 * x[:, 0]).coefficients.round(2)
        array([[3.]])

    References:
        Stone (1974), "Cross-validatory choice and assessment of statistical predictions". Varma and
        Simon (2006), "Bias in error estimation when using cross-validation for model selection".
    """

    learner: LearnerLike[ModelT_co]
    grid: Grid
    metric: MetricLike
    splits: SplitsLike | None = None
    rule: RuleName = "best"
    complexity: Complexity = usual_complexity
    higher_is_better: bool | None = None
    seeds: int = 1
    backend: BackendName | None = None
    over: Over = "rows"

    on_host: ClassVar[bool] = True

    def __post_init__(self) -> None:
        check_choice(self.rule, "rule", ("best", "one_se"))
        check_choice(self.over, "over", ("rows", "groups"))
        metric = metrics.get(self.metric)
        if direction_of(metric, self.higher_is_better) is None:
            raise ValueError(f"{metric.name} has no direction; pass higher_is_better=")
        if isinstance(self.splits, Iterator):  # a generator of pairs would serve only once
            object.__setattr__(self, "splits", list(self.splits))

    @cached_property
    def pairwise(self) -> bool:
        """Whether `x` is a precomputed kernel or distance matrix."""
        learner = as_learner(self.learner)
        settings = settings_of(self.grid, learner)
        return any(is_pairwise(with_settings(learner, setting)) for setting in settings)

    def fit(
        self,
        key: Seed,
        x: Features,
        y: ArrayLike,
        weights: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> ModelT_co:
        """Search on these rows.

        Args:
            key: The seed of the inner splits and of the learner.
            x: The features.
            y: The targets.
            weights: Each row's importance, in the inner fits, the inner scores and the refit.
            groups: Ids of rows that stay on one side of every inner split.

        Returns:
            The model of the chosen setting, fitted on all the rows.

        Raises:
            FitError: If the learner fails on a split.
            ValueError: If the data, the grid or the splits are not valid.
        """
        experiment = checked_experiment(
            x, y, groups=groups, weights=weights, over=self.over, rng=key, backend=self.backend
        )
        return run_search(self, experiment).model


@dataclass(frozen=True)
class SearchOutcome(Generic[ModelT_co]):
    """What a search found."""

    learner: Learner[ModelT_co]
    settings: list[dict[str, object]]
    out_of_fold: OutOfFold
    rule: SelectionRule
    best: int
    """The position of the chosen setting."""
    model: ModelT_co
    test_estimate: Estimate | None
    """The model's score on separate test rows, if there were any."""


def run_search(
    search: Search[ModelT],
    experiment: Experiment,
    test: HeldOutSet | None = None,
    level: float = 0.95,
) -> SearchOutcome[ModelT]:
    """Score each setting on the same splits, pick one, refit it, and score it on any `test`."""
    metric = metrics.get(search.metric)
    learner = as_learner(search.learner)
    settings = settings_of(search.grid, learner)
    is_one_se = search.rule == "one_se"
    preference = (
        by_simplicity(settings, search.complexity) if is_one_se else np.arange(len(settings))
    )
    splits = search.splits
    if isinstance(splits, TrainValidationTest):
        if test is not None:
            raise ValueError("TrainValidationTest holds out its own test rows; leave test= out")
        experiment, splits, test = _set_test_rows_aside(experiment, splits, search)
    folds = plan_folds(experiment, splits, metric, search.seeds)
    (out_of_fold,) = predict_out_of_fold(learner, experiment, folds, [metric], settings=settings)
    sign = 1 if direction_of(metric, search.higher_is_better) else -1
    highest = int(np.argmax(sign * out_of_fold.means))
    slack = one_standard_error(out_of_fold, highest) if is_one_se else 0.0
    rule = SelectionRule(sign, preference, slack)
    best = int(rule(out_of_fold.means))
    model = fit_all(with_settings(learner, settings[best]), experiment)
    test_estimate = None
    if test is not None:
        test_estimate = estimate_on_test_set(model, metric, experiment.targets, test, level)
    return SearchOutcome(learner, settings, out_of_fold, rule, best, model, test_estimate)


class ThreeWaySplit(NamedTuple):
    """An experiment whose test rows have been taken out."""

    experiment: Experiment
    splits: list[tuple[HostArray, HostArray]]
    """Its one split into training and validation rows."""
    test: HeldOutSet


def _set_test_rows_aside(
    experiment: Experiment, splitter: TrainValidationTest, search: Search
) -> ThreeWaySplit:
    check_kernel(search, experiment.x, experiment.n, experiment.n)
    targets = experiment.targets
    train, validation, test = splitter.parts(experiment.n, targets.y, targets.groups)
    kept = np.union1d(train, validation)
    split = (np.searchsorted(kept, train), np.searchsorted(kept, validation))
    held_out = HeldOutSet(features_for(search, experiment.x, test, kept), targets.take(test))
    return ThreeWaySplit(experiment.take(kept, search), [split], held_out)
