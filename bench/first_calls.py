"""The time of a first jitted call, which is mostly XLA's, beside that of evalcore 0.2.0.

    python -m bench.first_calls CHECKOUT [JOB ...]

CHECKOUT is a folder with the source of 0.2.0. Each call is made in a fresh process, and the two
versions take turns. The exit status is 1 if a target is missed or the answers differ.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

import jax
import numpy as np

import evalcore as ec

REQUIRED = 2.0
"""How many times quicker the first calls for a mean have to be."""

# Each takes labels, and two models' scores. It gives the whole result, so that XLA leaves none out.
CALLS = {
    "estimate": lambda y, a, b: ec.estimate("mean", a),
    "compare": lambda y, a, b: ec.compare("mean", a, b),
    "estimate_masked": lambda y, a, b: ec.estimate("mean", a, mask=y),
    "estimate_accuracy": lambda y, a, b: ec.estimate("accuracy", y, a > 0),
    "compare_accuracy": lambda y, a, b: ec.compare("accuracy", y, a > 0, b > 0),
    "estimate_auc": lambda y, a, b: ec.estimate("roc_auc", y, a),
}
WITH_TARGET = ("estimate", "compare")


def measure(job, n):
    """The first call's seconds, a warm one's, and the interval."""
    rng = np.random.default_rng(0)
    y = rng.random(n) < 0.5
    data = jax.block_until_ready(jax.device_put((y, *(rng.normal(size=(2, n)) + y))))
    call = jax.jit(CALLS[job])
    seconds = []
    for _ in range(20):
        start = time.perf_counter()
        result = jax.block_until_ready(call(*data))
        seconds.append(time.perf_counter() - start)
    estimate = getattr(result, "difference", result)
    return seconds[0], median(seconds[1:]), float(estimate.low), float(estimate.high)


def in_own_process(source, job, n):
    paths = os.pathsep.join(str(x.resolve()) for x in (source, source / "backends"))
    environment = os.environ | {"PYTHONPATH": paths, "JAX_ENABLE_COMPILATION_CACHE": "false"}
    command = [sys.executable, "-P", __file__, source, job, "--rows", str(n), "--measure"]
    done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("jobs", nargs="*", help=f"any of {', '.join(CALLS)}; all by default")
    parser.add_argument("--rows", type=int, nargs="+", default=[10**3, 10**5])
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--measure", action="store_true", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.measure:
        if not Path(ec.__file__).is_relative_to(given.checkout.resolve()):
            raise SystemExit(f"{given.checkout} has no evalcore")
        return print(json.dumps(measure(given.jobs[0], given.rows[0])))
    print("| Job | n | First call | In 0.2.0 | Ratio | Required | Warm | In 0.2.0 |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    faults = []
    for job in given.jobs or CALLS:
        for n in given.rows:
            sources = [Path(__file__).parents[1], given.checkout]
            turns = [[in_own_process(x, job, n) for x in sources] for _ in range(given.repeats)]
            (first, warm, *limits), (old_first, old_warm, *old_limits) = np.median(turns, axis=0)
            ratio = old_first / first
            required = f"{REQUIRED:g}×" if job in WITH_TARGET else ""
            print(
                f"| {job} | {n:,} | {first:.2f} s | {old_first:.2f} s | **{ratio:.1f}×** | "
                f"{required} | {1000 * warm:.2f} ms | {1000 * old_warm:.2f} ms |",
                flush=True,
            )
            if required and ratio < REQUIRED:
                faults.append(f"{job}, n = {n:,}: {ratio:.2f}×, short of {required}")
            # Some other metrics have another default interval than they had.
            if required and not np.allclose(limits, old_limits, atol=1e-3 * np.ptp(old_limits)):
                faults.append(f"{job}, n = {n:,}: the interval is {limits}, and was {old_limits}")
    print(f"\nJAX {jax.__version__} on {jax.devices()[0].device_kind}")
    print(*(f"FALLS SHORT: {fault}" for fault in faults), sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
