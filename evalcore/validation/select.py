"""Which setting should I pick?"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np

from evalcore import metrics
from evalcore.assess.compare import direction_of
from evalcore.assess.estimate import estimate
from evalcore.backend import Array, backend_of
from evalcore.inputs.options import check_choice, tail_of
from evalcore.learners.protocol import as_learner, is_pairwise, with_settings
from evalcore.metrics import Metric, MetricLike
from evalcore.results import Estimate
from evalcore.results.base import Tabular, plain
from evalcore.splits import TrainValidationTest
from evalcore.validation import leverage, scoring
from evalcore.validation.grid import Grid, Settings, by_simplicity, settings_of, usual_complexity
from evalcore.validation.outputs import read
from evalcore.validation.overlap import corrected, each_row_once
from evalcore.validation.scorer import scorer_for
from evalcore.validation.scoring import Tested
from evalcore.validation.task import (
    Task,
    check_square,
    checked_test,
    features_for,
    make_task,
)
from evalcore.validation.truth import Over, Truth
from evalcore.validation.winners_curse import corrected_for_selection


@dataclass(frozen=True)
class Search:
    """A learner that picks its setting on its training rows. `select` explains the fields."""

    learner: Any
    grid: Grid
    metric: MetricLike
    splits: Any = None
    rule: Literal["best", "one_se"] = "best"
    complexity: Callable[[dict[str, Any]], Any] = usual_complexity
    higher_is_better: bool | None = None
    seeds: int = 1
    backend: str | None = None
    over: Over = "rows"

    on_host: ClassVar[bool] = True

    def __post_init__(self) -> None:
        check_choice(self.rule, "rule", ("best", "one_se"))
        check_choice(self.over, "over", ("rows", "groups"))
        if direction_of(metrics.get(self.metric), self.higher_is_better, None) is None:
            raise ValueError(
                f"{metrics.get(self.metric).name} has no direction; pass higher_is_better="
            )
        if isinstance(self.splits, Iterator):  # a generator of pairs would serve only once
            object.__setattr__(self, "splits", list(self.splits))

    @cached_property
    def pairwise(self) -> bool:
        """Whether `x` is a precomputed kernel or distance matrix."""
        learner = as_learner(self.learner)
        settings = settings_of(self.grid, learner)
        return any(is_pairwise(with_settings(learner, each)) for each in settings)

    def fit(self, key: int, x: Any, y: Array, weights: Any = None, groups: Any = None) -> Any:
        """The model of the best setting. `weights` and `groups` mean what they do in `select`."""
        task = make_task(x, y, groups, self.backend, key, None, weights=weights, over=self.over)
        return self.on(task, 0.95, for_interval=False).model

    def on(
        self,
        task: Task,
        level: float,
        test: tuple[Any, Truth] | None = None,
        for_interval: bool = True,
    ) -> "Selection":
        """Search on this task. Unless `for_interval`, only the choice and the model are wanted."""
        metric = metrics.get(self.metric)
        learner = as_learner(self.learner)
        settings = settings_of(self.grid, learner)
        splits = self.splits
        simplicity = list(range(len(settings)))
        if self.rule == "one_se":
            simplicity = by_simplicity(settings, self.complexity)
        if isinstance(splits, TrainValidationTest):
            if test is not None:
                raise ValueError("TrainValidationTest holds out its own test rows; leave test= out")
            task, splits, test = _set_aside(task, splits, self)
        (tested,) = scoring.run(
            learner, settings, task, task.plan(splits, metric, self.seeds), [metric]
        )
        sign = 1 if direction_of(metric, self.higher_is_better, None) else -1
        means = sign * tested.means
        slack = _standard_error(tested, int(means.argmax())) if self.rule == "one_se" else 0.0
        choice = Choice(sign, np.array(simplicity), slack)
        best = int(choice(tested.means))
        model = scoring.fit_all(with_settings(learner, settings[best]), task)
        final = None if test is None else _on_test_rows(model, metric, task.truth, level, *test)
        winner = tested.of_setting(best)
        if for_interval and final is None and leverage.matters(metric, tested.plan):
            in_sample = leverage.InSample(_on_own_rows(model, metric, task), task.features)
            winner = replace(winner, in_sample=in_sample)
        # Its own copy of the search, with settings that are whole and so have one reading.
        search = replace(self, learner=learner, grid=Settings(settings))
        return Selection(
            settings, settings[best], model, level, search, tested, winner, choice, final
        )


@dataclass(frozen=True)
class Choice:
    """The first setting, in order of simplicity, whose score is within `slack` of the best."""

    sign: int
    simplicity: Array
    slack: float

    def __call__(self, scores: Array) -> Array:
        merit = np.nan_to_num(self.sign * scores[self.simplicity], nan=-np.inf)
        best = merit.max(axis=0)
        return self.simplicity[np.argmax(merit >= best - self.slack - 1e-12 * np.abs(best), axis=0)]


def _standard_error(tested: Tested, setting: int) -> float:
    """Of one round's mean. More rounds on the same rows do not shrink it."""
    scores = tested.scores[setting]
    rounds = tested.rounds.max() + 1
    if len(scores) > rounds:
        return float(corrected(scores, tested.shares, 0.0).std_error * rounds**0.5)
    of_all = each_row_once(tested.of_setting(setting)).std_error[0, 0]
    return float(of_all * np.sqrt(len(np.unique(tested.rows)) * rounds / len(tested.rows)))


