"""evalcore's JAX backend. Importing it makes every evalcore record a pytree."""

from typing import TYPE_CHECKING

import jax

from evalcore.base.records import register_records
from evalcore_jax.backend import JaxBackend

__all__ = ["EquinoxLearner", "JaxBackend"]

register_records(jax.tree_util.register_dataclass)

if TYPE_CHECKING:
    from evalcore_jax.equinox_learner import EquinoxLearner
else:

    def __getattr__(name: str) -> object:
        if name != "EquinoxLearner":
            raise AttributeError(name)
        from evalcore_jax.equinox_learner import EquinoxLearner  # Equinox is slow to import

        return EquinoxLearner
