"""A fitted decision tree, which is one of scikit-learn's with some subtrees cut off."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from evalcore.base.types import HostArray
from evalcore.learners.features import ColumnNames, check_columns, indexable
from evalcore.learners.trees.rules import Condition, Rule, Rules
from evalcore.splits.rows import Features

if TYPE_CHECKING:
    from sklearn.tree import DecisionTreeClassifier


@dataclass(frozen=True)
class TreeModel:
    """A grown tree, of which only the nodes down to the first leaf on each path count.

    Attributes:
        grown: The tree before pruning.
        is_leaf: Which of its nodes are leaves after pruning.
        classes_: The classes in sorted order.
        names: The features' names, for printing.
        binary: Which features were all 0 or 1 in training.
        columns: The training frame's column names.
    """

    grown: "DecisionTreeClassifier"
    is_leaf: HostArray
    classes_: HostArray
    names: Sequence[str] | None
    binary: HostArray
    columns: ColumnNames

    def paths(self) -> dict[int, tuple[Condition, ...]]:
        """The conditions on the way to each leaf, from left to right."""
        tree = self.grown.tree_
        paths = {}
        pending: list[tuple[int, tuple[Condition, ...]]] = [(0, ())]
        while pending:
            node, path = pending.pop()
            if self.is_leaf[node]:
                paths[node] = path
                continue
            left = Condition(int(tree.feature[node]), float(tree.threshold[node]), above=False)
            pending.append((int(tree.children_right[node]), (*path, left._replace(above=True))))
            pending.append((int(tree.children_left[node]), (*path, left)))
        return paths

    @property
    def size(self) -> int:
        """The number of nodes."""
        return 2 * len(self.paths()) - 1

    @property
    def rules(self) -> Rules:
        """The same classifier as a rule for each leaf."""
        proportions = self.grown.tree_.value[:, 0]
        rules = [Rule(path, proportions[leaf]) for leaf, path in self.paths().items()]
        return Rules(rules, proportions[0], self.classes_, self.names, self.binary, self.columns)

    def predict_proba(self, x: Features) -> HostArray:
        """Each row's probability of each of `classes_`."""
        check_columns(self.columns, x)
        tree = self.grown.tree_
        # A node below a leaf of the pruned tree stands for that leaf. Parents precede children.
        leaf_of = np.arange(tree.node_count)
        for node in np.flatnonzero(tree.children_left >= 0):
            if self.is_leaf[leaf_of[node]]:
                leaf_of[[tree.children_left[node], tree.children_right[node]]] = leaf_of[node]
        return np.asarray(tree.value[leaf_of[self.grown.apply(indexable(x))], 0])

    def predict(self, x: Features) -> HostArray:
        """Each row's most probable class."""
        best: HostArray = self.predict_proba(x).argmax(axis=1)
        return self.classes_[best]

    def __str__(self) -> str:
        # The leaves cover every row, so the default rule is left out.
        return "\n".join(str(self.rules).splitlines()[:-1])
