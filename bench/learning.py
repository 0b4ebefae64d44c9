"""Time the procedures for learners, and leaderboards, beside their peers.

    python -m bench.learning [JOB ...]

The exit status is 1 if a target is missed or an answer differs.
"""

import resource
import sys
import time
import warnings
from functools import partial

import numpy as np
from sklearn import datasets, linear_model, model_selection
from sklearn.ensemble import RandomForestClassifier

import evalcore as ec
from bench.speed import seconds_text


def first_and_warm(call, warm_calls=3):
    times = []
    for _ in range(1 + warm_calls):
        start = time.perf_counter()
        answer = np.asarray(call())
        times.append(time.perf_counter() - start)
    return times[0], min(times[1:]), answer


def contest(title, ours, peers, slack):
    """Print a row for each of our calls against each (peer, required ratio). Return the faults."""
    own, faults = {name: first_and_warm(call) for name, call in ours.items()}, []
    for peer, (call, required) in peers.items():
        with warnings.catch_warnings(action="ignore"):
            _, theirs, expected = first_and_warm(call, 1 if required > 1 else 3)
        for name, (first, warm, answer) in own.items():
            ratio, gap = theirs / warm, np.abs(answer - expected).max()
            needed = None if name == "NumPy" and "JAX" in ours and "Logistic" in title else required
            cells = title, name, seconds_text(first), seconds_text(warm), peer, seconds_text(theirs)
            print(
                "|",
                " | ".join(cells),
                f"| **{ratio:.3g}×** | {f'{needed:.3g}×' if needed else ''} | {gap:.1g} |",
                flush=True,
            )
            faults += [f"{title}, {name}: {ratio:.3g}× {peer}"] * bool(needed and ratio < needed)
            faults += [f"{title}, {name}: differs from {peer} by {gap:.2g}"] * bool(gap > slack)
    return faults


def logistic(n, features):
    x, y = datasets.make_classification(
        n, features, n_informative=features // 2, flip_y=0.05, random_state=0
    )
    splits = ec.splits.KFold(10, repeats=10, stratify=True)
    penalties = np.logspace(-4, 4, 10)
    pairs = list(splits.split(x, y))

    def ours(backend):
        options = {"metric": "accuracy", "splits": splits, "backend": backend}
        return ec.select(ec.learners.Logistic(), {"l2": penalties}, x, y, **options).mean_scores

    def grid_search():
        search = model_selection.GridSearchCV(
            linear_model.LogisticRegression(), {"C": 1 / penalties}, cv=pairs, n_jobs=2
        )
        return search.fit(x, y).cv_results_["mean_test_score"]

    def path():
        options = {"cv": pairs, "n_jobs": 2, "scoring": "accuracy", "use_legacy_attributes": False}
        model = linear_model.LogisticRegressionCV(Cs=1 / penalties[::-1], l1_ratios=[0], **options)
        return model.fit(x, y).scores_.reshape(100, 10).mean(axis=0)[::-1]

    return contest(
        f"Logistic, 10×10 folds × 10 penalties, {n:,}×{features}",
        {"JAX": partial(ours, "jax"), "NumPy": partial(ours, "numpy")},
        {"GridSearchCV, 2 jobs": (grid_search, 5), "LogisticRegressionCV, 2 jobs": (path, 2)},
        slack=0.002,
    )


def ridge(n=100_000, features=100):
    import jax

    x, y = datasets.make_regression(n, features, effective_rank=30, noise=0.1, random_state=0)
    penalties = np.logspace(-4, 2, 10)

    def ours(x, y):
        grid, splits = {"l2": penalties}, ec.splits.LeaveOneOut()
        choice = ec.select(ec.learners.Ridge(), grid, x, y, metric="mse", splits=splits)
        return choice.model.coefficients[0]

    on_jax = jax.device_put((x, y))
    return contest(
        f"Ridge, leave-one-out × 10 penalties, {n:,}×{features}",
        {
            "NumPy": partial(ours, x, y),
            "JAX": partial(ours, *on_jax),
            "JAX, jitted": partial(jax.jit(ours), *on_jax),
        },
        {"RidgeCV": (lambda: linear_model.RidgeCV(penalties).fit(x, y).coef_, 2)},
        slack=0.01,
    )


