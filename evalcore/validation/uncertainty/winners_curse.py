"""The score to expect of a search's winner, whose own score is partly luck.

References:
    Tsamardinos, Greasidou and Borboudakis (2018), "Bootstrapping the out-of-sample predictions for
    efficient and accurate cross-validation".
"""

from collections.abc import Callable

import numpy as np

from evalcore.base.arrays import as_float, clip, ratio
from evalcore.base.types import Array, HostArray, Key
from evalcore.formulas.intervals import unseen_rows
from evalcore.formulas.replicates import mean_of, percentile, std_of
from evalcore.inference.limits import Confidence, Intervals
from evalcore.resampling.draws import Strata
from evalcore.resampling.plan import FEWEST_PER_PASS, Resampling, in_batches
from evalcore.resampling.schemes import EFRON
from evalcore.results import Estimate
from evalcore.results.codes import Note
from evalcore.shell.placement import on_host
from evalcore.validation.scoring.out_of_fold import OutOfFold
from evalcore.validation.scoring.traits import perfect_score
from evalcore.validation.uncertainty.interval import learner_estimate, union
from evalcore.validation.uncertainty.near_ties import toward_constants
from evalcore.validation.uncertainty.variance import RESAMPLES, conservative_variances, pooled_rows


def corrected_for_selection(
    candidates: OutOfFold, winner: OutOfFold, choose: Callable[[HostArray], HostArray], level: float
) -> Estimate:
    """The bootstrap bias-corrected score of the setting that `choose` picks from their scores.

    It resamples the out-of-fold predictions, so it needs no more fits. That cannot show how the
    fits vary, so by our own rule the interval is at least as wide as `cross_validate` makes the
    `winner`'s.
    """
    confidence = Confidence(level)
    alpha = np.array([confidence.alpha])
    draws = _out_of_bag_scores(candidates, choose)
    value = mean_of(draws)[:, None]
    pooled = pooled_rows(winner)
    interval = Intervals.of(percentile(draws, alpha), std_of(draws)[:, None], "bias_corrected_cv")
    # If all resamples agree, only rows that the sample missed can give the interval a width.
    unseen = unseen_rows(value, pooled.step, pooled.range, alpha)
    interval = interval.widened(unseen, interval.low == interval.high)
    interval = interval.noting(Note.UNDEFINED_REPLICATES, bool(np.isnan(draws).any()))
    if len(candidates.folds) > 1:
        growth = _loss_growth(winner, value)
        variances = [
            variance._replace(std_error=variance.std_error * growth)
            for variance in conservative_variances(winner.scores[0], pooled, winner)
        ]
        of_winner = union(pooled, clip(value, *pooled.range), variances, alpha)
        interval = toward_constants(interval.widened(of_winner.limits), winner, alpha)
    return learner_estimate(interval, confidence, value, pooled, candidates)


def _out_of_bag_scores(candidates: OutOfFold, choose: Callable[[HostArray], HostArray]) -> Array:
    """Choose a setting on each resample of the units, and score it on those that it missed."""
    placement = on_host()
    unit = candidates.targets.units[candidates.rows]
    samples = [candidates.sample(setting, unit) for setting in range(len(candidates.outputs))]
    units = samples[0].design.size

    def scores(weights: Array) -> HostArray:
        return np.array([x.origin + x.values(x.table.sums(weights))[0] for x in samples])

    def block(key: Key, batch: int) -> Array:
        counts = EFRON.weights(placement.backend, key, Strata(units), batch).T
        winners = choose(scores(counts))
        out_of_bag = scores(as_float(counts == 0))
        return np.take_along_axis(out_of_bag, winners[None, :], axis=0)

    size = max(units, samples[0].table.width)
    resampling = Resampling.of(placement, RESAMPLES, candidates.rng)
    return in_batches(placement.backend, resampling, size, block, fewest=FEWEST_PER_PASS)


def _loss_growth(winner: OutOfFold, corrected: Array) -> float:
    """The factor by which the correction raises a loss, and so its standard error too.

    A loss that came out low by luck also shows too small a spread, in the same proportion.
    """
    perfect = perfect_score(winner.metric)
    if perfect is None:
        return 1.0
    return max(float(ratio(corrected[0, 0] - perfect, winner.means[0] - perfect, 1.0)), 1.0)
