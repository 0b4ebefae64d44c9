"""Loops over independent calls: in batches that fit the memory, and spread over a mesh."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

import jax
import jax.numpy as jnp
from jax.sharding import AxisType, Mesh, NamedSharding, PartitionSpec

from evalcore.backend import Array

T = TypeVar("T")


@cache
def memory_budget() -> int:
    """How many numbers one step of a loop may hold: what suits a cache, or a share of a card."""
    memory = jax.local_devices()[0].memory_stats()
    return int(memory["bytes_limit"]) // 256 if memory else 2**18


def _indices(count: int, size: int, mesh: Mesh | None) -> Array:
    """Of shape (devices, batches, width). The batches are equal, so that a body compiles once."""
    if mesh is not None and not isinstance(mesh, Mesh):
        raise TypeError(f"mesh must be a jax.sharding.Mesh, got {type(mesh).__name__}")
    devices = 1 if mesh is None else mesh.size
    each = -(-count // devices)
    batches = -(-each // max(1, memory_budget() // max(size, 1)))
    return jnp.arange(devices * batches * -(-each // batches)).reshape(devices, batches, -1)


def _on_each_device(work: Callable[[Array], Any], indices: Array, mesh: Mesh | None) -> Any:
    """Stack what `work` gives for each device's indices. Every device gets the whole result."""
    if mesh is None:
        return jax.tree.map(lambda x: x[None], work(indices[0]))
    line = Mesh(mesh.devices.ravel(), ("work",), axis_types=(AxisType.Auto,))

    def share(own: Array) -> Any:
        return jax.tree.map(lambda x: x[None], work(own[0]))

    spec = PartitionSpec("work")
    shares = jax.shard_map(share, mesh=line, in_specs=spec, out_specs=spec, check_vma=False)(
        indices
    )
    return jax.lax.with_sharding_constraint(shares, NamedSharding(line, PartitionSpec()))


def batched_map(function: Callable[[Array], T], count: int, size: int, mesh: Any = None) -> T:
    def batch(indices: Array) -> Any:
        if len(indices) > 1:
            return jax.vmap(function)(indices)
        return jax.tree.map(lambda x: x[None], function(indices[0]))

    indices = jnp.minimum(_indices(count, size, mesh), count - 1)
    stacked = _on_each_device(lambda own: jax.lax.map(batch, own), indices, mesh)
    return cast(T, jax.tree.map(lambda x: x.reshape(-1, *x.shape[3:])[:count], stacked))


def accumulate(
    function: Callable[[Array], Array], count: int, size: int, mesh: Any = None
) -> Array:
    def term(i: Array) -> Array:
        return jnp.where(i < count, function(jnp.minimum(i, count - 1)), 0)

    def add(total: Array, indices: Array) -> tuple[Array, None]:
        return total + jnp.sum(jax.vmap(term)(indices), axis=0), None

    def work(own: Array) -> Array:
        return jax.lax.scan(add, jnp.zeros_like(jax.eval_shape(function, 0)), own)[0]

    return jnp.sum(_on_each_device(work, _indices(count, size, mesh), mesh), axis=0)
