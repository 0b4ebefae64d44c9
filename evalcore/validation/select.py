"""Which setting should I pick?"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any, ClassVar, Literal, TypeAlias

import numpy as np

from evalcore import metrics
from evalcore.assess.compare import direction_of
from evalcore.assess.estimate import estimate
from evalcore.backend import Array, backend_of
from evalcore.inputs.convert import to_numpy
from evalcore.inputs.options import check_choice, tail_of
from evalcore.learners.protocol import as_learner, as_table, take_rows, with_settings
from evalcore.metrics import MetricLike
from evalcore.results import Estimate
from evalcore.results.base import Tabular, plain
from evalcore.splits import TrainValidationTest
from evalcore.validation import scoring
from evalcore.validation.overlap import first_round
from evalcore.validation.scoring import Tested
from evalcore.validation.task import Task, as_input, make_task, output_for, read
from evalcore.validation.winners_curse import corrected_for_selection

Grid: TypeAlias = Mapping[str, Sequence[Any]] | Sequence[Mapping[str, Any]]

SIMPLER_WHEN_LARGER = {
    "l2",
    "alpha",
    "ccp_alpha",
    "weight_decay",
    "min_gain",
    "min_rows",
    "min_samples_leaf",
    "min_samples_split",
    "n_neighbors",
}
SIMPLER_WHEN_SMALLER = {
    "C",
    "degree",
    "depth",
    "epochs",
    "max_depth",
    "max_leaf_nodes",
    "max_nodes",
    "n_components",
    "width",
}


def settings_of(grid: Grid) -> list[dict[str, Any]]:
    """Every combination of a dict's lists, or a list of settings as it is."""
    if isinstance(grid, Mapping):
        for name, values in grid.items():
            if isinstance(values, str) or not hasattr(values, "__iter__"):
                raise TypeError(f"the grid needs a list of values for {name!r}, got {values!r}")
        lists = (x.tolist() if hasattr(x, "tolist") else x for x in grid.values())
        grid = [dict(zip(grid, values, strict=True)) for values in product(*lists)]
    if not len(grid):
        raise ValueError("the grid has no settings")
    return [dict(settings) for settings in grid]


def _usual_complexity(settings: dict[str, Any]) -> tuple[float, ...]:
    sizes = []
    for path, value in settings.items():
        name = path.rpartition("__")[2]
        if name not in SIMPLER_WHEN_LARGER | SIMPLER_WHEN_SMALLER:
            raise ValueError(f"rule='one_se' needs complexity=, to say which {path!r} is simpler")
        sizes.append(np.inf if value is None else -value if name in SIMPLER_WHEN_LARGER else value)
    return tuple(sizes)


@dataclass(frozen=True)
class Search:
    """A learner that picks its setting on its training rows. `select` explains the fields."""

    learner: Any
    grid: Grid
    metric: MetricLike
    splits: Any = None
    rule: Literal["best", "one_se"] = "best"
    complexity: Callable[[dict[str, Any]], Any] = _usual_complexity
    higher_is_better: bool | None = None
    seeds: int = 1
    backend: str | None = None

    on_host: ClassVar[bool] = True

    def __post_init__(self) -> None:
        check_choice(self.rule, "rule", ("best", "one_se"))
        if direction_of(metrics.get(self.metric), self.higher_is_better, None) is None:
            raise ValueError(
                f"{metrics.get(self.metric).name} has no direction; pass higher_is_better="
            )

    def fit(self, key: int, x: Any, y: Array, weights: Any = None, groups: Any = None) -> Any:
        return self.on(make_task(x, y, groups, self.backend, key, None), self.splits, 0.95).model

    def on(
        self, task: Task, splits: Any, level: float, test: tuple[Any, ...] | None = None
    ) -> "Selection":
        metric = metrics.get(self.metric)
        settings = settings_of(self.grid)
        learner = as_learner(self.learner)
        simplicity = list(range(len(settings)))
        if self.rule == "one_se":
            simplicity.sort(key=lambda i: self.complexity(settings[i]))
        if isinstance(splits, TrainValidationTest):
            if test is not None:
                raise ValueError("TrainValidationTest holds out its own test rows; leave test= out")
            task, splits, test = _set_aside(task, splits)
        (tested,) = scoring.run(
            learner, settings, task, task.plan(splits, metric, self.seeds), [metric]
        )
        sign = 1 if direction_of(metric, self.higher_is_better, None) else -1
        means = sign * tested.scores.mean(axis=1)
        slack = _standard_error(tested, int(means.argmax())) if self.rule == "one_se" else 0.0
        choice = Choice(sign, np.array(simplicity), slack)
        best = int(choice(tested.scores.mean(axis=1)))
        model = scoring.fit_all(with_settings(learner, settings[best]), task)
        final = None if test is None else _on_test_rows(model, tested, level, *test)
        return Selection(settings, settings[best], model, level, self, tested, choice, final)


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
    folds = len(scores) // len(tested.plan.codes)
    if folds > 1:
        return float(scores.std(ddof=1) / folds**0.5)
    return float(first_round(replace(tested, outputs=tested.outputs[setting:])).std_error[0, 0])


