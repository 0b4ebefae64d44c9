"""Judge learning algorithms, where the rest of evalcore judges their predictions.

A call goes through these folders in turn, and each imports only from those before it:

- `data` checks the user's rows once, and plans the folds.
- `outputs` reads from a fitted model what a metric needs.
- `fitting` fits every setting on every split: as one linear program, traced, or on the host.
- `scoring` turns the fits into out-of-fold predictions, and those into scores.
- `uncertainty` puts intervals around the scores, and tests their differences.
- `trials` runs all that from the host or, for rows on a device, as one program.
- `tuning` expands a grid and picks a setting.
- `calls` has the public functions and their results.
"""
