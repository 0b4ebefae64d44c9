"""Eager calls on a device: the host's answers and errors, from one program and one read-back.

    pytest tests/gpu

This needs pytest and evalcore's own dependencies alone. It uses the GPU if JAX has one.
"""

import re
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import evalcore as ec
from tests.gpu.counting import counted

ON_CARD = jax.default_backend() != "cpu"
N = 1200


def data(seed, n=N):
    rng = np.random.default_rng(seed)
    labels = rng.permutation(n) % 5
    logits = (rng.normal(size=(n, 5)) + 2 * np.eye(5)[labels]).astype(np.float32)
    return {
        "labels": labels,
        "logits": logits,
        "guess": logits.argmax(axis=1),
        "is_first": labels == 0,
        "a": logits[:, 0],
        "b": logits[:, 0] + rng.normal(size=n).astype(np.float32),
        "mask": rng.random(n) < 0.95,
        "groups": 7 * (rng.permutation(n) % 30),
    }


def numbers(result):
    """What does not depend on the random draws."""
    if isinstance(result, ec.Comparison):
        return [*numbers(result.a), *numbers(result.difference), result.p_value]
    if isinstance(result, ec.Leaderboard):
        return [result.order, *numbers(result.estimates), *result.p_values]
    if isinstance(result, ec.Estimate):
        return [result.value, result.low, result.high, result.n, result.method_code]
    if isinstance(result, ec.Bootstrap):
        return [result.value, result.acceleration, result.n]
    if isinstance(result, ec.Jackknife):
        return [result.replicates, result.std_error]
    return jax.tree.leaves(result)


def assert_same(found, expected):
    for x, y in zip(numbers(found), numbers(expected), strict=True):
        np.testing.assert_allclose(x, y, rtol=2e-4, atol=2e-6, strict=False)


LOG_LOSS = ec.metrics.log_loss(from_logits=True)

CALLS = {
    "estimate": lambda d, rng: ec.estimate("mean", d["a"], mask=d["mask"], rng=rng),
    "classes and groups": lambda d, rng: ec.estimate(
        ec.metrics.recall(average=None), d["labels"], d["guess"], groups=d["groups"], rng=rng
    ),
    "compare": lambda d, rng: ec.compare("mse", d["labels"], d["a"], d["b"], rng=rng),
    "bootstrap": lambda d, rng: ec.bootstrap("mean", d["a"], rng=rng),
    "value": lambda d, rng: LOG_LOSS(d["labels"], d["logits"], mask=d["mask"]),
    "loss": lambda d, rng: ec.losses.log_loss(d["labels"], d["logits"], from_logits=True),
    "t test": lambda d, rng: ec.significance.t_test(d["a"], d["b"]),
    "interval": lambda d, rng: ec.intervals.wilson(d["labels"], 10 + rng),
}
SLOW_CALLS = {
    "auc": lambda d, rng: ec.bootstrap("roc_auc", d["is_first"], d["a"], rng=rng),
    "delong": lambda d, rng: ec.significance.delong_test(d["is_first"], d["a"], d["b"]),
    "f1": lambda d, rng: ec.compare("macro_f1", d["labels"], d["guess"], d["labels"], rng=rng),
    "jackknife": lambda d, rng: ec.jackknife("r2", d["a"], d["b"], groups=d["groups"]),
    "board": lambda d, rng: ec.leaderboard("mae", d["labels"], {"b": d["b"], "a": d["a"]}),
    "apart": lambda d, rng: ec.compare_independent("mean", d["a"], d["b"], rng=rng),
}


@pytest.mark.parametrize("name", CALLS | SLOW_CALLS)
def test_a_call_is_one_program_and_gives_the_hosts_answer(name, pytestconfig):
    if name in SLOW_CALLS and pytestconfig.rootpath != Path(__file__).parent:
        pytest.skip("slow to compile, so only `pytest tests/gpu` runs it")
    call = (CALLS | SLOW_CALLS)[name]
    first = jax.device_put(data(0))
    with counted() as cold:
        call(first, 0)
    assert 1 <= cold.compiled <= 3  # the labels of a value for each class come after their count

    host = {key: x[::-1] for key, x in data(0).items()}
    second = jax.device_put(host)
    with counted() as warm:
        found = call(second, 5)
    assert (warm.compiled, warm.run, warm.read) == (0, 1, 1)
    assert all(x.devices() == second["a"].devices() for x in jax.tree.leaves(found))
    assert_same(found, call(host, 5))


def test_step_by_step_the_counts_would_be_far_higher():
    x = jax.device_put(np.arange(3.0))
    with counted() as work:
        jnp.sum(jnp.sin(jnp.cos(x)))
    assert work.run == 3
    with pytest.raises(Exception, match="Disallowed host-to-device"), counted():
        x + np.ones(3)


