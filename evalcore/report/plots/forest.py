"""Forest plots, with one row for each estimate and its interval."""

from collections.abc import Container, Mapping

import numpy as np
from matplotlib.axes import Axes

from evalcore.report.plots.axes import BLUE, GREY, prepare_axes, widen_for_names
from evalcore.results import Comparison, Estimate, Leaderboard, LearnerComparison
from evalcore.results.text import percent


def _forest(
    given: Axes | None, named: Mapping[str, Estimate], filled: Container[str], key: str = ""
) -> Axes:
    """Draw the estimates from the top down. `key` is added to the axis label."""
    if not named:
        raise ValueError("there are no results to plot")
    ax = prepare_axes(given, height=1.2 + 0.25 * len(named))
    for row, (name, estimate) in enumerate(named.items()):
        color = BLUE if name in filled else GREY
        face = BLUE if name in filled else "white"
        ax.plot([estimate.low, estimate.high], [row, row], color=color)
        ax.plot(estimate.value, row, "o", color=color, markerfacecolor=face)
    ax.set_yticks(range(len(named)), list(named), parse_math=False)
    ax.set_ylim(len(named) - 0.5, -0.5)
    ax.grid(axis="x", color="0.9")
    first = next(iter(named.values()))
    ax.set_xlabel(f"{first.name}, with {percent(first.level)} intervals{key}", parse_math=False)
    if given is None:
        widen_for_names(ax, named)
    return ax


def intervals(result: Leaderboard | Mapping[str, Estimate], ax: Axes | None = None) -> Axes:
    """Plot each model's value and interval.

    Args:
        result: A leaderboard, or estimates by name. For a leaderboard, only the models that
            cannot be told from the best have filled markers.
        ax: The axes to draw on. By default, new ones that are sized for the names.

    Returns:
        The axes.

    Raises:
        ValueError: If there is no estimate, or one has several values, such as one per class.

    Example:
        >>> import evalcore as ec
        >>> from matplotlib.figure import Figure
        >>> estimates = {"a": ec.estimate("mean", [1, 1, 0, 1]), "b": ec.estimate("mean", [0, 1])}
        >>> ec.plots.intervals(estimates, Figure().subplots()).get_xlabel()
        'mean, with 95% intervals'
    """
    if not isinstance(result, Leaderboard):
        return _forest(ax, result, filled=result)
    named = dict(zip(result.names, result.estimates, strict=True))
    return _forest(ax, named, result.best_set, "\nfilled: cannot be told from the best")


def differences(results: Comparison | Mapping[str, Comparison], ax: Axes | None = None) -> Axes:
    """Plot paired differences and their intervals beside zero.

    A clear difference has a filled marker. A comparison of learners also has a tick for each split.

    Args:
        results: A comparison, or comparisons by name.
        ax: The axes to draw on. By default, new ones that are sized for the names.

    Returns:
        The axes.

    Raises:
        ValueError: If there is no comparison.

    Example:
        >>> import evalcore as ec
        >>> from matplotlib.figure import Figure
        >>> result = ec.compare("mean", [1, 1, 0, 1], [0, 1, 0, 0], names=("new", "old"))
        >>> ax = ec.plots.differences(result, Figure().subplots())
        >>> print(ax.get_yticklabels()[0].get_text())
        new
        − old
    """
    if not isinstance(results, Mapping):
        a, b = results.names
        results = {f"{a}\n− {b}": results}
    clear = {name for name, result in results.items() if result.higher is not None}
    ax = _forest(ax, {name: result.difference for name, result in results.items()}, clear)
    for row, result in enumerate(results.values()):
        splits = np.asarray(result.differences if isinstance(result, LearnerComparison) else ())
        ax.plot(splits, np.full(len(splits), row + 0.2), "|", color=GREY)
    ax.axvline(0, color="black", linewidth=0.8)
    return ax
