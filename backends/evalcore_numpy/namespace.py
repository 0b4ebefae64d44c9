"""NumPy's namespace, with the dozen commonest functions stripped of their Python wrappers.

A public call makes hundreds of array operations. On small data, the wrappers' checks for other
array types cost more than the arithmetic.
"""

from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from evalcore.backend import Array, Shape

sum = partial(np.add.reduce, axis=None)
max = partial(np.maximum.reduce, axis=None)
min = partial(np.minimum.reduce, axis=None)
all = partial(np.logical_and.reduce, axis=None)
any = partial(np.logical_or.reduce, axis=None)
isdtype = cache(np.isdtype)


def astype(x: Array, dtype: Any, copy: bool = True) -> Array:
    return x.astype(dtype, copy=copy)


def count_nonzero(x: Array, **options: Any) -> Array:
    return np.asarray(np.count_nonzero(x, **options))[()]  # before NumPy 2.3 it may be an int


def reshape(x: Array, shape: Shape) -> Array:
    return np.asarray(x).reshape(shape)


def take(x: Array, indices: Array, axis: int | None = None) -> Array:
    return x.take(indices, axis)


def stack(arrays: Sequence[Array], axis: int = 0) -> Array:
    return np.stack(arrays, axis) if axis else np.array(arrays)


def unstack(x: Array, axis: int = 0) -> tuple[Array, ...]:
    return np.unstack(x, axis=axis) if axis else tuple(x)


def broadcast_to(x: Array, shape: Shape) -> Array:
    return x if getattr(x, "shape", None) == shape else np.broadcast_to(x, shape)


def __getattr__(name: str) -> Any:
    return globals().setdefault(name, getattr(np, name))
