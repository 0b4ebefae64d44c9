"""What a stream adds to the evaluation step of a small network, beside metrax; and what
an update costs with batches of NumPy or PyTorch.

    python -m bench.streams

The exit status is 1 if a target is missed.
"""

import random
import sys
import time
from importlib import import_module
from importlib.util import find_spec
from itertools import product

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np

import evalcore as ec

BATCH, BATCHES, ROUNDS, MOST_OVERHEAD = 256, 50, 100, 0.03
MOST_HOST_RATIO = 1.25


def contenders():
    """Each is a first state, and its update from labels and logits."""
    accuracy = ec.metrics.accuracy(from_logits=True)
    found = {
        "a bare count": (
            jnp.zeros(2),
            lambda state, y, z: state + jnp.stack([jnp.sum(z.argmax(axis=1) == y), len(y)]),
        ),
        "evalcore": (ec.stream.init(accuracy), ec.stream.update),
    }
    if find_spec("metrax"):
        from metrax import Accuracy

        found["metrax"] = (
            Accuracy.empty(),
            lambda state, y, z: state.merge(Accuracy.from_model_output(z.argmax(axis=1), y)),
        )
    return found


def epochs(model, first, update):
    """One pass over the batches: as a Python loop of jitted steps, and as one scan."""
    arrays, structure = eqx.partition(model, eqx.is_array)

    @jax.jit
    def step(arrays, state, x, y):
        return update(state, y, jax.vmap(eqx.combine(arrays, structure))(x))

    def loop(batches, _):
        state = first
        for x, y in batches:
            state = step(arrays, state, x, y)
        return state

    scan = jax.jit(
        lambda arrays, data: jax.lax.scan(lambda s, b: (step(arrays, s, *b), None), first, data)[0]
    )
    return {"Python loop": loop, "`lax.scan`": lambda _, stacked: scan(arrays, stacked)}


def host_batches():
    """An eager update of accuracy and log loss, by default and with `backend="numpy"`."""
    metrics = [ec.metrics.accuracy(from_logits=True), ec.metrics.log_loss(from_logits=True)]
    kinds = {"NumPy": np.asarray}
    if find_spec("torch"):
        kinds["PyTorch"] = import_module("torch").from_numpy
    rng = np.random.default_rng(0)
    print('| Batch | Logits | First call | Warm call | Over that of `backend="numpy"` |')
    print("|---|---|--:|--:|--:|")
    faults = []
    for (kind, convert), classes in product(kinds.items(), (10, 1000)):
        logits = rng.normal(size=(BATCH, classes)).astype(np.float32)
        batch = convert(rng.integers(classes, size=BATCH)), convert(logits)
        states = [ec.stream.init(metrics), ec.stream.init(metrics, backend="numpy")]
        times = np.zeros((ROUNDS, 2))
        for turn, which in np.ndindex(times.shape):
            start = time.perf_counter()
            states[which] = ec.stream.update(states[which], *batch)
            times[turn, which] = time.perf_counter() - start
        warm, on_numpy = np.median(times[1:], axis=0)
        cells = f"{1e3 * times[0, 0]:.1f} ms | {1e3 * warm:.2f} ms | {warm / on_numpy:.2f}"
        print(f"| {kind} | {BATCH}×{classes} | {cells} |")
        if warm > MOST_HOST_RATIO * on_numpy:
            faults.append(f"FALLS SHORT: {kind} batches take {warm / on_numpy:.1f} times as long")
    print()
    return faults


def main():
    faults = host_batches()
    keys = jax.random.split(jax.random.key(0), 3)
    model = eqx.nn.MLP(784, 10, 256, 2, key=keys[0])
    stacked = (
        jax.random.normal(keys[1], (BATCHES, BATCH, 784)),
        jax.random.randint(keys[2], (BATCHES, BATCH), 0, 10),
    )
    batches = list(zip(*stacked, strict=True))
    calls = {
        (how, who): call
        for who, each in contenders().items()
        for how, call in epochs(model, *each).items()
    }
    times = {key: [] for key in calls}
    shuffler = random.Random(0)
    for _ in range(ROUNDS):  # in shuffled turns, so that the machine's drift falls on all alike
        for key, call in shuffler.sample(list(calls.items()), len(calls)):
            start = time.perf_counter()
            jax.block_until_ready(call(batches, stacked))
            times[key].append((time.perf_counter() - start) / BATCHES)
    print("| Step in | Metric kept by | First pass | Warm step | evalcore's step is longer by |")
    print("|---|---|--:|--:|--:|")
    for (how, who), seconds in sorted(times.items(), key=lambda item: item[0][0]):
        longer = np.median(np.divide(times[how, "evalcore"], seconds)[1:]) - 1
        first = f"{seconds[0] * BATCHES:.2f} s"
        warm = f"{1e6 * np.median(seconds[1:]):.0f} µs"
        print(f"| {how} | {who} | {first} | {warm} | {f'{longer:+.1%}' * (who != 'evalcore')} |")
        if longer > (0 if who == "metrax" else MOST_OVERHEAD):
            faults.append(f"FALLS SHORT: {how}: {longer:.1%} longer than with {who}")
    print(f"\nJAX {jax.__version__} on {jax.devices()[0].device_kind}", *faults, sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
