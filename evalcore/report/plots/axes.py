"""The colours and sizes that the figures have in common.

Wherever a user's name is drawn, `parse_math=False` keeps its dollar signs from being read as TeX.
"""

from collections.abc import Iterable

from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.figure import Figure

BLUE = "tab:blue"
GREY = "0.55"

# In inches.
FIGURE_WIDTH = 6
PLOT_WIDTH = 5
CHARACTER_WIDTH = 0.085


def prepare_axes(ax: Axes | None, height: float = 4.0) -> Axes:
    """Take the user's axes, or make a figure of this height in inches, and remove the frame."""
    if ax is None:
        _, ax = pyplot.subplots(figsize=(FIGURE_WIDTH, height), layout="constrained")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def figure_of(ax: Axes) -> Figure:
    """Give the whole figure that the axes are in."""
    figure = ax.get_figure(root=True)
    assert figure is not None
    return figure


def widen_for_names(ax: Axes, names: Iterable[str], sides: int = 1) -> None:
    """Widen the figure, so that the plot keeps its size beside names on one or two sides."""
    longest = max(map(len, names))
    figure_of(ax).set_figwidth(PLOT_WIDTH + sides * CHARACTER_WIDTH * longest)
