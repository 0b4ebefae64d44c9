"""The data of one call, checked once, together with where and how its fits run."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import prod

import numpy as np

from evalcore.base.types import ArrayLike, BackendName, HostArray, Mesh, Seed
from evalcore.inputs.options import check_count
from evalcore.inputs.units import Over
from evalcore.learners.features import check_rows, indexable, take_pairs, take_rows
from evalcore.learners.interface import is_pairwise
from evalcore.learners.protocol import Learner
from evalcore.learners.scikit.adapter import Sklearn
from evalcore.shell.convert import to_numpy
from evalcore.shell.fits import FitPlacement, host_seed, place_fits
from evalcore.splits.rows import Features
from evalcore.validation.data.targets import Targets, checked_targets


@dataclass(frozen=True)
class Experiment:
    """The rows on which learners are fitted and scored, and the resources for the fits."""

    x: Features
    targets: Targets
    given_y: Features
    """`y` in the shape in which it was given, and still a pandas object if it was one."""
    given_groups: ArrayLike | None
    """The groups' own ids, for a user's splitter."""
    placement: FitPlacement
    rng: int
    n_jobs: int | None

    @property
    def n(self) -> int:
        """The number of rows."""
        return len(self.targets)

    @property
    def features(self) -> int:
        """The number of features in each row, or 1 if `x` has no shape that tells."""
        return int(prod(getattr(self.x, "shape", ())[1:]))

    @cached_property
    def classes(self) -> HostArray:
        """The distinct targets, in sorted order."""
        return np.unique(self.targets.y)

    @property
    def y_shape(self) -> tuple[int, ...]:
        """The shape in which `y` was given, which may be that of a single column."""
        return tuple(getattr(self.given_y, "shape", ()))

    def seed(self, split: int) -> int:
        """A split's seed. All learners and settings get it, so their differences are not luck."""
        return int(np.random.SeedSequence([self.rng, split]).generate_state(1)[0] >> 1)

    def y_for(self, learner: Learner) -> Features:
        """The targets: for an estimator as scikit-learn would pass them, and else as an array."""
        if isinstance(learner, Sklearn):
            return self.given_y
        return self.targets.y.reshape(self.y_shape)

    def take(self, rows: HostArray, learner: Learner) -> "Experiment":
        """The experiment on a copy of these rows alone."""
        targets = self.targets.take(rows)
        return replace(
            self,
            x=features_for(learner, self.x, rows, rows),
            targets=targets,
            given_y=take_rows(self.given_y, rows),
            given_groups=targets.groups,
        )


def checked_experiment(
    x: Features,
    y: ArrayLike,
    *,
    groups: ArrayLike | None,
    weights: ArrayLike | None,
    over: Over,
    rng: Seed,
    backend: BackendName | None,
    n_jobs: int | None = None,
    mesh: Mesh | None = None,
) -> Experiment:
    """Check a public call's arguments, and bring its data to the host."""
    placement = place_fits(x, y, rng, backend, mesh)
    x = indexable(x)
    array = to_numpy(y, "y")
    given_y: Features = array
    if hasattr(y, "infer_objects") and getattr(y, "shape", None) == array.shape:  # from pandas
        given_y = y.infer_objects()
    check_rows(x, y=y, groups=groups, weights=weights)
    targets = checked_targets(x, array, groups, weights, over)
    seed = check_count(host_seed(rng), "rng", 0)
    return Experiment(x, targets, given_y, groups, placement, seed, n_jobs)


def features_for(learner: Learner, x: Features, rows: HostArray, train: HostArray) -> Features:
    """These `rows` of `x`, as the model that `learner` fits to the rows `train` takes them."""
    return take_pairs(x, rows, train) if is_pairwise(learner) else take_rows(x, rows)


def check_kernel(learner: Learner, x: Features, rows: int, training_rows: int) -> None:
    """Require a pairwise learner's `x` to have a column for each training row."""
    if not is_pairwise(learner):
        return
    shape = x.shape if hasattr(x, "shape") else np.asarray(x).shape
    if shape != (rows, training_rows):
        raise ValueError(
            f"a precomputed kernel or distance needs a column for each of the {training_rows} "
            f"training rows, got shape {shape}"
        )
