"""Rounding makes no tie, and hides no difference."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import special, stats

import evalcore as ec
from evalcore import stream
from tests.inputs.test_ambiguous_input import RATIO


@pytest.mark.parametrize(("dtype", "bits"), [(np.float32, 24), (np.float64, 53)])
def test_a_chain_of_neighbours_is_not_a_tie(dtype, bits):
    values = (1 - np.arange(1, 21) / 2**bits).astype(dtype)
    result = ec.exact.mann_whitney(values[:10], values[10:])
    assert (result.statistic, result.p_value) == (100, pytest.approx(2 / special.comb(20, 10)))
    test = partial(ec.significance.permutation_test, values[:10], values[10:], resamples=200_000)
    assert test(paired=False).p_value == pytest.approx(result.p_value)
    assert test(paired=True).p_value == 2 / 2**10
    rows = np.stack([values, values[::-1], np.roll(values, 3)])
    found = ec.significance.friedman_test(rows, method="chi2").statistic
    assert found == pytest.approx(stats.friedmanchisquare(*rows.T.astype(float)).statistic)


def test_rounding_is_relative_to_the_numbers_compared():
    tenths = np.arange(1, 6) / 10
    assert ec.exact.mann_whitney(tenths.astype(np.float32), tenths).statistic == 12.5
    a, b = np.float32([1e9, 1, 2, 3, 4]), np.float32([1e9, 0.9, 1.7, 2.9, 3.8])
    assert ec.significance.paired_t_test(a, b).p_value == pytest.approx(
        stats.ttest_rel(a.astype(float), b.astype(float)).pvalue
    )


def test_only_a_pair_s_own_precision_counts(rng):
    a = rng.normal(size=200)
    b = a + 1e-9 * (1 + rng.normal(size=200))
    assert ec.compare("mean", a, b, weights=np.ones(200, np.float32)).p_value < 0.001
    models = {"a": a, "b": b, "coarse": np.float32(a - 1)}
    assert ec.leaderboard("mean", models, higher_is_better=True).best_set == ["b"]


def test_float32_intervals_hold_the_float64_ones():
    values = np.tile([1e7 + 0.1, 1e7 + 0.3], 500)
    state = stream.update(stream.init("mean", backend="numpy"), values)
    exact = ec.estimate("mean", values)
    for result in (
        ec.estimate("mean", values, backend="jax"),
        ec.bootstrap("mean", values, backend="jax").interval(),
        ec.compare("mean", values, values - 1, backend="jax").a,
        stream.estimate(state),
    ):
        assert float(result.low) < 1e7 + 0.2 < float(result.high) <= exact.high + 1
    ratio = ec.bootstrap(RATIO(), values, np.ones(1000), backend="jax").interval()
    assert float(ratio.low) < 1e7 + 0.2 < float(ratio.high)
    with pytest.raises(ValueError, match="float32 cannot resolve"):
        ec.estimate(jnp.std, values, backend="jax")
    narrow = np.tile(np.float32([1e7, 1e7 + 1]), 500)
    jitted = jax.jit(partial(ec.estimate, "mean"))(narrow)
    assert float(jitted.low) < 1e7 + 0.5 < float(jitted.high)


@pytest.mark.parametrize("third", [10, 1e5])
def test_a_third_model_blurs_no_pair(run, rng, third):
    truth = rng.normal(size=1000).astype(np.float32)
    models = truth + np.float32([[0.1], [0.2], [third], [third]]) * rng.normal(size=(4, 1000))

    def board(truth, models):
        return ec.leaderboard(
            "mse", truth, dict(zip("abcd", [models[i, :] for i in range(4)], strict=True))
        )

    result = run(board, truth, models.astype(np.float32))
    assert result.best_set == ["a"]
    assert result.p_values[0, 1] < 0.001


def test_two_close_models_beside_a_distant_one(run, rng):
    a = (5 + rng.normal(size=500)).astype(np.float32)
    b = (a - 2e-5 + 4e-5 * rng.normal(size=500)).astype(np.float32)

    def board(a, b):
        models = {"a": a, "b": b, "twin": a, "zero": 0 * a}
        return ec.leaderboard("mean", models, higher_is_better=True)

    assert stats.ttest_rel(a.astype(float), b.astype(float)).pvalue < 1e-10
    assert sorted(run(board, a, b).best_set) == ["a", "twin"]
