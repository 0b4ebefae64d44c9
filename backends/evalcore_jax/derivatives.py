"""A value whose derivative is stated, and not derived from the steps that computed it."""

from collections.abc import Callable
from functools import partial

import jax
from jax import Array


@partial(jax.custom_jvp, nondiff_argnums=(0,))
def with_derivative(
    differential: Callable[..., Array], value: Array, x: Array, *known: Array
) -> Array:
    return value


@with_derivative.defjvp
def _tangent(
    differential: Callable[..., Array], primals: tuple[Array, ...], tangents: tuple[Array, ...]
) -> tuple[Array, Array]:
    return with_derivative(differential, *primals), differential(tangents[1], *primals[1:])
