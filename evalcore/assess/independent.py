"""Is A better than B, when each was tested on rows of its own?"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from math import inf
from typing import Any

import numpy as np

from evalcore import metrics
from evalcore.arrays import as_float, ratio
from evalcore.assess import methods
from evalcore.assess.compare import direction_of, two_names
from evalcore.assess.estimate import finish, interval_named
from evalcore.assess.evidence import Evidence
from evalcore.assess.fit import Fit, Wanted, choose, fitted
from evalcore.assess.study import Study
from evalcore.assess.verdict import cautious, conclude, tail_grid
from evalcore.backend import Array
from evalcore.exact import mann_whitney
from evalcore.inputs.design import Keywords
from evalcore.inputs.options import Alternative, check_choice
from evalcore.intervals import moments
from evalcore.intervals.proportions import critical
from evalcore.metrics import MetricLike
from evalcore.metrics.arguments import own_arrays
from evalcore.metrics.means import Mean
from evalcore.metrics.median import Median
from evalcore.results import Comparison
from evalcore.results.codes import Method
from evalcore.significance import shuffles
from evalcore.significance.resampled import pool
from evalcore.tails import Outcome, outcome, p_value_of, standardized, welch_df


def compare_independent(
    metric: MetricLike,
    a: Any,
    b: Any,
    *,
    method: str | None = None,
    test: str | None = None,
    level: float = 0.95,
    alternative: Alternative = "two-sided",
    higher_is_better: bool | None = None,
    margin: float | None = None,
    names: tuple[str, str] = ("A", "B"),
    mask: tuple[Any, Any] = (None, None),
    weights: tuple[Any, Any] = (None, None),
    groups: tuple[Any, Any] = (None, None),
    strata: tuple[Any, Any] = (None, None),
    resamples: int = 10_000,
    rng: Any = 0,
    backend: str | None = None,
) -> Comparison:
    """Two models on different rows. `a` and `b` are tuples of the metric's arrays, or one array.

    Proportions get the χ² test, or Fisher's if an expected count is below 5. Other metrics get
    Welch's test. `test` can name those, "student_t", "mann_whitney" or "permutation". `mask`,
    `weights`, `groups` and `strata` are pairs; the other options are those of `compare`.

    >>> compare_independent("mean", [1] * 90 + [0] * 10, [1] * 150 + [0] * 50).test
    'chi2'
    """
    wanted = Wanted(level, alternative)
    interval = interval_named(method)
    definition = metrics.get(metric)
    check_choice(test, "test", (None, *TESTS))
    direction = direction_of(definition, higher_is_better, margin)
    options = {"mask": mask, "weights": weights, "groups": groups, "strata": strata}
    for name, given in options.items():
        if not isinstance(given, tuple) or len(given) != 2:
            raise TypeError(f"{name} must be a tuple of two: one for a and one for b")
    data = [own_arrays(definition, x, 0) for x in (a, b)]
    door = definition.door((*data[0], *data[1]), (*mask, *weights, *groups, *strata, rng), backend)
    tails = tail_grid(door, wanted)
    two_sided = Wanted(level, "two-sided")
    sides = []
    for i, arrays in enumerate(data):
        rows = definition.rows(door, arrays, Keywords(mask[i], weights[i], groups[i], strata[i]))
        sides.append(Evidence(Study(door, rows, resamples, rng), tails))
        sides[i].study.sample.with_one_value()
    fits = [interval(side).held(side.value, side.range) for side in sides]
    pair = Apart(
        sides,
        fits,
        data,
        alternative,
        any(x is not None for pair in options.values() for x in pair),
    )
    fit = pair.mover() if method else choose(pair.means, pair.welch, pair.mover)
    tested = _default(pair, fit) if test is None else TESTS[test](pair)

    own = [replace(side, tails=tail_grid(door, two_sided)[:1]) for side in sides]
    first, second = (finish(side, interval(side), two_sided) for side in own)
    (low_a, high_a), (low_b, high_b) = sides[0].range, sides[1].range
    name = f"difference in {definition.name}"
    bounds = (low_a - high_b, high_a - low_b)
    gap = wanted.estimate(fit, pair.gap, first.n + second.n, name, bounds, ())
    result = conclude(
        (first, second, gap), fit, tested, wanted, direction, margin, test is not None
    )
    return replace(result, names=two_names(names)).exported(door)


@dataclass
class Apart:
    sides: list[Evidence]
    fits: list[Fit]
    data: list[tuple[Any, ...]]
    alternative: Alternative
    has_options: bool

    def __post_init__(self) -> None:
        a, b = self.sides
        self.xp, self.door = a.xp, a.study.door
        self.gap = (a.origin - b.origin) + (a.centred - b.centred)
        self.errors = [self.xp.reshape(fit.std_error, ()) for fit in self.fits]
        self.plain = a.design.uniform and b.design.uniform

    @property
    def means(self) -> Array:
        """Whether these are plain means of anything but zeros and ones."""
        a, b = self.sides
        if not (isinstance(a.metric, Mean) and a.metric.link is None):
            return False
        return ~(self.xp.asarray(a.is_proportion) | self.xp.asarray(b.is_proportion))

    @property
    def df(self) -> Array:
        return welch_df(*zip(self.errors, (side.study.df for side in self.sides), strict=True))

    def welch(self) -> Fit:
        """Welch's interval, with Hall's term for skewness and an allowance for unseen rows."""
        xp = self.xp
        a, b = self.sides
        error = xp.hypot(*self.errors)
        of_a, of_b = (
            side.skewness * ratio(own, error, 0.0) ** 3 * methods.reliability(side.design.n)
            for side, own in zip(self.sides, self.errors, strict=True)
        )
        ends = moments.skew_t(self.gap, error, of_a - of_b, critical(a.tails, self.df))
        unseen = [moments.unseen_rows(x.value, 1 / x.step, x.range, x.tails) for x in (a, b)]
        wide = moments.mover(a.value, unseen[0], b.value, unseen[1], 0 * self.gap)
        return fitted(ends, error, Method.SKEW_T).widened(wide)

    def mover(self) -> Fit:
        (a, b), (of_a, of_b) = self.sides, self.fits
        ends = moments.mover(a.value, of_a.ends, b.value, of_b.ends, 0 * self.gap)
        fit = fitted(ends, self.xp.hypot(*self.errors), Method.MOVER)
        return fit._replace(notes=of_a.notes | of_b.notes)

    @property
    def proportions(self) -> Array:
        metric = self.sides[0].metric
        counted = self.plain and isinstance(metric, Mean)
        return counted and self.xp.asarray(self.sides[0].is_proportion) & self.xp.asarray(
            self.sides[1].is_proportion
        )

    def table(self) -> tuple[Array, Array, Array, Array]:
        """A's successes and trials, then those of both together."""
        (x, m), (y, n) = (methods.binomial(side) for side in self.sides)
        return x[0, 0], m, (x + y)[0, 0], m + n

    def require_whole_rows(self, test: str) -> None:
        if self.has_options:
            raise ValueError(f"test={test!r} takes no mask, weights, groups or strata")


