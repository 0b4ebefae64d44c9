"""Padding may hold anything."""

from dataclasses import replace
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from scipy import special

import evalcore as ec
from evalcore import losses, metrics
from evalcore.backend import load
from evalcore.extend import Check, Encoded, namespace

RNG = np.random.default_rng(0)
MASK = np.arange(5) >= np.array([5, 1, 0, 2])[:, None]
LABELS = RNG.integers(3, size=MASK.shape)
LOGITS = RNG.normal(size=(*MASK.shape, 3))
JUNK = np.resize([np.nan, np.inf, -np.inf, -100, 0], LOGITS.shape)
LOGIT = {"from_logits": True}


def padded(x):
    if x.ndim == 2:
        return np.where(MASK, x, JUNK[..., 0] if x.dtype == float else -100)
    return np.where(MASK[..., None], x, JUNK)


def normalized(options, shared, models):
    """A user's own `encode`, which takes log probabilities alone, and mixes the entries."""
    xp = namespace(*models)
    yield Check(xp.abs(xp.sum(xp.exp(models[0]), axis=1) - 1) < 1e-4, "need log probabilities")
    return Encoded([(models[0][:, 0] + 0 * xp.sum(models[0]),)])


@pytest.mark.parametrize(
    ("metric", "truth"),
    [
        (metrics.accuracy(**LOGIT), LABELS),
        (metrics.kappa(**LOGIT), LABELS),
        (metrics.ece(**LOGIT), LABELS),
        (metrics.top_k_accuracy(2, layout="one_hot"), np.eye(3)[LABELS]),
        (metrics.perplexity(**LOGIT, layout="one_hot"), np.eye(3)[LABELS]),
        (metrics.roc_auc(), LABELS),
        (replace(metrics.log_loss(**LOGIT), name="own", encode=normalized), LABELS),
    ],
    ids=lambda x: getattr(x, "name", ""),
)
def test_a_traced_mask_gives_the_value_of_the_entries_that_count(metric, truth):
    logs = special.log_softmax(LOGITS, axis=-1)
    found = jax.jit(metric)(padded(truth), padded(logs), mask=MASK)
    assert found == pytest.approx(metric(truth[MASK], logs[MASK]), rel=1e-5)


CASES = [
    (losses.log_loss, LABELS, special.softmax(LOGITS, axis=-1)),
    (partial(losses.log_loss, **LOGIT), LABELS, LOGITS),
    (partial(losses.brier, **LOGIT, layout="one_hot"), np.eye(3)[LABELS], LOGITS),
    (partial(losses.hinge, positive=1), LABELS % 2, LOGITS[..., 0]),
    (losses.squared, LOGITS[..., 0], LOGITS[..., 1]),
    (losses.absolute, LOGITS[..., 0], LOGITS[..., 1]),
    (losses.huber, LOGITS[..., 0], LOGITS[..., 1]),
    (losses.zero_one, LABELS, LOGITS.argmax(-1)),
    (partial(losses.cost, costs=1 - np.eye(3)), LABELS, LOGITS.argmax(-1)),
]


@pytest.mark.parametrize(("loss", "truth", "prediction"), CASES)
def test_masked_entries_lose_nothing(loss, truth, prediction):
    expected = loss(truth, prediction) * MASK
    for call in (loss, jax.jit(loss)):
        found = call(padded(truth), padded(prediction), mask=MASK)
        np.testing.assert_allclose(found, expected, rtol=1e-5)
        assert not call(padded(truth), padded(prediction), mask=MASK & False).any()


def test_a_mask_may_be_of_rows_and_joins_ignore_index():
    found = losses.hinge(padded(LABELS), LOGITS, mask=[1, 1, 0, 1], ignore_index=-100)
    np.testing.assert_allclose(found, losses.hinge(LABELS, LOGITS) * MASK * [[1], [1], [0], [1]])


def test_a_mask_of_fractions_is_refused(run):
    run.rejects("see weights=", losses.squared, [1.0], [2.0], mask=[0.5])


def test_derivatives_are_those_of_optax_and_zero_in_padding():
    def expected(z):
        return jnp.sum(optax.softmax_cross_entropy_with_integer_labels(z, LABELS) * MASK)

    def of_loss(z, mask=MASK):
        return jnp.sum(losses.log_loss(padded(LABELS), z, mask=mask, **LOGIT))

    def of_metric(z):
        return MASK.sum() * metrics.log_loss(**LOGIT, ignore_index=-100)(padded(LABELS), z)

    def derivatives(f, z):
        return jax.jit(lambda z: jax.jvp(jax.grad(f), (z,), (jnp.asarray(LOGITS),)))(z)

    wanted = derivatives(expected, LOGITS)
    for f in (of_loss, of_metric):
        np.testing.assert_allclose(derivatives(f, padded(LOGITS)), wanted, atol=1e-5)
    np.testing.assert_allclose(jax.grad(of_loss)(padded(LOGITS)), wanted[0], atol=1e-6)
    assert not jax.jit(jax.grad(of_loss))(padded(LOGITS), MASK & False).any()


@pytest.mark.parametrize("dtype", [jnp.bfloat16, jnp.float16])
def test_narrow_logits_are_summed_in_float32(dtype):
    logits = jnp.asarray(10 * LOGITS, dtype)

    def theirs(z):
        return optax.softmax_cross_entropy_with_integer_labels(z.astype(float), LABELS) @ MASK[1]

    def ours(z):
        return losses.log_loss(LABELS, z, **LOGIT) @ MASK[1]

    def with_gradient(f):
        return jax.jit(jax.value_and_grad(lambda z: f(z).sum()))(logits)

    (value, gradient), (expected, slopes) = map(with_gradient, (ours, theirs))
    assert float(value) == pytest.approx(float(expected), rel=1e-6)
    assert gradient.dtype == dtype
    np.testing.assert_allclose(gradient.astype(float), slopes.astype(float), rtol=2**-7, atol=1e-6)


@pytest.mark.parametrize("dtype", [jnp.bfloat16, jnp.float16, jnp.float32])
def test_the_highest_of_the_logits_is_numpys(dtype):
    values = [-np.inf, -300.0, -1.0, -0.5, -0.0, 0.0, 0.25, 7.0, np.inf, np.nan, -np.nan]
    rows = np.random.default_rng(0).choice(values, size=(2000, 3))
    found = load("jax").xp.argmax(jnp.asarray(rows, dtype), axis=1)
    np.testing.assert_array_equal(found, rows.argmax(axis=1))


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_bad_logit_in_a_long_row_that_counts_is_found(run, bad):
    logits = np.zeros((64, 500))
    logits[3, 7] = bad
    labels = np.arange(64)
    run.rejects("row 3 has", metrics.log_loss(**LOGIT), labels, logits, mask=labels > 0)
    if np.isnan(bad):
        run.rejects("row 3 has", metrics.accuracy(**LOGIT), labels, logits, mask=labels > 0)


def test_padding_has_no_say_in_whether_labels_count_from_one():
    truth = np.resize([2, 1, 3, 4], 60)
    prediction = np.where(np.arange(60) == 0, 1, np.minimum(truth, 3))
    mask = np.arange(60) < 8
    for metric, x in (("accuracy", prediction), (metrics.accuracy(**LOGIT), np.eye(5)[prediction])):
        assert jax.jit(metrics.get(metric))(truth, x, mask=mask) == pytest.approx(5 / 8)
    assert ec.metrics.accuracy()(truth, prediction, mask=mask) == 5 / 8
