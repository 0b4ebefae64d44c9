"""Fixed scenarios in which simpler methods are known to fail. Every run has them."""

from math import log

import numpy as np
from scipy.special import ndtr, ndtri

from bench.validity.classifiers import Labels, Probabilities, Scores
from bench.validity.designs import Apart, Groups, HardestLargest, Rows, Runs, Strata
from bench.validity.families import BOUNDED_MEAN
from bench.validity.measurements import Crashes, Drops, Regression, Values
from bench.validity.peers import WELCH, WILD_BOOTSTRAP
from bench.validity.scenarios import LIMITS, Model, Scenario, Simulated

HARD_CASES = "Known hard cases"


def _case(title, question, population, design, models=None, family=HARD_CASES, **settings):
    source = Simulated(population, design, tuple(models or [Model()]))
    return Scenario(family, question, source, title=title, **settings)


def _spreads(*spreads):
    """Independent models whose positives' scores have these standard deviations."""
    return [Model(log(spread, 3), correlation=0.0) for spread in spreads]


def _rankings():
    binormal = Scores("roc_auc", ndtr(1.2), 0.05, fixed_counts=True)
    title = "AUC of 15 exchangeable models, 30 positives in 600"
    yield _case(title, "leaderboard", binormal, Rows(600), [Model()] * 15)
    title = "AUC of 5 equal models with unlike spreads, 10 positives in 200"
    yield _case(title, "leaderboard", binormal, Rows(200), _spreads(0.3, 1, 1, 3, 3))
    title = "equal AUC with spreads 0.3 and 3, 30 positives in 600"
    yield _case(title, "compare", binormal, Rows(600), _spreads(0.3, 3))
    title = "AUC 0.85 with spread 3 at 2% prevalence, n = 1000"
    yield _case(title, "estimate", Scores("roc_auc", 0.85, 0.02, 3.0), Rows(1000))
    title = "equal average precision with spreads 0.3 and 3, n = 100"
    population = Scores("average_precision", 0.85, 0.2)
    yield _case(title, "compare", population, Rows(100), _spreads(0.3, 3))
    title = "equal average precision with spreads 0.4 and 3, 40% prevalence, n = 360"
    population = Scores("average_precision", 0.95, 0.4)
    yield _case(title, "compare", population, Rows(360), _spreads(0.4, 3))


def _scores():
    title = "5 equal means with drops in 5% to 20% of rows, n = 100"
    models = [Model(shape, correlation=0.0) for shape in np.linspace(0, 1, 5)]
    yield _case(title, "leaderboard", Drops(0.05), Rows(100), models)
    for n in (30, 60):
        title = f"bounded scores with 3% crashes, n = {n}"
        yield _case(title, "estimate", Crashes(40, 0.03), Rows(n), metric=BOUNDED_MEAN)
    crashes = Crashes(20, 0.03, to_zero=True)
    for question, title, gap in (
        ("compare", "3% crashes against 3% lower scores, n = 30", 0.0),
        ("margin", "3% crashes that cost exactly the margin, n = 30", -0.03),
    ):
        models = Model(), Model(1.0, gap)
        yield _case(title, question, crashes, Rows(30), models, metric=BOUNDED_MEAN)
    title = "medians of five-point ratings, n = 30"
    models = Model(), Model(gap=0.2)
    yield _case(title, "compare", Values("median", "ratings", 3.6), Rows(30), models)


def _classes():
    for metric in ("macro_f1", "balanced_accuracy"):
        for classes, n in ((20, 200), (100, 1000), (500, 1000)):
            title = f"{metric} over {classes} Zipf classes, n = {n}"
            population = Labels(metric, 0.95, 0.4, classes, zipf=1.0)
            yield _case(title, "estimate", population, Rows(n), thin_classes=True)


def _designs():
    title = "accuracies 0.9, 0.85, 0.8 and 0.1 in one group of 200 and eleven of 10"
    models = [Model(gap=ndtri(0.9) - ndtri(accuracy)) for accuracy in (0.9, 0.85, 0.8, 0.1)]
    design = Groups(12, 10, 0.1, largest=200)
    yield _case(title, "leaderboard", Labels("accuracy", 0.9), design, models)
    accuracy = Labels("accuracy", 0.8)
    title = "a gap in accuracy over 10 unequal groups"
    models = Model(), Model(gap=0.3)
    yield _case(title, "compare", accuracy, Groups(10, 20, 0.2, 0.8), models, rival=WILD_BOOTSTRAP)
    title = "2 seeds whose luck outweighs the rows'"
    yield _case(title, "estimate", accuracy, Runs(1000, 2, 0.03))
    title = "5 seeds correlated 0.9 between the models"
    models = Model(correlation=0.9), Model(gap=0.2, correlation=0.9)
    yield _case(title, "compare", accuracy, Runs(1000, 5, 0.03, pairing=0.9), models)
    for n_a in (5, 3):
        title = f"{n_a} final scores against 3"
        population = Values("mean", "normal", 0.815, 0.01)
        models = Model(), Model(gap=2.5)
        yield _case(title, "compare_independent", population, Apart(n_a, 3), models, rival=WELCH)
    title = "accuracy in two strata of unlike difficulty, n = 100"
    models = [Model(correlation=0.9)]
    yield _case(title, "estimate", Labels("accuracy", 0.55), Strata((50, 50)), models)
    title = "the leader of 20 equal checkpoints, n = 500"
    yield _case(title, "leaderboard", accuracy, Rows(500), [Model(correlation=0.2)] * 20)


def _limits():
    for metric in ("rmse", "r2"):
        title = f"{metric} with t(3) errors, n = 100"
        yield _case(title, "estimate", Regression(metric, 0.5, df=3), Rows(100), family=LIMITS)
    title = "log loss of a confident model under 1% label noise, n = 100"
    population = Probabilities("log_loss", 30.0, label_noise=0.01)
    yield _case(title, "estimate", population, Rows(100), family=LIMITS)
    title = "accuracy over 30 groups, of which the largest are the hardest"
    design = HardestLargest(30, 0.4, 1.2)
    models = [Model(correlation=0.9)]
    yield _case(title, "estimate", Labels("accuracy", 0.7), design, models, family=LIMITS)


def hard_cases():
    return [*_rankings(), *_scores(), *_classes(), *_designs(), *_limits()]
