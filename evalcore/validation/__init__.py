"""Judging learning algorithms, where the rest of evalcore judges their predictions."""
