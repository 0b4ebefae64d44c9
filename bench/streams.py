"""What a stream adds to the evaluation step of a small network, beside metrax.

    python -m bench.streams

The exit status is 1 if a target is missed.
"""

import random
import sys
import time
from importlib.util import find_spec

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np

import evalcore as ec

BATCH, BATCHES, ROUNDS, MOST_OVERHEAD = 256, 50, 100, 0.03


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


def main():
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
    faults = []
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
