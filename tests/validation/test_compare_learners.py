import numpy as np
import pytest
from scipy import stats
from sklearn import model_selection
from sklearn.tree import DecisionTreeClassifier

import evalcore as ec
from evalcore.splits import FiveByTwo, Holdout, KFold
from tests.validation.problems import X, Y, exact_logistic

A = exact_logistic()
B = DecisionTreeClassifier(max_depth=1)


def compared(**options):
    return ec.compare_learners(A, B, X, Y, metric="accuracy", level=0.99999, **options)


def test_learners_share_splits_and_get_the_corrected_t_test():
    result = compared()
    splits = KFold(2, repeats=10, stratify=True)
    a, b = (model_selection.cross_val_score(model, X, Y, cv=splits) for model in (A, B))
    np.testing.assert_allclose(result.differences, a - b, atol=1e-12)
    t = (a - b).mean() / ((a - b).std(ddof=1) * (1 / 20 + 1) ** 0.5)
    assert compared(test="corrected_t").p_value == pytest.approx(2 * stats.t.sf(abs(t), 19))
    assert result.p_value >= 2 * stats.t.sf(abs(t), 19) - 1e-12
    assert (result.wins_a, result.wins_b, result.ties, result.test) == (
        np.sum(a > b),
        np.sum(a < b),
        np.sum(a == b),
        "corrected_t",
    )
    assert result.a.value == pytest.approx(a.mean())
    assert (
        compared(splits=KFold(10, repeats=3)).p_value
        > compared(splits=KFold(10, repeats=3), test="corrected_t").p_value
    )


def test_five_by_two_tests_follow_their_papers():
    t, f = (compared(test=f"5x2cv_{name}", splits=FiveByTwo()) for name in "tf")
    gaps = t.differences.reshape(5, 2)
    variances = ((gaps - gaps.mean(axis=1, keepdims=True)) ** 2).sum(axis=1)
    assert t.p_value == pytest.approx(2 * stats.t.sf(abs(gaps[0, 0]) / variances.mean() ** 0.5, 5))
    assert f.p_value == pytest.approx(stats.f.sf((gaps**2).sum() / (2 * variances.sum()), 10, 5))
    assert (t.test, f.test) == ("5x2cv_t", "5x2cv_f")


def test_other_learner_tests_by_name():
    train, test = next(Holdout().split(X))
    right = [model.fit(X[train], Y[train]).predict(X[test]) == Y[test] for model in (A, B)]
    expected = stats.binomtest(np.sum(right[0] > right[1]), np.sum(right[0] != right[1])).pvalue
    assert compared(test="mcnemar", splits=Holdout()).p_value == pytest.approx(expected)
    apart = compared(test="sign")
    overlapping = compared(test="wilcoxon", splits=10)
    assert apart.p_value == pytest.approx(
        stats.binomtest(apart.wins_a, apart.wins_a + apart.wins_b).pvalue
    )
    assert (apart.notes, "folds overlap" in overlapping.notes[0]) == ((), True)
