from itertools import product

import numpy as np
import pytest
from scipy import optimize, stats
from sklearn import metrics as sk
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import confint_proportions_2indep
from statsmodels.stats.weightstats import ttost_paired

import evalcore as ec

RNG = np.random.default_rng(0)
A = RNG.normal(size=40)
B = A + RNG.normal(0.3, 0.8, size=40)


def outcomes(both, only_a, only_b, neither):
    return (
        np.repeat(column, [both, only_a, only_b, neither])
        for column in ([1, 1, 0, 0], [1, 0, 1, 0])
    )


def tango_by_likelihood(only_a, only_b, n):
    """The score interval, with the nuisance parameter found by a numerical search."""

    def z(delta):
        def cost(q):
            return -np.dot(
                [only_a, only_b, n - only_a - only_b], np.log([q + delta, q, 1 - 2 * q - delta])
            )

        q = optimize.minimize_scalar(
            cost, bounds=(max(0, -delta), (1 - delta) / 2), options={"xatol": 1e-12}
        ).x
        return (only_a - only_b - n * delta) / np.sqrt(n * (2 * q + delta * (1 - delta)))

    return [
        optimize.brentq(lambda d, end=end: z(d) - end, -0.9, 0.9)
        for end in stats.norm.ppf([0.975, 0.025])
    ]


@pytest.mark.parametrize("dtype", [bool, float])
def test_binary_outcomes_get_mid_p_mcnemar_and_tango(run, dtype):
    a, b = (x.astype(dtype) for x in outcomes(60, 17, 5, 18))
    result = run(ec.compare, "mean", a, b, higher_is_better=True, resamples=100)
    run.close(result.p_value, 2 * stats.binom.cdf(5, 22, 0.5) - stats.binom.pmf(5, 22, 0.5))
    run.close(
        [result.difference.low, result.difference.high],
        tango_by_likelihood(17, 5, 100),
        rtol=1e-6,
        atol=1e-6,
    )
    assert (result.test, result.difference.method, result.better) == ("mcnemar_mid_p", "tango", "a")
    run.close(
        [result.a.low, result.b.high], [ec.estimate("mean", a).low, ec.estimate("mean", b).high]
    )


def test_agresti_and_mins_interval_by_name(run):
    data = outcomes(60, 6, 3, 31)
    result = run(ec.compare, "mean", *data, method="agresti_min", resamples=100).difference
    padded = np.array([60.5, 6.5, 3.5, 31.5]) / 102
    gaps = stats.rv_discrete(values=([0, 1, -1], [padded[0] + padded[3], *padded[1:3]]))
    run.close(
        [result.low, result.high], stats.norm.interval(0.95, gaps.mean(), gaps.std() / 102**0.5)
    )
    assert result.method == "agresti_min"


def test_the_exact_coverage_of_a_difference_that_rests_on_few_rows():
    n, cells = 1000, [(a, b) for a in range(28) for b in range(16)]
    found = [ec.compare("mean", *outcomes(n - a - b, a, b, 0)).difference for a, b in cells]
    low, high = np.array([[x.low, x.high] for x in found]).T
    for a, b in product(np.arange(0.25, 11, 0.25) / n, np.array([1e-9, 0.5, 1, 2, 4]) / n):
        chances = stats.multinomial.pmf([(*x, n - sum(x)) for x in cells], n, [a, b, 1 - a - b])
        assert chances @ ((low <= a - b) & (a - b <= high)) > 0.915


TRUTH, CLASS = np.arange(9) % 2, np.arange(9) % 3
SMALL = {
    "mean": (np.mean, (), A[:9], B[:9]),
    "median": (np.median, (), A[:9], B[:9]),
    "rmse": (sk.root_mean_squared_error, (A[9:18],), A[:9], B[:9]),
    "f1": (sk.f1_score, (TRUTH,), TRUTH ^ (A[:9] > 1), (B[:9] > 0).astype(int)),
    "balanced_accuracy": (
        sk.balanced_accuracy_score,
        (CLASS,),
        np.where(A[:9] > 1, 0, CLASS),
        RNG.integers(3, size=9),
    ),
}


@pytest.fixture(scope="module", params=SMALL)
def enumerated(request):
    metric, shared, a, b = SMALL[request.param]
    swaps = np.array(list(product([False, True], repeat=9)))
    values = np.array([metric(*shared, np.where(swap, b, a)) for swap in swaps])
    null = values - values[::-1]
    return request.param, (*shared, a, b), np.mean(np.abs(null) >= abs(null[0]) - 1e-12)


