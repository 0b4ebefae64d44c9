"""Pick a setting from the mean scores: the best, or the simplest that is nearly as good.

The second is the one-standard-error rule of Breiman, Friedman, Olshen and Stone (1984).
"""

from collections.abc import Callable, Sequence
from math import sqrt
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

import numpy as np

from evalcore.base.arrays import clip, epsilon, namespace, nan_to
from evalcore.base.checks import Checked
from evalcore.base.types import Array, Numeric
from evalcore.inference.method import two_units
from evalcore.learners.interface import Setting
from evalcore.splits.outline import RowSet
from evalcore.validation.scoring.out_of_fold import OutOfFold
from evalcore.validation.uncertainty.variance import corrected_variance, pooled_rows

if TYPE_CHECKING:
    from _typeshed import SupportsRichComparison

RuleName: TypeAlias = Literal["best", "one_se"]

Complexity: TypeAlias = Callable[[dict[str, Any]], "SupportsRichComparison"]
"""A key that sorts simpler settings first."""

SIMPLER_WHEN_LARGER = frozenset(
    {
        "l2",
        "alpha",
        "ccp_alpha",
        "weight_decay",
        "min_gain",
        "min_rows",
        "min_samples_leaf",
        "min_samples_split",
        "n_neighbors",
    }
)
SIMPLER_WHEN_SMALLER = frozenset(
    {
        "C",
        "degree",
        "depth",
        "epochs",
        "max_depth",
        "max_leaf_nodes",
        "max_nodes",
        "n_components",
        "width",
    }
)


def usual_complexity(setting: dict[str, Any]) -> tuple[float, ...]:
    """A key that sorts simpler settings first, for common names. None stands for no limit."""
    sizes = []
    for path, value in setting.items():
        name = path.rpartition("__")[2]
        if name not in SIMPLER_WHEN_LARGER | SIMPLER_WHEN_SMALLER:
            raise ValueError(f"rule='one_se' needs complexity=, to say which {path!r} is simpler")
        if value is None:
            sizes.append(np.inf)
        else:
            sizes.append(-value if name in SIMPLER_WHEN_LARGER else value)
    return tuple(sizes)


def by_simplicity(settings: Sequence[Setting], complexity: Complexity) -> list[int]:
    """The settings' positions, the simplest first."""
    if complexity is usual_complexity:
        if any(each.keys() != settings[0].keys() for each in settings):
            raise ValueError("rule='one_se' needs complexity=, to compare settings of other names")
        settings = [{name: each[name] for name in settings[0]} for each in settings]
    return sorted(range(len(settings)), key=lambda i: complexity(dict(settings[i])))


class SelectionRule(NamedTuple):
    """Picks the first setting, in order of `preference`, that is within `slack` of the best."""

    sign: int
    """1 if higher scores are better, and else −1."""
    preference: Array
    slack: Numeric

    def choose(self, scores: Array) -> Array:
        """The chosen setting's position, for each column of `scores` (settings, ...)."""
        xp = namespace(scores)
        most = xp.finfo(scores.dtype).max
        merit = clip(nan_to(self.sign * scores[self.preference], -np.inf), -most / 2, most / 2)
        best = xp.max(merit, axis=0)
        rounding = max(1e-12, 4 * epsilon(scores)) * xp.abs(best)
        first_good = xp.argmax(merit >= best - self.slack - rounding, axis=0)
        return xp.take(self.preference, first_good)


def one_standard_error(out_of_fold: OutOfFold, setting: Array) -> Checked[Array]:
    """The standard error of one round's mean. More rounds on the same rows do not shrink it."""
    scores = out_of_fold.scores[setting, :]
    rounds = int(out_of_fold.rounds.max()) + 1
    if scores.shape[0] > rounds:
        of_mean = corrected_variance(scores, out_of_fold.proportions, overlap=0.0).std_error
        return of_mean[0, 0] * sqrt(rounds)
    # With one score in each round, the error comes from the rows, scaled to a round's number.
    pooled = yield from pooled_rows(out_of_fold.of_setting(setting))
    yield from two_units(pooled)
    distinct = out_of_fold.first_predictions.size
    predictions = RowSet(out_of_fold.rows, out_of_fold.present).size
    return pooled.std_error[0, 0] * out_of_fold.xp.sqrt(distinct * rounds / predictions)
