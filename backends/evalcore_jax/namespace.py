"""JAX's namespace, with full precision in products. A GPU would otherwise keep only 10 bits."""

from functools import partial

import jax.numpy as jnp

matmul = partial(jnp.matmul, precision="highest")
vecdot = partial(jnp.vecdot, precision="highest")


def __getattr__(name: str) -> object:
    return globals().setdefault(name, getattr(jnp, name))
