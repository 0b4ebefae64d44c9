from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

import evalcore as ec

RNG = np.random.default_rng(0)
LOSSES = RNG.normal(size=(3, 10)) * 0.5 + [[1], [0], [0.3]]


def board(metric, *data, **options):
    *shared, columns = data
    return ec.leaderboard(
        metric, *shared, {name: columns[i, :] for i, name in enumerate("abc")}, **options
    )


def test_p_values_are_holms_of_mcnemars(run):
    right = np.random.default_rng(0).random((3, 300)) < [[0.7], [0.85], [0.8]]
    pairs = list(combinations([1, 2, 0], 2))
    wins = [(np.sum(right[i] > right[j]), np.sum(right[i] != right[j])) for i, j in pairs]
    mid_p = [2 * stats.binom.sf(k, n, 0.5) + stats.binom.pmf(k, n, 0.5) for k, n in wins]
    result = run(board, "mean", right, higher_is_better=True)
    assert result.names == ["b", "c", "a"]
    found = np.asarray(result.p_values)[np.triu_indices(3, 1)]
    run.close(found, multipletests(mid_p, method="holm")[1], rtol=100 * run.rtol)
    run.close(result.estimates.value, right.mean(axis=1)[[1, 2, 0]])


def test_ranks_count_the_models_that_are_clearly_better_or_worse(run, rng):
    values = rng.normal(size=200) + rng.normal([[0], [1], [1]], 0.3, size=(3, 200))
    values[2] += values[1].mean() - values[2].mean() + 0.001
    result = run(board, "mean", values, higher_is_better=True)
    assert result.ranks == {"c": (1, 2), "b": (1, 2), "a": (3, 3)}


def test_the_winners_score_loses_its_luck(rng):
    boards = [
        ec.leaderboard("mean", dict(enumerate(rng.random((20, 200)) < 0.8)), higher_is_better=True)
        for _ in range(60)
    ]
    assert np.mean([each.estimates[0].value for each in boards]) > 0.84
    assert np.mean([each.winner.value for each in boards]) == pytest.approx(0.8, abs=0.008)
    assert np.mean([each.winner.low < 0.8 < each.winner.high for each in boards]) > 0.9


@pytest.mark.parametrize("higher", [True, False])
def test_a_clear_leader_keeps_its_own_estimate(run, rng, higher):
    values = rng.normal([[0], [3], [6]], size=(3, 100))
    result = run(board, "mean", values, higher_is_better=higher)
    leader = ec.estimate("mean", values[2 if higher else 0])
    winner = result.winner
    run.close(
        [winner.value, winner.low, winner.high], [leader.value, leader.low, leader.high], atol=1e-5
    )


@pytest.mark.parametrize("runs", [True, "paired"])
def test_runs_on_a_leaderboard(rng, runs):
    a, b = rng.normal(size=(2, 4, 1)) / 4 + rng.normal([[[0]], [[1]]], size=(2, 4, 50))
    models = {"a": a, "b": b, "fixed": rng.normal(size=50)}
    result = ec.leaderboard("mean", models, higher_is_better=True, runs=runs)
    own = [ec.compare("mean", x, y, runs=runs).p_value for x, y in [(b, a), (b, models["fixed"])]]
    assert result.names[0] == "b"
    assert min(own) <= result.p_values[0, 1:].min() <= 3 * min(own) * (1 + 1e-9)
    assert result.estimates["a"].high == pytest.approx(ec.estimate("mean", a, runs=True).high)


def test_one_huge_group_hides_no_hopeless_model(rng):
    groups = np.repeat(np.arange(12), [200] + [10] * 11)
    right = {rate: rng.random(310) < rate for rate in (0.9, 0.85, 0.8, 0.1)}
    assert "0.1" not in ec.leaderboard("mean", right, higher_is_better=True, groups=groups).best_set


@pytest.mark.parametrize("metric", ["accuracy", "macro_f1", "roc_auc"])
def test_a_copy_ties_and_a_weak_model_drops_out(run, rng, metric):
    truth = np.arange(200) % 2
    strong, weak = (np.where(rng.random(200) < right, truth, 1 - truth) for right in (0.9, 0.6))
    result = run(board, metric, truth, np.array([weak, strong, strong]), resamples=500)
    assert (result.names, result.best_set) == (["b", "c", "a"], ["b", "c"])
    assert float(result.p_values[0, 1]) == 1
    run.close(result.estimates[2].high, ec.estimate(metric, truth, weak).high)


def test_a_metric_with_no_gradient(rng):
    result = board("median", rng.normal([[0], [2], [2]], size=(3, 200)), higher_is_better=True)
    assert (result.test, sorted(result.best_set)) == ("holm", ["b", "c"])


def test_copied_rows_in_groups_add_no_certainty():
    copied = board(
        "mean", np.repeat(LOSSES, 7, axis=1), groups=np.repeat(range(10), 7), higher_is_better=True
    )
    np.testing.assert_allclose(
        copied.p_values, board("mean", LOSSES, higher_is_better=True).p_values
    )


def test_cifar10(real_data, backend):
    table = pd.read_csv(real_data / "classifiers/cifar10_test_30models.csv")
    result = ec.leaderboard("accuracy", table.label, table.drop(columns="label"), backend=backend)
    accuracies = table.drop(columns="label").eq(table.label, axis=0).mean()
    assert result.names[0] == accuracies.idxmax()
    np.testing.assert_allclose(result.estimates.value, accuracies[result.names], rtol=1e-6)
    assert "alexnet_tf_ben" not in result.best_set
    assert len(result.to_dict()["estimates"]["value"]) == 30


def test_ranking_across_data_sets(rng):
    scores = {
        name: rng.normal(shift, size=15) for name, shift in zip("abcd", (0, 3, 1, 2.8), strict=True)
    }
    result = ec.rank_across(scores, higher_is_better=True)
    ordered = [scores[name] for name in result.names]
    pairs = multipletests(
        [stats.wilcoxon(a, b).pvalue for a, b in combinations(ordered, 2)], method="holm"
    )[1]
    np.testing.assert_allclose(result.p_values[np.triu_indices(4, 1)], pairs)
    np.testing.assert_allclose(
        result.mean_ranks, stats.rankdata(-np.array(ordered), axis=0).mean(axis=1)
    )
    assert sorted(result.best_set) == ["b", "d"]
    assert "mean rank" in str(result)


def test_merging_alike_rows_leaves_the_p_values_as_they_were(run):
    rng, truth = np.random.default_rng(1), np.ones(20_000, bool)
    a, b, c = rng.random((3, 20_000)) < np.array([[0.8], [0.794], [0.79]])

    def p_values(a, b, c, **options):
        return ec.leaderboard("accuracy", truth, {"a": a, "b": b, "c": c}, **options).p_values

    apart = p_values(a, b, c, weights=np.ones(20_000))
    assert 0.01 < np.median(apart) < 0.99
    run.close(run(p_values, a, b, c), apart, atol=0.025)
