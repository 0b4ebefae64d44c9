"""Random draws where `jax.random` is slow on a CPU or inaccurate in float32."""

from collections.abc import Callable
from functools import partial
from math import prod

import jax
import jax.numpy as jnp
import numpy as np
from scipy.special import pdtr

from evalcore.backend import Array, Key, Shape

# The rejection tests in `jax.random` lose their accuracy in float32 beyond these sizes.
LARGEST_BINOMIAL = 2**20
LARGEST_RATE = 2**16
SCRAMBLE_ROUNDS = 24


def _words(key: Key, shape: Shape) -> Array:
    """On a CPU, thrice as quick as the default generator. Philox fails under `shard_map`."""
    seed, count = jnp.resize(jax.random.key_data(key), (4,)), prod(shape)

    def half(index: Array) -> Array:
        own = jax.random.wrap_key_data(seed + index, impl="threefry4x32")
        return jax.random.bits(own, (_even(-(-count // 2)),), jnp.uint32)

    # A loop stores its result. Fused into a gather, the generator would not be vectorised.
    return jax.lax.map(half, jnp.arange(2, dtype=jnp.uint32)).ravel()[:count].reshape(shape)


def _even(length: int) -> int:
    """XLA vectorises a loop only if its threads' shares are equal."""
    return -(-length // 256) * 256


def integers(key: Key, high: Array, shape: Shape) -> Array:
    # Half the bits of `randint`. Probabilities are equal to within a factor 1 + high / 2^32.
    return (_words(key, shape) % jnp.asarray(high, jnp.uint32)).astype(int)


def uniform_bytes(key: Key, shape: Shape) -> Array:
    words = _words(key, (-(-prod(shape) // 4),))
    return jax.lax.bitcast_convert_type(words, jnp.uint8).reshape(-1)[: prod(shape)].reshape(shape)


@partial(jax.jit, static_argnums=0)
def scramble(n: int) -> Array:
    """Hoang, Morris and Rogaway's swap-or-not shuffle, which needs no sort."""
    pivots, salts = np.random.default_rng(n).integers(2**32, size=(2, SCRAMBLE_ROUNDS))

    def swap(x: Array, constants: tuple[Array, Array]) -> tuple[Array, None]:
        pivot, salt = constants
        partner = jnp.where(x <= pivot, pivot - x, pivot + np.uint32(n) - x)
        mixed = (jnp.maximum(x, partner) ^ salt) * np.uint32(0x9E3779B1)
        mixed = (mixed ^ (mixed >> 15)) * np.uint32(0x85EBCA6B)
        return jnp.where(mixed >> 31 == 1, partner, x), None

    rounds = (pivots % n).astype(np.uint32), salts.astype(np.uint32)
    return jax.lax.scan(swap, jnp.arange(_even(n), dtype=jnp.uint32), rounds)[0][:n].astype(int)


def _in_pieces(key: Key, size: Array, largest: int, draw: Callable[[Key, Array], Array]) -> Array:
    """Add up draws whose sizes are at most `largest` and sum to `size`."""

    def add_piece(piece: Array, total: Array) -> Array:
        part = jnp.clip(size - piece * largest, 0, largest).astype(float)
        return total + draw(jax.random.fold_in(key, piece), part).astype(int)

    pieces = -(-jnp.max(size) // largest)
    return jax.lax.fori_loop(0, pieces, add_piece, jnp.zeros(size.shape, int))


def poisson(key: Key, rate: Array | None, shape: Shape) -> Array:
    if rate is not None:
        return _in_pieces(key, jnp.broadcast_to(rate, shape), LARGEST_RATE, jax.random.poisson)
    steps = (pdtr(np.arange(12), 1.0) * 2**32).astype(np.uint32)
    words = _words(key, shape)
    return sum((words >= step).astype(int) for step in steps)


def multinomial(key: Key, n: Array, odds: Array, draws: int) -> Array:
    """One binomial for each cell, given the cells before it."""

    def take(left: Array, cell: tuple[Key, Array, Array]) -> tuple[Array, Array]:
        cell_key, own, later = cell
        # The smaller of the two shares, which float32 holds to full relative precision.
        share = jnp.minimum(own, later) / jnp.maximum(own + later, 1)
        fewer = _in_pieces(
            cell_key, left, LARGEST_BINOMIAL, lambda k, size: jax.random.binomial(k, size, share)
        )
        taken = jnp.where(own <= later, fewer, left - fewer)
        return left - taken, taken

    own = odds.T[..., None]
    later = jnp.sum(own, axis=0) - jnp.cumsum(own, axis=0)
    cells = jax.random.split(key, len(own) - 1), own[:-1], later[:-1]
    left, taken = jax.lax.scan(take, jnp.broadcast_to(n[:, None], (len(n), draws)), cells)
    return jnp.moveaxis(jnp.concatenate([taken, left[None]]), 0, 1)
