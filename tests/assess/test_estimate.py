import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats
from sklearn.metrics import roc_auc_score
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.proportion import proportion_confint

import evalcore as ec

RNG = np.random.default_rng(0)
X, RIGHT = RNG.lognormal(size=80), np.arange(80) < 61
GROUPS = np.arange(80) // 5
STATSMODELS = {
    "normal": "normal",
    "wilson": "wilson",
    "agresti_coull": "agresti_coull",
    "jeffreys": "jeffreys",
    "clopper_pearson": "beta",
}


def ends(estimate):
    return [float(estimate.low), float(estimate.high)]


@pytest.mark.parametrize("method", STATSMODELS)
def test_proportions_match_statsmodels(run, method):
    expected = proportion_confint(61, 80, 0.1, STATSMODELS[method])
    result = run(ec.estimate, "accuracy", RIGHT, np.ones(80, bool), method=method, level=0.9)
    run.close(ends(result), expected)
    assert (result.method, int(result.n), result.notes) == (method, 80, ())
    both = run(getattr(ec.intervals, method), [61, 19], [80, 80], level=0.9)
    run.close([both.low[0], both.high[0]], expected)
    run.close([1 - both.high[1], 1 - both.low[1]], expected)


@pytest.mark.parametrize("method", STATSMODELS)
def test_a_one_sided_interval_is_one_end_of_a_wider_level(method):
    low, high = proportion_confint(61, 80, 0.1, STATSMODELS[method])
    assert ends(ec.estimate("mean", RIGHT, method=method, alternative="greater")) == pytest.approx(
        [low, 1]
    )
    assert list(getattr(ec.intervals, method)(61, 80, alternative="less")) == pytest.approx(
        [0, high]
    )


def test_zeros_and_ones_of_any_dtype_get_wilson(run):
    result = run(ec.estimate, "mean", RIGHT.astype(float))
    run.close(ends(result), proportion_confint(61, 80, method="wilson"))
    assert result.method == "wilson"


def test_one_error_gets_the_poisson_bound(run):
    result = run(ec.estimate, "mean", np.arange(100) < 1)
    run.close(result.low, -np.log(0.95) / 100, rtol=1e-4)
    assert result.method == "modified_wilson"


def test_f1_is_wilson_for_the_jaccard_index(run):
    truth, guess = np.arange(80) < 30, (np.arange(80) >= 8) & (np.arange(80) < 35)
    jaccard = np.array(proportion_confint(22, 35, method="wilson"))
    run.close(ends(run(ec.estimate, "f1", truth, guess)), 2 * jaccard / (1 + jaccard))


@pytest.mark.parametrize(("right", "n"), [(20, 29), (98, 100)])
def test_the_normal_approximation_says_when_it_is_out_of_its_depth(right, n):
    assert "n ≥ 30" in ec.estimate("mean", np.arange(n) < right, method="normal").notes[0]
    assert "n ≥ 30" in ec.intervals.normal(right, n).notes[0]


def test_t_matches_scipy(run):
    expected = stats.ttest_1samp(X, 0).confidence_interval()
    run.close(ends(run(ec.estimate, "mean", X, method="t")), expected)
    run.close(list(run(ec.intervals.t, [X.mean()], X.std(ddof=1), 80)), np.c_[list(expected)])


def test_skew_t_solves_halls_equation(run):
    result = run(ec.estimate, "mean", X)
    t = (X.mean() - float(result.high)) / stats.sem(X)
    skew = stats.skew(X) / 80**0.5
    run.close(
        t + skew * t**2 / 3 + skew**2 * t**3 / 27 + skew / 6,
        stats.t.ppf(0.025, 79),
        rtol=10 * run.rtol,
    )
    assert result.method == "skew_t"


