"""The engine. A bootstrap draw, a jackknife deletion and a swap are all vectors of weights."""
