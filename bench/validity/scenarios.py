"""The situations in which the defaults are measured."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import product

import numpy as np

import evalcore as ec
from bench.validity import populations as pop

SIZES = (30, 100, 1000, 10_000)
BOUNDED_MEAN = ec.metrics.mean(bounds=(0, 1))
RATIO = ec.metrics.from_sums(lambda sums: sums[0] / sums[1], name="ratio", vectorized=True)


def plain_mean(x):
    return x.mean()


@dataclass(frozen=True)
class Scenario:
    family: str
    setting: str
    metric: object
    population: Callable[[], tuple]
    n: int
    question: str = "estimate"
    equal: bool = False
    """Whether A and B swap at random, which makes them equally good."""
    truth: float | None = None
    groups: int = 0
    lopsided: bool = False
    seeds: int = 0
    models: int = 0
    weighted: bool = False
    required: bool = True
    """False where no method can hold its level, and the result is a stated limit."""

    @property
    def name(self):
        return ec.metrics.get(self.metric).name

    @property
    def is_null(self):
        return self.question != "estimate" and (self.equal or self.truth == 0)

    @property
    def limits_width(self):
        return self.n >= 1000 and self.required and not (self.seeds or self.weighted)

    @property
    def label(self):
        question = self.question + " of equals" * self.is_null
        size = f", n = {self.n}" * bool(self.n)
        return f"{self.family}: {question}, {self.name}, {self.setting}{size}"

    @cached_property
    def true_value(self):
        if self.truth is not None or self.equal or self.question == "leaderboard":
            return self.truth or 0.0
        *shared, a, b = (x.ravel() for x in self.population())
        metric = ec.metrics.get(self.metric)
        return metric(*shared, a) - (0 if self.question == "estimate" else metric(*shared, b))

    def draw(self, rng):
        """A test set in which at least two classes occur, and the options that go with it."""
        while True:
            (*shared, a, b), options = self._rows(rng)
            if not shared or np.any(shared[0] != shared[0][0]):
                break
        if self.question == "estimate":
            return (*shared, a), options
        if self.question == "compare":
            return (*shared, a, b), options
        if self.question == "compare_independent":
            *others, _, b = replace(self, question="compare", n=2 * self.n).draw(rng)[0]
            return ((*shared, a), (*others, b)), {}
        return self._leaderboard(rng), {"higher_is_better": True}

    def _rows(self, rng):
        arrays, options = self.population(), {}
        if self.groups:
            sizes = 1 + rng.poisson(10 * rng.lognormal(0, 0.7, self.groups))
            sizes[0] = 0.9 * sizes[1:].sum() if self.lopsided else sizes[0]
            unit = options["groups"] = np.repeat(np.arange(self.groups), sizes)
            at = rng.integers(3000, size=self.groups)[unit], rng.integers(100, size=len(unit))
            *shared, a, b = (x[at] for x in arrays)
        else:
            unit = np.arange(self.n)
            rows = rng.integers(arrays[0].shape[-1], size=self.n)
            *shared, a, b = (
                x[..., rows] if x.ndim == 1 else self._runs(rng, x, rows) for x in arrays
            )
        if self.seeds:
            options["runs"] = True
            if self.equal:  # a second draw of A's recipe, under B's name
                b = self._runs(rng, arrays[0], rows)
        elif self.equal:
            swap = (rng.random(unit[-1] + 1) < 0.5)[unit]
            a, b = np.where(swap, b, a), np.where(swap, a, b)
        if self.weighted:
            options["weights"] = rng.lognormal(0, 1, self.n)
        return (*shared, a, b), options

    def _runs(self, rng, array, rows):
        return array[rng.integers(len(array), size=self.seeds)[:, None], rows]

    def _leaderboard(self, rng):
        """Equal models that share the rows' difficulty; unless `equal`, the last is better."""
        difficulty = rng.normal(size=self.n)
        noise = 0.7 * (difficulty + rng.normal(size=(self.models, self.n)))
        noise[-1] += 0 if self.equal else 0.15
        truth = np.arange(self.n) % 4 == 0
        columns = {
            "accuracy": lambda: truth == (noise > -1),
            "macro_f1": lambda: truth == (noise > -1),
            "roc_auc": lambda: np.where(truth, 1, -1) * (noise + 0.7),
        }.get(self.name, lambda: np.exp(noise))()
        shared = () if self.name in ("mean", "median") else (truth,)
        return *shared, {f"m{i}": column for i, column in enumerate(columns)}


