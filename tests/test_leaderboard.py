from itertools import combinations, product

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


def test_p_values_match_the_complete_max_t_test(run):
    signs = np.array(list(product([1, -1], repeat=10)))
    t = {
        (i, j): np.abs(stats.ttest_1samp(signs * (LOSSES[i] - LOSSES[j]), 0, axis=1).statistic)
        for i, j in combinations(range(3), 2)
    }
    largest = np.max(list(t.values()), axis=0)
    result = run(board, "mean", LOSSES, higher_is_better=False)
    order = np.argsort(LOSSES.mean(axis=1))
    assert result.names == ["abc"[i] for i in order]
    found = np.asarray(result.p_values)[np.argsort(order)][:, np.argsort(order)]
    for (i, j), own in t.items():
        run.close([found[i, j], found[j, i]], np.mean(largest >= own[0] - 1e-9))
    run.close(result.estimates.value, LOSSES.mean(axis=1)[order])
    assert "a" not in result.best_set


@pytest.mark.parametrize("metric", ["accuracy", "macro_f1", "roc_auc"])
def test_a_copy_ties_and_a_weak_model_drops_out(run, rng, metric):
    truth = np.arange(200) % 2
    strong, weak = (np.where(rng.random(200) < right, truth, 1 - truth) for right in (0.9, 0.6))
    result = run(board, metric, truth, np.array([weak, strong, strong]), resamples=500)
    assert (result.names, result.best_set) == (["b", "c", "a"], ["b", "c"])
    assert float(result.p_values[0, 1]) == 1
    run.close(result.estimates[2].high, ec.estimate(metric, truth, weak).high)


def test_a_metric_with_no_gradient_gets_bonferroni(rng):
    result = board("median", rng.normal([[0], [2], [2]], size=(3, 200)), higher_is_better=True)
    assert (result.test, sorted(result.best_set)) == ("bootstrap_bonferroni", ["b", "c"])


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