def test_finite_sample_bounds_follow_their_formulas(run):
    x, bounded = np.tile([2.0, 3.0, 3.5, 4.0], 500), ec.metrics.mean(bounds=(1, 5))
    reach = 4 * np.sqrt(np.log(2 / 0.05) / 4000)
    run.close(
        ends(run(ec.estimate, bounded, x, method="hoeffding")), [3.125 - reach, 3.125 + reach]
    )
    run.close(
        list(ec.intervals.hoeffding(3.125, 2000, bounds=(1, 5))), [3.125 - reach, 3.125 + reach]
    )
    reach = np.sqrt(2 * x.var(ddof=1) * np.log(80) / 2000) + 4 * 7 * np.log(80) / (3 * 1999)
    run.close(run(ec.estimate, bounded, x, method="empirical_bernstein").high, 3.125 + reach)
    run.close(
        ec.intervals.empirical_bernstein(3.125, x.var(ddof=1), 2000, bounds=(1, 5)).high,
        3.125 + reach,
    )


@pytest.mark.parametrize("n", [100, 3000], ids=["exact jackknife", "gradient"])
def test_delong_matches_the_pairwise_definition(run, rng, n):
    truth = rng.random(n) < 0.4
    scores = np.round(rng.normal(size=n) + truth, 1)
    wins = (np.sign(scores[truth][:, None] - scores[~truth]) + 1) / 2
    error = np.hypot(stats.sem(wins.mean(axis=1)), stats.sem(wins.mean(axis=0)))
    result = run(ec.estimate, "roc_auc", truth, scores)
    run.close(result.std_error, error, rtol=100 * run.rtol)
    area, positives, negatives = wins.mean(), *wins.shape

    def newcombe_z(theta):
        pairs = 1 + (n / 2 - 1) * ((1 - theta) / (2 - theta) + theta / (1 + theta))
        return (area - theta) / np.sqrt(theta * (1 - theta) * pairs / (positives * negatives))

    newcombe = [
        optimize.brentq(lambda x, z=z: newcombe_z(x) - z, 0.5, 0.99) for z in (1.959964, -1.959964)
    ]
    low, high = ec.intervals.delong(area, error, logit=True)
    # The union of the two, but for DeLong's t in place of z.
    union = min(low, newcombe[0]), max(high, newcombe[1])
    run.close(ends(result), union, atol=0.1 * error)
    assert ends(result)[0] <= union[0] + 1e-6
    assert ends(result)[1] >= union[1] - 1e-6


def test_delong_on_asah_matches_proc(run, real_data):
    table = pd.read_csv(real_data / "classic/aSAH.csv")
    poor = (table.outcome == "Poor").to_numpy()
    result = run(ec.estimate, "roc_auc", poor, table.ndka.to_numpy(), method="delong")
    run.close(
        [result.value, *ends(result)], [0.611957994579946, 0.501244999271703, 0.722670989888189]
    )
    test = run(ec.significance.delong_test, poor, table.wfns.to_numpy(), table.s100b.to_numpy())
    run.close(
        [test.statistic, test.p_value], [2.20898359144091, 0.0271757822291882], rtol=10 * run.rtol
    )


@pytest.mark.parametrize("n", [30, 100, 1001])
def test_the_median_gets_scipys_order_statistics(run, rng, n):
    x = rng.normal(size=n)
    run.close(ends(run(ec.estimate, "median", x)), stats.quantile_test(x).confidence_interval())


def test_groups_get_the_jackknife_variance(run):
    robust = OLS(X, np.ones(80)).fit(cov_type="cluster", cov_kwds={"groups": GROUPS})
    result = run(ec.estimate, "mean", X, groups=GROUPS, method="t")
    run.close(result.std_error, robust.bse[0])
    run.close(result.high, X.mean() + stats.t.ppf(0.975, 15) * robust.bse[0])


def test_copied_rows_in_groups_add_no_certainty():
    copied = ec.estimate("mean", np.repeat(X, 9), groups=np.repeat([f"p{i}" for i in range(80)], 9))
    assert ends(copied) == pytest.approx(ends(ec.estimate("mean", X)))


def test_a_row_of_tokens_is_one_unit(run):
    tokens = run(ec.estimate, "perplexity", X.reshape(16, 5))
    run.close(ends(tokens), ends(ec.estimate("perplexity", X, groups=GROUPS)), rtol=10 * run.rtol)
    assert int(tokens.n) == 16


