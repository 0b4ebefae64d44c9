"""Results for a perplexity, from those for its logarithm, which is a mean."""

from dataclasses import replace

import numpy as np

import evalcore as ec
from evalcore.backend import Array


def _exp(x: Array) -> Array:
    return np.exp(np.minimum(np.asarray(x, float), 700.0))


def of_estimate(log: ec.Estimate, name: str) -> ec.Estimate:
    value = _exp(log.value)
    return replace(
        log,
        name=name,
        value=value,
        low=_exp(log.low),
        high=_exp(log.high),
        std_error=value * np.asarray(log.std_error),
    )


def _difference_limits(log: ec.Comparison) -> tuple[Array, Array]:
    """The range of A − B = B (A / B − 1) over the ellipse that has the limits of log B and of
    log (A / B), and their correlation. It excludes zero just when the logarithms' difference does.
    """
    a, b, gap = log.a, log.b, log.difference
    covariance = (a.std_error**2 - b.std_error**2 - gap.std_error**2) / 2
    scale = float(b.std_error * gap.std_error)
    phase = np.arccos(np.clip(float(covariance) / scale, -1, 1)) if scale else np.pi / 2
    angles = np.linspace(0, 2 * np.pi, 721)

    def along(x: ec.Estimate, cosines: Array) -> Array:
        half_widths = np.where(cosines > 0, x.high - x.value, x.value - x.low)
        return float(x.value) + cosines * half_widths

    ratios = _exp(along(gap, np.cos(angles)))
    differences = _exp(along(b, np.cos(angles - phase))) * (ratios - 1)
    return differences.min(), differences.max()


def of_comparison(log: ec.Comparison, name: str, margin: float | None) -> ec.Comparison:
    """The test and the verdict stay those of the logarithms."""
    a = of_estimate(log.a, name)
    b = of_estimate(log.b, name)
    low, high = _difference_limits(log)
    variance = (a.value - b.value) * (a.value * log.a.std_error**2 - b.value * log.b.std_error**2)
    variance += a.value * b.value * log.difference.std_error**2
    difference = replace(
        log.difference,
        name=name,
        value=a.value - b.value,
        low=low,
        high=high,
        std_error=np.sqrt(np.maximum(variance, 0)),
    )
    within = replace(log.margin, size=margin) if log.margin and margin else None
    return replace(log, a=a, b=b, difference=difference, margin=within)


def log_margin(margin: float, log_b: ec.Estimate) -> float:
    """A margin for the logarithms that keeps A − B within `margin`, wherever in its limits B is."""
    return float(np.log1p(margin / _exp(log_b.high)))
