"""Is A better than B?"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import inf
from typing import Any, Literal

from evalcore import metrics
from evalcore.assess import differences
from evalcore.assess.defaults import default
from evalcore.assess.estimate import finish, interval_named
from evalcore.assess.evidence import Evidence
from evalcore.assess.fit import Wanted
from evalcore.assess.methods import OF_PAIRS, Interval
from evalcore.assess.paired_tests import TESTS, default_test
from evalcore.assess.runs import Runs, encode_runs, p_value_over_runs
from evalcore.assess.study import Study
from evalcore.assess.verdict import cautious, conclude, tail_grid
from evalcore.inputs.design import Keywords
from evalcore.inputs.options import Alternative, check_between, check_choice
from evalcore.metrics import Metric, MetricLike
from evalcore.metrics.arguments import split_models
from evalcore.metrics.sample import A_MINUS_B, Contrast
from evalcore.results import Comparison
from evalcore.tails import Outcome


def compare(
    metric: MetricLike,
    *data: Any,
    method: str | None = None,
    test: str | None = None,
    level: float = 0.95,
    alternative: Alternative = "two-sided",
    higher_is_better: bool | None = None,
    margin: float | None = None,
    runs: Runs = False,
    names: tuple[str, str] = ("A", "B"),
    mask: Any = None,
    weights: Any = None,
    groups: Any = None,
    strata: Any = None,
    over: Literal["rows", "groups"] = "rows",
    resamples: int = 10_000,
    rng: Any = 0,
    backend: str | None = None,
) -> Comparison:
    """Two models on the same rows. The last two arrays of `data` are A's and B's.

    The options that `estimate` has mean the same here.

    Args:
        method: The interval of the difference, by name.
        test: The test, by name. The p-value is then that test's own, and a verdict needs the
            interval to agree.
        alternative: "greater" tests only whether A − B is above zero, and "less" below.
        higher_is_better: The direction of a metric that has none of its own.
        margin: Also ask whether A is no worse than B by this much, and whether they are
            within it of each other.
        runs: Each model's array has a first axis of training runs, except that of a fixed
            baseline. "paired" says that run i of A and run i of B share a seed.
        names: What to call the two in print.

    >>> truth, a, b = [1] * 100, [1] * 80 + [0] * 20, [1] * 70 + [0] * 30
    >>> compare("accuracy", truth, a, b)
    accuracy, n = 100
      A           0.800 (95% CI 0.711 to 0.867; wilson)
      B           0.700 (95% CI 0.604 to 0.781; wilson)
      difference  0.100 (95% CI 0.055 to 0.174; tango)
    A is better than B (p = 0.000977, mcnemar_mid_p).
    """
    wanted = Wanted(level, alternative)
    interval = interval_named(method, runs)
    definition = metrics.get(metric)
    check_choice(test, "test", (None,) if runs else (None, *TESTS))
    direction = direction_of(definition, higher_is_better, margin)
    keywords = Keywords(mask, weights, groups, strata, over)
    door = definition.door(data, (*keywords, rng), backend)
    tails = tail_grid(door, wanted)
    if runs:
        shared = split_models(definition, data, 2)
        models = dict(zip("AB", data[-2:], strict=True))
        rows, spans = encode_runs(definition, door, shared, models, keywords, runs)
        contrast = Contrast(spans[0], spans[1], spans[1].stop)
    else:
        rows, contrast = definition.rows(door, data, keywords, models=2), A_MINUS_B
    evidence = Evidence(Study(door, rows, resamples, rng), tails, contrast)
    each = default if method in OF_PAIRS else interval
    chosen = (
        TESTS[test] if test else partial(p_value_over_runs, runs=runs) if runs else default_test
    )
    if method is None and not runs:
        interval = differences.interval
    elif method is not None and test is None:
        chosen = partial(_beside, interval)
    options = wanted, direction, margin, names
    return compare_evidence(evidence, interval, each, chosen, *options, named=test is not None)


def _beside(interval: Interval, evidence: Evidence, alternative: Alternative) -> Outcome:
    """The default test, unless the interval that the user named is more cautious."""
    return cautious(default_test(evidence, alternative), evidence.fit_by(interval), alternative)


def compare_evidence(
    evidence: Evidence,
    interval: Interval,
    each: Interval,
    test: Callable[[Evidence, Alternative], Outcome],
    wanted: Wanted,
    direction: bool | None,
    margin: float | None,
    names: tuple[str, str],
    named: bool = False,
) -> Comparison:
    """With `interval` for the difference, and `each` for A and for B."""
    door, two_sided = evidence.study.door, Wanted(wanted.level, "two-sided")
    evidence.study.sample.with_one_value()
    fit = evidence.fit_by(interval).held(evidence.value, evidence.range)
    tails = tail_grid(door, two_sided)[:1]
    sides = [replace(evidence, tails=tails, combine=evidence.combine.side(i)) for i in (0, 1)]
    a, b = (finish(side, each(side), two_sided) for side in sides)
    estimates = (a, b, finish(evidence, fit, wanted))
    tested = test(evidence, wanted.alternative)
    result = conclude(estimates, fit, tested, wanted, direction, margin, named)
    return replace(result, names=two_names(names)).exported(door)


def direction_of(
    metric: Metric, higher_is_better: bool | None, margin: float | None
) -> bool | None:
    if higher_is_better not in (None, True, False):
        raise TypeError(f"higher_is_better must be True or False, got {higher_is_better!r}")
    direction = metric.higher_is_better if higher_is_better is None else bool(higher_is_better)
    if margin is not None:
        check_between(margin, "margin", 0, inf)
        span = metric.bounds[1] - metric.bounds[0]
        if margin >= span:
            raise ValueError(
                f"margin={margin!r} would pass any model, as {metric.name} spans only {span:g}; "
                "give it in the metric's own unit, not in percent"
            )
        if direction is None:
            raise ValueError(f"{metric.name} has no direction; margin= needs higher_is_better=")
    return direction


def two_names(names: Any) -> tuple[str, str]:
    if isinstance(names, str) or len(names) != 2:
        raise ValueError(f"names must be a pair, for A and B, got {names!r}")
    return str(names[0]), str(names[1])
