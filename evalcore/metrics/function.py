"""A user's own metric as any function of the data."""

from collections.abc import Callable
from dataclasses import dataclass
from inspect import Parameter
from math import inf, nan
from typing import Any, ClassVar, Literal

from evalcore.arrays import as_integer, is_text, namespace
from evalcore.backend import Array, backend_of
from evalcore.inputs.door import Door
from evalcore.inputs.options import check_choice, check_flags, checked_bounds
from evalcore.metrics import scikit
from evalcore.metrics.definition import Context, Features
from evalcore.metrics.metric import Metric
from evalcore.metrics.table import Table, sparse


def finite_or_nan(values: Array) -> Array:
    xp = namespace(values)
    return xp.where(xp.isfinite(values), values, nan)


@dataclass(frozen=True, kw_only=True)
class Function(Metric):
    """Its table is the identity, so that the sums are the weights of the rows themselves."""

    function: Callable[..., Any]
    weights_keyword: str | None
    requires_weights: bool
    is_declared: bool
    """Whether `needs` is known. If not, it is "values", for want of better."""
    methods: tuple[str, ...] | None
    """The model's methods that it accepts, in order of preference, if `needs` does not say."""

    smooth: ClassVar[bool] = False
    takes_rows: ClassVar[bool] = True

    def encode(
        self, door: Door, shared: list[Array], models: list[Array]
    ) -> tuple[list[Features], int]:
        for i, x in enumerate(shared + models):
            if not is_text(x):
                door.numbers(x, f"array {i + 1}", infinite=True)
        # The features become the context, which a result may keep.
        own = [door.xp.asarray(x, copy=True) for x in shared + models]
        return [(*own[: len(shared)], model) for model in own[len(shared) :]], 0

    def tabulate(self, features: Features, classes: int) -> tuple[Table, Context]:
        xp, n = namespace(*features), features[0].shape[0]
        return sparse(n, (xp.arange(n), xp.ones(n))), features

    def of_rows(self, picks: Array, context: Context) -> Array:
        return finite_or_nan(
            backend_of(picks).vectorize(lambda rows: self._call(rows, context), picks)
        )

    def _call(self, rows: Array, data: Features) -> Array:
        xp = namespace(rows)
        picked = [xp.take(x, rows, axis=0) for x in data]
        if self.requires_weights and self.weights_keyword:
            return self.function(*picked, **{self.weights_keyword: xp.ones(rows.shape)})
        return self.function(*picked)

    def formula(self, sums: Array, context: Context) -> Array:
        backend = backend_of(sums)
        xp = backend.xp

        def call(weights: Array) -> Array:
            if self.weights_keyword is not None:
                return self.function(*context, **{self.weights_keyword: weights})
            if backend.is_traced(weights) or xp.any(weights != xp.round(weights)):
                raise TypeError(
                    f"{self.name} needs a weights (or sample_weight) parameter for importance or "
                    "Bayesian weights, and on JAX for groups, Poisson weights or a traced mask"
                )
            rows = xp.repeat(xp.arange(weights.shape[0]), as_integer(weights))
            if rows.shape[0] == 0:
                return nan * self.function(*context)
            return self._call(rows, context)

        return finite_or_nan(backend.vectorize(call, sums))


def from_function(
    function: Callable[..., Any],
    *,
    name: str | None = None,
    bounds: tuple[float, float] = (-inf, inf),
    higher_is_better: bool | None = None,
    needs: Literal["labels", "scores", "probabilities"] | None = None,
) -> Metric:
    """A metric that is `function(*data)`, whatever the order of the rows.

    A plain function passed as a metric goes through here. Fractional weights reach it through
    a parameter named `sample_weight` or `weights`. The functions of `sklearn.metrics`, also
    inside a `functools.partial`, and scikit-learn's scorers bring their own direction and `needs`.

    Args:
        function: Of arrays with a row for each example; or a scorer, which keeps its sign.
        name: For reports. By default the function's own.
        bounds: The lowest and highest values that it can take.
        higher_is_better: Its direction, which verdicts and `select` need.
        needs: What it gets from a model in `cross_validate` and its kin. "labels" is `predict`,
            which is also the default. "probabilities" is `predict_proba`. "scores" is either
            that or `decision_function`. For two classes these give one number for each row, for
            the function's `pos_label` or else the later class; for more, a column for each class
            in sorted order.

    >>> margin = from_function(lambda y, p: p[y == 1].mean() - p[y == 0].mean(), needs="scores")
    >>> float(margin([0, 1, 1], [0.25, 0.5, 1.0]))
    0.5
    """
    check_choice(needs, "needs", (None, "labels", "scores", "probabilities"))
    if scikit.is_scorer(function):
        function, own_name, traits = scikit.from_scorer(function)
    else:
        own_name = name_of(function)
        traits = scikit.traits_of(function)
    if needs is not None:
        traits = traits._replace(needs=needs, methods=None)
    if higher_is_better is not None:
        check_flags(higher_is_better=higher_is_better)
        traits = traits._replace(higher_is_better=bool(higher_is_better))
    parameters = scikit.parameters_of(function)
    keyword = next((key for key in ("sample_weight", "weights") if key in parameters), None)
    return Function(
        name=name or own_name,
        bounds=checked_bounds(bounds),
        higher_is_better=traits.higher_is_better,
        needs=traits.needs or "values",
        arguments=None,
        undefined_when="its function is not finite",
        function=function,
        weights_keyword=keyword,
        requires_weights=keyword is not None and parameters[keyword].default is Parameter.empty,
        is_declared=traits.needs is not None,
        methods=traits.methods,
    )


def name_of(function: Callable[..., Any]) -> str:
    name = getattr(function, "__name__", "")
    return name if name.isidentifier() else "metric"
