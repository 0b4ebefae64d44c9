import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as sk
from statsmodels.stats.proportion import proportion_confint

import evalcore as ec

X = np.random.default_rng(0).lognormal(size=60)


def mean_of(x, weights=None):
    xp = x.__array_namespace__()
    return xp.mean(x) if weights is None else xp.sum(x * weights) / xp.sum(weights)


def ends(method, *arguments, **options):
    interval = ec.bootstrap(*arguments, **options).interval(method, level=0.9)
    return interval.low, interval.high


@pytest.mark.parametrize("method", ["percentile", "basic", "bca"])
def test_intervals_match_scipy(run, method):
    reference = stats.bootstrap(
        (X,), np.mean, n_resamples=100_000, method=method, confidence_level=0.9, rng=0
    )
    found = run(ends, method, "mean", X, resamples=50_000)
    run.close(found, reference.confidence_interval, atol=0.05 * reference.standard_error)


def test_normal_interval_bias_and_standard_error(run):
    variance = ec.metrics.from_sums(lambda s: s[1, :] / 60 - (s[0, :] / 60) ** 2, vectorized=True)
    run.close(run(ec.bootstrap, variance, X, X**2, resamples=400_000).bias, -X.var() / 60, rtol=0.1)
    reach = stats.norm.ppf(0.95) * X.std() / 60**0.5
    run.close(
        run(ends, "normal", "mean", X), [X.mean() - reach, X.mean() + reach], atol=0.03 * reach
    )


@pytest.mark.parametrize(
    ("metric", "resamples", "slack"), [("mean", 40_000, 0.08), (mean_of, 1000, 0.4)]
)
def test_studentized_matches_the_textbook_loop(run, rng, metric, resamples, slack):
    draws = rng.choice(X, (100_000, 60))
    t = (draws.mean(axis=1) - X.mean()) / draws.std(axis=1)
    expected = X.mean() - np.quantile(t, [0.95, 0.05]) * X.std()
    found = run(ends, "studentized", metric, X, resamples=resamples)
    run.close(found, expected, atol=slack * X.std() / 60**0.5)


def test_studentized_on_rotations_and_on_cells(backend, rng):
    x, truth = rng.normal(size=5000), rng.integers(6, size=600)
    reference = stats.ttest_1samp(x, 0).confidence_interval(0.9)
    np.testing.assert_allclose(
        ends("studentized", "mean", x, backend=backend), reference, atol=1e-3
    )
    guess = np.where(rng.random(600) < 0.7, truth, 0)
    found, near = (
        ends(name, "macro_f1", truth, guess, backend=backend, resamples=600)
        for name in ("studentized", "bca")
    )
    np.testing.assert_allclose(found, near, atol=0.01)


def test_studentized_is_unbounded_when_many_resamples_are_constant():
    assert ends("studentized", "mean", [0.0] * 9 + [2.5])[1] == np.inf


@pytest.mark.parametrize("metric", ["mean", mean_of])
@pytest.mark.parametrize("scheme", ["poisson", "bayesian"])
def test_other_weights_have_their_own_spread(run, scheme, metric):
    boot = run(ec.bootstrap, metric, X, scheme=scheme, resamples=20_000)
    size = 61 if scheme == "bayesian" else 1 / stats.poisson(60).expect(lambda k: 1 / k, lb=1)
    run.close(boot.std_error, X.std() / size**0.5, rtol=0.02)


def test_bayesian_cells_follow_a_beta_distribution(run):
    boot = run(ec.bootstrap, "mean", np.arange(40) < 31, scheme="bayesian")
    assert stats.kstest(np.asarray(boot.replicates), stats.beta(31, 9).cdf).pvalue > 1e-3


@pytest.mark.parametrize("scheme", ["efron", "poisson", "bayesian"])
@pytest.mark.parametrize(
    "values", [np.repeat([2.0, 5.0], 100), np.arange(200) < 100], ids=["rows", "cells"]
)
def test_strata_keep_their_sizes(eager, scheme, values):
    boot = eager(
        ec.bootstrap, "mean", values, strata=np.arange(200) // 100, scheme=scheme, resamples=50
    )
    eager.close(boot.replicates, values.mean(), rtol=1e-11)


def test_poisson_weights_vary_the_total(run):
    boot = run(ec.bootstrap, ec.metrics.from_sums(lambda s: s[0]), np.ones(400), scheme="poisson")
    run.close(boot.std_error, 20, rtol=0.03)


