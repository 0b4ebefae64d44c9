"""From fits to out-of-fold predictions, and from those to scores."""
