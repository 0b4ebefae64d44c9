"""The survey's cases for metrics, losses, and the questions about predictions."""

from functools import partial

import numpy as np
from scipy import special, stats
from sklearn import metrics as sk

import evalcore as ec
from bench.survey import inputs as data
from bench.survey import peers
from bench.survey.case import SIZES, Case
from bench.survey.inputs import first, weighted, with_ids

LABELS, CHANCES, REAL = (first(2, x) for x in (data.labels, data.chances, data.regression))
TEN, MANY, TEXT, COLUMNS, RARE, TIED = (
    first(2, x)
    for x in (data.ten_classes, data.many_classes, data.text, data.columns, data.rare, data.tied)
)
HOST = {"interfaces": ("NumPy",)}
SMALLER = {"sizes": SIZES[:3]}
PER_DRAW = {"resamples": True, "per_draw": True}
BIASED = {"tolerance": None}
"""With rare classes, a percentile interval misses the value itself."""
m = ec.metrics


def metric_values():
    def case(title, inputs, metric, peer, name="scikit-learn", **options):
        return Case(f"metric: {title}", inputs, metric, name, peer, **options)

    yield case("accuracy", TEN, m.accuracy(), sk.accuracy_score)
    yield case("accuracy, pandas text", COLUMNS, m.accuracy(), sk.accuracy_score, **HOST)
    yield case("error_rate", LABELS, m.error_rate(), sk.zero_one_loss)
    yield case(
        "balanced_accuracy", TEN, m.balanced_accuracy(classes=10), sk.balanced_accuracy_score
    )
    yield case("precision", LABELS, m.precision(), sk.precision_score)
    yield case("recall", LABELS, m.recall(), sk.recall_score)
    yield case("specificity", LABELS, m.specificity(), partial(sk.recall_score, pos_label=0))
    yield case("npv", LABELS, m.npv(), partial(sk.precision_score, pos_label=0))
    yield case(
        "f1, weights",
        weighted(LABELS),
        lambda y, p, w: m.f1()(y, p, weights=w),
        lambda y, p, w: sk.f1_score(y, p, sample_weight=w),
    )
    yield case("macro_f1, 1000 classes", MANY, m.macro_f1(classes=1000), peers.macro_f1)
    yield case("macro_f1, text", TEXT, m.macro_f1(), peers.macro_f1, **HOST, **SMALLER)
    yield case("macro_f1, pandas text", COLUMNS, m.macro_f1(), peers.macro_f1, **HOST, **SMALLER)
    yield case("mcc", TEN, m.mcc(classes=10), sk.matthews_corrcoef)
    yield case("kappa", TEN, m.kappa(classes=10), sk.cohen_kappa_score)
    top_two = partial(sk.top_k_accuracy_score, k=2)
    yield case("top_k_accuracy", data.class_chances, m.top_k_accuracy(2), top_two, **SMALLER)
    yield case("log_loss, 10 classes", data.class_chances, m.log_loss(), sk.log_loss, **SMALLER)
    yield case("brier", CHANCES, m.brier(), sk.brier_score_loss)
    yield case("ece", CHANCES, m.ece(), peers.ece)
    yield case("mse", REAL, m.mse(), sk.mean_squared_error)
    yield case("rmse", REAL, m.rmse(), sk.root_mean_squared_error)
    yield case("mae", REAL, m.mae(), sk.mean_absolute_error)
    yield case("r2", REAL, m.r2(), sk.r2_score)
    yield case("roc_auc", CHANCES, m.roc_auc(), sk.roc_auc_score)
    yield case("roc_auc, heavy ties", TIED, m.roc_auc(), sk.roc_auc_score, **SMALLER)
    precision = sk.average_precision_score
    yield case("average_precision, 1% positive", RARE, m.average_precision(), precision)
    yield case(
        "pass_at_k", lambda n: data.counts(n)[::-1], m.pass_at_k(2), peers.pass_at_2, "SciPy"
    )


def losses():
    def case(name, inputs, peer_name, peer):
        return Case(f"losses.{name}", inputs, getattr(ec.losses, name), peer_name, peer)

    costs = 1 - np.eye(10)
    yield case("zero_one", TEN, "scikit-learn", sk.zero_one_loss)
    yield case("squared", REAL, "scikit-learn", sk.mean_squared_error)
    yield case("absolute", REAL, "scikit-learn", sk.mean_absolute_error)
    yield case("huber", REAL, "SciPy", lambda y, p: special.huber(1.0, p - y))
    yield case("hinge", CHANCES, "scikit-learn", sk.hinge_loss)
    yield case("log_loss", CHANCES, "scikit-learn", sk.log_loss)
    yield case("brier", CHANCES, "scikit-learn", sk.brier_score_loss)
    yield Case(
        "losses.cost",
        TEN,
        partial(ec.losses.cost, costs=costs),
        "scikit-learn",
        lambda y, p: np.sum(sk.confusion_matrix(y, p, normalize="all") * costs),
    )


