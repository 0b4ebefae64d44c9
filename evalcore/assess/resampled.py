"""Intervals from bootstrap replicates."""

from collections.abc import Callable
from typing import NamedTuple

from evalcore.arrays import namespace
from evalcore.assess.fit import Fit, choose, fitted
from evalcore.backend import Array
from evalcore.intervals import moments, replicates
from evalcore.intervals.proportions import Ends
from evalcore.resampling.summaries import spread_of
from evalcore.results.codes import Method, Note

RESAMPLED = ("percentile", "basic", "normal", "bca", "studentized")


class Draws(NamedTuple):
    """Replicates (outputs, B) less `origin`, and columns (outputs, 1) that go with them."""

    origin: Array
    centred: Array
    replicates: Array
    step: Array
    bounds: Ends
    epsilon: float
    acceleration: Callable[[], Array]
    studentized: Callable[[], tuple[Array, Array, Array]]


def resampled(draws: Draws, method: str, tails: Array) -> Fit:
    """The named interval. Where all replicates are equal, Wilson's bound on what was not seen."""
    xp, value = namespace(draws.replicates), draws.origin + draws.centred
    error = spread_of(draws.replicates)[:, None]
    tie = 16 * draws.epsilon * (xp.abs(draws.centred) + error)
    (low, high), share = _ends(draws, method, tails, error, tie)
    fit = fitted((draws.origin + low, draws.origin + high), error, Method[method.upper()])
    fit = fit.noting(Note.FEW_REPLICATES, share[..., :1] * (draws.replicates.shape[1] + 1) < 1)
    fit = fit.noting(Note.UNDEFINED_REPLICATES, xp.any(xp.isnan(draws.replicates), axis=1)[:, None])

    def unseen() -> Fit:
        ends = moments.unseen_rows(value, 1 / draws.step, draws.bounds, tails)
        wide = fitted(ends, error, Method.WILSON).noting(Note.UNSEEN_ROWS)
        # float32 may have rounded away what variation there was.
        blurred = fit.widened((value - tie, value + tie), draws.epsilon > 1e-10)
        flat = blurred.noting(Note.NO_VARIATION)
        return choose(ends[0][:, :1] < ends[1][:, :1], lambda: wide, lambda: flat)

    return choose(error <= tie, unseen, lambda: fit)


def _ends(draws: Draws, method: str, tails: Array, error: Array, tie: Array) -> tuple[Ends, Array]:
    """The ends, and the smallest share of the replicates that lies beyond one."""
    xp, value, tail = namespace(tails), draws.centred, tails[None, :]
    if method == "normal":
        return moments.symmetric(value, error, tails), xp.ones_like(tail)
    if method == "percentile":
        return replicates.percentile(draws.replicates, tails), tail
    if method == "basic":
        return replicates.basic(value, draws.replicates, tails), tail
    if method == "bca":
        low, high = replicates.bca_shares(value, draws.replicates, draws.acceleration(), tails, tie)
        return replicates.between(draws.replicates, low, high), xp.minimum(low, 1 - high)
    redrawn, errors, own = draws.studentized()
    return replicates.studentized(value, own[:, None], redrawn, errors, tails), tail
