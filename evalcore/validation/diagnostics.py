"""Why does a learner err: too rigid, or too free for its data?"""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from evalcore import metrics
from evalcore.backend import Array, Record, static
from evalcore.inputs.options import check_between, check_choice
from evalcore.learners.protocol import as_learner
from evalcore.metrics import MetricLike
from evalcore.results.base import Result
from evalcore.splits import Bootstrap, Plan
from evalcore.splits.groups import Groups
from evalcore.splits.pairs import from_pairs
from evalcore.splits.plan import classes_of
from evalcore.splits.schemes import evenly_mixed
from evalcore.validation import scoring
from evalcore.validation.fitting import Fits
from evalcore.validation.grid import settings_of
from evalcore.validation.scorer import scorer_for
from evalcore.validation.scoring import Tested
from evalcore.validation.task import checked_test, make_task
from evalcore.validation.truth import Over


class BiasVariance(Result, Record):
    """The expected `loss`, which is `bias` + `variance`. The labels' noise is part of `bias`."""

    loss: Array
    bias: Array
    variance: Array
    """For 0-1 loss it is net: varying helps where the usual prediction is wrong."""
    note_bits: Array

    shown = ("loss", "bias", "variance")

    def sentences(self) -> list[str]:
        return [f"loss {self.loss:.4g} = bias {self.bias:.4g} + variance {self.variance:.4g}"]


def bias_variance(
    learner: Any,
    x: Any,
    y: Any,
    x_test: Any,
    y_test: Any,
    *,
    loss: Literal["squared", "zero_one"],
    resamples: int = 200,
    groups: Any = None,
    weights: Any = None,
    over: Over = "rows",
    test_groups: Any = None,
    test_weights: Any = None,
    rng: Any = 0,
    n_jobs: int | None = None,
    backend: str | None = None,
) -> BiasVariance:
    """Split the test loss by Domingos's (2000) decomposition, over resampled training sets.

    `bias` is the loss of the usual prediction: the models' mean, or their majority vote. The
    options that `cross_validate` has mean the same here.

    Args:
        groups: Of the training rows, which are resampled by group.
        weights: Of the training rows, for the fits.
        test_groups: Of the test rows, for `over="groups"`.
        test_weights: Of the test rows, for the loss.
    """
    check_choice(loss, "loss", ("squared", "zero_one"))
    task = make_task(x, y, groups, backend, rng, n_jobs, weights=weights, over=over)
    if loss == "zero_one" and task.truth.y.ndim > 1:
        raise ValueError(f"loss='zero_one' needs one label for each row, got {task.truth.y.shape}")
    learner = as_learner(learner)
    metric = metrics.get("mse" if loss == "squared" else "error_rate")
    probe, truth = checked_test(task, learner, metric, x_test, y_test, test_groups, test_weights)
    scorer = scorer_for(metric, np.concatenate([task.truth.y, truth.y]))
    plan = Bootstrap(resamples, rng=task.rng).plan(task.n, groups=task.truth.groups)
    task.require_training_weight(plan)
    rows = np.arange(len(truth))
    fits = Fits(learner, [{}], task, plan, (scorer.output,), lambda _: (rows,), probe)
    predicted = np.array([found[scorer.output][0] for found in scoring.predictions(fits)])
    if loss == "squared":
        usual = predicted.mean(axis=0)
    else:
        classes, codes = np.unique(predicted, return_inverse=True)
        usual = classes[[np.bincount(votes).argmax() for votes in codes.reshape(predicted.shape).T]]
    bias = scorer.metric(truth.y, usual, weights=truth.weights)
    expected = np.mean([scorer.metric(truth.y, each, weights=truth.weights) for each in predicted])
    return BiasVariance(expected, bias, expected - bias, np.asarray(0))


