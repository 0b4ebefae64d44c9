"""The score to expect of a search's winner, whose own score is partly luck.

References:
    Tsamardinos, Greasidou and Borboudakis (2018), "Bootstrapping the out-of-sample predictions for
    efficient and accurate cross-validation".
"""

from collections.abc import Callable

import numpy as np

from evalcore.arrays import ratio
from evalcore.assess.fit import Wanted, fitted
from evalcore.backend import load
from evalcore.base.types import HostArray, Key
from evalcore.inputs.options import tail_of
from evalcore.intervals import moments, replicates
from evalcore.resampling.draws import Strata, draw_weights
from evalcore.resampling.request import Request, in_blocks
from evalcore.resampling.summaries import mean_of, spread_of
from evalcore.results import Estimate
from evalcore.results.codes import Method, Note
from evalcore.validation.scoring.out_of_fold import OutOfFold
from evalcore.validation.scoring.traits import perfect_score
from evalcore.validation.uncertainty.interval import union
from evalcore.validation.uncertainty.near_ties import toward_constants
from evalcore.validation.uncertainty.variance import conservative_variances, pooled_rows

RESAMPLES = 1000


def corrected_for_selection(
    candidates: OutOfFold, winner: OutOfFold, choose: Callable[[HostArray], HostArray], level: float
) -> Estimate:
    """The bootstrap bias-corrected score of the setting that `choose` picks from their scores.

    It resamples the out-of-fold predictions, so it needs no more fits. That cannot show how the
    fits vary, so by our own rule the interval is at least as wide as `cross_validate` makes the
    `winner`'s.
    """
    wanted = Wanted(level, "two-sided")
    draws = _out_of_bag_scores(candidates, choose)
    tails = np.array([tail_of(*wanted)])
    value = mean_of(draws)[:, None]
    pooled = pooled_rows(winner, tails=tails)
    fit = fitted(
        replicates.percentile(draws, tails), spread_of(draws)[:, None], Method.BIAS_CORRECTED_CV
    )
    unseen = moments.unseen_rows(value, 1 / pooled.step, pooled.range, tails)
    fit = fit.widened(unseen, fit.low == fit.high)
    fit = fit.noting(Note.UNDEFINED_REPLICATES, np.isnan(draws).any())
    if len(candidates.folds) > 1:
        growth = _loss_growth(winner, value)
        variances = [
            variance._replace(std_error=variance.std_error * growth)
            for variance in conservative_variances(winner.scores[0], pooled, winner)
        ]
        fit = fit.widened(union(pooled, np.clip(value, *pooled.range), variances).ends)
        fit = toward_constants(fit, winner, tails)
    n = np.asarray(len(candidates.targets))
    result = wanted.estimate(fit, value, n, candidates.metric.name, pooled.range, ())
    return load("numpy").export(result)


def _out_of_bag_scores(
    candidates: OutOfFold, choose: Callable[[HostArray], HostArray]
) -> HostArray:
    """Choose a setting on each resample of the units, and score it on those that it missed."""
    backend = load("numpy")
    unit = candidates.targets.units[candidates.rows]
    samples = [candidates.sample(setting, unit) for setting in range(len(candidates.outputs))]
    units = samples[0].design.size

    def scores(weights: HostArray) -> HostArray:
        return np.array([x.origin + x.values(x.table.sums(weights))[0] for x in samples])

    def block(key: Key, batch: int) -> HostArray:
        counts = draw_weights(backend, key, Strata(units), batch, "efron").T
        winners = choose(scores(counts))
        out_of_bag = scores((counts == 0).astype(float))
        return np.take_along_axis(out_of_bag, winners[None, :], axis=0)

    size = max(units, samples[0].table.width)
    request = Request(backend.key(candidates.rng), RESAMPLES)
    return in_blocks(backend, request, size, block, fewest=16)


def _loss_growth(winner: OutOfFold, corrected: HostArray) -> float:
    """The factor by which the correction raises a loss, and so its standard error too.

    A loss that came out low by luck also shows too small a spread, in the same proportion.
    """
    perfect = perfect_score(winner.metric)
    if perfect is None:
        return 1.0
    return max(float(ratio(corrected[0, 0] - perfect, winner.means[0] - perfect, 1.0)), 1.0)