def _asked(family, setting, metric, population, sizes=SIZES, **options):
    """The estimate, the comparison with the weaker model, and the comparison of equals."""
    for n in sizes:
        one = Scenario(family, setting, metric, population, n, **options)
        yield one
        yield replace(one, question="compare")
        yield replace(one, question="compare", equal=True)


def _classification():
    for accuracy in (0.7, 0.95, 0.995):
        yield from _asked("Accuracy", f"{accuracy}", "accuracy", partial(pop.labels, 2, accuracy))
    binary = list(product(("f1", "mcc", "balanced_accuracy"), ((0.8, "even"), (0.995, "5%"))))
    binary += product(("f1", "precision", "mcc", "kappa", "balanced_accuracy"), [(0.9, "5%")])
    for metric, (accuracy, shares) in binary:
        population = partial(pop.labels, 2, accuracy, shares)
        setting = f"{accuracy}, {shares}"
        yield from _asked("2×2 metrics", setting, metric, population, SIZES[:3])
    hard = (3, 0.8, "zipf"), (100, 0.7, "zipf")
    others = (10, 0.95, "even"), (10, 0.8, "zipf"), (100, 0.7, "even"), (100, 0.995, "even")
    many = [
        *product(("macro_f1", "balanced_accuracy", "mcc"), hard),
        *product(["macro_f1"], others),
    ]
    for metric, (k, accuracy, shares) in many:
        population = partial(pop.labels, k, accuracy, shares)
        sizes = (1000,) if k == 100 else (10 * k, 1000)
        yield from _asked("Many classes", f"{k} {shares}, {accuracy}", metric, population, sizes)


def _scoring():
    ranked = ((0.5, 0.75, 1), (0.5, 0.95, 1), (0.5, 0.995, 1), (0.3, 0.9, 2), (0.05, 0.8, 1))
    for (family, metric), shape in product(
        (("ROC AUC", "roc_auc"), ("Average precision", "average_precision")),
        (*ranked, (0.05, 0.97, 1)),
    ):
        setting = "prevalence {}, AUC {}, spread {}".format(*shape)
        yield from _asked(family, setting, metric, partial(pop.scores, *shape), SIZES[:3])
    yield from _asked(
        "ROC AUC",
        "prevalence 0.05, AUC 0.8, spread 1",
        "roc_auc",
        partial(pop.scores, 0.05, 0.8),
        SIZES[3:],
    )
    for sharpness, n in product((1, 4), SIZES):
        population = partial(pop.probabilities, sharpness)
        yield Scenario(
            "Calibration error", f"calibrated, {sharpness}", "ece", population, n, truth=0.0
        )
    population = partial(pop.probabilities, 2, 2.0)
    yield from _asked("Calibration error", "overconfident", "ece", population, SIZES[:3])
    for kind, n in product(("one bad bin", "shifted"), SIZES[1:]):
        yield Scenario("Calibration error", kind, "ece", partial(pop.miscalibrated, kind), n)
    for metric in ("brier", "log_loss"):
        yield from _asked(
            "Mean loss", "calibrated", metric, partial(pop.probabilities, 3), SIZES[:3]
        )


