"""Cross-validation on matrices of targets, and on labels that could be misread."""

import pickle
from dataclasses import dataclass

import equinox as eqx
import numpy as np
import optax
import pandas as pd
import pytest
from evalcore_jax import EquinoxLearner
from scipy import sparse
from sklearn import datasets, model_selection
from sklearn import metrics as sk
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import evalcore as ec
from evalcore import metrics as m
from evalcore.learners import Logistic, Majority
from evalcore.splits import KFold

X, Y = datasets.make_classification(
    90, 5, n_informative=4, n_redundant=0, n_classes=3, random_state=0
)
LABELS = (X[:, :3] + np.random.default_rng(0).normal(size=(90, 3)) > 0).astype(int)
ONE_HOT = np.eye(3, dtype=int)[Y]
FOLDS = KFold(3)
TREE = DecisionTreeClassifier(max_depth=2, random_state=0)


def check(model, y, metrics, reference_y=None):
    """Each metric, under the name of scikit-learn's scorer for it, gives that scorer's values."""
    expected = model_selection.cross_validate(
        model,
        X,
        y if reference_y is None else reference_y,
        cv=FOLDS,
        scoring=[*metrics],
        return_train_score=True,
    )
    result = ec.cross_validate(model, X, y, metric=metrics, splits=FOLDS)
    for name in metrics:
        sign = -1 if name.startswith("neg_") else 1
        np.testing.assert_allclose(sign * result.scores[name], expected[f"test_{name}"])
        np.testing.assert_allclose(sign * result.train_scores[name], expected[f"train_{name}"])
        estimate = result.estimate[name]
        assert estimate.low <= result.scores[name].mean() <= estimate.high


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.UndefinedMetricWarning")
@pytest.mark.parametrize(
    "model",
    [TREE, MultiOutputClassifier(LogisticRegression()), OneVsRestClassifier(LogisticRegression())],
    ids=["tree", "list of probabilities", "matrix of scores"],
)
def test_multilabel_folds(model):
    layout = {"layout": "multilabel"}
    metrics = {
        "accuracy": m.accuracy(**layout),
        "f1_macro": m.macro_f1(**layout),
        "f1_samples": m.f1(average="samples", **layout),
        "roc_auc": m.roc_auc(**layout),
        "average_precision": m.average_precision(**layout),
    }
    check(model, pd.DataFrame(LABELS), metrics)
    scorers = {name: sk.get_scorer(name) for name in metrics}
    found = ec.cross_validate(model, X, sparse.csr_array(LABELS), metric=scorers, splits=FOLDS)
    for name, scores in ec.cross_validate(
        model, X, LABELS, metric=metrics, splits=FOLDS
    ).scores.items():
        np.testing.assert_allclose(found.scores[name], scores)


def test_a_label_that_is_constant_in_training_keeps_its_meaning():
    y = np.c_[LABELS[:, 0], np.arange(90) < 5, np.arange(90) >= 5]
    split = [(np.arange(30, 90), np.arange(30))]
    result = ec.cross_validate(TREE, X, y, metric=m.brier(layout="multilabel"), splits=split)
    assert np.array_equal(result.predictions[:30, 1:], np.tile([0, 1], (30, 1)))


def test_one_hot_folds():
    layout = {"layout": "one_hot"}
    metrics = {
        "accuracy": m.accuracy(**layout),
        "f1_macro": m.macro_f1(**layout),
        "roc_auc_ovr": m.roc_auc(**layout),
    }
    check(KNeighborsClassifier(1), ONE_HOT, metrics, reference_y=Y)
    with pytest.raises(ValueError, match='layout="multilabel", or pass y'):
        ec.cross_validate(DummyClassifier(), X, ONE_HOT, metric=metrics["accuracy"])


def test_folds_with_several_outputs():
    y = np.c_[X[:, 0] ** 2, 100 + X[:, 1] * X[:, 2]]
    metrics = {
        "r2": m.r2(layout="outputs"),
        "neg_root_mean_squared_error": m.rmse(layout="outputs"),
        "neg_mean_absolute_error": "mae",
    }
    for targets in (y, y[:, :1]):
        check(LinearRegression(), targets, metrics)
    grid = {"fit_intercept": [False, True]}
    metric = metrics["r2"]
    choice = ec.select(LinearRegression(), grid, X, y, metric=metric, splits=3, test=(X, y))
    assert choice.estimate.value == pytest.approx(LinearRegression().fit(X, y).score(X, y))


class NeverFitted:
    def fit(self, key, x, y, weights):
        raise AssertionError("y should have been refused")


@pytest.mark.parametrize(
    ("metric", "y", "pattern"),
    [
        ("accuracy", LABELS, "layout="),
        ("log_loss", ONE_HOT, "layout="),
        ("roc_auc", LABELS, "layout="),
        ("r2", X[:, :2], "layout="),
        ("accuracy", np.where(Y == 2, -100, Y), "ignore_index="),
        ("log_loss", np.where(Y == 2, -100, Y), "ignore_index="),
    ],
)
def test_an_ambiguous_y_is_refused_before_any_fit(metric, y, pattern):
    with pytest.raises(ValueError, match=pattern):
        ec.cross_validate(NeverFitted(), X, y, metric=metric)


