"""How well does this learning algorithm do?"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from evalcore import metrics
from evalcore.backend import Array
from evalcore.inputs.options import check_choice, check_flags, tail_of
from evalcore.learners.protocol import as_learner
from evalcore.metrics import Metric, MetricLike
from evalcore.results.base import Tabular, plain
from evalcore.splits import Plan
from evalcore.validation import nested, scoring
from evalcore.validation.outputs import read
from evalcore.validation.overlap import estimate_of
from evalcore.validation.scorer import scorer_for
from evalcore.validation.scoring import Tested
from evalcore.validation.task import Task, make_task
from evalcore.validation.truth import Over

MOST_SHIFTS = 500


@dataclass(frozen=True, repr=False)
class CrossValidation(Tabular):
    """With several metrics, each field is a dict by their names."""

    _tested: dict[str, Tested]
    _several: bool
    _fitted: dict[str, Array] | None
    """For bootstrap splits, the outputs of the model of all rows on those same rows."""
    _inner: dict[str, nested.Inner] | None
    """For nested cross-validation."""
    level: float

    def _each(self, field: Callable[[Tested], Any]) -> Any:
        return self._by_name({name: field(tested) for name, tested in self._tested.items()})

    def _by_name(self, values: dict[str, Any]) -> Any:
        return values if self._several else next(iter(values.values()))

    @property
    def scores(self) -> Any:
        """The metric on each split's test rows."""
        return self._each(lambda tested: tested.scores[0])

    @property
    def train_scores(self) -> Any:
        """The metric on each split's training rows, if it was asked for."""
        return self._each(
            lambda tested: None if tested.train_scores is None else tested.train_scores[0]
        )

    @cached_property
    def estimate(self) -> Any:
        """The mean score, with an interval that allows for overlapping training sets.

        Each split counts by the weight of its test rows. With `method="nested"` it is the score
        of the model of all rows instead.
        """
        if self._inner is None:
            return self._each(lambda tested: estimate_of(tested, self.level))
        return self._by_name(
            {
                name: nested.nested_estimate(self._tested[name], inner, self.level)
                for name, inner in self._inner.items()
            }
        )

    @property
    def predictions(self) -> Any:
        """What the metric was given for each row, from a model that did not see that row.

        With several rounds they make the first axis. Rows that were not tested are masked.
        """
        return self._each(_in_row_order)

    def _blended(self, plus: bool) -> Any:
        if self._fitted is None:
            raise ValueError("the .632 estimates need splits=ec.splits.Bootstrap()")
        values = {k: _point632(self._tested[k], x, plus) for k, x in self._fitted.items()}
        return self._by_name(values)

    @cached_property
    def point632(self) -> Any:
        """Efron's (1983) blend of the out-of-bag score and the training score."""
        return self._blended(plus=False)

    @cached_property
    def point632_plus(self) -> Any:
        """Efron and Tibshirani's (1997) form, which trusts training less the more it overfits."""
        return self._blended(plus=True)

    def to_dict(self) -> dict[str, Any]:
        return {name: plain(getattr(self, name)) for name in ("estimate", "scores", "train_scores")}

    def rows(self) -> list[dict[str, Any]]:
        columns = {name: tested.scores[0] for name, tested in self._tested.items()}
        columns |= {
            f"train_{k}": x.train_scores[0]
            for k, x in self._tested.items()
            if x.train_scores is not None
        }
        count = max(map(len, columns.values()))
        return [
            {"split": i + 1} | {k: x[i] for k, x in columns.items() if i < len(x)}
            for i in range(count)
        ]

    def findings(self) -> list[str]:
        lines = []
        for name, tested in self._tested.items():
            estimate = self.estimate[name] if self._several else self.estimate
            train = (
                "" if tested.train_scores is None else f"; {tested.train_means[0]:.4g} in training"
            )
            lines.append(f"{name} = {estimate.numbers()} over {len(tested.plan)} splits{train}")
        return lines

    def __repr__(self) -> str:
        return "\n".join(self.findings())


def _in_row_order(tested: Tested) -> Array:
    outputs, rounds = tested.outputs[0], tested.plan.ranges[tested.split, 0]
    ordered = np.ma.masked_all((*tested.plan.codes.shape, *outputs.shape[1:]), outputs.dtype)
    ordered[rounds, tested.rows] = outputs
    ordered = ordered if np.ma.is_masked(ordered) else ordered.data
    return ordered[0] if len(ordered) == 1 else ordered


def _is_bootstrap(plan: Plan) -> bool:
    """Whether each split trains on a resample and tests on all the rows that it missed."""
    return plan.resampled and bool(plan.codes.min() >= 0)


