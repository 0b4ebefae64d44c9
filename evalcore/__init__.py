"""Intervals and tests that hold their level, for evaluating and comparing models."""

from evalcore import losses, metrics
from evalcore.assess.bootstrap import Bootstrap, bootstrap
from evalcore.assess.compare import compare
from evalcore.assess.estimate import estimate
from evalcore.assess.jackknife import Jackknife, jackknife
from evalcore.metrics import Metric
from evalcore.results import Comparison, Estimate, Significance

__all__ = [
    "Bootstrap",
    "Comparison",
    "Estimate",
    "Jackknife",
    "Metric",
    "Significance",
    "bootstrap",
    "compare",
    "estimate",
    "jackknife",
    "losses",
    "metrics",
]
