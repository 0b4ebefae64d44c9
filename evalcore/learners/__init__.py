"""Learning algorithms. A scikit-learn estimator, or any object that is a `Learner`, works too."""

from evalcore.learners.baselines import Majority, RandomGuess, Rote
from evalcore.learners.linear import ConvergenceWarning, Logistic, Ridge
from evalcore.learners.protocol import Learner, Model
from evalcore.learners.tree import Tree

__all__ = [
    "ConvergenceWarning",
    "Learner",
    "Logistic",
    "Majority",
    "Model",
    "RandomGuess",
    "Ridge",
    "Rote",
    "Tree",
]
