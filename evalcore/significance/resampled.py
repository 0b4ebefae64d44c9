"""Permutation and DeLong tests. They work under `jit` and `vmap`."""

from dataclasses import replace
from typing import Any

from evalcore import metrics
from evalcore.arrays import is_text
from evalcore.inputs.design import Keywords
from evalcore.inputs.door import Door
from evalcore.inputs.labels import Label
from evalcore.inputs.options import Alternative, check_alternative, check_flags, check_resamples
from evalcore.metrics import Metric, MetricLike
from evalcore.metrics.arguments import own_arrays
from evalcore.metrics.sample import A_MINUS_B
from evalcore.resampling.jackknife import jackknife
from evalcore.resampling.request import Request
from evalcore.results import Significance, significance
from evalcore.results.codes import Method
from evalcore.significance import shuffles, swaps
from evalcore.tails import p_value_of, standardized


def permutation_test(
    a: Any,
    b: Any = None,
    *,
    paired: bool | None = None,
    metric: MetricLike = "mean",
    alternative: Alternative = "two-sided",
    resamples: int = 10_000,
    rng: Any = 0,
    backend: str | None = None,
) -> Significance:
    """Does `metric` differ between `a` and `b`? The statistic is that difference.

    Say whether the samples are `paired`. Without `b`, `a` holds paired differences. If there
    are no more arrangements than `resamples`, each is taken once and the p-value is exact. A
    paired test rounds `resamples` up to a power of two.

    >>> float(permutation_test([0.1, 0.2, -0.3, 0.4]).p_value * 16)
    10.0
    """
    check_alternative(alternative)
    resamples = check_resamples(resamples)
    if paired is None and b is not None:
        raise TypeError("say paired=True if a and b are on the same rows, else paired=False")
    if paired is not None:
        check_flags(paired=paired)
    if b is None and paired is not None and not paired:
        raise TypeError(
            "paired=False needs the second sample, b; alone, a holds paired differences"
        )
    definition = metrics.get(metric)
    door = definition.door((a,) if b is None else (a, b), (rng,), backend)
    request = Request(door.engine.key(rng), resamples)
    if b is not None and not paired:
        pooled = pool(definition, door, *(own_arrays(definition, x, 0) for x in (a, b)))
        gap, tested = shuffles.permutation(door, pooled, request, alternative)
    else:
        b = door.xp.zeros(door.array(a, "a").shape) if b is None else b
        rows = definition.rows(door, (a, b), Keywords(), models=2)
        sample = definition.tabulated(door, rows).with_one_value()
        gap = replace(sample, contrast=A_MINUS_B).value[0]
        tested = swaps.permutation(door, rows, request, alternative)
    return significance(door, tested.test, gap, tested.p_value, ("difference", gap), alternative)


def pool(metric: Metric, door: Door, a: tuple[Any, ...], b: tuple[Any, ...]) -> shuffles.Pooled:
    """Two independent samples as one, with A's rows first."""
    pairs = [(door.array(x, "a"), door.array(y, "b")) for x, y in zip(a, b, strict=True)]
    for x, y in pairs:
        if 0 in (x.ndim, y.ndim, *x.shape, *y.shape) or x.shape[1:] != y.shape[1:]:
            raise ValueError(f"a and b need rows of one shape, got shapes {x.shape} and {y.shape}")
    for side in zip(*pairs, strict=True):
        metric.rows(door, side, Keywords())  # so that a fault is reported at its own row
    data = tuple(
        door.xp.concat(pair if is_text(pair[0]) else _alike(door, *pair)) for pair in pairs
    )
    sample = metric.tabulated(door, metric.rows(door, data, Keywords()), most_cells=0)
    return shuffles.Pooled(sample.with_one_value(), pairs[0][0].shape[0])


def _alike(door: Door, x: Any, y: Any) -> tuple[Any, Any]:
    return (x, y) if x.dtype == y.dtype else (door.numbers(x, "a"), door.numbers(y, "b"))


def delong_test(
    truth: Any,
    scores_a: Any,
    scores_b: Any,
    *,
    positive: Label | None = None,
    alternative: Alternative = "two-sided",
) -> Significance:
    """Do two models' ROC AUCs on the same rows differ? The statistic is DeLong's Z."""
    check_alternative(alternative)
    metric, data = metrics.roc_auc(positive=positive), (truth, scores_a, scores_b)
    door = Door(*data)
    sample = metric.tabulated(door, metric.rows(door, data, Keywords(), models=2))
    sample = replace(sample, contrast=A_MINUS_B)
    gap = sample.centred[0]
    z = standardized(gap, jackknife(sample).moments()[0][0])
    effect = "difference in AUC", gap
    return significance(door, Method.DELONG, z, p_value_of(z, alternative), effect, alternative)
