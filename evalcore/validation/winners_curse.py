"""The score to expect of a search's winner, whose own score is partly luck."""

from collections.abc import Callable

import numpy as np

from evalcore.arrays import ratio
from evalcore.assess.fit import Wanted, fitted
from evalcore.backend import Array, load
from evalcore.inputs.options import tail_of
from evalcore.intervals import moments, replicates
from evalcore.metrics.sample import tabulate
from evalcore.resampling.draws import Strata, draw_weights
from evalcore.resampling.request import Request, in_blocks
from evalcore.resampling.summaries import mean_of, spread_of
from evalcore.results import Estimate
from evalcore.results.codes import Method, Note
from evalcore.validation import leverage
from evalcore.validation.constants import toward_constants
from evalcore.validation.overlap import conservative, each_row_once, union
from evalcore.validation.scoring import Tested

RESAMPLES = 1000


def _growth(winner: Tested, corrected: Array) -> float:
    """A loss that came out low by luck also shows too small a spread, in the same proportion."""
    perfect = leverage.perfect_score(winner.metric)
    if perfect is None:
        return 1.0
    return max(float(ratio(corrected[0, 0] - perfect, winner.means[0] - perfect, 1.0)), 1.0)


def corrected_for_selection(
    tested: Tested, winner: Tested, choose: Callable[[Array], Array], level: float
) -> Estimate:
    """Tsamardinos et al. 2018: choose on a resample of the rows, and score on those it missed.

    It resamples the out-of-fold predictions, so it needs no more fits. That cannot show how the
    fits vary, so the interval is at least as wide as `cross_validate` makes the `winner`'s.
    """
    truth = tested.truth
    backend = load("numpy")
    wanted = Wanted(level, "two-sided")
    unit = tested.rows if truth.groups is None else truth.groups[tested.rows]
    samples = [tabulate(tested.encoded(i, unit)) for i in range(len(tested.outputs))]
    units = samples[0].design.size

    def scores(weights: Array) -> Array:
        return np.array([s.origin + s.values(s.table.sums(weights))[0] for s in samples])

    def block(key: object, batch: int) -> Array:
        counts = draw_weights(backend, key, Strata(units), batch, "efron").T
        winners = choose(scores(counts))
        return np.take_along_axis(scores((counts == 0) * 1.0), winners[None, :], axis=0)

    size = max(units, samples[0].table.width)
    draws = in_blocks(backend, Request(backend.key(tested.rng), RESAMPLES), size, block, fewest=16)
    tails, value = np.array([tail_of(*wanted)]), mean_of(draws)[:, None]
    evidence = each_row_once(winner, tails=tails)
    fit = fitted(
        replicates.percentile(draws, tails), spread_of(draws)[:, None], Method.BIAS_CORRECTED_CV
    )
    unseen = moments.unseen_rows(value, 1 / evidence.step, evidence.range, tails)
    fit = fit.widened(unseen, fit.low == fit.high).noting(
        Note.UNDEFINED_REPLICATES, np.isnan(draws).any()
    )
    if len(tested.plan) > 1:
        growth = _growth(winner, value)
        spreads = [
            spread._replace(std_error=spread.std_error * growth)
            for spread in conservative(winner.scores[0], evidence, winner)
        ]
        fit = fit.widened(union(evidence, np.clip(value, *evidence.range), spreads).ends)
        fit = toward_constants(fit, winner, tails)
    return backend.export(
        wanted.estimate(fit, value, np.asarray(len(truth)), tested.metric.name, evidence.range, ())
    )
