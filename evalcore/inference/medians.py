"""Intervals for a median, and for a difference of two, from the sorted values."""

from math import inf

from evalcore.base.arrays import as_float, ratio
from evalcore.base.types import Array
from evalcore.formulas.binomial import at_least
from evalcore.formulas.moments import root_sum_of_squares
from evalcore.formulas.summary import Limits, critical
from evalcore.inference.estimand import Estimand
from evalcore.inference.limits import Intervals
from evalcore.inference.mover import mover


def order_statistics(estimand: Estimand, alpha: Array) -> Intervals:
    """Woodruff (1952): the interval of the weight below the median, read off the sorted values."""
    xp = estimand.xp
    values, shift = estimand.sample.contexts[estimand.model]
    below = xp.cumulative_sum(estimand.sample.totals[estimand.model])
    total = below[-1]
    alpha = xp.concat([alpha, xp.asarray([0.025])])  # the last gives the standard error
    half_width = _half_width(estimand, total, alpha)
    lowest = total / 2 - half_width - 0.5
    highest = total / 2 + half_width + 0.5

    def value_at(weight: Array, side: str) -> Array:
        level = xp.searchsorted(below, weight, side=side)
        return shift + xp.take(values, xp.minimum(level, values.shape[0] - 1))

    low = value_at(lowest, "left")
    high = value_at(highest, "right")
    error = (high[-1] - low[-1]) / (2 * critical(alpha[-1]))
    # Too few rows have no order statistic far enough out.
    limits = Limits(
        xp.where(lowest > 0, low, -inf)[None, :-1], xp.where(lowest > 0, high, inf)[None, :-1]
    )
    return Intervals.of(limits, error, "order_statistics")


def _half_width(estimand: Estimand, total: Array, alpha: Array) -> Array:
    """How far from half of the `total` the weight below the true median may be."""
    xp = estimand.xp
    design = estimand.design
    by_normal = critical(alpha) * xp.sqrt(total * design.design_effect) / 2
    if design.uniform:  # the binomial's own quantile is within one rank of that
        rank = xp.ceil(total / 2 - by_normal - 1.5)
        rank = rank + sum(as_float(at_least(total - rank - i, total) <= alpha) for i in (0, 1))
        return total / 2 - rank
    # The jackknife's error of that weight, over the units.
    values, _ = estimand.sample.contexts[estimand.model]
    weights = design.unit_weights
    signs = xp.sign(values - estimand.centred[0, 0]) / 2
    influence = estimand.sample.tables[estimand.model].built().project(signs)
    influence = influence - weights * xp.sum(influence) / total
    error = root_sum_of_squares(ratio(influence, 1 - weights / total, 0.0))
    return xp.maximum(by_normal, critical(alpha, design.df) * error)


def difference(estimand: Estimand, alpha: Array) -> Intervals:
    """Both medians' intervals, joined by the correlation of the rows' sides of them.

    MOVER treats each median as continuous. With ties a median moves in jumps, so each limit also
    goes as far as the first jumps that both medians' own intervals allow. That is evalcore's rule.
    """
    xp = estimand.xp
    models = estimand.each_model()
    own = [order_statistics(model, alpha) for model in models]
    drops, rises = zip(*map(_first_jumps, models, own), strict=True)
    drop_a, drop_b = estimand.contrast.sides(xp.concat(drops))
    rise_a, rise_b = estimand.contrast.sides(xp.concat(rises))
    jumps = (estimand.value - drop_a - rise_b, estimand.value + rise_a + drop_b)
    return mover(estimand, models, own, from_centres=False).widened(jumps)


def _first_jumps(estimand: Estimand, interval: Intervals) -> tuple[Array, Array]:
    """The distances down and up to the nearest other values, if the interval holds them."""
    xp = estimand.xp
    values, _ = estimand.sample.contexts[estimand.model]
    gaps = values - estimand.centred[0, 0]
    down, up = (xp.min(xp.where(x > 0, x, inf)) for x in (-gaps, gaps))
    return (
        xp.minimum(down, xp.maximum(estimand.value - interval.low, 0.0)),
        xp.minimum(up, xp.maximum(interval.high - estimand.value, 0.0)),
    )
