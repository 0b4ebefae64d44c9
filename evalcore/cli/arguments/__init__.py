"""Turn a reader's table into the library's arguments.

`metric` builds the metric. `inputs` makes its arrays from each model's columns, with the help of
`labels` and `class_scores`. `pairing` lines up the models' rows, and `data` has the outcome.
"""
