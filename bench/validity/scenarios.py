"""A scenario is a question, and a source of test sets whose true values are known."""

from dataclasses import dataclass, field, fields, is_dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

from bench.validity.designs import Apart, Runs

LIMITS = "Limits"
TIE = 1e-9
"""True values closer than this differ only by rounding."""


class Sample(NamedTuple):
    """One test set."""

    shared: tuple
    outputs: list
    keywords: dict


class Model(NamedTuple):
    """A model is as good as the population's reference, whatever its `shape`, but for its `gap`."""

    shape: float = 0.0
    gap: float = 0.0
    correlation: float = 0.5
    """The proportion of its noise's variance that is the row's difficulty."""


def describe(record):
    """A population's or a design's parameters, less those left at their defaults."""
    parts = []
    for each in fields(record):
        value = getattr(record, each.name)
        if each.repr and value != each.default:
            text = f"({describe(value)})" if is_dataclass(value) else value
            parts.append(f"{each.name} {text}".replace("_", " ").removesuffix(" True"))
    return ", ".join(parts)


@dataclass(frozen=True)
class Simulated:
    population: object
    design: object
    models: tuple[Model, ...] = (Model(),)

    @property
    def metric(self):
        return self.population.metric

    @property
    def setting(self):
        parts = [describe(self.population), describe(self.design)]
        if len(self.models) > 2:
            parts.append(f"{len(self.models)} models")
        for name, values in zip(Model._fields, zip(*self.models, strict=True), strict=True):
            span = " to ".join(f"{x:.2g}" for x in sorted({min(values), max(values)}))
            if any(values) and len(values) > 1:
                parts.append(f"{name} {span}")
        return ", ".join(parts)

    def _equal_skill(self, shape):
        """The skill at which a model of this shape is exactly as good as the reference."""
        target = self.population.value(0.0, 0.0)

        def excess(skill):
            return self.population.value(skill, shape) - target

        return 0.0 if abs(excess(0.0)) < TIE / 10 else brentq(excess, -3, 3, xtol=1e-14)

    @cached_property
    def skills(self):
        return np.array([self._equal_skill(model.shape) - model.gap for model in self.models])

    @cached_property
    def true_values(self):
        pairs = zip(self.skills, self.models, strict=True)
        return np.array([self.population.value(skill, model.shape) for skill, model in pairs])

    def draw(self, rng):
        shapes, _, correlations = np.array(self.models).T
        latent, noise, keywords = self.design.draw(rng, correlations)
        by_model = (-1,) + (1,) * (noise.ndim - 1)
        skills = self.skills.reshape(by_model)
        shared, outputs = self.population.draw(rng, latent, noise, skills, shapes.reshape(by_model))
        outputs = list(outputs)
        if isinstance(self.design, Runs) and self.design.baseline:
            outputs[-1] = outputs[-1][0]
        if isinstance(self.design, Apart):
            sides = slice(self.design.n_a), slice(self.design.n_a, None)
            pairs = zip(outputs, sides, strict=True)
            return Sample((), [tuple(x[rows] for x in (*shared, own)) for own, rows in pairs], {})
        return Sample(shared, outputs, keywords)


@dataclass(frozen=True)
class Scenario:
    family: str
    question: str
    """"estimate", "compare", "margin", "compare_independent" or "leaderboard"."""
    source: object
    metric: object = None
    """What evalcore is given, if not the name of the source's metric."""
    options: dict = field(default_factory=dict)
    title: str = ""
    """A known hard case's description."""
    thin_classes: bool = False
    rival: str | None = None
    """The peer whose power evalcore must nearly reach."""
    feeding: object = None
    """If set, evalcore gets the test set as a stream."""

    @property
    def label(self):
        setting = self.title or f"{self.source.metric}, {self.source.setting}"
        parts = self.question, setting, self.feeding and describe(self.feeding)
        return f"{self.family}: {', '.join(filter(None, parts))}"

    @property
    def required(self):
        return self.family != LIMITS

    @cached_property
    def true_differences(self):
        values = self.source.true_values
        differences = values[:, None] - values
        return np.where(np.abs(differences) < TIE, 0.0, differences)

    @property
    def target(self):
        """What the interval should cover."""
        if self.question == "estimate":
            return self.source.true_values[0]
        return self.true_differences[0, 1]
