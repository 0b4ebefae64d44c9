"""Metrics that judge predicted values."""

from dataclasses import replace
from math import inf
from typing import Literal

from evalcore.inputs.layouts import OutputLayout
from evalcore.inputs.options import check_choice
from evalcore.metrics.encoding import Axes, Options
from evalcore.metrics.families import per_example
from evalcore.metrics.families.means import ROOT, Score, mean_metric
from evalcore.metrics.families.outputs import OutputAverage, over_outputs
from evalcore.metrics.families.r_squared import R_SQUARED
from evalcore.metrics.formula import Link, Mean
from evalcore.metrics.metric import Metric


def _laid_out(single: Metric, layout: OutputLayout, average: OutputAverage) -> Metric:
    check_choice(layout, "layout", (None, "tokens", "outputs"))
    averages = ("macro", None) if single.mean else ("macro", "weighted", None)
    check_choice(average, "average", averages)
    # For a plain mean, pooling the outputs and averaging their values come to the same.
    single = replace(single, axes=Axes(needs_layout=not single.averages_rows))
    if layout == "outputs":
        return over_outputs(single, average)
    if average != "macro":
        raise ValueError(f'{single.name} takes average= only with layout="outputs"')
    return replace(single, options=Options(layout=layout))


def _error(name: str, score: Score, link: Link | None = None) -> Metric:
    return replace(mean_metric(name, score, Mean(link)), bounds=(0.0, inf), higher_is_better=False)


def mse(*, layout: OutputLayout = None, average: Literal["macro"] | None = "macro") -> Metric:
    """The mean squared error.

    Args:
        layout: For a matrix of targets: "outputs" judges each column on its own, and "tokens" pools
            all entries.
        average: With `layout="outputs"`: "macro" for the mean of the outputs' values, or None for a
            value for each.

    Returns:
        The metric, which takes the truth and a prediction.

    Raises:
        ValueError: If an option's value is not valid, or the two do not go together.

    Example:
        >>> float(mse()([1.0, 2.0], [1.0, 4.0]))
        2.0
    """
    return _laid_out(_error("mse", per_example.squared), layout, average)


def rmse(*, layout: OutputLayout = None, average: Literal["macro"] | None = "macro") -> Metric:
    """The root of the mean squared error.

    Args:
        layout: For a matrix of targets: "outputs" judges each column on its own, and "tokens" pools
            all entries. A matrix needs one of the two, as they give different answers.
        average: With `layout="outputs"`: "macro" for the mean of the outputs' values, or None for a
            value for each.

    Returns:
        The metric, which takes the truth and a prediction.

    Raises:
        ValueError: If an option's value is not valid, or the two do not go together.

    Example:
        >>> float(rmse()([1.0, 2.0], [4.0, 5.0]))
        3.0
    """
    return _laid_out(_error("rmse", per_example.squared, ROOT), layout, average)


def mae(*, layout: OutputLayout = None, average: Literal["macro"] | None = "macro") -> Metric:
    """The mean absolute error.

    Args:
        layout: For a matrix of targets: "outputs" judges each column on its own, and "tokens" pools
            all entries.
        average: With `layout="outputs"`: "macro" for the mean of the outputs' values, or None for a
            value for each.

    Returns:
        The metric, which takes the truth and a prediction.

    Raises:
        ValueError: If an option's value is not valid, or the two do not go together.

    Example:
        >>> float(mae()([1.0, 2.0], [1.0, 4.0]))
        1.0
    """
    return _laid_out(_error("mae", per_example.absolute), layout, average)


def r2(*, layout: OutputLayout = None, average: OutputAverage = "macro") -> Metric:
    """The fraction of the truth's variance that the predictions explain.

    Args:
        layout: For a matrix of targets: "outputs" judges each column on its own, and "tokens" pools
            all entries. A matrix needs one of the two, as they give different answers.
        average: With `layout="outputs"`: "macro" for the mean of the outputs' values, or None for a
            value for each. "weighted" weights each output by its variance.

    Returns:
        The metric, which takes the truth and a prediction.

    Raises:
        ValueError: If an option's value is not valid, or the two do not go together.

    Example:
        >>> float(r2()([1.0, 2.0, 3.0], [1.0, 2.0, 4.0]))
        0.5
    """
    return _laid_out(R_SQUARED, layout, average)
