"""Order statistics. The values are sorted once; a quantile is then a search of their weights."""

from math import gcd, nan

from evalcore.base.arrays import bincount, epsilon, namespace, running_count
from evalcore.base.types import Array
from evalcore.metrics.encoding import Encoded, Features
from evalcore.metrics.families.levels import STRIDE, level_count
from evalcore.metrics.formula import Context, Formula
from evalcore.metrics.metric import KeptRows, Metric, stream_columns
from evalcore.metrics.statistics import Sparse


def sorted_values(features: Features, classes: int) -> tuple[Sparse, Context]:
    """The statistics for a metric of the distribution of one array, such as a quantile.

    Args:
        features: One vector of values.
        classes: Unused.

    Returns:
        A table with a column for each distinct value, in rising order, so that the sums are their
        weights. A few empty columns may follow. The context is `(values - shift, shift)`, for
        each column's value and one shift.

    Raises:
        ValueError: If there is more than one feature.

    Example:
        >>> import numpy as np
        >>> table, (centred, shift) = sorted_values((np.array([5.0, 3.0, 5.0]),), 0)
        >>> (centred + shift)[:2], table.total()[:2]
        (array([3., 5.]), array([1., 2.]))
    """
    xp = namespace(*features)
    (values,) = features
    order = xp.argsort(values, stable=False)
    return _of_sorted(xp.take(values, order), order)


def _sorted_rows(features: Features, classes: int) -> tuple[Sparse, Context]:
    """The same with the rows sorted too, since sorting is several times quicker than `argsort`."""
    xp = namespace(*features)
    (values,) = features
    return _of_sorted(xp.sort(values, stable=False), xp.arange(values.shape[0]))


def _of_sorted(ordered: Array, order: Array) -> tuple[Sparse, Context]:
    xp = namespace(ordered)
    n = ordered.shape[0]
    shift = ordered[n // 2]
    level = running_count(ordered[1:] != ordered[:-1])
    levels = level_count(level)
    last_of_level = xp.cumulative_sum(bincount(level, levels)) - 1
    centred = xp.take(ordered, last_of_level) - shift
    return Sparse(xp.ones(n), level, order, levels, n), (centred, shift)


def keep_rows(metric: Metric, columns: int | None) -> KeptRows:
    """The stream layout that keeps every row, for a metric of one real number from each array.

    Args:
        metric: A metric whose features are its arrays, as they are by default.
        columns: How many arrays it takes, if its `arguments` do not say.

    Returns:
        What the stream keeps. `stream.init` then needs `capacity=`.

    Raises:
        TypeError: If neither says how many arrays there are.

    Example:
        >>> import evalcore as ec
        >>> keep_rows(ec.metrics.median(), None).width
        1
    """
    width = len(metric.arguments) if metric.arguments else stream_columns(metric, columns)
    return KeptRows(metric, width, _columns_of)


def _columns_of(rows: Array) -> Encoded:
    return Encoded([namespace(rows).unstack(rows, axis=1)])


def _median(sums: Array, context: Context) -> Array:
    """Find the run of levels that holds the middle weight, then search that run alone."""
    xp = namespace(sums)
    levels, batch = sums.shape
    runs = xp.reshape(sums, (-1, gcd(levels, STRIDE**2), batch))
    before = xp.cumulative_sum(xp.sum(runs, axis=1), axis=0, include_initial=True)
    half = before[-1, :] / 2

    def value_at(weight: Array) -> Array:
        run = xp.count_nonzero(before[1:-1, :] < weight, axis=0)[None, :]
        chosen = xp.broadcast_to(run[:, None, :], (1, *runs.shape[1:]))
        below = xp.cumulative_sum(xp.take_along_axis(runs, chosen, axis=0)[0, ...], axis=0)
        below = below + xp.take_along_axis(before, run, axis=0)
        within = xp.count_nonzero(below[:-1, :] < weight, axis=0)
        return xp.take(context[0], run[0, :] * runs.shape[1] + within)

    # Where exactly half of the weight lies below a gap, the median is the middle of the gap.
    slack = xp.minimum(64 * epsilon(sums) * half, 0.25)  # weights are 1 on average
    return xp.where(half > 0, (value_at(half - slack) + value_at(half + slack)) / 2, nan)


def _gradient(sums: Array, context: Context) -> Array:
    """The influence function sign(x − median) / (2 n f), for the density f at the median.

    f comes from the spacing of the values within √n ranks of the middle (Siddiqui 1960).
    """
    xp = namespace(sums)
    values = context[0]
    below = xp.cumulative_sum(sums[:, 0])
    half = below[-1] / 2
    ranks = xp.sqrt(below[-1])
    at = xp.searchsorted(below, xp.stack([half - ranks, half + ranks]))
    low, high = xp.unstack(xp.take(values, xp.minimum(at, values.shape[0] - 1)))
    return xp.sign(values[:, None] - _median(sums, context)) * (high - low) / (4 * ranks)


def _shift(context: Context) -> Array:
    return context[1]


MEDIAN = Metric(
    name="median",
    arguments=("values",),
    statistics=sorted_values,
    value=Formula(
        _median,
        "median",
        origin=_shift,
        exact_sums=True,
        gradient=_gradient,
        unordered_statistics=_sorted_rows,
    ),
    stream=keep_rows,
)