def estimators():
    x, y = datasets.load_digits(return_X_y=True)
    pairs, faults = list(ec.splits.KFold(10, stratify=True).split(x, y)), []
    for model in (linear_model.RidgeClassifier(), RandomForestClassifier(30, random_state=0)):

        def ours(model=model):
            result = ec.cross_validate(model, x, y, metric="accuracy", splits=pairs)
            return result.scores if result.estimate else None

        def theirs(model=model):
            return model_selection.cross_validate(model, x, y, cv=pairs, return_train_score=True)[
                "test_score"
            ]

        title = f"{type(model).__name__}, 10 folds of digits"
        faults += contest(title, {"NumPy": ours}, {"cross_validate": (theirs, 1 / 1.05)}, 1e-12)
    return faults


def small_network(key):
    import equinox as eqx

    return eqx.nn.MLP(64, 10, 32, 1, key=key)


def network():
    import equinox as eqx
    import jax
    import optax
    from evalcore_jax import EquinoxLearner

    x, y = (part[:1790] for part in datasets.load_digits(return_X_y=True))
    splits, rates = ec.splits.KFold(10), [1e-3, 3e-3, 1e-2, 3e-2]
    learner = EquinoxLearner(small_network, optax.adam, epochs=10)

    @eqx.filter_jit
    def accuracy(key, rate, x, y, x_test, y_test):
        return (
            learner.with_settings(learning_rate=rate).fit(key, x, y).predict(x_test) == y_test
        ).mean()

    def loop():
        folds = [
            (jax.random.fold_in(jax.random.key(0), i), x[a], y[a], x[b], y[b])
            for i, (a, b) in enumerate(splits.split(x))
        ]
        return [
            np.mean([accuracy(key, np.float32(rate), *data) for key, *data in folds])
            for rate in rates
        ]

    def ours():
        return ec.validation_curve(
            learner, "learning_rate", rates, x, y, metric="accuracy", splits=splits
        ).scores.mean(axis=1)

    return contest(
        "Equinox MLP, 10 folds × 4 rates",
        {"JAX": ours},
        {"a loop over one jitted fit": (loop, 0)},
        0.01,
    )


def _outcomes(models, n):
    """Classifiers that share the examples' difficulty, with accuracies from 82% to 97%."""
    rng = np.random.default_rng(0)
    difficulty = rng.normal(size=n)
    return {
        f"model {i}": 0.7 * (difficulty + rng.normal(size=n)) < cut
        for i, cut in enumerate(np.linspace(0.9, 1.9, models))
    }


def leaderboard():
    from scipy import stats

    right = _outcomes(30, 10_000)

    def ours(backend):
        return np.sort(
            ec.leaderboard("mean", right, higher_is_better=True, backend=backend).estimates.low
        )

    def theirs():
        options = {"axis": 1, "method": "percentile", "batch": 20, "n_resamples": 10_000}
        return np.sort(
            stats.bootstrap(
                (np.array(list(right.values())),), np.mean, **options
            ).confidence_interval.low
        )

    calls = {"NumPy": partial(ours, "numpy"), "JAX": partial(ours, "jax")}
    return contest(
        "Leaderboard, 30 models × 10,000 rows", calls, {"SciPy's bootstrap": (theirs, 150)}, 0.002
    )


def wide_leaderboard():
    """First, so that the process's peak memory is its own."""
    right = _outcomes(200, 50_000)
    _, warm, _ = first_and_warm(
        lambda: ec.leaderboard("mean", right, higher_is_better=True).p_values, 1
    )
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e6 if sys.platform == "darwin" else 976
    )
    print(f"Leaderboard, 200 models × 50,000 rows: {seconds_text(warm)}, peak {megabytes:.0f} MB\n")
    return [f"the wide leaderboard peaks at {megabytes:.0f} MB"] * (megabytes > 2000)


JOBS = {
    "logistic": partial(logistic, 2000, 30),
    "logistic-large": partial(logistic, 20_000, 50),
    "ridge": ridge,
    "estimators": estimators,
    "network": network,
    "leaderboard": leaderboard,
}


def main(names):
    faults = wide_leaderboard() if not names or "leaderboard" in names else []
    print(
        "| Job | Backend | First call | Warm | Peer | Peer, warm | Ratio | Required | Largest gap |"
    )
    print("|---|---|--:|--:|---|--:|--:|--:|--:|")
    for name in names or JOBS:
        faults += JOBS[name]()
    print(*(f"FALLS SHORT: {fault}" for fault in faults), sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
