"""Checks and encoding at the door: users' arrays, labels, and the four design keywords."""
