"""The wild cluster bootstrap of a difference of means: each unit's A − B keeps or changes sign.

With the null imposed it is the exact permutation test. Its inverse lies between quantiles of the
means of the flipped units (Hartigan 1969).
"""

from math import nan

from evalcore.arrays import as_float, as_integer, clip, epsilon, ratio
from evalcore.assess import methods
from evalcore.assess.evidence import Evidence
from evalcore.assess.fit import Fit, fitted
from evalcore.assess.pair_moments import less_smallest, pair_moments
from evalcore.backend import Array
from evalcore.inputs.options import Alternative
from evalcore.metrics.table import Dense
from evalcore.resampling.flips import enumerates
from evalcore.results.codes import Method
from evalcore.tails import Outcome, p_value_of, sided, standardized

RESOLUTION = 2 / 2**10
"""The smallest p-value of ten units. Below it flips may have too few steps, and t takes over."""


def _sums(evidence: Evidence) -> Array:
    """Of shape (models + 1, units): each model's sums, then the units' weights."""
    xp = evidence.xp
    sample = evidence.study.sample
    tables = [table.dense().values for table in sample.tables]
    weights = tables[0][1, :]
    shifts = less_smallest(xp.stack(sample.contexts)[:, None])
    sums = xp.stack([values[0, :] for values in tables]) + shifts * weights
    return xp.concat([less_smallest(sums), weights[None, :]])


def _flipped(evidence: Evidence) -> Array:
    """The same summed with each flip's signs, of shape (models + 1, flips)."""
    if evidence.study.flipped is None:
        evidence.study.flip(Dense(_sums(evidence)))
    return evidence.study.flipped


def sandwich(evidence: Evidence) -> tuple[Array, Array, Array]:
    """The cluster-robust standard error, its skewness and its degrees of freedom.

    Flips allow for few and unequal units, but not for skewness. Few units cannot show that, and a
    large one fakes it, so it is scaled by their number and by the share of them that count.
    """
    xp = evidence.xp
    sums = _sums(evidence)
    sums, weights = sums[:-1, :] / xp.sum(sums[-1, :]), sums[-1, :] / xp.sum(sums[-1, :])
    residuals = sums - xp.sum(sums, axis=1, keepdims=True) * weights
    spread, skewness, _ = map(evidence.combine.of_pairs, pair_moments(residuals, None))
    df = xp.maximum(as_float(evidence.design.n) - 1, 1.0)
    trust = methods.reliability(evidence.design.n) * evidence.study.df / df
    return spread * xp.sqrt(1 + 1 / df), trust * skewness, df


def test(evidence: Evidence, alternative: Alternative) -> Outcome:
    """Two-sided, it is twice the smaller tail."""
    xp = evidence.xp
    study = evidence.study
    sums = _flipped(evidence)[:-1, :]
    models, flips = sums.shape
    rounding = 4 * epsilon(sums) * xp.max(xp.abs(sums), axis=1, keepdims=True)

    def as_high(model: Array) -> Array:
        """Against each other model, the share of flips whose gap is as high as the true one."""
        gaps = sums[model, :] - sums
        # Decimals in float32 that tie on paper differ by far more than the sums' own rounding.
        tie = 1e-5 * xp.max(xp.abs(gaps), axis=1, keepdims=True) + rounding[model, :] + rounding
        count = as_float(xp.count_nonzero(gaps >= gaps[:, :1] - tie, axis=1))
        if study.design.unit is not None:  # other flips that tie count half, as in McNemar's mid-p
            above = as_float(xp.count_nonzero(gaps > gaps[:, :1] + tie, axis=1))
            count = (count + above + 1) / 2
        return count / flips

    shares = study.door.home.map(as_high, models, models * flips)
    of_pairs = evidence.combine.of_pairs
    p_value = sided(of_pairs(shares), of_pairs(shares.T), alternative)
    complete = enumerates(study.design.size, None, study.resamples)
    method = Method.EXACT_PERMUTATION if complete else Method.PERMUTATION
    by_t = p_value_of(standardized(evidence.value, evidence.std_error), alternative, study.df)
    finer = (p_value <= RESOLUTION) & (by_t < p_value) & (evidence.std_error > 0)
    codes = xp.where(finer, as_integer(int(Method.PAIRED_T), p_value), int(method))
    return Outcome(xp.where(finer, by_t, p_value), codes)


def interval(evidence: Evidence) -> Fit:
    """For two models. At a level that so few units cannot reach, it is joined with t's."""
    xp = evidence.xp
    sums = _flipped(evidence)
    of_a, of_b, weights = xp.unstack(sums[:, :1] - sums)
    empty = weights <= 8 * epsilon(sums) * sums[2, 0]
    means = xp.sort(xp.where(empty, nan, ratio(of_a - of_b, weights)), stable=False)
    # A flip of no unit ties with the data, whatever the true difference is.
    count = as_float(xp.count_nonzero(~empty))
    rank = xp.ceil(evidence.tails * means.shape[0] * (1 - 1e-6)) - (means.shape[0] - count) - 1
    low, high = (
        xp.take(means, as_integer(clip(at, 0.0, count - 1)))[None, :]
        for at in (rank, count - 1 - rank)
    )
    fit = fitted((low, high), evidence.std_error, Method.WILD_BOOTSTRAP)
    return fit.widened(methods.student(evidence).ends, rank < 0)
