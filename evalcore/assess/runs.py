"""Several training runs of each model: uncertainty from the seeds as well as the examples."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from evalcore.arrays import as_float, bisect, namespace, ratio
from evalcore.assess.evidence import Evidence
from evalcore.assess.fit import Fit
from evalcore.assess.methods import of_critical, with_thin_classes
from evalcore.assess.verdict import cautious
from evalcore.backend import Array, backend_of
from evalcore.inputs.design import Keywords
from evalcore.inputs.door import Door
from evalcore.inputs.options import Alternative
from evalcore.intervals.proportions import critical
from evalcore.metrics import Metric
from evalcore.metrics.rows import Rows, encode
from evalcore.metrics.table import Dense
from evalcore.resampling.summaries import spread_of
from evalcore.results.codes import Method
from evalcore.tails import Outcome, outcome, sided, welch_df

Runs: TypeAlias = bool | Literal["paired"]

LARGEST_Z = 7.0


def check_runs(runs: object) -> None:
    if runs not in (True, False, "paired"):
        raise TypeError(f'runs must be True or False, or to compare models "paired"; got {runs!r}')


def encode_runs(
    metric: Metric,
    door: Door,
    shared: Sequence[Any],
    models: dict[str, Any],
    keywords: Keywords,
    runs: Runs = True,
) -> tuple[Rows, list[range]]:
    """Every run as a model of its own, and which of those belong to each of `models`.

    A model with one axis fewer than the others is fixed: it has no seeds.
    """
    deepest = max(map(_depth, models.values()))
    each = dict[str, Any]()
    spans = []
    for model, given in models.items():
        name = f"the runs {model}".strip()
        own = [given] if _depth(given) < deepest else _runs_of(metric, door, given, name)
        spans.append(range(len(each), len(each) + len(own)))
        each |= {f"{model} of run {i}".strip(): run for i, run in enumerate(own)}
    counts = {len(span) for span in spans} - {1}
    if runs == "paired" and len(counts) > 1:
        raise ValueError(f'runs="paired" needs as many runs of each model, got {sorted(counts)}')
    return encode(metric, door, shared, each, keywords), spans


def _depth(given: Any) -> int:
    if isinstance(given, list | tuple):
        return 1 + (_depth(given[0]) if given else 0)
    return len(getattr(given, "shape", ()))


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
        raise ValueError(
            f"runs= needs (seeds, n) with 2 or more seeds, got {runs.shape}; a fixed model has no "
            "axis of seeds"
        )
    if hasattr(given, "iterrows"):
        return [run for _, run in given.iterrows()]
    return [runs[i, ...] for i in range(runs.shape[0])]


class Errors(NamedTuple):
    """Standard errors of shape (1, 1), and their degrees of freedom."""

    seeds: Array
    seeds_df: Array
    rows: Array
    """Less the runs' noise on each row, which `seeds` holds too."""
    all_rows: Array
    rows_df: Array

    @property
    def total(self) -> Array:
        xp = namespace(self.rows)
        return xp.maximum(xp.hypot(self.seeds, self.rows), self.all_rows)

    def half_width(self, tails: Array) -> Array:
        """Banerjee (1960): each part's own t half-width, added in quadrature."""
        xp = namespace(self.rows)
        t = critical(tails, self.rows_df)
        both = xp.hypot(critical(tails, self.seeds_df) * self.seeds, t * self.rows)
        return xp.maximum(both, t * self.all_rows)


def errors_of(evidence: Evidence, runs: Runs) -> Errors:
    xp = evidence.xp
    study = evidence.study
    smooth = study.sample.with_one_value().metric.smooth
    all_rows = evidence.std_error if smooth else spread_of(evidence.replicates)[:, None]
    spans = [
        slice(x.start, x.stop)
        for x in (evidence.combine.plus, evidence.combine.minus)
        if len(x) > 1
    ]
    sides = [(study.sample.value[span], study.influence.values[span, :]) for span in spans]
    if runs == "paired" and len(sides) == 2:
        sides = [(sides[0][0] - sides[1][0], sides[0][1] - sides[1][1])]
    seeds = [(0 * all_rows, 1)] * (not sides)
    noises = [0 * all_rows]
    for values, influences in sides:
        count = values.shape[0]
        scale = (count * (count - 1)) ** 0.5
        seeds.append((_norm(values - xp.mean(values)) / scale, count - 1))
        own = Dense(influences - xp.mean(influences, axis=0)).spread(study.influence.copies)
        noises += [_norm(own) / scale] * smooth
    twice = xp.minimum(ratio(_norm(xp.stack(noises)), all_rows, 0.0), 1.0)
    return Errors(
        seeds=_norm(xp.stack([error for error, _ in seeds])),
        seeds_df=welch_df(*seeds),
        rows=all_rows * xp.sqrt(1 - twice**2),
        all_rows=all_rows,
        rows_df=evidence.moment_df if smooth else study.df,
    )


def _norm(x: Array) -> Array:
    return Dense(namespace(x).reshape(x, (1, -1))).spread()[:, None]


def over_runs(evidence: Evidence, runs: Runs = True) -> Fit:
    """The interval for a mean over runs, or for the difference of two such means."""
    errors = errors_of(evidence, runs)
    skewness = evidence.skewness * ratio(evidence.std_error, errors.total, 0.0) ** 3
    t = ratio(errors.half_width(evidence.tails), errors.total, critical(evidence.tails))
    fit = of_critical(evidence, evidence.value, errors.total, t, Method.OVER_RUNS, skewness)
    return with_thin_classes(evidence, fit)


def p_value_over_runs(evidence: Evidence, alternative: Alternative, runs: Runs = True) -> Outcome:
    """The tail at which the half-width is the difference, or the interval's if that is larger."""
    xp = evidence.xp
    backend = backend_of(evidence.value)
    errors = errors_of(evidence, runs)
    gap = evidence.value
    z = bisect(
        lambda z: errors.half_width(backend.normal_cdf(-z)) >= xp.abs(gap),
        xp.zeros_like(gap),
        xp.full_like(gap, LARGEST_Z),
    )
    above, below = (backend.normal_cdf(side * xp.sign(gap) * z) for side in (-1, 1))
    p_value = xp.maximum(sided(above, below, alternative), as_float(evidence.is_rounding))
    return cautious(
        outcome(p_value[0, 0], Method.OVER_RUNS), over_runs(evidence, runs), alternative
    )
