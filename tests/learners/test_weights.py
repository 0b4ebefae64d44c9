"""`weights=`, `over=` and unequal groups mean for learners what they mean in `estimate`."""

from dataclasses import dataclass

import numpy as np
import pytest
from scipy import stats
from sklearn import linear_model, metrics
from sklearn import model_selection as ms
from sklearn.calibration import CalibratedClassifierCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import evalcore as ec
from evalcore.learners import Logistic, Ridge
from evalcore.splits import Bootstrap, Holdout, KFold, LeaveOneOut

RNG = np.random.default_rng(0)
X = RNG.normal(size=(60, 3))
Y = X @ [1, -1, 0.5] + RNG.normal(size=60)
WEIGHTS = RNG.lognormal(size=60)
GROUPS = np.repeat(np.arange(12), [16, 9, 8, 6, 5, 4, 3, 3, 2, 2, 1, 1])
FOLDS = list(KFold(4).split(X))


@dataclass(frozen=True)
class Constant:
    value: float = 0.0

    def fit(self, key, x, y, weights):
        return self

    def predict(self, x):
        return 0 * x[:, 0] + self.value


@dataclass(frozen=True)
class Shrunk:
    """A mean that depends on the weights' scale, as any penalized fit does."""

    def fit(self, key, x, y, weights):
        return Constant((y * weights).sum() / (weights.sum() + 20))


def test_a_large_group_counts_by_its_rows():
    groups = np.repeat(np.arange(10), [910] + [10] * 9)
    data = np.zeros((1000, 1)), 1.0 * (groups == 0)
    options = {"metric": "mae", "groups": groups}
    result = ec.cross_validate(Constant(), *data, **options)
    assert (result.estimate.value, result.scores.mean()) == pytest.approx((0.91, 0.1))
    assert result.estimate.low < 0.1
    by_group = ec.cross_validate(Constant(), *data, over="groups", **options)
    assert by_group.estimate.value == pytest.approx(0.1)

    grid = {"value": [0.0, 1.0]}
    choice = ec.select(Constant(), grid, *data, **options)
    assert (choice.best_params, *choice.mean_scores.round(9)) == ({"value": 1.0}, 0.91, 0.09)
    assert ec.select(Constant(), grid, *data, over="groups", **options).best_params["value"] == 0
    for over, value in ("rows", 1), ("groups", 0):
        search = ec.Search(Constant(), grid, "mae", over=over)
        assert search.fit(0, *data, groups=groups).value == value

    compared = ec.compare_learners(Constant(), Constant(1.0), *data, **options)
    assert (compared.a.value, compared.difference.value) == pytest.approx((0.91, 0.82))
    assert compared.p_value > 0.05
    curve = ec.validation_curve(Constant(), "value", [0.0, 1.0], *data, **options)
    np.testing.assert_allclose([curve.mean_scores, curve.mean_train_scores], [[0.91, 0.09]] * 2)
    curve = ec.learning_curve(Constant(), *data, shares=[1.0], **options)
    assert curve.rows()[0]["score"] == pytest.approx(0.91)


@pytest.mark.parametrize("learner", [Ridge(l2=20.0), linear_model.Ridge(20.0)])
def test_fits_and_scores_match_scikit_learn_with_weights_that_average_one(learner, backend):
    expected = np.empty(60)
    for train, test in FOLDS:
        weights = WEIGHTS[train] / WEIGHTS[train].mean()
        expected[test] = linear_model.Ridge(20.0).fit(X[train], Y[train], weights).predict(X[test])
    result = ec.cross_validate(
        learner, X, Y, metric="mse", splits=FOLDS, weights=1e60 * WEIGHTS, backend=backend
    )
    np.testing.assert_allclose(result.predictions, expected, atol=2e-3)
    pooled = metrics.mean_squared_error(Y, expected, sample_weight=WEIGHTS)
    assert result.estimate.value == pytest.approx(pooled, rel=1e-3)


def test_weighted_logistic_folds_match_scikit_learn():
    result = ec.cross_validate(Logistic(), X, Y > 0, metric="brier", splits=FOLDS, weights=WEIGHTS)
    for train, test in FOLDS:
        model = linear_model.LogisticRegression(tol=1e-9)
        model.fit(X[train], Y[train] > 0, WEIGHTS[train] / WEIGHTS[train].mean())
        np.testing.assert_allclose(
            result.predictions[test], model.predict_proba(X[test]), atol=1e-3
        )


def test_a_learner_of_ones_own_gets_weights_that_average_one(backend):
    splits = list(KFold(7).split(X))  # of unequal sizes, so that there is padding
    result = ec.cross_validate(
        Shrunk(), X, Y, metric="mse", splits=splits, weights=WEIGHTS, backend=backend
    )
    for train, test in splits:
        expected = np.average(Y[train], weights=WEIGHTS[train]) * len(train) / (len(train) + 20)
        np.testing.assert_allclose(result.predictions[test], expected, atol=1e-5)


