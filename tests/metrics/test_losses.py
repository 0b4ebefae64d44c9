import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import special
from sklearn import metrics as sk

from evalcore import losses

RNG = np.random.default_rng(0)
Y, X = RNG.normal(size=(2, 20))
BINARY, CLASS = RNG.integers(2, size=20), np.arange(20) % 4
LOGITS = RNG.normal(size=(20, 4))
PROBABILITIES = special.softmax(LOGITS, axis=1)


def each(metric, truth, prediction, **options):
    return [metric(truth, prediction, sample_weight=w, **options) for w in np.eye(len(truth))]


CASES = {
    "zero_one": (losses.zero_one, CLASS, BINARY, {}, each(sk.zero_one_loss, CLASS, BINARY)),
    "squared": (losses.squared, Y, X, {}, each(sk.mean_squared_error, Y, X)),
    "absolute": (losses.absolute, Y, X, {}, each(sk.mean_absolute_error, Y, X)),
    "huber": (losses.huber, Y, X, {"delta": 0.7}, special.huber(0.7, Y - X)),
    "hinge": (losses.hinge, BINARY, X, {}, each(sk.hinge_loss, BINARY, X)),
    "hinge ±1": (losses.hinge, 2 * BINARY - 1, X, {}, each(sk.hinge_loss, BINARY, X)),
    "hinge of classes": (losses.hinge, CLASS, LOGITS, {}, each(sk.hinge_loss, CLASS, LOGITS)),
    "log loss": (
        losses.log_loss,
        CLASS,
        PROBABILITIES,
        {},
        each(sk.log_loss, CLASS, PROBABILITIES),
    ),
    "log loss of logits": (
        losses.log_loss,
        CLASS,
        LOGITS,
        {"from_logits": True},
        each(sk.log_loss, CLASS, PROBABILITIES),
    ),
    "log loss of a logit": (
        losses.log_loss,
        BINARY,
        X,
        {"from_logits": True},
        each(sk.log_loss, BINARY, special.expit(X)),
    ),
    "brier": (
        losses.brier,
        CLASS,
        PROBABILITIES,
        {},
        each(sk.brier_score_loss, CLASS, PROBABILITIES),
    ),
    "brier of a logit": (
        losses.brier,
        BINARY,
        X,
        {"from_logits": True},
        each(sk.brier_score_loss, BINARY, special.expit(X)),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_matches_scikit_learn(run, name):
    loss, truth, prediction, options, expected = CASES[name]
    run.close(run(loss, truth, prediction, **options), expected, atol=run.rtol)


def test_cost_matrix_has_true_classes_as_rows(run):
    run.close(run(losses.cost, [0, 1, 1], [1, 0, 1], [[0.0, 1.0], [5.0, 0.0]]), [1, 5, 0])


def test_cost_matrix_follows_the_order_of_classes():
    assert losses.cost(["b"], ["a"], [[0, 2], [7, 0]], classes=["b", "a"]) == [2]


def test_token_axes_keep_their_shape(run):
    result = run(losses.log_loss, CLASS.reshape(4, 5), PROBABILITIES.reshape(4, 5, 4))
    run.close(result, np.reshape(CASES["log loss"][-1], (4, 5)))


@pytest.mark.parametrize("name", [name for name in CASES if name != "zero_one"])
def test_gradient_matches_finite_differences(name):
    loss, truth, prediction, options, _ = CASES[name]
    direction = np.random.default_rng(1).normal(size=prediction.shape)
    ahead, behind = (
        loss(truth, prediction + h * direction, **options).sum() for h in (1e-6, -1e-6)
    )
    gradient = jax.grad(lambda x: loss(truth, x, **options).sum())(jnp.asarray(prediction))
    assert np.sum(gradient * direction) == pytest.approx((ahead - behind) / 2e-6, rel=1e-4)


def test_gradient_is_finite_at_certainty_and_at_huge_logits():
    truth = jnp.array([1, 0])
    assert jax.grad(lambda p: losses.log_loss(truth, p).sum())(jnp.array([1.0, 0.0])).tolist() == [
        -1,
        1,
    ]
    slope = jax.grad(lambda z: losses.log_loss(truth, z, from_logits=True).sum())
    assert slope(jnp.array([-500.0, -500.0])).tolist() == [-1, 0]


def test_a_bad_label_spoils_only_its_own_entry_under_jit():
    result = jax.jit(losses.log_loss)(jnp.array([0, 3, -1]), jnp.full((3, 3), 1 / 3))
    assert np.isnan(result).tolist() == [False, True, True]


def test_an_impossible_truth_is_infinite_not_clipped(run):
    assert np.asarray(run(losses.log_loss, [1], [0.0])) == [np.inf]
