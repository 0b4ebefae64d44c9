"""Sharded batches give the state that the host would, and stay on their devices."""

import chex
import jax
import numpy as np
import pytest
from jax.sharding import PartitionSpec

from evalcore import metrics as m
from evalcore import stream
from tests.shell.meshes import AUTOMATIC, EXPLICIT, GATHERS, largest_moved, spread

ROWS, TOKENS, CLASSES = 8192, 4, 3
RNG = np.random.default_rng(0)
Y = RNG.integers(CLASSES, size=(ROWS, TOKENS))
Z = (RNG.normal(size=(ROWS, TOKENS, CLASSES)) + np.eye(CLASSES)[Y]).astype(np.float32)
LENGTHS = RNG.integers(TOKENS + 1, size=ROWS) * (np.arange(ROWS) < 6000)  # one device has none
DOCUMENT = np.sort(RNG.integers(400, size=ROWS * TOKENS)).reshape(ROWS, TOKENS)
MASKED = {"mask": np.arange(TOKENS) < LENGTHS[:, None]}
EVERYTHING = MASKED | {"weights": RNG.random(ROWS), "groups": DOCUMENT, "by": DOCUMENT % 2}
MEAN, CONFUSION = m.perplexity(from_logits=True), m.macro_f1(classes=3, from_logits=True)


@pytest.fixture(autouse=True)
def strict_promotion():
    with jax.numpy_rank_promotion("raise"), jax.numpy_dtype_promotion("strict"):
        yield


def update(state, y, z, keywords, **options):
    return stream.update(state, y, z, **keywords, **options)


def assert_same(state, expected):
    chex.assert_trees_all_close(stream.estimate(state), stream.estimate(expected), rtol=1e-4)
    stream.compare(state, expected, resamples=9)  # which checks that they pair


@pytest.mark.parametrize(
    ("mesh", "metric", "keywords"),
    [
        (EXPLICIT, MEAN, MASKED),
        (AUTOMATIC, CONFUSION, MASKED),
        (EXPLICIT, CONFUSION, {}),
        (AUTOMATIC, MEAN, EVERYTHING),
    ],
)
def test_an_update_exchanges_only_sums(mesh, metric, keywords):
    empty = stream.init(metric, slices=2 if "by" in keywords else None)
    batch = spread((Y, Z, keywords), mesh)
    program = jax.jit(update).lower(empty, *batch).compile()
    assert largest_moved(program, GATHERS) == 0
    assert 0 < largest_moved(program) < ROWS
    assert_same(program(empty, *batch), update(empty, Y, Z, keywords))


def test_eagerly_and_in_a_scan_inside_set_mesh():
    batch = spread((Y, Z, EVERYTHING))
    with jax.set_mesh(EXPLICIT):
        empty = stream.init(MEAN, slices=2)
        eager = update(empty, *batch)
        scanned, _ = jax.lax.scan(lambda s, _: (update(s, *batch), None), empty, length=2)
        thrice = stream.merge(scanned, eager)
        with pytest.raises(ValueError, match="row 0 has 3"):
            update(empty, batch[0] * 0 + 3, batch[1], batch[2] | {"mask": batch[0] >= 0})
    once = update(empty, Y, Z, EVERYTHING)
    assert eager.status.sharding.is_fully_replicated
    assert_same(thrice, stream.merge(once, once, once))


def test_in_shard_map_a_group_spans_devices():
    rows = jax.tree.map(lambda x: (x[:, 0] if x.ndim > 1 else x)[::64], (Y, Z, EVERYTHING))
    rows[2]["groups"] = rows[2]["groups"] // 30
    empty = stream.init([MEAN, m.roc_auc(classes=3, from_logits=True)], slices=2, capacity=128)
    whole = PartitionSpec()

    @jax.jit
    @jax.shard_map(mesh=EXPLICIT, in_specs=(whole, PartitionSpec("d")), out_specs=whole)
    def step(state, batch):
        return update(state, *batch, axis_name="d")

    assert_same(step(empty, spread(rows)), update(empty, *rows))
