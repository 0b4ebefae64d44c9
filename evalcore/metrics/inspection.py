"""Signs that a plain function was written for scores or probabilities, and not for labels.

Such a function runs on hard labels too, and then gives a plausible wrong number. A sign is only
ever a reason to ask for `needs=`: the function may do anything to its input before it uses it.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from types import CodeType, FunctionType, MethodType, ModuleType

from evalcore.metrics import scikit
from evalcore.metrics.metric import Metric

SCORE_PARAMETER = re.compile(r"(^|_)(scores?|prob(s|as?|abilit(y|ies))?|logits?|decisions?)($|_)")
SCORE_METRICS = frozenset({
    *scikit.OF_PROBABILITIES, "average_precision", "average_precision_score", "brier",
    "calibration_curve", "coverage_error", "dcg_score", "det_curve", "ece", "hinge", "hinge_loss",
    "label_ranking_average_precision_score", "label_ranking_loss", "ndcg_score",
    "precision_recall_curve", "roc_auc", "roc_auc_score", "roc_curve", "top_k_accuracy",
    "top_k_accuracy_score",
})  # fmt: skip
LIBRARIES = ("builtins", "evalcore", "jax", "numpy", "pandas", "scipy", "sklearn")


def sign_of_scores(function: Callable[..., object]) -> str | None:
    """Why `function` seems to want scores, as a clause; None if nothing suggests it."""
    for parameter in list(scikit.parameters_of(function))[1:2]:
        if SCORE_PARAMETER.search(parameter.lower()):
            return f"its second parameter is called {parameter}"
    used = next((name for name in _names_used(function, {}) if name in SCORE_METRICS), None)
    return None if used is None else f"it uses {used}"


def _names_used(value: object, seen: dict[int, object]) -> Iterator[str]:
    """The names in a callable's code, and in that of the user's callables that it refers to."""
    if id(value) in seen or isinstance(value, ModuleType | type) or not callable(value):
        return
    seen[id(value)] = value
    inner: list[object] = []
    if isinstance(value, Metric):
        yield re.sub(r"_\d+_", "_k_", value.name)
        inner = [value.function and value.function.function]
    elif isinstance(value, partial):
        inner = [value.func, *value.args, *value.keywords.values()]
    elif isinstance(value, MethodType):
        inner = [value.__func__, *getattr(value.__self__, "__dict__", {}).values()]
    elif not isinstance(value, FunctionType):
        if not _is_library(type(value).__module__):
            inner = [type(value).__call__, *getattr(value, "__dict__", {}).values()]
    elif _is_library(value.__globals__.get("__name__", "")):
        yield value.__name__
    else:
        names = list(_names_in(value.__code__))
        yield from names
        inner = [*map(value.__globals__.get, names), *_bound_values(value)]
    for each in inner:
        yield from _names_used(each, seen)


def _is_library(module: str) -> bool:
    return module.partition(".")[0] in LIBRARIES


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)
        elif isinstance(constant, str):
            yield constant


def _bound_values(function: FunctionType) -> Iterator[object]:
    yield from function.__defaults__ or ()
    yield from (function.__kwdefaults__ or {}).values()
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # a variable that has no value yet
            yield cell.cell_contents