def test_averaging_over_groups(run):
    groups = np.minimum(GROUPS, 9)
    means = pd.Series(X).groupby(groups).mean()
    result = run(ec.estimate, "mean", X, groups=groups, over="groups")
    run.close([result.value, result.std_error], [means.mean(), stats.sem(means)])


def test_strata_remove_the_variance_between_them(run):
    strata = np.arange(80) % 2
    result = run(ec.estimate, "mean", X + 50 * strata, strata=strata)
    run.close(
        result.std_error, np.hypot(stats.sem(X[::2]), stats.sem(X[1::2])) / 2, rtol=100 * run.rtol
    )


def test_strata_of_two_rows_lose_no_variance(run):
    expected = np.sqrt(np.sum((X[::2] - X[1::2]) ** 2)) / 80
    run.close(
        run(ec.estimate, "mean", X, strata=np.arange(80) // 2).std_error,
        expected,
        rtol=100 * run.rtol,
    )


def test_strata_narrow_a_proportion(run):
    strata = np.arange(100) // 50
    right = np.arange(100) % 50 < np.where(strata, 45, 15)
    result = run(ec.estimate, "mean", right, strata=strata)
    error = np.hypot(stats.sem(right[:50]), stats.sem(right[50:])) / 2
    run.close(result.std_error, error, rtol=100 * run.rtol)
    run.close(result.high - result.low, 2 * 1.96 * error, rtol=0.02)


def test_classes_of_one_row_are_unknown(run):
    truth = np.r_[np.arange(600) % 6, 6, 7]
    thin, thick = (run(ec.estimate, "balanced_accuracy", y, y) for y in (truth, truth[:600]))
    assert thin.low < 6 / 8 < 0.99 < thick.low
    assert ["unknown" in " ".join(x.notes) for x in (thin, thick)] == [True, False]


def test_two_seeds_get_banerjees_interval(run):
    rows, luck = np.tile([-1.0, 1.0], 40), np.array([-0.1, 0.1])
    result = run(ec.estimate, "mean", rows + luck[:, None], runs=True)
    parts = stats.t.ppf(0.975, 1) * stats.sem(luck), stats.t.ppf(0.975, 79) * stats.sem(rows)
    run.close(result.high, np.hypot(*parts), rtol=100 * run.rtol)


def test_rescaling_weights_changes_nothing():
    small, large = (ec.estimate("mean", RIGHT, weights=X * scale) for scale in (1e-9, 1e9))
    assert ends(small) == pytest.approx(ends(large))
    assert small.method == "korn_graubard"


def test_a_lopsided_group_is_noted():
    assert any(
        "few groups" in note for note in ec.estimate("mean", X, groups=np.minimum(GROUPS, 8)).notes
    )


TRUTH = np.arange(40) % 2


@pytest.mark.parametrize(
    "name",
    [
        "accuracy",
        "f1",
        "macro_f1",
        "mcc",
        "kappa",
        "balanced_accuracy",
        "roc_auc",
        "average_precision",
        "brier",
        "ece",
        "mae",
        "r2",
        "log_loss",
    ],
)
@pytest.mark.parametrize("groups", [None, np.arange(40) // 4], ids=["rows", "groups"])
def test_a_perfect_score_still_gets_a_width(name, groups):
    result = ec.estimate(name, TRUTH, TRUTH, groups=groups)
    low, high = ec.metrics.get(name).bounds
    assert low <= result.low <= result.value <= result.high <= high
    assert result.high - result.low > 0.01


def test_constant_values_say_that_they_cannot_tell():
    assert "no variation" in ec.estimate("mean", [0.7] * 9).notes[0]


def test_runs_add_the_variance_between_seeds(run):
    luck = np.array([-0.9, 0.1, 0.3, 0.5])
    result = run(ec.estimate, "mean", X + luck[:, None], runs=True)
    run.close([result.value, result.std_error], [X.mean(), np.hypot(stats.sem(X), stats.sem(luck))])
    assert result.method == "over_runs"


def test_runs_average_the_metric_not_the_predictions(rng):
    scores = rng.normal(size=(3, 40)) + TRUTH
    value = ec.estimate("roc_auc", TRUTH, scores, runs=True).value
    assert value == pytest.approx(np.mean([roc_auc_score(TRUTH, run) for run in scores]))
