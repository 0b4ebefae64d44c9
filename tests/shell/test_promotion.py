"""JAX's strict settings for broadcasting and for mixing dtypes break no public call."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import evalcore as ec
from evalcore import distributions, intervals, losses, metrics, significance, stream
from tests.assess.test_everywhere import CALLS, A, B

RNG = np.random.default_rng(0)
Y = np.arange(40) % 2
X = (RNG.normal(size=(40, 2)) + np.eye(2)[Y]).astype(np.float32)
LOGIT = {"from_logits": True}


def streamed(y, x):
    state = stream.update(stream.init(["mse", "r2"]), y, x[:, 0], mask=x[:, 1] < 2)
    return stream.estimate(stream.merge(state, state)), stream.compare(state, state)


TRACEABLE = {
    "estimate": lambda y, x: ec.estimate("mse", y, x[:, 0], weights=y + 1),
    "compare": lambda y, x: ec.compare("accuracy", y, *(x.T > 0), margin=0.1).among(2).a_is_better,
    "apart": lambda y, x: ec.compare_independent("mean", *x.T),
    "leaderboard": lambda y, x: ec.leaderboard("mae", y, dict(zip("ab", x.T, strict=True))),
    "bootstrap": lambda y, x: (
        (b := ec.bootstrap("mean", y, resamples=20)).interval().low + b.replicates
    ),
    "jackknife": lambda y, x: ec.jackknife("r2", y, x[:, 0]).replicates,
    "metric": lambda y, x: metrics.mcc(**LOGIT)(y, x),
    "gradient": lambda y, x: jax.grad(lambda x: losses.log_loss(y, x, mask=y > 0, **LOGIT).sum())(
        x
    ),
    "losses": lambda y, x: (losses.brier(y, x, **LOGIT), losses.hinge(y, x)),
    "intervals": lambda y, x: (intervals.wilson(y, 4), intervals.t(x, jnp.ones(2), 9)),
    "tests": lambda y, x: (
        significance.chi2_test(jnp.stack([y, y[::-1]]) + 1),
        significance.delong_test(y, *x.T),
        significance.permutation_test(*x.T, paired=True, resamples=16),
        significance.adjust(jnp.abs(x[:, 0]) / 9),
    ),
    "distributions": lambda y, x: distributions.binomial_cdf(y[:, None], jnp.arange(1, 3), 0.5),
    "stream": streamed,
    "ridge": lambda y, x: ec.learners.Ridge().fit(0, x, y).predict(x),
    "logistic": lambda y, x: ec.learners.Logistic(classes=2).fit(0, x, y).predict_proba(x),
    "select": lambda y, x: (
        ec.select(ec.learners.Ridge(), {"l2": [1.0, 9.0]}, x, y, metric="mse", splits=2).estimate
    ),
}


def strictly(call):
    def strict_call(*arguments):
        with jax.numpy_rank_promotion("raise"), jax.numpy_dtype_promotion("strict"):
            result = call(*arguments)
            # The settings are in force, and the call has left them so.
            with pytest.raises(ValueError, match="rank_promotion"):
                jnp.ones((1, 1)) + jnp.ones(1)
            return result

    return strict_call


@pytest.mark.parametrize("name", TRACEABLE)
def test_under_jit(name):
    assert jax.tree.leaves(jax.eval_shape(strictly(TRACEABLE[name]), Y, X))


@pytest.mark.parametrize("name", CALLS)
def test_eagerly(name):
    call = CALLS[name][0]
    data = jax.device_put((A, B))
    assert strictly(call)(*data) == call(*data)


def test_as_one_program_on_a_device(on_device):
    metric = metrics.mcc(**LOGIT)
    on_device.close(on_device(strictly(metric), Y, X), metric(Y, X))
