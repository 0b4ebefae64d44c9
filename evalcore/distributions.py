"""Discrete distributions, and an estimator's sampling distribution by simulation."""

from collections.abc import Callable
from math import lgamma, log, pi
from typing import Any

import numpy as np

from evalcore.arrays import as_float, as_integer, namespace
from evalcore.backend import Array, Record
from evalcore.chunks import chunked, spread_and_skew
from evalcore.inputs import samples
from evalcore.inputs.alignment import check_alignment
from evalcore.inputs.door import Door, check_shapes
from evalcore.inputs.options import MAX_RESAMPLES, check_between, check_count
from evalcore.results.base import Result
from evalcore.tails import at_least

__all__ = ["binomial_cdf", "binomial_pmf", "mean", "simulate_estimator", "std", "variance"]

STIRLING_ERRORS = [
    0.0,
    *(lgamma(n + 1) - n * log(n) + n - log(2 * pi * n) / 2 for n in range(1, 16)),
]


def _moments(values: Any, probabilities: Any) -> tuple[Array, Array]:
    check_alignment({"values": values, "probabilities": probabilities})
    door = Door(values, probabilities)
    xp, x = door.xp, samples.vector(door, values, "values")
    p = samples.vector(door, probabilities, "probabilities")
    check_shapes({"values": x, "probabilities": p})
    door.require(p >= 0, "probabilities must not be negative", p)
    door.require(xp.abs(xp.sum(p) - 1) < 1e-5, "probabilities must sum to 1", xp.sum(p))
    first = x[0] + xp.sum(p * (x - x[0])) / xp.sum(p)
    spread, _ = spread_and_skew(x[None, :], p / xp.sum(p), first, skew=False)
    return door.leave(first), door.leave(spread[0])


def mean(values: Any, probabilities: Any) -> Array:
    """The expected value of a variable that takes `values` with these `probabilities`."""
    return _moments(values, probabilities)[0]


def variance(values: Any, probabilities: Any) -> Array:
    """Its expected squared distance from the mean.

    >>> float(variance([0, 1], [0.5, 0.5]))
    0.25
    """
    return std(values, probabilities) ** 2


def std(values: Any, probabilities: Any) -> Array:
    """The root of its variance."""
    return _moments(values, probabilities)[1]


def _binomial(k: Any, n: Any, p: Any) -> tuple[Door, Array, Array, Array]:
    check_alignment({"k": k, "n": n, "p": p})
    door = Door(k, n, p)
    k, n = samples.counts(door, k, "k"), samples.counts(door, n, "n")
    k, n, p = door.xp.broadcast_arrays(k, n, door.numbers(door.array(p, "p"), "p"))
    door.require((p >= 0) & (p <= 1), "p must lie from 0 to 1", p)
    return door, k, n, p


def binomial_cdf(k: Any, n: Any, p: Any) -> Array:
    """The probability of at most `k` successes in `n` trials."""
    door, k, n, p = _binomial(k, n, p)
    return door.leave(at_least(n - k, n, 1 - p))


def binomial_pmf(k: Any, n: Any, p: Any) -> Array:
    """The probability of exactly `k` successes in `n` trials.

    >>> print(f"{binomial_pmf(2, 4, 0.5):.4f}")
    0.3750
    """
    door, k, n, p = _binomial(k, n, p)
    return door.leave(chunked(_saddle_point, k, n, p)[0])


def _saddle_point(k: Array, n: Array, p: Array) -> tuple[Array]:
    """Loader's (2000) form, in which nothing large cancels."""
    xp = namespace(k)
    inside = (k > 0) & (k < n) & (p > 0) & (p < 1)
    hits, misses, share = (xp.where(inside, x, 0.5) for x in (k, n - k, p))
    trials = hits + misses
    excess = hits - trials * share
    deviance = hits * xp.log1p(excess / (trials * share))
    deviance = deviance + misses * xp.log1p(-excess / (trials * (1 - share)))
    exponent = _stirling_error(trials) - _stirling_error(hits) - _stirling_error(misses) - deviance
    usual = xp.exp(exponent) * xp.sqrt(trials / (2 * pi * hits * misses))
    alike = xp.where(k == n, p**n, xp.exp(n * xp.log1p(-xp.where(p < 1, p, 0.0))) * as_float(p < 1))
    return (xp.where(inside, usual, xp.where((k == 0) | (k == n), alike, 0.0)),)


def _stirling_error(n: Array) -> Array:
    """log(n!) less Stirling's approximation of it."""
    xp, s = namespace(n), 1 / (n * n)
    series = (1 / 12 - s * (1 / 360 - s * (1 / 1260 - s * (1 / 1680 - s / 1188)))) / n
    small = xp.take(xp.asarray(STIRLING_ERRORS), xp.reshape(as_integer(xp.minimum(n, 15.0)), (-1,)))
    return xp.where(n > 15, series, xp.reshape(small, n.shape))


class Simulation(Result, Record):
    """An estimator's `bias`, `variance` and mean squared error over its simulated `estimates`."""

    bias: Array
    variance: Array
    mse: Array
    bias_error: Array
    """The Monte Carlo standard error of `bias`."""
    estimates: Array
    note_bits: Array

    shown = ("bias", "bias_error", "variance", "mse")

    def sentences(self) -> list[str]:
        return [
            f"bias = {self.bias:.3g} (± {self.bias_error:.2g}), variance = {self.variance:.3g}, "
            f"mean squared error = {self.mse:.3g}"
        ]


def simulate_estimator(
    estimator: Callable[[Any], Any],
    draw: Callable[[np.random.Generator], Any],
    truth: float,
    *,
    repeats: int = 10_000,
    rng: int = 0,
) -> Simulation:
    """Apply `estimator` to `repeats` samples from `draw`, and judge it against the `truth`.

    >>> result = simulate_estimator(np.var, lambda rng: rng.normal(size=5), truth=1.0)
    >>> round(float(result.bias), 1)
    -0.2
    """
    check_count(repeats, "repeats", 2, MAX_RESAMPLES)
    check_between(truth, "truth", -np.inf, np.inf)
    door, generator = samples.host_door(), np.random.default_rng(rng)
    estimates = [estimator(draw(generator)) for _ in range(repeats)]
    x = samples.vector(door, estimates, "the estimates")
    bias, spread = x.mean() - truth, x.var()
    error = np.sqrt(spread / (repeats - 1))
    return Simulation(bias, spread, bias**2 + spread, error, x, as_integer(0))