def _set_aside(task: Task, splitter: TrainValidationTest) -> tuple[Task, Any, tuple[Any, ...]]:
    train, validation, test = splitter.parts(task.n, task.y, task.groups)
    kept = np.union1d(train, validation)
    (x, y, groups), held = (
        (take_rows(task.x, rows), task.y[rows], None if task.groups is None else task.groups[rows])
        for rows in (kept, test)
    )
    split = np.searchsorted(kept, train), np.searchsorted(kept, validation)
    return replace(task, x=x, y=y, groups=groups), [split], held


def _on_test_rows(
    model: Any, tested: Tested, level: float, x: Any, y: Any, groups: Any = None
) -> Estimate:
    task, metric, y = tested.task, tested.metric, to_numpy(y, "the test labels")
    if output_for(metric) != "predictions" and hasattr(model, "classes_"):
        task = replace(task, y=np.r_[task.y, y])  # a class may be in the test rows alone
    outputs = to_numpy(read(model, output_for(metric), as_table(x), task.classes), "predictions")
    metric, outputs = as_input(metric, outputs, task)
    return estimate(metric, y, outputs, groups=groups, level=level)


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
    _choice: Choice
    _final: Estimate | None

    on_host: ClassVar[bool] = True

    @property
    def scores(self) -> Array:
        """Of shape (settings, splits)."""
        return self._tested.scores

    @property
    def mean_scores(self) -> Array:
        """For each setting. The best of them flatters; report `estimate`."""
        return self.scores.mean(axis=1)

    @cached_property
    def estimate(self) -> Estimate:
        """The score on the test rows if there are any, else one corrected for the selection."""
        return self._final or corrected_for_selection(self._tested, self._choice, self.level)

    def fit(self, key: int, x: Any, y: Array, weights: Any = None, groups: Any = None) -> Any:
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
    complexity: Callable[[dict[str, Any]], Any] = _usual_complexity,
    higher_is_better: bool | None = None,
    groups: Any = None,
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
        grid: A list of values for each setting's name, or a list of whole settings.
        splits: With `TrainValidationTest`, the test rows are used once, after the choice.
        test: Rows `(x, y)` or `(x, y, groups)` on which to score the final model, once.
        rule: "one_se" takes the simplest setting within one standard error of the best.
        complexity: For "one_se", a key that sorts simpler settings first. The default knows
            common names, such as `l2`, `C` and `max_depth`.
    """
    tail_of(level, "two-sided")
    if test is not None and (not isinstance(test, tuple) or len(test) not in (2, 3)):
        raise TypeError("test must be a tuple (x, y) or (x, y, groups)")
    task = make_task(x, y, groups, backend, rng, n_jobs, mesh)
    backend = backend or (None if task.engine is backend_of() else "jax")
    search = Search(
        learner, grid, metric, splits, rule, complexity, higher_is_better, seeds, backend
    )
    return search.on(task, splits, level, test)
