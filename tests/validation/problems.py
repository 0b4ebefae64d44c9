"""Data, splits and a reference learner for the tests of this folder."""

from sklearn import datasets, linear_model

from evalcore.splits import KFold

X, Y = datasets.make_classification(150, 6, n_informative=3, flip_y=0.1, random_state=0)
WINE_X, WINE_Y = datasets.load_wine(return_X_y=True)
FOLDS = KFold(5, stratify=True)


def exact_logistic(l2=1.0):
    return linear_model.LogisticRegression(C=1 / l2, solver="newton-cholesky", tol=1e-10)
