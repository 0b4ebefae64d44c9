"""What is known of a fold plan without a look at its codes, as it has to be under `jit`."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evalcore.base.arrays import as_integer, bincount, namespace
from evalcore.base.records import Record, static
from evalcore.base.types import Array, HostArray
from evalcore.shell.fits import is_traced_array
from evalcore.splits.folds import Folds

HALVES_OVERLAP = 0.9
"""From this ratio of test to training rows up, splits count as halves. The limit is our own."""


@dataclass(frozen=True)
class Outline:
    """The sizes and the kind of a plan's splits. A program is compiled for each outline."""

    n: int
    per_round: tuple[int, ...]
    """The number of splits in each round."""
    most_train: int
    """A bound on a split's training rows, counting repeats."""
    most_test: int
    is_even: bool
    """Whether every split has as many rows as those bounds."""
    overlap: float
    """Nadeau and Bengio's (2003) ratio of test to training rows, or 0 for disjoint splits."""
    trains_on_rest: bool
    """Whether each split trains once on every row that it does not test."""
    tests_every_row: bool
    """Whether each round does."""
    is_bootstrap: bool
    """Whether each split trains on a resample, and tests on all the rows that it missed."""

    @staticmethod
    def of(folds: Folds) -> "Outline":
        """From codes that are on the host."""
        sizes = folds.sizes()
        tested = np.bincount(folds.round, sizes.test, folds.rounds)
        return Outline(
            n=folds.n,
            per_round=tuple(np.bincount(folds.round, minlength=folds.rounds).tolist()),
            most_train=int(sizes.train.max()),
            most_test=int(sizes.test.max()),
            is_even=not (np.ptp(sizes.train) or np.ptp(sizes.test)),
            overlap=0.0 if folds.is_disjoint else float(sizes.test.mean() / sizes.train.mean()),
            trains_on_rest=not folds.resampled and bool(np.all(sum(sizes) == folds.n)),
            tests_every_row=bool(np.all(tested == folds.n)),
            is_bootstrap=folds.resampled and bool(folds.codes.min() >= 0),
        )

    def __len__(self) -> int:
        return sum(self.per_round)

    @property
    def rounds(self) -> int:
        return len(self.per_round)

    @property
    def round(self) -> HostArray:
        """Each split's round."""
        return np.repeat(np.arange(self.rounds), self.per_round)

    @property
    def shares_training_rows(self) -> bool:
        """Whether any two splits must train on some of the same rows. Two halves need not."""
        return 0 < self.overlap < HALVES_OVERLAP


class RowSet(NamedTuple):
    """Positions of rows. In a compiled program they are repeated up to a fixed length."""

    rows: Array
    present: Array | None = None
    """Which of them are not such padding, if there may be any."""

    @property
    def size(self) -> Array | int:
        """How many there really are."""
        if self.present is None:
            return self.rows.shape[0]
        return namespace(self.present).count_nonzero(self.present)


class FoldPlan(Record):
    """Folds whose codes may be traced, with their outline."""

    folds: Folds
    outline: Outline = static()
    listed: tuple[Array, Array] | None = None
    """For a program: each split's padded training and test rows, if they have their own order."""

    @staticmethod
    def of(folds: Folds) -> "FoldPlan":
        """From codes that are on the host."""
        return FoldPlan(folds, Outline.of(folds))

    def __len__(self) -> int:
        return len(self.folds)

    def train(self, split: Array) -> RowSet:
        """A split's training rows, in their order and with their repeats."""
        if not is_traced_array(split):
            return RowSet(self.folds.train(int(split)))
        copies = self.folds.train_weights(namespace(split).reshape(split, (1,)))
        return self._padded(copies[0, :], self.outline.most_train, split, side=0)

    def test(self, split: Array) -> RowSet:
        """A split's test rows, in their order."""
        if not is_traced_array(split):
            return RowSet(self.folds.test(int(split)))
        mask = self.folds.test_mask(namespace(split).reshape(split, (1,)))
        return self._padded(mask[0, :], self.outline.most_test, split, side=1)

    def _padded(self, copies: Array, length: int, split: Array, side: int) -> RowSet:
        rows, present = repeated_rows(copies, length)
        if self.listed is not None:
            rows = self.listed[side][split, :]
        return RowSet(rows, None if self.outline.is_even else present)


def repeated_rows(copies: Array, length: int) -> RowSet:
    """Each row as often as its `copies` say, and then all over again, up to `length`."""
    xp = namespace(copies)
    ends = xp.cumulative_sum(as_integer(copies))
    # The row at a position is the number of rows whose copies end at or before it.
    rows = xp.cumulative_sum(bincount(xp.minimum(ends, length), length + 1))
    positions = xp.arange(length)
    return RowSet(xp.take(rows, positions % xp.maximum(ends[-1], 1)), positions < ends[-1])
