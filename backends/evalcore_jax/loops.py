"""Loops over independent calls: in batches that fit the memory, and spread over a mesh."""

from collections.abc import Callable
from functools import cache
from typing import TypeVar, cast

import jax
import jax.numpy as jnp
from jax.sharding import AbstractMesh, AxisType, Mesh, NamedSharding, PartitionSpec

from evalcore.base.arrays import ceil_div

T = TypeVar("T")


@cache
def memory_budget() -> int:
    """How many numbers one step of a loop may hold: what suits a cache, or a part of a card."""
    memory = jax.local_devices()[0].memory_stats()
    return int(memory["bytes_limit"]) // 256 if memory else 2**18


def _workers(mesh: Mesh | None) -> Mesh | AbstractMesh | None:
    """A program has one mesh. If its data or `jax.set_mesh` gave it one, that does the work."""
    if mesh is None:
        return None
    if not isinstance(mesh, Mesh):
        raise TypeError(f"mesh must be a jax.sharding.Mesh, got {type(mesh).__name__}")
    current = jax.sharding.get_abstract_mesh()
    if not current.empty:
        return current if current.are_all_axes_auto else None
    return Mesh(mesh.devices.ravel(), ("work",), axis_types=(AxisType.Auto,))


def _indices(count: int, size: int, mesh: Mesh | AbstractMesh | None) -> jax.Array:
    """Of shape (devices, batches, width). The batches are equal, so that a body compiles once."""
    devices = 1 if mesh is None else mesh.size
    each = ceil_div(count, devices)
    batches = ceil_div(each, max(1, memory_budget() // max(size, 1)))
    return jnp.arange(devices * batches * ceil_div(each, batches)).reshape(devices, batches, -1)


def _with_new_axis(tree: T) -> T:
    return cast(T, jax.tree.map(lambda x: x[None], tree))


def _on_each_device(
    work: Callable[[jax.Array], T], indices: jax.Array, mesh: Mesh | AbstractMesh | None
) -> T:
    """Stack what `work` gives for each device's indices. Every device gets the whole result."""

    def on_one_device(own: jax.Array) -> T:
        return _with_new_axis(work(own[0]))

    if mesh is None:
        return on_one_device(indices)
    spec = PartitionSpec(mesh.axis_names)
    spread = jax.shard_map(on_one_device, mesh=mesh, in_specs=spec, out_specs=spec, check_vma=False)
    everywhere = NamedSharding(mesh, PartitionSpec())
    return cast(T, jax.lax.with_sharding_constraint(spread(indices), everywhere))


def batched_map(
    function: Callable[[jax.Array], T], count: int, size: int, mesh: Mesh | None = None
) -> T:
    """`Backend.map`: a loop over batches, each of which is one `vmap`."""

    def batch(indices: jax.Array) -> T:
        if len(indices) > 1:
            return jax.vmap(function)(indices)
        return _with_new_axis(function(indices[0]))

    workers = _workers(mesh)
    indices = jnp.minimum(_indices(count, size, workers), count - 1)
    stacked = _on_each_device(lambda own: jax.lax.map(batch, own), indices, workers)
    return cast(T, jax.tree.map(lambda x: x.reshape(-1, *x.shape[3:])[:count], stacked))
