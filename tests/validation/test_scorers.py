"""A metric gets the output that it needs, with each column under its right class."""

from dataclasses import dataclass
from functools import partial, wraps

import jax.numpy as jnp
import numpy as np
import pytest
from sklearn import datasets, model_selection
from sklearn import metrics as sk
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import IsolationForest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_auc_score as area
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeRegressor

import evalcore as ec
from evalcore.learners import Logistic, Ridge
from evalcore.metrics import from_function
from evalcore.splits import Bootstrap, KFold, LeaveOneOut

X, Y = datasets.make_classification(90, 5, n_informative=4, n_redundant=0, random_state=0)
X3, Y3 = datasets.make_classification(
    90, 5, n_informative=4, n_redundant=0, n_classes=3, random_state=0
)
WORDS = np.array(["spam", "ham", "eggs"])
FOLDS = KFold(3, stratify=True)
MODEL = LogisticRegression()


def ours(metric, x=X, y=Y, model=MODEL, splits=FOLDS, **options):
    return ec.cross_validate(model, x, y, metric=metric, splits=splits, **options).scores


def theirs(scoring, x=X, y=Y, model=MODEL, splits=FOLDS):
    return model_selection.cross_val_score(
        model, x, y, scoring=scoring, cv=splits, error_score="raise"
    )


@pytest.mark.parametrize(
    ("function", "scoring", "sign", "x", "y"),
    [
        (sk.roc_auc_score, "roc_auc", 1, X, Y),
        (sk.roc_auc_score, "roc_auc", 1, X, WORDS[Y]),
        (sk.log_loss, "neg_log_loss", -1, X, Y),
        (sk.log_loss, "neg_log_loss", -1, X3, WORDS[Y3]),
        (sk.brier_score_loss, "neg_brier_score", -1, X, Y),
        (sk.average_precision_score, "average_precision", 1, X, Y + 1),
        (sk.average_precision_score, "average_precision", 1, X3, Y3),
        (sk.top_k_accuracy_score, "top_k_accuracy", 1, X3, Y3),
        (partial(sk.roc_auc_score, multi_class="ovo"), "roc_auc_ovo", 1, X3, Y3),
        (partial(sk.f1_score, average="macro"), "f1_macro", 1, X3, Y3),
        (sk.matthews_corrcoef, "matthews_corrcoef", 1, X, Y),
        (sk.mean_absolute_error, "neg_mean_absolute_error", -1, X3, Y3),
    ],
)
def test_scikit_learns_functions_get_their_output_and_direction(function, scoring, sign, x, y):
    np.testing.assert_allclose(ours(function, x, y), sign * theirs(scoring, x, y))
    assert ec.metrics.get(function).higher_is_better == (sign > 0)


def test_a_function_gets_the_default_folds_of_the_built_in_metric(backend):
    pairs = {"roc_auc": sk.roc_auc_score, "log_loss": sk.log_loss, "f1": sk.f1_score}
    found = ours(pairs, model=Logistic(), splits=4, backend=backend)
    for name, expected in ours(list(pairs), model=Logistic(), splits=4, backend=backend).items():
        np.testing.assert_allclose(found[name], expected)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(("x", "y"), [(X, Y + 1), (X3, Y3 + 1)], ids=["binary", "three classes"])
def test_every_scorer_gives_scikit_learns_scores(x, y):
    train, test = next(FOLDS.split(x, y))
    model = LogisticRegression().fit(x[train], y[train])
    expected = {}
    for name in sk.get_scorer_names():
        try:
            expected[name] = sk.get_scorer(name)(model, x[test], y[test])
        except ValueError:  # it is for another kind of target
            continue
    scorers = {name: sk.get_scorer(name) for name in expected}
    found = ours(scorers, x, y, splits=[(train, test)], train_scores=False)
    assert len(expected) > 35
    assert {name: scores[0] for name, scores in found.items()} == pytest.approx(expected)


def mean_score(truth, scores, pos_label=None, scale=1):
    return scale * np.mean(scores)


