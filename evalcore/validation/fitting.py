"""Fit learners on each split, and predict: in one shared program, traced, or through joblib."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from evalcore.backend import Array
from evalcore.extras import needs_extra
from evalcore.inputs.convert import to_numpy
from evalcore.inputs.samples import host_door
from evalcore.learners.linear import LinearModel, feature_matrix
from evalcore.learners.protocol import fit_rows, take_rows, with_settings
from evalcore.learners.shared import fit_grid
from evalcore.splits import Plan
from evalcore.validation.task import Output, Task, read

Outputs: TypeAlias = dict[Output, Array]
"""Each of shape (settings, rows, ...)."""

PROGRESS_AFTER_SECONDS = 2


class FitError(RuntimeError):
    """A learner failed on one split."""


@dataclass
class Fits:
    """A learner at each of its `settings`, on each split of a plan."""

    learner: Any
    settings: Sequence[dict[str, Any]]
    task: Task
    plan: Plan
    outputs: tuple[Output, ...]
    rows_of: Callable[[int], Array]
    """For each split, the rows of `probe` to predict."""
    probe: Any = None
    """The task's features by default."""

    def __post_init__(self) -> None:
        self.learners = [with_settings(self.learner, each) for each in self.settings]
        self.probe = self.task.x if self.probe is None else self.probe

    def where(self, split: int, setting: int) -> str:
        at = f" with {self.settings[setting]}" if self.settings[setting] else ""
        return f"fold {split + 1} of {len(self.plan)}{at}"

    def on_host(self, split: int, setting: int) -> tuple[Any, ...]:
        """The arguments of `fit_and_read`."""
        task, learner = self.task, self.learners[setting]
        data = task.x, task.y, task.groups, self.plan.train(split), self.probe, self.rows_of(split)
        classes = () if self.outputs == ("predictions",) else task.classes
        return learner, task.seed(split), *data, self.outputs, classes, self.where(split, setting)


def fit_and_read(
    learner: Any,
    seed: int,
    x: Any,
    y: Array,
    groups: Array | None,
    train: Array,
    probe: Any,
    rows: Array,
    outputs: tuple[Output, ...],
    classes: Array,
    where: str,
) -> Outputs:
    try:
        ids = None if groups is None else groups[train]
        model = fit_rows(learner, seed, take_rows(x, train), y[train], ids)
        asked = take_rows(probe, rows)
        return {kind: to_numpy(read(model, kind, asked, classes), kind) for kind in outputs}
    except Exception as error:
        raise FitError(f"the fit failed on {where}: {type(error).__name__}: {error}") from error


def through_joblib(fits: Fits) -> Iterator[Outputs]:
    calls = (fits.on_host(i, j) for i in range(len(fits.plan)) for j in range(len(fits.learners)))
    if fits.task.n_jobs is None and "joblib" not in sys.modules:
        results = (fit_and_read(*call) for call in calls)
    else:
        with needs_extra("sklearn"):
            from sklearn.utils.parallel import Parallel, delayed

        pool = Parallel(fits.task.n_jobs, return_as="generator")
        results = pool(delayed(fit_and_read)(*call) for call in calls)
    for each in zip(*[results] * len(fits.learners), strict=True):
        yield {kind: np.stack([one[kind] for one in each]) for kind in fits.outputs}


def shared(fits: Fits) -> Iterator[Outputs]:
    task, probe = fits.task, feature_matrix(host_door(), fits.probe)
    grid = fit_grid(task.engine, fits.learners, task.x, task.y, fits.plan, task.mesh)
    for split in range(len(fits.plan)):
        rows, coefficients = fits.rows_of(split), grid.coefficients[split]
        flat = coefficients.reshape(-1, probe.shape[1])
        # For most of the rows, it is quicker to predict all than to gather their features.
        z = (
            (flat @ probe.T).take(rows, 1)
            if 2 * len(rows) > len(probe)
            else flat @ probe.take(rows, 0).T
        )
        z = z.reshape(*coefficients.shape[:2], -1) + grid.intercept[split][..., None]
        stacked = Decided(np.moveaxis(z, 1, 2).reshape(-1, z.shape[1]), grid.classes_)
        found = {kind: read(stacked, kind, None, grid.classes_) for kind in fits.outputs}
        found = {kind: x.reshape(len(z), -1, *x.shape[1:]) for kind, x in found.items()}
        for setting in np.flatnonzero(~grid.converged[split]).tolist():
            for kind, alone in fit_and_read(*fits.on_host(split, setting)).items():
                found[kind][setting] = alone
        yield found


class Decided:
    """A linear model whose outputs are known already."""

    def __init__(self, z: Array, classes: Array | None) -> None:
        self.z = z[:, 0] if z.shape[1] == 1 else z
        self.classes_ = classes

    def decision_function(self, x: None) -> Array:
        return self.z

    predict, predict_proba = LinearModel.predict, LinearModel.predict_proba


def with_progress(items: Iterable[Outputs], total: int) -> Iterator[Outputs]:
    start, shown = time.monotonic(), 0.0
    for done, item in enumerate(items, 1):
        elapsed = time.monotonic() - start
        if elapsed > max(PROGRESS_AFTER_SECONDS, shown + 0.2) and sys.stderr.isatty():
            shown, left = elapsed, elapsed * (total / done - 1)
            print(
                f"\rsplit {done} of {total}, about {left:.0f} s left\x1b[K", end="", file=sys.stderr
            )
        yield item
    if shown:
        print("\r\x1b[K", end="", file=sys.stderr)