def _losses():
    for kind in ("normal", "log-normal σ = 1", "bounded", "90% zeros"):
        yield from _asked("Mean loss", kind, "mean", partial(pop.losses, kind))
    for kind in ("bounded", "90% zeros"):
        population = partial(pop.losses, kind)
        yield from _asked("Mean loss", f"{kind}, declared", BOUNDED_MEAN, population, SIZES[:3])
    skewed = partial(pop.losses, "log-normal σ = 1")
    yield from _asked("Median", "log-normal σ = 1", "median", skewed, SIZES[:3])
    yield from _asked("Own metrics", "log-normal σ = 1", plain_mean, skewed, SIZES[:2])
    for n in SIZES[:3]:
        yield Scenario("Own metrics", "ratio", RATIO, lambda: (*skewed(), skewed()[1]), n)
    for metric, noise in (("mse", 1), ("rmse", 1), ("r2", 0.3), ("r2", 2)):
        yield from _asked(
            "Regression", f"noise {noise}", metric, partial(pop.regression, noise), SIZES[:3]
        )
    for n in SIZES:
        population, held = partial(pop.skewed_differences, 1), n >= 100
        family = "Skewed differences" if held else "Limits"
        yield Scenario(
            family, "log-normal σ = 1", "mean", population, n, "compare", truth=0, required=held
        )
    heavy = partial(pop.losses, "log-normal σ = 2")
    yield from _asked("Limits", "log-normal σ = 2", "mean", heavy, SIZES[:3], required=False)
    for metric, population in (
        ("accuracy", partial(pop.labels, 2, 0.9)),
        ("mean", partial(pop.losses, "bounded")),
    ):
        yield from _asked(
            "Weights", "log-normal weights", metric, population, SIZES[:3], weighted=True
        )


def _dependent():
    kinds = [("accuracy", "labels", 0.85), ("accuracy", "labels", 0.99), ("mean", "losses", 0)]
    kinds += [("macro_f1", "labels", 0.85), ("roc_auc", "scores", 0)]
    for (metric, kind, accuracy), count, lopsided in product(kinds, (10, 30, 200), (False, True)):
        setting = f"{accuracy or kind}, {count} groups" + ", one of nearly half" * lopsided
        population = partial(pop.grouped, kind, accuracy or 0.85)
        yield from _asked(
            "Groups", setting, metric, population, (0,), groups=count, lopsided=lopsided
        )
    for (accuracy, luck), seeds in product(((0.8, 0.1), (0.8, 0.0), (0.98, 0.1)), (3, 5, 10)):
        setting = f"{accuracy}, luck {luck}, {seeds} seeds"
        population = partial(pop.seeded, accuracy, luck)
        yield from _asked("Seeds", setting, "mean", population, (100, 3000), seeds=seeds)


def _many():
    for (metric, models), n, equal in product(
        (
            ("accuracy", 30),
            ("mean", 30),
            ("accuracy", 5),
            ("macro_f1", 5),
            ("roc_auc", 5),
            ("median", 5),
        ),
        SIZES[:3],
        (True, False),
    ):
        population = partial(pop.losses, "normal")
        yield Scenario(
            "Leaderboard",
            f"{models} models",
            metric,
            population,
            n,
            "leaderboard",
            equal,
            models=models,
        )
    apart = [("accuracy", partial(pop.labels, 2, a), f"{a}") for a in (0.7, 0.98)]
    apart += [("mean", partial(pop.losses, "log-normal σ = 1"), "log-normal σ = 1")]
    apart += [("roc_auc", partial(pop.scores, 0.3, 0.9), "AUC 0.9")]
    for (metric, population, setting), n, equal in product(apart, SIZES[:3], (True, False)):
        yield Scenario(
            "Independent samples", setting, metric, population, n, "compare_independent", equal
        )


def _real(folder):
    cifar = folder / "classifiers/cifar10_test_30models.csv"
    cifar = partial(pop.from_file, cifar, "label", "vgg16_keras", "resnet_basic_110")
    for metric in ("accuracy", "macro_f1"):
        yield from _asked("Real data", "CIFAR-10", metric, cifar, SIZES[1:3])
    crux = folder / "llm/evalarena_cruxeval_output.csv"
    crux = partial(pop.from_file, crux, "codellama-34b+cot", "codellama-13b+cot")
    yield from _asked("Real data", "CRUXEval", "mean", crux, SIZES[:3])
    for metric, n in product(("roc_auc", "average_precision", "brier", "ece"), SIZES[:3]):
        yield Scenario("Real data", "IMDB", metric, partial(pop.imdb, folder), n)


def scenarios(folder=None):
    real = _real(folder) if folder else ()
    return [*_classification(), *_scoring(), *_losses(), *_dependent(), *_many(), *real]