@pytest.mark.parametrize(
    "scorer",
    [
        sk.make_scorer(sk.f1_score, pos_label="ham"),
        sk.make_scorer(
            sk.average_precision_score, response_method="decision_function", pos_label="ham"
        ),
        sk.make_scorer(sk.brier_score_loss, response_method="predict_proba", pos_label="ham"),
        sk.make_scorer(sk.hinge_loss, response_method="decision_function", greater_is_better=False),
        sk.make_scorer(mean_score, response_method=["predict_proba", "decision_function"], scale=3),
        sk.make_scorer(mean_score, response_method="decision_function", pos_label="ham"),
    ],
    ids=repr,
)
def test_a_scorer_keeps_its_sign_options_class_and_method(scorer):
    np.testing.assert_allclose(ours(scorer, y=WORDS[Y]), theirs(scorer, y=WORDS[Y]))


@pytest.mark.parametrize(
    "metric", [sk.log_loss, sk.get_scorer("neg_log_loss")], ids=["loss", "scorer"]
)
def test_every_procedure_takes_them(metric):
    grid = {"C": [1e-4, 1.0]}
    expected = model_selection.GridSearchCV(MODEL, grid, scoring="neg_log_loss", cv=FOLDS).fit(X, Y)
    means = -expected.cv_results_["mean_test_score"]
    choice = ec.select(MODEL, grid, X, Y, metric=metric, splits=FOLDS)
    curve = ec.validation_curve(MODEL, "C", grid["C"], X, Y, metric=metric, splits=FOLDS)
    whole = ec.learning_curve(MODEL, X, Y, metric=metric, splits=FOLDS, shares=[1])
    assert choice.best_params == expected.best_params_
    np.testing.assert_allclose(abs(choice.mean_scores), means)
    np.testing.assert_allclose(abs(curve.scores.mean(axis=1)), means)
    assert abs(whole.scores.mean()) == pytest.approx(means[1])


def test_the_direction_decides_which_learner_wins():
    weak = LogisticRegression(C=1e-4)
    result = ec.compare_learners(MODEL, weak, X, Y, metric=sk.log_loss, splits=FOLDS)
    gaps = theirs("neg_log_loss", model=weak) - theirs("neg_log_loss")
    np.testing.assert_allclose(result.differences, gaps)
    assert result.wins_a == np.sum(gaps < 0) > result.wins_b


def test_a_scorer_is_a_function_of_arrays_too():
    p = MODEL.fit(X, Y).predict_proba(X)[:, 1]
    assert ec.metrics.get(sk.get_scorer("neg_log_loss"))(Y, p) == pytest.approx(-sk.log_loss(Y, p))


@pytest.mark.parametrize(
    ("needs", "method"),
    [("labels", "predict"), ("scores", "decision_function"), ("probabilities", "predict_proba")],
)
def test_any_function_can_say_what_it_needs(needs, method):
    metric = from_function(lambda y, scores: np.mean(y * scores), needs=needs)
    scorer = sk.make_scorer(lambda y, p: np.mean(y * p), response_method=method)
    np.testing.assert_allclose(ours(metric), theirs(scorer))


def helper(y, p):
    return area(y, p)


class Wrapper:
    def __init__(self, inner):
        self.inner = inner

    def __call__(self, y, p):
        return self.inner(y, p)


@pytest.mark.parametrize(
    "function",
    [
        lambda y, p: sk.roc_auc_score(y, p),
        lambda y, p: 2 * area(y, p) - 1,
        lambda y, p: -helper(y, p),
        lambda y, p, f=sk.log_loss: f(y, p),
        lambda y, p: ec.losses.brier(y, p).mean(),
        lambda y, y_proba: np.mean((y - y_proba) ** 2),
        wraps(area)(lambda y, p: 1 - helper(y, p)),
        partial(helper),
        Wrapper(area),
        Wrapper(ec.metrics.roc_auc()),
    ],
)
def test_a_function_that_may_want_scores_has_to_say(function):
    with pytest.raises(ValueError, match=r'needs="labels".*needs="scores"'):
        ours(function)


