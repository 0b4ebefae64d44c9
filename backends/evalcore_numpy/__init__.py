"""evalcore's NumPy backend: float64 on the host, with SciPy's special functions."""

from evalcore_numpy.backend import NumpyBackend

__all__ = ["NumpyBackend"]