def test_replicates_follow_the_rng_and_give_their_interval_in_one_program():
    d = jax.device_put(data(0))
    one, same, other = (CALLS["bootstrap"](d, rng) for rng in (1, 1, 2))
    np.testing.assert_allclose(one.replicates, same.replicates, atol=1e-6)
    assert not np.allclose(one.replicates, other.replicates, atol=1e-3)
    error = np.std(data(0)["a"]) / N**0.5
    assert float(one.std_error) == pytest.approx(error, rel=0.05)
    one.interval("percentile")
    with counted() as work:
        interval = other.interval("percentile")
    assert (work.compiled, work.run, work.read) == (0, 1, 0)
    expected = np.quantile(np.asarray(other.replicates), [0.025, 0.975])
    np.testing.assert_allclose([interval.low, interval.high], expected, atol=error / 20)


def test_other_classes_take_a_second_program_and_are_never_mistaken_for_the_last():
    f1 = ec.metrics.f1(average="macro")
    few, many = np.arange(60) % 3, np.arange(60) % 7
    for truth in (few, many, 10**8 * many - 1, few):
        prediction = np.where(np.arange(60) < 20, truth[1], truth)
        on_device = jax.device_put((truth, prediction))
        with counted() as work:
            found = f1(*on_device)
        assert float(found) == pytest.approx(f1(truth, prediction), rel=1e-5)
    assert (work.compiled, work.run, work.read) == (0, 2, 2)


def test_a_mask_that_leaves_few_rows_gives_their_exact_test():
    host = data(0)
    host["mask"] = np.arange(N) % 150 == 0
    found, expected = (
        ec.compare("mean", d["a"], d["b"], mask=d["mask"]) for d in (jax.device_put(host), host)
    )
    assert found.test == expected.test == "exact_permutation"
    assert_same(found, expected)


def test_a_masked_jackknife_has_a_replicate_for_each_row_that_counts():
    x, mask = np.array([1.0, 9.0, 2.0, np.nan, 6.0]), np.array([1, 0, 1, 0, 1], bool)
    found = ec.jackknife("mean", jax.device_put(x), mask=mask)
    np.testing.assert_allclose(found.replicates, [4, 3.5, 1.5], rtol=1e-6)


@pytest.mark.parametrize(
    ("name", "key", "bad"),
    [("estimate", "a", np.nan), ("loss", "labels", 5), ("t test", "b", np.inf)],
)
def test_a_bad_value_raises_the_hosts_error(name, key, bad):
    host = data(0)
    host[key][np.flatnonzero(host["mask"])[100]] = bad
    with pytest.raises(ValueError, match=r"row \d+ has") as on_host:
        CALLS[name](host, 0)
    with pytest.raises(ValueError, match=re.escape(str(on_host.value))):
        CALLS[name](jax.device_put(host), 0)


def test_host_data_joins_the_device_unless_it_would_lose_digits():
    host = data(0)
    mixed = host | {"guess": jax.device_put(host["guess"])}
    CALLS["classes and groups"](mixed, 0)
    mixed["groups"] = np.char.add("patient ", host["groups"].astype(str))
    with counted() as work:
        found = CALLS["classes and groups"](mixed, 0)
    assert (work.compiled, work.run) == (0, 1)
    assert_same(found, CALLS["classes and groups"](host, 0))

    near_one = 1 - 1e-12 * np.arange(1, 5)
    assert ec.metrics.roc_auc()(jax.device_put(np.array([1, 1, 0, 0])), near_one) == 1


def test_what_cannot_be_traced_or_hashed_still_gives_its_answer():
    class Unhashable:
        __hash__ = None

        def __call__(self, x):
            return x.max()

    x = jax.device_put(np.array([1.0, 9.0, 2.0]))
    assert ec.metrics.from_function(Unhashable())(x) == 9
    assert ec.metrics.from_function(jnp.max)(x, mask=[True, False, True]) == 2


def test_products_and_long_sums_keep_their_digits():
    """A card's default product keeps 10 bits, and its scatters add in any order."""
    n = 10**7 if ON_CARD else 10**5
    rng = np.random.default_rng(0)
    x = (1000 + rng.normal(size=n)).astype(np.float32)
    groups = rng.integers(50, size=n)
    found = ec.estimate("mean", jax.device_put(x), groups=groups)
    expected = ec.estimate("mean", x, groups=groups)
    assert float(found.value) == pytest.approx(expected.value, rel=2e-7)
    assert float(found.std_error) == pytest.approx(expected.std_error, rel=1e-3)
