"""One of two processes, with two devices each. `test_devices.py` runs it.

python in_two_processes.py PORT PROCESS_INDEX
"""

import sys

import equinox as eqx
import jax
import numpy as np
import optax
import pytest
from evalcore_jax import EquinoxLearner
from jax.sharding import AxisType, Mesh, NamedSharding, PartitionSpec

import evalcore as ec


def network(key):
    return eqx.nn.Linear(3, 2, key=key)


def check(mesh):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(2000, 3))
    y = (x[:, 0] + rng.normal(size=2000) > 0).astype(int)
    columns = {name: column > 0 for name, column in zip("abc", x.T, strict=True)}
    learner = EquinoxLearner(network, optax.adam, epochs=1)
    calls = [
        lambda **on: ec.bootstrap("mean", x[:, 0], **on).replicates,
        lambda **on: ec.bootstrap("roc_auc", y, x[:, 0], resamples=3000, **on).replicates,
        lambda **on: ec.leaderboard("accuracy", y, columns, **on).p_values,
        lambda **on: ec.cross_validate(learner, x, y, metric="log_loss", splits=3, **on).scores,
        lambda **on: (
            ec.select(ec.learners.Ridge(), {"l2": [1.0, 99.0]}, x, y, metric="mse", **on).scores
        ),
    ]
    for call in calls:
        np.testing.assert_allclose(call(mesh=mesh), call(backend="jax"), rtol=1e-5, atol=1e-6)
    program = jax.jit(lambda x: calls[0](mesh=mesh) + x).lower(0.0).as_text()
    assert "manual_computation" in program

    split, whole = PartitionSpec("rows"), PartitionSpec()

    @jax.jit
    @jax.shard_map(mesh=mesh, in_specs=(whole, split, split, split), out_specs=whole)
    def step(state, y, scores, mask):
        return ec.stream.update(state, y, scores, mask=mask, axis_name="rows")

    def spread(array, spec):
        return jax.make_array_from_callback(
            array.shape, NamedSharding(mesh, spec), array.__getitem__
        )

    # No process holds all of these rows.
    assert str(ec.estimate("mean", spread(x[:, 0], split))) == str(ec.estimate("mean", x[:, 0]))
    with pytest.raises(ValueError, match="row 1999 has inf"):
        ec.metrics.mean()(spread(np.r_[x[1:, 0], np.inf], split))

    names, mask = ["mse", "roc_auc"], np.arange(2000) < 1700  # the last device ends on padding
    state = jax.tree.map(
        lambda leaf: spread(np.asarray(leaf), whole), ec.stream.init(names, capacity=1700)
    )
    for rows in np.arange(2000).reshape(2, -1):
        batch = y[rows], np.where(mask, x[:, 0], np.nan)[rows], mask[rows]
        state = step(state, *(spread(array, split) for array in batch))
    alone = ec.stream.update(ec.stream.init(names, capacity=1700), y[mask], x[mask, 0])
    for name, found in ec.stream.estimate(state).items():
        expected = ec.stream.estimate(alone)[name]
        np.testing.assert_allclose(
            [found.value, found.low, found.n], [expected.value, expected.low, 1700], rtol=1e-5
        )


if __name__ == "__main__":
    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_disable_most_optimizations", True)
    jax.config.update("jax_num_cpu_devices", 2)
    address = f"127.0.0.1:{sys.argv[1]}"
    jax.distributed.initialize(address, 2, int(sys.argv[2]), coordinator_bind_address=address)
    check(Mesh(np.array(jax.devices()), ("rows",), axis_types=(AxisType.Auto,)))
    print(f"agreed on {jax.device_count()} devices in {jax.process_count()} processes")
