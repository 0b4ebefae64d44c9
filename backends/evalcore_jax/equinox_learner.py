"""Any Equinox model, trained by an Optax optimizer on minibatches."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from functools import partial
from inspect import signature
from numbers import Integral
from typing import Any, ClassVar, Literal, NamedTuple, Protocol, Self, TypeAlias

import equinox as eqx
import jax
import jax.numpy as jnp

from evalcore import losses
from evalcore.base.arrays import ceil_div
from evalcore.base.types import ArrayLike, Seed
from evalcore.inputs.options import check_choice, check_count, check_flags
from evalcore.inputs.scores import PROBABILITY_SLACK
from evalcore.learners.features import as_features, as_given, check_rows, map_arrays
from evalcore.shell.calls import program
from evalcore.splits.rows import Features, one_per_row
from evalcore_jax.equinox_model import EquinoxModel, Network, apply_to_batch, standardized

Loss: TypeAlias = Callable[[jax.Array, jax.Array], ArrayLike]
"""From a minibatch's targets and outputs, each row's loss."""


class Optimizer(Protocol):
    """Optax's `GradientTransformation`, which works on pytrees."""

    @property
    def init(self) -> Callable[..., object]: ...

    @property
    def update(self) -> Callable[..., tuple[Any, object]]: ...


class TrainingState(NamedTuple):
    """What one step of training hands to the next."""

    parameters: Network
    network_state: eqx.nn.State | None
    optimizer_state: object


class TrainingRows(NamedTuple):
    """The standardized features, the targets and the weights."""

    x: Features
    y: jax.Array
    weights: jax.Array


