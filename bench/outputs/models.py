"""Estimates, comparisons and resampling of fitted models' predictions."""

from itertools import product

import jax
import numpy as np

from bench.outputs.case import ALL, EAGER, JIT, NUMPY, case, lib, now
from bench.outputs.data import CORE, OTHER, arrays, designs, kinds

METHODS = ("normal", "t", "skew_t", "wilson", "modified_wilson", "agresti_coull", "jeffreys")
METHODS += ("clopper_pearson", "hoeffding", "empirical_bernstein", "delong", "tango")
METHODS += ("agresti_min", "percentile", "basic", "bca", "studentized")
TESTS = ("mcnemar_exact", "mcnemar_mid_p", "mcnemar_chi2", "permutation", "paired_t", "delong")
TESTS += ("sign", "wilcoxon")
UNPAIRED = (None, "welch_t", "student_t", "chi2", "fisher", "mann_whitney", "permutation")
INTERVALS = ("bca", "percentile", "basic", "normal")
FEW = {"resamples": 200}
UNDIRECTED = ("mean", "median", "function", "sums")


def bootstrapped(*args, intervals=INTERVALS, alternative="two-sided", **options):
    boot = now(lib).bootstrap(*args, **options)
    found = {name: boot.interval(name, alternative=alternative) for name in intervals}
    return {"bootstrap": boot} | found


def direction(name):
    return {"higher_is_better": False} if name.startswith(UNDIRECTED) else {}


def one_call(area, name, label, modes, n, **options):
    metric, kind = (CORE | OTHER)[name]
    if name.endswith("_each") and area in ("compare", "leaderboard"):
        modes = NUMPY  # refused, as it is not one number
    data = arrays(kind, n, 2 if area == "compare" else 1)
    if area == "leaderboard":
        data = (*kinds(n)[kind][0], dict(zip("abc", kinds(n)[kind][1], strict=True)))
        options = direction(name) | options
    if area != "jackknife":
        options = FEW | options
    function = bootstrapped if area == "bootstrap" else getattr(lib, area)
    return case(f"{area}/{name}/{label}", modes, function, metric, *data, **options)


def by_metric_and_design():
    areas = ("estimate", "compare", "leaderboard", "bootstrap", "jackknife")
    for (i, name), (j, design), area in product(enumerate(CORE), enumerate(designs(60)), areas):
        # Each metric meets JAX in the two main functions, under designs that take turns.
        modes = 45
        if area in ("estimate", "compare"):
            turn = (i + j + 4 * (area == "compare")) % 8
            modes = {0: JIT, 2: EAGER}.get(turn, NUMPY)
            if design == "plain" and (area == "estimate" or name in ("accuracy", "roc_auc")):
                modes = ALL
        yield from one_call(area, name, design, modes, 60, **designs(60)[design])
        if design in ("plain", "groups", "all"):
            yield from one_call(area, name, f"{design}/n1500", 90, 1500, **designs(1500)[design])
    for name, area in product(OTHER, areas):
        yield from one_call(area, name, "plain", 12 if area == "estimate" else 90, 60)
        if area in ("estimate", "compare"):
            for design in ("weights", "all"):
                yield from one_call(area, name, design, NUMPY, 60, **designs(60)[design])
            yield from one_call(area, name, "n8", NUMPY, 8)
        if area == "estimate":
            yield from one_call(area, name, "n1500", NUMPY, 1500)
    for name, area, n in product(CORE, areas, (1, 2, 8)):
        yield from one_call(area, name, f"n{n}", 110, n)
    for name, area in product(("mean", "accuracy", "roc_auc", "average_precision"), areas):
        n = 200_000 if name in ("mean", "accuracy") else 20_000
        modes = ALL if area == "bootstrap" and name in ("mean", "roc_auc") else NUMPY
        yield from one_call(area, name, f"n{n}", modes, n)
    for name, area in product(("mean", "f1", "roc_auc", "median"), areas[:4]):
        yield from one_call(area, name, "default_resamples", NUMPY, 60, resamples=10_000, rng=7)
    for name, (metric, kind) in (CORE | OTHER).items():
        yield from case(f"metrics/{name}", 50, called, metric, *arrays(kind, 60))


def called(metric, *data):
    return now(lib).metrics.get(metric)(*data)