def everything(**design):
    options = {"metric": "mae", "groups": GROUPS, **design}
    ridge = Ridge(l2=20.0)
    estimate = ec.cross_validate(ridge, X, Y, splits=4, **options).estimate
    choice = ec.select(ridge, {"l2": [1.0, 30.0]}, X, Y, splits=4, **options)
    return [
        estimate.low,
        estimate.high,
        choice.estimate.high,
        choice.model.intercept[0],
        ec.cross_validate(ridge, X, Y, splits=Bootstrap(5), **options).point632_plus,
        ec.cross_validate(ridge, X, Y, splits=KFold(3), method="nested", **options).estimate.high,
        ec.compare_learners(ridge, Shrunk(), X, Y, **options).p_value,
        ec.compare_learners(ridge, Shrunk(), X, Y, splits=Holdout(0.5), **options).difference.value,
        ec.validation_curve(ridge, "l2", [5.0], X, Y, splits=4, **options).mean_train_scores[0],
        ec.learning_curve(ridge, X, Y, shares=[0.5], splits=4, **options).mean_scores[0],
        ec.bias_variance(
            ridge, X, Y, X, Y, loss="squared", resamples=9, groups=GROUPS, **design
        ).loss,
    ]


def test_every_function_takes_weights_at_any_scale_and_over():
    weighted = everything(weights=WEIGHTS)
    plain = everything()
    np.testing.assert_allclose(everything(weights=WEIGHTS / 1000), weighted, rtol=1e-6)
    assert not np.isclose(weighted, plain).any()
    assert everything(weights=np.full(60, 7)) == plain
    inverse_sizes = 1 / np.bincount(GROUPS)[GROUPS]
    np.testing.assert_allclose(everything(over="groups"), everything(weights=inverse_sizes))


@pytest.mark.parametrize("over", ["rows", "groups"])
def test_the_mean_is_that_of_estimate_when_tokens_are_ignored(over):
    @dataclass(frozen=True)
    class Echo:
        def fit(self, key, x, y, weights):
            return self

        def predict(self, x):
            return x

    rng = np.random.default_rng(1)
    x, y = rng.integers(3, size=(2, 60, 6))
    y[np.arange(6) > rng.integers(6, size=(60, 1))] = -100
    metric = ec.metrics.accuracy(ignore_index=-100)
    design = {"groups": GROUPS, "weights": WEIGHTS, "over": over}
    result = ec.cross_validate(Echo(), x, y, metric=metric, splits=4, **design)
    assert result.estimate.value == pytest.approx(ec.estimate(metric, y, x, **design).value)


def test_rows_of_weight_zero_are_as_good_as_absent():
    kept = np.arange(60) % 3 > 0
    options = {"metric": "mse", "splits": LeaveOneOut()}
    masked = ec.cross_validate(Ridge(l2=20.0), X, Y, weights=1.0 * kept, **options)
    dropped = ec.cross_validate(Ridge(l2=20.0), X[kept], Y[kept], **options)
    np.testing.assert_allclose(masked.scores, dropped.scores, atol=5e-3)
    with pytest.raises(ValueError, match="training rows all have weight 0"):
        ec.cross_validate(Ridge(), X, Y, weights=np.eye(60)[0], **options)


def test_test_rows_bring_their_own_weights():
    test = X[:20], Y[:20], None, WEIGHTS[:20]
    choice = ec.select(Ridge(), {"l2": [1.0]}, X[20:], Y[20:], metric="mse", test=test)
    predicted = choice.model.predict(X[:20])
    expected = metrics.mean_squared_error(Y[:20], predicted, sample_weight=WEIGHTS[:20])
    assert choice.estimate.value == pytest.approx(expected)
    parts = ec.bias_variance(
        Constant(), X, Y, X, Y, loss="squared", resamples=2, test_weights=WEIGHTS
    )
    assert parts.loss == pytest.approx(np.average(Y**2, weights=WEIGHTS))


def test_one_standard_error_is_the_jackknifes_of_the_weighted_folds():
    grid = {"l2": np.logspace(0, 3, 60)}
    choice = ec.select(
        Ridge(), grid, X, Y, metric="mse", splits=FOLDS, weights=WEIGHTS, rule="one_se"
    )
    scores = choice.scores[choice.mean_scores.argmin()]
    mass = np.array([WEIGHTS[test].sum() for _, test in FOLDS])
    deleted = [np.average(np.delete(scores, i), weights=np.delete(mass, i)) for i in range(4)]
    within = choice.mean_scores <= choice.mean_scores.min() + 3 * stats.sem(deleted)
    assert choice.best_params["l2"] == grid["l2"][within].max()


@pytest.mark.parametrize(
    "learner", [KNeighborsRegressor(), make_pipeline(StandardScaler(), KNeighborsRegressor())]
)
def test_a_learner_that_takes_no_weights_is_named(learner):
    with pytest.raises(ec.FitError, match="KNeighborsRegressor cannot be fitted with weights="):
        ec.cross_validate(learner, X, Y, metric="mse", weights=WEIGHTS)


def test_a_search_over_a_pipeline_is_refused_with_a_remedy():
    pipeline = make_pipeline(StandardScaler(), linear_model.Ridge())
    search = ms.GridSearchCV(pipeline, {"ridge__alpha": [1, 2]})
    with pytest.raises(ec.FitError, match=r"GridSearchCV cannot give weights.*ec\.Search"):
        ec.cross_validate(search, X, Y, metric="mse", weights=WEIGHTS)


def test_a_grid_may_not_replace_grouped_inner_splits():
    calibrated = CalibratedClassifierCV(linear_model.LogisticRegression())
    search = ms.GridSearchCV(calibrated, [{"cv": [2, 3]}], cv=2)
    with pytest.raises(ec.FitError, match="sets 'cv', whose splits would ignore the groups"):
        ec.cross_validate(search, X, Y > 0, metric="accuracy", splits=2, groups=GROUPS)
