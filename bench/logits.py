"""Streams and losses on a language model's logits, beside optax.

    python -m bench.logits [CASE ...]

Both sides are jitted and sum in float32. Memory is what the compiled program needs beyond its
arguments: its temporaries and its result. The exit status is 1 if a target is missed or an answer
differs.
"""

import argparse
import sys
import time
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

import evalcore as ec

MOST = 1.1
"""Of the peer's time, and of its memory."""
ROUNDS = 9
STATE_BYTES = 2**18
"""Allowed for a stream's state and its vectors of tokens, where the peer needs no memory at all."""


class Case(NamedTuple):
    shape: tuple[int, ...]
    dtype: str
    masked: bool = False
    class_axis: int = -1
    has_target: bool = False


CASES = {
    "bfloat16": Case((8, 128, 32_000), "bfloat16", has_target=True),
    "masked": Case((8, 128, 32_000), "bfloat16", masked=True, has_target=True),
    "float32": Case((8, 128, 32_000), "float32"),
    "float32_masked": Case((8, 128, 32_000), "float32", masked=True),
    "float16_wide": Case((2, 64, 128_256), "float16"),
    "images": Case((4096, 1000), "float32"),
    "pixels": Case((8, 21, 128, 128), "float32", class_axis=1),
}


def data_of(case):
    rng = np.random.default_rng(0)
    logits = jnp.asarray(3 * rng.standard_normal(case.shape, np.float32), case.dtype)
    guess = rng.integers(case.shape[case.class_axis], size=np.delete(case.shape, case.class_axis))
    labels = jnp.where(rng.random(guess.shape) < 0.5, guess, logits.argmax(case.class_axis))
    return labels, logits, jnp.asarray(rng.random(guess.shape) < 0.8) if case.masked else None


def jobs_of(case):
    """Each is evalcore's function of the data, the peer's, and how to read evalcore's answer."""
    axis = case.class_axis
    options = {"from_logits": True, "class_axis": axis}

    def their_loss(y, z, mask):
        each = optax.softmax_cross_entropy_with_integer_labels(z.astype("float32"), y, axis=axis)
        return jnp.mean(each, where=mask)

    def our_loss(y, z, mask):
        return jnp.mean(ec.losses.log_loss(y, z, mask=mask, **options), where=mask)

    def streamed(metric, peer):
        def update(state, y, z, mask):
            return ec.stream.update(state, y, z, mask=mask)

        ours = jax.tree_util.Partial(update, ec.stream.init(metric(**options)))
        return ours, peer, lambda state: ec.stream.estimate(state).value

    gradient = jax.tree_util.Partial(jax.grad(our_loss, 1))
    return {
        "Streamed log loss": streamed(ec.metrics.log_loss, their_loss),
        "Gradient of the loss": (gradient, jax.grad(their_loss, 1), lambda x: x),
        "Streamed perplexity": streamed(ec.metrics.perplexity, lambda *x: jnp.exp(their_loss(*x))),
        # optax has no accuracy, so the peer is the line that one would write.
        "Streamed accuracy": streamed(
            ec.metrics.accuracy, lambda y, z, mask: jnp.mean(z.argmax(axis) == y, where=mask)
        ),
    }


def measure(ours, theirs, data):
    """For each of the two: its answer, its first call's and a warm call's seconds, its bytes."""
    calls, firsts, answers, sizes = [], [], [], []
    for function in (ours, jax.tree_util.Partial(theirs)):
        start = time.perf_counter()
        program = jax.jit(lambda f, *x: f(*x)).lower(function, *data).compile()
        calls.append(lambda program=program, function=function: program(function, *data))
        answers.append(jax.block_until_ready(calls[-1]()))
        firsts.append(time.perf_counter() - start)
        memory = program.memory_analysis()
        sizes.append(memory.temp_size_in_bytes + memory.output_size_in_bytes)
    seconds = np.zeros((ROUNDS, 2))
    for turn in range(ROUNDS):  # in alternating order, so that the machine's drift falls on both
        for who in (turn % 2, 1 - turn % 2):
            start = time.perf_counter()
            jax.block_until_ready(calls[who]())
            seconds[turn, who] = time.perf_counter() - start
    return answers, firsts, np.median(seconds, axis=0), sizes


def report(name):
    """Print a case's rows, and return what fell short."""
    case = CASES[name]
    data = data_of(case)
    title = f"{'×'.join(map(str, case.shape))} {case.dtype}{', masked' * case.masked}"
    faults = []
    for job, (ours, theirs, read) in jobs_of(case).items():
        answers, firsts, warm, sizes = measure(ours, theirs, data)
        found, expected = (np.asarray(x, np.float32) for x in (read(answers[0]), answers[1]))
        tolerance = max(1e-4, float(jnp.finfo(answers[1].dtype).eps))
        if np.abs(found - expected).max() > tolerance * np.abs(expected).max():
            faults.append(f"{title}: {job} differs from its peer")
        if case.has_target and warm[0] > MOST * warm[1]:
            faults.append(f"{title}: {job} takes {warm[0] / warm[1]:.2f}× the time")
        if case.has_target and sizes[0] > MOST * sizes[1] + STATE_BYTES:
            faults.append(f"{title}: {job} takes {sizes[0] / sizes[1]:.2f}× the memory")
        print(
            f"| {title} | {job} | {firsts[0]:.2f} s | {firsts[1]:.2f} s | {1000 * warm[0]:.1f} ms "
            f"| {1000 * warm[1]:.1f} ms | **{warm[0] / warm[1]:.2f}×** | {sizes[0] / 1e6:.1f} "
            f"| {sizes[1] / 1e6:.1f} | {f'{MOST}×' * case.has_target} |",
            flush=True,
        )
    return faults


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"any of {', '.join(CASES)}; all by default")
    names = parser.parse_args().cases or CASES
    print("| Logits | Job | First call | Peer's | Warm | Peer's | Ratio | MB | Peer's | At most |")
    print("|---|---|--:|--:|--:|--:|--:|--:|--:|--:|")
    faults = [fault for name in names for fault in report(name)]
    print(f"\nJAX {jax.__version__} on {jax.devices()[0].device_kind}, optax {optax.__version__}")
    print(*(f"FALLS SHORT: {fault}" for fault in faults), sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
