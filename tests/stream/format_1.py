"""The streams in `data/format_1.zip`. With evalcore 0.2.0 installed, this script writes that file.

For each case and backend it holds a checkpoint of the first `STORED` rows, and what 0.2.0 read off.
"""

import io
import json
import sys
from importlib import import_module
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import equinox as eqx
import numpy as np

import evalcore as ec
from evalcore import metrics as m

ARCHIVE = Path(__file__).parent / "data" / "format_1.zip"
ROWS, STORED = 24, 16

INDEX = np.arange(ROWS)
NOISE = (INDEX * 37 % 101) / 101
BINARY = INDEX % 2
CHANCE = 0.05 + 0.3 * BINARY + 0.6 * NOISE
CLASS = INDEX % 3
SHARES = 0.2 * np.eye(3)[CLASS] + np.stack([NOISE, 1 - NOISE, NOISE * 0 + 1], axis=1) * 0.4
TOKENS = NOISE[:, None] + np.arange(3) / 4


def init(metric, **options):
    return lambda backend: ec.stream.init(metric, backend=backend, **options)


def anytime(metric, **options):
    return lambda backend: ec.stream.anytime(metric, backend=backend, **options)


CASES = {
    "proportion": (init(m.accuracy(threshold=0.5)), BINARY, CHANCE),
    "rate": (init(m.f1(threshold=0.5)), BINARY, CHANCE),
    "list": (init(["mse", "r2"]), 100 + BINARY + NOISE, 100 + 2 * CHANCE),
    "dict": (init({"z": "log_loss", "a": "roc_auc", "m": "ece"}, capacity=ROWS), BINARY, CHANCE),
    "tokens": (init("perplexity"), TOKENS),
    "confusion": (init(m.macro_f1(classes=3)), CLASS, SHARES.argmax(axis=1)),
    "mcc": (init("mcc"), BINARY, 1 * (CHANCE > 0.5)),
    "sums": (init(m.from_sums(lambda s: s[0] / s[1]), columns=2), NOISE, 1.0 + CLASS),
    "median": (init("median", capacity=ROWS), NOISE),
    "classes": (init(m.average_precision(classes=3), capacity=ROWS), CLASS, SHARES),
    "anytime": (anytime("brier"), BINARY, CHANCE),
    "paired": (anytime("brier", paired=True, level=0.9), BINARY, CHANCE, NOISE),
}


def fed(state, data, start=0, stop=STORED):
    for at in range(start, stop, 8):
        state = ec.stream.update(state, *(x[at : at + 8] for x in data))
    return state


def numbers(state):
    found = ec.stream.estimate(state)
    found = found if isinstance(found, dict) else {"": found}
    return [float(x) for each in found.values() for x in (each.value, each.std_error, each.n)]


def serialised(tree):
    file = io.BytesIO()
    eqx.tree_serialise_leaves(file, tree)
    return file.getvalue()


def main():
    jax = import_module("jax")
    import_module("evalcore_jax")
    readings = {}
    with ZipFile(sys.argv[1], "w", ZIP_DEFLATED, compresslevel=9) as archive:
        for name, (start, *data) in CASES.items():
            for backend in ("numpy", "jax"):
                state = fed(start(backend), data)
                archive.writestr(f"{name}_{backend}.eqx", serialised(state))
                readings[f"{name}_{backend}"] = numbers(state)
        empty = ec.stream.init("mean")
        spoiled = jax.jit(ec.stream.update)(empty, np.array([1.0, np.nan]))
        stacked = jax.vmap(lambda x: ec.stream.update(empty, x))(TOKENS.T)
        beside = (np.arange(3), {"spoiled": spoiled, "empty": empty, "stacked": stacked})
        archive.writestr("beside_a_model.eqx", serialised(beside))
        archive.writestr("readings.json", json.dumps(readings))


if __name__ == "__main__":
    main()
