"""Populations of losses, scores and regression errors, in the form that `classifiers` describes.

Here only a positive `shape` changes a model.
"""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import expit, ndtr

from bench.validity.classifiers import GRID, MASS

# Each is monotone in a normal variable, so it maps that variable's median to its own.
TRANSFORMS = {
    "normal": lambda z: z,
    "log-normal": np.exp,
    "logit-normal": expit,
    "mostly zero": lambda z: np.tanh(np.maximum(z, 0)),
    "counts": lambda z: np.floor(np.exp(z)),
    "ratings": lambda z: np.clip(np.round(z), 1, 5),
}
# For the kinds with whole values: the lowest, and the points at which they rise by one.
STEPS = {"counts": (0, np.log(np.arange(1, 20_000))), "ratings": (1, np.arange(1.5, 5))}


def _positive(shape):
    return np.maximum(shape, 0)


@dataclass(frozen=True)
class Values:
    """A transformed normal variable. `shape` shrinks its spread, down to a quarter."""

    metric: str = field(repr=False)
    kind: str
    centre: float = 0.0
    spread: float = 1.0

    def _normal(self, skill, shape):
        return self.centre + self.spread * skill, self.spread * 0.25 ** _positive(shape)

    def _values(self, noise, skill, shape):
        mean, deviation = self._normal(skill, shape)
        return TRANSFORMS[self.kind](mean + deviation * noise)

    def draw(self, rng, latent, noise, skill, shape):
        return (), self._values(noise, skill, shape)

    def value(self, skill, shape):
        if self.metric == "median":
            return self._values(0.0, skill, shape)
        if self.kind in STEPS:  # quadrature would move in jumps, and no two models could tie
            lowest, steps = STEPS[self.kind]
            mean, deviation = self._normal(skill, shape)
            return lowest + ndtr((mean - steps) / deviation).sum()
        return MASS @ self._values(GRID, skill, shape)


@dataclass(frozen=True)
class Crashes:
    """Scores in [0, 1] from Beta(quality, 4), with rare crashes. At `shape` 1 there are none."""

    quality: float
    crash_rate: float
    to_zero: bool = False
    """Whether a crash scores 0, or a draw from Beta(1, 20)."""
    metric = "mean"

    def draw(self, rng, latent, noise, skill, shape):
        usual = rng.beta(self.quality, 4, len(latent))
        crash = 0.0 if self.to_zero else rng.beta(1, 20, noise.shape)
        crashed = ndtr(noise) < self.crash_rate * (1 - _positive(shape))
        return (), np.exp(skill) * np.where(crashed, crash, usual)

    def value(self, skill, shape):
        rate = self.crash_rate * (1 - _positive(shape))
        crash = 0.0 if self.to_zero else 1 / 21
        return np.exp(skill) * ((1 - rate) * self.quality / (self.quality + 4) + rate * crash)


@dataclass(frozen=True)
class Drops:
    """A score of 5 with rare drops. `shape` makes them up to 4 times as common, and as small."""

    drop_rate: float
    metric = "mean"

    def draw(self, rng, latent, noise, skill, shape):
        rate = self.drop_rate * 4 ** _positive(shape)
        return (), 5 - 0.2 * np.exp(-skill) / rate * (ndtr(noise) < rate)

    def value(self, skill, shape):
        return 5 - 0.2 * np.exp(-skill)


@dataclass(frozen=True)
class WordErrors:
    """Each sentence's errors and words. `shape` evens out the sentences' error rates."""

    probit: float
    length_spread: float
    metric = "word_error_rate"

    def draw(self, rng, latent, noise, skill, shape):
        words = np.ceil(10 * np.exp(self.length_spread * latent)).astype(int)
        errors = rng.binomial(words, ndtr(self.probit - skill + noise * (1 - _positive(shape))))
        return (), np.stack(np.broadcast_arrays(errors, words), axis=-1)

    def value(self, skill, shape):
        return ndtr((self.probit - skill) / np.hypot(1, 1 - _positive(shape)))


@dataclass(frozen=True)
class Regression:
    """Predictions of a normal truth. `shape` trades the errors' variance for bias."""

    metric: str = field(repr=False)
    error: float
    df: int | None = None
    """Of the errors' t distribution; they are normal without it. Not for the absolute error."""
    scale: float = 1.0

    def _errors(self, noise, skill, shape):
        angle = _positive(shape)
        return self.error * np.exp(-skill) * (np.cos(angle) * noise + np.sin(angle))

    def draw(self, rng, latent, noise, skill, shape):
        if self.df:
            noise = noise * np.sqrt((self.df - 2) / rng.chisquare(self.df, len(latent)))
        errors = self._errors(noise, skill, shape)
        return (self.scale * latent,), self.scale * (latent + errors)

    def value(self, skill, shape):
        relative = self.error * np.exp(-skill)
        rmse = self.scale * relative
        if self.metric == "mae":
            return self.scale * (MASS @ np.abs(self._errors(GRID, skill, shape)))
        return {"rmse": rmse, "mse": rmse**2, "r2": 1 - relative**2}[self.metric]


@dataclass(frozen=True)
class Columns:
    """Labels, outputs or tokens side by side, scored by the mean of their own scores."""

    layout: str
    count: int
    first: object
    others: tuple = field(repr=False)
    dependence: float
    """The correlation of a row's columns, on the normal scale."""

    @property
    def metric(self):
        return self.first.metric

    def _own(self, rng, shared):
        own = rng.normal(size=shared.shape)
        return np.sqrt(self.dependence) * shared + np.sqrt(1 - self.dependence) * own

    def draw(self, rng, latent, noise, skill, shape):
        drawn = [
            column.draw(rng, self._own(rng, latent), self._own(rng, noise), skill, shape)
            for column in (self.first, *self.others)
        ]
        truth = np.stack([shared[0] for shared, _ in drawn], axis=-1)
        return (truth,), np.stack([outputs for _, outputs in drawn], axis=-1)

    def value(self, skill, shape):
        return np.mean([column.value(skill, shape) for column in (self.first, *self.others)])