def test_small_permutation_tests_are_complete(run, enumerated):
    name, data, expected = enumerated
    result = run(ec.compare, name, *data, test="permutation", level=0.999, method="normal")
    run.close(result.p_value, expected)
    assert result.test == "exact_permutation"


@pytest.mark.parametrize("metric", ["mean", "median", lambda x: x.__array_namespace__().mean(x)])
def test_sampled_permutation_tests_match_scipy(run, metric):
    statistic = np.median if metric == "median" else np.mean
    expected = stats.permutation_test(
        (A, B),
        lambda a, b, axis: statistic(a, axis) - statistic(b, axis),
        permutation_type="samples",
        n_resamples=40_000,
        rng=0,
    ).pvalue
    result = run(ec.significance.permutation_test, A, B, paired=True, metric=metric)
    run.close(result.p_value, expected, atol=5 * (expected / 10_000) ** 0.5)


def test_the_permutation_test_of_cells_is_the_sign_test(run):
    result = run(
        ec.significance.permutation_test, *(x == 1 for x in outcomes(900, 60, 45, 95)), paired=True
    )
    run.close(result.p_value, stats.binomtest(60, 105).pvalue, atol=0.015)


def test_groups_are_swapped_whole(run):
    groups = np.arange(40) // 4
    sums = [x.reshape(10, 4).sum(axis=1) for x in (A, B)]
    expected = stats.permutation_test(
        (sums[0] - sums[1],), np.mean, permutation_type="samples"
    ).pvalue
    run.close(
        run(ec.compare, "mean", A, B, groups=groups, level=0.9999).p_value, expected, atol=0.015
    )


def test_average_precision_is_compared_on_ranks():
    truth = np.arange(40) % 2
    p_values = [ec.compare("average_precision", truth, A, scale * B).p_value for scale in (1, 1000)]
    assert p_values[0] == p_values[1]


def test_direction_decides_who_is_better():
    plain, lower = (ec.compare("mean", A, B + 1, higher_is_better=side) for side in (None, False))
    assert (plain.higher, plain.better, lower.better) == ("b", None, "a")
    assert "B is higher than A" in str(plain)
    assert "A is better than B" in str(lower)


@pytest.mark.parametrize("name", ["accuracy", "f1", "macro_f1", "roc_auc", "mse", "r2"])
def test_identical_models_do_not_differ(name):
    truth, guess = np.arange(40) % 2, (A > 0).astype(int)
    result = ec.compare(name, truth, guess, guess)
    assert (result.p_value, result.difference.value, result.better) == (1, 0, None)
    assert "No clear difference" in str(result)


@pytest.mark.parametrize("name", ["accuracy", "f1", "mcc", "roc_auc", "brier", "ece", "mae", "r2"])
def test_a_perfect_model_can_be_compared(name):
    truth = np.arange(40) % 2
    gap = ec.compare(name, truth, truth, truth ^ (A > 1)).difference
    assert gap.low < gap.value < gap.high


def test_p_value_interval_and_verdict_always_agree(rng):
    tests = set()
    for alternative in ["two-sided", "less", "greater"] * 150:
        a, b = rng.lognormal(size=(2, 12)) + np.array([[rng.normal()], [0]])
        result = ec.compare("mean", a, b, higher_is_better=True, alternative=alternative, level=0.8)
        gap = result.difference
        assert (
            (result.p_value < 0.2) == (gap.low > 0 or gap.high < 0) == (result.better is not None)
        )
        assert gap.low <= gap.value <= gap.high
        tests.add(result.test)
    assert {"exact_permutation", "skew_t"} <= tests


def of_each_kind(rng, n=120):
    truth, classes = rng.integers(2, size=n), rng.integers(4, size=n)
    scores = truth * [[1.8], [1.0], [1.2]] + rng.normal(size=(3, n))
    guesses = np.where(rng.random((3, n)) < [[0.8], [0.6], [0.7]], classes, 0)
    return {
        "accuracy": (classes, *guesses),
        "macro_f1": (classes, *guesses),
        "f1": (truth, *(scores > 0.6)),
        "roc_auc": (truth, *scores),
        "average_precision": (truth, *scores),
        "brier": (truth, *(1 / (1 + np.exp(0.6 - scores)))),
        "ece": (truth, *(1 / (1 + np.exp(0.6 - scores)))),
        "mse": (truth, *scores),
        "rmse": (truth, *scores),
        "r2": (truth, *scores),
        "median": tuple(scores),
    }


