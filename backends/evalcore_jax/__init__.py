"""evalcore's JAX backend. Importing it registers evalcore's records as pytrees."""

from typing import TYPE_CHECKING, Any

import jax

from evalcore.backend import Record
from evalcore_jax.backend import JaxBackend

if TYPE_CHECKING:
    from evalcore_jax.equinox_learner import EquinoxLearner

__all__ = ["EquinoxLearner", "JaxBackend"]

for record in Record.__subclasses__():
    jax.tree_util.register_dataclass(record)


def __getattr__(name: str) -> Any:
    if name != "EquinoxLearner":
        raise AttributeError(name)
    from evalcore_jax.equinox_learner import EquinoxLearner  # Equinox is slow to import

    return EquinoxLearner
