"""Turns results into JSON, through their public fields."""

import hashlib
from collections.abc import Mapping

import jax
import numpy as np

MOST_VALUES = 64
EXTRA_FIELDS = ("replicates", "predictions", "scores", "labels", "ranks", "best_set")


def digest(array):
    return hashlib.sha256(repr(array.tolist()).encode()).hexdigest()[:16]


def summary(flat):
    """A few values of a long array, and moments of which one depends on their order."""
    if flat.dtype.kind != "f":
        return {"first": flat[:8].tolist(), "digest": digest(flat)}
    finite = np.isfinite(flat)
    values = np.where(finite, flat, 0).astype(np.float64)
    signs = np.random.default_rng(0).choice([-1.0, 1.0], flat.size)
    with np.errstate(all="ignore"):
        signed = signs @ (values - values.mean()) / np.sqrt(flat.size)
        moments = [values.min(), values.max(), values.mean(), values.std(), signed]
    return {
        "data": [*flat[:6].tolist(), *flat[-2:].tolist(), *map(float, moments)],
        "not_finite": digest(np.stack([np.flatnonzero(~finite), flat[~finite]])),
    }


def encode_array(value):
    library = "jax" if isinstance(value, jax.Array) else "numpy"
    array = np.asarray(value)
    found = {"array": f"{library} {array.dtype} {array.shape}"}
    if np.ma.isMaskedArray(value):
        found["masked"] = digest(np.ma.getmaskarray(value))
        array = value.compressed()
    flat = array.ravel()
    return found | ({"data": flat.tolist()} if flat.size <= MOST_VALUES else summary(flat))


def encode_result(result, outermost):
    plain = result.to_dict()
    names = [*plain, *(name for name in EXTRA_FIELDS if name not in plain)]
    found = {k: encode(getattr(result, k), False) for k in names if hasattr(result, k)}
    if outermost:
        found["to_dict"] = encode(plain)
        found["text"] = str(result)
    return found


def encode(value, outermost=True):
    if isinstance(value, np.ndarray | np.generic | jax.Array):
        return encode_array(value)
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, Mapping):
        return {str(key): encode(item, outermost) for key, item in value.items()}
    if hasattr(value, "to_dict"):
        return encode_result(value, outermost)
    if isinstance(value, list | tuple):
        return [encode(item, outermost) for item in value]
    return str(value)