def _on_all_rows(learner: Any, task: Task, named: dict[str, Metric]) -> dict[str, Array]:
    """What each metric gets from the model of all rows, on those rows."""
    model = scoring.fit_all(learner, task)
    scorers = {name: scorer_for(metric, task.truth.y) for name, metric in named.items()}
    return {
        name: np.array(scorer.inputs(read(model, scorer.output, task.x))[1])
        for name, scorer in scorers.items()
    }


def _no_information(tested: Tested, fitted: Array) -> float:
    """The score of every label against every row's prediction, or against a sample of them."""
    y = tested.truth.y
    weights = tested.truth.weights
    counted = np.arange(len(y)) if weights is None else np.flatnonzero(weights)
    order = np.random.default_rng(0).permutation(counted)
    scores = []
    totals = []
    for shift in range(min(len(order), MOST_SHIFTS)):
        other = np.roll(order, shift)
        of_pairs = None if weights is None else weights[order] * weights[other]
        scores.append(tested.metric(y[order], fitted[other], weights=of_pairs))
        totals.append(1.0 if of_pairs is None else of_pairs.sum())
    return float(np.average(scores, weights=totals))


def _point632(tested: Tested, fitted: Array, plus: bool) -> float:
    y = tested.truth.y
    metric = tested.metric
    weights = tested.truth.weights
    importance = np.ones(len(y)) if weights is None else weights
    apparent = float(metric(y, fitted, weights=weights))
    out_of_bag = float(tested.means[0])
    if metric.averages_rows:  # each row counts once, however often it was out of the bag
        once = importance[tested.rows] / np.bincount(tested.rows)[tested.rows]
        out_of_bag = float(metric(y[tested.rows], tested.outputs[0], weights=once))
    if not plus:
        return 0.368 * apparent + 0.632 * out_of_bag
    uninformed = _no_information(tested, fitted)
    overfitting = (out_of_bag - apparent) / (uninformed - apparent) if uninformed != apparent else 0
    if metric.higher_is_better is not None and (uninformed > apparent) == metric.higher_is_better:
        overfitting = 0
    held = (
        apparent + min(overfitting, 1) * (uninformed - apparent) if overfitting > 0 else out_of_bag
    )
    weight = 0.632 / (1 - 0.368 * np.clip(overfitting, 0, 1))
    return float((1 - weight) * apparent + weight * held)


def cross_validate(
    learner: Any,
    x: Any,
    y: Any,
    *,
    metric: MetricLike | Sequence[MetricLike] | Mapping[str, MetricLike],
    splits: Any = None,
    method: Literal["nested"] | None = None,
    groups: Any = None,
    weights: Any = None,
    over: Over = "rows",
    train_scores: bool | None = None,
    seeds: int = 1,
    level: float = 0.95,
    rng: Any = 0,
    n_jobs: int | None = None,
    backend: str | None = None,
    mesh: Any = None,
) -> CrossValidation:
    """Fit `learner` on each split's training rows, and score it on the test rows.

    Args:
        learner: One of `ec.learners`, a scikit-learn estimator, or any `Learner`.
        x: Features: an array, or whatever the learner takes, such as a frame, a sparse matrix, a
            dict of arrays or a precomputed kernel.
        y: The targets. A matrix may need the metric's `layout=`.
        metric: One metric, or a list or dict of several that share the fits. scikit-learn's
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
        n_jobs: joblib's workers, for learners that run on the host.
        backend: Where the built-in linear learners run, and whether a `Learner` is traced.
        mesh: A `jax.sharding.Mesh` over which to spread the fits.

    >>> x, y = np.arange(40.0)[:, None], np.arange(40) >= 20
    >>> import evalcore as ec
    >>> cross_validate(ec.learners.Logistic(), x, y, metric="roc_auc", splits=4).scores
    array([1., 1., 1., 1.])
    """
    tail_of(level, "two-sided")
    check_choice(method, "method", (None, "nested"))
    named = metrics.named(metric)
    definitions = list(named.values())
    if train_scores is not None:
        check_flags(train_scores=train_scores)
    task = make_task(x, y, groups, backend, rng, n_jobs, mesh, weights, over)
    learner = as_learner(learner)
    if method is None:
        plan = task.plan(splits, definitions[0], seeds)
    else:
        plan = nested.plan_for(task, splits, definitions, seeds)
    train_scores = bool(plan.sizes()[1].max() > 1) if train_scores is None else train_scores
    tested = scoring.run(
        learner, [{}], task, plan, definitions, train_scores, for_interval=not method
    )
    for each in tested:
        _ = each.scores  # so that a fold on which a metric is undefined raises now
    several = metrics.are_several(metric)
    fitted = _on_all_rows(learner, task, named) if _is_bootstrap(plan) else None
    inner = None
    if method is not None:
        inner = dict(zip(named, nested.inner_folds(learner, task, plan, definitions), strict=True))
    return CrossValidation(dict(zip(named, tested, strict=True)), several, fitted, inner, level)
