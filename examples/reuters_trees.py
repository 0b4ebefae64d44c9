"""Four decision trees on Reuters articles about corporate acquisitions.

    python examples/reuters_trees.py FOLDER

FOLDER holds Thorsten Joachims's train.dat, test.dat and words. Every choice is made on the
training rows; the test rows are read once, at the end.
"""

import sys
from pathlib import Path

import numpy as np
from sklearn.datasets import load_svmlight_file

import evalcore as ec
from evalcore.learners import Tree


def load(path, features):
    x, y = load_svmlight_file(path, n_features=features, zero_based=False)
    x.indices, x.indptr = x.indices.astype(np.int32), x.indptr.astype(np.int32)
    return x > 0, np.where(y > 0, "+", "-")


def fit_trees(x, y, words):
    stopping = {"min_rows": [5, 10, 20, 40, 80]}
    return {
        "unpruned": Tree(feature_names=words).fit(0, x, y),
        "early stopping": ec.select(
            Tree(feature_names=words), stopping, x, y, metric="error_rate"
        ).model,
        "reduced-error": Tree(prune="reduced_error", feature_names=words).fit(0, x, y),
        "rule post-pruning": Tree(prune="rules", feature_names=words).fit(0, x, y),
    }


def main(folder):
    words = (folder / "words").read_text(encoding="latin-1").split()
    x, y = load(folder / "train.dat", len(words))
    trees = fit_trees(x, y, words)
    x_test, y_test = load(folder / "test.dat", len(words))
    predictions = {name: tree.predict(x_test) for name, tree in trees.items()}

    print(f"{'':18} {'size':>5}  {'training error (95% CI)':26} test error (95% CI)")
    for name, tree in trees.items():
        errors = (
            ec.estimate("error_rate", y, tree.predict(x)),
            ec.estimate("error_rate", y_test, predictions[name]),
        )
        train, test = (f"{e.value:.1%} ({e.low:.1%} to {e.high:.1%})" for e in errors)
        print(f"{name:18} {tree.size:5}  {train:26} {test}")
    print("Size counts a tree's nodes, and the rules' tests.\n")

    smallest = ec.leaderboard("error_rate", y_test, predictions).p_values.min()
    finding = (
        "At least two of the trees differ" if smallest < 0.05 else "No two trees clearly differ"
    )
    print(f"{finding} in test error (smallest adjusted p = {smallest:.2f}).\n\nThe surest rules:")
    print(*str(trees["rule post-pruning"]).splitlines()[:5], sep="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
