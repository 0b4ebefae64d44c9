"""Eager cross-validation of rows on a device: the host's answers, without the rows leaving it."""

from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import evalcore as ec
from evalcore.learners import Logistic, Ridge
from tests.gpu.counting import counted

N = 300
RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(N, 4)).astype(np.float32)
VALUES = (X @ [1, -1, 0.5, 0] + RANDOM.normal(size=N)).astype(np.float32)
LABELS = 10 * np.digitize(VALUES, [-1, 1]).astype(np.int32)


def most_read(call):
    """The result of `call`, its work, and the most numbers in one array that it read back."""
    with counted() as work:
        result = call()
        reads = jax.device_get.call_args_list
    return result, work, max(x.size for read in reads for x in jax.tree.leaves(read.args))


def test_select_is_two_programs_whatever_the_penalties_and_the_seed():
    def choose(x, y, penalties, rng):
        return ec.select(Logistic(), {"l2": penalties}, x, y, metric="accuracy", splits=3, rng=rng)

    x, y = jax.device_put((X, LABELS))
    choose(x, y, [0.5, 3.0], 0)
    choice, work, most = most_read(lambda: choose(x, y, [1000, 0.01], 1))
    assert (work.compiled, work.run) == (0, 2)
    assert most <= 3  # the classes
    expected = choose(X, LABELS, [1000, 0.01], 1)
    assert isinstance(choice.scores, jax.Array)
    assert choice.best_params == expected.best_params
    np.testing.assert_allclose(choice.scores, expected.scores, atol=1e-6)
    np.testing.assert_allclose(choice.estimate.low, expected.estimate.low, atol=0.01)
    np.testing.assert_array_equal(choice.model.predict(x), expected.model.predict(X))


class Slopes(NamedTuple):
    values: jax.Array

    def predict(self, x):
        return jnp.sum(x * self.values, axis=1)


@dataclass(frozen=True)
class OneStep:
    learning_rate: float
    backend = "jax"

    def fit(self, key, x, y, weights):
        return Slopes(self.learning_rate * jnp.average(x * y[:, None], axis=0, weights=weights))


def test_compare_learners_is_one_program_whatever_the_learning_rate():
    def compare(x, y, rate, l2):
        return ec.compare_learners(OneStep(rate), Ridge(l2=l2), x, y, metric="mse", splits=4)

    x, y = jax.device_put((X, VALUES))
    compare(x, y, 0.9, 1.0)
    result, work, most = most_read(lambda: compare(x, y, 0.3, 2))
    assert (work.compiled, work.run, work.read, most) == (0, 1, 1, 1)
    expected = compare(X, VALUES, 0.3, 2)
    np.testing.assert_allclose(result.differences, expected.differences, rtol=1e-3)
    np.testing.assert_allclose(result.p_value, expected.p_value, rtol=0.01)
    with counted() as work, jax.transfer_guard("allow"):  # nor does it compile for host data
        compare(X, VALUES, 0.7, 5)
    assert work.compiled == 0

    bad = np.where(np.arange(N)[:, None] == 7, np.nan, X).astype(np.float32)
    with pytest.raises(ValueError, match="x must be finite: row 7"):
        compare(jax.device_put(bad), y, 0.3, 2)
