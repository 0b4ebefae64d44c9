"""Intervals and tests that hold their level, for evaluating and comparing models."""

from evalcore import distributions, exact, intervals, losses, metrics, planning, significance
from evalcore.assess.bootstrap import Bootstrap, bootstrap
from evalcore.assess.compare import compare
from evalcore.assess.estimate import estimate
from evalcore.assess.independent import compare_independent
from evalcore.assess.jackknife import Jackknife, jackknife
from evalcore.assess.leaderboard import leaderboard, rank_across
from evalcore.metrics import Metric
from evalcore.results import Comparison, Estimate, Interval, Leaderboard, Ranking, Significance

__all__ = [
    "Bootstrap",
    "Comparison",
    "Estimate",
    "Interval",
    "Jackknife",
    "Leaderboard",
    "Metric",
    "Ranking",
    "Significance",
    "bootstrap",
    "compare",
    "compare_independent",
    "distributions",
    "estimate",
    "exact",
    "intervals",
    "jackknife",
    "leaderboard",
    "losses",
    "metrics",
    "planning",
    "rank_across",
    "significance",
]
