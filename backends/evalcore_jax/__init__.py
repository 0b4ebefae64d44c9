"""evalcore's JAX backend. Importing it registers evalcore's records as pytrees."""

import jax

from evalcore.backend import Record
from evalcore_jax.backend import JaxBackend

__all__ = ["JaxBackend"]

for record in Record.__subclasses__():
    jax.tree_util.register_dataclass(record)
