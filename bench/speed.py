"""Time evalcore's public calls beside its peers, and check that the answers agree.

    python -m bench.speed [JOB ...]

Each contender runs in a process of its own, for an honest first call and peak memory. JAX uses
a GPU if it has one. The exit status is 1 if a target is missed or an answer differs.
"""

import argparse
import json
import os
import platform
import resource
import subprocess
import sys
import time
from functools import partial
from importlib.metadata import version
from statistics import median

import numpy as np

from bench.jobs import JOBS, RESAMPLES

OURS = ("NumPy", "JAX", "JAX, jitted")
SECONDS_FOR_A_PEER = 3.0
PACKAGES = ("numpy", "scipy", "jax", "foostrap", "rapidstats", "scikit-learn")


def timed(call):
    start = time.perf_counter()
    answer = [float(x) for x in call()]
    return time.perf_counter() - start, answer


def first_and_warm(call):
    first, answer = timed(call)
    times = [timed(call)[0] for _ in range(3)]
    while sum(times) < 1.0:
        times.append(timed(call)[0])
    return first, median(times), answer


def measure_ours(job, contender):
    import evalcore  # noqa: F401  (importing is not part of a call)

    data = job.data(job.n)
    run = partial(job.ours, resamples=RESAMPLES)
    device = None
    if contender != "NumPy":
        import jax

        data = jax.block_until_ready(jax.device_put(data))
        device = jax.devices()[0].device_kind
        run = jax.jit(run) if contender == "JAX, jitted" else run
    first, warm, answer = first_and_warm(lambda: run(*data))
    return {
        "first": first,
        "warm": warm,
        "answer": answer,
        "resamples": RESAMPLES,
        "device": device,
    }


def measure_peer(job, peer):
    """A slow peer gets fewer resamples. Only the part of its time that they cost is scaled."""
    call = peer.prepare(*job.data(job.n))
    resamples = int(np.clip(SECONDS_FOR_A_PEER / (peer.cost * job.n), 40, RESAMPLES))
    first, warm, answer = first_and_warm(lambda: call(resamples))
    if resamples < RESAMPLES:
        few = max(resamples // 10, 10)
        each = (warm - first_and_warm(lambda: call(few))[1]) / (resamples - few)
        first, warm = (seconds + each * (RESAMPLES - resamples) for seconds in (first, warm))
    return {"first": first, "warm": warm, "answer": answer, "resamples": resamples}


def measure(name, contender):
    job = JOBS[name]
    ours = contender in OURS
    result = measure_ours(job, contender) if ours else measure_peer(job, job.peers[contender])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return result | {"megabytes": peak / 1e6 if sys.platform == "darwin" else peak * 1024 / 1e6}


def in_own_process(name, contender):
    tuning = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
    environment = {key: value for key, value in os.environ.items() if key not in tuning}
    command = [sys.executable, "-m", "bench.speed", name, "--measure", contender]
    done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def agrees(result, reference):
    """Within four Monte Carlo errors, and for intervals the gap between percentile and BCa."""
    noise = (1 / result["resamples"] + 1 / reference["resamples"]) ** 0.5
    ours, theirs = np.array(reference["answer"]), np.array(result["answer"])
    if len(ours) == 2:
        allowed = (4 * 2.7 * noise + 0.1) * (ours[1] - ours[0]) / 3.92
    else:
        allowed = 4 * noise * np.sqrt(ours * (2 - ours))
    return bool(np.all(np.abs(theirs - ours) <= allowed))


def seconds_text(seconds):
    if seconds < 0.9995:
        return f"{1000 * seconds:.3g} ms"
    return f"{seconds:.3g} s" if seconds < 100 else f"{seconds:,.0f} s"


def report(name, contenders):
    """Print a job's rows, and return what fell short."""
    job, faults = JOBS[name], []
    results = {who: in_own_process(name, who) for who in (*contenders, *job.peers)}
    fastest = min(results[peer]["warm"] for peer in job.peers)
    for who, result in results.items():
        ratio, ours = fastest / result["warm"], who in OURS
        if not agrees(result, results[contenders[0]]):
            faults.append(f"{job.title}: {who} answers {result['answer']}")
        if ours and job.required and ratio < job.required:
            faults.append(f"{job.title}: {who} is {ratio:.3g}×, short of {job.required}×")
        if ours and job.most_megabytes and result["megabytes"] > job.most_megabytes:
            faults.append(f"{job.title}: {who} peaks at {result['megabytes']:.0f} MB")
        if (
            name == "mean5"
            and who.startswith("JAX")
            and result["first"] > results["foostrap"]["warm"]
        ):
            faults.append(
                f"{job.title}: the first call on {who} is slower than foostrap's warm one"
            )
        scaled = "*" if result["resamples"] < RESAMPLES else ""
        cells = [
            job.title if who == contenders[0] else "",
            f"evalcore, {who}" if ours else who + scaled,
            seconds_text(result["first"]),
            seconds_text(result["warm"]),
            f"{result['megabytes']:.0f}",
            (f"**{ratio:,.0f}×**" if ratio >= 10 else f"**{ratio:.1f}×**") if ours else "",
            f"{job.required}×" if ours and job.required else "",
        ]
        print("| " + " | ".join(cells) + " |", flush=True)
    return faults, {result.get("device") for result in results.values()} - {None}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", help=f"any of {', '.join(JOBS)}; all by default")
    parser.add_argument("--measure", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.measure:
        return print(json.dumps(measure(arguments.jobs[0], arguments.measure)))
    print("| Job | Contender | First call | Warm | Peak MB | Against the fastest peer | Required |")
    print("|---|---|--:|--:|--:|--:|--:|")
    faults, devices = [], set()
    for name in arguments.jobs or JOBS:
        found, used = report(name, OURS)
        faults, devices = faults + found, devices | used
    print(f"\n{os.cpu_count()} {platform.machine()} cores; JAX on {', '.join(devices)}; ", end="")
    print(f"Python {platform.python_version()}", *(f"{p} {version(p)}" for p in PACKAGES), sep=", ")
    print(*(f"FALLS SHORT: {fault}" for fault in faults), sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
