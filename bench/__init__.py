"""Benchmarks of speed and of validity. Run them from the checkout: python -m bench.speed."""
