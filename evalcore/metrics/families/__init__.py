"""The pure functions that make up each family of built-in metrics."""
