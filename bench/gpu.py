"""Time evalcore on a GPU, beside its NumPy backend and plain JAX and PyTorch bootstraps.

    python -m bench.gpu [SCALE]

The targets are for one H100, warm, with the data on the card. SCALE shrinks the rows, so that the
script can be tried on a CPU; the targets are then not judged. The exit status is 1 for a miss.
It needs only evalcore's own dependencies, and times PyTorch if that is installed.
"""

import os
import sys
from functools import partial
from importlib.util import find_spec

import numpy as np

from bench import floor, jobs
from bench.speed import seconds_text
from bench.survey.case import timed

TIMES_THE_BEST_PEER = 10


def torch_bootstrap(x):
    import torch

    values = torch.as_tensor(
        x, dtype=torch.float32, device="cuda" if torch.cuda.is_available() else "cpu"
    )
    batch = max(1, (2**28 if values.is_cuda else 2**22) // len(x))

    def call(resamples):
        sizes = np.diff([*range(0, resamples, batch), resamples])
        means = [
            values[torch.randint(len(x), (size, len(x)), device=values.device)].mean(1)
            for size in sizes
        ]
        return np.quantile(torch.cat(means).cpu().numpy(), [0.025, 0.975])

    return call


def bootstraps(metric, data):
    import jax

    run = partial(jobs.our_bootstrap, metric, resamples=jobs.RESAMPLES)
    on_card = jax.device_put(data)
    calls = {
        "JAX, jitted": partial(jax.jit(run), *on_card),
        "JAX": partial(run, *on_card),
        "NumPy": partial(run, *data),
    }
    if metric == "mean":
        calls["plain JAX"] = partial(jobs.vmap_bootstrap(lambda x: x.mean(), *data), jobs.RESAMPLES)
        if find_spec("torch"):
            calls["plain PyTorch"] = partial(torch_bootstrap(*data), jobs.RESAMPLES)
    return calls


def shape_of(n):
    """100 features at full size. Few rows get fewer, or their classes would be separable."""
    return n, max(n // 1000, 5)


def logistic_fits(n):
    return {"JAX": floor.search("jax", *shape_of(n)), "NumPy": floor.search("numpy", *shape_of(n))}


def of_mean(n):
    return bootstraps("mean", jobs.losses(n))


JOBS = [
    ("Mean", 10**6, 0.002, of_mean),
    ("Mean", 10**7, 0.05, of_mean),
    ("ROC AUC", 10**6, 0.3, lambda n: bootstraps("roc_auc", jobs.scored(n))),
    ("1000 logistic fits", 10**5, 0.1, logistic_fits),
]
"""Each job's title, rows, target in seconds, and calls. The eager call has to meet the target."""


def shortfalls(warm, target):
    ours = {name: seconds for name, seconds in warm.items() if name.startswith("JAX")}
    rival = min((x for name, x in warm.items() if name.startswith("plain")), default=np.inf)
    for name, seconds in ours.items():
        if seconds > target:
            yield f"{name} takes {seconds_text(seconds)}"
        if rival < TIMES_THE_BEST_PEER * seconds:
            yield f"{name} is {rival / seconds:.1f}× as quick as the best peer"


def main(scale=1.0):
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # PyTorch needs room too
    import jax
    from evalcore_jax import JaxBackend

    if jax.default_backend() == "cpu":
        if scale == 1:
            sys.exit("JAX has no GPU here. To try the script on a CPU, pass a scale such as 0.003.")
        JaxBackend.on_host = lambda self, x: False  # so that eager calls go as on a card
    print("| Job | Contender | First call | Warm | Target |\n|---|---|--:|--:|--:|")
    faults = []
    for job, rows, target, calls_for in JOBS:
        n = int(rows * scale)
        title = f"{job}, n = {n:,}"
        warm = {}
        for name, call in calls_for(n).items():
            first, warm[name], _ = timed(call, compiles=name != "NumPy")
            goal = seconds_text(target) if name.startswith("JAX") else ""
            cells = title, name, seconds_text(first), seconds_text(warm[name]), goal
            print("|", " | ".join(cells), "|", flush=True)
        faults += [f"FALLS SHORT: {title}: {x}" for x in shortfalls(warm, target) if scale == 1]
    print()
    floor.print_floors(["jax"], int(10**6 * scale), shape_of(int(10**5 * scale)))
    print(f"\nJAX {jax.__version__} on {jax.devices()[0].device_kind}", *faults, sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(*map(float, sys.argv[1:])))
