"""Fit a learner at each setting on each split, and predict."""
