"""How well does this learning algorithm do?"""

from collections.abc import Sequence
from typing import Literal, TypedDict, Unpack, overload

import numpy as np

from evalcore import metrics
from evalcore.base.types import ArrayLike, BackendName, HostArray, Mesh, Seed
from evalcore.inputs.options import alpha_of, check_choice, check_flags
from evalcore.inputs.units import Over
from evalcore.learners.interface import as_learner
from evalcore.learners.protocol import Learner, LearnerLike
from evalcore.metrics import Metric, MetricLike, SeveralMetrics
from evalcore.splits import SplitsLike
from evalcore.splits.rows import Features
from evalcore.validation.calls.cross_validation import (
    CrossValidation,
    CrossValidationByName,
    MetricRun,
)
from evalcore.validation.data.experiment import Experiment, checked_experiment
from evalcore.validation.data.splitting import plan_folds
from evalcore.validation.fitting.routes import fit_all
from evalcore.validation.scoring.final_model import fitted_outputs
from evalcore.validation.scoring.point632 import is_bootstrap
from evalcore.validation.scoring.run import predict_out_of_fold
from evalcore.validation.uncertainty.nested import inner_scores, outer_folds


class CrossValidateKeywords(TypedDict, total=False):
    """The keywords that the overloads of `cross_validate` have in common."""

    splits: SplitsLike | None
    method: Literal["nested"] | None
    groups: ArrayLike | None
    weights: ArrayLike | None
    over: Over
    train_scores: bool | None
    seeds: int
    level: float
    rng: Seed
    n_jobs: int | None
    backend: BackendName | None
    mesh: Mesh | None


@overload
def cross_validate(  # type: ignore[overload-overlap]  # a name is also a sequence of names
    learner: LearnerLike,
    x: Features,
    y: ArrayLike,
    *,
    metric: MetricLike,
    **keywords: Unpack[CrossValidateKeywords],
) -> CrossValidation: ...


@overload
def cross_validate(
    learner: LearnerLike,
    x: Features,
    y: ArrayLike,
    *,
    metric: SeveralMetrics,
    **keywords: Unpack[CrossValidateKeywords],
) -> CrossValidationByName: ...


def cross_validate(
    learner: LearnerLike,
    x: Features,
    y: ArrayLike,
    *,
    metric: MetricLike | SeveralMetrics,
    splits: SplitsLike | None = None,
    method: Literal["nested"] | None = None,
    groups: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    over: Over = "rows",
    train_scores: bool | None = None,
    seeds: int = 1,
    level: float = 0.95,
    rng: Seed = 0,
    n_jobs: int | None = None,
    backend: BackendName | None = None,
    mesh: Mesh | None = None,
) -> CrossValidation | CrossValidationByName:
    """Fit `learner` on each split's training rows, and score it on the test rows.

    Args:
        learner: One of `ec.learners`, a scikit-learn estimator, or any `Learner`.
        x: Features: an array, or whatever the learner takes, such as a frame, a sparse matrix, a
            dict of arrays or a precomputed kernel.
        y: The targets. A matrix may need the metric's `layout=`.
        metric: One metric, or a list or dict of several that use the same fits. scikit-learn's
            metric functions and scorers serve too; see `metrics.from_function`.
        splits: A splitter, (train, test) pairs, or a number of folds. By default 10 shuffled
            folds, stratified if the metric judges classes.
        method: "nested" gives Bates, Hastie and Tibshirani's interval for the score of the model
            of all rows, from a cross-validation inside each split. A number of folds k is then
            repeated 50 times, which takes 25 k (k + 1) fits.
        groups: Ids of rows that stay on one side of every split, inner ones included.
        weights: Each row's importance, in the fits and the scores; their scale does not matter.
        over: "groups" gives each group the same weight, however many rows it has.
        train_scores: Score the training rows too. By default yes, except for leave-one-out.
        seeds: How often to repeat each split with another seed for the learner.
        level: The confidence level of the interval.
        rng: The seed of the default splits and of the learner.
        n_jobs: joblib's workers, for learners that run on the host.
        backend: Where the built-in linear learners run, and whether a `Learner` is traced.
        mesh: A `jax.sharding.Mesh` over which to spread the fits.

    Returns:
        Each split's `scores`, the out-of-fold `predictions`, and the `estimate` of the learner's
        expected score with its interval. With several metrics, each is a dict by their names.

    Raises:
        FitError: If the learner fails on a split.
        TypeError: If the learner has no `fit`, or the call is inside `jit`.
        ValueError: If the data or the splits are not valid, or a metric is undefined on a fold.

    Example:
        >>> import numpy as np
        >>> import evalcore as ec
        >>> x = np.arange(40.0)[:, None]
        >>> y = x[:, 0] >= 20
        >>> ec.cross_validate(ec.learners.Logistic(), x, y, metric="roc_auc", splits=4).scores
        array([1., 1., 1., 1.])

    References:
        Nadeau and Bengio (2003), "Inference for the generalization error". Bates, Hastie and
        Tibshirani (2024), "Cross-validation: what does it estimate and how well does it do it?".
    """
    alpha_of(level)
    check_choice(method, "method", (None, "nested"))
    named = metrics.named(metric)
    definitions = list(named.values())
    if train_scores is not None:
        check_flags(train_scores=train_scores)
    experiment = checked_experiment(
        x,
        y,
        groups=groups,
        weights=weights,
        over=over,
        rng=rng,
        backend=backend,
        n_jobs=n_jobs,
        mesh=mesh,
    )
    learner = as_learner(learner)
    is_nested = method == "nested"
    if is_nested:
        folds = outer_folds(experiment, splits, definitions, seeds)
    else:
        folds = plan_folds(experiment, splits, definitions[0], seeds)
    if train_scores is None:
        train_scores = bool(folds.sizes().test.max() > 1)
    out_of_folds = predict_out_of_fold(
        learner,
        experiment,
        folds,
        definitions,
        train_scores=train_scores,
        for_interval=not is_nested,
    )
    for out_of_fold in out_of_folds:
        _ = out_of_fold.scores  # so that a fold on which a metric is undefined raises now
    fitted = _fitted_to_all_rows(learner, experiment, definitions) if is_bootstrap(folds) else None
    inner = inner_scores(learner, experiment, folds, definitions) if is_nested else None
    runs = {
        name: MetricRun(
            out_of_fold=out_of_folds[number],
            fitted=None if fitted is None else fitted[number],
            inner=None if inner is None else inner[number],
            level=level,
        )
        for number, name in enumerate(named)
    }
    return CrossValidation(runs, metrics.are_several(metric), level)


def _fitted_to_all_rows(
    learner: Learner, experiment: Experiment, definitions: Sequence[Metric]
) -> list[HostArray]:
    """For each metric, a copy of the outputs of the model of all rows, on those same rows."""
    model = fit_all(learner, experiment)
    return [np.array(fitted_outputs(model, metric, experiment)[1]) for metric in definitions]
