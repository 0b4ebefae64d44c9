"""Streams, with the leaves of their states, which are the checkpoint format."""

from importlib import import_module

import jax
import numpy as np

from bench.outputs.case import ALL, NUMPY, case, lib, now
from bench.outputs.data import CORE, OTHER, M, arrays, designs

KEPT_ROWS = ("roc_auc", "average_precision", "median")


def backend_of(data):
    return "jax" if isinstance(data[0], jax.Array) else "numpy"


def leaves(state):
    import_module("evalcore_jax")  # makes a NumPy state a pytree
    return jax.tree.leaves(state)


def fed(metric, data, mask=None, merged=False, **options):
    stream = now(lib).stream
    states = [stream.init(metric, backend=backend_of(data), **options) for _ in range(1 + merged)]
    half = len(data[0]) // 2
    for index, rows in ((0, slice(half)), (-1, slice(half, None))):
        batch = [x[rows] for x in data]
        present = None if mask is None else mask[rows]
        states[index] = stream.update(states[index], *batch, mask=present)
    return stream.merge(*states) if merged else states[0]


def estimated(metric, *data, **options):
    state = fed(metric, data, **options)
    return {"result": now(lib).stream.estimate(state, resamples=200), "leaves": leaves(state)}


def compared(metric, *data, judging=None, **options):
    a, b = (fed(metric, (*data[:-2], model), **options) for model in data[-2:])
    return now(lib).stream.compare(a, b, resamples=200, **(judging or {}))


def anytime(metric, *data, paired, mask):
    stream = now(lib).stream
    state = stream.anytime(metric, paired=paired, backend=backend_of(data))
    looks = []
    for rows in (slice(750), slice(750, None)):
        state = stream.update(state, *(x[rows] for x in data), mask=mask[rows])
        looks.append(stream.estimate(state))
    return {"looks": looks, "leaves": leaves(state)}


def cases():
    for name, (metric, kind) in (CORE | OTHER).items():
        options = {"capacity": 1600} if name.startswith(KEPT_ROWS) else {}
        if kind == "outputs" and "layout" in name:
            options["columns"] = 3
        data = arrays(kind, 60)
        yield from case(f"stream/{name}/plain", NUMPY, estimated, metric, *data, **options)
        if name not in CORE:
            continue
        mask = designs(1500)["mask"]
        data = arrays(kind, 1500)
        modes = ALL if name in ("mean", "macro_f1", "roc_auc") else NUMPY
        title = f"stream/{name}"
        yield from case(f"{title}/mask", modes, estimated, metric, *data, **mask, **options)
        yield from case(f"{title}/merge", 10, estimated, metric, *data, merged=True, **options)
        pair = arrays(kind, 1500, 2)
        modes = ALL if name == "accuracy" else 15
        yield from case(f"{title}/compare", modes, compared, metric, *pair, **mask, **options)
        options["judging"] = {"margin": 0.1, "alternative": "greater", "higher_is_better": True}
        yield from case(f"{title}/margin", NUMPY, compared, metric, *arrays(kind, 60, 2), **options)
    for name, kind in (("f1", "tags"), ("roc_auc", "tag_chances")):
        for average in ("micro", "macro", None):
            metric = getattr(M, name)(average=average, layout="multilabel", classes=(0, 1, 2))
            options = {"capacity": 64} if name in KEPT_ROWS else {}
            title = f"stream/{name}/multilabel_{average}"
            yield from case(title, NUMPY, estimated, metric, *arrays(kind, 60), **options)
    for name in ("roc_auc", "average_precision"):
        metric = getattr(M, name)(classes=(0, 1, 2, 3))
        data = arrays("shares", 60)
        yield from case(f"stream/{name}/multiclass", NUMPY, estimated, metric, *data, capacity=64)
    data = arrays("chances", 60)
    several = {"loss": "log_loss", "f1": M.f1(threshold=0.5), "auc": "roc_auc"}
    yield from case("stream/several/dict", NUMPY, estimated, several, *data, capacity=64)
    yield from case("stream/several/list", ALL, estimated, ["log_loss", "brier"], *data)
    yield from case("stream/roc_auc/overflow", ALL, estimated, "roc_auc", *data, capacity=40)
    yield from case("stream/roc_auc/no_capacity", NUMPY, estimated, "roc_auc", *data)
    yield from case("stream/mean/nan", ALL, estimated, "mean", np.array([1, 2, np.nan, 4]))
    yield from case(
        "stream/mean/empty", NUMPY, estimated, "mean", np.ones(4), mask=np.zeros(4, bool)
    )
    for name, kind in (("accuracy", "binary"), ("brier", "chances"), ("mse", "real")):
        for paired in (False, True):
            data = arrays(kind, 1500, 1 + paired)
            modes = ALL if (name == "accuracy") == paired and name != "mse" else NUMPY
            options = designs(1500)["mask"] | {"paired": paired}
            yield from case(
                f"stream/{name}/anytime_{paired}", modes, anytime, name, *data, **options
            )
