"""The modules of plain functions: tests, intervals, losses, distributions and planning."""

from itertools import product

import numpy as np

from bench.outputs.case import ALL, NUMPY, case, lib
from bench.outputs.data import ANIMALS, arrays, kinds, spread

SIDES = ("two-sided", "less", "greater")


def call(path, label, modes, /, *args, **options):
    module, name = path.split(".")
    function = getattr(getattr(lib, module), name)
    return case(f"{module}/{name}/{label}", modes, function, *args, **options)


def tests():
    for kind, n, side in product(("values", "tied"), (1, 2, 8, 60, 1500), SIDES):
        pair = arrays(kind, n, 2)
        for path, options in [
            ("significance.paired_t_test", {}),
            ("significance.t_test", {}),
            ("significance.t_test", {"equal_variance": True}),
            ("significance.corrected_t_test", {"folds": 2}),
            ("significance.corrected_t_test", {"test_fraction": 0.3}),
            ("significance.permutation_test", {"paired": True, "resamples": 300}),
            ("significance.permutation_test", {"paired": False, "resamples": 300}),
            ("exact.sign_test", {}),
            ("exact.mann_whitney", {}),
            *(("exact.wilcoxon", {"zeros": zeros}) for zeros in ("drop", "pratt", "split")),
        ]:
            label = "/".join([kind, f"n{n}", side, *(f"{k}_{v}" for k, v in options.items())])
            modes = ALL if (kind, n, side) == ("values", 8, "two-sided") else NUMPY
            yield from call(path, label, modes, *pair, alternative=side, **options)
    a, b = arrays("values", 8, 2)
    for name in ("paired_t_test", "permutation_test", "sign_test", "wilcoxon"):
        yield from call(f"significance.{name}", "differences", NUMPY, a - b)
        yield from call(f"significance.{name}", "zeros", NUMPY, a - a)
    for (label, metric), paired in product((("median", "median"), ("std", spread)), (True, False)):
        options = {"metric": metric, "paired": paired, "resamples": 200}
        yield from call(
            "significance.permutation_test", f"{label}/{paired}", NUMPY, a, b, **options
        )
    for n, side in product((8, 60, 1500), SIDES):
        label = f"n{n}/{side}"
        modes = ALL if (n, side) == (60, "less") else NUMPY
        options = {"alternative": side}
        for kind in ("scores", "tied_scores", "separated"):
            data = arrays(kind, n, 2)
            some = modes if kind == "scores" else NUMPY
            yield from call("significance.delong_test", f"{kind}/{label}", some, *data, **options)
        for method in ("exact", "mid-p", "chi2"):
            data = arrays("hits", n, 2)
            yield from call(
                "exact.mcnemar", f"{method}/{label}", 15, *data, method=method, **options
            )
        for k in (0, n // 3, n):
            yield from call("exact.binomial_test", f"{k}/{label}", NUMPY, k, n, 0.3, **options)
        table = np.array([[n // 2, 3], [n, 9]])
        yield from call("exact.fisher", label, NUMPY, table, **options)
        for name, data in {
            "table": (table,),
            "wide": (np.c_[table, [4, 7]],),
            "uniform": (table.ravel(),),
            "expected": (table[0], np.array([0.8, 0.2])),
        }.items():
            some = modes if name == "table" else NUMPY
            yield from call("significance.chi2_test", f"{name}/{label}", some, *data, **options)
    for n in (2, 8, 60):
        yield from call("significance.cochran_q_test", f"n{n}", 3, np.stack(kinds(n)["hits"][1], 1))
        scores = np.stack(kinds(n)["tied"][1], 1)
        for method, ties in product(("iman_davenport", "chi2"), (True, False)):
            options = {"method": method, "tie_correction": ties}
            yield from call(
                "significance.friedman_test", f"{method}/{ties}/n{n}", 9, scores, **options
            )
    for method in ("holm", "bonferroni", "benjamini_hochberg"):
        yield from call("significance.adjust", method, 3, arrays("unit", 8)[0] ** 4, method)


def intervals():
    for side, level in product(SIDES, (0.95, 0.999)):
        options = {"alternative": side, "level": level}
        label = f"{side}/{level}"
        modes = ALL if (side, level) == ("two-sided", 0.95) else NUMPY
        for name in ("wilson", "agresti_coull", "clopper_pearson", "jeffreys", "normal"):
            path = f"intervals.{name}"
            for k, n in ((0, 1), (0, 20), (2, 20), (20, 20), (900, 1500), (3, 10**9), (5, 4)):
                yield from call(path, f"{k}_of_{n}/{label}", NUMPY, k, n, **options)
            some = modes if name in ("wilson", "clopper_pearson") else NUMPY
            yield from call(path, f"vector/{label}", some, np.arange(6), 5, **options)
        yield from call("intervals.t", label, modes, np.array([0.3, 2]), 1.5, 12, **options)
        yield from call("intervals.hoeffding", label, NUMPY, 0.3, 50, bounds=(-1, 2), **options)
        yield from call("intervals.empirical_bernstein", label, NUMPY, 0.3, 0.02, 500, **options)
        for logit in (True, False):
            options = options | {"logit": logit}
            yield from call("intervals.delong", f"{logit}/{label}", NUMPY, 0.93, 0.04, **options)


def losses():
    costs = abs(np.subtract.outer(np.arange(4.0), np.arange(4.0))) + np.tri(4, k=-1)
    for name, kind, options in [
        *(
            (name, kind, {})
            for name in ("absolute", "squared", "huber")
            for kind in ("real", "outputs")
        ),
        ("huber", "single", {"delta": 0.3}),
        *(("zero_one", kind, {}) for kind in ("binary", "words", "classes")),
        ("zero_one", "tokens", {"ignore_index": -100}),
        ("hinge", "scores", {}),
        ("hinge", "logits", {}),
        ("cost", "classes", {"costs": costs}),
        ("cost", "words", {"costs": costs, "classes": list(ANIMALS)}),
    ]:
        yield from call(f"losses.{name}", kind, 6, *arrays(kind, 60), **options)
    for name, (kind, options) in product(
        ("log_loss", "brier"),
        {
            "chances": {"positive": 0},
            "shares": {},
            "logits": {"from_logits": True},
            "soft": {"layout": "one_hot"},
            "tag_chances": {"layout": "multilabel"},
            "token_logits": {"from_logits": True, "ignore_index": -100},
        }.items(),
    ):
        yield from call(f"losses.{name}", kind, 6, *arrays(kind, 60), **options)


def planning():
    spreads = [("disagreement", 0.08), ("disagreement", 0.5), ("std", 0.3)]
    for (key, value), side in product(spreads, SIDES):
        options = {key: value, "alternative": side}
        label = f"{key}_{value}/{side}"
        yield from call("planning.sample_size", label, NUMPY, 0.03, **options)
        for n in (30, 2000):
            yield from call("planning.power", f"{label}/n{n}", NUMPY, n, 0.03, **options)
            yield from call("planning.detectable_difference", f"{label}/n{n}", NUMPY, n, **options)
    for key, width in product(("rate", "std"), (0.02, 0.3)):
        yield from call("planning.size_for_width", f"{key}/{width}", NUMPY, width, **{key: 0.9})
    for name, p in product(("binomial_pmf", "binomial_cdf"), (0.0, 0.3, 1.0)):
        yield from call(f"distributions.{name}", f"vector/{p}", 6, np.arange(41), 40, p)
        yield from call(f"distributions.{name}", f"tail/{p}", NUMPY, 100, 1500, p)
    for name in ("mean", "std", "variance"):
        yield from call(f"distributions.{name}", "four", 3, np.arange(4), np.arange(1, 5) / 10)
    simulation = (np.var, lambda rng: rng.normal(size=5), 1.0)
    yield from call("distributions.simulate_estimator", "variance", NUMPY, *simulation, repeats=300)


def cases():
    for family in (tests, intervals, losses, planning):
        yield from family()
