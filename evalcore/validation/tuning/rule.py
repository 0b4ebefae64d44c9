"""Pick a setting from the mean scores: the best, or the simplest that is nearly as good.

The second is the one-standard-error rule of Breiman, Friedman, Olshen and Stone (1984).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from evalcore.base.types import HostArray
from evalcore.inference.method import two_units
from evalcore.learners.interface import Setting
from evalcore.shell.checks import checked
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


def by_simplicity(settings: Sequence[Setting], complexity: Complexity) -> HostArray:
    """The settings' positions, the simplest first."""
    if complexity is usual_complexity:
        if any(each.keys() != settings[0].keys() for each in settings):
            raise ValueError("rule='one_se' needs complexity=, to compare settings of other names")
        settings = [{name: each[name] for name in settings[0]} for each in settings]
    return np.array(sorted(range(len(settings)), key=lambda i: complexity(dict(settings[i]))))


@dataclass(frozen=True)
class SelectionRule:
    """Picks the first setting, in order of `preference`, that is within `slack` of the best."""

    sign: int
    """1 if higher scores are better, and else −1."""
    preference: HostArray
    slack: float

    def __call__(self, scores: HostArray) -> HostArray:
        """The chosen setting's position, for each column of `scores` (settings, ...)."""
        merit = np.nan_to_num(self.sign * scores[self.preference], nan=-np.inf)
        best = merit.max(axis=0)
        rounding = 1e-12 * np.abs(best)
        first_good = np.argmax(merit >= best - self.slack - rounding, axis=0)
        return np.asarray(self.preference[first_good])


def one_standard_error(out_of_fold: OutOfFold, setting: int) -> float:
    """The standard error of one round's mean. More rounds on the same rows do not shrink it."""
    scores = out_of_fold.scores[setting]
    rounds = out_of_fold.rounds.max() + 1
    if len(scores) > rounds:
        of_mean = corrected_variance(scores, out_of_fold.proportions, overlap=0.0).std_error
        return float(of_mean * rounds**0.5)
    # With one score in each round, the error comes from the rows, scaled to a round's number.
    pooled = pooled_rows(out_of_fold.of_setting(setting))
    checked(two_units(pooled))
    of_all_rows = pooled.std_error[0, 0]
    rows = out_of_fold.rows
    return float(of_all_rows * np.sqrt(len(np.unique(rows)) * rounds / len(rows)))