def by_option():
    names = ("mean", "median", "accuracy", "f1", "macro_f1", "roc_auc", "r2", "mean_unit_bounds")
    for name, area, method in product(names, ("estimate", "compare"), METHODS):
        yield from one_call(area, name, f"method_{method}", 60, 60, method=method)
        if name in ("accuracy", "mean"):
            options = designs(60)["groups"] | {"method": method, "alternative": "less"}
            yield from one_call(area, name, f"method_{method}/groups", NUMPY, 60, **options)
    for name, test, design in product(names, TESTS, ("plain", "groups")):
        options = designs(60)[design]
        yield from one_call("compare", name, f"test_{test}/{design}", 40, 60, test=test, **options)
    for name, side, area in product(CORE, ("less", "greater"), ("estimate", "compare")):
        yield from one_call(area, name, side, 60, 60, alternative=side, level=0.9)
    for name in CORE:
        yield from one_call("compare", name, "margin", 15, 60, margin=0.1, **direction(name))
        yield from one_call("leaderboard", name, "t", NUMPY, 60, method="t", level=0.8)
        yield from one_call(
            "bootstrap", name, "studentized", 15, 60, intervals=["studentized"], resamples=60
        )
        yield from one_call("bootstrap", name, "less", NUMPY, 60, alternative="less", rng=3)
        yield from one_call("bootstrap", name, "independent", 15, 1500, independent=True)
        for scheme, design in product(("poisson", "bayesian"), ("plain", "all")):
            options = designs(60)[design] | {"scheme": scheme}
            yield from one_call("bootstrap", name, f"{scheme}/{design}", 25, 60, **options)
    yield from one_call("estimate", "f1", "named_backend", NUMPY, 60, backend="jax")
    yield from case("estimate/f1/vmap", ["jit"], mapped, *arrays("binary", 60))


def mapped(truth, labels):
    each = jax.vmap(lambda y, z: now(lib).estimate("f1", y, z))
    return each(truth.reshape(3, -1), labels.reshape(3, -1))


def over_runs():
    for (name, (metric, kind)), design in product(CORE.items(), ("plain", "all")):
        shared, own = kinds(60)[kind]
        a = np.stack([own[0], own[1], own[0]])
        b = np.stack([own[1], own[2], own[2]])
        options = FEW | designs(60)[design] | {"runs": True}
        for area, label, data, extra in [
            ("estimate", "runs", (a,), {}),
            ("compare", "runs", (a, b[:2]), {}),
            ("compare", "runs_paired", (a, b), {"runs": "paired"}),
            ("compare", "runs_baseline", (a, own[2]), {}),
            ("leaderboard", "runs", ({"a": a, "b": b, "c": own[2]},), direction(name)),
        ]:
            title = f"{area}/{name}/{label}/{design}"
            yield from case(
                title, 35, getattr(lib, area), metric, *shared, *data, **options | extra
            )


def independent():
    for name, (metric, kind) in CORE.items():
        a = arrays(kind, 60)
        variants = {f"test_{test}": {"test": test} for test in UNPAIRED}
        variants["less"] = {"alternative": "less", "margin": 0.1} | direction(name)
        variants |= {f"method_{method}": {"method": method} for method in ("t", "bca")}
        for key in ("mask", "weights", "groups", "strata"):
            variants[key] = {key: (designs(60)[key][key], designs(45)[key][key])}
        title = f"compare_independent/{name}"
        call = lib.compare_independent
        for label, options in variants.items():
            modes = ALL if name in ("mean", "accuracy") and label == "test_None" else 45
            yield from case(
                f"{title}/{label}", modes, call, metric, a, arrays(kind, 45), **FEW, **options
            )
        for n in (8, 1500):
            yield from case(f"{title}/n{n}", NUMPY, call, metric, a, arrays(kind, n), **FEW)
    for kind, n, test in product(("values", "tied"), (2, 8, 60), ("wilcoxon_holm", "nemenyi")):
        scores = dict(zip("abc", kinds(n)[kind][1], strict=True))
        options = {"test": test, "higher_is_better": n == 8}
        yield from case(f"rank_across/{kind}/{test}/n{n}", 8, lib.rank_across, scores, **options)


def cases():
    for family in (by_metric_and_design, by_option, over_runs, independent):
        yield from family()
