"""Cross-validation under jit, vmap and grad gives what it gives from the host."""

import pickle
from dataclasses import dataclass
from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from evalcore_jax import EquinoxLearner
from sklearn import linear_model, model_selection

import evalcore as ec
from evalcore import splits
from evalcore.learners import Logistic, Majority, Ridge
from tests.shell.meshes import EXPLICIT, spread

N = 44
RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(N, 3)).astype(np.float32)
VALUES = (X @ [1, -1, 0.5] + RANDOM.normal(size=N)).astype(np.float32)
TWO = (VALUES > 0.5).astype(int)
THREE = np.digitize(VALUES, [-0.7, 0.7])
WEIGHTS = RANDOM.uniform(0.2, 2, N).astype(np.float32)
GROUPS = 3 * (RANDOM.permutation(N) ** 2 % 23)


def limits(estimate):
    return np.array([estimate.value, estimate.low, estimate.high, estimate.std_error])


def close(actual, expected, rtol=2e-3):
    np.testing.assert_allclose(np.asarray(actual, float), expected, rtol=rtol, atol=1e-4)


def test_select_has_its_estimate_choice_and_model_under_jit_and_vmap():
    def choose(x, y):
        choice = ec.select(Logistic(), {"l2": [0.1, 1.0, 30.0]}, x, y, metric="log_loss", splits=5)
        return choice, choice.best_params["l2"], choice.model.predict_proba(x)

    labels = np.stack([TWO, RANDOM.permutation(TWO), THREE])
    stacked, penalties, probabilities = jax.jit(jax.vmap(choose, (None, 0)))(X, labels)
    for i, y in enumerate(labels[:2]):
        choice, l2, expected = choose(X, y)
        assert stacked.best_params[i] == choice.best_params
        close(penalties[i], l2)
        close(stacked.scores[i], choice.scores)
        close(probabilities[i], expected)
        close(
            limits(stacked.estimate[i]), limits(choice.estimate), rtol=0.1
        )  # 1000 other resamples
    # Three classes were not declared.
    assert np.isnan([*limits(stacked.estimate[2]), *stacked.model.coefficients[2, 0]]).all()
    assert "classes=" in stacked.estimate[2].notes[0]
    assert pickle.loads(pickle.dumps(stacked)).settings == choice.settings


CALLS = {
    "stratified, three classes": lambda x, y, w: ec.cross_validate(
        Logistic(classes=3), x, y[1], metric="macro_f1", splits=3, weights=w
    ),
    "ranks on repeated holdouts": lambda x, y, w: ec.cross_validate(
        Logistic(),
        x,
        y[0],
        metric="roc_auc",
        splits=splits.Subsampling(3, repeats=2, stratify=True),
    ),
    "nested, with groups on the host": lambda x, y, w: ec.cross_validate(
        Ridge(),
        x,
        y[2],
        metric="mae",
        splits=splits.KFold(3, repeats=2),
        groups=GROUPS,
        method="nested",
    ),
    "rows in another library's order": lambda x, y, w: ec.cross_validate(
        Ridge(), x, y[2], metric="rmse", splits=model_selection.ShuffleSplit(3, test_size=0.3)
    ),
    "bootstrap": lambda x, y, w: ec.cross_validate(
        Ridge(), x, y[2], metric="mse", splits=splits.Bootstrap(4), weights=w
    ),
}


@pytest.mark.parametrize("name", CALLS)
def test_cross_validate_gives_the_hosts_result(name):
    arguments = (X, (TWO, THREE, VALUES), WEIGHTS)
    traced, expected = jax.jit(CALLS[name])(*arguments), CALLS[name](*arguments)
    close(limits(traced.estimate), limits(expected.estimate))
    close(traced.scores, expected.scores)
    close(traced.train_scores, expected.train_scores)
    fill = np.ma.filled
    np.testing.assert_allclose(
        fill(traced.predictions, 9), fill(expected.predictions, 9), atol=2e-3
    )
    assert str(traced).startswith(expected.estimate.name)
    if name == "bootstrap":
        close([traced.point632, traced.point632_plus], [expected.point632, expected.point632_plus])


def test_compare_learners_with_a_traced_key_on_an_explicit_mesh():
    def compare(x, y, key):
        return ec.compare_learners(Ridge(), Ridge(l2=300.0), x, y, metric="mse", rng=key)

    key = jax.random.key(5)
    expected = compare(X, VALUES, key)
    with jax.set_mesh(EXPLICIT):
        traced = jax.jit(compare)(*spread((X, VALUES)), key)
    close(traced.differences, expected.differences)
    close(
        [traced.p_value, *limits(traced.difference)],
        [expected.p_value, *limits(expected.difference)],
    )
    assert (traced.better, traced.wins_a) == ("a", expected.wins_a)
    assert not np.allclose(compare(X, VALUES, jax.random.key(6)).differences, expected.differences)