@dataclass(frozen=True)
class EquinoxLearner:
    """Train `model(key)` with `optimizer(learning_rate)`.

    Any other parameter of `model` or `optimizer` can be a setting in `select`.

    Args:
        model: From a key, a module that maps one row to its outputs. For a stateful one, such
            as with BatchNorm(axis_name="batch"), the pair that `eqx.nn.make_with_state` gives.
        optimizer: An Optax constructor such as `optax.adam`, or a finished optimizer.
        learning_rate: The first argument of that constructor.
        loss: "log_loss" of logits, "squared", or a function of (y, outputs) for each row.
            With a logit for each column of a matrix `y`, "log_loss" takes their softmax if every
            training row is one-hot, and else treats each column as a label of its own.
        epochs: The number of passes over the training rows, each in a new random order.
        batch_size: The number of rows in a minibatch.
        standardize: Scale each feature by its training rows' mean and standard deviation. In a
            pytree of features, arrays of integers or Booleans stay as they are.
        classifies: Whether `predict` gives classes. By default, whether the loss is "log_loss".
        options: Further (name, value) arguments of `model` or `optimizer`, which
            `with_settings` fills in.

    Raises:
        TypeError: If a count is not an integer, or a flag is not True or False.
        ValueError: If a count is below 1, or the name of the loss is not known.

    Example:
        >>> import equinox as eqx
        >>> import optax
        >>> from evalcore_jax import EquinoxLearner
        >>> def network(key, width=8):
        ...     return eqx.nn.MLP(4, 3, width, 1, key=key)
        >>> learner = EquinoxLearner(network, optax.adam).with_settings(epochs=5, width=32)
        >>> learner.epochs, learner.options
        (5, (('width', 32),))
    """

    model: Callable[..., Network | tuple[Network, eqx.nn.State]]
    optimizer: Optimizer | Callable[..., Optimizer]
    learning_rate: float = 1e-3
    loss: Literal["log_loss", "squared"] | Loss = "log_loss"
    epochs: int = 20
    batch_size: int = 32
    standardize: bool = True
    classifies: bool | None = None
    options: tuple[tuple[str, object], ...] = ()

    backend: ClassVar[str] = "jax"

    def __post_init__(self) -> None:
        if not callable(self.loss):
            check_choice(self.loss, "loss", ("log_loss", "squared"))
        check_count(self.epochs, "epochs")
        check_count(self.batch_size, "batch_size")
        check_flags(standardize=self.standardize)
        if self.classifies is not None:
            check_flags(classifies=self.classifies)

    def with_settings(self, **settings: Any) -> Self:
        """Change some settings.

        Args:
            **settings: Fields of the learner, or parameters of its `model` or `optimizer`.

        Returns:
            A copy of the learner with those values.

        Raises:
            ValueError: If none of the three has such a name, or the optimizer is a finished one
                and `learning_rate` is to change.
        """
        field_names = {field.name for field in fields(self)}
        own = {name: value for name, value in settings.items() if name in field_names}
        others = {name: value for name, value in settings.items() if name not in field_names}
        taken = _arguments_of(self.model, others) | _arguments_of(self.optimizer, others)
        for name in others:
            if name not in taken:
                raise ValueError(
                    f"neither EquinoxLearner, its model nor its optimizer has {name!r}"
                )
        if "learning_rate" in settings and not callable(self.optimizer):
            raise ValueError("to vary learning_rate, pass a constructor such as optax.adam")
        return replace(self, **own, options=tuple((dict(self.options) | others).items()))

    def real_settings(self) -> dict[str, object]:
        """Find the settings that may be traced, so that another value of one compiles nothing.

        Returns:
            The learning rate, unless the optimizer is a finished one, and the real `options`.
        """
        rate: dict[str, object] = (
            {"learning_rate": self.learning_rate} if callable(self.optimizer) else {}
        )
        return rate | {name: value for name, value in self.options if isinstance(value, float)}

    @program
    def fit(
        self, key: Seed, x: Features, y: ArrayLike, weights: ArrayLike | None = None
    ) -> EquinoxModel:
        """Train a new network. It works under `jit` and `vmap`.

        Args:
            key: An integer or a JAX key, for the initial parameters, the minibatches and dropout.
            x: The features, with the rows along the first axis: an array, or a pytree of them.
            y: The targets, as numbers.
            weights: Each row's importance, in the loss and in standardizing.

        Returns:
            The trained model, with `predict`, `predict_proba` and `decision_function`.

        Raises:
            ValueError: If pandas inputs have the same index labels in another order.
        """
        root_key = jax.random.key(int(key)) if isinstance(key, Integral) else jnp.asarray(key)
        start_key, train_key = jax.random.split(root_key)
        check_rows(x, y=y, weights=weights)
        tree = map_arrays(jnp.asarray, as_features(x, y))
        features = as_given(tree)
        targets = one_per_row(jnp.asarray(y))
        importance = jnp.ones(len(targets)) if weights is None else jnp.asarray(weights, float)

        def scaling(part: jax.Array) -> tuple[jax.Array, jax.Array]:
            if self.standardize and (part is features or jnp.issubdtype(part.dtype, jnp.floating)):
                return _mean_and_scale(part, importance)
            return jnp.zeros((), part.dtype), jnp.ones((), part.dtype)

        parts, structure = jax.tree.flatten(features)
        pairs = zip(*map(scaling, parts), strict=True)
        mean, scale = (jax.tree.unflatten(structure, each) for each in pairs)
        features = standardized(features, mean, scale)
        built = self.model(start_key, **_arguments_of(self.model, dict(self.options)))
        untrained, state = built if isinstance(built, tuple) else (built, None)
        rows = TrainingRows(features, targets, importance)
        network, state = self._train(train_key, untrained, state, rows)
        classifies = self.loss == "log_loss" if self.classifies is None else self.classifies
        return EquinoxModel(
            network=eqx.nn.inference_mode(network),
            state=state,
            mean=mean,
            scale=scale,
            negative=jnp.where(jnp.min(targets) < 0, -1, 0),
            one_hot=_is_one_hot(targets),
            label_axes=targets.ndim,
            classifies=bool(classifies),
        )

    def _built_optimizer(self) -> Optimizer:
        if not callable(self.optimizer):
            return self.optimizer
        options = _arguments_of(self.optimizer, dict(self.options))
        return self.optimizer(self.learning_rate, **options)

    def _loss_function(self, y: jax.Array) -> Loss:
        if callable(self.loss):
            return self.loss
        if self.loss == "squared":
            return losses.squared
        # This is settled on all training rows, since a minibatch may be one-hot by chance.
        return partial(_log_loss, one_hot=_is_one_hot(y))

    def _train(
        self, key: jax.Array, network: Network, state: eqx.nn.State | None, data: TrainingRows
    ) -> tuple[Network, eqx.nn.State | None]:
        """Minibatch gradient descent, as one scan over the epochs and one over their steps."""
        parameters, structure = eqx.partition(network, eqx.is_inexact_array)
        optimizer = self._built_optimizer()
        loss = self._loss_function(data.y)
        n = len(data.y)
        size = min(self.batch_size, n)
        steps = ceil_div(n, size)
        mean_weight = jnp.mean(data.weights)

        def batch_loss(
            parameters: Network, state: eqx.nn.State | None, rows: jax.Array, key: jax.Array
        ) -> tuple[jax.Array, eqx.nn.State | None]:
            network = eqx.combine(parameters, structure)
            x = jax.tree.map(lambda part: part[rows], data.x)
            outputs, state = apply_to_batch(network, state, x, key)
            of_rows = jnp.asarray(loss(data.y[rows], outputs)).reshape(size, -1).mean(axis=1)
            return jnp.mean(of_rows * data.weights[rows]) / mean_weight, state

        def step(
            now: TrainingState, batch: tuple[jax.Array, jax.Array]
        ) -> tuple[TrainingState, None]:
            gradient_of = jax.grad(batch_loss, has_aux=True)
            gradients, state = gradient_of(now.parameters, now.network_state, *batch)
            updates, moments = optimizer.update(gradients, now.optimizer_state, now.parameters)
            return TrainingState(eqx.apply_updates(now.parameters, updates), state, moments), None

        def epoch(now: TrainingState, key: jax.Array) -> tuple[TrainingState, None]:
            keys = jax.random.split(key, steps + 1)
            # The last minibatch is filled up with the epoch's first rows.
            rows = jnp.resize(jax.random.permutation(keys[0], n), (steps, size))
            return jax.lax.scan(step, now, (rows, keys[1:]))

        first = TrainingState(parameters, state, optimizer.init(parameters))
        last, _ = jax.lax.scan(epoch, first, jax.random.split(key, self.epochs))
        return eqx.combine(last.parameters, structure), last.network_state


