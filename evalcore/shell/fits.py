"""Where a learner's fits run: on which backend, whether they are traced, and how many at a time."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import FunctionType
from typing import ParamSpec, TypeGuard, TypeVar, cast

import numpy as np
from array_api_compat import is_jax_array

from evalcore.backend import Backend, backend_of, load, runtime
from evalcore.base.arrays import is_real, is_text
from evalcore.base.types import Array, BackendName, HostArray, Key, Mesh, Seed
from evalcore.shell.checks import nan_unless
from evalcore.shell.convert import to_numpy
from evalcore.shell.facts import assume, in_program
from evalcore.shell.placement import Placement, backend_name, on_host
from evalcore.shell.programs import Packed, attempt, pack
from evalcore.shell.shortcuts import is_readable, surely

T = TypeVar("T")
P = ParamSpec("P")

MOST_FITTED_VALUES = 2**21
"""How many fitted values a block of linear fits may have in memory."""

FEWEST_IN_BLOCK = 10
"""The fewest fits that make a pass over the rows worth its while, where the rows come in chunks."""


@dataclass(frozen=True)
class FitPlacement:
    """The decisions for one call's fits."""

    backend: Backend
    """Where logistic fits are solved."""
    mesh: Mesh | None
    on_device: bool = False
    """Whether the whole call is one program. If not, the host splits and scores."""
    has_no_host: bool = False
    """Whether the call is under a transformation, so that nothing can be read."""

    @property
    def data(self) -> Placement:
        """Where the rows are checked, split and scored."""
        return Placement(self.backend, self.backend, traced=True) if self.on_device else on_host()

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

    def program(self, function: Callable[[T], Packed], job: T) -> Packed | None:
        """`function(job)` as one program. An eager one gives None if any of its results is NaN."""
        return attempt(_without_facts, function, job)


def _without_facts(function: Callable[[T], Packed], job: T) -> Packed:
    """Compiled on its own, `function` sees nothing but tracers, also under a bare `grad`.

    Nor does it learn the sizes of its predictions, by which another penalty would compile again.
    """
    results = load("jax").compile(function)(job)
    if in_program():
        xp = load("jax").xp
        assume(~xp.stack([xp.any(xp.isnan(x)) for x in results.arrays if is_real(x)]))
    return results


def place_fits(
    features: Sequence[object],
    others: Sequence[object],
    backend: str | None,
    mesh: Mesh | None,
    needs_jax: bool,
) -> FitPlacement:
    """Decide where a call's fits run: as the user says, or else where the data or the key is.

    Args:
        features: The arrays of `x`. If one is on a device, the call stays there.
        others: The targets, the key, the settings and so on, any of which may be traced.
        needs_jax: Whether a learner is JAX's own, and so is traced inside `jit` on any data.
    """
    name = backend_name(backend, mesh)
    given = (*features, *others)
    owner = backend_of(*given)
    chosen = owner if name is None else load(name)
    if needs_jax and name is None and load("jax").is_traced():
        chosen = load("jax")
    is_traced = chosen.is_traced(*given)
    if not is_traced and owner.is_traced(*given):
        raise TypeError(f"backend={name!r} cannot run inside a JAX transformation")
    stays = chosen is owner and any(map(is_on_device, features))
    return FitPlacement(chosen, mesh, on_device=is_traced or stays, has_no_host=is_traced)


def is_on_device(x: object) -> TypeGuard[Array]:
    """Whether `x` is a JAX array that NumPy cannot view: traced, on a card, or sharded."""
    if not is_jax_array(x):
        return False
    return not is_readable(x) or runtime().is_spread(x) or not load("jax").on_host(x)


def for_tracing() -> Placement:
    """Where traced fits and their data are."""
    return Placement(load("jax"), load("jax"))


def to_device(value: object, name: str) -> Array:
    """A user's array for a traced fit. Integers that would wrap around there are refused."""
    if is_jax_array(value):
        return cast(Array, value)
    array = to_numpy(value, name)
    if array.dtype.kind not in "iu":
        return array
    return for_tracing().array(array, name) if not runtime().holds_exactly(array) else array


def from_device(x: T) -> T | HostArray:
    """A JAX array as a NumPy one, and any other container as it is."""
    return runtime().read(cast(Array, x)) if is_jax_array(x) else x


def output_array(values: object, name: str) -> Array:
    """What a model returned: as it is if that is traced, and else as a NumPy array."""
    return values if is_traced_array(values) else to_numpy(values, name)


def is_traced_array(x: object) -> TypeGuard[Array]:
    """Whether `x` has a dtype and a shape, but no values that could be read."""
    return bool(is_jax_array(x)) and not is_readable(x)


def key_of(rng: Seed) -> Key | None:
    """The JAX key that `rng` is, if it is a JAX array."""
    return load("jax").random.key(rng) if is_jax_array(rng) else None


def seed_array(rng: Seed) -> Array:
    """`rng` as an argument of a program, so that another value compiles nothing."""
    return runtime().seed(rng)


def host_seed(rng: Seed) -> object:
    """An integer drawn from a JAX key, or 0 if that is traced. Any other `rng` stays as it is."""
    if not is_jax_array(rng):
        return rng
    if not is_readable(rng):
        return 0
    random = load("jax").random
    return int(from_device(random.integers(random.key(rng), 2**31, ())))


def known_classes(placement: Placement, y: Array) -> Array | None:
    """The distinct labels in sorted order, or None under `jit`, where they have to be declared."""
    return None if placement.traced else placement.xp.sort(placement.xp.unique_values(y))


def most_fits_in_block(like: Array, fitted_values: int) -> int:
    """How many linear fits, each with so many `fitted_values`, to solve side by side."""
    most = MOST_FITTED_VALUES // fitted_values
    # NumPy takes the rows in chunks. A fused program has them all in memory.
    return most if backend_of(like).fuses else max(most, FEWEST_IN_BLOCK)


def can_leave_program(model: object) -> bool:
    """Whether a model is a pytree with no tracer hidden in an object or a closure."""

    def is_constant(leaf: object) -> bool:
        if isinstance(leaf, int | float | str | np.ndarray | np.generic | None):
            return True
        library = str(getattr(leaf, "__module__", "")).partition(".")[0]
        is_plain = isinstance(leaf, FunctionType) and not (leaf.__closure__ or leaf.__defaults__)
        return is_plain or library in ("jax", "equinox")

    return all(map(is_constant, pack(model).skeleton.leaves))


def nan_in_model_unless(valid: Array, model: T) -> T:
    """A pytree, with NaN for all of its real numbers unless it is `valid`."""
    if surely(valid):
        return model
    parts = pack(model)
    masked: T = parts.unpack([nan_unless([valid], x) if is_real(x) else x for x in parts.arrays])
    return masked


def packed(tree: object) -> Packed:
    """`tree` for a program to return. NumPy's arrays cannot be static, since they have no hash."""
    return pack(tree, lambda x: is_jax_array(x) or (isinstance(x, np.ndarray) and not is_text(x)))


def kept_through_jit(tree: T) -> T | Packed:
    """`tree`, in a form that `jit` can return although not all of its leaves are arrays."""
    return packed(tree) if has_jax() and runtime().is_transformed() else tree


def has_jax() -> bool:
    """Whether the program has imported JAX, without which nothing is a pytree of its own kind."""
    return "jax" in sys.modules
