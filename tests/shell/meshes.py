"""Four CPU devices, and what a compiled program sends between them."""

import re
from math import prod

import jax
from jax.sharding import AxisType, NamedSharding, PartitionSpec

GATHERS = "all-gather|all-to-all|collective-permute"


def mesh_of(kind, shape=(4,), names=("d",)):
    return jax.make_mesh(shape, names, (kind,) * len(shape), devices=jax.devices("cpu"))


EXPLICIT, AUTOMATIC = mesh_of(AxisType.Explicit), mesh_of(AxisType.Auto)


def spread(tree, mesh=EXPLICIT, spec=("d",)):
    return jax.device_put(tree, NamedSharding(mesh, PartitionSpec(*spec)))


def largest_moved(program, kinds=f"{GATHERS}|all-reduce|reduce-scatter"):
    """The most numbers in one array that such a collective gives."""
    results = re.findall(rf"= (.*?) (?:{kinds})(?:-start)?\(", program.as_text())
    shapes = re.findall(r"\[([\d,]+)\]", " ".join(results))
    return max((prod(map(int, shape.split(","))) for shape in shapes), default=0)
