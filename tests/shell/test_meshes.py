"""Arrays sharded over explicit and automatic meshes, and calls inside `jax.set_mesh`."""

from contextlib import nullcontext

import jax
import numpy as np
import pytest
from jax.sharding import AxisType, NamedSharding, PartitionSpec
from scipy import stats

import evalcore as ec
from evalcore import metrics
from tests.gpu.counting import counted
from tests.shell.meshes import AUTOMATIC, EXPLICIT, largest_moved, mesh_of, spread

RNG = np.random.default_rng(0)
LABELS = RNG.integers(3, size=(8, 4))
LOGITS = RNG.normal(size=(8, 4, 3)).astype(np.float32)
X = RNG.normal(size=400).astype(np.float32)
LOG_LOSS = metrics.log_loss(from_logits=True)
GRID = mesh_of(AxisType.Explicit, (2, 2), ("d", "model"))

meshes = pytest.mark.parametrize("mesh", [EXPLICIT, AUTOMATIC], ids=["explicit", "automatic"])
contexts = pytest.mark.parametrize("context", [nullcontext, jax.set_mesh])
stagings = pytest.mark.parametrize("stage", [lambda f: f, jax.jit], ids=["eager", "jit"])


def losses(y, z):
    return ec.losses.log_loss(y, z, from_logits=True)


@meshes
@contexts
@stagings
def test_a_value_is_whole_and_losses_are_sharded_as_their_input(mesh, context, stage):
    y, z = spread((LABELS, LOGITS), mesh)
    with context(mesh):
        value, each = stage(lambda y, z: (LOG_LOSS(y, z), losses(y, z)))(y, z)
    assert value.is_fully_replicated
    assert each.sharding.is_equivalent_to(y.sharding, 2)
    np.testing.assert_allclose(each, losses(LABELS, LOGITS), rtol=1e-5)
    np.testing.assert_allclose(value, np.mean(each), rtol=1e-5)


def test_labels_from_the_host_join_logits_on_two_axes_in_one_program():
    z = spread(LOGITS, GRID, ("d", "model"))
    assert losses(LABELS, z).sharding.spec == PartitionSpec("d", "model")
    ec.estimate(LOG_LOSS, LABELS, z)
    with counted() as work:
        found = ec.estimate(LOG_LOSS, LABELS, z)
    assert (work.compiled, work.run, work.read) == (0, 1, 1)
    assert str(found) == str(ec.estimate(LOG_LOSS, LABELS, LOGITS))


@meshes
@stagings
def test_gradients_and_maps(mesh, stage):
    def mse(x):
        return metrics.mse()(np.ones(x.shape), x)

    with jax.set_mesh(mesh):  # which JAX's own eager gradient needs on an explicit mesh
        gradient = stage(jax.grad(mse))(spread(X, mesh))
    np.testing.assert_allclose(gradient, 2 * (X - 1) / 400, atol=1e-7)
    rows = X.reshape(4, 100)
    for spec in (("d",), (None, "d")):
        found = stage(jax.vmap(mse))(spread(rows, mesh, spec))
        np.testing.assert_allclose(found, np.mean((rows - 1) ** 2, axis=1), rtol=1e-5)


def test_results_that_are_sharded_print_and_index():
    successes = np.arange(8)
    found = ec.intervals.wilson(spread(successes), 10)
    assert found.low.sharding.spec == PartitionSpec("d")
    assert str(found) == str(ec.intervals.wilson(successes, 10))
    stacked = jax.jit(jax.vmap(ec.significance.paired_t_test))(spread(X.reshape(4, 100)))
    expected = stats.ttest_1samp(X[200:300], 0).pvalue
    assert float(stacked[2].p_value) == pytest.approx(expected, rel=1e-4)


def test_probabilities_are_sharded_as_their_rows():
    x = X.reshape(100, 4)
    model = ec.learners.Logistic().fit(0, x, np.arange(100) % 3)
    found = jax.jit(model.predict_proba)(spread(x))
    assert found.sharding.shard_shape(found.shape) == (25, 3)
    np.testing.assert_allclose(found, model.predict_proba(x), rtol=1e-5)


