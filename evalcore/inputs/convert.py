"""Lists, data frame columns and tensors as NumPy arrays of numbers or text."""

from contextlib import suppress
from numbers import Real
from typing import Any

import numpy as np
from array_api_compat import is_torch_array

from evalcore.backend import Array


def to_numpy(value: Any, name: str) -> Array:
    if isinstance(value, np.ma.MaskedArray):
        raise TypeError(f"{name} is a masked array; pass its .data, and mask=~its .mask")
    if is_torch_array(value):
        value = value.detach().double() if value.is_floating_point() else value
    if hasattr(value, "factorize") and value.dtype.kind == "O":  # pandas: convert each text once
        with suppress(TypeError):
            codes, texts = value.factorize()
            if codes.min(initial=0) >= 0 and set(map(type, texts.tolist())) == {str}:
                return np.array(texts.tolist()).take(codes)
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise ValueError(
            f"{name} has rows of different lengths; pad them and pass mask="
        ) from error
    if array.ndim == 0 and array.dtype.kind in "OUS":
        raise TypeError(f"{name} must be an array or a list, got {type(value).__name__}")
    if array.dtype.kind == "U" and isinstance(value, list | tuple):
        array = np.asarray(value, dtype=object)  # NumPy would spell a NaN among text as "nan"
    if array.dtype.kind in "OT":
        return _from_objects(array, name)
    if array.dtype.kind == "S":
        return np.strings.decode(array)
    if array.dtype.kind == "V" and array.dtype.names is None:  # bfloat16 and its kin
        return array.astype(np.float32)
    if array.dtype.kind not in "biufU":
        raise TypeError(f"{name} must hold real numbers or text, got dtype {array.dtype}")
    return array


def _from_objects(array: Array, name: str) -> Array:
    items = array.ravel().tolist()
    kinds = set(map(type, items))
    expected: Any = str if any(issubclass(kind, str) for kind in kinds) else Real | np.bool_
    if all(issubclass(kind, expected) for kind in kinds):
        return np.asarray(items).reshape(array.shape)
    at, item = next((i, item) for i, item in enumerate(items) if not isinstance(item, expected))
    row = np.unravel_index(at, array.shape)[0]
    among = "text" if expected is str else "numbers"
    raise ValueError(f"{name} has {item!r} among {among} at row {row}; fill it in or drop the row")
