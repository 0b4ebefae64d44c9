"""Real predictions as populations: a test set is drawn from a file's rows, with replacement."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, partial

import numpy as np
from scipy.stats import rankdata

from bench.validity.classifiers import calibration_error, confusion_metric
from bench.validity.families import FEW_RESAMPLES
from bench.validity.hard_cases import HARD_CASES
from bench.validity.scenarios import Sample, Scenario

REAL_DATA = "Real data"


def true_value(metric, *arrays):
    """A whole file's score, computed without evalcore."""
    if metric == "mean":
        return arrays[0].mean()
    truth, output = arrays
    n = len(truth)
    if metric == "brier":
        return np.mean((truth - output) ** 2)
    if metric == "ece":
        return calibration_error(output, truth, 1 / n)
    if metric == "roc_auc":
        positives = truth.sum()
        return (rankdata(output)[truth == 1].mean() - (positives + 1) / 2) / (n - positives)
    if metric == "average_precision":
        return np.mean(rankdata(-output[truth == 1], "max") / rankdata(-output, "max")[truth == 1])
    classes = truth.max() + 1
    counts = (np.bincount(x, minlength=classes) for x in (truth[truth == output], truth, output))
    return confusion_metric(metric, *(count / n for count in counts))


@dataclass(frozen=True)
class Recorded:
    name: str
    read: Callable[[], Sample]
    metric: str
    n: int
    models: int = 1
    shuffled: bool = False
    """Whether each row's outputs go to the models at random, which makes the models equal."""

    @property
    def setting(self):
        return f"{self.name}, n {self.n}" + ", outputs shuffled" * self.shuffled

    @cached_property
    def true_values(self):
        shared, outputs, _ = self.read()
        outputs = outputs[: self.models]
        if self.shuffled:
            shared = [np.tile(x, self.models) for x in shared]
            outputs = [np.concatenate(outputs)] * self.models
        return np.array([true_value(self.metric, *shared, output) for output in outputs])

    def draw(self, rng):
        shared, outputs, _ = self.read()
        rows = rng.integers(len(outputs[0]), size=self.n)
        outputs = np.array([output[rows] for output in outputs[: self.models]])
        if self.shuffled:
            outputs = rng.permuted(outputs, axis=0)
        return Sample(tuple(x[rows] for x in shared), list(outputs), {})


def _columns(path, *names):
    table = np.genfromtxt(path, delimiter=",", names=True, deletechars="", encoding="utf-8")
    return [table[name] for name in names]


@cache
def _labels(path, *names):
    truth, *outputs = (column.astype(int) for column in _columns(path, *names))
    return Sample((truth,), outputs, {})


@cache
def _cruxeval(folder):
    path = folder / "llm/evalarena_cruxeval_output.csv"
    return Sample((), _columns(path, "codellama-34b+cot", "codellama-13b+cot"), {})


@cache
def _imdb(folder):
    truth = np.load(folder / "classifiers/imdb_test_set_original_labels.npy").astype(int)
    chance = np.load(folder / "classifiers/imdb_test_set_pyx.npy")[:, 1]
    return Sample((truth,), [np.clip(chance, 0, 1)], {})


def real_scenarios(folder, draw):
    path = folder / "classifiers/imagenet_resnet101.csv"
    read = partial(_labels, path, "true_label", "pred_label")
    source = Recorded("ImageNet", read, "macro_f1", 1000)
    title = "macro_f1 of ResNet-101 on 1000 ImageNet rows"
    yield Scenario(HARD_CASES, "estimate", source, title=title, thin_classes=True)
    path = folder / "classifiers/cifar10_test_30models.csv"
    cifar = partial(_labels, path, "label", "vgg16_keras", "cudaconvnet")
    for name, read, metric in (
        ("CIFAR-10", cifar, "accuracy"),
        ("CIFAR-10", cifar, "macro_f1"),
        ("CRUXEval", partial(_cruxeval, folder), "mean"),
    ):
        yield Scenario(REAL_DATA, "estimate", Recorded(name, read, metric, draw.rows(100).n))
        for shuffled in (True, False):
            source = Recorded(name, read, metric, draw.rows(100).n, 2, shuffled)
            yield Scenario(REAL_DATA, "compare", source)
    for metric in ("roc_auc", "average_precision", "brier", "ece"):
        source = Recorded("IMDB", partial(_imdb, folder), metric, draw.rows().n)
        options = FEW_RESAMPLES if metric == "ece" else {}
        yield Scenario(REAL_DATA, "estimate", source, options=options)
