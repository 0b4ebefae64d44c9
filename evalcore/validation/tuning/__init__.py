"""Expand a grid of settings, and pick one by its cross-validated score."""
