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
from evalcore.splits.pairs import from_pairs
from evalcore.splits.plan import commonest_class
from evalcore.splits.schemes import evenly_mixed
from evalcore.validation import scoring
from evalcore.validation.fitting import Fits
from evalcore.validation.grid import settings_of
from evalcore.validation.scorer import scorer_for
from evalcore.validation.task import checked_test, make_task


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
    rng: Any = 0,
    n_jobs: int | None = None,
    backend: str | None = None,
) -> BiasVariance:
    """Split the test loss by Domingos's (2000) decomposition, over resampled training sets.

    `bias` is the loss of the usual prediction: the models' mean, or their majority vote.
    """
    check_choice(loss, "loss", ("squared", "zero_one"))
    task = make_task(x, y, groups, backend, rng, n_jobs)
    if loss == "zero_one" and task.truth.y.ndim > 1:
        raise ValueError(f"loss='zero_one' needs one label for each row, got {task.truth.y.shape}")
    learner = as_learner(learner)
    metric = metrics.get("mse" if loss == "squared" else "error_rate")
    probe, truth = checked_test(task, learner, metric, x_test, y_test)
    scorer = scorer_for(metric, np.concatenate([task.truth.y, truth.y]))
    plan = Bootstrap(resamples, rng=task.rng).plan(task.n, groups=task.truth.groups)
    rows = np.arange(len(truth))
    fits = Fits(learner, [{}], task, plan, (scorer.output,), lambda _: (rows,), probe)
    predicted = np.array([found[scorer.output][0] for found in scoring.predictions(fits)])
    if loss == "squared":
        usual = predicted.mean(axis=0)
    else:
        classes, codes = np.unique(predicted, return_inverse=True)
        usual = classes[[np.bincount(votes).argmax() for votes in codes.reshape(predicted.shape).T]]
    bias = scorer.metric(truth.y, usual)
    expected = np.mean([scorer.metric(truth.y, each) for each in predicted])
    return BiasVariance(expected, bias, expected - bias, np.asarray(0))


class Curve(Result, Record):
    """`scores` and `train_scores`, of shape (len(values), splits), as `name` takes its `values`."""

    scores: Array
    train_scores: Array
    note_bits: Array
    values: tuple[Any, ...] = static()
    name: str = static()
    metric: str = static()

    shown = ("name", "values", "metric", "scores", "train_scores")

    def _own_rows(self) -> list[dict[str, Any]]:
        rows = zip(
            self.values, self.train_scores.mean(axis=1), self.scores.mean(axis=1), strict=True
        )
        return [
            {self.name: value, "train_score": train, "score": test} for value, train, test in rows
        ]

    def sentences(self) -> list[str]:
        labels = [self.name, *map(str, self.values)]
        width = max(map(len, labels))
        means = zip(self.train_scores.mean(axis=1), self.scores.mean(axis=1), strict=True)
        cells = [
            f"  training      test  ({self.metric})",
            *(f"{a:>10.4g}{b:>10.4g}" for a, b in means),
        ]
        return [f"{label:>{width}}{row}" for label, row in zip(labels, cells, strict=True)]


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
    rng: Any = 0,
    n_jobs: int | None = None,
    backend: str | None = None,
) -> Curve:
    """Training and test scores as the setting `name` varies. Where they part, it overfits."""
    task = make_task(x, y, groups, backend, rng, n_jobs)
    definition = metrics.get(metric)
    learner = as_learner(learner)
    settings = settings_of({name: values}, learner)
    plan = task.plan(splits, definition)
    (tested,) = scoring.run(learner, settings, task, plan, [definition], True)
    taken = tuple(each[name] for each in settings)
    return Curve(tested.scores, tested.train_scores, np.asarray(0), taken, name, definition.name)


def learning_curve(
    learner: Any,
    x: Any,
    y: Any,
    *,
    metric: MetricLike,
    shares: Sequence[float] = (0.1, 0.2, 0.4, 0.7, 1.0),
    splits: Any = None,
    groups: Any = None,
    rng: Any = 0,
    n_jobs: int | None = None,
    backend: str | None = None,
) -> Curve:
    """Training and test scores as the learner gets larger `shares` of each training set.

    The curve's `values` are the mean numbers of training rows.
    """
    shares = tuple(shares)
    if not shares:
        raise ValueError("shares is empty")
    for share in shares:
        check_between(share, "shares", 0, 1 + 1e-12)
    task = make_task(x, y, groups, backend, rng, n_jobs)
    definition = metrics.get(metric)
    whole = task.plan(splits, definition)
    unit = np.arange(task.n) if task.truth.groups is None else task.truth.groups
    strata = commonest_class(
        unit, task.truth.y if task.stratifies(definition) else 0 * unit, task.n
    )
    place = evenly_mixed(strata, np.random.default_rng(task.rng))[unit]
    plans = [_thinned(whole, place, share) for share in shares]
    runs = [
        scoring.run(as_learner(learner), [{}], task, plan, [definition], True)[0] for plan in plans
    ]
    scores, train = (
        np.vstack([getattr(run, side) for run in runs]) for side in ("scores", "train_scores")
    )
    sizes = tuple(round(plan.sizes()[0].mean()) for plan in plans)
    return Curve(scores, train, np.asarray(0), sizes, "rows", definition.name)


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
