"""Learning algorithms. A scikit-learn estimator, or any object that is a `Learner`, works too."""

from evalcore.learners.baselines import Majority, RandomGuess, Rote
from evalcore.learners.linear.learners import ConvergenceWarning, Logistic, Ridge
from evalcore.learners.protocol import Learner, LearnerLike, Model
from evalcore.learners.trees.tree import Tree

__all__ = [
    "ConvergenceWarning",
    "Learner",
    "LearnerLike",
    "Logistic",
    "Majority",
    "Model",
    "RandomGuess",
    "Ridge",
    "Rote",
    "Tree",
]
