"""Random draws from keys, each a seed and the path of folds that led from it."""

from dataclasses import dataclass
from math import prod

import numpy as np
from scipy.special import pdtr

from evalcore.base.types import Array, HostArray, Key, Namespace, Seed, Shape

SCRAMBLE_SEED = 0x5C2A_3B1E  # unlike the small seeds with which users shuffle their own data

POISSON_CDF = pdtr(np.arange(17), 1.0)
_EDGES = np.searchsorted(POISSON_CDF, np.arange(257) / 256)
POISSON_BY_BYTE = np.where(_EDGES[:-1] == _EDGES[1:], _EDGES[1:], -1).astype(np.int8)
"""The Poisson(1) draw for each first byte of a uniform number, or −1 if it takes more bytes."""


def _generator(key: Key, *folds: int) -> np.random.Generator:
    seed, *path = map(int, key)
    sequence = np.random.SeedSequence(seed, spawn_key=(*path, *folds))
    return np.random.Generator(np.random.SFC64(sequence))


def _bytes(key: Key, count: int) -> HostArray:
    words = _generator(key).bit_generator.random_raw(-(-count // 8))
    return words.view(np.uint8)[:count]


@dataclass(frozen=True)
class NumpyRandom:
    """NumPy's draws, as arrays of `xp`."""

    xp: Namespace

    def key(self, rng: Seed) -> Key:
        if not isinstance(rng, int | np.integer) or rng < 0:
            raise TypeError(f"rng must be an integer from 0 up, or on JAX a key; got {rng!r}")
        return (int(rng),)

    def fold(self, key: Key, index: Array | int) -> Key:
        return (*map(int, key), int(index))

    def integers(self, key: Key, high: Array | int, shape: Shape) -> Array:
        words = _bytes(key, 4 * prod(shape)).view(np.uint32).reshape(shape)
        if isinstance(high, int) and high > 1 and high.bit_count() == 1:  # the top bits are enough
            words >>= 33 - high.bit_length()
            return self.xp.asarray(words.view(np.int32))
        # Lemire's (2019) multiplication on whole arrays, quicker than `Generator.integers`.
        bounds = np.asarray(high).astype(np.uint64)
        products = words.astype(np.uint64)
        products *= bounds
        words *= bounds.astype(np.uint32)  # the products' low halves
        low_words = words.ravel()
        products >>= 32
        drawn = products.view(np.int64)
        # About high / 2^32 of the draws would favour some values, and are made again.
        (at,) = np.nonzero(low_words < (int(bounds.max()) if bounds.ndim else 2**32 % int(bounds)))
        if len(at):
            own = np.broadcast_to(bounds, shape).flat[at].astype(np.int64)
            again = _generator(key, 0).integers(own)
            drawn.flat[at] = np.where(low_words[at] < 2**32 % own, again, drawn.flat[at])
        return self.xp.asarray(drawn)

    def salts(self, key: Key, count: int) -> Array:
        return self.integers(key, 2**31, (count,))

    def bytes(self, key: Key, shape: Shape) -> Array:
        return self.xp.asarray(_bytes(key, prod(shape)).reshape(shape))

    def permutations(self, key: Key, count: int, n: int) -> Array:
        rows = np.tile(np.arange(n), (count, 1))
        return self.xp.asarray(_generator(key).permuted(rows, axis=1, out=rows))

    def scramble(self, n: int) -> Array:
        return self.xp.asarray(_generator((SCRAMBLE_SEED,)).permutation(n))

    def gamma(self, key: Key, concentration: Array | None, shape: Shape) -> Array:
        if concentration is None:
            return self.xp.asarray(_generator(key).standard_exponential(shape))
        return self.xp.asarray(_generator(key).standard_gamma(np.asarray(concentration), shape))

    def poisson(self, key: Key, rate: Array | None, shape: Shape) -> Array:
        if rate is not None:
            return self.xp.asarray(_generator(key).poisson(np.asarray(rate), shape))
        # Inversion, in which the first byte settles all but 2% of the draws.
        first = _bytes(key, prod(shape))
        draws = POISSON_BY_BYTE.take(first)
        (unsettled,) = np.nonzero(draws < 0)
        uniform = (first[unsettled] + _generator(key, 0).random(len(unsettled))) / 256
        draws[unsettled] = np.searchsorted(POISSON_CDF, uniform, side="right")
        return self.xp.asarray(draws.reshape(shape))

    def multinomial(self, key: Key, n: Array, odds: Array, draws: int) -> Array:
        weights = np.asarray(odds)
        chances = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1)
        counts = _generator(key).multinomial(np.asarray(n), chances, (draws, len(chances)))
        return self.xp.asarray(np.moveaxis(counts, 0, -1))