def estimates():
    def case(title, inputs, metric, name, peer, **options):
        return Case(
            f"estimate: {title}", inputs, partial(ec.estimate, metric), name, peer, **options
        )

    def resampled(title, inputs, metric, statistic, **options):
        return case(
            title,
            inputs,
            metric,
            "SciPy bootstrap",
            peers.bootstrap(statistic),
            resamples=True,
            **options,
        )

    yield case("accuracy", TEN, "accuracy", "statsmodels", lambda y, p: peers.wilson(y == p))
    yield case("mean", data.values, "mean", "statsmodels", peers.t_interval)
    yield case(
        "perplexity",
        data.values,
        "perplexity",
        "statsmodels",
        lambda x: tuple(np.exp(peers.t_interval(x))),
    )
    yield case(
        "median",
        data.values,
        "median",
        "SciPy",
        lambda x: tuple(stats.quantile_test(x).confidence_interval()),
    )
    yield Case(
        "estimate: mean, weights",
        weighted(data.values),
        lambda x, w: ec.estimate("mean", x, weights=w),
        "statsmodels",
        peers.weighted,
    )
    yield Case(
        "estimate: mean, up to 10^5 groups",
        with_ids(data.values, 10),
        lambda x, ids: ec.estimate("mean", x, groups=ids),
        "statsmodels",
        peers.clustered,
    )
    yield resampled("f1", LABELS, "f1", peers.f1)
    yield resampled(
        "macro_f1, 1000 classes", MANY, m.macro_f1(classes=1000), peers.macro_f1, **BIASED
    )
    yield resampled("r2", REAL, "r2", sk.r2_score)
    yield resampled("ece", CHANCES, "ece", peers.ece)
    yield resampled("roc_auc, 1% positive", RARE, "roc_auc", peers.auc)
    yield resampled("average_precision", CHANCES, "average_precision", sk.average_precision_score)


def bootstraps():
    def case(title, inputs, metric, peer, method="bca", name="SciPy", options=None, **more):
        def ours(*arrays, resamples=10_000):
            given = (options or {}).copy()
            if "strata" in given:
                *arrays, given["strata"] = arrays
            return ec.bootstrap(metric, *arrays, resamples=resamples, **given).interval(method)

        return Case(f"bootstrap: {title}", inputs, ours, name, peer, **{"resamples": True} | more)

    mean, x = peers.bootstrap(np.mean), data.values
    yield case("mean, BCa, prime n", data.prime(x), "mean", mean)
    yield case("mean, percentile", x, "mean", mean, "percentile", **SMALLER)
    yield case("mean, basic", x, "mean", peers.bootstrap(np.mean, "basic"), "basic", **SMALLER)
    yield case("mean, normal", x, "mean", mean, "normal", **SMALLER)
    yield case("mean, studentized", x, "mean", mean, "studentized", **SMALLER)
    yield case("mean, independent", x, "mean", mean, options={"independent": True}, **PER_DRAW)
    poisson = peers.reweighted(lambda random, shape: random.poisson(1.0, shape))
    yield case(
        "mean, Poisson", x, "mean", poisson, "bca", "NumPy", {"scheme": "poisson"}, **PER_DRAW
    )
    dirichlet = peers.reweighted(lambda random, shape: random.standard_exponential(shape))
    yield case("mean, Bayesian", x, "mean", dirichlet, "bca", "NumPy", {"scheme": "bayesian"})
    yield case(
        "mean, strata of 50 rows",
        with_ids(x, 50),
        "mean",
        peers.stratified,
        options={"strata": None},
        **PER_DRAW,
        **SMALLER,
    )
    yield case("median", x, "median", peers.bootstrap(np.median))
    yield case(
        "a plain function",
        x,
        lambda x: x.std(),
        peers.bootstrap(lambda x: x.std()),
        **PER_DRAW,
        **SMALLER,
    )
    yield case(
        "from_sums",
        lambda n: tuple(map(np.abs, data.two_values(n))),
        m.from_sums(lambda sums: sums[0] / sums[1]),
        peers.bootstrap(lambda a, b, axis: a.sum(axis) / b.sum(axis)),
        **SMALLER,
    )
    macro = m.macro_f1(classes=1000), peers.bootstrap(peers.macro_f1)
    yield case("macro_f1, 1000 classes", MANY, *macro, **BIASED, **PER_DRAW, **SMALLER)
    yield case(
        "roc_auc, heavy ties", TIED, "roc_auc", peers.bootstrap(peers.auc), **PER_DRAW, **SMALLER
    )
    precision = peers.bootstrap(sk.average_precision_score)
    yield case("average_precision", CHANCES, "average_precision", precision, **PER_DRAW, **SMALLER)


