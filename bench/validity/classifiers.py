"""Populations of classifiers' outputs, with exact true values.

`draw` turns standard normal variables into data: `latent`, of shape (rows,), decides the truth,
and `noise`, of shape (models, rows) or (models, runs, rows), how well each model does. It returns
the arrays that the models share, and the models' own. `value` is a model's true score. A higher
`skill` makes a model better, and `shape`, from -1 to 1, changes the way in which it errs.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.special import expit, ndtr, ndtri

# Quadrature for a standard normal variable. It is fine enough for functions with steps.
GRID = np.linspace(-10, 10, 100_000)
MASS = np.exp(-(GRID**2) / 2) / np.exp(-(GRID**2) / 2).sum()


def confusion_metric(metric, hits, actual, predicted):
    """From each class's proportion of rows that are hits, true and predicted, along axis 0."""
    accuracy = hits.sum(axis=0)
    chance = np.sum(actual * predicted, axis=0)
    variances = [1 - np.sum(x**2, axis=0) for x in (actual, predicted)]
    formulas = {
        "accuracy": lambda: accuracy,
        "precision": lambda: hits[1] / predicted[1],
        "recall": lambda: hits[1] / actual[1],
        "f1": lambda: 2 * hits[1] / (actual[1] + predicted[1]),
        "macro_f1": lambda: np.nanmean(2 * hits / (actual + predicted), axis=0),
        "balanced_accuracy": lambda: np.nanmean(hits / actual, axis=0),
        "mcc": lambda: (accuracy - chance) / np.sqrt(variances[0] * variances[1]),
        "kappa": lambda: (accuracy - chance) / (1 - chance),
    }
    return formulas[metric]()


def calibration_error(stated, real, mass):
    """Over ten equal bins that hold their upper edge."""
    bins = np.clip(np.ceil(10 * stated), 1, 10).astype(int)
    return np.abs(np.bincount(bins, mass * (real - stated))).sum()


@dataclass(frozen=True)
class Labels:
    """Predicted classes. `shape` trades recall on common classes for recall on rare ones."""

    metric: str = field(repr=False)
    recall: float
    last_recall: float | None = None
    """That of the rarest class, to which recall falls evenly."""
    classes: int = 2
    zipf: float = 0.0
    prevalence: float | None = None
    """Of the second of two classes, in place of Zipf's law."""

    @cached_property
    def proportions(self):
        if self.prevalence:
            return np.array([1 - self.prevalence, self.prevalence])
        odds = np.arange(1.0, self.classes + 1) ** -self.zipf
        return odds / odds.sum()

    @cached_property
    def _probits(self):
        return ndtri(np.linspace(self.recall, self.last_recall or self.recall, self.classes))

    def _threshold(self, truth, skill, shape):
        return self._probits[truth] + skill + shape * (truth / (self.classes - 1) - 0.5)

    def draw(self, rng, latent, noise, skill, shape):
        truth = np.searchsorted(np.cumsum(self.proportions)[:-1], ndtr(latent))
        wrong = (truth + rng.integers(1, self.classes, noise.shape)) % self.classes
        return (truth,), np.where(noise < self._threshold(truth, skill, shape), truth, wrong)

    def value(self, skill, shape):
        actual = self.proportions
        hits = actual * ndtr(self._threshold(np.arange(self.classes), skill, shape))
        misses = actual - hits
        predicted = hits + (misses.sum() - misses) / (self.classes - 1)
        return confusion_metric(self.metric, hits, actual, predicted)


@dataclass(frozen=True)
class Scores:
    """Binormal scores. `shape` multiplies the positives' spread by up to 3, or divides it."""

    metric: str = field(repr=False)
    auc: float
    prevalence: float
    spread: float = 1.0
    fixed_counts: bool = False
    """Whether every test set has the same number of positives."""
    luck: float = field(default=0.0, repr=False)
    """That of the `Runs` design, which moves both classes at once and so enters a run's AUC."""

    def _positives(self, skill, shape):
        spread = self.spread * 3.0**shape
        mean = (ndtri(self.auc) + skill) * np.sqrt(1 + spread**2 + 2 * spread * self.luck)
        return mean, spread

    def draw(self, rng, latent, noise, skill, shape):
        if self.fixed_counts:
            truth = np.arange(len(latent)) < round(self.prevalence * len(latent))
        else:
            truth = latent < ndtri(self.prevalence)
        mean, spread = self._positives(skill, shape)
        return (truth,), np.where(truth, mean - spread * noise, noise)

    def value(self, skill, shape):
        if self.metric == "roc_auc":
            return ndtr(ndtri(self.auc) + skill)
        # Average precision is the mean, over the positives, of the precision at their scores.
        mean, spread = self._positives(skill, shape)
        found = self.prevalence * ndtr(-GRID)
        false = (1 - self.prevalence) * ndtr(-mean - spread * GRID)
        return MASS @ (found / (found + false))


@dataclass(frozen=True)
class Probabilities:
    """Stated probabilities, whose bias falls with `skill`.

    A negative `shape` mirrors the bias, which by symmetry leaves every score as it is.
    """

    metric: str = field(repr=False)
    sharpness: float
    """The standard deviation of the true logits."""
    blur: float = 0.0
    overconfidence: float = 1.0
    bias: float = 0.0
    label_noise: float = 0.0
    bad_bin: float = 0.0
    """How much too high the probabilities above 0.9 are. Use it without `blur`."""

    def _real(self, logits):
        chance = expit(logits)
        chance = chance - self.bad_bin * (chance > 0.9)
        return chance + self.label_noise * (1 - 2 * chance)

    def _stated(self, seen, skill, shape):
        bias = np.where(shape < 0, -1, 1) * (self.bias - skill)
        return expit(np.clip(self.overconfidence * seen + bias, -30, 30))

    def draw(self, rng, latent, noise, skill, shape):
        logits = self.sharpness * latent
        truth = rng.random(len(latent)) < self._real(logits)
        return (truth,), self._stated(logits + self.blur * noise, skill, shape)

    def value(self, skill, shape):
        spread = np.hypot(self.sharpness, self.blur)
        seen = spread * GRID
        # Given the blurred logit, the true one is normal: Gauss-Hermite quadrature over it.
        centre = seen * (self.sharpness / spread) ** 2
        scale = self.sharpness * self.blur / spread
        nodes, weights = np.polynomial.hermite_e.hermegauss(16)
        real = weights @ self._real(centre + scale * nodes[:, None]) / weights.sum()
        stated = self._stated(seen, skill, shape)
        if self.metric == "ece":
            return calibration_error(stated, real, MASS)
        if self.metric == "brier":
            return MASS @ (real * (1 - stated) ** 2 + (1 - real) * stated**2)
        return -MASS @ (real * np.log(stated) + (1 - real) * np.log1p(-stated))
