"""Is this learning algorithm better than that one?"""

from dataclasses import fields, replace
from typing import Any

import numpy as np

from evalcore import exact, metrics
from evalcore.assess.compare import compare, direction_of, two_names
from evalcore.assess.fit import Wanted
from evalcore.assess.verdict import cautious, conclude, tail_grid
from evalcore.backend import Array, load
from evalcore.inputs import samples
from evalcore.inputs.options import Alternative, check_choice
from evalcore.learners.protocol import as_learner
from evalcore.metrics import MetricLike
from evalcore.results import Comparison, LearnerComparison
from evalcore.results.codes import Method, Note
from evalcore.splits import DisjointSamples, FiveByTwo, Holdout, KFold, Splitter
from evalcore.tails import Outcome, outcome, p_value_of, standardized
from evalcore.validation import overlap, scoring
from evalcore.validation.overlap import Spread
from evalcore.validation.scoring import Tested
from evalcore.validation.task import make_task
from evalcore.validation.truth import Over

SPLITS_FOR_TEST: dict[str | None, Splitter] = {
    None: KFold(2, repeats=10),
    "corrected_t": KFold(2, repeats=10),
    "5x2cv_t": FiveByTwo(),
    "5x2cv_f": FiveByTwo(),
    "mcnemar": Holdout(),
    "sign": DisjointSamples(10),
    "wilcoxon": DisjointSamples(10),
}


def compare_learners(
    a: Any,
    b: Any,
    x: Any,
    y: Any,
    *,
    metric: MetricLike,
    splits: Any = None,
    test: str | None = None,
    level: float = 0.95,
    alternative: Alternative = "two-sided",
    higher_is_better: bool | None = None,
    margin: float | None = None,
    names: tuple[str, str] = ("A", "B"),
    groups: Any = None,
    weights: Any = None,
    over: Over = "rows",
    rng: Any = 0,
    n_jobs: int | None = None,
    backend: str | None = None,
) -> LearnerComparison:
    """Fit both learners on the same splits, and test whether their expected scores differ.

    The default is the corrected t test on 10 rounds of 2 folds, which holds its level for
    unstable learners too. Each model then trains on half of the rows. The other options are
    those of `compare` and `cross_validate`.

    Args:
        test: "corrected_t", "5x2cv_t", "5x2cv_f", "mcnemar" (one holdout), "sign" or "wilcoxon"
            (for disjoint samples). Each brings the splits that suit it, unless `splits` is given.
            The p-value is then that test's own.
    """
    check_choice(test, "test", SPLITS_FOR_TEST)
    definition = metrics.get(metric)
    wanted = Wanted(level, alternative)
    door = samples.host_door()
    direction = direction_of(definition, higher_is_better, margin)
    tails = tail_grid(door, wanted)
    task = make_task(x, y, groups, backend, rng, n_jobs, weights=weights, over=over)
    plan = task.plan(
        task.usual(SPLITS_FOR_TEST[test], definition) if splits is None else splits, definition
    )
    if (test == "mcnemar") != (len(plan) == 1) and test is not None:
        raise ValueError(
            f"test={test!r} does not suit {len(plan)} split(s); only McNemar's takes one"
        )
    if test in ("5x2cv_t", "5x2cv_f") and (len(plan.codes), len(plan)) != (5, 10):
        raise ValueError(f"test={test!r} needs splits=ec.splits.FiveByTwo()")
    of_a, of_b = (
        scoring.run(as_learner(each), [{}], task, plan, [definition], for_interval=True)[0]
        for each in (a, b)
    )
    gaps, _ = samples.differences(door, of_a.scores[0], of_b.scores[0])

    if len(plan) == 1:
        truth = of_a.truth.take(of_a.rows)
        result = compare(
            of_a.metric, truth.y, of_a.outputs[0], of_b.outputs[0],
            test=test and "mcnemar_exact", level=level, alternative=alternative,
            higher_is_better=direction, margin=margin, groups=truth.groups, weights=truth.weights,
        )  # fmt: skip
        result = replace(result, note_bits=result.note_bits | int(Note.ONE_SPLIT))
    else:
        result = _over_splits(of_a, of_b, gaps, test, wanted, tails, direction, margin)
    result = replace(result, names=two_names(names))
    merit = -gaps if direction is False else gaps
    own: dict[str, Any] = {field.name: getattr(result, field.name) for field in fields(result)}
    counts = {"wins_a": np.sum(merit > 0), "wins_b": np.sum(merit < 0), "ties": np.sum(merit == 0)}
    return door.engine.export(LearnerComparison(**own, differences=gaps, **counts))


def _over_splits(
    a: Tested,
    b: Tested,
    gaps: Array,
    test: str | None,
    wanted: Wanted,
    tails: Array,
    direction: bool | None,
    margin: float | None,
) -> Comparison:
    evidence = overlap.each_row_once(a, b, tails=tails)
    value = np.full((1, 1), gaps @ a.shares)
    if test in ("5x2cv_t", "5x2cv_f"):
        spread, tested = _five_by_two(gaps, test, wanted.alternative)
        spreads = [spread]
    elif test in ("sign", "wilcoxon"):
        spreads = [overlap.corrected(gaps, a.shares, 0.0)._replace(method=Method.T)]
        ranked = (exact.sign_test if test == "sign" else exact.wilcoxon)(
            a.scores[0], b.scores[0], alternative=wanted.alternative
        )
        tested = Outcome(ranked.p_value, ranked.method_code)
    else:
        spreads = (
            [overlap.corrected(gaps, a.shares, a.plan.overlap)]
            if test
            else overlap.conservative(gaps, evidence, a, b).widest_first
        )
        p_values = [
            p_value_of(standardized(value[0, 0], x.std_error), wanted.alternative, x.df)
            for x in spreads
        ]
        tested = outcome(np.max(p_values), spreads[0].method)
    fit = overlap.union(evidence, value, spreads).held(value, evidence.range)
    fit = fit.noting(Note.FOLDS_OVERLAP, test in ("sign", "wilcoxon") and not a.plan.is_disjoint)
    name = f"difference in {a.metric.name}"
    gap = wanted.estimate(fit, value, np.asarray(len(a.truth)), name, evidence.range, ())
    estimates = overlap.estimate_of(a, wanted.level), overlap.estimate_of(b, wanted.level), gap
    tested = tested if test else cautious(tested, fit, wanted.alternative)
    return conclude(estimates, fit, tested, wanted, direction, margin, named=test is not None)


def _five_by_two(gaps: Array, test: str, alternative: Alternative) -> tuple[Spread, Outcome]:
    """Dietterich's (1998) t, or Alpaydın's (1999) F."""
    within = np.mean(np.diff(gaps.reshape(5, 2)) ** 2) / 2
    spread = Spread(np.sqrt(within), np.float64(5), Method.FIVE_BY_TWO_T)
    if test == "5x2cv_t":
        p_value = p_value_of(standardized(gaps[0], spread.std_error), alternative, spread.df)
        return spread, outcome(p_value, Method.FIVE_BY_TWO_T)
    if alternative != "two-sided":
        raise ValueError("the 5×2cv F test has no one-sided form")
    squares = np.mean(gaps**2)
    p_value = load("numpy").beta_cdf(2.5, 5, within / (within + 2 * squares) if squares else 1.0)
    return spread, outcome(p_value, Method.FIVE_BY_TWO_F)
