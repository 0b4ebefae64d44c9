"""Intervals for a median, and for a difference of two, from the sorted values."""

from math import inf

from evalcore.arrays import as_float, ratio
from evalcore.assess import methods
from evalcore.assess.evidence import Evidence
from evalcore.assess.fit import Fit, fitted
from evalcore.backend import Array
from evalcore.intervals.proportions import critical
from evalcore.metrics.table import Dense, built
from evalcore.results.codes import Method
from evalcore.tails import at_least


def order_statistics(evidence: Evidence) -> Fit:
    """Woodruff's interval: that of the share below the median, read off the sorted values."""
    xp, study, (values, shift) = evidence.xp, evidence.study, evidence.context
    below = xp.cumulative_sum(evidence.total)
    tails = xp.concat([evidence.tails, xp.asarray([0.025])])  # the last gives the standard error
    reach = critical(tails) * xp.sqrt(below[-1] * study.crowding) / 2
    if evidence.design.uniform:  # the binomial's own quantile is within one rank of that
        n, rank = below[-1], xp.ceil(below[-1] / 2 - reach - 1.5)
        rank = rank + sum(as_float(at_least(n - rank - i, n) <= tails) for i in (0, 1))
        reach = n / 2 - rank
    else:
        signs = xp.sign(values - evidence.centred[0, 0]) / 2
        mass = evidence.design.mass
        pulls = built(study.sample.tables[evidence.model]).project(signs)
        pulls = pulls - mass * xp.sum(pulls) / below[-1]
        error = Dense(ratio(pulls, 1 - mass / below[-1], 0.0)[None, :]).spread()[0]
        reach = xp.maximum(reach, critical(tails, study.df) * error)
    ranks = below[-1] / 2 - reach - 0.5, below[-1] / 2 + reach + 0.5
    low, high = (
        shift
        + xp.take(values, xp.minimum(xp.searchsorted(below, rank, side=side), values.shape[0] - 1))
        for rank, side in zip(ranks, ("left", "right"), strict=True)
    )
    error = (high[-1] - low[-1]) / (2 * critical(tails[-1]))
    low, high = xp.where(ranks[0] > 0, low, -inf), xp.where(ranks[0] > 0, high, inf)
    return fitted((low[None, :-1], high[None, :-1]), error, Method.ORDER_STATISTICS)


def difference(evidence: Evidence) -> Fit:
    """Both medians' intervals, joined by the correlation of the rows' sides of them.

    MOVER treats each median as continuous. With ties a median moves in jumps, so each end also
    reaches as far as the first jumps that both medians' own intervals allow.
    """
    xp = evidence.xp
    sides = evidence.each_model()
    fits = [order_statistics(side) for side in sides]
    fit = methods.mover(evidence, fits, centred=False)
    drops, rises = zip(*map(_first_jumps, sides, fits), strict=True)
    (drop_a, drop_b), (rise_a, rise_b) = (
        evidence.combine.sides(xp.concat(x)) for x in (drops, rises)
    )
    gap = evidence.value
    return fit.widened((gap - drop_a - rise_b, gap + rise_a + drop_b))


def _first_jumps(evidence: Evidence, fit: Fit) -> tuple[Array, Array]:
    """The distances down and up to the nearest other values, if the interval reaches them."""
    xp = evidence.xp
    gaps = evidence.context[0] - evidence.centred[0, 0]
    down, up = (xp.min(xp.where(x > 0, x, inf)) for x in (-gaps, gaps))
    return (
        xp.minimum(down, xp.maximum(evidence.value - fit.low, 0.0)),
        xp.minimum(up, xp.maximum(fit.high - evidence.value, 0.0)),
    )
