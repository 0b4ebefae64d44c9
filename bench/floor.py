"""How far the headline jobs are from the machine's limits, and how their cost grows.

    python -m bench.floor

The exit status is 1 if ten times the work takes over twelve times as long.
"""

import sys
import tracemalloc
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

import evalcore as ec
from bench import jobs
from bench.speed import seconds_text
from bench.survey.case import timed

MOST_GROWTH = 12


def warm(call):
    return timed(call, compiles=True).warm


def ceilings(backend):
    """Floating-point operations and bytes a second, and the bytes of a number."""
    size = 2048 if backend == "numpy" or jax.default_backend() == "cpu" else 8192
    square, long = np.random.default_rng(0).normal(size=(size, size)), np.ones(8 * size**2)
    if backend == "numpy":
        product, copy = np.matmul, partial(np.negative, out=np.empty_like(long))
    else:
        square, long = jnp.asarray(square), jnp.asarray(long)
        product = partial(jnp.matmul, precision="highest")
        copy = jax.jit(lambda x: jax.lax.fori_loop(0, 8, lambda _, x: 1.5 - x, x))
    passes = 1 if backend == "numpy" else 8
    rate = 2 * size**3 / warm(partial(product, square, square))
    return rate, 2 * passes * long.nbytes / warm(partial(copy, long)), long.itemsize


def bootstrap(backend, metric, data, resamples=jobs.RESAMPLES):
    run = partial(jobs.our_bootstrap, metric, resamples=resamples)
    return (
        partial(run, *data) if backend == "numpy" else partial(jax.jit(run), *jax.device_put(data))
    )


def search(backend, n, width, repeats=10):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(n, width))
    y = x[:, : width // 5].sum(axis=1) + 3 * rng.normal(size=n) > 0
    data = (x, y) if backend == "numpy" else jax.device_put((x, y))
    options = {"metric": "accuracy", "splits": ec.splits.KFold(10, repeats=repeats)}
    grid = {"l2": np.logspace(-4, 4, 10)}
    return lambda: ec.select(ec.learners.Logistic(), grid, *data, **options).mean_scores


def print_floors(backends, n=10**6, shape=(20_000, 50)):
    print("| Backend | Job | Warm | Floor | Set by | Over the floor |\n|---|---|--:|--:|---|--:|")
    for backend in backends:
        rate, bandwidth, item = ceilings(backend)
        mean, fits = warm(bootstrap(backend, "mean", jobs.losses(n))), warm(search(backend, *shape))
        product, moving = f"{rate / 1e9:,.0f} GFLOP/s", f"{bandwidth / 1e9:,.0f} GB/s"
        rows = [
            (f"Mean, n = {n:,}", mean, 2 * n * jobs.RESAMPLES / rate, f"one product, {product}"),
            ("", mean, n * item / bandwidth, f"one read, {moving}"),
            (
                "1000 logistic fits, {:,}×{}".format(*shape),
                fits,
                8000 * np.prod(shape) / rate,
                "two gradients a fit",
            ),
        ]
        for job, seconds, floor, cause in rows:
            cells = backend, job, seconds_text(seconds), seconds_text(floor), cause
            print("|", " | ".join(cells), f"| {seconds / floor:,.3g}× |", flush=True)


def peak_megabytes(call):
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def main():
    print_floors(("numpy", "jax"))
    growing = {
        "Mean, rows from 10^5": lambda on, k: bootstrap(on, "mean", jobs.losses(k * 10**5)),
        "Mean, rows from 10^6": lambda on, k: bootstrap(on, "mean", jobs.losses(k * 10**6)),
        "Mean, resamples from 10^4": lambda on, k: bootstrap(
            on, "mean", jobs.losses(10**5), k * 10**4
        ),
        "AUC, rows from 10^4": lambda on, k: bootstrap(on, "roc_auc", jobs.scored(k * 10**4)),
        "AUC, resamples from 10^4": lambda on, k: bootstrap(
            on, "roc_auc", jobs.scored(10**4), k * 10**4
        ),
        "Logistic, rows from 2000": lambda on, k: search(on, k * 2000, 30),
        "Logistic, folds from 10": lambda on, k: search(on, 5000, 30, k),
    }
    print("\n| Ten times the | Time, NumPy | Time, JAX | Peak MB, NumPy |\n|---|--:|--:|--:|")
    growths = []
    for title, job in growing.items():
        growths += [warm(job(on, 10)) / warm(job(on, 1)) for on in ("numpy", "jax")]
        peaks = " to ".join(f"{peak_megabytes(job('numpy', k)):.0f}" for k in (1, 10))
        print(f"| {title} | {growths[-2]:.1f}× | {growths[-1]:.1f}× | {peaks} |", flush=True)
    return 1 if max(growths) > MOST_GROWTH else 0


if __name__ == "__main__":
    sys.exit(main())
