"""Statistical formulas on arrays: moments, limits of intervals, and p-values."""
