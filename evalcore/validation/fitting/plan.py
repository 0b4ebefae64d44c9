"""The fits that a call on the host needs, whichever way they are then run."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from evalcore.base.types import Array, HostArray
from evalcore.splits.outline import FoldPlan
from evalcore.splits.rows import Features, count_rows
from evalcore.validation.data.experiment import Experiment, check_kernel
from evalcore.validation.fitting.settings import Candidates
from evalcore.validation.outputs.spec import OutputError, OutputSpec


class FitError(RuntimeError):
    """A learner failed on one split. The message names the fold and the setting.

    Example:
        >>> import evalcore as ec
        >>> try:
        ...     ec.cross_validate(ec.learners.Logistic(), [[0], [1]], [0, 1], metric="accuracy")
        ... except ec.FitError as error:
        ...     print(error)
        the fit failed on fold 1 of 2: ValueError: Logistic needs two classes in y, got one
    """


@contextmanager
def failing_as(description: str) -> Iterator[None]:
    """Turn a learner's exception into a `FitError` that says which fit it came from."""
    try:
        yield
    except OutputError:
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        raise FitError(f"the fit failed on {description}: {cause}") from error


@dataclass(frozen=True)
class FitPlan:
    """A learner at each of its settings on each split, and what each model has to predict."""

    candidates: Candidates
    experiment: Experiment
    plan: FoldPlan
    specs: tuple[OutputSpec, ...]
    query_x: Features
    """The features to predict from: the experiment's own, or those of a separate test set."""
    query_sets: Callable[[int], tuple[Array, ...]]
    """For a split, the sets of rows of `query_x` to predict, such as test and training rows."""

    def __post_init__(self) -> None:
        n = self.experiment.n
        check_kernel(self.candidates.pairwise, self.experiment.x, n, n)
        check_kernel(self.candidates.pairwise, self.query_x, count_rows(self.query_x), n)

    def query_rows(self, split: int) -> HostArray:
        """All the rows that a split's models predict, one set after another."""
        return np.concatenate(self.query_sets(split))

    def describe(self, split: int, setting: int) -> str:
        """One fit's fold and setting, for messages."""
        fold = f"fold {split + 1} of {len(self.plan)}"
        own = self.candidates.settings[setting]
        return f"{fold} with {own}" if own else fold
