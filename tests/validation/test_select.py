from dataclasses import dataclass

import numpy as np
import pytest
from scipy import stats
from sklearn import model_selection
from sklearn.neighbors import KNeighborsClassifier

import evalcore as ec
from evalcore.learners import Logistic
from evalcore.splits import KFold, TrainValidationTest
from tests.validation.problems import FOLDS, X, Y, exact_logistic


def test_select_matches_grid_search(backend):
    penalties = [0.01, 10.0, 1000.0]
    expected = model_selection.GridSearchCV(
        exact_logistic(), {"C": 1 / np.array(penalties)}, scoring="neg_log_loss", cv=FOLDS
    ).fit(X, Y)
    result = ec.select(
        Logistic(), {"l2": penalties}, X, Y, metric="log_loss", splits=FOLDS, backend=backend
    )
    np.testing.assert_allclose(
        result.mean_scores, -expected.cv_results_["mean_test_score"], atol=1e-4
    )
    assert result.best_params == {"l2": penalties[expected.best_index_]}
    np.testing.assert_allclose(result.model.coefficients, expected.best_estimator_.coef_, atol=1e-6)
    nested = ec.cross_validate(result, X, Y, metric="log_loss", splits=KFold(3)).scores
    np.testing.assert_allclose(
        nested,
        -model_selection.cross_val_score(expected, X, Y, cv=KFold(3), scoring="neg_log_loss"),
        atol=1e-4,
    )


def test_the_one_standard_error_rule_takes_the_simplest_that_will_do():
    grid = {"l2": np.logspace(-2, 3, 11)}
    result = ec.select(Logistic(), grid, X, Y, metric="log_loss", splits=FOLDS, rule="one_se")
    best = result.mean_scores.argmin()
    within = result.mean_scores <= result.mean_scores[best] + stats.sem(result.scores[best])
    assert grid["l2"][best] < result.best_params["l2"] == grid["l2"][within].max()


def test_the_estimate_of_a_winner_on_noise_is_chance(rng):
    results = [
        ec.select(
            KNeighborsClassifier(),
            {"n_neighbors": range(1, 30, 2)},
            rng.normal(size=(80, 3)),
            rng.integers(2, size=80),
            metric="accuracy",
            splits=KFold(2),
        )
        for _ in range(25)
    ]
    assert np.mean([result.mean_scores.max() for result in results]) > 0.54
    assert np.mean([result.estimate.value for result in results]) == pytest.approx(0.5, abs=0.03)


@dataclass(frozen=True)
class Spy:
    """Records which rows each fit and each prediction sees. A row's only feature is its number."""

    log: list
    setting: int = 0

    def fit(self, key, x, y, weights):
        self.log.append(("fit", set(x[:, 0])))
        return self

    def predict(self, x):
        self.log.append(("predict", set(x[:, 0])))
        return x[:, 0] % 2


ROWS = np.arange(150)[:, None]


def test_the_test_rows_are_touched_once_after_the_choice():
    spy = Spy([])
    splitter = TrainValidationTest()
    result = ec.select(spy, {"setting": [0, 1]}, ROWS, Y, metric="accuracy", splits=splitter)
    train, validation, test = map(set, splitter.parts(150))
    assert spy.log == [("fit", train), ("predict", validation)] * 2 + [
        ("fit", train | validation),
        ("predict", test),
    ]
    assert (
        result.estimate.low
        == ec.estimate("accuracy", Y[sorted(test)], np.array(sorted(test)) % 2).low
    )


def test_groups_reach_the_inner_splits():
    spy = Spy([])
    groups = np.arange(150) % 25
    ec.cross_validate(
        ec.Search(spy, {"setting": [0, 1]}, "accuracy", 3),
        ROWS,
        Y,
        metric="accuracy",
        splits=3,
        groups=groups,
    )
    assert len(spy.log) == 3 * (3 * 2 + 1) * 2
    assert all(len(rows) == 6 * len({row % 25 for row in rows}) for _, rows in spy.log)
    # Each group has one label, which a neighbour from the same group would give away.
    search = model_selection.GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1]}, cv=3)
    model = ec.select(
        search, {}, groups[:, None], groups % 2, metric="accuracy", splits=2, groups=groups
    ).model
    assert model.best_score_ < 0.5
