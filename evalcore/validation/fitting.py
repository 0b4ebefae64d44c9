"""Fit learners on each split, and predict: in one shared program, traced, or through joblib."""

import sys
import time
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from evalcore.backend import Array
from evalcore.extras import needs_extra
from evalcore.inputs.alignment import column_names
from evalcore.inputs.samples import host_door
from evalcore.learners.linear import LinearModel, feature_matrix
from evalcore.learners.protocol import fit_rows, with_settings
from evalcore.learners.scikit import Sklearn
from evalcore.learners.shared import fit_grid
from evalcore.learners.tables import take_rows
from evalcore.splits import Plan
from evalcore.splits.plan import count_rows
from evalcore.validation.outputs import Output, OutputError, check_against_labels, may_mislead, read
from evalcore.validation.task import Task, check_square, features_for
from evalcore.validation.truth import Truth

Outputs: TypeAlias = dict[Output, Array]
"""Each of shape (settings, rows, ...)."""

PROGRESS_AFTER_SECONDS = 2
ROWS_TO_CHECK = 64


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
    parts_of: Callable[[int], tuple[Array, ...]]
    """For each split, the sets of `probe`'s rows to predict, such as test and training rows."""
    probe: Any = None
    """The task's features by default."""

    def __post_init__(self) -> None:
        self.learners = [with_settings(self.learner, each) for each in self.settings]
        self.probe = self.task.x if self.probe is None else self.probe
        for learner in self.learners:
            check_square(learner, self.task.x, self.task.n, self.task.n)
            check_square(learner, self.probe, count_rows(self.probe), self.task.n)

    def rows_of(self, split: int) -> Array:
        return np.concatenate(self.parts_of(split))

    def where(self, split: int, setting: int) -> str:
        at = f" with {self.settings[setting]}" if self.settings[setting] else ""
        return f"fold {split + 1} of {len(self.plan)}{at}"

    def on_host(self, split: int, setting: int) -> "Fit":
        task, learner = self.task, self.learners[setting]
        # An estimator's output for a row may depend on the rows beside it, so it gets each set
        # in a call of its own, as in scikit-learn.
        parts = self.parts_of(split) if isinstance(learner, Sklearn) else (self.rows_of(split),)
        return Fit(
            learner=learner,
            seed=task.seed(split),
            x=task.x,
            targets=task.targets_for(learner),
            truth=task.truth,
            train=self.plan.train(split),
            probe=self.probe,
            parts=parts,
            outputs=self.outputs,
            columns=column_names(task.targets),
            where=self.where(split, setting),
        )


@dataclass(frozen=True)
class Fit:
    """One fit on the host, with all that another process needs to run it."""

    learner: Any
    seed: int
    x: Any
    targets: Any
    truth: Truth
    train: Array
    probe: Any
    parts: tuple[Array, ...]
    outputs: tuple[Output, ...]
    columns: tuple[Hashable, ...] | None
    where: str

    def run(self) -> Outputs:
        try:
            truth = self.truth.take(self.train)
            x = features_for(self.learner, self.x, self.train, self.train)
            y = take_rows(self.targets, self.train)
            model = fit_rows(self.learner, self.seed, x, y, truth.weights, truth.groups)
            return {output: self._read(model, output) for output in self.outputs}
        except OutputError:
            raise
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            raise FitError(f"the fit failed on {self.where}: {cause}") from error

    def _read(self, model: Any, output: Output) -> Array:
        if may_mislead(model, output):
            some = self.train[:: -(-len(self.train) // ROWS_TO_CHECK)]
            x = features_for(self.learner, self.x, some, self.train)
            check_against_labels(model, output, x)
        found = []
        for rows in self.parts:
            x = features_for(self.learner, self.probe, rows, self.train)
            values = read(model, output, x, self.columns)
            if values.shape[:1] != rows.shape:
                raise OutputError(f"the model gives shape {values.shape} for {len(rows)} rows")
            found.append(values)
        return np.concatenate(found)


def _in_parallel(fits: Iterable[Fit], n_jobs: int | None) -> Iterator[Outputs]:
    with needs_extra("sklearn"):
        from sklearn.utils.parallel import Parallel, delayed

    try:
        pool = Parallel(n_jobs, return_as="generator")
    except ValueError:  # the multiprocessing backend returns all results at once
        pool = Parallel(n_jobs)
    yield from pool(delayed(Fit.run)(fit) for fit in fits)


def through_joblib(fits: Fits) -> Iterator[Outputs]:
    calls = (fits.on_host(i, j) for i in range(len(fits.plan)) for j in range(len(fits.learners)))
    is_serial = fits.task.n_jobs is None and "joblib" not in sys.modules
    results = map(Fit.run, calls) if is_serial else _in_parallel(calls, fits.task.n_jobs)
    for each in zip(*[results] * len(fits.learners), strict=True):
        yield {kind: np.stack([one[kind] for one in each]) for kind in fits.outputs}


def shared(fits: Fits) -> Iterator[Outputs]:
    task, probe = fits.task, feature_matrix(host_door(), fits.probe)
    truth = task.truth
    grid = fit_grid(
        task.engine, fits.learners, task.x, truth.y, truth.weights, fits.plan, task.mesh
    )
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
        found = {kind: read(stacked, kind, None) for kind in fits.outputs}
        found = {kind: x.reshape(len(z), -1, *x.shape[1:]) for kind, x in found.items()}
        for setting in np.flatnonzero(~grid.converged[split]).tolist():
            for kind, alone in fits.on_host(split, setting).run().items():
                found[kind][setting] = alone
        yield found


class Decided:
    """A linear model whose outputs are known already."""

    def __init__(self, z: Array, classes: Array | None) -> None:
        self.z = z[:, 0] if z.shape[1] == 1 else z
        self.classes_ = classes
        self.classifies = classes is not None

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
