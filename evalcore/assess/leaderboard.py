"""Which of many models is best, on one test set or across several?"""

from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations
from typing import Any, Literal

import numpy as np

from evalcore import metrics
from evalcore.arrays import as_float, as_integer, namespace
from evalcore.assess import pairwise
from evalcore.assess.compare import direction_of
from evalcore.assess.estimate import finish, interval_named
from evalcore.assess.evidence import Evidence
from evalcore.assess.fit import Fit, Wanted
from evalcore.assess.runs import Runs, encode_runs
from evalcore.assess.study import Study
from evalcore.assess.verdict import tail_grid
from evalcore.assess.winner import corrected_score
from evalcore.backend import Array
from evalcore.exact import wilcoxon
from evalcore.inputs import samples
from evalcore.inputs.alignment import check_alignment
from evalcore.inputs.design import Keywords
from evalcore.inputs.door import check_shapes
from evalcore.inputs.options import backend_for, check_choice, check_flags, tail_of
from evalcore.metrics import MetricLike
from evalcore.metrics.arguments import split_models
from evalcore.metrics.rows import encode
from evalcore.metrics.sample import Contrast, Sample, tabulate
from evalcore.resampling.request import at_home
from evalcore.results import Estimate, Leaderboard, Ranking
from evalcore.results.codes import Method
from evalcore.results.leaderboard import beats
from evalcore.significance.many import adjust, friedman_test, ranks_by_row

MOST_MERGED = 8


def _named(models: Any) -> dict[str, Any]:
    if not isinstance(models, Mapping) and hasattr(models, "columns"):
        if len(set(models.columns)) < len(models.columns):
            raise ValueError(f"the models need different names, got {[*models.columns]!r:.200}")
        models = {name: models[name] for name in models.columns}
    if not isinstance(models, Mapping):
        raise TypeError(
            f"the models must come as a dict or a data frame, got {type(models).__name__}"
        )
    named = {str(name): values for name, values in models.items()}
    if len(named) < max(2, len(models)):
        raise ValueError(f"there must be 2 or more models with different names, got {[*models]}")
    return named


def leaderboard(
    metric: MetricLike,
    *data: Any,
    method: str | None = None,
    level: float = 0.95,
    higher_is_better: bool | None = None,
    runs: Runs = False,
    mask: Any = None,
    weights: Any = None,
    groups: Any = None,
    strata: Any = None,
    over: Literal["rows", "groups"] = "rows",
    resamples: int = 10_000,
    rng: Any = 0,
    backend: str | None = None,
    mesh: Any = None,
) -> Leaderboard:
    """Rank models on the same rows. The last of `data` maps each name to that model's array.

    The p-values are those of `compare`, adjusted by Holm's method for all pairs at once. The
    intervals are each model's own, as from `estimate`. The options of both mean the same here.

    >>> rows = np.arange(100)
    >>> right = {"old": rows < 70, "new": rows < 90, "tuned": rows < 91}
    >>> leaderboard("mean", right, higher_is_better=True).best_set
    ['tuned', 'new']
    """
    wanted = Wanted(level, "two-sided")
    interval = interval_named(method, runs)
    definition = metrics.get(metric)
    direction = direction_of(definition, higher_is_better, None)
    if direction is None:
        raise ValueError(f"{definition.name} has no direction; pass higher_is_better=")
    shared, models = split_models(definition, data, 1), _named(data[-1])
    keywords = Keywords(mask, weights, groups, strata, over)
    door = definition.door(
        (*shared, *models.values()), (*keywords, rng), backend_for(backend, mesh)
    )
    xp = door.xp
    given = {repr(name): values for name, values in models.items()}
    if runs:
        rows, spans = encode_runs(definition, door, shared, given, keywords, runs)
    else:
        rows = encode(definition, door, shared, given, keywords)
        spans = [range(i, i + 1) for i in range(len(models))]

    def study_of(chosen: slice, sample: Sample | None = None) -> Study:
        own = rows._replace(models=rows.models[chosen], epsilons=rows.epsilons[chosen])
        return Study(door, own, resamples, rng, mesh=mesh, given=sample)

    studies = [study_of(slice(span.start, span.stop)) for span in spans]
    studies[0].sample.with_one_value()
    # Many models' outcomes are seldom alike on a row, so looking for alike rows does not pay.
    apart = len(rows.models) > MOST_MERGED
    together = study_of(slice(None), tabulate(rows, most_cells=0) if apart else None)
    grid = tail_grid(door, wanted)
    p_values, gap_errors = (
        pairwise.of_runs(together, grid, spans, runs)
        if runs
        else pairwise.of_models(together, grid)
    )
    values = xp.stack([xp.mean(together.sample.value[span.start : span.stop]) for span in spans])
    order = xp.argsort(-values if direction else values, stable=True)
    p_values = xp.take(xp.take(p_values, order, axis=0), order, axis=1)

    # Any model that could be the best could have led, so its interval has to hold for them all.
    contenders = as_float(xp.count_nonzero(~xp.any(beats(p_values, level), axis=0)))
    tails = grid[:1] / xp.stack([xp.ones_like(contenders), contenders])
    sides = [
        Evidence(study, tails, Contrast(range(len(span)), of=len(span)))
        for study, span in zip(studies, spans, strict=True)
    ]
    fits = [interval(side).held(side.value, side.range) for side in sides]
    estimates = Estimate.stack([finish(*each, wanted) for each in zip(sides, fits, strict=True)])
    sign = 1 if direction else -1
    key = at_home(door, together.request).key
    corrected = corrected_score(estimates.value, estimates.std_error, gap_errors, sign, key)
    estimates = estimates.labelled(tuple(models)).take(order)
    result = Leaderboard(
        estimates=estimates,
        winner=_winner(estimates[0], fits, order[0], corrected, sign),
        p_values=p_values,
        order=order,
        note_bits=estimates.all_note_bits(),
        given_names=tuple(models),
        level=level,
        test="holm",
    )
    return result.exported(door)


