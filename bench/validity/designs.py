"""How a test set is collected: independent rows, weights, strata, groups or training runs.

A design's `draw` gives the normal variables that a population turns into data, and the keywords
that describe the design to evalcore. Under every design a random row of the target population has
standard normal variables, so the true values do not depend on it. `resolution` is roughly the
standard error of such a variable's mean, from which a scenario sizes its differences.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.special import ndtri


def mix(shared, own, correlation):
    """Standard normal variables with the given correlation."""
    return np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * own


def _noise(rng, difficulty, correlations):
    own = rng.normal(size=(len(correlations), len(difficulty)))
    return mix(difficulty, own, correlations[:, None])


@dataclass(frozen=True)
class Rows:
    n: int

    @property
    def resolution(self):
        return self.n**-0.5

    def draw(self, rng, correlations):
        return rng.normal(size=self.n), _noise(rng, rng.normal(size=self.n), correlations), {}


@dataclass(frozen=True)
class Apart:
    """Two test sets, drawn as one: A is scored on the first rows and B on the others."""

    n_a: int
    n_b: int

    @property
    def resolution(self):
        return np.sqrt(1 / self.n_a + 1 / self.n_b)

    def draw(self, rng, correlations):
        return Rows(self.n_a + self.n_b).draw(rng, correlations)


@dataclass(frozen=True)
class Weighted:
    """Rows drawn too hard or too easy, with the importance weights that correct for it."""

    n: int
    weight_spread: float
    """Of a log-normal factor in the weights that has nothing to do with the rows."""
    shift: float = 0.0

    @property
    def resolution(self):
        return np.sqrt(np.exp(self.weight_spread**2 + self.shift**2) / self.n)

    def draw(self, rng, correlations):
        difficulty = rng.normal(self.shift, size=self.n)
        weights = np.exp(self.weight_spread * rng.normal(size=self.n) - self.shift * difficulty)
        return rng.normal(size=self.n), _noise(rng, difficulty, correlations), {"weights": weights}


@dataclass(frozen=True)
class Strata:
    """Fixed numbers of rows from bands of difficulty, in proportion to the bands."""

    sizes: tuple[int, ...]

    @property
    def resolution(self):
        return sum(self.sizes) ** -0.5

    def draw(self, rng, correlations):
        sizes = np.array(self.sizes)
        strata = np.repeat(np.arange(len(sizes)), sizes)
        n = len(strata)
        difficulty = ndtri((np.cumsum(sizes)[strata] - sizes[strata] * rng.random(n)) / n)
        return rng.normal(size=n), _noise(rng, difficulty, correlations), {"strata": strata}


@dataclass(frozen=True)
class Groups:
    """A group has its own mix of classes and its own difficulty, and suits some models better."""

    groups: int
    typical_size: int
    icc: float
    """The correlation of a group's rows, on the normal scale."""
    size_spread: float = 0.0
    """The sizes are the quantiles of a log-normal distribution."""
    largest: int | None = None
    over: str = "rows"

    @cached_property
    def sizes(self):
        quantiles = ndtri((np.arange(self.groups) + 0.5) / self.groups)
        sizes = np.ceil(self.typical_size * np.exp(self.size_spread * quantiles)).astype(int)
        sizes[-1] = self.largest or sizes[-1]
        return sizes

    @property
    def resolution(self):
        weights = self.sizes if self.over == "rows" else np.ones(self.groups)
        variances = self.icc + (1 - self.icc) / self.sizes
        return np.sqrt(weights**2 @ variances) / weights.sum()

    def draw(self, rng, correlations):
        groups = np.repeat(np.arange(self.groups), self.sizes)
        count = len(correlations) + 2
        effects = rng.normal(size=(count, self.groups))[:, groups]
        latent, difficulty, *own = mix(effects, rng.normal(size=effects.shape), self.icc)
        noise = mix(difficulty, np.array(own), correlations[:, None])
        return latent, noise, {"groups": groups, "over": self.over}


@dataclass(frozen=True)
class HardestLargest:
    """Groups whose log size is their difficulty."""

    groups: int
    icc: float
    size_spread: float

    def draw(self, rng, correlations):
        effects = rng.normal(size=self.groups)
        sizes = rng.poisson(15 * np.exp(self.size_spread * effects))
        groups = np.repeat(np.arange(self.groups), sizes)
        # A random row's group is biased by its size, which shifts the effect by `size_spread`.
        effects = effects[groups] - self.size_spread
        difficulty = mix(effects, rng.normal(size=len(groups)), self.icc)
        noise = _noise(rng, difficulty, correlations)
        return rng.normal(size=len(groups)), noise, {"groups": groups}


@dataclass(frozen=True)
class Runs:
    """Training runs on the same rows. The true score is the mean over all seeds."""

    n: int
    seeds: int
    luck: float
    """The proportion of the noise's variance that the seed brings to all rows alike."""
    pairing: float = 0.0
    """The correlation of two models' luck with one seed."""
    baseline: bool = False
    """Whether the last model is one fixed model."""
    stability: float = field(default=0.7, repr=False)
    """The correlation of a row's noise between one model's runs."""

    @property
    def resolution(self):
        return np.sqrt(1 / self.n + 3 * self.luck * (1 - self.pairing) / self.seeds)

    def draw(self, rng, correlations):
        latent, fixed, _ = Rows(self.n).draw(rng, correlations)
        size = (len(correlations), self.seeds)
        rows = mix(fixed[:, None], rng.normal(size=(*size, self.n)), self.stability)
        luck = mix(rng.normal(size=self.seeds), rng.normal(size=size), self.pairing)
        noise = mix(luck[..., None], rows, self.luck)
        if self.baseline:
            noise[-1] = fixed[-1]
        return latent, noise, {"runs": "paired" if self.pairing else True}
