"""Plain vectors and count tables, as the tests take them."""

from typing import Any

from evalcore.arrays import is_text
from evalcore.backend import Array
from evalcore.chunks import chunked
from evalcore.inputs.alignment import check_alignment
from evalcore.inputs.door import Door, check_shapes


def vector(door: Door, value: Any, name: str, least: int = 1, infinite: bool = False) -> Array:
    x = door.array(value, name)
    if x.ndim != 1 or x.shape[0] < least:
        raise ValueError(f"{name} must be a vector of {least} or more values, got shape {x.shape}")
    return door.numbers(x, name, infinite=infinite)


def pairs(door: Door, a: Any, b: Any, least: int = 1) -> tuple[Array, Array]:
    """Two vectors of one length. Without `b`, `a` holds the differences."""
    check_alignment({"a": a, "b": b})
    a = vector(door, a, "a", least)
    b = door.xp.zeros_like(a) if b is None else vector(door, b, "b", least)
    check_shapes({"a": a, "b": b})
    return a, b


def differences(door: Door, a: Any, b: Any, least: int = 1) -> tuple[Array, Array]:
    """a − b, in which what is only rounding is zero, and how large each one's rounding may be."""
    xp = door.xp

    def subtract(a: Array, b: Array) -> tuple[Array, Array]:
        gaps, rounding = a - b, 2 * door.epsilon * xp.maximum(xp.abs(a), xp.abs(b))
        return xp.where(xp.abs(gaps) <= rounding, 0.0, gaps), rounding

    gaps, rounding = chunked(subtract, *pairs(door, a, b, least))
    return gaps, rounding


def counts(door: Door, value: Any, name: str) -> Array:
    x = door.numbers(door.array(value, name), name)
    door.require((x >= 0) & (x == door.xp.round(x)), f"{name} must hold counts from 0 up", x)
    return x


def outcomes(door: Door, value: Any, name: str) -> Array:
    """Right or wrong, as Booleans."""
    x = door.array(value, name)
    if not is_text(x) and door.xp.isdtype(x.dtype, "bool"):
        return x
    x = door.numbers(x, name)
    door.require((x == 0) | (x == 1), f"{name} must be 0/1 or Boolean: right or wrong", x)
    return x == 1


def host_door() -> Door:
    """For what runs on SciPy, and so takes JAX arrays only outside `jit`."""
    return Door(backend="numpy")