def _winner(own: Estimate, fits: list[Fit], leader: Array, value: Array, sign: int) -> Estimate:
    """The leader's estimate, whose flattering end moves out to the second tail of its fit."""
    xp = namespace(value)
    low, high = (xp.stack([fit.ends[i][0, 1] for fit in fits])[leader] for i in (0, 1))
    return replace(
        own,
        value=value,
        low=xp.minimum(xp.minimum(low, own.low), value) if sign > 0 else own.low,
        high=own.high if sign > 0 else xp.maximum(xp.maximum(high, own.high), value),
        method_code=as_integer(int(Method.BIAS_CORRECTED), value),
    )


def rank_across(
    scores: Any,
    *,
    higher_is_better: bool,
    test: Literal["wilcoxon_holm", "nemenyi"] = "wilcoxon_holm",
    level: float = 0.95,
) -> Ranking:
    """Rank models across data sets. `scores` maps each name to its score on each data set.

    Friedman's test, in Iman and Davenport's form, comes first: no pair's p-value is below its.
    """
    from scipy.stats import studentized_range

    check_choice(test, "test", ("wilcoxon_holm", "nemenyi"))
    alpha = 2 * tail_of(level, "two-sided")
    door = samples.host_door()
    check_flags(higher_is_better=higher_is_better)
    named = _named(scores)
    check_alignment(named)
    columns = {name: samples.vector(door, x, repr(name), 2) for name, x in named.items()}
    check_shapes(columns)
    table = np.column_stack(list(columns.values()))
    (n, k), overall = table.shape, friedman_test(table)
    mean_ranks = ranks_by_row(-table if higher_is_better else table).mean(axis=0)
    order = np.argsort(mean_ranks, kind="stable")
    scale = np.sqrt(k * (k + 1) / (12 * n))
    first, second = np.triu_indices(k, 1)
    if test == "nemenyi":
        gaps = np.abs(mean_ranks[order][first] - mean_ranks[order][second])
        pairs = studentized_range.sf(gaps / scale, k, np.inf)
    else:
        ordered = [named[list(named)[model]] for model in order]
        pairs = adjust([wilcoxon(a, b, zeros="split").p_value for a, b in combinations(ordered, 2)])
    p_values = np.ones((k, k))
    p_values[first, second] = p_values[second, first] = np.maximum(pairs, overall.p_value)
    result = Ranking(
        mean_ranks=mean_ranks[order],
        overall=overall,
        p_values=p_values,
        critical_difference=scale * studentized_range.isf(alpha, k, np.inf),
        order=order,
        note_bits=as_integer(0),
        given_names=tuple(named),
        level=level,
        test=test,
    )
    return door.engine.export(result)
