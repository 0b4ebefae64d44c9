"""What a backend supplies beyond the array API (2024.12), and how one is chosen."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Protocol, TypeAlias, TypeVar, dataclass_transform

import numpy as np
from array_api_compat import is_jax_array

Array: TypeAlias = Any
"""An array of any library that follows the array API, which has no static type yet."""

Key: TypeAlias = Any
"""A backend's immutable source of randomness."""

Shape: TypeAlias = tuple[int, ...]
T = TypeVar("T")

_ON_HOST = np.ndarray, np.generic, int, float, type(None)


def static(**options: Any) -> Any:
    """Mark a `Record` field as hashable structure rather than an array leaf."""
    return field(metadata={"static": True}, **options)


@dataclass_transform(frozen_default=True, field_specifiers=(static,))
class Record:
    """A frozen dataclass that backends with pytrees register as one."""

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, eq=False, repr=False)(cls)


class Backend(Protocol):
    """Random draws, segment sums, loops, special functions and compilation. No statistics."""

    xp: Any

    fuses: bool
    """Whether `compile` fuses operations, so that a long loop of small steps is quick."""

    @property
    def floating(self) -> Any:
        """The dtype of all real arithmetic."""

    @property
    def integer(self) -> Any:
        """The dtype of counts and indices."""

    def asarray(self, x: Any) -> Array:
        """`x` as this backend's array."""

    def export(self, result: T) -> T:
        """A result with its leaves as this backend's arrays."""

    def is_traced(self, *values: Any) -> bool:
        """Whether what is computed from `values` cannot be read now."""

    def on_host(self, x: Array) -> bool:
        """Whether NumPy can view `x` without a copy."""

    def compile(self, function: Callable[..., T]) -> Callable[..., T]:
        """`function` of arrays and records, compiled once for each structure."""

    def map(self, function: Callable[[Array], T], count: int, size: int, mesh: Any = None) -> T:
        """Stack `function(i)` for `i < count`, where one call holds about `size` numbers.

        With a `mesh` of devices, each takes a share of the calls.
        """

    def accumulate(
        self, function: Callable[[Array], Array], count: int, size: int, mesh: Any = None
    ) -> Array:
        """Add up what `map` would stack."""

    def vectorize(self, function: Callable[[Array], Array], columns: Array) -> Array:
        """Apply a user's `function` to each column of a matrix, stacking on the last axis."""

    def loop(self, step: Callable[[T], T], count: int, state: T) -> T:
        """Apply `step` to `state`, `count` times."""

    def repeat_while(self, going: Callable[[T], Array], step: Callable[[T], T], state: T) -> T:
        """Apply `step` to `state` for as long as it is `going`."""

    def cond(self, condition: Array, if_true: Callable[[], T], if_false: Callable[[], T]) -> T:
        """Call one of two functions whose results have the same structure."""

    def key(self, rng: Any) -> Key:
        """The key for a user's `rng`."""

    def fold(self, key: Key, index: Array) -> Key:
        """An independent key for each `index`."""

    def integers(self, key: Key, high: Array, shape: Shape) -> Array:
        """Uniform integers in `[0, high)`."""

    def bytes(self, key: Key, shape: Shape) -> Array:
        """Uniform integers of dtype uint8."""

    def permutations(self, key: Key, count: int, n: int) -> Array:
        """`count` rows, each a uniform permutation of `range(n)`."""

    def scramble(self, n: int) -> Array:
        """One fixed permutation of `range(n)` that leaves no trace of the order."""

    def gamma(self, key: Key, concentration: Array | None, shape: Shape) -> Array:
        """Gamma draws of unit scale; exponential ones when `concentration` is None."""

    def poisson(self, key: Key, rate: Array | None, shape: Shape) -> Array:
        """Poisson draws; of rate 1 when `rate` is None."""

    def multinomial(self, key: Key, n: Array, odds: Array, draws: int) -> Array:
        """For integer `n` (s,) and `odds` (s, cells), counts of shape (s, cells, draws)."""

    def bincount(self, ids: Array, count: int) -> Array:
        """How often each integer below `count` occurs in a vector."""

    def segment_sum(self, values: Array, ids: Array, count: int) -> Array:
        """Sum the last axis of `values` into `count` segments."""

    def window(self, x: Array, start: Array, length: int) -> Array:
        """`x[start : start + length]` of a vector."""

    def cumulative_max(self, x: Array) -> Array:
        """Along the last axis."""

    def kth_least(self, x: Array, k: int) -> Array:
        """For each row of integers in `[0, 2^31)`, the `k`-th in order, counting from 1."""

    def put(self, x: Array, rows: Array, values: Array) -> Array:
        """A copy of `x` with `values` in these `rows`, leaving out those past its end."""

    def shard(self, axis_name: Any) -> tuple[Array, int]:
        """This device's index along a mapped axis, and the axis's length."""

    def sum_shards(self, x: Array, axis_name: Any) -> Array:
        """The sum of `x` over the devices along a mapped axis."""

    def sparse_matmul(
        self, values: Array, rows: Array, columns: Array, height: int, dense: Array
    ) -> Array:
        """The product of a matrix in coordinate form and a dense one."""

    def matmul(self, a: Array, b: Array) -> Array:
        """The matrix product, at the full precision of its dtype."""

    def vecdot(self, a: Array, b: Array, axis: int) -> Array:
        """The array API's `vecdot`, at full precision too."""

    def normal_cdf(self, x: Array) -> Array: ...

    def normal_quantile(self, q: Array) -> Array: ...

    def t_cdf(self, df: Array, x: Array) -> Array: ...

    def t_quantile(self, df: Array, q: Array) -> Array: ...

    def beta_cdf(self, a: Array, b: Array, x: Array) -> Array: ...

    def beta_quantile(self, a: Array, b: Array, q: Array) -> Array: ...

    def gamma_tail(self, a: Array, x: Array) -> Array:
        """The probability that a gamma variable of unit scale exceeds `x`."""

    def gamma_quantile(self, a: Array, q: Array) -> Array: ...


@cache
def load(name: str, *namespace: Any) -> Backend:
    """The backend registered as `name` in the entry point group "evalcore.backends"."""
    from importlib.metadata import entry_points  # slow to import, and needed once

    registered = entry_points(group="evalcore.backends")
    if name not in registered.names:
        raise ValueError(f"backend must be one of {sorted(registered.names)}, got {name!r}")
    backend: Backend = registered[name].load()(*namespace)
    return backend


def backend_of(*values: Any) -> Backend:
    """JAX if any value is a JAX array. Otherwise NumPy, which also serves other host arrays."""
    chosen = load("numpy")
    for value in values:
        if isinstance(value, _ON_HOST):
            continue
        if is_jax_array(value):
            return load("jax")
        if hasattr(value, "__array_namespace__"):
            chosen = load("numpy", value.__array_namespace__())
    return chosen
