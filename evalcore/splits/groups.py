"""How many rows of each class each group holds."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evalcore.backend import Array


@dataclass(frozen=True)
class Groups:
    """A sparse table of groups by classes. Its cells are in order of group, and none is empty."""

    group: Array
    label: Array
    count: Array

    @staticmethod
    def of(group: Array, label: Array, count: Array | None = None) -> "Groups":
        """From each row's group and class, or from cells of `count` rows that may repeat.

        The groups are numbered from 0 with no gap. The classes are numbered anew.
        """
        classes, label = np.unique(label, return_inverse=True)
        keys = group.astype(np.int64) * len(classes) + label
        cells, cell = np.unique(keys, return_inverse=True)
        return Groups(cells // len(classes), cells % len(classes), np.bincount(cell, count))

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def sizes(self) -> Array:
        """Each group's number of rows."""
        return np.bincount(self.group, self.count)

    @cached_property
    def starts(self) -> Array:
        """Where each group's cells begin, and then where the last one's end."""
        return np.cumulative_sum(np.bincount(self.group), include_initial=True)

    @cached_property
    def proportions(self) -> Array:
        """Each cell's proportion of the rows of its class."""
        return self.count / np.bincount(self.label, self.count)[self.label]

    @cached_property
    def _main_cells(self) -> Array:
        return np.lexsort((-self.proportions, self.group))[self.starts[:-1]]

    @property
    def strata(self) -> Array:
        """The class of which each group holds the largest proportion, so that a rare one counts."""
        return self.label[self._main_cells]

    @property
    def bulk(self) -> Array:
        """That largest proportion."""
        return self.proportions[self._main_cells]

    @property
    def are_like_rows(self) -> bool:
        """Whether all have one size and each has one class, so that counting them is enough."""
        return len(self.count) == len(self) and bool(np.all(self.count == self.count[:1]))

    def merged(self, into: Array) -> "Groups":
        """With each group made part of the one that `into` names."""
        return Groups.of(into[self.group], self.label, self.count)