def _set_aside(
    task: Task, splitter: TrainValidationTest, search: Search
) -> tuple[Task, list[tuple[Array, Array]], tuple[Any, Truth]]:
    """The task without the test rows, its one split, and the test rows."""
    check_square(search, task.x, task.n, task.n)
    train, validation, test = splitter.parts(task.n, task.truth.y, task.truth.groups)
    kept = np.union1d(train, validation)
    split = np.searchsorted(kept, train), np.searchsorted(kept, validation)
    held = features_for(search, task.x, test, kept), task.truth.take(test)
    return task.take(kept, search), [split], held


def _on_own_rows(model: Any, metric: Metric, task: Task) -> float:
    """The score of the model of all the task's rows, on those rows."""
    scorer = scorer_for(metric, task.truth.y)
    metric, outputs = scorer.inputs(read(model, scorer.output, task.x))
    return float(metric(task.truth.y, outputs, weights=task.truth.scored_by(metric).weights))


def _on_test_rows(
    model: Any, metric: Metric, trained: Truth, level: float, x: Any, truth: Truth
) -> Estimate:
    # A class may be in the test rows alone, if the model says which columns it has.
    is_open = metric.needs == "labels" or getattr(model, "classes_", None) is not None
    scorer = scorer_for(metric, np.concatenate([trained.y, truth.y]) if is_open else trained.y)
    metric, outputs = scorer.inputs(read(model, scorer.output, x))
    truth = truth.scored_by(metric)
    return estimate(
        metric, truth.y, outputs, groups=truth.groups, weights=truth.weights, level=level
    )


@dataclass(frozen=True, repr=False)
class Selection(Tabular):
    """The `best_params` among the `settings`, and the `model` that they give on all training rows.

    It is also the learner that makes this choice, so `cross_validate` of it is nested.
    """

    settings: list[dict[str, Any]]
    best_params: dict[str, Any]
    model: Any
    level: float
    _search: Search
    _tested: Tested
    _winner: Tested
    _choice: Choice
    _final: Estimate | None

    on_host: ClassVar[bool] = True

    @property
    def scores(self) -> Array:
        """Of shape (settings, splits)."""
        return self._tested.scores

    @property
    def mean_scores(self) -> Array:
        """For each setting, by the weight of the test rows. The best flatters; see `estimate`."""
        return self._tested.means

    @cached_property
    def estimate(self) -> Estimate:
        """The score on the test rows if there are any, else one corrected for the selection."""
        if self._final is not None:
            return self._final
        return corrected_for_selection(self._tested, self._winner, self._choice, self.level)

    @property
    def pairwise(self) -> bool:
        """Whether `x` is a precomputed kernel or distance matrix."""
        return self._search.pairwise

    def fit(self, key: int, x: Any, y: Array, weights: Any = None, groups: Any = None) -> Any:
        """Search again, on these rows."""
        return self._search.fit(key, x, y, weights, groups)

    def to_dict(self) -> dict[str, Any]:
        return {
            name: plain(getattr(self, name))
            for name in ("best_params", "estimate", "settings", "mean_scores")
        }

    def rows(self) -> list[dict[str, Any]]:
        pairs = zip(self.settings, self.mean_scores, strict=True)
        return [
            each | {"mean_score": score, "chosen": each is self.best_params}
            for each, score in pairs
        ]

    def findings(self) -> list[str]:
        return [f"best of {len(self.settings)} settings: {self.best_params}", str(self.estimate)]

    def __repr__(self) -> str:
        return "\n".join(self.findings())


def select(
    learner: Any,
    grid: Grid,
    x: Any,
    y: Any,
    *,
    metric: MetricLike,
    splits: Any = None,
    test: tuple[Any, ...] | None = None,
    rule: Literal["best", "one_se"] = "best",
    complexity: Callable[[dict[str, Any]], Any] = usual_complexity,
    higher_is_better: bool | None = None,
    groups: Any = None,
    weights: Any = None,
    over: Over = "rows",
    seeds: int = 1,
    level: float = 0.95,
    rng: Any = 0,
    n_jobs: int | None = None,
    backend: str | None = None,
    mesh: Any = None,
) -> Selection:
    """Score each setting on the same splits, pick one, and refit it on all training rows.

    The options that `cross_validate` has mean the same here.

    Args:
        grid: A dict with a list of values for each setting's name, a list of such dicts, or a
            list of whole settings. In the last, write a value that is a sequence as a tuple.
        splits: With `TrainValidationTest`, the test rows are used once, after the choice.
        test: Rows `(x, y)`, `(x, y, groups)` or `(x, y, groups, weights)` on which to score the
            final model, once. Their `groups` may be None.
        rule: "one_se" takes the simplest setting within one standard error of the best.
        complexity: For "one_se", a key that sorts simpler settings first. The default knows
            common names, such as `l2`, `C` and `max_depth`.
    """
    tail_of(level, "two-sided")
    if test is not None and (not isinstance(test, tuple) or len(test) not in (2, 3, 4)):
        raise TypeError("test must be a tuple (x, y), (x, y, groups) or (x, y, groups, weights)")
    task = make_task(x, y, groups, backend, rng, n_jobs, mesh, weights, over)
    if backend is None and task.engine is not backend_of():
        backend = "jax"
    search = Search(
        learner, grid, metric, splits, rule, complexity, higher_is_better, seeds, backend, over
    )
    held = None if test is None else checked_test(task, search, metrics.get(metric), *test)
    return search.on(task, level, held)
