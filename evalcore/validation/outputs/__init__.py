"""Read from a fitted model what a metric needs, with each column under its right class."""