def test_plain_functions_of_labels_and_of_a_regressors_values_need_not_say():
    np.testing.assert_allclose(ours(lambda y, p: np.mean(y == p)), theirs("accuracy"))
    np.testing.assert_allclose(ours(lambda y, p: sk.f1_score(y, p)), theirs("f1"))
    for model in (LinearRegression(), DecisionTreeRegressor(random_state=0)):
        expected = theirs(sk.make_scorer(area), model=model)
        for metric in (helper, area, "roc_auc"):
            np.testing.assert_allclose(ours(metric, model=model), expected)
    for metric in (helper, area):
        np.testing.assert_allclose(
            ours(metric, model=Ridge(l2=0)), theirs(sk.make_scorer(area), model=LinearRegression())
        )


@dataclass(frozen=True)
class Network:
    """Scores from the features alone, for the classes in the order `classes_`."""

    scores: object
    classes_: tuple | None = None

    def fit(self, key, x, y, weights):
        return self

    def decision_function(self, x):
        return self.scores(x)


@dataclass(frozen=True)
class OnlyLabels:
    def fit(self, key, x, y, weights):
        return self

    def predict(self, x):
        return (x[:, 0] > 0).astype(int)


def test_what_cannot_be_read_is_refused():
    with pytest.raises(ec.FitError, match="needs decision_function or predict_proba"):
        ours(area, model=OnlyLabels())
    with pytest.raises(ec.FitError, match="needs predict_proba"):
        ours(sk.log_loss, model=LinearSVC())
    with pytest.raises(TypeError, match="never the model"):
        ours(lambda estimator, x, y: estimator.score(x, y))
    with pytest.raises(TypeError, match="no single function"):
        ours(sk.check_scoring(MODEL))
    with pytest.raises(ValueError, match="needs must be one of"):
        from_function(area, needs="probability")
    with pytest.raises(ValueError, match="cannot rank"):
        ours(area, splits=LeaveOneOut())
    with pytest.raises(ValueError, match="positive=1 or positive=2"):
        ours("average_precision", y=Y + 1)
    with pytest.raises(ValueError, match="its own clusters"):
        ours("log_loss", model=GaussianMixture(2))


class Reordered(ClassifierMixin, BaseEstimator):
    """Logistic regression whose classes are rolled by one place."""

    def __init__(self, tells=True):
        self.tells = tells

    def fit(self, x, y):
        self.order_ = np.roll(np.unique(y), 1)
        self.inner_ = LogisticRegression().fit(x, (y[:, None] == self.order_).argmax(axis=1))
        self.classes_ = self.order_ if self.tells else np.unique(y)
        return self

    def predict(self, x):
        return self.order_[self.inner_.predict(x)]

    def predict_proba(self, x):
        return self.inner_.predict_proba(x)

    def decision_function(self, x):
        return self.inner_.decision_function(x)


@pytest.mark.parametrize(("x", "y"), [(X, Y), (X3, WORDS[Y3])], ids=["binary", "three classes"])
def test_columns_are_read_by_the_models_classes(x, y):
    metrics = {
        "auc": "roc_auc",
        "loss": "log_loss",
        "logits": ec.metrics.log_loss(from_logits=True),
        "function": sk.log_loss,
    }
    found = ours(metrics, x, y, Reordered())
    np.testing.assert_allclose(found.pop("auc"), theirs("roc_auc_ovr", x, y))
    for scores in found.values():
        np.testing.assert_allclose(scores, -theirs("neg_log_loss", x, y), rtol=1e-6)
    with pytest.raises(ValueError, match="classes_ in the order of its columns"):
        ours("roc_auc", x, y, Reordered(tells=False))


def by_fold(function, y, values):
    return [function(y[test], values[test]) for _, test in FOLDS.split(values, y)]


def test_a_learners_own_class_order_counts_on_the_host_and_traced(backend):
    reversed_ = Network(lambda x: x[:, 0], classes_=(1, 0))
    np.testing.assert_allclose(
        ours("roc_auc", model=reversed_, backend=backend), by_fold(area, Y, -X[:, 0])
    )
    rolled = Network(lambda x: x[:, :3], classes_=(2, 0, 1))
    odds = np.exp(X3[:, [1, 2, 0]])
    np.testing.assert_allclose(
        ours(ec.metrics.log_loss(from_logits=True), X3, Y3, rolled, backend=backend),
        by_fold(sk.log_loss, Y3, odds / odds.sum(axis=1, keepdims=True)),
        rtol=1e-5,
    )


