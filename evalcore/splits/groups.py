"""The contingency table of groups by classes, which is all that splitting needs of groups."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evalcore.base.types import HostArray


@dataclass(frozen=True)
class GroupTable:
    """A sparse table of groups by classes. Its cells are in order of group, and none is empty."""

    group: HostArray
    """Each cell's group."""
    label: HostArray
    """Each cell's class."""
    count: HostArray
    """Each cell's number of rows."""

    @staticmethod
    def of(group: HostArray, label: HostArray, count: HostArray | None = None) -> "GroupTable":
        """The table from each row's group and class, or from cells of `count` rows that may repeat.

        The groups must be numbered from 0 with no gap. The classes are numbered anew.
        """
        classes, label = np.unique(label, return_inverse=True)
        keys = group.astype(np.int64) * len(classes) + label
        cells, cell = np.unique(keys, return_inverse=True)
        return GroupTable(cells // len(classes), cells % len(classes), np.bincount(cell, count))

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def sizes(self) -> HostArray:
        """Each group's number of rows."""
        return np.bincount(self.group, self.count)

    @cached_property
    def size_proportions(self) -> HostArray:
        """Each group's proportion of all rows."""
        return self.sizes / float(self.sizes.sum())

    @cached_property
    def starts(self) -> HostArray:
        """The position of each group's first cell, and then the number of cells."""
        return np.cumulative_sum(np.bincount(self.group), include_initial=True)

    @cached_property
    def proportions(self) -> HostArray:
        """Each cell's proportion of the rows of its class."""
        return self.count / np.bincount(self.label, self.count)[self.label]

    @cached_property
    def _main_cells(self) -> HostArray:
        by_proportion: HostArray = np.lexsort((-self.proportions, self.group))
        return by_proportion[self.starts[:-1]]

    @property
    def strata(self) -> HostArray:
        """Each group's main class: that of whose rows it has the largest proportion.

        This is not its commonest class, so that a few rows of a rare class can decide it.
        """
        return self.label[self._main_cells]

    @property
    def main_proportions(self) -> HostArray:
        """Each group's proportion of the rows of its main class."""
        return self.proportions[self._main_cells]

    @property
    def are_like_rows(self) -> bool:
        """Whether all groups have one size and each has one class, so they split as rows do."""
        return len(self.count) == len(self) and bool(np.all(self.count == self.count[:1]))

    def merged(self, into: HostArray) -> "GroupTable":
        """The table after each group has joined the larger one that `into` gives it."""
        return GroupTable.of(into[self.group], self.label, self.count)
