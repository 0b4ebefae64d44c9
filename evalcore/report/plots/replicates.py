"""The distribution of a bootstrap's replicates."""

import numpy as np
from matplotlib.axes import Axes

from evalcore.assess.replicates import Bootstrap
from evalcore.inference.bootstrap import BootstrapName
from evalcore.report.plots.axes import BLUE, GREY, prepare_axes
from evalcore.results.text import percent

MOST_BARS = 150
"""Up to so many distinct values get a bar each. Equal bins would hold uneven numbers of them."""


def bootstrap(
    result: Bootstrap, ax: Axes | None = None, *, method: BootstrapName = "bca", level: float = 0.95
) -> Axes:
    """Plot the distribution of the replicates, with the value and its interval.

    Args:
        result: What `ec.bootstrap` returned, for a metric with one value.
        ax: The axes to draw on. By default, new ones.
        method: The interval to shade, by a name that `Bootstrap.interval` takes.
        level: The interval's confidence level.

    Returns:
        The axes.

    Raises:
        ValueError: If the method is unknown, or the level is not between 0 and 1.

    Example:
        >>> import evalcore as ec
        >>> from matplotlib.figure import Figure
        >>> result = ec.bootstrap("mean", [0.2, 0.9, 0.4, 0.7, 0.5], resamples=200)
        >>> ec.plots.bootstrap(result, Figure().subplots()).get_ylabel()
        'resamples'
    """
    ax = prepare_axes(ax)
    interval = result.interval(method, level=level)
    replicates = np.asarray(result.replicates)
    replicates = replicates[~np.isnan(replicates)]
    distinct, counts = np.unique(replicates.round(12), return_counts=True)
    if len(distinct) <= MOST_BARS:
        ax.vlines(distinct, 0, counts, color=GREY, linewidth=3)
    else:
        ax.hist(replicates, bins=50, color=GREY)
    label = f"{percent(level)} interval ({interval.method})"
    ax.axvspan(float(interval.low), float(interval.high), color=BLUE, alpha=0.15, label=label)
    ax.axvline(float(result.value), color=BLUE, label="value")
    ax.set_xlabel(result.name, parse_math=False)
    ax.set(ylabel="resamples", ylim=0)
    ax.legend(frameon=False, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
    return ax
