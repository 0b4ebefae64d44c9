"""SciPy's and statsmodels' defaults for the same questions. Each returns (low, high, p_value)."""

from functools import partial
from itertools import combinations
from math import nan

import numpy as np
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint
from statsmodels.stats.weightstats import DescrStatsW

RESAMPLES = 999


def _by_class(truth, prediction):
    """Each class's hits, true count and predicted count, for every row of a batch."""
    truth, prediction = (np.atleast_2d(x).astype(int) for x in (truth, prediction))
    k = max(truth.max(), prediction.max(), 1) + 1
    offsets = k * np.arange(len(truth))[:, None]
    parts = (truth, truth == prediction), (truth, None), (prediction, None)
    return [
        np.bincount((x + offsets).ravel(), w if w is None else w.ravel(), len(x) * k).reshape(-1, k)
        for x, w in parts
    ]


def _confusion(name, truth, prediction, axis=-1):
    hits, actual, predicted = _by_class(truth, prediction)
    n, chance = truth.shape[-1], np.sum(actual * predicted, -1)
    excess = n * hits.sum(-1) - chance
    spreads = (n**2 - np.sum(actual**2, -1)) * 1.0 * (n**2 - np.sum(predicted**2, -1))
    values = {
        "f1": lambda: 2 * hits[:, 1] / (actual + predicted)[:, 1],
        "precision": lambda: hits[:, 1] / predicted[:, 1],
        "macro_f1": lambda: np.nanmean(2 * hits / (actual + predicted), -1),
        "balanced_accuracy": lambda: np.nanmean(hits / actual, -1),
        "mcc": lambda: excess / np.sqrt(spreads),
        "kappa": lambda: excess / (n**2 - chance),
    }[name]()
    return values.reshape(truth.shape[:-1])


def _auc(truth, scores, axis=-1):
    m, n = truth.sum(-1), truth.shape[-1]
    return (np.sum(truth * stats.rankdata(scores, axis=-1), -1) - m * (m + 1) / 2) / (m * (n - m))


def _average_precision(truth, scores, axis=-1):
    flagged = stats.rankdata(-scores, "max", axis=-1).astype(int)
    found = np.cumsum(np.take_along_axis(truth, np.argsort(-scores), -1), -1)
    return np.sum(truth * np.take_along_axis(found, flagged - 1, -1) / flagged, -1) / truth.sum(-1)


def _ece(truth, chance, axis=-1):
    bins = np.clip(np.ceil(10 * chance), 1, 10)
    return sum(np.abs(np.mean((truth - chance) * (bins == b), -1)) for b in range(1, 11))


CONFUSION = ("f1", "precision", "macro_f1", "balanced_accuracy", "mcc", "kappa")
STATISTICS = {
    **{name: partial(_confusion, name) for name in CONFUSION},
    "roc_auc": _auc,
    "average_precision": _average_precision,
    "ece": _ece,
    "median": np.median,
    "rmse": lambda y, p, axis=-1: np.sqrt(np.mean((y - p) ** 2, -1)),
    "r2": lambda y, p, axis=-1: 1 - np.mean((y - p) ** 2, -1) / np.var(y, -1),
}
PER_ROW = {
    "mean": lambda x: x,
    "accuracy": lambda y, p: y == p,
    "mse": lambda y, p: (y - p) ** 2,
    "brier": lambda y, p: (y - np.clip(p, 0, 1)) ** 2,
    "log_loss": lambda y, p: -np.log(np.where(y, p, 1 - p)),
}


def bootstrap(statistic, *data):
    """BCa by default; past 1000 rows percentile, as SciPy's jackknife is quadratic."""
    method = "BCa" if len(data[0]) <= 1000 else "percentile"
    options = {"paired": len(data) > 1, "n_resamples": RESAMPLES, "batch": 250, "rng": 0}
    return *stats.bootstrap(data, statistic, method=method, **options).confidence_interval, nan


def _t(values):
    result = stats.ttest_1samp(values, 0.0)
    return *result.confidence_interval(), result.pvalue


def _clustered(values, groups):
    from statsmodels.regression.linear_model import OLS

    fit = OLS(values, np.ones(len(values))).fit(cov_type="cluster", cov_kwds={"groups": groups})
    return *fit.conf_int()[0], fit.pvalues[0]


def _mcnemar(a, b):
    table = [[0, np.sum(a > b)], [np.sum(b > a), 0]]
    return *DescrStatsW(1.0 * a - b).tconfint_mean(), mcnemar(table).pvalue


def _leaderboard(columns):
    p_values = [stats.ttest_rel(a, b).pvalue for a, b in combinations(columns, 2)]
    return nan, nan, multipletests(np.nan_to_num(p_values, nan=1.0))[1].min()


def peers_of(question, metric, data, options):
    """For one data set: each peer's name, whether it resamples, and the call."""
    if question == "leaderboard":
        rows = [
            1.0 * PER_ROW[metric](*data[:-1], x) for x in data[-1].values() if metric in PER_ROW
        ]
        return (
            {"SciPy t, statsmodels Holm-Šidák": (True, partial(_leaderboard, rows))} if rows else {}
        )
    models = 1 if question == "estimate" else 2
    if question == "compare_independent":
        if metric not in PER_ROW:
            return {}
        result = stats.ttest_ind(*(1.0 * PER_ROW[metric](*side) for side in data))
        return {"SciPy t": (False, lambda: (*result.confidence_interval(), result.pvalue))}
    shared, own = data[:-models], data[-models:]
    if metric in PER_ROW:
        rows = [1.0 * PER_ROW[metric](*shared, x) for x in own]
        rows = [x.mean(axis=0) for x in rows] if options.get("runs") else rows
        return _of_rows(rows, options)
    if metric not in STATISTICS or options:
        return {}

    def statistic(*arrays, axis=-1):
        each = [STATISTICS[metric](*arrays[:-models], x, axis=-1) for x in arrays[-models:]]
        return each[0] - each[1] if models == 2 else each[0]

    return {"SciPy bootstrap": (True, partial(bootstrap, statistic, *data))}


def _of_rows(rows, options):
    values = rows[0] - rows[1] if len(rows) == 2 else rows[0]
    if "groups" in options:
        return {"statsmodels cluster": (False, partial(_clustered, values, options["groups"]))}
    if options:
        return {"SciPy t": (False, partial(_t, values))}
    if not all(np.isin(x, (0, 1)).all() for x in rows):
        return {
            "SciPy t": (False, partial(_t, values)),
            "SciPy bootstrap": (True, partial(bootstrap, np.mean, values)),
        }
    if len(rows) == 2:
        return {"statsmodels McNemar, t": (False, partial(_mcnemar, *rows))}
    k, n = int(values.sum()), len(values)
    return {
        "statsmodels normal": (False, lambda: (*proportion_confint(k, n), nan)),
        "SciPy exact": (False, lambda: (*stats.binomtest(k, n).proportion_ci(), nan)),
    }
