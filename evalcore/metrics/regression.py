"""Constructors of the metrics that judge predicted values.

For a matrix of targets, `layout="outputs"` judges each column on its own. `average` is then
"macro" for the mean of their values, or None for a value for each. `layout="tokens"` pools all
entries. RMSE and R² need one of the two, as they give different answers.
"""

from collections.abc import Callable
from math import inf

from evalcore import per_example
from evalcore.backend import Array
from evalcore.inputs.layouts import Layout
from evalcore.inputs.options import check_choice
from evalcore.metrics.means import ROOT, Link, Mean, RSquared
from evalcore.metrics.metric import Metric
from evalcore.metrics.outputs import OutputAverage, Outputs


def _laid_out(single: Mean | RSquared, average: OutputAverage) -> Metric:
    check_choice(single.layout, "layout", (None, "tokens", "outputs"))
    averages = ("macro", "weighted", None) if isinstance(single, RSquared) else ("macro", None)
    check_choice(average, "average", averages)
    if single.layout != "outputs":
        if average != "macro":
            raise ValueError(f'{single.name} takes average= only with layout="outputs"')
        return single
    return Outputs(
        name=f"weighted_{single.name}" if average == "weighted" else single.name,
        bounds=single.bounds,
        higher_is_better=single.higher_is_better,
        layout="outputs",
        undefined_when="an output's truth is constant, or all of it is masked",
        single=single,
        average=average,
    )


def _error(
    name: str, score: Callable[..., Array], layout: Layout, link: Link | None = None
) -> Mean:
    return Mean(
        name=name, bounds=(0.0, inf), higher_is_better=False, layout=layout, score=score, link=link
    )


def mse(*, layout: Layout = None, average: OutputAverage = "macro") -> Metric:
    """The mean squared error."""
    return _laid_out(_error("mse", per_example.squared, layout), average)


def rmse(*, layout: Layout = None, average: OutputAverage = "macro") -> Metric:
    """The root of the mean squared error."""
    return _laid_out(_error("rmse", per_example.squared, layout, ROOT), average)


def mae(*, layout: Layout = None, average: OutputAverage = "macro") -> Metric:
    """The mean absolute error."""
    return _laid_out(_error("mae", per_example.absolute, layout), average)


def r2(*, layout: Layout = None, average: OutputAverage = "macro") -> Metric:
    """The share of the truth's variance that the predictions explain.

    `average="weighted"` weights each output by its variance.
    """
    single = RSquared(
        name="r2",
        bounds=(-inf, 1.0),
        higher_is_better=True,
        layout=layout,
        undefined_when="truth is constant",
    )
    return _laid_out(single, average)
