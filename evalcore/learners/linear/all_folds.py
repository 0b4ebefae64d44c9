"""Linear fits for every split and penalty in one program, on one matrix of features.

A split is a vector of weights, in which its test rows have weight 0. For each penalty, one rough
fit to all rows gives every split's fit its starting point and its Hessian. That leaks nothing into
the result: a fit stops by its own training rows' gradient, and its minimum is unique.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evalcore.backend import backend_of
from evalcore.base.arrays import ceil_div, split_evenly
from evalcore.base.records import Record, static
from evalcore.base.types import Array, HostArray, Mesh
from evalcore.learners.interface import normalized
from evalcore.learners.linear.learners import Linear, gradient_tolerance, linear_data
from evalcore.learners.linear.model import LinearModel
from evalcore.learners.linear.problem import LinearProblem, standardized_targets
from evalcore.learners.linear.solver import lbfgs, newton
from evalcore.shell.checks import checked
from evalcore.shell.fits import FitPlacement, most_fits_in_block
from evalcore.shell.placement import on_host
from evalcore.splits import Folds
from evalcore.splits.rows import Features

FOLD_TOLERANCE = 1e-3
"""In standard errors: how near each split's fit gets to its minimum by default."""

START_TOLERANCE = 0.1
"""In standard errors: how near the fit to all rows gets, which is only a starting point."""

LBFGS_MEMORY = 5


class PenaltyGrid(Record):
    """The arguments of the compiled program."""

    problem: LinearProblem
    folds: Folds
    penalties: Array
    weights: Array | None
    tolerance: float = static()
    max_iterations: int = static()
    mesh: Mesh | None = static()

    def fit_weights(self, copies: Array) -> Array:
        """Each fit's weights, from how often it trains on each row."""
        return copies if self.weights is None else normalized(self.weights, copies)


def _solve(grid: PenaltyGrid) -> Array:
    """Coefficients of shape (penalties, splits, all), with NaN where a fit did not converge."""
    problem = grid.problem
    folds = grid.folds
    backend = backend_of(grid.penalties)
    xp = backend.xp
    size = problem.targets.shape[0] * folds.n
    most = most_fits_in_block(grid.penalties, size)
    devices = 1 if grid.mesh is None else grid.mesh.devices.size
    blocks, batch = split_evenly(len(folds), min(most, ceil_div(len(folds), devices)))

    def of_penalty(index: Array) -> Array:
        penalty = problem.penalty(grid.penalties[index])
        all_rows = grid.fit_weights(xp.ones((1, folds.n)))
        rough = problem.gradient_scale(all_rows, penalty) * START_TOLERANCE
        start = newton(problem, all_rows, penalty, rough, grid.max_iterations).theta
        # Where the classes nearly separate the loss is flat, and a small gradient says less.
        means = problem.means(start)
        curvature = 1.0 if problem.family == "gaussian" else xp.mean(4 * means * (1 - means))
        training_fraction = xp.mean(folds.train_weights(xp.arange(1)))
        inverse_hessian = problem.inverse_hessian(start, training_fraction * all_rows, penalty)

        def of_block(block: Array) -> Array:
            # The last block is filled up with the last split.
            splits = xp.minimum(block * batch + xp.arange(batch), len(folds) - 1)
            weights = grid.fit_weights(folds.train_weights(splits))
            theta, converged = lbfgs(
                lambda theta: problem.gradient(theta, weights, penalty),
                lambda _: inverse_hessian,
                start=xp.broadcast_to(start, (batch, *start.shape[1:])),
                tolerance=gradient_tolerance(problem, weights, penalty, grid.tolerance, curvature),
                memory=LBFGS_MEMORY,
                max_iterations=grid.max_iterations,
            )
            return xp.where(converged[:, None], xp.reshape(theta, (batch, -1)), np.nan)

        solved = backend.map(of_block, blocks, batch * size, grid.mesh)
        return xp.reshape(solved, (blocks * batch, -1))[: len(folds), :]

    return backend.map(of_penalty, grid.penalties.shape[0], blocks * batch * size)


def fit_all_folds(
    placement: FitPlacement,
    learners: Sequence[Linear],
    x: Features,
    y: HostArray,
    weights: HostArray | None,
    folds: Folds,
) -> LinearModel:
    """The models, stacked as (splits, learners), of learners that differ in `l2` alone."""
    folds = replace(folds, orders=None)  # the minimum does not depend on the order of the rows
    penalties = np.array([learner.l2 for learner in learners], float)
    # The features are whitened once, for a penalty in the middle of the grid.
    middle = replace(learners[0], l2=float(np.median(penalties)))
    importance = None if weights is None else normalized(weights)
    data = checked(linear_data(middle, on_host(), x, y, importance))
    problem, origin, unit = standardized_targets(data.problem)
    tolerance = middle.tolerance or FOLD_TOLERANCE
    grid = PenaltyGrid(
        problem, folds, penalties, importance, tolerance, middle.max_iterations, placement.mesh
    )
    solved = np.asarray(placement.compile(_solve)(grid), float)
    solved = solved.reshape(len(learners), len(folds), problem.targets.shape[0], -1)
    theta = solved.swapaxes(0, 1) @ np.asarray(unit * problem.to_original.T)
    converged = ~np.isnan(theta).any(axis=(2, 3))
    theta = np.nan_to_num(theta)
    if data.classes is not None:  # without a penalty, or without a class, there may be no minimum
        converged &= penalties > 0
        converged &= _has_every_class(problem, folds, importance)[:, None]
    return LinearModel(theta[..., :-1], theta[..., -1] + origin, converged, data.classes)


def _has_every_class(problem: LinearProblem, folds: Folds, weights: Array | None) -> HostArray:
    """For each split, whether every class has some weight among its training rows."""
    in_class = np.asarray(problem.targets > 0)
    if problem.family == "binomial":
        in_class = np.r_[in_class, ~in_class]
    if weights is not None:
        in_class = in_class & np.asarray(weights > 0)
    has_all = np.ones(len(folds), bool)
    for rows in map(np.flatnonzero, in_class):
        # A few of a class's rows nearly always show that every training set has one.
        counts = folds.on_rows(rows[:256]).sizes().train
        if not counts.all():
            counts = folds.on_rows(rows).sizes().train
        has_all &= counts > 0
    return has_all
