"""Intervals in closed form, as functions of counts or moments. They broadcast and trace."""

from evalcore.intervals.of_counts import agresti_coull, clopper_pearson, jeffreys, normal, wilson
from evalcore.intervals.of_moments import delong, empirical_bernstein, hoeffding, t

__all__ = [
    "agresti_coull",
    "clopper_pearson",
    "delong",
    "empirical_bernstein",
    "hoeffding",
    "jeffreys",
    "normal",
    "t",
    "wilson",
]
