from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.special import ndtr, ndtri

from evalcore.backend import Array, Key, Shape
from evalcore_jax import loops, random, special

T = TypeVar("T")

FLOAT_LANES = 256

_compile = cache(jax.jit)
_probe = jax.jit(lambda: 0)  # returns a tracer exactly while a program is being staged
_key = jax.jit(jax.random.key)
_identity = jax.jit(lambda tree: tree)  # moves many small arrays quicker than `device_put`


class JaxBackend:
    """Computes in JAX's default precision and changes no global setting."""

    xp: Any = jnp
    fuses = True

    @property
    def floating(self) -> Any:
        return jax.dtypes.canonicalize_dtype(np.float64)

    @property
    def integer(self) -> Any:
        return jax.dtypes.canonicalize_dtype(np.int64)

    def asarray(self, x: Any) -> Array:
        return jnp.asarray(x)

    def export(self, result: T) -> T:
        return cast(T, _identity(result))

    def is_traced(self, *values: Any) -> bool:
        return any(isinstance(value, jax.core.Tracer) for value in (*values, _probe()))

    def on_host(self, x: Array) -> bool:
        return all(device.platform == "cpu" for device in x.devices())

    def compile(self, function: Callable[..., T]) -> Callable[..., T]:
        return cast(Callable[..., T], _compile(function))

    map = staticmethod(loops.batched_map)
    accumulate = staticmethod(loops.accumulate)

    def vectorize(self, function: Callable[[Array], Array], columns: Array) -> Array:
        try:
            return jax.vmap(lambda x: jnp.asarray(function(x), float), 1, -1)(columns)
        except (jax.errors.JAXTypeError, jax.errors.JAXIndexError) as error:
            raise TypeError(
                "JAX cannot trace the metric's function: write it with jax.numpy, or pass "
                'backend="numpy"'
            ) from error

    def loop(self, step: Callable[[T], T], count: int, state: T) -> T:
        if self.is_traced(*jax.tree.leaves(state)):
            return cast(T, jax.lax.fori_loop(0, count, lambda _, value: step(value), state))
        for _ in range(count):  # eagerly, JAX's own loop would compile `step` at every call
            state = step(state)
        return state

    def repeat_while(self, going: Callable[[T], Array], step: Callable[[T], T], state: T) -> T:
        while not self.is_traced(condition := going(state)):
            if not condition:
                return state
            state = step(state)
        return jax.lax.while_loop(going, step, state)

    def cond(self, condition: Array, if_true: Callable[[], T], if_false: Callable[[], T]) -> T:
        if isinstance(condition, jax.core.Tracer):
            return cast(T, jax.lax.cond(condition, if_true, if_false))
        return if_true() if condition else if_false()

    def key(self, rng: Any) -> Key:
        if isinstance(rng, int | np.integer) and rng >= 0:
            if rng < 2**31:
                return _key(rng)
            return _key(np.random.SeedSequence(int(rng)).generate_state(1)[0])
        if isinstance(rng, jax.Array):
            if jnp.issubdtype(rng.dtype, jax.dtypes.prng_key) and rng.shape == ():
                return rng
            if jnp.issubdtype(rng.dtype, jnp.integer) and rng.shape in ((), (2,)):
                return jax.random.wrap_key_data(rng) if rng.shape else _key(rng)
        raise TypeError(f"rng must be an integer from 0 up, or one JAX key; got {rng!r}")

    def fold(self, key: Key, index: Array) -> Key:
        return jax.random.fold_in(key, index)

    def permutations(self, key: Key, count: int, n: int) -> Array:
        rows = jnp.broadcast_to(jnp.arange(n), (count, n))
        return jax.random.permutation(key, rows, axis=1, independent=True)

    def gamma(self, key: Key, concentration: Array | None, shape: Shape) -> Array:
        if concentration is None:
            return jax.random.exponential(key, shape)
        draws = jax.random.gamma(key, jnp.maximum(concentration, 1e-3), shape)
        return jnp.where(concentration > 0, draws, 0)

    def bincount(self, ids: Array, count: int) -> Array:
        return jnp.zeros(count, int).at[ids].add(1, wrap_negative_indices=False)

    def segment_sum(self, values: Array, ids: Array, count: int) -> Array:
        # One float32 running total stalls at 2^24 addends, so long segments use several.
        n = ids.shape[0]
        lanes = max(1, min(n // (8 * count), n // FLOAT_LANES))
        sums = jnp.zeros((*values.shape[:-1], count * lanes), values.dtype)
        sums = sums.at[..., ids * lanes + jnp.arange(n) % lanes].add(values)
        return sums.reshape(*values.shape[:-1], count, lanes).sum(axis=-1)

    def window(self, x: Array, start: Array, length: int) -> Array:
        return jax.lax.dynamic_slice(x, (start,), (length,), allow_negative_indices=False)

    def cumulative_max(self, x: Array) -> Array:
        return jax.lax.cummax(x, axis=x.ndim - 1)

    def kth_least(self, x: Array, k: int) -> Array:
        # Bit by bit from the top, which is many times quicker than XLA's sort.
        def settle(place: Array, known: Array) -> Array:
            trial = known | (1 << (30 - place))
            return jnp.where(jnp.sum(x < trial[:, None], axis=1) < k, trial, known)

        return jax.lax.fori_loop(0, 31, settle, jnp.zeros_like(x[:, 0]))

    def put(self, x: Array, rows: Array, values: Array) -> Array:
        return x.at[rows].set(values, mode="drop")

    def shard(self, axis_name: Any) -> tuple[Array, int]:
        return jax.lax.axis_index(axis_name), jax.lax.axis_size(axis_name)

    def sum_shards(self, x: Array, axis_name: Any) -> Array:
        return jax.lax.psum(x, axis_name)

    def sparse_matmul(
        self, values: Array, rows: Array, columns: Array, height: int, dense: Array
    ) -> Array:
        products = values[:, None] * dense.at[columns].get(mode="promise_in_bounds")
        return jax.ops.segment_sum(products, rows, height, mode="promise_in_bounds")

    def matmul(self, a: Array, b: Array) -> Array:
        return jnp.matmul(a, b, precision="highest")

    def vecdot(self, a: Array, b: Array, axis: int) -> Array:
        return jnp.vecdot(a, b, axis=axis, precision="highest")

    integers = staticmethod(random.integers)
    bytes = staticmethod(random.uniform_bytes)
    scramble = staticmethod(random.scramble)
    poisson = staticmethod(random.poisson)
    multinomial = staticmethod(random.multinomial)
    normal_cdf = staticmethod(ndtr)
    normal_quantile = staticmethod(ndtri)
    t_cdf = staticmethod(special.t_cdf)
    t_quantile = staticmethod(special.t_quantile)
    beta_cdf = staticmethod(special.beta_cdf)
    beta_quantile = staticmethod(special.beta_quantile)
    gamma_tail = staticmethod(special.gamma_tail)
    gamma_quantile = staticmethod(special.gamma_quantile)
