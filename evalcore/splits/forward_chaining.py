"""The splitter for rows in time order, which never trains on the future."""

from dataclasses import dataclass

import numpy as np

from evalcore.base.types import HostArray
from evalcore.inputs.options import MAX_COUNT, check_count
from evalcore.splits.draws import Draws
from evalcore.splits.folds import CodeRange, Folds, in_every_round
from evalcore.splits.shuffles import Units
from evalcore.splits.splitter import Splitter


@dataclass(frozen=True)
class ForwardChaining(Splitter):
    """For rows in time order: each of the last `k` of k + 1 blocks tests a fit to all before it.

    Args:
        k: The number of splits.
        stratify: Has to be False, since the order is fixed.
        rng: Not used.

    Raises:
        TypeError: If `k` is not an integer.
        ValueError: If `k` is out of range, or `stratify` is True.

    Example:
        >>> import evalcore as ec
        >>> for train, test in ec.splits.ForwardChaining(2).split(range(6)):
        ...     print(train, test)
        [0 1] [2 3]
        [0 1 2 3] [4 5]

    References:
        Tashman (2000), "Out-of-sample tests of forecasting accuracy: an analysis and review".
    """

    k: int = 5

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count(self.k, "k", most=MAX_COUNT)
        if self.stratify:
            raise ValueError("rows in time order cannot be stratified")

    def count(self, units: int | None) -> int:
        return self.k

    def units(self, groups: HostArray) -> HostArray:
        in_time: HostArray = np.cumsum(np.r_[0, groups[1:] != groups[:-1]])
        if in_time[-1] != groups.max():
            raise ValueError(
                "each group's rows must be consecutive, or training would see the future"
            )
        return in_time

    def assign_folds(self, units: Units, draws: Draws) -> Folds:
        # The blocks are counted back from the last row, so that the first gets the remainder.
        block_size = max(units.size // (self.k + 1), 1)
        from_last = np.arange(units.size - 1, -1, -1, dtype=np.int32)
        block = np.maximum(self.k - from_last // block_size, 0)
        test_blocks = np.arange(1, self.k + 1)
        return in_every_round(
            block[None, :],
            train=CodeRange.between(0, test_blocks),
            test=CodeRange.single(test_blocks),
        )