KINDS = of_each_kind(np.random.default_rng(1))
DESIGNS = pytest.mark.parametrize(
    "design", [{}, {"groups": np.arange(120) ** 2 // 1000}], ids=["rows", "groups"]
)


@DESIGNS
@pytest.mark.parametrize("name", KINDS)
def test_a_p_value_is_the_level_at_which_the_interval_reaches_zero(name, design):
    def at(level):
        return ec.compare(name, *KINDS[name][:-1], level=level, resamples=999, **design)

    p_value = at(0.95).p_value
    assert [at(level).p_value for level in (0.5, 0.999)] == [p_value] * 2
    for factor in (0.9, 1.1) if 1e-6 < p_value < 0.8 else ():
        result = at(1 - factor * p_value)
        assert (result.higher is not None) == (factor > 1)
        assert (result.difference.low > 0 or result.difference.high < 0) == (factor > 1)


@DESIGNS
@pytest.mark.parametrize("name", KINDS)
def test_a_leaderboard_is_compare_with_holms_adjustment(name, design):
    *shared, a, b, c = KINDS[name]
    options = {"higher_is_better": True, "resamples": 999, **design}
    pairs = [("a", "b"), ("a", "c"), ("b", "c")]
    models = {"a": a, "b": b, "c": c}
    own = [ec.compare(name, *shared, models[i], models[j], **options).p_value for i, j in pairs]
    two = ec.leaderboard(name, *shared, {"a": a, "b": b}, **options)
    assert two.p_values[0, 1] == own[0]
    board = ec.leaderboard(name, *shared, models, **options)
    found = [board.p_values[board.names.index(i), board.names.index(j)] for i, j in pairs]
    # Calibration error is resampled, by draws that depend on the number of columns.
    tolerance = 0.25 if name == "ece" else 1e-6
    assert found == pytest.approx(multipletests(own, method="holm")[1], rel=tolerance)


def test_a_named_test_keeps_its_own_p_value():
    a, b = outcomes(60, 17, 5, 18)
    result = ec.compare("mean", a, b, method="hoeffding", test="mcnemar_exact")
    assert result.p_value == pytest.approx(stats.binomtest(17, 22).pvalue)
    assert (result.higher, "disagree" in result.notes[0]) == (None, True)


def test_grouped_limits_are_where_the_permutation_test_turns(rng):
    groups = np.repeat(np.arange(10), rng.integers(2, 30, size=10))
    a, b = rng.normal(size=(2, len(groups))) + rng.normal(size=(2, 10))[:, groups]
    gap = ec.compare("mean", a, b, groups=groups).difference

    def p_value(shift):
        sums = np.bincount(groups, a - b - shift)
        return stats.permutation_test((sums,), np.sum, permutation_type="samples").pvalue

    assert gap.method == "wild_bootstrap"
    assert p_value(gap.low - 1e-6) < 0.05 < p_value(gap.low + 1e-6)
    assert p_value(gap.high + 1e-6) < 0.05 < p_value(gap.high - 1e-6)


def test_rare_crashes_that_the_sample_missed_give_no_verdict(rng):
    quality = rng.beta(20, 4, size=30)
    result = ec.compare(ec.metrics.mean(bounds=(0, 1)), quality, 0.97 * quality)
    assert (result.higher, result.test) == (None, "unseen_rows")
    assert result.difference.low < -0.03


def test_a_cautious_interval_gives_its_own_p_value():
    a, b = outcomes(60, 17, 5, 18)
    result = ec.compare("mean", a, b, method="hoeffding")
    assert result.p_value == pytest.approx(min(1, 2 * np.exp(-2 * 100 * 0.12**2 / 4)), rel=1e-2)


def test_swapping_the_models_mirrors_the_result():
    truth = np.arange(40) % 2
    one = ec.compare("roc_auc", truth, A, B)
    other = ec.compare("roc_auc", truth, B, A)
    assert (one.difference.low, one.p_value) == pytest.approx(
        (-other.difference.high, other.p_value)
    )


@pytest.mark.parametrize(
    ("test", "reference"),
    [
        ("paired_t", stats.ttest_rel),
        ("wilcoxon", stats.wilcoxon),
        ("sign", lambda a, b: stats.binomtest(np.sum(a > b), 40)),
    ],
)
def test_tests_by_name(test, reference):
    assert ec.compare("mean", A, B, test=test, level=0.9999).p_value == pytest.approx(
        reference(A, B).pvalue
    )


def test_a_margin_gives_two_one_sided_tests(run):
    result = run(
        ec.compare, "mean", A, B, method="t", test="paired_t", margin=0.6, higher_is_better=True
    )
    p_value, (_, p_lower, _), _ = ttost_paired(A, B, -0.6, 0.6)
    run.close(
        [result.margin.p_equivalent, result.margin.p_non_inferior],
        [2 * p_value, 2 * p_lower],
        rtol=2e-3,
    )


@pytest.mark.parametrize(
    ("margin", "expected"), [(0.002, (False, False)), (0.01, (True, False)), (0.03, (True, True))]
)
def test_a_margin_agrees_with_the_interval(margin, expected):
    a, b = outcomes(1700, 60, 48, 192)
    for metric in ("accuracy", "error_rate"):
        within = ec.compare(metric, np.ones(2000), a, b, margin=margin).margin
        assert (within.non_inferior, within.equivalent) == expected


def test_runs_compare_by_welch_when_only_seeds_vary(run):
    luck_a, luck_b = np.array([0.1, 0.5, 0.3]), np.array([0.0, -0.2, 0.2, 0.1])
    result = run(ec.compare, "mean", A + luck_a[:, None], A + luck_b[:, None], runs=True)
    run.close(
        result.p_value, stats.ttest_ind(luck_a, luck_b, equal_var=False).pvalue, rtol=100 * run.rtol
    )


def test_paired_runs_and_a_fixed_baseline_get_t_tests_when_only_seeds_vary(run):
    luck_a, luck_b = np.array([0.1, 0.5, 0.3, 0.9]), np.array([0.0, 0.45, 0.1, 0.7])
    a, b = A + luck_a[:, None], A + luck_b[:, None]
    paired = run(ec.compare, "mean", a, b, runs="paired")
    run.close(paired.p_value, stats.ttest_rel(luck_a, luck_b).pvalue, rtol=1000 * run.rtol)
    fixed = run(ec.compare, "mean", a, A, runs=True)
    expected = stats.ttest_1samp(luck_a, 0)
    run.close(fixed.p_value, expected.pvalue, rtol=1000 * run.rtol)
    run.close(fixed.difference.low, expected.confidence_interval().low, atol=1e-5)


def test_paired_runs_need_as_many_of_each():
    with pytest.raises(ValueError, match="as many runs"):
        ec.compare("mean", [A, A, B], [A, B], runs="paired")


def test_a_few_final_scores_get_welchs_own_answer():
    a, b = [0.81, 0.82, 0.80, 0.83, 0.815], [0.79, 0.80, 0.785]
    result, expected = ec.compare_independent("mean", a, b), stats.ttest_ind(a, b, equal_var=False)
    assert (result.test, result.p_value) == ("welch_t", pytest.approx(expected.pvalue))
    assert (result.difference.low, result.difference.high) == pytest.approx(
        expected.confidence_interval()
    )


def apart(metric, a, b, **options):
    return ec.compare_independent(metric, a, b, **options)


def test_independent_proportions_get_chi2_and_newcombe(run):
    result = run(apart, "mean", np.arange(100) < 90, np.arange(200) < 150)
    run.close(
        result.p_value, stats.chi2_contingency([[90, 10], [150, 50]], correction=False).pvalue
    )
    run.close(
        [result.difference.low, result.difference.high],
        confint_proportions_2indep(90, 100, 150, 200, "newcomb"),
    )
    assert result.test == "chi2"


@pytest.mark.parametrize("alternative", ["two-sided", "greater"])
def test_small_independent_proportions_get_fisher(run, alternative):
    result = run(apart, "mean", np.arange(12) < 11, np.arange(20) < 15, alternative=alternative)
    run.close(result.p_value, stats.fisher_exact([[11, 1], [15, 5]], alternative).pvalue)
    assert result.test == "fisher"


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        (None, stats.ttest_ind(A[:6], B[6:14], equal_var=False)),
        ("student_t", stats.ttest_ind(A[:6], B[6:14])),
        ("mann_whitney", stats.mannwhitneyu(A[:6], B[6:14])),
        ("permutation", stats.permutation_test((A[:6], B[6:14]), lambda a, b: a.mean() - b.mean())),
    ],
)
def test_independent_means(eager, test, expected):
    eager.close(eager(apart, "mean", A[:6], B[6:14], test=test).p_value, expected.pvalue)


def test_independent_samples_take_tuples_and_groups():
    truth, groups = np.arange(40) % 2, np.arange(40) // 4
    result = apart("roc_auc", (truth, A), (truth[:30], B[:30]), groups=(groups, None))
    assert result.a.low == ec.estimate("roc_auc", truth, A, groups=groups).low
    assert result.b.value == pytest.approx(sk.roc_auc_score(truth[:30], B[:30]))
