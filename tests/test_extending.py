"""A metric, a resampling scheme and an interval, each built here from public pieces alone."""

from dataclasses import replace

import jax
import numpy as np
import pytest
from scipy import stats

import evalcore as ec
from evalcore.extend import (
    IntervalMethod,
    Limits,
    Metric,
    Scheme,
    count_picks,
    keep_rows,
    namespace,
    sorted_values,
)


def ninth_decile(weights, context):
    """The least value that has 90% of the weight at or below it."""
    xp = namespace(weights)
    centred, shift = context
    below = xp.cumulative_sum(weights, axis=0)
    return shift + xp.take(centred, xp.count_nonzero(below < 0.899999 * below[-1, :], axis=0))


def sorted_errors(features, classes):
    truth, prediction = features
    return sorted_values((abs(truth - prediction),), classes)


P90 = Metric(
    name="p90_error",
    bounds=(0, np.inf),
    higher_is_better=False,
    statistics=sorted_errors,
    value=ninth_decile,
    stream=keep_rows,
)

N = 400
TRUTH, GOOD, POOR = np.random.default_rng(0).normal(size=(3, N))
GOOD, POOR = TRUTH + GOOD, TRUTH + 2 * POOR


def p90(truth, prediction, weights=None):
    return np.quantile(np.abs(truth - prediction), 0.9, method="inverted_cdf", weights=weights)


def exact_bootstrap_cdf(errors):
    """A resample's k-th value is at most the data's j-th if k or more draws are among those j."""
    n = len(errors)
    return np.sort(errors), stats.binom.sf(np.ceil(0.9 * n) - 1, n, np.arange(1, n + 1) / n)


def test_estimate_of_a_new_metric(run):
    found = run(ec.estimate, P90, TRUTH, GOOD, resamples=4000)
    run.close(found.value, p90(TRUTH, GOOD))
    assert found.method == "widened_bca"
    exact = stats.quantile_test(np.abs(TRUTH - GOOD), p=0.9).confidence_interval()
    width = exact.high - exact.low
    assert [float(found.low), float(found.high)] == pytest.approx(exact, abs=0.3 * width)


def test_it_takes_weights_and_refuses_bad_values(run, rng):
    weights = rng.exponential(size=N)
    run.close(run(P90, TRUTH, GOOD, weights=weights), p90(TRUTH, GOOD, weights))
    run.rejects("must be finite: row 3", P90, TRUTH, np.where(np.arange(N) == 3, np.nan, GOOD))


def test_its_interval_covers():
    draws = np.random.default_rng(1).normal(size=(300, 200))
    found = [ec.estimate(P90, x, 0 * x, resamples=500) for x in draws]
    assert np.mean([x.low <= stats.norm.ppf(0.95) <= x.high for x in found]) >= 0.92


@pytest.mark.parametrize("independent", [False, True])
def test_its_replicates_have_the_exact_bootstrap_distribution(backend, independent):
    boot = ec.bootstrap(P90, TRUTH, GOOD, backend=backend, independent=independent)
    values, cdf = exact_bootstrap_cdf(np.abs(TRUTH - GOOD))
    found = np.mean(np.asarray(boot.replicates)[:, None] <= values + 1e-5, axis=0)
    assert np.abs(found - cdf).max() < 0.025


def test_a_variant_of_the_median_inherits_none_of_its_shortcuts(backend):
    variant = replace(ec.metrics.median(), name="p90", value=ninth_decile)
    errors = np.abs(TRUTH - GOOD)
    values, cdf = exact_bootstrap_cdf(errors)
    boot = ec.bootstrap(variant, errors, backend=backend)
    assert np.mean(boot.replicates) == pytest.approx(values @ np.diff(cdf, prepend=0), rel=0.005)
    found = ec.estimate(variant, errors, backend=backend)
    assert np.median(errors) < found.low < p90(TRUTH, GOOD) < found.high


def test_compare_and_leaderboard_of_a_new_metric(backend):
    found = ec.compare(P90, TRUTH, GOOD, POOR, backend=backend, resamples=2000)
    assert found.difference.value == pytest.approx(p90(TRUTH, GOOD) - p90(TRUTH, POOR), rel=1e-5)
    assert found.better == "a"
    expected = stats.bootstrap(
        (TRUTH, GOOD, POOR), lambda y, a, b: p90(y, a) - p90(y, b), paired=True, rng=0,
        n_resamples=2000, method="percentile",
    )  # fmt: skip
    assert found.difference.std_error == pytest.approx(expected.standard_error, rel=0.1)

    as_good = TRUTH + (GOOD - TRUTH)[::-1]
    models = {"poor": POOR, "good": GOOD, "as good": as_good}
    board = ec.leaderboard(P90, TRUTH, models, backend=backend, resamples=2000)
    assert sorted(board.best_set) == ["as good", "good"]
    assert board.ranks["poor"] == (3, 3)
    assert board.estimates["poor"].value == pytest.approx(p90(TRUTH, POOR), rel=1e-5)