def test_losses_beside_float64_keep_its_digits_and_the_sharding():
    truth = X.astype(float) + 1e-9
    found = ec.losses.absolute(truth, spread(X))
    assert found.sharding.spec == PartitionSpec("d")
    np.testing.assert_allclose(found, 1e-9, rtol=1e-5)


@contexts
def test_a_bad_value_on_any_device_raises_the_hosts_error(context):
    x = spread(np.where(np.arange(400) == 333, np.nan, X))
    with context(EXPLICIT), pytest.raises(ValueError, match="finite: row 333 has nan"):
        metrics.mean()(x)


def replicates(x, **options):
    return ec.bootstrap("mean", x, resamples=1500, independent=True, **options).replicates


@pytest.mark.parametrize("kind", ["rbg", "unsafe_rbg", "philox4x32", "threefry4x32"])
def test_a_mesh_changes_no_replicate_whatever_the_key(kind):
    key, other = jax.random.split(jax.random.key(0, impl=kind))
    alone = replicates(X, rng=key)
    np.testing.assert_allclose(replicates(X, rng=key, mesh=EXPLICIT), alone, atol=1e-6)
    assert not np.allclose(replicates(X, rng=other), alone, atol=1e-3)


def test_nor_does_it_inside_set_mesh_or_beside_sharded_data():
    alone = jax.jit(replicates)(X)
    with jax.set_mesh(GRID):
        of_host_data = replicates(X, mesh=EXPLICIT)
        program = jax.jit(lambda x: replicates(x, mesh=GRID)).lower(spread(X, GRID))
        jitted = program.compile()(spread(X, GRID))
    assert "manual_computation" in program.as_text()
    for found in (of_host_data, jitted, replicates(spread(X, AUTOMATIC), mesh=EXPLICIT)):
        np.testing.assert_allclose(found, alone, atol=1e-6)


ROWS = 2**22
RATIO = metrics.from_sums(lambda sums: sums[0] / sums[1], columns=2)


def rows(dtype, *shape):
    sharding = NamedSharding(EXPLICIT, PartitionSpec("d"))
    return jax.ShapeDtypeStruct((ROWS, *shape), dtype, sharding=sharding)


SUMS = {
    "mean": (ec.estimate, "mean", [rows("float32")]),
    "r2": (ec.estimate, "r2", [rows("float32")] * 2),
    "many classes": (ec.estimate, metrics.f1(average="macro", classes=30), [rows("int32")] * 2),
    "few classes": (lambda f, *x, **k: f(*x, **k), metrics.mcc(classes=3), [rows("int32")] * 2),
    "tokens": (ec.compare, LOG_LOSS, [rows("int32", 2), *[rows("float32", 2, 3)] * 2]),
    "from_sums": (ec.compare, RATIO, [rows("float32", 2)] * 2),
}


@pytest.mark.parametrize("name", SUMS)
def test_sums_leave_the_rows_on_their_devices(name):
    call, metric, data = SUMS[name]
    weighted = jax.jit(lambda data, m, w: call(metric, *data, mask=m, weights=w))
    program = weighted.lower(data, rows(bool), rows("float32")).compile()
    assert 0 < largest_moved(program) < ROWS / 32
    assert f"[{ROWS}]" not in program.as_text().partition("\n")[2]  # nor is a vector made whole


def test_a_sort_would_show():
    program = jax.jit(metrics.median()).lower(rows("float32")).compile()
    assert largest_moved(program) >= ROWS


def test_an_eager_call_numbers_classes_and_groups_without_gathering_them(monkeypatch):
    backend = ec.backend.load("jax")
    programs = []

    def compile_and_keep(function):
        def run(*arguments):
            programs.append(jax.jit(function).lower(*arguments).compile())
            return programs[-1](*arguments)

        return run if function.__name__ == "_invoke" else jax.jit(function)

    monkeypatch.setattr(backend, "compile", compile_and_keep, raising=False)
    n = 2**16
    truth, prediction, groups = RNG.integers([[4], [4], [40]], size=(3, n))
    found = ec.estimate("macro_f1", *spread((truth, prediction)), groups=spread(groups))
    assert len(programs) == 2
    assert max(map(largest_moved, programs)) < n / 32
    assert str(found) == str(ec.estimate("macro_f1", truth, prediction, groups=groups))
