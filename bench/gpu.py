"""Time evalcore on a GPU, beside its NumPy backend and plain JAX and PyTorch bootstraps.

    python -m bench.gpu [SCALE]

The targets are for one H100, warm, with the data on the card. SCALE shrinks the rows, so that the
script can be tried on a CPU; the targets are then not judged. The exit status is 1 for a miss.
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


def logistic_fits(n):
    return {"JAX": floor.search("jax", n, 100), "NumPy": floor.search("numpy", n, 100)}


def main(scale=1.0):
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # PyTorch needs room too
    import jax

    if jax.default_backend() == "cpu" and scale == 1:
        sys.exit("JAX has no GPU here. To try the script on a CPU, pass a scale such as 0.003.")
    targets = [
        ("Mean", 10**6, 0.005, lambda n: bootstraps("mean", jobs.losses(n))),
        ("Mean", 10**7, 0.05, lambda n: bootstraps("mean", jobs.losses(n))),
        ("ROC AUC", 10**6, 0.3, lambda n: bootstraps("roc_auc", jobs.scored(n))),
        ("1000 logistic fits, 100 features", 10**5, 0.5, logistic_fits),
    ]
    print("| Job | Contender | First call | Warm | Target |\n|---|---|--:|--:|--:|")
    faults = []
    for title, n, target, calls_for in targets:
        title, warm = f"{title}, n = {int(n * scale):,}", {}
        for name, call in calls_for(int(n * scale)).items():
            first, warm[name], _ = timed(call, compiles=name != "NumPy")
            print(
                "|",
                " | ".join([title, name, *map(seconds_text, (first, warm[name], target))]),
                "|",
                flush=True,
            )
        ours = min(seconds for name, seconds in warm.items() if name.startswith("JAX"))
        rival = min(
            (seconds for name, seconds in warm.items() if name.startswith("plain")), default=np.inf
        )
        faults += [f"{title}: {seconds_text(ours)}"] * (ours > target)
        faults += [f"{title}: {rival / ours:.1f}× the best peer"] * (
            rival < TIMES_THE_BEST_PEER * ours
        )
    print()
    floor.print_floors(["jax"], int(10**6 * scale), (int(10**5 * scale), 100))
    faults = faults if scale == 1 else []
    print(
        f"\nJAX {jax.__version__} on {jax.devices()[0].device_kind}",
        *(f"FALLS SHORT: {x}" for x in faults),
        sep="\n",
    )
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(*map(float, sys.argv[1:])))