def test_a_stream_of_a_new_metric_is_the_one_shot_call(backend):
    update = jax.jit(ec.stream.update) if backend == "jax" else ec.stream.update
    good = poor = ec.stream.init(P90, capacity=N, backend=backend)
    for rows in np.split(np.arange(N), 4):
        good, poor = update(good, TRUTH[rows], GOOD[rows]), update(poor, TRUTH[rows], POOR[rows])
    found, whole = ec.stream.estimate(good), ec.estimate(P90, TRUTH, GOOD)
    assert found.value == pytest.approx(p90(TRUTH, GOOD), rel=1e-5)
    assert [found.low, found.high] == pytest.approx([whole.low, whole.high], rel=1e-4)
    assert ec.stream.compare(good, poor).better == "a"


def test_a_metric_without_a_layout_says_that_it_cannot_be_streamed():
    with pytest.raises(TypeError, match="p90_error cannot be streamed"):
        ec.stream.init(replace(P90, stream=None), capacity=10)


def test_cross_validation_of_a_new_metric(backend, rng):
    from sklearn.linear_model import Ridge
    from sklearn.model_selection import KFold

    x = rng.normal(size=(N, 3))
    y = x @ [1.0, -2.0, 0.5] + rng.normal(size=N)
    expected = [
        p90(y[test], Ridge(alpha=1.0).fit(x[train], y[train]).predict(x[test]))
        for train, test in KFold(4).split(x)
    ]
    found = ec.cross_validate(
        ec.learners.Ridge(l2=1.0), x, y, metric=P90, splits=KFold(4), backend=backend
    )
    np.testing.assert_allclose(found.scores, expected, rtol=1e-4)
    assert found.estimate.low < stats.norm.ppf(0.95) < found.estimate.high


BLOCK = 25


def circular_blocks(backend, key, strata, resamples):
    xp, n = backend.xp, strata.units
    starts = backend.random.integers(key, n, (resamples, n // BLOCK, 1))
    return count_picks(xp.reshape((starts + xp.arange(BLOCK)) % n, (resamples, n)))


BLOCKS = Scheme("circular blocks", circular_blocks)


@pytest.mark.parametrize("binary", [False, True], ids=["values", "outcomes"])
def test_a_block_bootstrap_has_its_exact_variance(run, rng, binary):
    x = np.convolve(rng.normal(size=1009), np.ones(10), "valid")
    x = 1.0 * (x > 0) if binary else x
    block_means = np.mean([np.roll(x, -i) for i in range(BLOCK)], axis=0)
    expected = block_means.std() / (len(x) / BLOCK) ** 0.5
    assert expected > 2 * stats.sem(x)
    run.close(run(ec.bootstrap, "mean", x, scheme=BLOCKS).std_error, expected, rtol=0.03)


def test_a_block_bootstrap_keeps_the_order_that_other_routes_give_up(rng):
    x = np.convolve(rng.normal(size=509), np.ones(10), "valid")
    rows = (rng.integers(500, size=(4000, 20, 1)) + np.arange(BLOCK)).reshape(4000, 500) % 500
    found = ec.bootstrap("median", x, scheme=BLOCKS).std_error
    assert found == pytest.approx(np.median(x[rows], axis=1).std(), rel=0.06)
    with pytest.raises(ValueError, match="takes no strata"):
        ec.bootstrap("mean", x, scheme=BLOCKS, strata=x > 0)


def chebyshev(summary, alpha):
    half_width = summary.std_error / (2 * alpha) ** 0.5
    return Limits(summary.value - half_width, summary.value + half_width)


CHEBYSHEV = IntervalMethod.from_summary("chebyshev", chebyshev)


def test_a_new_interval(run):
    found = run(ec.estimate, "mean", TRUTH, method=CHEBYSHEV)
    assert found.method == "chebyshev"
    run.close(found.high, TRUTH.mean() + stats.sem(TRUTH) / 0.05**0.5, rtol=1e-4)

    gaps = np.abs(TRUTH - GOOD) - np.abs(TRUTH - POOR)
    compared = run(ec.compare, "mae", TRUTH, GOOD, POOR, method=CHEBYSHEV)
    assert (compared.a.method, compared.difference.method, compared.test) == ("chebyshev",) * 3
    run.close(compared.difference.low, gaps.mean() - stats.sem(gaps) / 0.05**0.5, rtol=1e-4)
    run.close(compared.p_value, (stats.sem(gaps) / gaps.mean()) ** 2, rtol=0.02)


def test_a_new_interval_on_a_leaderboard():
    board = ec.leaderboard("rmse", TRUTH, {"good": GOOD, "poor": POOR}, method=CHEBYSHEV)
    squares = (TRUTH - POOR) ** 2
    assert board.estimates.method == ["chebyshev"] * 2
    expected = (squares.mean() + stats.sem(squares) / 0.05**0.5) ** 0.5
    assert board.estimates["poor"].high == pytest.approx(expected)
