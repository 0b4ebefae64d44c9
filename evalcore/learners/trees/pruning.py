"""Reduced-error pruning of a tree (Quinlan 1987), and C4.5's pruning of rules (Quinlan 1993)."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evalcore.base.arrays import as_float
from evalcore.base.types import HostArray
from evalcore.formulas.proportions import clopper_pearson
from evalcore.learners.trees.model import TreeModel
from evalcore.learners.trees.rules import Condition, ConditionTable, Rule, Rules, condition_table
from evalcore.splits.rows import Features

CONFIDENCE_FACTOR = 0.25
"""C4.5 judges a rule by the upper limit of its error rate with this tail probability."""


def reduced_error_pruned(model: TreeModel, class_weights: HostArray) -> TreeModel:
    """From the bottom up, make a leaf of each node whose subtree makes no fewer errors.

    `class_weights`, of shape (nodes, classes), is the weight of the held-out rows at each node.
    """
    tree = model.grown.tree_
    is_leaf = model.is_leaf.copy()
    predicted = tree.value[:, 0].argmax(axis=1)
    errors = class_weights.sum(axis=1) - class_weights[np.arange(tree.node_count), predicted]
    for node in np.flatnonzero(~is_leaf)[::-1]:
        subtree_errors = errors[tree.children_left[node]] + errors[tree.children_right[node]]
        is_leaf[node] = errors[node] <= subtree_errors
        errors[node] = min(errors[node], subtree_errors)
    return replace(model, is_leaf=is_leaf)


class RatedRule(NamedTuple):
    """A rule's conditions, after the pessimistic error rate by which rules are sorted."""

    error_rate: float
    conditions: tuple[Condition, ...]


def _generalized(
    rule: Rule, table: ConditionTable, codes: HostArray, weights: HostArray
) -> RatedRule:
    """Drop conditions, the most useless first, while the pessimistic error rate does not rise."""
    conditions = list(rule.conditions)
    wrong = np.where(codes != rule.proportions.argmax(), weights, 0.0)
    while True:
        fails = np.array([~table.met[each] for each in conditions]).reshape(-1, len(codes))
        failures = fails.sum(axis=0)
        # The rows that the rule covers without each of its conditions, and last with them all.
        covered = np.r_[failures - fails == 0, [failures == 0]]
        limits = clopper_pearson(covered @ wrong, covered @ weights, as_float(CONFIDENCE_FACTOR))
        rates = np.asarray(limits.high)
        if len(conditions) < 2 or rates.argmin() == len(conditions):
            return RatedRule(float(rates[-1]), tuple(conditions))
        del conditions[rates.argmin()]


def pruned_rules(tree: Rules, x: Features, codes: HostArray, weights: HostArray) -> Rules:
    """Generalize each rule, put the most reliable first, and drop those that help too little."""
    table = condition_table(tree.rules, x)
    votes = np.eye(len(tree.classes_))[codes] * weights[:, None]
    rated = sorted(_generalized(rule, table, codes, weights) for rule in tree.rules)
    bodies = list({frozenset(rule.conditions): rule.conditions for rule in rated}.values())
    # In `covered`, `counts` and `kept`, the last entry is the default rule's.
    covered = table.coverage(bodies)
    counts = covered @ votes
    kept = np.ones(len(covered), bool)

    def default_counts() -> HostArray:
        """The classes' weights among the rows that no kept rule covers, if there are any."""
        uncovered: HostArray = votes[~covered[:-1][kept[:-1]].any(axis=0)].sum(axis=0)
        return uncovered if uncovered.any() else np.asarray(counts[-1])

    def errors() -> float:
        first_rule = np.flatnonzero(kept)[covered[kept].argmax(axis=0)]
        return float(weights @ (counts.argmax(axis=1)[first_rule] != codes))

    counts[-1] = default_counts()
    # Our rule, in place of C4.5's description length: a rule has to put right more rows than it
    # has conditions.
    current = errors()
    for rule in reversed(range(len(bodies))):
        kept[rule] = False
        without = errors()
        if without - current > len(bodies[rule]) * weights.mean():
            kept[rule] = True
        else:
            current = without
    counts[-1] = default_counts()
    proportions = counts / counts.sum(axis=1, keepdims=True)
    rules = [Rule(bodies[i], proportions[i]) for i in np.flatnonzero(kept[:-1])]
    return replace(tree, rules=rules, otherwise=proportions[-1])