def changing_sizes():
    """Each call meets sizes that no call had before, as a loop over data sets would."""
    for metric, inputs, statistic in (("mean", data.values, np.mean), ("f1", LABELS, peers.f1)):
        unused = iter(range(1, 10**6))

        def shortened(arrays, unused=unused):
            drop = next(unused) % (len(arrays[0]) // 2)
            return [np.asarray(x)[drop:] for x in arrays]

        def ours(*arrays, metric=metric):
            return ec.bootstrap(metric, *shortened(arrays), backend="jax").interval()

        options = {"resamples": True, "interfaces": ("JAX",), "sizes": SIZES[1:3]}
        title = f"bootstrap: {metric}, another n each call"
        yield Case(title, inputs, ours, "SciPy", peers.bootstrap(statistic), **options)


def comparisons():
    def case(title, inputs, metric, name, peer, **options):
        call = partial(ec.compare, metric)
        return Case(f"compare: {title}", inputs, call, name, peer, tolerance=None, **options)

    def swapped(title, inputs, metric, peer):
        return case(title, inputs, metric, "SciPy permutation", peer, **PER_DRAW, **SMALLER)

    yield case("accuracy", data.ten_classes, "accuracy", "statsmodels", peers.compare_accuracy)
    yield case("roc_auc", data.chances, "roc_auc", "DeLong on SciPy", peers.delong, **SMALLER)
    flips = peers.permutation(np.mean, "samples")
    yield swapped("mean", data.two_values, "mean", lambda a, b, **more: flips(a - b, **more))
    medians = peers.permutation(
        lambda a, b, axis: np.median(a, axis) - np.median(b, axis), "samples"
    )
    yield swapped("median", data.two_values, "median", medians)
    yield swapped(
        "macro_f1", data.ten_classes, m.macro_f1(classes=10), peers.swapped(peers.macro_f1)
    )
    precision = peers.swapped(sk.average_precision_score)
    yield swapped("average_precision", data.chances, "average_precision", precision)

    def welch(a, b):
        *map(peers.t_interval, (a, b)), (test := stats.ttest_ind(a, b, equal_var=False))
        test.confidence_interval()
        return test.pvalue

    apart = partial(ec.compare_independent, "mean")
    yield Case("compare_independent", data.two_values, apart, "SciPy", welch, tolerance=None)

    means = peers.bootstrap(lambda *columns, axis: np.stack([x.mean(axis) for x in columns]))

    def board(x, resamples):
        named = {str(i): x[:, i] for i in range(x.shape[1])}
        return ec.leaderboard("mean", named, higher_is_better=True, resamples=resamples).p_values

    for count, sizes, more in (
        (5, SIZES[:3], {}),
        (200, SIZES[:2], {"interfaces": ("NumPy", "JAX")}),
    ):
        yield Case(
            f"leaderboard: {count} models",
            partial(data.models, count=count),
            board,
            "SciPy bootstrap",
            lambda x, resamples: means(*x.T, resamples=resamples),
            sizes=sizes,
            tolerance=None,
            **PER_DRAW,
            **more,
        )


def others():
    def streamed(truth, prediction):
        backend = "numpy" if isinstance(truth, np.ndarray) else "jax"
        half, state = len(truth) // 2, ec.stream.init(m.macro_f1(classes=10), backend=backend)
        parts = (ec.stream.update(state, truth[at], prediction[at]) for at in np.s_[:half, half:])
        return ec.stream.estimate(ec.stream.merge(*parts)).value

    yield Case(
        "stream: update, merge, estimate", TEN, streamed, "scikit-learn", peers.macro_f1, **SMALLER
    )
    yield Case(
        "jackknife: mean",
        data.values,
        lambda x: ec.jackknife("mean", x).std_error,
        "SciPy",
        stats.sem,
    )


def cases():
    groups = metric_values, losses, estimates, bootstraps, changing_sizes, comparisons, others
    return [case for group in groups for case in group()]
