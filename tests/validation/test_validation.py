import io
import sys
from dataclasses import dataclass

import equinox as eqx
import jax
import joblib
import numpy as np
import optax
import pandas as pd
import polars as pl
import pytest
from evalcore_jax import EquinoxLearner
from scipy import sparse, stats
from sklearn import datasets, linear_model, model_selection
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

import evalcore as ec
from evalcore.learners import Logistic, Majority, Ridge, Rote, Tree
from evalcore.splits import Bootstrap, FiveByTwo, Holdout, KFold, LeaveOneOut, TrainValidationTest
from evalcore.validation.fitting import progress

X, Y = datasets.make_classification(150, 6, n_informative=3, flip_y=0.1, random_state=0)
WINE_X, WINE_Y = datasets.load_wine(return_X_y=True)
FOLDS = KFold(5, stratify=True)
SCORERS = {
    "accuracy": "accuracy",
    "macro_f1": "f1_macro",
    "log_loss": "neg_log_loss",
    "roc_auc": "roc_auc_ovr",
}


def exact_logistic(l2=1.0):
    return linear_model.LogisticRegression(C=1 / l2, solver="newton-cholesky", tol=1e-10)


@pytest.mark.parametrize(
    ("x", "y"),
    [(X, Y), (WINE_X, np.array(["x", "b", "k"])[WINE_Y])],
    ids=["binary", "text classes"],
)
def test_logistic_folds_match_scikit_learn(backend, x, y):
    expected = model_selection.cross_validate(
        exact_logistic(), x, y, cv=FOLDS, scoring=SCORERS, return_train_score=True
    )
    result = ec.cross_validate(
        Logistic(), x, y, metric=list(SCORERS), splits=FOLDS, backend=backend
    )
    for name in SCORERS:
        np.testing.assert_allclose(result.scores[name], abs(expected[f"test_{name}"]), atol=1e-3)
        np.testing.assert_allclose(
            result.train_scores[name], abs(expected[f"train_{name}"]), atol=1e-3
        )
        assert result.estimate[name].low < result.scores[name].mean() <= result.estimate[name].high
    assert np.array_equal(
        result.predictions["accuracy"],
        model_selection.cross_val_predict(exact_logistic(), x, y, cv=FOLDS),
    )


def test_leave_one_out_ridge_matches_the_closed_form(backend):
    y = X[:, 0] + Y
    expected = linear_model.RidgeCV([2.0], store_cv_results=True).fit(X[:, 1:], y).cv_results_[:, 0]
    result = ec.cross_validate(
        Ridge(l2=2.0), X[:, 1:], y, metric=["mse", "r2"], splits=LeaveOneOut(), backend=backend
    )
    np.testing.assert_allclose(result.scores["mse"], expected, atol=2e-3)
    assert result.scores["r2"] == pytest.approx([1 - expected.mean() / y.var()], abs=1e-4)
    with pytest.raises(ValueError, match="cannot rank"):
        ec.cross_validate(Logistic(), X, Y, metric="roc_auc", splits=LeaveOneOut())


def test_a_class_missing_from_training_gets_no_probability():
    y = np.r_[2, Y[1:]]
    result = ec.cross_validate(Logistic(), X, y, metric="brier", splits=KFold(3, shuffle=False))
    np.testing.assert_allclose(
        result.predictions[:50],
        np.c_[exact_logistic().fit(X[50:], y[50:]).predict_proba(X[:50]), np.zeros(50)],
        atol=1e-6,
    )


@pytest.mark.parametrize("container", [np.asarray, pd.DataFrame, pl.DataFrame, sparse.coo_array])
def test_any_estimator_takes_any_table_and_the_metric_picks_its_method(container):
    model = make_pipeline(StandardScaler(with_mean=False), LinearSVC())
    y = pd.Series(Y, index=range(500, 650))
    expected = model_selection.cross_validate(model, X, Y, cv=FOLDS, scoring=["f1", "roc_auc"])
    result = ec.cross_validate(model, container(X), y, metric=["f1", "roc_auc"], splits=FOLDS)
    np.testing.assert_allclose(
        [*result.scores.values()], [expected["test_f1"], expected["test_roc_auc"]]
    )


def test_a_threshold_applies_to_probabilities():
    chances = model_selection.cross_val_predict(
        exact_logistic(), X, Y, cv=FOLDS, method="predict_proba"
    )
    result = ec.cross_validate(
        exact_logistic(), X, Y, metric=ec.metrics.accuracy(threshold=0.3), splits=FOLDS
    )
    assert result.scores.mean() == pytest.approx(np.mean((chances[:, 1] >= 0.3) == Y))


def test_fits_spread_over_a_local_dask_cluster():
    from distributed import Client

    expected = ec.cross_validate(DecisionTreeClassifier(), X, Y, metric="accuracy").scores
    with (
        Client(processes=False, n_workers=2, dashboard_address=None) as client,
        joblib.parallel_config("dask"),
    ):
        found = ec.cross_validate(
            DecisionTreeClassifier(), X, Y, metric="accuracy", n_jobs=2
        ).scores
        assert client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks) > 0
    assert np.array_equal(found, expected)


class Normed(eqx.Module):
    layers: list

    def __init__(self, key):
        first, last = jax.random.split(key)
        self.layers = [
            eqx.nn.Linear(6, 8, key=first),
            eqx.nn.BatchNorm(8, "batch", mode="batch"),
            eqx.nn.Dropout(0.1),
            eqx.nn.Linear(8, 2, key=last),
        ]

    def __call__(self, x, state, key):
        x, state = self.layers[1](self.layers[0](x), state)
        return self.layers[3](self.layers[2](jax.nn.relu(x), key=key)), state