@pytest.mark.parametrize("splitter", [splits.KFold(3), splits.LeaveOneOut()])
def test_the_gradient_of_a_ridge_score_in_its_penalty(splitter):
    def theirs(l2):
        options = {"cv": splitter, "scoring": "neg_mean_squared_error"}
        model = linear_model.Ridge(l2)
        return -model_selection.cross_val_score(model, X.astype(float), VALUES, **options).mean()

    def ours(l2):
        return ec.cross_validate(
            Ridge(l2=l2), X, VALUES, metric="mse", splits=splitter
        ).scores.mean()

    close(jax.jit(jax.grad(ours))(20.0), (theirs(20.01) - theirs(19.99)) / 0.02)


class Spy(NamedTuple):
    """Predicts a number that tells whether it trained on a row's group, and on how many 1s."""

    seen: jax.Array
    positives: jax.Array

    def predict(self, x):
        return 1000 * self.seen[x["group"]] + self.positives


@dataclass(frozen=True)
class Spying:
    backend = "jax"

    def fit(self, key, x, y, weights):
        seen = jnp.zeros(GROUPS.max() + 1).at[x["group"]].set(1.0)
        return Spy(seen, jnp.sum(y * (weights > 0)))


def test_traced_groups_stay_whole_and_a_rare_class_reaches_every_fold():
    y = np.isin(GROUPS, np.unique(GROUPS)[:3]) & (np.arange(N) % 5 > 0)

    def validate(y, groups):
        folds = splits.KFold(3, repeats=4, stratify=True)
        options = {"metric": "mae", "splits": folds, "groups": groups, "train_scores": False}
        return ec.cross_validate(Spying(), {"group": groups}, y, **options).predictions

    predictions = jax.jit(validate)(y, GROUPS)
    assert predictions.shape == (4, N)
    assert np.all(predictions < y.sum())


class TwoInputs(eqx.Module):
    embedding: eqx.nn.Embedding
    linear: eqx.nn.Linear

    def __call__(self, x):
        numbers, others = x
        return self.linear(numbers) + self.embedding(others["id"])


def two_inputs(key):
    return TwoInputs(eqx.nn.Embedding(2, 3, key=key), eqx.nn.Linear(3, 3, key=key))


def test_a_network_takes_a_pytree_of_features():
    x = (X, {"id": TWO})
    learner = EquinoxLearner(two_inputs, optax.adam, epochs=2)

    def choose(x, y):
        three_ways = splits.TrainValidationTest(0.25, 0.25, stratify=True)
        metric = ec.metrics.log_loss(classes=3)
        return ec.select(
            learner, {"learning_rate": [0.3, 1e-4]}, x, y, metric=metric, splits=three_ways
        )

    traced, expected = jax.jit(choose)(x, THREE), choose(x, THREE)
    assert traced.best_params == expected.best_params == {"learning_rate": 0.3}
    close(limits(traced.estimate), limits(expected.estimate))
    close(traced.model.predict_proba(x), expected.model.predict_proba(x))
    assert ec.cross_validate(Majority(), x, THREE, metric="accuracy").predictions.shape == (N,)


def test_a_tuple_is_rows_or_a_pytree_unless_it_could_be_both():
    as_rows = ec.cross_validate(Ridge(), tuple(X), VALUES, metric="mse").scores
    close(as_rows, ec.cross_validate(Ridge(), X, VALUES, metric="mse").scores, 1e-9)
    with pytest.raises(ValueError, match="the rows or the parts of a pytree"):
        ec.cross_validate(Ridge(), tuple(X[:3]), VALUES[:3], metric="mse")


class Closure:
    def __init__(self, predict):
        self.predict = predict


@dataclass(frozen=True)
class Branching:
    """Its model is no pytree, and its `cut` cannot be traced."""

    factor: float = 1.0
    cut: float = 0.9
    power: int = 1
    backend = "jax"

    def fit(self, key, x, y, weights):
        mean = (
            self.factor * jnp.average(y, weights=weights) ** self.power if self.cut > 0.7 else 0.0
        )
        return Closure(lambda x: jnp.full(len(x), mean))


def test_a_learner_that_branches_on_a_float_and_whose_model_is_no_pytree():
    def choose(grid, y):
        return ec.select(Branching(), grid, X, y, metric="mse", splits=splits.Holdout())

    y = VALUES + 9
    predicted = jax.jit(lambda y: choose({"factor": [0.5, 1.0]}, y).model.predict(X[:1]))(y)
    close(predicted, [y.mean()])
    choice = jax.jit(lambda y: choose({"power": [2, 1]}, y))(y)
    assert choice.best_params == {"power": 1}
    with pytest.raises(TypeError, match="fit the learner with best_params"):
        _ = choice.model


@pytest.mark.parametrize(
    ("learner", "options", "message"),
    [
        (linear_model.LogisticRegression(), {}, "LogisticRegression is fitted on the host"),
        (Logistic(l2=0), {}, "needs l2 above 0"),
        (Logistic(), {"splits": model_selection.StratifiedKFold()}, "splits on the host"),
        (Logistic(), {"test": "wilcoxon"}, "test='wilcoxon' runs on the host"),
    ],
)
def test_what_cannot_be_traced_is_named(learner, options, message):
    def compare(x, y):
        return ec.compare_learners(learner, Logistic(), x, y, metric="accuracy", **options)

    with pytest.raises((TypeError, ValueError), match=message):
        jax.eval_shape(compare, X, TWO)
