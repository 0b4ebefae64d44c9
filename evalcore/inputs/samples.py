"""Plain vectors and count tables, as the tests take them."""

from typing import Any

from evalcore.backend import Array
from evalcore.inputs.door import Door, check_shapes


def vector(door: Door, value: Any, name: str, least: int = 1, infinite: bool = False) -> Array:
    x = door.array(value, name)
    if x.ndim != 1 or x.shape[0] < least:
        raise ValueError(f"{name} must be a vector of {least} or more values, got shape {x.shape}")
    return door.numbers(x, name, infinite=infinite)


def pairs(door: Door, a: Any, b: Any, least: int = 1) -> tuple[Array, Array]:
    """Two vectors of one length. Without `b`, `a` holds the differences."""
    a = vector(door, a, "a", least)
    b = door.xp.zeros_like(a) if b is None else vector(door, b, "b", least)
    check_shapes({"a": a, "b": b})
    return a, b


def differences(door: Door, a: Any, b: Any, least: int = 1) -> tuple[Array, Array]:
    """a − b, in which what is only rounding is zero, and how large each one's rounding may be."""
    xp, (a, b) = door.xp, pairs(door, a, b, least)
    rounding = 2 * door.epsilon * xp.maximum(xp.abs(a), xp.abs(b))
    return xp.where(xp.abs(a - b) <= rounding, 0.0, a - b), rounding


def counts(door: Door, value: Any, name: str) -> Array:
    x = door.numbers(door.array(value, name), name)
    door.require((x >= 0) & (x == door.xp.round(x)), f"{name} must hold counts from 0 up", x)
    return x


def outcomes(door: Door, x: Array, name: str) -> Array:
    door.require((x == 0) | (x == 1), f"{name} must be 0/1 or Boolean: right or wrong", x)
    return x


def host_door() -> Door:
    """For what runs on SciPy, and so takes JAX arrays only outside `jit`."""
    return Door(backend="numpy")
