from collections.abc import Callable
from dataclasses import fields, replace
from math import prod
from typing import Any, TypeVar, cast

import numpy as np
from scipy import special

from evalcore.backend import Array, Key, Record, Shape
from evalcore_numpy import namespace, threads

T = TypeVar("T")

SCRAMBLE_SEED = 0x5C2A_3B1E  # unlike the small seeds with which users shuffle their own data

POISSON_STEPS = special.pdtr(np.arange(17), 1.0)
_EDGES = np.searchsorted(POISSON_STEPS, np.arange(257) / 256)
POISSON_BY_BYTE = np.where(_EDGES[:-1] == _EDGES[1:], _EDGES[1:], -1).astype(np.int8)


def _generator(key: Key) -> np.random.Generator:
    seed, *path = key
    return np.random.Generator(np.random.SFC64(np.random.SeedSequence(seed, spawn_key=path)))


def _elementwise(function: Callable[..., Any]) -> Callable[..., Array]:
    def method(self: "NumpyBackend", *arguments: Array) -> Array:
        return self.asarray(function(*map(np.asarray, arguments)))

    return method


class NumpyBackend:
    """Serves NumPy, and any array API namespace `xp` whose arrays NumPy can view."""

    fuses = False

    def __init__(self, xp: Any = namespace) -> None:
        self.xp = xp
        self.floating = xp.float64
        self.integer = xp.int64
        # glibc hands freed blocks back to the kernel until it has seen a larger one freed
        # (mallopt(3), M_MMAP_THRESHOLD). Without this, page faults take half of a loop's time.
        np.empty(30 * 2**20, np.uint8)

    def asarray(self, x: Any) -> Array:
        return self.xp.asarray(np.asarray(x))

    def export(self, result: T) -> T:
        if result is None:
            return result
        if not isinstance(result, Record):
            array = self.asarray(result)
            return cast(T, array if array.ndim else array[()])
        record: Any = result
        leaves = [field.name for field in fields(record) if not field.metadata.get("static")]
        return cast(T, replace(record, **{k: self.export(getattr(record, k)) for k in leaves}))

    def is_traced(self, *values: Any) -> bool:
        return False

    def on_host(self, x: Array) -> bool:
        return self.xp is namespace

    def compile(self, function: Callable[..., T]) -> Callable[..., T]:
        return function

    def map(self, function: Callable[[Array], T], count: int, size: int, mesh: Any = None) -> T:
        return cast(T, self.xp.stack(list(threads.each(function, count))))

    def accumulate(
        self, function: Callable[[Array], Array], count: int, size: int, mesh: Any = None
    ) -> Array:
        return sum(threads.each(function, count))

    def vectorize(self, function: Callable[[Array], Array], columns: Array) -> Array:
        arguments = np.ascontiguousarray(np.asarray(columns).T)
        threads.state.user_calls += 1
        # A resample on which the function divides by zero is counted as undefined.
        with np.errstate(divide="ignore", invalid="ignore"):
            values = [np.asarray(function(self.xp.asarray(row))) for row in arguments]
        return self.asarray(np.moveaxis(np.array(values, dtype=np.float64), 0, -1))

    def loop(self, step: Callable[[T], T], count: int, state: T) -> T:
        for _ in range(count):
            state = step(state)
        return state

    def repeat_while(self, going: Callable[[T], Array], step: Callable[[T], T], state: T) -> T:
        while going(state):
            state = step(state)
        return state

    def cond(self, condition: Array, if_true: Callable[[], T], if_false: Callable[[], T]) -> T:
        return if_true() if condition else if_false()

    def key(self, rng: Any) -> Key:
        if not isinstance(rng, int | np.integer) or rng < 0:
            raise TypeError(f"rng must be an integer from 0 up, or on JAX a key; got {rng!r}")
        return (int(rng),)

    def fold(self, key: Key, index: Array) -> Key:
        return (*key, int(index))

    def integers(self, key: Key, high: Array, shape: Shape) -> Array:
        # Lemire's (2019) multiplication on whole arrays, quicker than `Generator.integers`.
        bounds = np.asarray(high).astype(np.uint64)
        words = np.asarray(self.bytes(key, (4 * prod(shape),))).view(np.uint32).reshape(shape)
        products = words.astype(np.uint64)
        products *= bounds
        low = products.astype(np.uint32).ravel()
        products >>= 32
        drawn = products.view(np.int64)
        (at,) = np.nonzero(low < (int(bounds.max()) if bounds.ndim else 2**32 % int(bounds)))
        if len(at):  # about high / 2^32 of the draws are uneven, and are made again
            own = np.broadcast_to(bounds, shape).flat[at].astype(np.int64)
            again = _generator((*key, 0)).integers(own)
            drawn.flat[at] = np.where(low[at] < 2**32 % own, again, drawn.flat[at])
        return self.asarray(drawn)

    def bytes(self, key: Key, shape: Shape) -> Array:
        words = _generator(key).bit_generator.random_raw(-(-prod(shape) // 8))
        return self.asarray(words.view(np.uint8)[: prod(shape)].reshape(shape))

    def permutations(self, key: Key, count: int, n: int) -> Array:
        rows = np.tile(np.arange(n), (count, 1))
        return self.asarray(_generator(key).permuted(rows, axis=1, out=rows))

    def scramble(self, n: int) -> Array:
        return self.asarray(_generator((SCRAMBLE_SEED,)).permutation(n))

    def gamma(self, key: Key, concentration: Array | None, shape: Shape) -> Array:
        if concentration is None:
            return self.asarray(_generator(key).standard_exponential(shape))
        return self.asarray(_generator(key).standard_gamma(np.asarray(concentration), shape))

    def poisson(self, key: Key, rate: Array | None, shape: Shape) -> Array:
        if rate is not None:
            return self.asarray(_generator(key).poisson(np.asarray(rate), shape))
        # Inversion, in which the first byte settles all but 2% of the draws.
        first = np.asarray(self.bytes(key, (prod(shape),)))
        draws = POISSON_BY_BYTE.take(first)
        (unsettled,) = np.nonzero(draws < 0)
        shares = (first[unsettled] + _generator((*key, 0)).random(len(unsettled))) / 256
        draws[unsettled] = np.searchsorted(POISSON_STEPS, shares, side="right")
        return self.asarray(draws.reshape(shape))

    def multinomial(self, key: Key, n: Array, odds: Array, draws: int) -> Array:
        weights = np.asarray(odds)
        shares = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1)
        counts = _generator(key).multinomial(np.asarray(n), shares, (draws, len(shares)))
        return self.asarray(np.moveaxis(counts, 0, -1))

    def bincount(self, ids: Array, count: int) -> Array:
        return self.asarray(np.bincount(np.asarray(ids), minlength=count))

    def segment_sum(self, values: Array, ids: Array, count: int) -> Array:
        addends, index = np.asarray(values), np.asarray(ids)
        sums = np.zeros((*addends.shape[:-1], count), addends.dtype)
        for row in np.ndindex(addends.shape[:-1]):
            np.add.at(sums[row], index, addends[row])
        return self.asarray(sums)

    def window(self, x: Array, start: Array, length: int) -> Array:
        return x[int(start) : int(start) + length]

    def cumulative_max(self, x: Array) -> Array:
        return self.asarray(np.maximum.accumulate(np.asarray(x), axis=-1))

    def kth_least(self, x: Array, k: int) -> Array:
        narrow = np.asarray(x).astype(np.int32)
        narrow.partition(k - 1)
        return self.asarray(narrow[:, k - 1].astype(np.int64))

    def put(self, x: Array, rows: Array, values: Array) -> Array:
        changed, index = np.array(x), np.asarray(rows)
        changed[index[index < len(changed)]] = np.asarray(values)[index < len(changed)]
        return self.asarray(changed)

    def shard(self, axis_name: Any) -> tuple[Array, int]:
        raise TypeError('axis_name= needs backend="jax"')

    def sum_shards(self, x: Array, axis_name: Any) -> Array:
        raise TypeError('axis_name= needs backend="jax"')

    def sparse_matmul(
        self, values: Array, rows: Array, columns: Array, height: int, dense: Array
    ) -> Array:
        from scipy.sparse import coo_array  # slow to import, and most calls never need it

        entries = np.asarray(values), (np.asarray(rows), np.asarray(columns))
        return self.asarray(coo_array(entries, shape=(height, dense.shape[0])) @ np.asarray(dense))

    def matmul(self, a: Array, b: Array) -> Array:
        return a @ b

    def vecdot(self, a: Array, b: Array, axis: int) -> Array:
        return self.xp.vecdot(a, b, axis=axis)

    normal_cdf = _elementwise(special.ndtr)
    normal_quantile = _elementwise(special.ndtri)
    t_cdf = _elementwise(special.stdtr)
    t_quantile = _elementwise(special.stdtrit)
    beta_cdf = _elementwise(special.betainc)
    beta_quantile = _elementwise(special.betaincinv)
    gamma_tail = _elementwise(special.gammaincc)
    gamma_quantile = _elementwise(special.gammaincinv)
