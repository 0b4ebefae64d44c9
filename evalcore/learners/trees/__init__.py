"""Entropy trees, and the rules that they turn into."""
