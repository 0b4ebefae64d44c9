"""p-values for every pair of models on the same rows, with one error rate for them all."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from evalcore.assess import differences
from evalcore.assess.evidence import Evidence
from evalcore.assess.runs import Runs, errors_of, p_value_over_runs
from evalcore.assess.study import Study
from evalcore.backend import Array, backend_of
from evalcore.metrics.sample import A_MINUS_B, AllPairs, Contrast
from evalcore.significance.many import adjust


def of_models(study: Study, tails: Array) -> tuple[Array, Array]:
    """Matrices of Holm's adjustment of `compare`'s p-values, and of the gaps' standard errors."""
    count = len(study.rows.models)
    evidence = Evidence(study, tails, A_MINUS_B if count == 2 else AllPairs.among(count))
    p_values = differences.test(evidence, "two-sided").p_value
    return _matrices(count, p_values[:, 0], differences.std_error(evidence)[:, 0])


def of_runs(study: Study, tails: Array, spans: list[range], runs: Runs) -> tuple[Array, Array]:
    """The same for means over runs, of which each model has one of the `spans`."""
    xp = study.door.xp
    first = Evidence(study, tails, Contrast(spans[0], of=spans[-1].stop))
    pairs = [
        replace(first, combine=Contrast(a, b, spans[-1].stop)) for a, b in combinations(spans, 2)
    ]
    p_values = xp.stack([p_value_over_runs(pair, "two-sided", runs).p_value for pair in pairs])
    errors = xp.stack([errors_of(pair, runs).total[0, 0] for pair in pairs])
    return _matrices(len(spans), p_values, errors)


def _matrices(count: int, p_values: Array, errors: Array) -> tuple[Array, Array]:
    backend = backend_of(p_values)
    xp = backend.xp
    place = np.zeros((count, count), int)
    place[np.triu_indices(count, 1)] = 1 + np.arange(p_values.shape[0])
    places = backend.asarray((place + place.T).ravel())

    def symmetric(pairs: Array, diagonal: float) -> Array:
        padded = xp.concat([xp.full(1, diagonal), pairs])
        return xp.reshape(xp.take(padded, places), (count, count))

    return symmetric(backend.asarray(adjust(p_values, "holm")), 1.0), symmetric(errors, 0.0)
