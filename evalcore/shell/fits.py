"""Where a learner's fits run: on which backend, whether they are traced, and how many at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ParamSpec, TypeGuard, TypeVar

import numpy as np
from array_api_compat import is_jax_array

from evalcore.backend import Backend, backend_of, load
from evalcore.base.types import Array, BackendName, HostArray, Mesh, Seed
from evalcore.shell.placement import Placement, backend_name

T = TypeVar("T")
P = ParamSpec("P")

MOST_FITTED_VALUES = 2**21
"""How many fitted values a block of linear fits may have in memory."""

FEWEST_IN_BLOCK = 10
"""The fewest fits that make a pass over the rows worth its while, where the rows come in chunks."""


@dataclass(frozen=True)
class FitPlacement:
    """The decisions for one call's fits. Their data is always prepared and scored on the host."""

    backend: Backend
    """Where the built-in linear learners are solved."""
    mesh: Mesh | None

    @property
    def inferred_backend(self) -> BackendName | None:
        """The `backend=` that would place later fits in the same way, whatever their data."""
        return None if self.backend is load("numpy") else "jax"

    def compile(self, function: Callable[P, T]) -> Callable[P, T]:
        """`function`, as one program on `backend`."""
        return self.backend.compile(function)

    def traces(self, learner: object) -> bool:
        """Whether a learner's `fit` is traced on JAX, and not called on the host."""
        if getattr(learner, "on_host", False):
            return False
        return "jax" in (getattr(learner, "backend", None), self.inferred_backend)


def place_fits(
    x: object, y: object, rng: Seed, backend: str | None, mesh: Mesh | None
) -> FitPlacement:
    """Decide where a call's fits run: as the user says, or else where the data or the key is."""
    name = backend_name(backend, mesh)
    chosen = backend_of(x, y, rng) if name is None else load(name)
    if backend_of(x, y).is_traced(x, y):
        raise TypeError("this compiles its own fits, so call it outside jit")
    return FitPlacement(chosen, mesh)


def for_tracing() -> Placement:
    """Where traced fits and their data are."""
    return Placement(load("jax"), load("jax"))


def to_device(values: HostArray, name: str) -> Array:
    """`values` for a traced fit. Integers that would wrap around on the device are refused."""
    if values.dtype.kind in "iu":
        return for_tracing().array(values, name)
    return for_tracing().xp.asarray(values)


def from_device(x: object) -> object:
    """A JAX array as a NumPy one, and any other container as it is."""
    return np.asarray(x) if is_jax_array(x) else x


def has_only_a_dtype(x: object) -> TypeGuard[Array]:
    """Whether a model's output may come from a traced fit, so that its values must not be read."""
    return bool(is_jax_array(x))


def host_seed(rng: Seed) -> object:
    """An integer drawn from a JAX key. Any other `rng` is left for the caller to check."""
    if backend_of(rng) is load("numpy"):
        return rng
    random = load("jax").random
    return int(random.integers(random.key(rng), 2**31, ()))


def known_classes(placement: Placement, y: Array) -> Array | None:
    """The distinct labels in sorted order, or None under `jit`, where they have to be declared."""
    return None if placement.traced else placement.xp.sort(placement.xp.unique_values(y))


def most_fits_in_block(like: Array, fitted_values: int) -> int:
    """How many linear fits, each with so many `fitted_values`, to solve side by side."""
    most = MOST_FITTED_VALUES // fitted_values
    # NumPy takes the rows in chunks. A fused program has them all in memory.
    return most if backend_of(like).fuses else max(most, FEWEST_IN_BLOCK)
