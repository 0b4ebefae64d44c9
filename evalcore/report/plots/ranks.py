"""The critical difference diagram of models' mean ranks across data sets."""

from math import ceil

import numpy as np
from matplotlib.axes import Axes

from evalcore.base.types import HostArray
from evalcore.report.plots.axes import BLUE, GREY, prepare_axes, widen_for_names
from evalcore.results import Ranking

BAR_SPACING = 0.4
"""In lines of names."""


def _cliques(tied: HostArray) -> list[tuple[int, int]]:
    """Find the first and last model of each maximal run in which every pair is `tied`."""
    count = len(tied)
    cliques = []
    covered = -1
    for first in range(count):
        last = max(j for j in range(first, count) if tied[first : j + 1, first : j + 1].all())
        if last > max(first, covered):  # It has two models, and is not inside an earlier run.
            cliques.append((first, last))
        covered = max(covered, last)
    return cliques


def _draw_name(ax: Axes, name: str, rank: float, edge: float, depth: float, left: bool) -> None:
    """Draw a line down from a mean rank and across to an edge, and the name beyond that edge."""
    ax.plot([rank, rank, edge], [0, depth, depth], color=GREY, linewidth=0.8, clip_on=False)
    ax.annotate(
        name,
        (edge, depth),
        (-4 if left else 4, 0),
        textcoords="offset points",
        ha="right" if left else "left",
        va="center",
        parse_math=False,
        annotation_clip=False,
    )


def critical_difference(result: Ranking, ax: Axes | None = None) -> Axes:
    """Plot mean ranks, with a bar across each run of models that no test separates.

    Args:
        result: What `ec.rank_across` returned.
        ax: The axes to draw on. By default, new ones that are sized for the names.

    Returns:
        The axes.

    Raises:
        ValueError: If the result has NaN for its p-values, as after bad input under `jit`.

    Example:
        >>> import evalcore as ec
        >>> from matplotlib.figure import Figure
        >>> scores = {"a": [0.9, 0.8, 0.7], "b": [0.8, 0.7, 0.8], "c": [0.6, 0.5, 0.6]}
        >>> ranking = ec.rank_across(scores, higher_is_better=True)
        >>> ax = ec.plots.critical_difference(ranking, Figure().subplots())
        >>> [text.get_text() for text in ax.texts]
        ['a', 'b', 'c']

    References:
        Demšar (2006), Statistical comparisons of classifiers over multiple data sets, JMLR 7.
    """
    names = result.names
    ranks = np.asarray(result.mean_ranks)
    cliques = _cliques(np.asarray(result.p_values) >= 1 - result.level)
    # The bars lie under the axis. Below them, the better half is named on the left.
    names_top = BAR_SPACING * len(cliques) + 1
    on_left = ceil(len(names) / 2)
    is_new = ax is None
    ax = prepare_axes(ax, height=1.2 + 0.24 * (on_left + names_top))

    left_edge = np.floor(ranks[0])
    right_edge = max(np.ceil(ranks[-1]), left_edge + 1)
    for i, (name, rank) in enumerate(zip(names, ranks, strict=True)):
        if i < on_left:
            _draw_name(ax, name, rank, left_edge, names_top + i, left=True)
        else:
            _draw_name(ax, name, rank, right_edge, names_top + len(names) - 1 - i, left=False)
    for number, (first, last) in enumerate(cliques, 1):
        depth = BAR_SPACING * number
        ax.plot(ranks[[first, last]], [depth, depth], color=BLUE, linewidth=3, clip_on=False)

    ax.set(xlim=(left_edge, right_edge), ylim=(names_top + on_left - 0.5, 0), yticks=[])
    ax.spines[["left", "bottom"]].set_visible(False)
    ax.spines["top"].set_visible(True)
    ax.xaxis.tick_top()
    test: str = result.test
    if test == "nemenyi":
        test += f", critical difference {result.critical_difference:.2f}"
    ax.set_title(f"mean rank ({test})", fontsize="medium")
    if is_new:
        widen_for_names(ax, names, sides=2)
    return ax
