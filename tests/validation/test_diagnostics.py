import numpy as np
import pytest
from sklearn import model_selection
from sklearn.neighbors import KNeighborsClassifier

import evalcore as ec
from evalcore.learners import Logistic, Ridge
from evalcore.splits import Bootstrap
from tests.validation.problems import FOLDS, X, Y


def test_bias_and_variance_of_a_sample_mean(backend):
    y = X[:, 0]
    new = np.array([1.0, 3.0])
    result = ec.bias_variance(
        Ridge(), 0 * X, y, 0 * X[:2], new, loss="squared", resamples=2000, backend=backend
    )
    assert result.variance == pytest.approx(y.var() / 150, rel=0.1)
    assert result.bias == pytest.approx(np.mean((new - y.mean()) ** 2), rel=0.01)


def test_zero_one_parts_follow_domingos():
    result = ec.bias_variance(
        KNeighborsClassifier(1), X[:100], Y[:100], X[100:], Y[100:], loss="zero_one", resamples=21
    )
    votes = np.array(
        [
            KNeighborsClassifier(1).fit(X[rows], Y[rows]).predict(X[100:])
            for rows, _ in Bootstrap(21).split(X[:100])
        ]
    )
    usual = votes.mean(axis=0) > 0.5
    net = np.mean(np.where(usual == Y[100:], 1, -1) * (votes != usual))
    assert (result.bias, result.variance, result.loss) == pytest.approx(
        (np.mean(usual != Y[100:]), net, np.mean(votes != Y[100:]))
    )


def test_curves_show_overfitting():
    curve = ec.validation_curve(
        KNeighborsClassifier(), "n_neighbors", [1, 15], X, Y, metric="accuracy", splits=FOLDS
    )
    expected = model_selection.validation_curve(
        KNeighborsClassifier(), X, Y, param_name="n_neighbors", param_range=[1, 15], cv=FOLDS
    )
    np.testing.assert_allclose([curve.train_scores, curve.scores], expected)
    curve = ec.learning_curve(Logistic(), X, Y, metric="log_loss", shares=(0.1, 1), splits=FOLDS)
    gaps = (curve.scores - curve.train_scores).mean(axis=1)
    assert (curve.values, gaps[0] > gaps[1] > 0) == ((12, 120), True)
    assert "training" in str(curve)