def mlp(key, width=8):
    return eqx.nn.MLP(6, 2, width, 1, key=key)


LEARNERS = {
    "logistic": Logistic(),
    "tree": Tree(prune="reduced_error"),
    "rules": Tree(prune="rules"),
    "rote": Rote(),
    "majority": Majority(),
    "pipeline": make_pipeline(StandardScaler(), KNeighborsClassifier()),
    "search": ec.Search(Logistic(), {"l2": [0.1, 100.0]}, "log_loss", 3),
    "batch norm": EquinoxLearner(eqx.nn.make_with_state(Normed), optax.adam, 0.02, epochs=3),
}


@pytest.mark.parametrize("name", [*LEARNERS, "ridge"])
def test_no_test_row_reaches_a_fit(name, backend):
    splits = KFold(4, rng=1)  # of unequal sizes, so that there is padding
    held_out = splits.plan(150).test(0)
    spoiled_x, spoiled_y = X.copy(), Y.copy()
    spoiled_x[held_out[1:]], spoiled_y[held_out] = 300 + 50 * X[held_out[1:]], 1 - Y[held_out]
    learner, metric = (LEARNERS[name], "brier") if name in LEARNERS else (Ridge(), "mse")
    one, other = (
        ec.cross_validate(learner, x, y, metric=metric, splits=splits, backend=backend)
        for x, y in ((X, Y), (spoiled_x, spoiled_y))
    )
    slack = 5e-4 if name in ("logistic", "ridge") else 0  # they stop at a tolerance
    assert one.train_scores[0] == pytest.approx(other.train_scores[0], abs=slack, rel=0)
    np.testing.assert_allclose(
        one.predictions[held_out[0]], other.predictions[held_out[0]], atol=slack, rtol=0
    )
    assert not np.array_equal(one.scores, other.scores)


def test_equinox_maps_over_folds_seeds_and_settings():
    learner = EquinoxLearner(mlp, optax.adamw, epochs=10)
    words = np.array(["no", "yes"])[Y]
    grid = {"learning_rate": [1e-6, 0.03], "weight_decay": [0.01], "width": [4, 16]}
    result = ec.select(learner, grid, X, words, metric="accuracy", splits=KFold(3), seeds=2)
    assert result.scores.shape == (4, 6)
    assert (result.best_params["learning_rate"], result.mean_scores.max() > 0.75) == (0.03, True)
    assert not np.array_equal(result.scores[:, :3], result.scores[:, 3:])
    assert np.mean(result.model.predict(X) == words) > 0.8
    alone = learner.with_settings(learning_rate=0.03, weight_decay=0.01, width=16)
    assert np.array_equal(
        ec.cross_validate(alone, X, words, metric="accuracy", splits=KFold(3)).scores,
        result.scores[3, :3],
    )


def test_a_failing_fit_names_its_fold_and_setting():
    with pytest.raises(ec.FitError, match=r"fold 1 of 5 with \{'n_neighbors': 999\}"):
        ec.select(
            KNeighborsClassifier(), {"n_neighbors": [1, 999]}, X, Y, metric="accuracy", splits=5
        )
    with pytest.raises(ec.FitError, match=r"1e\+30\}: it gives NaN"):
        ec.select(
            EquinoxLearner(mlp, optax.sgd, epochs=2),
            {"learning_rate": [0.1, 1e30]},
            X,
            Y,
            metric="accuracy",
            splits=2,
        )
    with pytest.raises(ValueError, match="roc_auc cannot be computed on fold 1"):
        ec.cross_validate(
            Majority(), X, np.arange(150) < 9, metric="roc_auc", splits=KFold(2, shuffle=False)
        )


def test_long_runs_show_progress_on_a_terminal(monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    monkeypatch.setattr(progress.time, "monotonic", iter(range(99)).__next__)
    ec.cross_validate(Majority(), X, Y, metric="accuracy", splits=4)
    assert "split 4 of 4" in terminal.getvalue()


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
    spy, splitter = Spy([]), TrainValidationTest()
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
    spy, groups = Spy([]), np.arange(150) % 25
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


def test_point632_on_a_rote_learner_matches_efron_and_tibshirani(rng):
    x, y = rng.normal(size=(200, 1)), np.arange(200) % 2
    result = ec.cross_validate(
        KNeighborsClassifier(1), x, y, metric="error_rate", splits=Bootstrap(30)
    )
    out_of_bag = (result.predictions != y).mean(axis=0).mean()
    assert result.point632 == pytest.approx(0.632 * out_of_bag)
    capped = min(out_of_bag, 0.5)
    assert result.point632_plus == pytest.approx(0.632 / (1 - 0.368 * capped / 0.5) * capped)


A, B = exact_logistic(), DecisionTreeClassifier(max_depth=1)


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
    apart, overlapping = compared(test="sign"), compared(test="wilcoxon", splits=10)
    assert apart.p_value == pytest.approx(
        stats.binomtest(apart.wins_a, apart.wins_a + apart.wins_b).pvalue
    )
    assert (apart.notes, "folds overlap" in overlapping.notes[0]) == ((), True)


def test_bias_and_variance_of_a_sample_mean(backend):
    y, new = X[:, 0], np.array([1.0, 3.0])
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
