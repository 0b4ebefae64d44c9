"""Results: frozen pytrees that print as a sentence and convert to plain data."""

from evalcore.results.comparison import Comparison, LearnerComparison, Margin
from evalcore.results.estimate import Estimate, Interval, Significance, significance
from evalcore.results.leaderboard import Leaderboard, Ranking

__all__ = [
    "Comparison",
    "Estimate",
    "Interval",
    "Leaderboard",
    "LearnerComparison",
    "Margin",
    "Ranking",
    "Significance",
    "significance",
]