def _welch(pair: Apart) -> Outcome:
    t = standardized(pair.gap[0, 0], pair.xp.hypot(*pair.errors))
    return outcome(p_value_of(t, pair.alternative, pair.df), Method.WELCH_T)


def _student(pair: Apart) -> Outcome:
    m, n = (as_float(side.design.n) for side in pair.sides)
    a, b = (side.std_error[0, 0] for side in pair.sides)
    pooled = pair.xp.hypot(a * (m * (m - 1)) ** 0.5, b * (n * (n - 1)) ** 0.5) / (m + n - 2) ** 0.5
    t = standardized(pair.gap[0, 0], pooled * (1 / m + 1 / n) ** 0.5)
    return outcome(p_value_of(t, pair.alternative, m + n - 2), Method.STUDENT_T)


def _chi2(pair: Apart) -> Outcome:
    x, m, successes, n = pair.table()
    rate = successes / n
    z = standardized(x - m * rate, pair.xp.sqrt(rate * (1 - rate) * m * (n - m) / n))
    return outcome(p_value_of(z, pair.alternative), Method.CHI2)


def _fisher(pair: Apart) -> Outcome:
    """From the ratios of neighbouring hypergeometric terms, so that it traces."""
    xp, (x, m, successes, n) = pair.xp, pair.table()
    most = min(side.design.most for side in pair.sides)
    k = xp.maximum(m + successes - n, 0.0) + as_float(xp.arange(most + 1))
    growth = ratio((m - k) * (successes - k), (k + 1) * (n - m - successes + k + 1))
    possible = k <= xp.minimum(m, successes)
    logs = xp.log(xp.where(k < xp.minimum(m, successes), growth, 1.0))
    logs = xp.where(possible, xp.cumulative_sum(logs) - logs, -inf)
    terms = xp.exp(logs - xp.max(logs))
    no_likelier = terms <= xp.sum(xp.where(k == x, terms, 0.0)) * (
        1 + 1e-7 + 1e3 * pair.door.epsilon
    )
    extreme = {"less": k <= x, "greater": k >= x}.get(pair.alternative, no_likelier)
    return outcome(xp.sum(xp.where(extreme, terms, 0.0)) / xp.sum(terms), Method.FISHER)


def _of_proportions(test: Callable[[Apart], Outcome], pair: Apart) -> Outcome:
    rule = "the χ² and Fisher tests need two proportions, with no weights or groups"
    if pair.proportions is False:
        raise ValueError(rule)
    pair.door.require(pair.proportions, rule)
    return test(pair)


def _mann_whitney(pair: Apart) -> Outcome:
    pair.require_whole_rows("mann_whitney")
    if not isinstance(pair.sides[0].metric, Mean | Median) or pair.door.traced:
        raise ValueError("test='mann_whitney' needs a value for each row, and runs outside jit")
    features = (side.study.rows.models[0] for side in pair.sides)
    values = (np.asarray(x[0][x[1]] if len(x) > 1 else x[0]) for x in features)
    result = mann_whitney(*values, alternative=pair.alternative)
    return Outcome(pair.door.fetch(result.p_value), pair.door.home.asarray(result.method_code))


def _permutation(pair: Apart) -> Outcome:
    pair.require_whole_rows("permutation")
    study = pair.sides[0].study
    pooled = pool(study.metric, pair.door, *pair.data)
    return shuffles.permutation(pair.door, pooled, study.request, pair.alternative)[1]


def _default(pair: Apart, fit: Fit) -> Outcome:
    def of_counts() -> Outcome:
        xp, (_, m, successes, n) = pair.xp, pair.table()
        expected = xp.minimum(m, n - m) * xp.minimum(successes, n - successes) / n
        return choose(expected < 5, lambda: _fisher(pair), lambda: _chi2(pair))

    return choose(
        pair.proportions, of_counts, lambda: cautious(_welch(pair), fit, pair.alternative)
    )


TESTS: dict[str, Callable[[Apart], Outcome]] = {
    "welch_t": _welch,
    "student_t": _student,
    "chi2": partial(_of_proportions, _chi2),
    "fisher": partial(_of_proportions, _fisher),
    "mann_whitney": _mann_whitney,
    "permutation": _permutation,
}