def test_declared_classes_name_the_columns_of_a_model_that_does_not():
    metric = ec.metrics.top_k_accuracy(1, classes=WORDS)
    expected = by_fold(sk.accuracy_score, WORDS[Y3], WORDS[X3[:, :3].argmax(axis=1)])
    np.testing.assert_allclose(ours(metric, X3, WORDS[Y3], Network(lambda x: x[:, :3])), expected)


def test_two_logits_are_read_by_their_difference(backend):
    model = Network(lambda x: jnp.asarray(x)[:, :2])
    gap = X[:, 1] - X[:, 0]
    metrics = {
        "built in": "roc_auc",
        "function": area,
        "threshold": ec.metrics.accuracy(threshold=0.7, from_logits=True),
    }
    found = ours(metrics, model=model, backend=backend)
    np.testing.assert_allclose([found["built in"], found["function"]], [by_fold(area, Y, gap)] * 2)
    np.testing.assert_allclose(
        found["threshold"], by_fold(sk.accuracy_score, Y, gap >= np.log(7 / 3))
    )


@pytest.mark.parametrize("y", [Y3, np.where(X3[:, 0] > 1, 3, Y3)], ids=["3 classes", "4 classes"])
@pytest.mark.parametrize("metric", ["roc_auc", sk.get_scorer("top_k_accuracy")], ids=["auc", "top"])
def test_one_against_one_columns_are_refused(metric, y):
    with pytest.raises(ValueError, match="decision_function_shape='ovr'"):
        ours(metric, X3, y, make_pipeline(SVC(decision_function_shape="ovo")))


def test_one_against_the_rest_columns_are_ranked_as_they_are():
    scorer = sk.make_scorer(lambda y, z: area(np.eye(3)[y], z), response_method="decision_function")
    np.testing.assert_allclose(ours("roc_auc", X3, Y3, SVC()), theirs(scorer, X3, Y3, SVC()))
    np.testing.assert_allclose(
        ours("average_precision", X3, Y3, SVC()), theirs("average_precision", X3, Y3, SVC())
    )


def test_a_class_that_a_fold_lacks_keeps_its_column():
    y = np.r_[0, Y[1:] + 1]
    train = np.arange(30, 90)
    test = np.arange(30)
    expected = np.c_[np.zeros(30), MODEL.fit(X[train], y[train]).predict_proba(X[test])]
    result = ec.cross_validate(Reordered(), X, y, metric="brier", splits=[(train, test)])
    np.testing.assert_allclose(result.predictions[:30], expected, atol=1e-6)
    with pytest.raises(ValueError, match="give the model a classes_"):
        ours("roc_auc", y=y, model=Network(lambda x: x[:, :2]))


def test_an_outlier_detector_needs_its_own_coding():
    model = IsolationForest(n_estimators=5, random_state=0)
    for metric in ("roc_auc", "accuracy", area, sk.get_scorer("accuracy")):
        with pytest.raises(ValueError, match="inliers 1 and outliers −1"):
            ours(metric, model=model)
    signs = 2 * Y - 1
    np.testing.assert_allclose(
        ours("roc_auc", y=signs, model=model), theirs("roc_auc", y=signs, model=model)
    )


def test_the_632_estimate_reads_the_same_output():
    built_in, function = (
        ec.cross_validate(MODEL, X, Y, metric=metric, splits=Bootstrap(3)).point632
        for metric in ("roc_auc", area)
    )
    apparent = area(Y, MODEL.fit(X, Y).decision_function(X))
    sizes = [len(test) for _, test in Bootstrap(3).split(X)]
    out_of_bag = np.average(theirs("roc_auc", splits=Bootstrap(3)), weights=sizes)
    expected = 0.368 * apparent + 0.632 * out_of_bag
    assert (built_in, function) == pytest.approx((expected, expected))


def test_a_bootstrap_of_a_function_keeps_its_own_data():
    values = X[:, 0].copy()
    kept, expected = (
        ec.bootstrap(lambda x: (x**3).mean(), x, resamples=20) for x in (values, X[:, 0])
    )
    values[:] = values[::-1] * 100
    for method in ("bca", "studentized"):
        assert kept.interval(method=method).low == expected.interval(method=method).low
