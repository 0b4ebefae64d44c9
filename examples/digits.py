"""Train two classifiers on scikit-learn's digits, and save their test predictions as a CSV file."""

import csv
import sys

from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC

x, y = load_digits(return_X_y=True)
x_train, x_test, y_train, y_test = train_test_split(x, y, test_size=0.5, random_state=0)
models = {"svm": SVC(), "naive_bayes": GaussianNB()}
predictions = [model.fit(x_train, y_train).predict(x_test) for model in models.values()]

with open(sys.argv[1], "w", newline="") as file:
    csv.writer(file).writerows([["digit", *models], *zip(y_test, *predictions, strict=True)])
