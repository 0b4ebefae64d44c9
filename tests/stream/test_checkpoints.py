import io
import json
from itertools import combinations
from zipfile import ZipFile

import chex
import equinox as eqx
import jax
import numpy as np
import pytest
from flax import serialization
from orbax import checkpoint

from evalcore import metrics as m
from evalcore import stream
from tests.stream import format_1
from tests.stream.format_1 import BINARY, CASES, CHANCE, NOISE, TOKENS, fed, numbers


def by_equinox(state, like, path):
    eqx.tree_serialise_leaves(path, state)
    return eqx.tree_deserialise_leaves(path, like)


def by_orbax(state, like, path):
    with checkpoint.StandardCheckpointer() as checkpointer:
        checkpointer.save(path, {"stream": state})
        checkpointer.wait_until_finished()
        return checkpointer.restore(path, {"stream": like})["stream"]


def by_flax(state, like, path):
    return serialization.from_bytes(like, serialization.to_bytes(state))


def by_stream(state, like, path):
    stream.save(path, state)
    return stream.load(path, like)


LOADERS = pytest.mark.parametrize("reloaded", [by_equinox, by_orbax, by_flax, by_stream])


@LOADERS
def test_a_checkpoint_continues_whatever_the_order_of_its_keys(reloaded, tmp_path):
    named = {"loss": "log_loss", "brier": "brier", "auc": "roc_auc"}
    near_one = 1 - 1e-12 * (1 - CHANCE)
    keywords = {"weights": 1 + NOISE, "groups": np.arange(24) // 3, "by": np.arange(24) // 12}
    state, like = (
        stream.init(dict(items), capacity=48, slices=2)
        for items in (named.items(), reversed(named.items()))
    )
    state = stream.update(state, BINARY, near_one, **keywords)
    found = reloaded(state, like, tmp_path / "state")
    chex.assert_trees_all_equal(jax.tree.leaves(found), jax.tree.leaves(state))
    continued = stream.estimate(stream.update(found, BINARY, near_one, **keywords))
    assert list(continued) == ["auc", "brier", "loss"]
    for key, name in named.items():
        expected = m.get(name)(BINARY, near_one, weights=keywords["weights"])
        assert (continued[key].value, continued[key].n) == (pytest.approx(expected, rel=1e-9), 48)
    assert stream.estimate(stream.merge(found, state))["auc"].n == 48


@LOADERS
@pytest.mark.parametrize(
    ("saved", "like"),
    [
        (stream.init(["log_loss", "brier"]), stream.init(["brier", "log_loss"])),
        (stream.init(m.accuracy(threshold=0.5)), stream.init(m.error_rate(threshold=0.5))),
        (stream.anytime("brier"), stream.anytime("brier", paired=True)),
    ],
    ids=["order", "metric", "paired"],
)
def test_a_checkpoint_of_other_metrics_is_refused(reloaded, saved, like, tmp_path):
    state = stream.update(saved, BINARY, CHANCE)
    uses = (
        stream.estimate,
        lambda x: stream.update(x, BINARY, CHANCE),
        lambda x: stream.merge(like, x),
    )
    for i, use in enumerate(uses[: 3 if reloaded is by_equinox else 1]):
        with pytest.raises(ValueError, match="those of another stream"):
            use(reloaded(state, like, tmp_path / str(i)))


def test_under_jit_the_arrays_of_other_metrics_spoil_what_they_touch(tmp_path):
    like = stream.anytime(m.accuracy(threshold=0.5))
    own = stream.update(like, BINARY, CHANCE)
    brier = stream.update(stream.anytime("brier"), BINARY, CHANCE)
    foreign = by_equinox(brier, like, tmp_path / "state")
    assert "another stream" in repr(foreign)

    @jax.jit
    def used(x):
        return stream.estimate(x), stream.update(x, BINARY, CHANCE), stream.merge(own, x)

    result, *states = used(foreign)
    assert np.isnan(result.value)
    for state in states:
        with pytest.raises(ValueError, match="another stream"):
            stream.estimate(state)
    with pytest.raises(ValueError, match="never by adding"):
        stream.estimate(jax.tree.map(np.add, own, own))


def test_each_option_changes_the_fingerprint_and_no_release_does():
    metrics = [
        *(m.f1(**x) for x in ({}, {"threshold": 0.3}, {"threshold": 0.4}, {"positive": 0})),
        *(m.f1(average=x, classes=3) for x in ("macro", "micro", None)),
        *(m.accuracy(classes=x) for x in (None, ["a", "b"], ["b", "a"])),
        *(m.log_loss(**x) for x in ({}, {"from_logits": True}, {"ignore_index": 0})),
        *(m.mse(**x) for x in ({}, {"layout": "outputs"}, {"layout": "outputs", "average": None})),
        *(m.mean(), m.mean(bounds=(0, 1)), m.ece(), m.ece(bins=5), m.top_k_accuracy(2)),
        {"a": "mse", "b": "mae"},
        {"a": "mae", "b": "mse"},
    ]
    states = [stream.init(x, columns=1, backend="numpy") for x in metrics]
    states += [stream.init("mean", slices=x) for x in (2, ["a", "b"], ["b", "a"])]
    states += [stream.anytime("accuracy", level=x) for x in (0.9, 0.95)]
    assert all(a.fingerprint != b.fingerprint for a, b in combinations(states, 2))
    alike = stream.init("sensitivity"), stream.init(m.recall(), backend="numpy")
    assert alike[0].fingerprint == alike[1].fingerprint
    # Stored checkpoints hold these. If one changes, they no longer open.
    several = [m.log_loss(from_logits=True, ignore_index=-100), m.roc_auc(classes=["a", "b"])]
    pinned = [*alike[:1], stream.init(several, capacity=1, slices=2), states[-1]]
    assert [state.fingerprint for state in pinned] == [415163625, 993352247, 1555837783]


def test_load_converts_the_backend_and_the_capacity(tmp_path):
    times = 1.7e9 + NOISE
    state = stream.update(stream.init(["mean", "median"], capacity=24, backend="numpy"), times)
    like = stream.init(["mean", "median"], capacity=48)
    found = by_stream(state, like, tmp_path / "state")
    chex.assert_trees_all_equal_shapes_and_dtypes(found, like)
    found = stream.estimate(stream.update(found, times))
    expected = [times.mean(), np.median(times)]
    assert [x.value for x in found.values()] == pytest.approx(expected, rel=0, abs=1e-6)
    with pytest.raises(ValueError, match="capacity of 23"):
        stream.load(tmp_path / "state", stream.init(["mean", "median"], capacity=23))


def test_a_damaged_file_is_refused_and_a_failed_save_leaves_the_old_one(tmp_path, monkeypatch):
    like = stream.init("mean")
    path = tmp_path / "state"
    stream.save(path, stream.update(like, NOISE))
    whole = path.read_bytes()
    for content, rule in (
        (whole[:-9], "cut short"),
        (b"text", "not a"),
        (whole * 2, "more arrays"),
    ):
        (tmp_path / "damaged").write_bytes(content)
        with pytest.raises(ValueError, match=rule):
            stream.load(tmp_path / "damaged", like)
    monkeypatch.setattr(np, "save", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        stream.save(path, like)
    assert path.read_bytes() == whole
    assert {x.name for x in tmp_path.iterdir()} == {"state", "damaged"}


def stored(name):
    with ZipFile(format_1.ARCHIVE) as archive:
        return io.BytesIO(archive.read(name))


@pytest.mark.parametrize("written_by", ["numpy", "jax"])
@pytest.mark.parametrize("name", CASES)
def test_format_1_opens_whole_and_continues(name, written_by, backend):
    start, *data = CASES[name]
    state = stream.load(stored(f"{name}_{written_by}.eqx"), start(backend))
    chex.assert_trees_all_equal_shapes_and_dtypes(state, start(backend))
    then = json.load(stored("readings.json"))[f"{name}_{written_by}"]
    assert numbers(state)[::3] == pytest.approx(then[::3], rel=1e-5)
    assert numbers(state)[2::3] == then[2::3]
    state = fed(state, data, format_1.STORED, format_1.ROWS)
    fresh = fed(start(backend), data, 0, format_1.ROWS)
    assert numbers(state) == pytest.approx(numbers(fresh), rel=1e-2 if name == "tokens" else 1e-4)


def test_format_1_pairs_with_a_new_stream_of_the_same_rows_alone():
    start, *data = CASES["list"]
    old = stream.load(stored("list_numpy.eqx"), start("numpy"))
    assert stream.compare(old, fed(start("numpy"), data))["mse"].p_value == 1
    with pytest.raises(ValueError, match="same rows"):
        stream.compare(old, fed(start("numpy"), data, stop=8))
    for other in (stream.init(["r2", "mse"]), stream.init("median", capacity=24)):
        with pytest.raises(ValueError, match="another stream"):
            stream.load(stored("list_numpy.eqx"), other)


def test_format_1_beside_a_model_keeps_empty_spoiled_and_stacked_states():
    file = stored("beside_a_model.eqx")
    assert eqx.tree_deserialise_leaves(file, np.zeros(3, int)).tolist() == [0, 1, 2]
    empty = stream.init("mean")
    stacked = jax.tree.map(lambda x: np.stack([x] * 3), empty)
    found = stream.load(file, {"spoiled": empty, "empty": empty, "stacked": stacked})
    chex.assert_trees_all_equal(found["empty"], empty)
    assert stream.estimate(found["stacked"]).value == pytest.approx(TOKENS.mean(axis=0), rel=1e-6)
    with pytest.raises(ValueError, match="bad value"):
        stream.estimate(found["spoiled"])
