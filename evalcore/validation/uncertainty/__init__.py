"""Intervals and tests for scores whose splits have training rows in common."""