class Curve(Result, Record):
    """`scores` and `train_scores`, of shape (len(values), splits), as `name` takes its `values`.

    `mean_scores` and `mean_train_scores` count each split by the weight of its rows.
    """

    scores: Array
    train_scores: Array
    mean_scores: Array
    mean_train_scores: Array
    note_bits: Array
    values: tuple[Any, ...] = static()
    name: str = static()
    metric: str = static()

    shown = (
        "name",
        "values",
        "metric",
        "scores",
        "train_scores",
        "mean_scores",
        "mean_train_scores",
    )

    def _own_rows(self) -> list[dict[str, Any]]:
        rows = zip(self.values, self.mean_train_scores, self.mean_scores, strict=True)
        return [
            {self.name: value, "train_score": train, "score": test} for value, train, test in rows
        ]

    def sentences(self) -> list[str]:
        labels = [self.name, *map(str, self.values)]
        width = max(map(len, labels))
        means = zip(self.mean_train_scores, self.mean_scores, strict=True)
        cells = [
            f"  training      test  ({self.metric})",
            *(f"{a:>10.4g}{b:>10.4g}" for a, b in means),
        ]
        return [f"{label:>{width}}{row}" for label, row in zip(labels, cells, strict=True)]


def _curve(runs: Sequence[Tested], values: tuple[Any, ...], name: str, metric: str) -> Curve:
    return Curve(
        scores=np.vstack([run.scores for run in runs]),
        train_scores=np.vstack([np.asarray(run.train_scores) for run in runs]),
        mean_scores=np.concatenate([run.means for run in runs]),
        mean_train_scores=np.concatenate([run.train_means for run in runs]),
        note_bits=np.asarray(0),
        values=values,
        name=name,
        metric=metric,
    )


def validation_curve(
    learner: Any,
    name: str,
    values: Sequence[Any],
    x: Any,
    y: Any,
    *,
    metric: MetricLike,
    splits: Any = None,
    groups: Any = None,
    weights: Any = None,
    over: Over = "rows",
    rng: Any = 0,
    n_jobs: int | None = None,
    backend: str | None = None,
) -> Curve:
    """Training and test scores as the setting `name` varies. Where they part, it overfits.

    The options that `cross_validate` has mean the same here.
    """
    task = make_task(x, y, groups, backend, rng, n_jobs, weights=weights, over=over)
    definition = metrics.get(metric)
    learner = as_learner(learner)
    settings = settings_of({name: values}, learner)
    plan = task.plan(splits, definition)
    (tested,) = scoring.run(learner, settings, task, plan, [definition], True)
    taken = tuple(each[name] for each in settings)
    return _curve([tested], taken, name, definition.name)


def learning_curve(
    learner: Any,
    x: Any,
    y: Any,
    *,
    metric: MetricLike,
    shares: Sequence[float] = (0.1, 0.2, 0.4, 0.7, 1.0),
    splits: Any = None,
    groups: Any = None,
    weights: Any = None,
    over: Over = "rows",
    rng: Any = 0,
    n_jobs: int | None = None,
    backend: str | None = None,
) -> Curve:
    """Training and test scores as the learner gets larger `shares` of each training set.

    The curve's `values` are the mean numbers of training rows. The options that `cross_validate`
    has mean the same here.
    """
    shares = tuple(shares)
    if not shares:
        raise ValueError("shares is empty")
    for share in shares:
        check_between(share, "shares", 0, 1 + 1e-12)
    task = make_task(x, y, groups, backend, rng, n_jobs, weights=weights, over=over)
    definition = metrics.get(metric)
    whole = task.plan(splits, definition)
    unit = np.arange(task.n) if task.truth.groups is None else task.truth.groups
    classes = classes_of(task.truth.y, task.n) if task.stratifies(definition) else 0 * unit
    strata = Groups.of(unit, classes).strata
    place = evenly_mixed(strata, np.random.default_rng(task.rng))[unit]
    plans = [task.weighable(_thinned(whole, place, share)) for share in shares]
    runs = [
        scoring.run(as_learner(learner), [{}], task, plan, [definition], True)[0] for plan in plans
    ]
    sizes = tuple(round(plan.sizes()[0].mean()) for plan in plans)
    return _curve(runs, sizes, "rows", definition.name)


def _thinned(plan: Plan, place: Array, share: float) -> Plan:
    """The same test rows, and the training units that come first by `place`.

    Their rows keep the order and the repeats that they had.
    """

    def pair(split: int) -> tuple[Array, Array]:
        train = plan.train(split)
        places = np.unique(place[train])
        last = places[max(round(share * len(places)), 1) - 1]
        return train[place[train] <= last], plan.test(split)

    return from_pairs(map(pair, range(len(plan))), np.arange(plan.n))
