"""Any Equinox model, trained by an Optax optimiser on minibatches."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from functools import partial
from inspect import signature
from numbers import Integral
from typing import Any, ClassVar, Literal

import equinox as eqx
import jax
import jax.numpy as jnp

from evalcore import losses
from evalcore.backend import Array
from evalcore.inputs.labels import PROBABILITY_SLACK
from evalcore.inputs.options import check_choice, check_count, check_flags
from evalcore.learners.tables import check_rows
from evalcore.splits.plan import one_per_row

LOSSES = ("log_loss", "squared")
ACTIVATIONS = {
    **{name: value for name, value in vars(jax.nn).items() if callable(value)},
    "final_activation": signature(eqx.nn.MLP.__init__).parameters["final_activation"].default,
}
"""pickle cannot find wrapped functions such as `relu`, nor an MLP's lambda; they go by name."""


def _is_one_hot(y: Array) -> Array:
    """Whether each row of a matrix spreads a total of 1 over its classes."""
    if y.ndim < 2:
        return jnp.asarray(False)
    return jnp.all(jnp.abs(jnp.sum(y, axis=-1) - 1) < PROBABILITY_SLACK) & jnp.all(y >= 0)


def _log_loss(y: Array, logits: Array, one_hot: Array) -> Array:
    """Whether `y` is `one_hot` is settled on all training rows, as a minibatch may be by chance."""
    if logits.ndim > y.ndim:
        return losses.log_loss(y, logits, from_logits=True, classes=logits.shape[-1])
    if y.ndim == 1:
        return losses.log_loss(y, logits, from_logits=True)
    return jax.lax.cond(
        one_hot,
        lambda: losses.log_loss(y, logits, from_logits=True, layout="one_hot"),
        lambda: losses.log_loss(y, logits, from_logits=True, layout="multilabel").mean(axis=-1),
    )


def _apply(network: Any, state: Any, x: Array, key: Array) -> tuple[Array, Any]:
    """The network on a batch, along an axis called "batch"."""
    takes_key = "key" in signature(network.__call__).parameters

    def one(row: Array, key: Array) -> Any:
        options = {"key": key} if takes_key else {}
        return (network(row, **options), None) if state is None else network(row, state, **options)

    keys = jax.random.split(key, x.shape[0])
    outputs, new_state = jax.vmap(one, out_axes=(0, None), axis_name="batch")(x, keys)
    return outputs[:, 0] if outputs.shape[1:] == (1,) else outputs, new_state


class EquinoxModel(eqx.Module):
    """A trained `network` in inference mode, with its `state` if it has one."""

    network: Any
    state: Any
    mean: Array
    scale: Array
    negative: Array
    """The label, 0 or −1, for a logit below 0."""
    one_hot: Array
    """Whether a matrix of labels had one class in each row."""
    label_axes: int = eqx.field(static=True)
    classifies: bool = eqx.field(static=True)

    def decision_function(self, x: Array) -> Array:
        standard = (jnp.asarray(x) - self.mean) / self.scale
        return _apply(self.network, self.state, standard, jax.random.key(0))[0]

    def predict_proba(self, x: Array) -> Array:
        z = self.decision_function(x)
        if z.ndim > self.label_axes:
            return jax.nn.softmax(z)
        if z.ndim == 1:
            return jax.nn.softmax(jnp.stack([jnp.zeros_like(z), z], axis=1))
        return jnp.where(self.one_hot, jax.nn.softmax(z), jax.nn.sigmoid(z))

    def predict(self, x: Array) -> Array:
        """Values, or labels in the form of the training labels."""
        z = self.decision_function(x)
        if not self.classifies:
            return z
        best = jnp.argmax(z, axis=-1)
        if z.ndim > self.label_axes:
            return best
        marked = jnp.where(self.one_hot, jnp.arange(z.shape[-1]) == best[..., None], z > 0)
        return jnp.where(marked, 1, self.negative)

    def __reduce__(self) -> tuple[Any, ...]:
        known = {id(function): _Activation(name) for name, function in ACTIVATIONS.items()}
        values = [getattr(self, field.name) for field in fields(self)]
        return EquinoxModel, tuple(jax.tree.map(lambda leaf: known.get(id(leaf), leaf), values))


@dataclass(frozen=True)
class _Activation:
    """Is unpickled as the function of this name."""

    name: str

    def __reduce__(self) -> tuple[Any, ...]:
        return _activation, (self.name,)


def _activation(name: str) -> object:
    return ACTIVATIONS[name]


