"""Large fixed populations. A simulated test set is a sample of one, so the truth is known.

Each is a tuple of arrays whose last two are the predictions of a model and of a weaker one.
"""

from functools import cache

import numpy as np
from scipy.special import expit, ndtri

SIZE = 300_000


def _latents(rng, size, correlation=0.7):
    """Two models' noise, which is partly the difficulty of the example."""
    shared = rng.normal(size=size) * correlation**0.5
    return [shared + rng.normal(size=size) * (1 - correlation) ** 0.5 for _ in range(2)]


def _right(noise, accuracy):
    return noise[0] < ndtri(accuracy), noise[1] < ndtri(accuracy) - 0.15


@cache
def labels(classes, accuracy, shares="even"):
    rng = np.random.default_rng(0)
    odds = {
        "even": np.ones(classes),
        "zipf": 1 / np.arange(1, classes + 1),
        "5%": np.array([19, 1]),
    }
    chances = odds[shares] / odds[shares].sum()
    truth = rng.choice(classes, SIZE, p=chances)
    wrong = (truth + rng.integers(1, classes, SIZE)) % classes
    return truth, *(np.where(ok, truth, wrong) for ok in _right(_latents(rng, SIZE), accuracy))


@cache
def scores(prevalence, auc, spread=1.0):
    rng = np.random.default_rng(1)
    truth = rng.random(SIZE) < prevalence
    shift = ndtri(auc) * (1 + spread**2) ** 0.5
    a, b = (noise * np.where(truth, spread, 1) for noise in _latents(rng, SIZE))
    return truth, a + shift * truth, b + 0.85 * shift * truth


@cache
def probabilities(sharpness, overconfidence=1.0):
    rng = np.random.default_rng(2)
    logits = sharpness * rng.normal(size=SIZE)
    truth = rng.random(SIZE) < expit(logits)
    blurred = logits + 0.3 * sharpness * rng.normal(size=SIZE)
    return truth, *(expit(np.clip(overconfidence * x, -30, 30)) for x in (logits, blurred))


@cache
def miscalibrated(kind):
    """Faults that leave most bins' gaps near zero, or all of them small."""
    rng = np.random.default_rng(8)
    logits = 2 * rng.normal(size=SIZE)
    stated = expit(logits)
    real = {"one bad bin": stated - 0.3 * (stated > 0.9), "shifted": expit(logits + 0.4)}[kind]
    return rng.random(SIZE) < real, stated, stated


@cache
def losses(kind):
    rng = np.random.default_rng(3)
    a, b = _latents(rng, SIZE)
    if kind == "90% zeros":
        size = rng.random(SIZE)
        return size * (a > ndtri(0.9)), size * (b > ndtri(0.87))
    shape = {
        "normal": lambda z: z,
        "log-normal σ = 1": np.exp,
        "log-normal σ = 2": lambda z: np.exp(2 * z),
        "bounded": lambda z: expit(2 * z - 3),
    }[kind]
    return shape(a), shape(b + 0.1)


@cache
def skewed_differences(sigma):
    """Equal means, where swapping the two would show."""
    rng = np.random.default_rng(4)
    a, b = rng.lognormal(0, sigma, SIZE), rng.gamma(20, size=SIZE)
    return a, b * a.mean() / b.mean()


@cache
def regression(noise):
    rng = np.random.default_rng(5)
    signal, (a, b) = rng.normal(size=SIZE), _latents(rng, SIZE)
    return signal + noise * a, signal, signal + noise * (a - 1.1 * b)


@cache
def grouped(kind, accuracy=0.85):
    """Of shape (groups, rows): a group has its own difficulty, and suits one model better."""
    rng, shape = np.random.default_rng(6), (3000, 100)
    noise = [
        0.3**0.5 * of_group + 0.7**0.5 * of_row
        for of_group, of_row in zip(_latents(rng, (shape[0], 1)), _latents(rng, shape), strict=True)
    ]
    truth = rng.random(shape) < 0.4
    if kind == "labels":
        return truth, *(truth == ok for ok in _right(noise, accuracy))
    if kind == "scores":
        return truth, *(
            np.where(truth, 1, -1) * (x + s) for x, s in zip(noise, (0.8, 0.7), strict=True)
        )
    return np.exp(noise[0]), np.exp(noise[1] + 0.1)


@cache
def seeded(accuracy, luck):
    """Of shape (seeds, rows): whether each run is right. `luck` is how much the seed matters."""
    rng, shape = np.random.default_rng(7), (500, 10_000)
    noise = [
        0.8**0.5 * of_row
        + 0.2**0.5 * rng.normal(size=shape)
        + luck * rng.normal(size=(shape[0], 1))
        for of_row in _latents(rng, shape[1], 0.9)
    ]
    return _right(noise, accuracy)


@cache
def from_file(path, *names):
    table = np.genfromtxt(path, delimiter=",", names=True, deletechars="", encoding="utf-8")
    return tuple(table[name] for name in names)


@cache
def imdb(folder):
    truth = np.load(folder / "classifiers/imdb_test_set_original_labels.npy")
    chance = np.load(folder / "classifiers/imdb_test_set_pyx.npy")[:, 1]
    return truth, chance, chance
