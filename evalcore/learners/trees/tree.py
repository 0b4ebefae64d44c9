"""The learner of entropy (ID3) trees. scikit-learn grows them, and `pruning` cuts them back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from evalcore.base.extras import needs_extra
from evalcore.base.types import ArrayLike, HostArray
from evalcore.inputs.alignment import column_names
from evalcore.inputs.options import check_between, check_choice, check_count
from evalcore.learners.baselines import TrainingLabels, training_labels
from evalcore.learners.features import check_rows, indexable, take_rows
from evalcore.learners.trees.model import TreeModel
from evalcore.learners.trees.pruning import pruned_rules, reduced_error_pruned
from evalcore.learners.trees.rules import Rules, columns_of
from evalcore.splits import Holdout
from evalcore.splits.rows import Features


@dataclass(frozen=True, kw_only=True)
class Tree:
    """A classification tree that splits by information gain. Unpruned by default.

    Args:
        max_nodes: Grow the best splits first, up to this many nodes.
        max_depth: The most conditions on one path.
        min_rows: Stop at a node with fewer rows.
        min_gain: Stop where the gain in bits, times the node's proportion of the rows, is less.
        prune: "reduced_error" cuts subtrees that do not help on held-out training rows.
            "rules" turns the tree into rules and prunes those, as C4.5 does.
        pruning_share: The fraction of the training rows that "reduced_error" holds out.
        feature_names: For printing rules. A data frame's are used by default.

    Raises:
        TypeError: If a count is not an integer.
        ValueError: If a setting is out of range, or `prune` is not known.

    Example:
        >>> import evalcore as ec
        >>> tree = ec.learners.Tree(feature_names=["age"])
        >>> print(tree.fit(0, [[10], [20], [30], [40]], ["no", "no", "yes", "yes"]))
        IF age <= 25 THEN no [100.0%]
        IF age > 25 THEN yes [100.0%]

    References:
        Quinlan (1986), "Induction of decision trees". Quinlan (1987), "Simplifying decision
        trees". Quinlan (1993), "C4.5: programs for machine learning", chapter 5.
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
        self,
        key: int,
        x: Features,
        y: ArrayLike,
        weights: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> TreeModel | Rules:
        """Grow the tree, and prune it.

        Args:
            key: The seed for ties between splits, and for the held-out rows.
            x: The features, as numbers.
            y: Each row's class.
            weights: Each row's importance.
            groups: Ids of rows that reduced-error pruning holds out together.

        Returns:
            The tree, or with `prune="rules"` the rules. Either prints as rules and has a `size`.

        Raises:
            ValueError: If `y` or `feature_names` does not suit `x`.
        """
        check_rows(x, y=y, groups=groups)
        x = indexable(x)
        labels = training_labels(x, y, weights)
        n = len(labels.codes)
        importance = np.ones(n) if weights is None else np.asarray(weights, float)
        if self.prune is None:
            return self._grow(key, x, labels, importance)
        if self.prune == "rules":
            tree = self._grow(key, x, labels, importance)
            return pruned_rules(tree.rules, x, labels.codes, importance)
        holdout = Holdout(self.pruning_share, stratify=True, rng=key)
        held_out = holdout.plan(n, labels.codes, groups).test(0)
        # Weight 0 takes a row out of scikit-learn's trees, and keeps the classes' columns.
        growing_weights = importance.copy()
        growing_weights[held_out] = 0.0
        tree = self._grow(key, x, labels, growing_weights)
        votes = np.eye(len(labels.classes))[labels.codes[held_out]] * importance[held_out, None]
        visits = tree.grown.decision_path(take_rows(x, held_out))
        return reduced_error_pruned(tree, visits.T @ votes)

    def _grow(
        self, seed: int, x: Features, labels: TrainingLabels, weights: HostArray
    ) -> TreeModel:
        with needs_extra("sklearn"):
            from sklearn.tree import DecisionTreeClassifier

        grown = DecisionTreeClassifier(
            criterion="entropy",
            max_leaf_nodes=None if self.max_nodes is None else (self.max_nodes + 1) // 2,
            max_depth=self.max_depth,
            min_samples_split=self.min_rows,
            min_impurity_decrease=self.min_gain,
            random_state=seed,
        ).fit(x, labels.codes, sample_weight=weights)
        names = self.feature_names
        if names is None:
            names = getattr(grown, "feature_names_in_", None)
        if names is not None and len(names) != grown.n_features_in_:
            raise ValueError(
                f"feature_names has {len(names)} names for {grown.n_features_in_} features"
            )
        used = np.unique(grown.tree_.feature[grown.tree_.feature >= 0])
        binary = np.zeros(grown.n_features_in_, bool)
        binary[used] = np.isin(columns_of(x, used), (0, 1)).all(axis=0)
        is_leaf = grown.tree_.children_left < 0
        return TreeModel(grown, is_leaf, labels.classes, names, binary, column_names(x))
