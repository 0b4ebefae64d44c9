"""What scikit-learn's metric functions and scorers need, read without importing it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from inspect import Parameter, signature
from typing import Any, NamedTuple, TypeAlias

from evalcore.base.types import Numeric
from evalcore.inputs.labels import Label
from evalcore.metrics.metric import Needs

Function: TypeAlias = Callable[..., object]

OF_PROBABILITIES = ("log_loss", "brier_score_loss", "d2_log_loss_score", "d2_brier_score")
OF_ORDER = ("roc_auc_score", "average_precision_score")
PROPORTIONS = ("accuracy_score", "zero_one_loss", "hamming_loss")


class Traits(NamedTuple):
    """What is known of a function before it is called."""

    needs: Needs | None = None
    higher_is_better: bool | None = None
    methods: tuple[str, ...] | None = None
    """The model's methods that it accepts, in order of preference, if `needs` does not say."""


@dataclass(frozen=True, eq=False)
class Signed:
    """A scorer as a function of the truth and a model's output."""

    function: Callable[..., Numeric]
    sign: int

    def __call__(self, *data: object, **options: object) -> Numeric:
        return self.sign * self.function(*data, **options)


def parameters_of(function: Function) -> Mapping[str, Parameter]:
    """With the keywords that a `partial` or a scorer has bound as their defaults."""
    try:
        return signature(function.function if isinstance(function, Signed) else function).parameters
    except ValueError:  # built-in functions have no signature
        return {}


def innermost(function: Function) -> Function:
    """The function inside any scorer and `partial`."""
    if isinstance(function, Signed):
        return innermost(function.function)
    return innermost(function.func) if isinstance(function, partial) else function


def is_scikit_metric(function: Function) -> bool:
    # A user's wrapper takes on the `__module__` of what it wraps, but keeps its own globals.
    defined_in = getattr(innermost(function), "__globals__", {}).get("__name__", "")
    return bool(
        defined_in.startswith("sklearn.") and _module_of(function).startswith("sklearn.metrics.")
    )


def _module_of(function: Function) -> str:
    return getattr(innermost(function), "__module__", None) or ""


def _name_of(function: Function) -> str:
    return getattr(innermost(function), "__name__", "")


def ranks_rows(function: Function) -> bool:
    """Whether it is named as one of the metrics to which only the order of the scores matters."""
    return _name_of(function) in OF_ORDER


def is_proportion(function: Function) -> bool:
    """Whether it is scikit-learn's proportion of right or wrong labels."""
    return is_scikit_metric(function) and _name_of(function) in PROPORTIONS


def perfect_score(function: Function) -> float | None:
    """The best value of a scikit-learn metric that has no worst one, such as 0 for MSE."""
    name = _name_of(function)
    unbounded = (
        _module_of(function).endswith("._regression") or "log_loss" in name or "hinge" in name
    )
    if not (is_scikit_metric(function) and unbounded):
        return None
    sign = function.sign if isinstance(function, Signed) else 1
    return sign * float(name.endswith("_score"))


def positive_of(function: Function) -> Label | None:
    """The class whose score a function takes when there are two; None for the later one."""
    bound = getattr(function.function if isinstance(function, Signed) else function, "keywords", {})
    declared = parameters_of(function).get("pos_label")
    default = None if declared is None or declared.default is Parameter.empty else declared.default
    positive: Label | None = bound.get("pos_label", default)
    return positive


def traits_of(function: Function) -> Traits:
    """Those of a function in `sklearn.metrics`, by its naming rules. Others have none."""
    if not is_scikit_metric(function):
        return Traits()
    name = _name_of(function)
    module = _module_of(function).rpartition(".")[2]
    direction = None
    if name.endswith(("_score", "_corrcoef")):
        direction = True
    elif name.endswith(("_error", "_loss", "_deviance")):
        direction = False
    if name in OF_PROBABILITIES:
        return Traits("probabilities", direction)
    if name == "hinge_loss":
        return Traits("scores", direction, ("decision_function",))
    if name == "roc_auc_score":  # which for many classes takes only probabilities
        return Traits("scores", direction)
    if module == "_ranking":
        return Traits("scores", direction, ("decision_function", "predict_proba"))
    if module in ("_classification", "_scorer"):
        return Traits("labels", direction)
    return Traits("values", direction) if module in ("_regression", "_supervised") else Traits()


def is_scorer(value: object) -> bool:
    """Whether it is one of scikit-learn's objects that take (estimator, X, y)."""
    return any(kind.__module__ == "sklearn.metrics._scorer" for kind in type(value).__mro__)


def from_scorer(scorer: Any) -> tuple[Signed, str, Traits]:
    """A scorer's function, name and traits. scikit-learn has no public way to read them."""
    if not hasattr(scorer, "_score_func"):
        raise TypeError(
            f"{scorer!r} has no single function of the truth and a prediction; name a metric, "
            "or pass one or more scorers from get_scorer or make_scorer"
        )
    function = Signed(partial(scorer._score_func, **scorer._kwargs), scorer._sign)
    response = scorer._response_method
    methods = (response,) if isinstance(response, str) else tuple(response)
    needs: Needs
    if methods[0] == "predict":
        needs = "labels" if traits_of(function).needs not in (None, "values") else "values"
    else:
        needs = "probabilities" if methods == ("predict_proba",) else "scores"
    name = _name_of(function)
    variants = (scorer._kwargs.get(option) for option in ("multi_class", "average"))
    words = [
        *(["neg"] if scorer._sign < 0 else []),
        name if name.isidentifier() else "metric",
        *(variant for variant in variants if variant not in (None, "binary")),
    ]
    return function, "_".join(map(str, words)), Traits(needs, True, methods)