def _arguments_of(function: object, options: Mapping[str, object]) -> dict[str, object]:
    """Those of the `options` that `function` has a parameter for."""
    parameters = list(signature(function).parameters) if callable(function) else []
    return {name: value for name, value in options.items() if name in parameters}


def _mean_and_scale(x: jax.Array, weights: jax.Array) -> tuple[jax.Array, jax.Array]:
    """Each feature's weighted mean, and its standard deviation, or 1 if that is only rounding."""
    mean = jnp.average(x, axis=0, weights=weights)
    deviation = jnp.sqrt(jnp.average((x - mean) ** 2, axis=0, weights=weights))
    return mean, jnp.where(deviation > 1e-6 * jnp.abs(mean), deviation, 1)


def _is_one_hot(y: jax.Array) -> jax.Array:
    """Whether each row of a matrix spreads a total of 1 over its classes."""
    if y.ndim < 2:
        return jnp.asarray(False)
    return jnp.all(jnp.abs(jnp.sum(y, axis=-1) - 1) < PROBABILITY_SLACK) & jnp.all(y >= 0)


def _log_loss(y: jax.Array, logits: jax.Array, one_hot: jax.Array) -> ArrayLike:
    """Each row's log loss, for class numbers, 0/1 labels, or a matrix of one-hot rows or labels."""
    if logits.ndim > y.ndim:
        return losses.log_loss(y, logits, from_logits=True, classes=logits.shape[-1])
    if y.ndim == 1:
        return losses.log_loss(y, logits, from_logits=True)
    of_rows: jax.Array = jax.lax.cond(
        one_hot,
        lambda: losses.log_loss(y, logits, from_logits=True, layout="one_hot"),
        lambda: jnp.asarray(losses.log_loss(y, logits, from_logits=True, layout="multilabel")).mean(
            -1
        ),
    )
    return of_rows
