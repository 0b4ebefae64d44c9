"""Curves with bands: ROC, precision-recall, learning and validation curves."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from evalcore.base.types import ArrayLike
from evalcore.inputs.labels import Label
from evalcore.report.plots import bands
from evalcore.report.plots.axes import GREY, prepare_axes, widen_for_names
from evalcore.results import Estimate
from evalcore.validation.calls.curves import Curve

COLOURS = 10
"""Matplotlib repeats its colours after so many lines, so the line style changes then."""
LINE_STYLES = ("-", "--", ":", "-.", (0, (6, 1, 1, 1, 1, 1)))
LEGEND_KEY = " " * 8
"""As wide as the line before a name in the legend."""
LOG_SCALE_RATIO = 30
"""An axis is logarithmic if its largest value is more than so many times its smallest."""


def _add_legend(ax: Axes, lines: Sequence[Line2D], names: Sequence[str]) -> None:
    # The names go in afterwards, since a legend would hide one that starts with "_".
    legend = ax.legend(
        lines,
        ["x" for _ in lines],
        frameon=False,
        loc="upper left",
        bbox_to_anchor=(1, 1),
        labelspacing=0.3,
    )
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=name, parse_math=False)


def _curves_with_bands(
    given: Axes | None,
    scores: ArrayLike | Mapping[str, ArrayLike],
    band_of: Callable[[ArrayLike], Estimate],
) -> Axes:
    named = scores if isinstance(scores, Mapping) else {"": scores}
    ax = prepare_axes(given, height=max(4.5, 0.22 * len(named)))
    lines = []
    for index, values in enumerate(named.values()):
        band = band_of(values)
        style = LINE_STYLES[index // COLOURS % len(LINE_STYLES)]
        (line,) = ax.plot(bands.GRID, band.value, linestyle=style)
        opacity = min(0.2, 1 / len(named))
        ax.fill_between(
            bands.GRID, band.low, band.high, color=line.get_color(), alpha=opacity, linewidth=0
        )
        lines.append(line)
    ax.set(xlim=(0, 1), ylim=(0, 1.01))
    if isinstance(scores, Mapping):
        names = list(map(str, named))
        _add_legend(ax, lines, names)
        if given is None:
            widen_for_names(ax, [LEGEND_KEY + name for name in names])
    return ax


def roc(
    truth: ArrayLike,
    scores: ArrayLike | Mapping[str, ArrayLike],
    ax: Axes | None = None,
    *,
    positive: Label | None = None,
    groups: ArrayLike | None = None,
    level: float = 0.95,
) -> Axes:
    """Plot ROC curves, with pointwise percentile bootstrap bands.

    Args:
        truth: The true labels.
        scores: One model's scores, or several models' by name. Higher means more likely positive.
        ax: The axes to draw on. By default, new ones that are sized for the names.
        positive: The positive class, unless the labels are 0/1, ±1 or Boolean.
        groups: Each row's group, where rows are not independent. Whole groups are resampled.
        level: The confidence level of the band at each false positive rate, not at all at once.

    Returns:
        The axes.

    Raises:
        ValueError: If the truth has only one class, or if there is a score for each of several
            classes and `positive` does not pick one.

    Example:
        >>> import evalcore as ec
        >>> from matplotlib.figure import Figure
        >>> ax = ec.plots.roc([0, 0, 1, 0, 1, 1], [1, 2, 3, 4, 5, 6], Figure().subplots())
        >>> ax.get_ylabel()
        'true positive rate'

    References:
        Fawcett (2006), An introduction to ROC analysis, Pattern Recognition Letters 27.
    """
    metric = bands.true_positive_rates(positive)
    ax = _curves_with_bands(ax, scores, lambda x: bands.band(metric, truth, x, groups, level))
    ax.set(xlabel="false positive rate", ylabel="true positive rate")
    ax.plot([0, 1], [0, 1], color=GREY, linewidth=0.8)
    return ax


def precision_recall(
    truth: ArrayLike,
    scores: ArrayLike | Mapping[str, ArrayLike],
    ax: Axes | None = None,
    *,
    positive: Label | None = None,
    groups: ArrayLike | None = None,
    level: float = 0.95,
) -> Axes:
    """Plot precision-recall curves, with pointwise percentile bootstrap bands.

    Args:
        truth: The true labels.
        scores: One model's scores, or several models' by name. Higher means more likely positive.
        ax: The axes to draw on. By default, new ones that are sized for the names.
        positive: The positive class, unless the labels are 0/1, ±1 or Boolean.
        groups: Each row's group, where rows are not independent. Whole groups are resampled.
        level: The confidence level of the band at each recall, not at all at once.

    Returns:
        The axes.

    Raises:
        ValueError: If the truth has only one class, or if there is a score for each of several
            classes and `positive` does not pick one.

    Example:
        >>> import evalcore as ec
        >>> from matplotlib.figure import Figure
        >>> truth = [0, 0, 1, 0, 1, 1]
        >>> ax = ec.plots.precision_recall(truth, [1, 2, 3, 4, 5, 6], Figure().subplots())
        >>> float(ax.lines[0].get_ydata()[-1])  # The precision at full recall.
        0.75
    """
    metric = bands.precisions(positive)
    ax = _curves_with_bands(ax, scores, lambda x: bands.band(metric, truth, x, groups, level))
    ax.set(xlabel="recall", ylabel="precision")
    return ax


def curve(result: Curve, ax: Axes | None = None) -> Axes:
    """Plot a learning or validation curve: the mean training and test scores over the splits.

    The bands are one standard deviation of the splits' scores, and are not confidence intervals.

    Args:
        result: What `ec.learning_curve` or `ec.validation_curve` returned.
        ax: The axes to draw on. By default, new ones.

    Returns:
        The axes.

    Raises:
        ModuleNotFoundError: If Matplotlib is not installed, as for all of `ec.plots`.

    Example:
        >>> import evalcore as ec
        >>> import numpy as np
        >>> from matplotlib.figure import Figure
        >>> x = np.arange(20.0)[:, None]
        >>> result = ec.validation_curve(
        ...     ec.learners.Ridge(), "l2", [0.1, 1.0], x, np.sqrt(x[:, 0]), metric="mse"
        ... )
        >>> ec.plots.curve(result, Figure().subplots()).get_xlabel()
        'l2'
    """
    ax = prepare_axes(ax)
    values = result.values
    numeric = all(isinstance(value, int | float) for value in values)
    x = np.array(values, float) if numeric else np.arange(len(values))
    for label, mean, scores in (
        ("training", result.mean_train_scores, result.train_scores),
        ("test", result.mean_scores, result.scores),
    ):
        deviation = np.asarray(scores).std(axis=1)
        ax.plot(x, mean, "o-", label=label)
        ax.fill_between(x, mean - deviation, mean + deviation, alpha=0.15, linewidth=0)
    if not numeric:
        ax.set_xticks(x, list(map(str, values)), parse_math=False)
    elif x.min() > 0 and x.max() > LOG_SCALE_RATIO * x.min():
        ax.set_xscale("log")
    ax.set_xlabel(result.name, parse_math=False)
    ax.set_ylabel(result.metric, parse_math=False)
    ax.legend(frameon=False)
    return ax
