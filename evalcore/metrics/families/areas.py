"""ROC AUC and average precision of one class, as sums over levels of sorted scores.

The weights of the negatives and positives have shape (classes, levels, batch).
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from evalcore.base.arrays import ratio
from evalcore.base.types import Array
from evalcore.metrics.families.levels import from_on, total_of, up_to
from evalcore.metrics.formula import Level

NEXT_TO_NOTHING = 1e-30
"""Makes 0 / 0 zero in one pass, where `ratio` takes four."""


@dataclass(frozen=True)
class Area:
    """An area under a curve. Neighbouring scores are one level if no weights tell them apart."""

    name: Literal["roc_auc", "average_precision"]
    descending: bool
    starts_level: Callable[[Array, Array], Array]
    """From whether each distinct score has a negative and a positive, where new levels start."""
    most_levels_per_entry: float
    credit: Callable[[Level], Array]
    """What a level adds to the area."""
    best: Callable[[Array, Array], Array]
    """The total credit of a perfect ranking of so many negatives and positives."""
    slopes: Callable[[Array, Array, Array, Array], tuple[Array, Array]]
    """From negatives, positives, ties and the area: its derivatives by the first two."""

    def __call__(self, negatives: Array, positives: Array, tied: Array) -> Array:
        """Each class's area, of shape (classes, batch); NaN for an absent class."""
        so_far = up_to(negatives)
        credit = self.credit(Level(negatives, positives, tied, so_far, lambda: up_to(positives)))
        return ratio(total_of(credit), self.best(so_far[:, -1:, :], total_of(positives)))[:, 0, :]


def _starts_auc_level(has_negative: Array, has_positive: Array) -> Array:
    """From the bottom, a level is negatives followed by positives, or one score that both have."""
    tied = has_negative & has_positive
    return tied[:, :-1] | tied[:, 1:] | (has_positive[:, :-1] & has_negative[:, 1:])


def _pairs_in_order(level: Level) -> Array:
    """The level's part of Mann and Whitney's U, in which a tie counts half."""
    return level.positives * (level.negatives_so_far - level.tied / 2 * level.negatives)


def _all_pairs(negatives: Array, positives: Array) -> Array:
    return negatives * positives


def _placements(
    negatives: Array, positives: Array, tied: Array, area: Array
) -> tuple[Array, Array]:
    """The placement values of DeLong, DeLong and Clarke-Pearson (1988), less the area."""
    above = ratio(from_on(positives) - tied / 2 * positives, total_of(positives))
    below = ratio(up_to(negatives) - tied / 2 * negatives, total_of(negatives))
    return ratio(above - area, total_of(negatives)), ratio(below - area, total_of(positives))


ROC_AUC = Area(
    "roc_auc",
    descending=False,
    starts_level=_starts_auc_level,
    most_levels_per_entry=2 / 3,  # a tied pair and a lone entry, in turns
    credit=_pairs_in_order,
    best=_all_pairs,
    slopes=_placements,
)


def _starts_precision_level(has_negative: Array, has_positive: Array) -> Array:
    """From the top, a level is negatives followed by one score that a positive has."""
    return has_positive[:, :-1]


def _precision_of_positives(level: Level) -> Array:
    found = level.positives_so_far()
    return level.positives * found / (found + level.negatives_so_far + NEXT_TO_NOTHING)


def _all_positives(negatives: Array, positives: Array) -> Array:
    return positives


def _precision_slopes(
    negatives: Array, positives: Array, tied: Array, area: Array
) -> tuple[Array, Array]:
    """Any entry dilutes the precision of the positives from its level on; a positive adds to it."""
    flagged = up_to(positives + negatives)
    precision = ratio(up_to(positives), flagged, 0.0)
    own_fraction = ratio(positives, flagged, 0.0)
    dilution = from_on(own_fraction * precision)
    of_positive = precision + from_on(own_fraction) - dilution - area
    return ratio(-dilution, total_of(positives)), ratio(of_positive, total_of(positives))


AVERAGE_PRECISION = Area(
    "average_precision",
    descending=True,
    starts_level=_starts_precision_level,
    most_levels_per_entry=1,
    credit=_precision_of_positives,
    best=_all_positives,
    slopes=_precision_slopes,
)
