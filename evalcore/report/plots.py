"""Figures. Each function draws on the axes `ax`, or on new ones, and returns them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from evalcore.assess.bootstrap import Bootstrap
from evalcore.extras import needs_extra
from evalcore.inputs.labels import Label
from evalcore.report.bands import band
from evalcore.results import Comparison, Estimate, Leaderboard, Ranking
from evalcore.results.text import percent
from evalcore.validation.calls.curves import Curve

with needs_extra("plot"):
    from matplotlib import pyplot
    from matplotlib.axes import Axes

__all__ = [
    "bootstrap",
    "critical_difference",
    "curve",
    "differences",
    "intervals",
    "precision_recall",
    "roc",
]

INK, FADED = "tab:blue", "0.55"


def _axes(ax: Axes | None, height: float = 4.0) -> Axes:
    """The plot keeps its size, and long names extend the saved figure beyond it."""
    if ax is None:
        ax = pyplot.subplots(figsize=(6, height), layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _make_room(ax: Axes, names: Sequence[str], own: bool, sides: int = 1) -> None:
    figure: Any = ax.figure
    if own:
        figure.set_figwidth(5 + sides * 0.085 * max(map(len, names)))


def _forest(
    ax: Axes | None, named: Mapping[str, Estimate], strong: Sequence[bool], label: str
) -> Axes:
    own, ax = ax is None, _axes(ax, 1.2 + 0.25 * len(named))
    for row, (estimate, marked) in enumerate(zip(named.values(), strong, strict=True)):
        color = INK if marked else FADED
        ax.plot([estimate.low, estimate.high], [row, row], color=color)
        ax.plot(estimate.value, row, "o", color=color, markerfacecolor=color if marked else "white")
    ax.set_yticks(range(len(named)), list(named), parse_math=False)
    ax.set_ylim(len(named) - 0.5, -0.5)
    ax.grid(axis="x", color="0.9")
    ax.set_xlabel(label, parse_math=False)
    _make_room(ax, list(named), own)
    return ax


def intervals(result: Leaderboard | Mapping[str, Estimate], ax: Axes | None = None) -> Axes:
    """Each model's value and interval. A leaderboard's best set is filled in."""
    if isinstance(result, Leaderboard):
        named = dict(zip(result.names, result.estimates, strict=True))
        best = result.best_set
    else:
        named, best = dict(result), list(result)
    first = next(iter(named.values()))
    key = "\nfilled: cannot be told from the best" * isinstance(result, Leaderboard)
    return _forest(
        ax,
        named,
        [name in best for name in named],
        f"{first.name}, with {percent(first.level)} intervals{key}",
    )


def differences(results: Comparison | Mapping[str, Comparison], ax: Axes | None = None) -> Axes:
    """Paired differences beside zero, filled in where they are clear. Learners show each split."""
    named = (
        dict(results)
        if isinstance(results, Mapping)
        else {"{}\n− {}".format(*results.names): results}
    )
    first = next(iter(named.values()))
    label = f"{first.difference.name}, with {percent(first.difference.level)} intervals"
    clear = [result.higher is not None for result in named.values()]
    ax = _forest(ax, {name: result.difference for name, result in named.items()}, clear, label)
    for row, result in enumerate(named.values()):
        splits = getattr(result, "differences", ())
        ax.plot(splits, np.full(len(splits), row + 0.2), "|", color=FADED)
    ax.axvline(0, color="black", linewidth=0.8)
    return ax


def bootstrap(
    result: Bootstrap, ax: Axes | None = None, *, method: str = "bca", level: float = 0.95
) -> Axes:
    """The replicates' distribution, with the value and its interval."""
    ax = _axes(ax)
    interval = result.interval(method, level=level)
    drawn = np.asarray(result.replicates)
    drawn = drawn[~np.isnan(drawn)]
    distinct, counts = np.unique(drawn.round(12), return_counts=True)
    if len(distinct) <= 150:  # equal bins would comb a discrete distribution
        ax.vlines(distinct, 0, counts, color=FADED, linewidth=3)
    else:
        ax.hist(drawn, bins=50, color=FADED)
    ax.axvspan(
        interval.low,
        interval.high,
        color=INK,
        alpha=0.15,
        label=f"{percent(level)} interval ({interval.method})",
    )
    ax.axvline(result.value, color=INK, label="value")
    ax.set_xlabel(result.name, parse_math=False)
    ax.set(ylabel="resamples", ylim=0)
    ax.legend(frameon=False, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
    return ax


def _with_bands(
    kind: str, truth: Any, scores: Any, ax: Axes | None, labels: tuple[str, str], **options: Any
) -> Axes:
    named = scores if isinstance(scores, Mapping) else {"": scores}
    own, ax, lines = ax is None, _axes(ax, max(4.5, 0.22 * len(named))), []
    for index, values in enumerate(named.values()):
        grid, estimate = band(kind, truth, values, **options)
        style = ("-", "--", ":", "-.", (0, (6, 1, 1, 1, 1, 1)))[index // 10 % 5]
        lines += ax.plot(grid, estimate.value, linestyle=style)
        ax.fill_between(
            grid,
            estimate.low,
            estimate.high,
            color=lines[-1].get_color(),
            alpha=min(0.2, 1 / len(named)),
            linewidth=0,
        )
    ax.set(xlabel=labels[0], ylabel=labels[1], xlim=(0, 1), ylim=(0, 1.01))
    if isinstance(scores, Mapping):
        # The names go in afterwards, as a legend would hide one that starts with "_".
        legend = ax.legend(
            lines,
            ["x"] * len(lines),
            frameon=False,
            loc="upper left",
            bbox_to_anchor=(1, 1),
            labelspacing=0.3,
        )
        for text, name in zip(legend.get_texts(), named, strict=True):
            text.set(text=str(name), parse_math=False)
        _make_room(ax, [f"{name}{'':8}" for name in named], own)
    return ax


def roc(
    truth: Any,
    scores: Any,
    ax: Axes | None = None,
    *,
    positive: Label | None = None,
    groups: Any = None,
    level: float = 0.95,
) -> Axes:
    """ROC curves with pointwise bootstrap bands, for one model's `scores` or a dict of them."""
    labels = "false positive rate", "true positive rate"
    ax = _with_bands(
        "roc", truth, scores, ax, labels, positive=positive, groups=groups, level=level
    )
    ax.plot([0, 1], [0, 1], color=FADED, linewidth=0.8)
    return ax


def precision_recall(
    truth: Any,
    scores: Any,
    ax: Axes | None = None,
    *,
    positive: Label | None = None,
    groups: Any = None,
    level: float = 0.95,
) -> Axes:
    """Precision-recall curves with pointwise bootstrap bands, like `roc`."""
    return _with_bands(
        "precision",
        truth,
        scores,
        ax,
        ("recall", "precision"),
        positive=positive,
        groups=groups,
        level=level,
    )


def critical_difference(result: Ranking, ax: Axes | None = None) -> Axes:
    """Demšar's diagram: mean ranks, with a bar across each run of models that no test separates."""
    names = result.names
    ranks = np.asarray(result.mean_ranks)
    count = len(result.names)
    close = np.asarray(result.p_values) >= 1 - result.level
    ends = [
        max(j for j in range(i, count) if close[i : j + 1, i : j + 1].all()) for i in range(count)
    ]
    runs = [(i, end) for i, end in enumerate(ends) if end > i and end > max(ends[:i], default=-1)]
    half, top = -(-count // 2), 0.4 * len(runs) + 1
    own, ax = ax is None, _axes(ax, 1.2 + 0.24 * (half + top))
    first = np.floor(ranks[0])
    last = max(np.ceil(ranks[-1]), np.floor(ranks[0]) + 1)
    for i, (name, rank) in enumerate(zip(names, ranks, strict=True)):
        depth, edge, side = (top + i, first, -1) if i < half else (top + count - 1 - i, last, 1)
        ax.plot([rank, rank, edge], [0, depth, depth], color=FADED, linewidth=0.8, clip_on=False)
        ax.annotate(
            name,
            (edge, depth),
            (4 * side, 0),
            textcoords="offset points",
            ha="left" if side > 0 else "right",
            va="center",
            parse_math=False,
            annotation_clip=False,
        )
    for depth, (start, end) in enumerate(runs, 1):
        ax.plot(ranks[[start, end]], [0.4 * depth] * 2, color=INK, linewidth=3, clip_on=False)
    ax.set(xlim=(first, last), ylim=(top + half - 0.5, 0), yticks=[])
    ax.spines[["left", "bottom"]].set_visible(False)
    ax.spines["top"].set_visible(True)
    ax.xaxis.tick_top()
    critical = f", critical difference {result.critical_difference:.2f}" * (
        result.test == "nemenyi"
    )
    ax.set_title(f"mean rank ({result.test}{critical})", fontsize="medium")
    _make_room(ax, names, own, sides=2)
    return ax


def curve(result: Curve, ax: Axes | None = None) -> Axes:
    """A learning or validation curve: mean scores, with bands of one standard deviation."""
    ax, values = _axes(ax), result.values
    numeric = all(isinstance(value, int | float) for value in values)
    x = np.array(values, float) if numeric else np.arange(len(values))
    for label, mean, scores in (
        ("training", result.mean_train_scores, result.train_scores),
        ("test", result.mean_scores, result.scores),
    ):
        spread = scores.std(axis=1)
        ax.plot(x, mean, "o-", label=label)
        ax.fill_between(x, mean - spread, mean + spread, alpha=0.15, linewidth=0)
    if not numeric:
        ax.set_xticks(x, list(map(str, values)), parse_math=False)
    elif x.min() > 0 and x.max() > 30 * x.min():
        ax.set_xscale("log")
    ax.set_xlabel(result.name, parse_math=False)
    ax.set_ylabel(result.metric, parse_math=False)
    ax.legend(frameon=False)
    return ax
