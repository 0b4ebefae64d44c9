"""Splits and searches inside an estimator keep the groups and the weights."""

import pickle
from dataclasses import dataclass

import numpy as np
import pytest
from sklearn import ensemble, linear_model
from sklearn import model_selection as ms
from sklearn.calibration import CalibratedClassifierCV
from sklearn.feature_selection import RFECV, SelectFromModel
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

import evalcore as ec
from evalcore.learners import Ridge
from evalcore.learners.scikit import inner_splits
from tests.learners.test_estimators import GROUPS, Scaled, X, Y, pipeline

TARGET = X[:, 0] ** 2 + X[:, 1]


def stack(base, final=None):
    return ensemble.StackingClassifier([("base", base)], final, cv=2)


def search(model):
    return ms.GridSearchCV(model, {}, cv=2, error_score="raise")


TUNED = linear_model.LogisticRegressionCV(Cs=[1.0], cv=2, scoring="accuracy")
CALIBRATED = CalibratedClassifierCV(GaussianNB(), cv=2)
NESTED = {
    "search": (search(GaussianNB()), 1),
    "calibrator in a search": (search(CALIBRATED), 4),
    "tuned base of a stack": (stack(TUNED), 4),
    "tuned end of a stack": (stack(GaussianNB(), TUNED), 2),
    "stack in a search": (search(stack(GaussianNB(), TUNED)), 7),
    "pipeline in a search": (search(pipeline(RFECV(LogisticRegression(), step=9, cv=2))), 4),
    "selector in a search": (search(pipeline(SelectFromModel(TUNED, threshold=0))), 4),
    "search at the end of a stack": (stack(GaussianNB(), search(CALIBRATED)), 5),
    "one against the rest": (OneVsRestClassifier(CALIBRATED), 1),
    "one against one": (OneVsOneClassifier(CALIBRATED), 1),
    "bagging": (ensemble.BaggingClassifier(search(GaussianNB()), 2), 2),
    "threshold": (ms.TunedThresholdClassifierCV(GaussianNB(), cv=0.5, thresholds=3), 1),
}


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("name", NESTED)
def test_inner_splits_keep_the_groups_and_the_class_proportions(name, monkeypatch):
    groups = np.arange(96) % 24
    y = (groups < 8).astype(int)
    calls = []
    split = inner_splits.GroupedSplits.split

    def spied(self, x, y, groups=None):
        pairs = list(split(self, x, y, groups))
        calls.append((np.asarray(x)[:, 0], y, pairs))
        return iter(pairs)

    monkeypatch.setattr(inner_splits.GroupedSplits, "split", spied)
    model, fewest = NESTED[name]
    # Rows of one group have the same features, so a group shows in whatever is made of them.
    x = np.random.default_rng(0).normal(size=(24, 2))[groups] + y[:, None]
    train = np.flatnonzero(groups % 4)
    pairs = [(train, np.flatnonzero(groups % 4 == 0))]
    ec.cross_validate(model, x, y, metric="accuracy", splits=pairs, groups=groups)
    assert len(calls) >= fewest
    for marks, labels, pairs in calls:
        for train, test in pairs:
            assert not {*marks[train]} & {*marks[test]}
            assert labels[test].mean() == pytest.approx(labels.mean(), abs=0.2)


def test_a_model_whose_groups_were_routed_can_be_pickled():
    model = ec.select(search(CALIBRATED), {}, X, Y, metric="f1", splits=2, groups=GROUPS).model
    again = pickle.loads(pickle.dumps(model))
    assert isinstance(again.best_estimator_, CalibratedClassifierCV)
    assert np.array_equal(again.predict_proba(X), model.predict_proba(X))


def test_groups_that_cannot_reach_an_inner_split_are_refused():
    model = ms.GridSearchCV(Pipeline([("m", GaussianNB())]), {"m": [CALIBRATED]})
    with pytest.raises(ec.FitError, match="cannot pass the groups on"):
        ec.cross_validate(model, X, Y, metric="accuracy", splits=2, groups=GROUPS)


# The same in each of three folds, so that every fit has the same mean weight.
WEIGHTS = np.repeat(np.where(X[::3, 0] > 1, 9, 1) * (np.arange(30) > 0), 3)


@pytest.mark.parametrize(
    ("learner", "grid"),
    [
        (Ridge(), {"l2": [1.0, 30.0, 300.0, 3000.0]}),
        (
            make_pipeline(StandardScaler(), linear_model.Ridge()),
            {"ridge__alpha": [1, 30, 300, 3000]},
        ),
        (Scaled(), {"slope": [-1.0, 0.0, 1.0, 2.0]}),
    ],
    ids=["built in", "pipeline", "own"],
)
def test_a_search_weighs_rows_as_repeats_would_with_the_penalty_scaled(learner, grid, backend):
    fold = np.arange(90) % 3
    rows = np.repeat(np.arange(90), WEIGHTS)

    mean = WEIGHTS[WEIGHTS > 0].mean()
    scaled = {k: v if k == "slope" else [mean * x for x in v] for k, v in grid.items()}

    def predictions(rows, weights, grid=grid):
        splits = ms.PredefinedSplit(fold[rows])
        search = ec.Search(learner, grid, "mse", splits, backend=backend)
        return np.asarray(search.fit(0, X[rows], TARGET[rows], weights).predict(X))

    weighted = predictions(np.arange(90), WEIGHTS)
    np.testing.assert_allclose(weighted, predictions(rows, None, scaled), atol=1e-4)
    assert np.abs(weighted - predictions(np.arange(90), None)).max() > 0.1


def test_the_weights_count_in_the_choice_itself():
    x = np.ones((12, 1))
    x[:4] = -1  # these rows want a negative slope, and the rest a positive one
    y = np.ones(12)

    @dataclass(frozen=True)
    class Fixed(Scaled):
        def fit(self, key, x, y, weights):
            return self

    search = ec.Search(
        Fixed(), {"slope": [1.0, -1.0]}, "mae", ms.PredefinedSplit(np.arange(12) % 2)
    )
    assert search.fit(0, x, y).slope == 1
    assert search.fit(0, x, y, np.where(x[:, 0] < 0, 5, 1)).slope == -1
    with pytest.raises(ValueError, match="must not be negative"):
        search.fit(0, x, y, x[:, 0])
