"""The ranges from which populations, designs and models are drawn."""

import numpy as np
from scipy.stats import norm

from bench.validity.classifiers import Labels, Probabilities, Scores
from bench.validity.designs import Groups, Rows, Runs
from bench.validity.measurements import Regression, Values
from bench.validity.scenarios import Model

MOST_ROWS = 1000
# For each kind of values: the ranges of the normal variable's centre, and of its spread.
VALUES = {
    "normal": ((-1, 1), (0.1, 2)),
    "log-normal": ((0, 0), (0.3, 1)),
    "logit-normal": ((-3, 3), (0.5, 2)),
    "mostly zero": ((-1.3, -0.3), (1, 1)),
    "counts": ((0, 1.5), (0.4, 0.9)),
    "ratings": ((2.5, 4.5), (0.7, 1.5)),
}


def _information_loss(population):
    """Roughly how much larger a standard error is for seeing classes, not the normal variable."""
    if isinstance(population, Scores):
        return (2 * population.prevalence) ** -0.5
    if not isinstance(population, Labels) or population.classes > 2:
        return 1.0
    recall = population.last_recall or population.recall
    of_probit = np.sqrt(recall * (1 - recall)) / norm.pdf(norm.ppf(recall))
    # Only its root, as the worse model errs more often and so shows more.
    return np.sqrt(of_probit / (2 * (population.prevalence or 0.5)))


class Parameters:
    """Random parameters, rounded so that a label can state them."""

    def __init__(self, rng):
        self.rng = rng

    def uniform(self, low, high):
        return round(self.rng.uniform(low, high), 2)

    def log_uniform(self, low, high):
        return float(f"{low * (high / low) ** self.rng.random():.2g}")

    def rate(self, low, high):
        """A rate whose distance from 1 is log-uniform."""
        return round(1 - self.log_uniform(1 - high, 1 - low), 4)

    def count(self, low, high):
        """Log-uniform, as small counts are where methods fail."""
        return int(low * ((high + 1) / low) ** self.rng.random())

    def either(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def rows(self, fewest=30, most=MOST_ROWS):
        most = min(most, MOST_ROWS)
        return Rows(self.count(min(int(fewest), most), most))

    def groups(self, most=200):
        count = self.count(10, most)
        size = self.count(max(2, 100 // count), max(3, 600 // count))
        icc = self.uniform(0.05, 0.5)
        if self.rng.random() < 0.2:  # one group with a fifth to a half of the rows
            return Groups(count, size, icc, largest=int(count * size * self.uniform(0.25, 1)))
        return Groups(count, size, icc, self.uniform(0.2, 1))

    def runs(self):
        return Runs(self.count(100, MOST_ROWS), self.count(2, 10), self.log_uniform(0.0005, 0.08))

    def values(self, metric, kind):
        centres, spreads = VALUES[kind]
        return Values(metric, kind, self.uniform(*centres), self.uniform(*spreads))

    def population(self, metric, design=None):
        """A population for the families that vary something else, such as the design."""
        if metric == "accuracy":
            return Labels(metric, self.rate(0.55, 0.995))
        if metric == "macro_f1":
            recalls = self.rate(0.7, 0.97), self.rate(0.5, 0.9)
            return Labels(metric, *recalls, self.count(2, 6), self.uniform(0, 1))
        if metric in ("roc_auc", "average_precision"):
            luck = design.luck if isinstance(design, Runs) else 0.0
            return Scores(metric, self.rate(0.65, 0.95), self.log_uniform(0.1, 0.5), luck=luck)
        if metric in ("mean", "median"):
            return self.values(metric, self.either("normal", "log-normal", "logit-normal"))
        if metric in ("ece", "brier", "log_loss"):
            sharpness = self.log_uniform(1, 3)
            faults = self.uniform(0.2, 1), self.log_uniform(0.7, 1.6), self.uniform(0.1, 0.8)
            return Probabilities(metric, sharpness, *faults)
        df = None if metric == "mae" else self.either(None, self.count(8, 30))
        return Regression(metric, self.log_uniform(0.2, 2), df)

    def gap(self, population, design):
        """A difference in skill that a good test finds often, but not always."""
        error = design.resolution
        if not isinstance(design, Groups | Runs):  # there the groups or seeds bring most of it
            error *= _information_loss(population)
        return min(2.5, float(f"{self.rng.uniform(2, 4) * error:.2g}"))

    def models(self, count, unlike=False, gap=0.0):
        """Models of which the later half is worse by `gap`, so that some pairs stay equal."""
        shapes = np.zeros(count)
        correlations = np.full(count, self.uniform(0.1, 0.9))
        if unlike:
            ends = self.uniform(-1, -0.1), self.uniform(0.3, 1)
            shapes = self.rng.permutation(np.linspace(*ends, count))
            correlations = [self.uniform(0.1, 0.95) for _ in range(count)]
        gaps = gap * (np.arange(count) >= count / 2)
        return tuple(map(Model, shapes, gaps, correlations))
