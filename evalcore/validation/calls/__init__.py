"""The public functions for learners, and their results."""
