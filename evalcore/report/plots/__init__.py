"""Figures. Each function draws on the axes `ax`, or on new ones, and returns them."""

from evalcore.base.extras import needs_extra

with needs_extra("plot"):
    from evalcore.report.plots.curves import curve, precision_recall, roc
    from evalcore.report.plots.forest import differences, intervals
    from evalcore.report.plots.ranks import critical_difference
    from evalcore.report.plots.replicates import bootstrap

__all__ = [
    "bootstrap",
    "critical_difference",
    "curve",
    "differences",
    "intervals",
    "precision_recall",
    "roc",
]
