"""How good is this model?"""

from functools import partial
from typing import Any, Literal

from evalcore import metrics
from evalcore.assess.defaults import default
from evalcore.assess.evidence import Evidence
from evalcore.assess.fit import Fit, Wanted
from evalcore.assess.methods import INTERVALS, Interval
from evalcore.assess.runs import Runs, check_runs, encode_runs, over_runs
from evalcore.assess.study import Study
from evalcore.inputs.design import Keywords
from evalcore.inputs.options import Alternative, check_choice, check_flags, tail_of
from evalcore.metrics import MetricLike
from evalcore.metrics.arguments import split_models
from evalcore.metrics.sample import Contrast
from evalcore.results import Estimate


def estimate(
    metric: MetricLike,
    *data: Any,
    method: str | None = None,
    level: float = 0.95,
    alternative: Alternative = "two-sided",
    runs: bool = False,
    mask: Any = None,
    weights: Any = None,
    groups: Any = None,
    strata: Any = None,
    over: Literal["rows", "groups"] = "rows",
    resamples: int = 10_000,
    rng: Any = 0,
    backend: str | None = None,
) -> Estimate:
    """A metric's value on `data`, with an interval that holds its `level`.

    Args:
        metric: A name, a `Metric`, or a function of the arrays in `data`.
        data: The metric's arrays, such as the truth and a prediction. Axis 0 is the row.
        method: An interval by name. The default suits the metric and the data.
        alternative: "greater" gives a lower bound alone, and "less" an upper one.
        runs: The model's array has a first axis of training runs. The value is their mean,
            and the interval allows for the seeds as well as the examples.
        mask: False where an entry is absent.
        weights: Each row's importance; their scale does not matter.
        groups: Ids of rows that are not independent, such as one patient's.
        strata: Ids of parts of the data whose sizes were fixed in advance.
        over: "groups" gives each group the same weight, however many rows it has.
        resamples: For the methods that resample.
        rng: An integer or a JAX key.
        backend: "numpy" or "jax". The default follows the arrays.

    >>> estimate("accuracy", [1] * 40, [1] * 40)
    accuracy = 1.000 (95% CI 0.912 to 1.000; wilson), n = 40
    """
    check_flags(runs=runs)
    wanted, interval = Wanted(level, alternative), interval_named(method, runs)
    tail, definition = tail_of(*wanted), metrics.get(metric)
    keywords = Keywords(mask, weights, groups, strata, over)
    door = definition.door(data, (*keywords, rng), backend)
    if runs:
        shared = split_models(definition, data, 1)
        rows, (span,) = encode_runs(definition, door, shared, {"": data[-1]}, keywords)
        contrast = Contrast(span, of=len(span))
    else:
        rows, contrast = definition.rows(door, data, keywords), Contrast()
    evidence = Evidence(Study(door, rows, resamples, rng), door.xp.asarray([tail]), contrast)
    return finish(evidence, interval(evidence), wanted).exported(door)


def interval_named(method: str | None, runs: Runs = False) -> Interval:
    check_runs(runs)
    if method is None:
        return partial(over_runs, runs=runs) if runs else default
    if runs:
        raise ValueError("runs=True has an interval of its own; leave method out")
    check_choice(method, "method", INTERVALS)
    return INTERVALS[method]


def finish(evidence: Evidence, fit: Fit, wanted: Wanted) -> Estimate:
    name = f"difference in {evidence.metric.name}" if evidence.paired else evidence.metric.name
    rows, shape = evidence.design.rows, evidence.study.sample.shape
    result = wanted.estimate(fit, evidence.value, rows, name, evidence.range, shape)
    return result.labelled(evidence.metric.labels)
