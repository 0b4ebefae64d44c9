"""Linear fits for every split and penalty in one program, on one matrix under masks.

A fit on all rows gives each split's fit its start and its curvature. Neither can change where
it ends: it stops by its own training rows' gradient, and the minimum is unique.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from evalcore.arrays import split_evenly
from evalcore.backend import Array, Backend, Record, backend_of, static
from evalcore.inputs.samples import host_door
from evalcore.learners.convex import Problem, descend, newton
from evalcore.learners.linear import Linear, LinearModel, standard_targets
from evalcore.learners.protocol import normalized
from evalcore.splits import Plan

TOLERANCE = 1e-3
MEMORY = 5
MOST_PREDICTIONS = 2**21


class Grid(Record):
    problem: Problem
    plan: Plan
    penalties: Array
    weights: Array | None
    learner: Linear = static()
    mesh: Any = static()

    def weighted(self, copies: Array) -> Array:
        """Each fit's weights, from how often it trains on each row."""
        return copies if self.weights is None else normalized(self.weights, copies)


def _solve(grid: Grid) -> Array:
    """Of shape (penalties, splits, coefficients), with NaN for a fit that did not converge."""
    problem = grid.problem
    plan = grid.plan
    learner = grid.learner
    backend = backend_of(grid.penalties)
    xp, size = backend.xp, problem.targets.shape[0] * plan.n
    # NumPy takes the rows in chunks. A fused program holds them all, for as many fits as it can.
    most = MOST_PREDICTIONS // size if backend.fuses else max(MOST_PREDICTIONS // size, 10)
    blocks, batch = split_evenly(
        len(plan),
        min(most, -(-len(plan) // (grid.mesh.size if grid.mesh else 1))),
    )

    def of_penalty(index: Array) -> Array:
        penalty = problem.penalty(grid.penalties[index])
        everything = grid.weighted(xp.ones((1, plan.n)))
        rough = problem.noise(everything, penalty) * 0.1
        centre, _ = newton(problem, everything, penalty, rough, learner.max_iterations)

        def of_block(block: Array) -> Array:
            splits = xp.minimum(block * batch + xp.arange(batch), len(plan) - 1)
            weights = grid.weighted(plan.train_weights(splits))
            theta, converged = descend(
                lambda theta: problem.gradient(theta, weights, penalty),
                lambda _: inverse,
                xp.broadcast_to(centre, (batch, *centre.shape[1:])),
                learner.limit(problem, weights, penalty, TOLERANCE, firmness),
                MEMORY,
                learner.max_iterations,
            )
            return xp.where(converged[:, None], xp.reshape(theta, (batch, -1)), xp.nan)

        # Where the classes nearly separate the loss is flat, and a small gradient says less.
        means = problem.means(centre)
        firmness = 1.0 if problem.family == "gaussian" else xp.mean(4 * means * (1 - means))
        share = xp.mean(plan.train_weights(xp.arange(1)))
        inverse = problem.inverse_hessian(centre, share * everything, penalty)
        solved = backend.map(of_block, blocks, batch * size, grid.mesh)
        return xp.reshape(solved, (blocks * batch, -1))[: len(plan), :]

    return backend.map(of_penalty, grid.penalties.shape[0], blocks * batch * size)


def fit_grid(
    engine: Backend,
    learners: list[Linear],
    x: Any,
    y: Array,
    weights: Array | None,
    plan: Plan,
    mesh: Any,
) -> LinearModel:
    """Models stacked as (splits, learners), for learners that differ in `l2` alone."""
    plan = replace(plan, orders=None)  # the minimum does not depend on the order of the rows
    penalties = np.array([learner.l2 for learner in learners], float)
    middle = replace(learners[0], l2=float(np.median(penalties)))
    weights = None if weights is None else normalized(weights)
    problem, _, classes = middle.problem(host_door(), x, y, weights)
    problem, origin, unit = standard_targets(problem)
    grid = Grid(problem, plan, penalties, weights, replace(middle, l2=1.0), mesh)
    solved = engine.compile(_solve)(grid)
    shape = len(learners), len(plan), problem.targets.shape[0], -1
    theta = np.asarray(solved, float).reshape(shape).swapaxes(0, 1) @ (unit * problem.to_original.T)
    converged, theta = ~np.isnan(theta).any(axis=(2, 3)), np.nan_to_num(theta)
    if classes is not None:  # without a penalty, or without a class, there may be no minimum
        converged &= penalties > 0
        converged &= _has_every_class(problem, plan, weights)[:, None]
    return LinearModel(theta[..., :-1], theta[..., -1] + origin, converged, classes)


def _has_every_class(problem: Problem, plan: Plan, weights: Array | None) -> Array:
    targets = problem.targets > 0
    members = np.r_[targets, ~targets] if problem.family == "binomial" else targets
    if weights is not None:
        members = members & (weights > 0)
    # A few of a class's rows nearly always show that every training set has one.
    enough = np.ones(len(plan), bool)
    for rows in map(np.flatnonzero, members):
        sizes = replace(plan, codes=plan.codes[:, rows[:256]]).sizes()[0]
        enough &= (
            sizes if sizes.all() else replace(plan, codes=plan.codes[:, rows]).sizes()[0]
        ) > 0
    return enough
