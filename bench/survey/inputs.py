"""The survey's data. Each function takes the number of rows, and gives a tuple of arrays."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.special import expit, softmax


def _random(n):
    return np.random.default_rng(n)


def values(n):
    return (_random(n).lognormal(size=n),)


def two_values(n):
    (a,) = values(n)
    return a, a + _random(n + 1).normal(0.5 / n**0.5, 0.5, size=n)


def rounded_values(n):
    return tuple(np.round(2 * x) for x in two_values(n))


def regression(n):
    truth, *noise = _random(n).normal(size=(3, n))
    return truth, *(truth + 0.5 * x for x in noise)


def chances(n, prevalence=0.4):
    random = _random(n)
    truth = random.random(n) < prevalence
    truth[:3] = True
    return 1 * truth, *(expit(random.normal(size=n) + 1.5 * truth - 1) for _ in range(2))


def rare(n):
    return chances(n, 0.01)


def tied(n):
    truth, *scores = chances(n)
    return truth, *(np.round(x, 1) for x in scores)


def labels(n, classes=2):
    random = _random(n)
    truth = random.integers(classes, size=n)
    right, others = random.random((2, n)) < 0.7, random.integers(classes, size=(2, n))
    guesses = np.where(right, truth, others)
    return truth, *guesses


def ten_classes(n):
    return labels(n, 10)


def many_classes(n):
    return labels(n, 1000)


def text(n):
    names = np.array([f"class {i}" for i in range(10)])
    return tuple(names[x] for x in ten_classes(n))


def columns(n):
    return tuple(map(pd.Series, text(n)))


def outcomes(n):
    truth, a, b = labels(n)
    return truth == a, truth == b


def class_chances(n):
    truth = np.arange(n) % 10
    return truth, softmax(_random(n).normal(size=(n, 10)) + 2 * np.eye(10)[truth], axis=1)


def counts(n):
    trials = _random(n).integers(30, 1000, size=n)
    return _random(n).binomial(trials, 0.8), trials


def moments(n):
    return _random(n).uniform(0.6, 0.9, n), _random(n + 1).uniform(0.01, 0.1, n), counts(n)[1]


def shares(n):
    return (_random(n).random(n),)


def distribution(n):
    (odds,) = shares(n)
    return np.arange(n, dtype=float), odds / odds.sum()


def table(n):
    return (_random(n).multinomial(n, np.full(4, 0.25)).reshape(2, 2),)


def models(n, count=5):
    return (_random(n).lognormal(size=(n, count)),)


def features(n):
    random = _random(n)
    x = random.normal(size=(n, 10))
    return x, 1 * (x[:, :3].sum(axis=1) + random.normal(size=n) > 0)


def first(count, inputs):
    return lambda n: inputs(n)[:count]


def weighted(inputs):
    return lambda n: (*inputs(n), _random(n + 2).exponential(size=n))


def with_ids(inputs, rows_each):
    """Scattered ids, at most 10^5 of them."""

    def build(n):
        count = min(max(n // rows_each, 2), 10**5)
        return *inputs(n), _random(n + 3).permutation(n) % count * 7919

    return build


def prime(inputs):
    return lambda n: inputs({100: 101, 10**4: 10_007, 10**6: 1_000_003}.get(n, 10_000_019))


@cache
def _folder():
    return TemporaryDirectory()


@cache
def csv_file(n):
    import duckdb

    path = str(Path(_folder().name, f"{n}.csv"))
    frame = pd.DataFrame(dict(zip(("truth", "a", "b"), ten_classes(n), strict=True)))
    duckdb.from_df(frame).write_csv(path)
    return (path,)
