"""The timed jobs: their data, each contender's call, and the ratio that is required."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

RESAMPLES = 10_000

Call = Callable[[int], Any]
"""From a number of resamples to an answer: an interval's ends, or a p-value."""


@dataclass(frozen=True)
class Peer:
    prepare: Callable[..., Call]
    cost: float
    """Rough seconds for each row and resample, to choose how many resamples to time."""


@dataclass(frozen=True)
class Job:
    title: str
    n: int
    data: Callable[[int], tuple[np.ndarray, ...]]
    ours: Callable[..., Any]
    peers: dict[str, Peer] = field(default_factory=dict)
    required: float | None = None
    most_megabytes: float | None = None


def losses(n):
    return (np.random.default_rng(1).exponential(size=n),)


def scored(n):
    rng = np.random.default_rng(2)
    truth = rng.random(n) < 0.4
    return truth, rng.normal(size=n) + 1.2 * truth


def labelled(n):
    truth, scores = scored(n)
    return truth, scores > 0.6


def paired_losses(n):
    rng = np.random.default_rng(3)
    a = rng.exponential(size=n)
    return a, a + rng.normal(0.5 / n**0.5, 0.5, size=n)


def our_bootstrap(metric, *data, resamples):
    import evalcore as ec

    interval = ec.bootstrap(metric, *data, resamples=resamples).interval("bca")
    return interval.low, interval.high


def our_permutation(a, b, resamples):
    import evalcore as ec

    return (ec.significance.permutation_test(a, b, paired=True, resamples=resamples).p_value,)


def our_comparison(a, b, resamples):
    import evalcore as ec

    return (ec.compare("mean", a, b, resamples=resamples).p_value,)


def foostrap_of(x, **options):
    from foostrap import foostrap

    return lambda resamples: foostrap(x, boot_samples=resamples, random_state=0, **options).ci


def scipy_bootstrap(statistic, *data):
    """With percentile ends, which spares SciPy its quadratic jackknife."""
    from scipy import stats

    batch = max(1, 2**22 // len(data[0]))
    options = {"paired": len(data) > 1, "method": "percentile", "batch": batch, "rng": 0}
    return lambda resamples: (
        stats.bootstrap(data, statistic, n_resamples=resamples, **options).confidence_interval
    )


def f1_of(truth, prediction, axis=-1):
    return 2 * (truth & prediction).sum(axis) / (truth.sum(axis) + prediction.sum(axis))


def scipy_auc(truth, scores):
    from sklearn.metrics import roc_auc_score

    return scipy_bootstrap(roc_auc_score, truth, scores)


def rapidstats_bootstrap(read, sampling, truth, prediction):
    from rapidstats import Bootstrap

    def call(resamples):
        engine = Bootstrap(iterations=resamples, sampling_method=sampling, seed=0)
        low, _, high = read(engine, truth, prediction)
        return low, high

    return call


def rapidstats_peers(read):
    cost = 6e-8  # 500 resamples: rapidstats 0.4.2 has crashed at 2000
    return {
        f"rapidstats, {sampling}": Peer(partial(rapidstats_bootstrap, read, sampling), cost)
        for sampling in ("multinomial", "poisson")
    }


def vmap_bootstrap(statistic, *data):
    """What a JAX user would write: draw indices, gather and reduce, in batches."""
    import jax
    import jax.numpy as jnp

    n, arrays = len(data[0]), [jnp.asarray(x) for x in data]
    room = 2**22 if jax.default_backend() == "cpu" else 2**29

    @partial(jax.jit, static_argnums=0)
    def ends(resamples, arrays):
        def one(key):
            rows = jax.random.randint(key, (n,), 0, n)
            return statistic(*(x[rows] for x in arrays))

        keys = jax.random.split(jax.random.key(0), resamples)
        values = jax.lax.map(one, keys, batch_size=max(1, room // n))
        return jnp.quantile(values, jnp.array([0.025, 0.975]))

    return lambda resamples: ends(resamples, arrays)


def scipy_permutation(a, b):
    """On the differences, in large batches, which is SciPy's quickest way to this test."""
    from scipy import stats

    options = {"permutation_type": "samples", "batch": max(1, 2**25 // len(a)), "rng": 0}
    return lambda resamples: (
        stats.permutation_test((a - b,), np.mean, n_resamples=resamples, **options).pvalue,
    )


def mean_job(power, required=None, **options):
    peers = {
        "foostrap": Peer(foostrap_of, 3e-9),
        "SciPy": Peer(partial(scipy_bootstrap, np.mean), 1e-8),
        "jax.vmap": Peer(partial(vmap_bootstrap, lambda x: x.mean()), 2e-8),
    }
    ours = partial(our_bootstrap, "mean")
    return Job(f"Mean, BCa, n = 10^{power}", 10**power, losses, ours, peers, required, **options)


PERMUTATION_PEERS = {"SciPy": Peer(scipy_permutation, 3e-8)}

JOBS = {
    "mean3": mean_job(3, 2),
    "mean4": mean_job(4, 5),
    "mean5": mean_job(5, 15),
    "mean6": mean_job(6, 50),
    "mean7": mean_job(7, most_megabytes=1500),
    "f1": Job(
        "F1, BCa, n = 10^5",
        10**5,
        labelled,
        partial(our_bootstrap, "f1"),
        {
            **rapidstats_peers(lambda engine, *data: engine.confusion_matrix(*data).fbeta),
            "SciPy": Peer(partial(scipy_bootstrap, f1_of), 1e-8),
            "jax.vmap": Peer(partial(vmap_bootstrap, f1_of), 2e-8),
        },
        required=100,
    ),
    "auc": Job(
        "ROC AUC, BCa, n = 10^5",
        10**5,
        scored,
        partial(our_bootstrap, "roc_auc"),
        {
            **rapidstats_peers(lambda engine, *data: engine.roc_auc(*data)),
            "SciPy": Peer(scipy_auc, 3e-7),
        },
        required=30,
    ),
    "precision": Job(
        "Average precision, BCa, n = 10^5",
        10**5,
        scored,
        partial(our_bootstrap, "average_precision"),
        rapidstats_peers(lambda engine, *data: engine.average_precision(*data)),
        required=30,
    ),
    "median": Job(
        "Median, BCa, n = 10^5",
        10**5,
        losses,
        partial(our_bootstrap, "median"),
        {
            # Its BCa divides by zero for a median.
            "foostrap": Peer(
                partial(foostrap_of, statistic="quantile", ci_method="percentile"), 2e-8
            ),
            "SciPy": Peer(partial(scipy_bootstrap, np.median), 2e-8),
        },
    ),
    "permutation": Job(
        "Paired permutation test, n = 10^5",
        10**5,
        paired_losses,
        our_permutation,
        PERMUTATION_PEERS,
        required=20_000,
    ),
    "compare": Job(
        "The same within `compare`", 10**5, paired_losses, our_comparison, PERMUTATION_PEERS, 20_000
    ),
}
