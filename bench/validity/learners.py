"""Do the defaults for learning algorithms hold their level?

    python -m bench.validity.learners [REPEATS]

Features come in two halves that carry equal signal. A learner that sees one half is exactly as
good as its twin on the other. The exit status is 1 if a requirement is missed.
"""

import os
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import product
from multiprocessing import get_context

import numpy as np
from sklearn.tree import DecisionTreeClassifier

import evalcore as ec

N, HALF = 200, 5
MOST_FALSE_ALARMS, LEAST_COVERAGE, MOST_OPTIMISM = 0.065, 0.90, 0.02
KINDS = {"stable (nearest mean)": 0, "stump": 1, "full tree": None}


def draw(rng, n, signal, other_signal=None):
    y = rng.integers(2, size=n)
    strengths = np.repeat([signal, signal if other_signal is None else other_signal], HALF)
    return (rng.normal(size=(n, 2 * HALF)) + strengths * (y[:, None] - 0.5)).astype(np.float32), y


@dataclass
class OnHalf:
    """A learner on one half of the features, which both evalcore and mlxtend can fit."""

    depth: int | None
    half: int

    def _columns(self, x):
        return np.ascontiguousarray(x[:, self.half * HALF : (self.half + 1) * HALF])

    def fit(self, *arguments):
        x, y = arguments if len(arguments) == 2 else arguments[1:3]
        x = self._columns(x)
        if self.depth == 0:
            self.means = np.array([x[y == label].mean(axis=0) for label in (0, 1)])
        else:
            self.tree = DecisionTreeClassifier(max_depth=self.depth, random_state=0)
            self.tree.fit(x, y, check_input=False)
        return self

    def predict(self, x):
        if self.depth == 0:
            return ((self._columns(x)[:, None] - self.means) ** 2).sum(axis=2).argmin(axis=1)
        return self.tree.predict(self._columns(x), check_input=False)


def _accuracy(model, x, y):
    return np.mean(model.predict(x) == y)


def rejections(depth, signals, repeats):
    from mlxtend import evaluate

    rng = np.random.default_rng(1)
    a = OnHalf(depth, 0)
    b = OnHalf(depth, 1)
    found = []
    for seed in range(repeats):
        x, y = draw(rng, N, *signals)
        row = [
            ec.compare_learners(a, b, x, y, metric="accuracy", rng=seed).p_value,
            np.nan,
            np.nan,
            np.nan,
        ]
        if seed < repeats // 3:
            row[1] = ec.compare_learners(a, b, x, y, metric="accuracy", splits=10, rng=seed).p_value
            with warnings.catch_warnings(action="ignore"):
                row[2] = evaluate.combined_ftest_5x2cv(a, b, x, y, _accuracy, seed)[1]
                row[3] = evaluate.paired_ttest_kfold_cv(a, b, x, y, 10, _accuracy)[1]
        found.append(row)
    found = np.array(found)
    return [np.mean(found[: repeats // 3 if i else repeats, i] < 0.05) for i in range(4)]


def coverage(depth, signal, repeats):
    """Of the expected accuracy at the folds' training size."""
    rng, learner = np.random.default_rng(2), OnHalf(depth, 0)
    truth = np.mean(
        [
            _accuracy(learner.fit(*draw(rng, N * 9 // 10, signal)), *draw(rng, 1000, signal))
            for _ in range(500)
        ]
    )
    covered = []
    for seed in range(repeats):
        options = {"metric": "accuracy", "train_scores": False, "rng": seed}
        estimate = ec.cross_validate(learner, *draw(rng, N, signal), **options).estimate
        covered.append(estimate.low <= truth <= estimate.high)
    return np.mean(covered)


@dataclass(frozen=True)
class OnFeature:
    feature: int = 0
    sign: float = 0.0

    def fit(self, key, x, y, weights):
        return OnFeature(self.feature, np.sign(x[:, self.feature] @ (y - y.mean())))

    def predict(self, x):
        return (self.sign * x[:, self.feature] > 0).astype(int)


def winners(repeats):
    """On pure noise: the corrected estimate, the best fold mean, and the coverage."""
    rng, found = np.random.default_rng(3), []
    for seed in range(repeats):
        x, y = rng.normal(size=(N, 50)), rng.integers(2, size=N)
        result = ec.select(OnFeature(), {"feature": range(50)}, x, y, metric="accuracy", rng=seed)
        found.append(
            [
                result.estimate.value,
                result.mean_scores.max(),
                result.estimate.low <= 0.5 <= result.estimate.high,
            ]
        )
    return np.mean(found, axis=0)


def main(repeats=400):
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    cases, faults = list(product(KINDS, (0.0, 0.6))), []
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        search = pool.submit(winners, repeats // 4)
        submit = partial(pool.submit, repeats=repeats)
        nulls = [submit(rejections, KINDS[kind], (signal,)) for kind, signal in cases]
        covers = [submit(coverage, KINDS[kind], signal) for kind, signal in cases]
        powers = {
            kind: pool.submit(rejections, depth, (1.0, 0.4), repeats // 2)
            for kind, depth in KINDS.items()
        }
    print(
        "| Learner | Labels | Coverage | Rate | Default | `splits=10` | "
        "mlxtend 5×2cv F | mlxtend k-fold t |"
    )
    print("|---|---|--:|---|--:|--:|--:|--:|")
    for (kind, signal), null, covered in zip(cases, nulls, covers, strict=True):
        labels = "signal" if signal else "noise"
        rates = " | ".join(f"{x:.1%}" for x in null.result())
        print(f"| {kind} | {labels} | {covered.result():.1%} | false alarms | {rates} |")
        faults += [f"{kind} on {labels}: false alarms"] * bool(null.result()[0] > MOST_FALSE_ALARMS)
        faults += [f"{kind} on {labels}: coverage"] * bool(covered.result() < LEAST_COVERAGE)
    for kind, power in powers.items():
        print(
            f"| {kind} | A has more signal | | power |",
            " | ".join(f"{x:.1%}" for x in power.result()),
            "|",
        )
    corrected, flattering, covered = search.result()
    print(
        f"\n50 settings on noise: estimate {corrected:.3f} (covers {covered:.0%}), "
        f"best fold mean {flattering:.3f}"
    )
    faults += ["the winner's estimate"] * bool(abs(corrected - 0.5) > MOST_OPTIMISM)
    print(*(f"FALLS SHORT: {fault}" for fault in faults), sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
