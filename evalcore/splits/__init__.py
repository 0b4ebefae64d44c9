"""Ways to split rows into training and test sets. Each also serves as `cv=` in scikit-learn.

They shuffle by `rng`, and with `stratify=True` keep the classes' shares. Each of the `groups` stays
on one side, and the sides get their shares of the rows as nearly as whole groups allow.
"""

from evalcore.splits.pairs import plan_of
from evalcore.splits.plan import Plan, Splitter
from evalcore.splits.schemes import (
    Bootstrap,
    DisjointSamples,
    FiveByTwo,
    ForwardChaining,
    Holdout,
    KFold,
    LeaveOneOut,
    Subsampling,
    TrainValidationTest,
)

__all__ = [
    "Bootstrap",
    "DisjointSamples",
    "FiveByTwo",
    "ForwardChaining",
    "Holdout",
    "KFold",
    "LeaveOneOut",
    "Plan",
    "Splitter",
    "Subsampling",
    "TrainValidationTest",
    "plan_of",
]