@pytest.mark.parametrize("classes", [(-1, 0, 1), (0, 1, 255), (0, 1, 2)])
def test_a_weak_model_does_not_look_like_a_miscoded_one(classes):
    y = np.array(classes)[np.minimum(np.arange(90) % 4, np.arange(90) % 3 + 1) % 3]
    expected = model_selection.cross_val_score(DummyClassifier(), X, y, cv=FOLDS)
    options = {"metric": "accuracy", "splits": FOLDS}
    result = ec.compare_learners(Majority(), DummyClassifier(), X, y, **options)
    assert result.a.value == result.b.value == pytest.approx(expected.mean())
    choice = ec.select(Majority(), {}, X, y, test=(X, y), **options)
    assert choice.estimate.value == pytest.approx(DummyClassifier().fit(X, y).score(X, y))
    assert 0 < ec.bias_variance(Majority(), X, y, X, y, loss="zero_one", resamples=3).loss < 1


@dataclass(frozen=True)
class Reads:
    """A model whose predictions are a function of the features."""

    predict: object

    def fit(self, key, x, y, weights):
        return self


def test_another_coding_is_refused():
    y = (Y > 0).astype(int)
    with pytest.raises(ValueError, match="prediction must be a class"):
        ec.cross_validate(Reads(lambda x: np.sign(x[:, 0])), X, y, metric="accuracy")
    with pytest.raises(ValueError, match="0/1 and the other ±1"):
        ec.select(Logistic(), {}, X, y, metric="accuracy", test=(X, 2 * y - 1))
    words = np.array(["cat", "dog"])[y]
    with pytest.raises(ValueError, match="may be one class or two"):
        ec.bias_variance(Logistic(), X, words, X, np.char.upper(words), loss="zero_one")
    frame = pd.DataFrame(X[:, :2], columns=["a", "b"])
    swapped = Reads(lambda x: pd.DataFrame(x[:, 1::-1], columns=["b", "a"]))
    with pytest.raises(ec.FitError, match="To go by name"):
        ec.cross_validate(swapped, X, frame, metric="mse")


def test_ignored_tokens_do_not_count():
    tokens = np.c_[Y, np.where(X[:, 0] > 0, -100, (Y + 1) % 3)]
    model = Reads(lambda x: (x[:, 1:3] > 0).astype(int))
    model_scores = np.stack([X[:, :3], X[:, 2:]], axis=1)

    class Scores(Reads):
        def decision_function(self, x):
            return np.stack([x[:, :3], x[:, 2:]], axis=1)

    metrics = {
        "labels": m.accuracy(ignore_index=-100),
        "logits": m.accuracy(ignore_index=-100, from_logits=True),
    }
    found = ec.cross_validate(Scores(model.predict), X, tokens, metric=metrics, splits=FOLDS).scores
    for name, predicted in (("labels", model.predict(X)), ("logits", model_scores.argmax(axis=2))):
        right = tokens == predicted
        counted = tokens != -100
        expected = [right[test][counted[test]].mean() for _, test in FOLDS.split(X)]
        np.testing.assert_allclose(found[name], expected)


def three_logits(key):
    return eqx.nn.Linear(5, 3, key=key)


def one_logit(key):
    return eqx.nn.MLP(5, 1, 8, 1, key=key)


def test_a_network_learns_labels_in_the_form_they_have():
    options = {"optimizer": optax.adam, "learning_rate": 0.1, "epochs": 10, "batch_size": 2}
    learner = EquinoxLearner(three_logits, **options)
    several = (X[:, :3] > 0.5).astype(int)  # many minibatches of 2 rows are one-hot by chance
    metrics = {"f1": m.macro_f1(layout="multilabel"), "brier": m.brier(layout="multilabel")}
    found = ec.cross_validate(learner, X, several, metric=metrics, splits=2).scores
    assert found["f1"].min() > 0.85
    assert found["brier"].max() < 0.06
    by_class, one_hot = (learner.fit(np.int64(0), X, y) for y in (Y, ONE_HOT))
    np.testing.assert_allclose(one_hot.predict_proba(X), by_class.predict_proba(X), atol=1e-4)
    assert np.array_equal(one_hot.predict(X), np.eye(3)[by_class.predict(X)])
    signs = np.where(X[:, 0] > 0, 1, -1)
    choice = ec.select(
        EquinoxLearner(one_logit, **options), {}, X, signs, metric="accuracy", splits=2
    )
    again = pickle.loads(pickle.dumps(choice))
    assert again.estimate.value > 0.8
    assert np.array_equal(again.model.predict(X), choice.model.predict(X))
