"""Small inputs on which other libraries have gone wrong."""

import numpy as np
import pytest

import evalcore as ec


def test_forty_of_forty(run):
    for method, low in ((None, 0.912378), ("clopper_pearson", 0.911903), ("bca", 0.912378)):
        result = run(ec.estimate, "accuracy", [1] * 40, [1] * 40, method=method, resamples=50)
        run.close([result.low, result.high], [low, 1], atol=1e-6)


def test_none_of_twenty_five(run):
    result = run(ec.estimate, "mean", [0] * 25, method="clopper_pearson")
    run.close([result.low, result.high], [0, 0.137185], atol=1e-6)


def test_bca_on_many_rows(run):
    result = run(ec.estimate, "mean", np.arange(200_000) < 180_000, method="bca")
    run.close([result.low, result.high], [0.8987, 0.9013], atol=1e-4)


@pytest.mark.parametrize("sign", [1, -1])
def test_acceleration_of_unequal_samples(run, sign):
    x, first = np.array([1.0, 2, 3, 4, 10, 0, 1, 5]), np.arange(8) < 5
    gap = ec.metrics.from_sums(lambda s: sign * (s[0] / s[1] - s[2] / s[3]))
    columns = np.c_[x * first, first, x * ~first, ~first]
    boot = run(ec.bootstrap, gap, columns, strata=first, resamples=50)
    run.close(boot.acceleration, sign * 0.0192245, atol=1e-6)


def test_auc_with_two_positives_has_no_undefined_resample(run, rng):
    boot = run(ec.bootstrap, "roc_auc", np.arange(50) < 2, np.r_[5, 6, rng.normal(size=48)])
    assert int(boot.undefined) == 0
    assert np.all(np.asarray(boot.replicates) == 1)


def test_an_absent_class_is_not_averaged(run):
    assert float(run(ec.metrics.macro_f1(classes=3), [0, 0, 1, 1], [0, 0, 1, 1])) == 1


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_ties_are_not_split_by_rounding(dtype):
    a, b = np.array([[0.8, 0.9, 0.7, 0.6, 0.85, 0.95], [0.7, 0.8, 0.8, 0.5, 0.65, 0.65]], dtype)
    assert ec.exact.wilcoxon(a, b).p_value == 5 / 32


def test_equality_is_not_lost_to_rounding(run):
    assert float(run(ec.significance.permutation_test, [0.1, 0.2, -0.3, 0.4]).p_value) == 10 / 16


def test_variance_that_is_only_rounding(run):
    assert float(run(ec.significance.t_test, [0.7] * 3, [0.7] * 10).p_value) == 1


@pytest.mark.parametrize("method", ["exact", "mid-p", "chi2"])
def test_no_disagreement_and_even_disagreement(method):
    assert ec.exact.mcnemar([1, 0, 1], [1, 0, 1], method=method).p_value == 1
    assert ec.exact.mcnemar([1] * 4 + [0] * 4, [0] * 4 + [1] * 4, method=method).p_value == 1
    assert ec.exact.sign_test([1, 0, 1], [1, 0, 1]).p_value == 1


def test_pairing_is_used(run):
    a, b = [1] * 80 + [0] * 20, [1] * 70 + [0] * 30
    run.close(run(ec.compare, "accuracy", [1] * 100, a, b, test="mcnemar_exact").p_value, 2 / 1024)


def test_folds_overlap(run):
    result = run(ec.significance.corrected_t_test, [0.02, 0.01, 0.03, 0, 0.04], folds=5)
    run.close([result.statistic, result.p_value], [1.8856, 0.13242], rtol=5e-5)


def test_scores_are_neither_squashed_nor_narrowed(backend):
    for scores in (np.float32([20, 22, 21, 23]), 1 + np.array([1, 3, 2, 4]) * 1e-9):
        assert ec.estimate("roc_auc", [0, 1, 0, 1], scores, backend=backend).value == 1
        assert ec.bootstrap("roc_auc", [0, 1, 0, 1], scores, backend=backend).replicates.min() == 1


def test_certainty_is_not_clipped(run):
    run.close(run(ec.metrics.log_loss(), [1, 0, 1], [1, 0, 0.5]), np.log(2) / 3)


def test_a_column_is_not_broadcast(run):
    with pytest.raises(ValueError, match=r"\(3, 1\).*\(3,\)"):
        run(ec.estimate, "mse", [1, 2, 3], [[1], [2], [3]])


@pytest.mark.parametrize("label", [3, -1])
def test_a_label_out_of_range(run, label):
    run.rejects(f"row 1 has {label}", ec.estimate, "log_loss", [0, label], np.full((2, 3), 1 / 3))


def test_columns_follow_the_declared_classes():
    metric = ec.metrics.log_loss(classes=["spam", "ham"])
    assert metric(["spam", "ham"], [[0.9, 0.1], [0.2, 0.8]]) == pytest.approx(0.164252, abs=1e-6)


def test_nan_is_not_ranked():
    with pytest.raises(ValueError, match="row 2 has nan"):
        ec.exact.mann_whitney([1, 2, np.nan], [3, 4])
