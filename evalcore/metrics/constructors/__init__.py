"""The public functions that make the built-in metrics from their options."""
