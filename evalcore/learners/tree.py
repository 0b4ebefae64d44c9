"""Entropy (ID3) trees. scikit-learn grows them; the pruning is here."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal

import numpy as np

from evalcore.backend import Array
from evalcore.extras import needs_extra
from evalcore.inputs.alignment import column_names
from evalcore.inputs.options import check_between, check_choice, check_count
from evalcore.learners.baselines import class_weights
from evalcore.learners.rules import Rule, Rules, Test, columns_of, pruned_rules
from evalcore.learners.tables import as_table, check_columns, check_rows, take_rows
from evalcore.splits import Holdout


@dataclass(frozen=True)
class TreeModel:
    """A grown tree, of which only the nodes down to the first `is_leaf` on each path count."""

    grown: Any
    is_leaf: Array
    classes_: Array
    names: Sequence[str] | None
    binary: Array
    """Which features were all 0 or 1 in training."""
    columns: tuple[Hashable, ...] | None
    """The training frame's column names."""

    def paths(self) -> dict[int, tuple[Test, ...]]:
        """The tests on the way to each leaf."""
        tree, leaves = self.grown.tree_, {}
        pending: list[tuple[int, tuple[Test, ...]]] = [(0, ())]
        while pending:
            node, tests = pending.pop()
            if self.is_leaf[node]:
                leaves[node] = tests
                continue
            for above, child in (
                (True, tree.children_right[node]),
                (False, tree.children_left[node]),
            ):
                test = Test(int(tree.feature[node]), float(tree.threshold[node]), above)
                pending.append((int(child), (*tests, test)))
        return leaves

    @property
    def size(self) -> int:
        """The number of nodes."""
        return 2 * len(self.paths()) - 1

    @property
    def rules(self) -> Rules:
        """A rule for each leaf."""
        shares = self.grown.tree_.value[:, 0]
        rules = [Rule(tests, shares[leaf]) for leaf, tests in self.paths().items()]
        return Rules(rules, shares[0], self.classes_, self.names, self.binary, self.columns)

    def predict_proba(self, x: Any) -> Array:
        check_columns(self.columns, x)
        tree = self.grown.tree_
        stop = np.arange(tree.node_count)
        for node in np.flatnonzero(tree.children_left >= 0):  # parents come before children
            if self.is_leaf[stop[node]]:
                stop[[tree.children_left[node], tree.children_right[node]]] = stop[node]
        return tree.value[stop[self.grown.apply(as_table(x))], 0]

    def predict(self, x: Any) -> Array:
        return self.classes_[self.predict_proba(x).argmax(axis=1)]

    def __str__(self) -> str:
        return "\n".join(str(self.rules).splitlines()[:-1])


@dataclass(frozen=True, kw_only=True)
class Tree:
    """A classification tree that splits by information gain. Unpruned by default.

    Args:
        max_nodes: Grow the best splits first, up to this many nodes.
        max_depth: The most tests on one path.
        min_rows: Stop at a node with fewer rows.
        min_gain: Stop where the gain in bits, times the node's share of the rows, is less.
        prune: "reduced_error" cuts subtrees that do not help on held-out training rows.
            "rules" turns the tree into rules and prunes those, as C4.5 does.
        pruning_share: The share of training rows that "reduced_error" holds out.
        feature_names: For printing rules. A data frame's are used by default.
    """

    max_nodes: int | None = None
    max_depth: int | None = None
    min_rows: int = 2
    min_gain: float = 0.0
    prune: Literal["reduced_error", "rules"] | None = None
    pruning_share: float = 1 / 3
    feature_names: Sequence[str] | None = None

    on_host: ClassVar[bool] = True

    def __post_init__(self) -> None:
        check_choice(self.prune, "prune", (None, "reduced_error", "rules"))
        check_between(self.pruning_share, "pruning_share", 0, 1)
        check_count(self.min_rows, "min_rows", 2)
        if self.max_nodes is not None:
            check_count(self.max_nodes, "max_nodes", 3)

    def fit(
        self, key: int, x: Any, y: Any, weights: Array | None = None, groups: Array | None = None
    ) -> TreeModel | Rules:
        check_rows(x, y=y, groups=groups)
        x = as_table(x)
        classes, codes, _ = class_weights(x, y, weights)
        weights = np.ones(len(codes)) if weights is None else np.asarray(weights, float)
        if self.prune != "reduced_error":
            tree = self._grow(key, x, codes, weights, classes)
            return tree if self.prune is None else pruned_rules(tree.rules, x, codes, weights)
        plan = Holdout(self.pruning_share, stratify=True, rng=key).plan(len(codes), codes, groups)
        held = plan.test(0)
        # Weight 0 takes a row out of scikit-learn's trees, and keeps the classes' columns.
        tree = self._grow(key, x, codes, weights * plan.train_weights(np.arange(1))[0], classes)
        votes = np.eye(len(classes))[codes[held]] * weights[held, None]
        return _reduce_errors(tree, tree.grown.decision_path(take_rows(x, held)).T @ votes)

    def _grow(self, seed: int, x: Any, codes: Array, weights: Array, classes: Array) -> TreeModel:
        with needs_extra("sklearn"):
            from sklearn.tree import DecisionTreeClassifier

        grown = DecisionTreeClassifier(
            criterion="entropy",
            max_leaf_nodes=self.max_nodes and (self.max_nodes + 1) // 2,
            max_depth=self.max_depth,
            min_samples_split=self.min_rows,
            min_impurity_decrease=self.min_gain,
            random_state=seed,
        ).fit(x, codes, sample_weight=weights)
        names = (
            getattr(grown, "feature_names_in_", None)
            if self.feature_names is None
            else self.feature_names
        )
        if names is not None and len(names) != grown.n_features_in_:
            raise ValueError(
                f"feature_names has {len(names)} names for {grown.n_features_in_} features"
            )
        used = np.unique(grown.tree_.feature[grown.tree_.feature >= 0])
        binary = np.zeros(grown.n_features_in_, bool)
        binary[used] = np.isin(columns_of(x, used), (0, 1)).all(axis=0)
        is_leaf = grown.tree_.children_left < 0
        return TreeModel(grown, is_leaf, classes, names, binary, column_names(x))


def _reduce_errors(model: TreeModel, arrivals: Array) -> TreeModel:
    """From the bottom up, make a leaf of each node whose subtree makes no fewer errors.

    `arrivals` (nodes, classes) is the weight of the held-out rows that reach each node.
    """
    tree, is_leaf = model.grown.tree_, model.is_leaf.copy()
    errors = (
        arrivals.sum(axis=1) - arrivals[np.arange(tree.node_count), tree.value[:, 0].argmax(axis=1)]
    )
    for node in np.flatnonzero(~is_leaf)[::-1]:
        below = errors[tree.children_left[node]] + errors[tree.children_right[node]]
        is_leaf[node], errors[node] = errors[node] <= below, min(errors[node], below)
    return replace(model, is_leaf=is_leaf)
