"""Several training runs of each model: uncertainty from the seeds as well as the examples."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from evalcore.arrays import namespace, ratio
from evalcore.assess.evidence import Evidence
from evalcore.assess.fit import Fit
from evalcore.assess.methods import of_error
from evalcore.backend import Array
from evalcore.inputs.design import Keywords
from evalcore.inputs.door import Door
from evalcore.inputs.options import Alternative
from evalcore.metrics import Metric
from evalcore.metrics.arguments import split_models
from evalcore.metrics.rows import Rows, encode
from evalcore.metrics.sample import Contrast
from evalcore.metrics.table import Dense
from evalcore.resampling.summaries import spread_of
from evalcore.results.codes import Method
from evalcore.tails import Outcome, outcome, p_value_of, standardized, welch_df


def encode_runs(
    metric: Metric, door: Door, data: Sequence[Any], sides: Sequence[str], keywords: Keywords
) -> tuple[Rows, Contrast]:
    """Every run as a model of its own, and the mean of A's runs, less that of B's."""
    shared = split_models(metric, data, len(sides))
    models = dict[str, Any]()
    spans = []
    for side, given in zip(sides, data[len(shared) :], strict=True):
        runs = _runs_of(metric, door, given, f"the runs {side}".strip())
        spans.append(range(len(models), len(models) + len(runs)))
        models |= {f"{side} of run {i}".strip(): run for i, run in enumerate(runs)}
    contrast = Contrast(spans[0], spans[1] if len(spans) > 1 else range(0), len(models))
    return encode(metric, door, shared, models, keywords), contrast


def _runs_of(metric: Metric, door: Door, given: Any, name: str) -> Sequence[Any]:
    """Each run as it was given, so that it may be a tuple of arrays, or keep its index."""
    if isinstance(given, tuple) and metric.arguments is None and given and np.ndim(given[0]) > 1:
        raise ValueError(
            f"{name} are a tuple of matrices, which could be runs or the metric's arrays; pass a "
            "list with each run's matrix or tuple of arrays"
        )
    if isinstance(given, list | tuple) and len(given) > 1 and hasattr(given[0], "__len__"):
        return given
    runs = door.array(given, name)
    if runs.ndim < 2 or runs.shape[0] < 2:
        raise ValueError(f"runs=True needs (seeds, n) with 2 or more seeds, got {runs.shape}")
    if hasattr(given, "iterrows"):
        return [run for _, run in given.iterrows()]
    return [runs[i, ...] for i in range(runs.shape[0])]


def over_runs(evidence: Evidence) -> Fit:
    """The interval for a mean over runs, or for the difference of two such means."""
    error, df = error_and_df(evidence)
    skewness = evidence.skewness * ratio(evidence.std_error, error, 0.0) ** 3
    return of_error(evidence, evidence.value, error, df, Method.OVER_RUNS, skewness)


def test_over_runs(evidence: Evidence, alternative: Alternative) -> Outcome:
    error, df = error_and_df(evidence)
    p_value = p_value_of(standardized(evidence.value, error), alternative, df)
    return outcome(p_value[0, 0], Method.OVER_RUNS)


def error_and_df(evidence: Evidence) -> tuple[Array, Array]:
    """From examples and seeds. Both count the runs' noise on each example: take it off once."""
    xp, study, examples = evidence.xp, evidence.study, evidence.std_error
    if not study.sample.with_one_value().metric.smooth:
        examples = spread_of(evidence.replicates)[:, None]
    seeds, noises = [], []
    for runs in filter(None, (evidence.combine.plus, evidence.combine.minus)):
        span = slice(runs.start, runs.stop)
        scale = (len(runs) * (len(runs) - 1)) ** 0.5
        values, pulls = study.sample.value[span], study.influence.values[span, :]
        seeds.append((_norm(values - xp.mean(values)) / scale, len(runs) - 1))
        own = Dense(pulls - xp.mean(pulls, axis=0)).spread(study.influence.copies)
        noises.append(_norm(own) / scale if study.metric.smooth else 0 * examples)
    whole = _norm(xp.stack([examples, *(error for error, _ in seeds)]))
    twice = xp.minimum(ratio(_norm(xp.stack(noises)), whole, 0.0), 1.0)
    error = xp.maximum(whole * xp.sqrt(1 - twice**2), examples)
    # Satterthwaite's rule is too bold with three seeds. This weighting is close to Cochran's.
    share = ratio(examples, whole, 1.0) ** 2
    return error, 1 / (share / study.df + (1 - share) / welch_df(*seeds))


def _norm(x: Array) -> Array:
    return Dense(namespace(x).reshape(x, (1, -1))).spread()[:, None]
