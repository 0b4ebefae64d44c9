"""Results: frozen pytrees that print as a sentence and convert to plain data."""

from evalcore.results.comparison import Comparison, Margin
from evalcore.results.estimate import Estimate, Significance

__all__ = ["Comparison", "Estimate", "Margin", "Significance"]
