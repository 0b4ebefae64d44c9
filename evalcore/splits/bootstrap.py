"""The splitter that trains on a bootstrap resample and tests on the out-of-bag rows."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from evalcore.base.types import HostArray
from evalcore.inputs.options import MAX_COUNT, check_count
from evalcore.splits.folds import CodeRange, Folds, in_every_round
from evalcore.splits.splitter import Splitter


@dataclass(frozen=True)
class Bootstrap(Splitter):
    """Train on a resample and test on the rows that it missed, `repeats` times.

    Args:
        repeats: The number of resamples.
        stratify: Resample each class separately.
        rng: The seed of the draws.

    Raises:
        TypeError: If `repeats` is not an integer, or `stratify` is not True or False.
        ValueError: If `repeats` is out of range.

    Example:
        >>> import evalcore as ec
        >>> folds = ec.splits.Bootstrap(3).plan(50)
        >>> len(folds.train(0)), len({*folds.train(0)}) + len(folds.test(0))
        (50, 50)

    References:
        Efron (1983), "Estimating the error rate of a prediction rule: improvement on
        cross-validation".
    """

    repeats: int = 100

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count(self.repeats, "repeats", most=MAX_COUNT)

    def count(self, units: int | None) -> int:
        return self.repeats

    def assign_folds(self, strata: HostArray, random: Generator) -> Folds:
        sizes = np.bincount(strata)
        starts = np.cumsum(sizes) - sizes
        by_stratum = np.argsort(strata, kind="stable")
        can_miss_a_unit = sizes.max(initial=0) >= 2
        rounds: list[HostArray] = []
        while len(rounds) < self.repeats:
            drawn = by_stratum[starts[strata] + random.integers(sizes[strata])]
            counts = np.bincount(drawn, minlength=len(strata))
            # A resample that misses no unit has no test set, and is drawn again.
            if counts.min(initial=1) == 0 or not can_miss_a_unit:
                rounds.append(counts)
        in_bag = CodeRange.between(1, int(np.max(rounds, initial=0)) + 1)
        return in_every_round(rounds, train=in_bag, test=CodeRange.single(0), resampled=True)