def test_a_vector_valued_metric_shares_its_weights(run):
    both = ec.metrics.from_sums(lambda sums: sums / 60, vectorized=True)
    boot = run(ec.bootstrap, both, X, 3 * X, resamples=500)
    drawn, interval = np.asarray(boot.replicates), boot.interval()
    assert drawn.shape == (500, 2)
    run.close(drawn[:, 1], 3 * drawn[:, 0])
    run.close(interval.low[1], 3 * float(interval.low[0]), rtol=1e-4)
    assert interval.method == ["bca", "bca"]
    assert str(boot).count("standard error") == 2


def test_rng_decides_the_replicates(backend):
    first, again, other = (
        ec.bootstrap("mean", X, rng=rng, backend=backend).replicates for rng in (3, 3, 4)
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_undefined_replicates_are_counted_and_left_out(run):
    truth, guess = np.arange(50) < 20, np.isin(np.arange(50), (0, 49))
    boot = run(ec.bootstrap, "precision", truth, guess)
    assert int(boot.undefined) / 10_000 == pytest.approx((48 / 50) ** 50, abs=0.015)
    assert any("undefined" in note for note in boot.interval().notes)
    run.close(boot.bias, 0, atol=0.02)


def test_an_extreme_end_is_noted():
    assert any(
        "raise resamples" in note for note in ec.bootstrap("mean", X, resamples=20).interval().notes
    )


def test_a_huge_offset_leaves_the_standard_error(backend):
    error = ec.bootstrap("mean", 1e9 + X, backend=backend).std_error
    assert error == pytest.approx(X.std() / 60**0.5, rel=0.03)


@pytest.mark.parametrize("method", ["percentile", "basic", "normal", "bca", "studentized"])
def test_a_perfect_score_gets_wilsons_width(backend, method):
    interval = ec.bootstrap("accuracy", [1] * 40, [1] * 40, backend=backend).interval(method)
    np.testing.assert_allclose(
        [interval.low, interval.high], proportion_confint(40, 40, method="wilson"), rtol=1e-6
    )
    assert interval.method == "wilson"


RNG = np.random.default_rng(1)
TRUTH, SCORE = np.arange(60) % 3 == 0, RNG.normal(size=60).round(1)
CLASSES = RNG.integers(4, size=(2, 60))


@pytest.mark.parametrize(
    ("metric", "reference", "data"),
    [
        ("r2", sk.r2_score, (X, X + SCORE)),
        ("kappa", sk.cohen_kappa_score, CLASSES),
        ("average_precision", sk.average_precision_score, (TRUTH, SCORE)),
        (mean_of, np.mean, (X,)),
    ],
)
def test_jackknife_matches_leaving_out_each_row(run, metric, reference, data):
    without = np.array([reference(*(np.delete(x, i) for x in data)) for i in range(60)])
    result = run(ec.jackknife, metric, *data)
    run.close(result.replicates, without, atol=run.rtol)
    run.close(result.std_error, 59**0.5 * without.std(), rtol=100 * run.rtol)
    run.close(result.bias, 59 * (without.mean() - reference(*data)), atol=10 * run.rtol)


def test_jackknife_leaves_out_whole_groups():
    groups = np.arange(60) // 7
    without = [X[groups != group].mean() for group in range(9)]
    np.testing.assert_allclose(ec.jackknife("mean", X, groups=groups).replicates, without)


@pytest.mark.parametrize("metric", ["average_precision", "r2", "macro_f1", "mean", mean_of])
def test_the_jackknife_of_large_data_agrees_with_the_bootstrap(run, rng, metric):
    truth = rng.integers(40, size=12_000)
    data = {
        "average_precision": (truth < 8, rng.normal(size=12_000) - truth / 20),
        "r2": (truth, truth + 9 * rng.normal(size=12_000)),
        "macro_f1": (truth, np.where(rng.random(12_000) < 0.6, truth, rng.permutation(truth))),
    }.get(metric, (np.sort(rng.exponential(size=12_000)),))
    metric = ec.metrics.macro_f1(classes=40) if metric == "macro_f1" else metric
    expected = ec.bootstrap(metric, *data, resamples=2000).std_error
    run.close(run(ec.jackknife, metric, *data).std_error, expected, rtol=0.07)