@dataclass(frozen=True)
class EquinoxLearner:
    """Train `model(key)` with `optimizer(learning_rate)`.

    Args:
        model: From a key, a module that maps one row to its outputs. For a stateful one, such
            as with BatchNorm(axis_name="batch"), the pair that `eqx.nn.make_with_state` gives.
        optimizer: An Optax constructor such as `optax.adam`, or a finished optimiser.
        loss: "log_loss" of logits, "squared", or a function of (y, outputs) for each row.
            With a logit for each column of a matrix `y`, "log_loss" takes their softmax if every
            training row is one-hot, and else treats each column as a label of its own.
        classifies: Whether `predict` gives classes. By default, whether the loss is "log_loss".
        standardize: Scale each feature by its training rows' mean and standard deviation.

    Any other parameter of `model` or `optimizer` can be a setting in `select`.
    """

    model: Callable[..., Any]
    optimizer: Any
    learning_rate: float = 1e-3
    loss: Literal["log_loss", "squared"] | Callable[[Array, Array], Array] = "log_loss"
    epochs: int = 20
    batch_size: int = 32
    standardize: bool = True
    classifies: bool | None = None
    options: tuple[tuple[str, Any], ...] = ()

    backend: ClassVar[str] = "jax"

    def __post_init__(self) -> None:
        if not callable(self.loss):
            check_choice(self.loss, "loss", LOSSES)
        check_count(self.epochs, "epochs")
        check_count(self.batch_size, "batch_size")
        check_flags(standardize=self.standardize)
        if self.classifies is not None:
            check_flags(classifies=self.classifies)

    def _own(self, function: Any, options: Mapping[str, Any]) -> dict[str, Any]:
        parameters = signature(function).parameters if callable(function) else {}
        return {name: value for name, value in options.items() if name in parameters}

    def with_settings(self, **settings: Any) -> "EquinoxLearner":
        known = {field.name for field in fields(self)}
        others = {name: value for name, value in settings.items() if name not in known}
        for name in (
            others.keys()
            - self._own(self.model, others).keys()
            - self._own(self.optimizer, others).keys()
        ):
            raise ValueError(f"neither EquinoxLearner, its model nor its optimizer has {name!r}")
        if "learning_rate" in settings and not callable(self.optimizer):
            raise ValueError("to vary learning_rate, pass a constructor such as optax.adam")
        own = {name: value for name, value in settings.items() if name in known}
        return replace(self, **own, options=tuple((dict(self.options) | others).items()))

    def fit(self, key: Any, x: Array, y: Array, weights: Array | None = None) -> EquinoxModel:
        key = jax.random.key(int(key)) if isinstance(key, Integral) else key
        (start_key, train_key), options = jax.random.split(key), dict(self.options)
        check_rows(x, y=y, weights=weights)
        x = jnp.asarray(x)
        y = one_per_row(jnp.asarray(y))
        weights = jnp.ones(len(x)) if weights is None else jnp.asarray(weights, float)
        mean, scale = jnp.zeros((), x.dtype), jnp.ones((), x.dtype)
        if self.standardize:
            mean = jnp.average(x, axis=0, weights=weights)
            spread = jnp.sqrt(jnp.average((x - mean) ** 2, axis=0, weights=weights))
            scale = jnp.where(spread > 1e-6 * jnp.abs(mean), spread, 1)
        built = self.model(start_key, **self._own(self.model, options))
        network, state = built if isinstance(built, tuple) else (built, None)
        optimizer = self.optimizer
        if callable(optimizer):
            optimizer = optimizer(self.learning_rate, **self._own(optimizer, options))
        standard = (x - mean) / scale if self.standardize else x
        network, state = self._train(train_key, network, state, optimizer, standard, y, weights)
        classifies = self.loss == "log_loss" if self.classifies is None else self.classifies
        return EquinoxModel(
            network=eqx.nn.inference_mode(network),
            state=state,
            mean=mean,
            scale=scale,
            negative=jnp.where(jnp.min(y) < 0, -1, 0),
            one_hot=_is_one_hot(y),
            label_axes=y.ndim,
            classifies=bool(classifies),
        )

    def _train(
        self,
        key: Array,
        network: Any,
        state: Any,
        optimizer: Any,
        x: Array,
        y: Array,
        weights: Array,
    ) -> tuple[Any, Any]:
        parameters, structure = eqx.partition(network, eqx.is_inexact_array)
        named: dict[str, Callable[[Array, Array], Array]] = {
            "log_loss": partial(_log_loss, one_hot=_is_one_hot(y)),
            "squared": losses.squared,
        }
        loss = self.loss if callable(self.loss) else named[self.loss]
        size = min(self.batch_size, len(x))
        steps, typical_weight = -(-len(x) // size), jnp.mean(weights)

        def batch_loss(parameters: Any, state: Any, rows: Array, key: Array) -> tuple[Array, Any]:
            outputs, state = _apply(eqx.combine(parameters, structure), state, x[rows], key)
            each = loss(y[rows], outputs).reshape(size, -1).mean(axis=1)
            return jnp.mean(each * weights[rows]) / typical_weight, state

        def step(carry: Any, batch: tuple[Array, Array]) -> tuple[Any, None]:
            parameters, state, moments = carry
            gradients, state = jax.grad(batch_loss, has_aux=True)(parameters, state, *batch)
            updates, moments = optimizer.update(gradients, moments, parameters)
            return (eqx.apply_updates(parameters, updates), state, moments), None

        def epoch(carry: Any, key: Array) -> tuple[Any, None]:
            keys = jax.random.split(key, steps + 1)
            rows = jnp.resize(jax.random.permutation(keys[0], len(x)), (steps, size))
            return jax.lax.scan(step, carry, (rows, keys[1:]))[0], None

        carry = parameters, state, optimizer.init(parameters)
        parameters, state, _ = jax.lax.scan(epoch, carry, jax.random.split(key, self.epochs))[0]
        return eqx.combine(parameters, structure), state
