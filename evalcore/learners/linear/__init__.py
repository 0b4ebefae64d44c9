"""Ridge and logistic regression: the objective, its solver, and fits of all folds at once."""
