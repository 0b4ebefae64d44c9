"""A trained Equinox network, with the scaling and the coding of labels that it was trained with."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from inspect import signature
from typing import Any, TypeAlias

import equinox as eqx
import jax
import jax.numpy as jnp

from evalcore.shell.calls import elementwise_program
from evalcore.splits.rows import Features

Network: TypeAlias = Callable[..., Any]
"""A module that maps one row, and perhaps a state and a key, to its outputs."""

ACTIVATIONS = {
    **{name: value for name, value in vars(jax.nn).items() if callable(value)},
    "final_activation": signature(eqx.nn.MLP.__init__).parameters["final_activation"].default,
}
"""pickle cannot find wrapped functions such as `relu`, nor an MLP's lambda, so they go by name."""


def apply_to_batch(
    network: Network, state: eqx.nn.State | None, x: Features, key: jax.Array
) -> tuple[jax.Array, eqx.nn.State | None]:
    """The network's outputs for each row, and its new state. The rows' axis is called "batch"."""
    takes_key = "key" in signature(network.__call__).parameters  # type: ignore[operator]

    def of_row(row: Features, key: jax.Array) -> tuple[jax.Array, eqx.nn.State | None]:
        options = {"key": key} if takes_key else {}
        if state is None:
            return network(row, **options), None
        output, new_state = network(row, state, **options)
        return output, new_state

    keys = jax.random.split(key, len(jax.tree.leaves(x)[0]))
    outputs, new_state = jax.vmap(of_row, out_axes=(0, None), axis_name="batch")(x, keys)
    if outputs.shape[1:] == (1,):
        outputs = outputs[:, 0]
    return outputs, new_state


def standardized(x: Features, mean: Features, scale: Features) -> Features:
    """Each array less its mean and over its scale. Those whose mean is an integer are ids."""

    def of_array(mean: jax.Array, scale: jax.Array, part: jax.typing.ArrayLike) -> jax.Array:
        values = jnp.asarray(part)
        if not jnp.issubdtype(mean.dtype, jnp.floating):
            return values
        return (values - mean[None]) / scale[None] if mean.ndim else (values - mean) / scale

    scaled: Features = jax.tree.map(of_array, mean, scale, x)
    return scaled


class EquinoxModel(eqx.Module):
    """What `EquinoxLearner` fits.

    Attributes:
        network: The trained module, in inference mode.
        state: Its state, if it has one.
        mean: What is taken off each feature.
        scale: What each feature is then divided by.
        negative: The label, 0 or −1, for a logit below 0.
        one_hot: Whether a matrix of labels had one class in each row.
        label_axes: The number of axes of the training labels.
        classifies: Whether `predict` gives classes.
    """

    network: Network
    state: eqx.nn.State | None
    mean: Features
    scale: Features
    negative: jax.Array
    one_hot: jax.Array
    label_axes: int = eqx.field(static=True)
    classifies: bool = eqx.field(static=True)

    @elementwise_program
    def decision_function(self, x: Features) -> jax.Array:
        """The network's outputs, which for a classifier are logits."""
        scaled = standardized(x, self.mean, self.scale)
        outputs, _ = apply_to_batch(self.network, self.state, scaled, jax.random.key(0))
        return outputs

    @elementwise_program
    def predict_proba(self, x: Features) -> jax.Array:
        """Each class's probability, or for several labels in a row each label's own."""
        z = self.decision_function(x)
        if z.ndim > self.label_axes:
            return jax.nn.softmax(z)
        if z.ndim == 1:
            return jax.nn.softmax(jnp.stack([jnp.zeros_like(z), z], axis=1))
        return jnp.where(self.one_hot, jax.nn.softmax(z), jax.nn.sigmoid(z))

    @elementwise_program
    def predict(self, x: Features) -> jax.Array:
        """Values, or labels in the form of the training labels."""
        z = self.decision_function(x)
        if not self.classifies:
            return z
        best = jnp.argmax(z, axis=-1)
        if z.ndim > self.label_axes:
            return best
        marked = jnp.where(self.one_hot, jnp.arange(z.shape[-1]) == best[..., None], z > 0)
        return jnp.where(marked, 1, self.negative)

    def __reduce__(self) -> tuple[object, ...]:
        known = {id(function): _Activation(name) for name, function in ACTIVATIONS.items()}
        values = [getattr(self, field.name) for field in fields(self)]
        return EquinoxModel, tuple(jax.tree.map(lambda leaf: known.get(id(leaf), leaf), values))


@dataclass(frozen=True)
class _Activation:
    """A placeholder that is unpickled as the activation function of this name."""

    name: str

    def __reduce__(self) -> tuple[object, ...]:
        return _activation, (self.name,)


def _activation(name: str) -> object:
    return ACTIVATIONS[name]
