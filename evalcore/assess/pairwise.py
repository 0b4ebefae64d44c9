"""p-values for every pair of models on the same rows, with one error rate for them all."""

from functools import partial

from evalcore.arrays import as_float, epsilon, ratio
from evalcore.assess.study import Study
from evalcore.backend import Array, backend_of
from evalcore.inputs.door import Door
from evalcore.metrics.means import Mean
from evalcore.metrics.rows import collapse
from evalcore.metrics.sample import tabulate
from evalcore.metrics.table import Dense
from evalcore.resampling.flips import enumerates, flipped_sums, without_zero_rows
from evalcore.resampling.jackknife import jackknife
from evalcore.resampling.request import Request, in_rounds
from evalcore.resampling.summaries import spread_of
from evalcore.tails import p_value_of, standardized


def pairwise_p_values(studies: list[Study]) -> tuple[str, Array]:
    """The test's name, and its matrix of adjusted p-values."""
    if studies[0].metric.smooth:
        return "max_t", _max_t(studies)
    return "bootstrap_bonferroni", _bonferroni(studies)


def _contributions(studies: list[Study]) -> tuple[Array, Array | None]:
    """For each model and unit, numbers that sum to the metric and vary as it does.

    Units on which each model is right or wrong alike are merged, and then their counts come too.
    """
    first = studies[0]
    xp, rows = first.door.xp, first.rows._replace(models=[s.rows.models[0] for s in studies])
    if not (isinstance(first.metric, Mean) and first.metric.counts_by_truth):
        return xp.stack([_influences(study) for study in studies]), None
    most = rows.design.size // 1000
    if 2 ** len(studies) <= most:
        rows = collapse(rows, most)
    return xp.stack([rows.per_unit_values(i) for i in range(len(studies))]), rows.design.counts


def _influences(study: Study) -> Array:
    xp, rows, design = study.door.xp, study.rows, study.rows.design
    sample = tabulate(rows, most_cells=0)
    influence = jackknife(sample)
    shares = design.mass if influence.kind != "blocks" else xp.ones(influence.values.shape[1])
    shares = shares if influence.copies is None else shares * influence.copies
    return influence.values[0, :] + sample.value[0] * shares / xp.sum(shares)


def _max_t(studies: list[Study]) -> Array:
    """Each pair's t against the largest t of any pair, when units' signs flip at random."""
    door, request, xp = studies[0].door, studies[0].request, studies[0].door.xp
    values, counts = _contributions(studies)
    # Only differences matter. Taking off each unit's smallest value keeps their digits, and
    # unlike the mean, it cannot carry one model's large values into another pair's rounding.
    smallest = xp.take_along_axis(values, xp.argmin(xp.abs(values), axis=0)[None, :], axis=0)
    largest = xp.max(xp.abs(values - smallest))
    table = Dense(ratio(values - smallest, largest, 0.0))
    table = without_zero_rows(table) if counts is None else table
    gaps, distances, resolved = _pairs(door, table, counts)
    # A pair that differs only by the rounding of its own values does not differ.
    epsilons = xp.asarray([study.rows.epsilons[0] for study in studies])
    rounding = epsilons * ratio(Dense(values).spread(counts), largest, 0.0)
    differ = xp.sqrt(xp.maximum(distances, 0.0)) > xp.maximum(rounding[:, None], rounding)
    resolved = resolved & differ
    roots = xp.sqrt(xp.where(differ, distances, 1.0))
    observed = xp.where(differ, xp.abs(gaps) / roots, 0.0)
    scales = xp.where(resolved, 1 / roots, 0.0)

    complete = enumerates(table.units, counts, request.resamples)
    cost = 0 if complete else table.units * (1 + table.width / 40) + table.width**2
    program = partial(door.engine.compile(_largest_t), table, counts, scales)
    null = xp.sort(in_rounds(door, program, request, cost)[0, :])
    slack = max(1e3 * door.engine_epsilon, 1e-9)
    milder = xp.searchsorted(null, xp.reshape(observed * (1 - slack) - slack, (-1,)))
    own = 0 if complete else 1
    p_values = xp.reshape(1 - as_float(milder) / (null.shape[0] + own), observed.shape)
    # Pairs too close for the shared sums to tell apart join by Bonferroni's inequality.
    others = as_float(xp.count_nonzero(differ & ~resolved)) / 2
    return xp.minimum(p_values + others * p_value_of(observed, "two-sided"), 1.0)


def _pairs(door: Door, table: Dense, counts: Array | None) -> tuple[Array, Array, Array]:
    """For each pair of models, the sum and the sum of squares of their differences.

    The third matrix says whether the engine can resolve the pair's gap from each one's own sum.
    """
    xp = door.xp
    counted = table if counts is None else table.scaled(as_float(counts))
    total = counted.total()
    products = door.home.matmul(counted.values, table.values.T)
    squares = xp.linalg.diagonal(products)
    sizes = squares[:, None] + squares
    from_products = xp.stack([total[:, None] - total, sizes - 2 * products], axis=1)
    # Where most digits cancel, the differences are taken unit by unit.
    cancels = (from_products[:, 1, :] < epsilon(sizes) ** 0.5 * sizes) & ~xp.eye(
        table.width, dtype=xp.bool
    )

    def of_model(model: Array) -> Array:
        def directly() -> Array:
            gaps = table.values[model, :] - table.values
            return xp.stack([Dense(gaps).total(counts), Dense(gaps**2).total(counts)])

        quick = from_products[model, ...]
        return door.home.cond(xp.any(cancels[model, :]), directly, lambda: quick)

    both = door.home.map(of_model, table.width, table.width * table.units)
    gaps, distances = xp.unstack(both, axis=1)
    return gaps, distances, distances > (1e3 * door.engine_epsilon) ** 2 * sizes


def _largest_t(table: Dense, counts: Array | None, scales: Array, request: Request) -> Array:
    backend, models = backend_of(scales), table.width
    xp = backend.xp
    sums = table.total(counts)[:, None] - 2 * flipped_sums(
        table, counts, request, lambda part: part
    )

    def against(model: Array) -> Array:
        return xp.max((sums - sums[model, :]) * scales[model, :][:, None], axis=0)

    return xp.max(backend.map(against, models, models * sums.shape[1]), axis=0, keepdims=True)


def _bonferroni(studies: list[Study]) -> Array:
    """For a metric with no gradient: t tests on the spread of shared bootstrap replicates."""
    first, models = studies[0], len(studies)
    together = Study(
        first.door,
        first.rows._replace(models=[s.rows.models[0] for s in studies]),
        first.resamples,
        first.rng,
        mesh=first.mesh,
    )
    xp, draws, values = first.door.xp, together.replicates, together.sample.value
    errors = xp.stack([spread_of(draws - draws[model, :]) for model in range(models)])
    t = standardized(values[:, None] - values, errors * xp.sqrt(together.shortfall))
    return xp.minimum(p_value_of(t, "two-sided", together.df) * (models * (models - 1) / 2), 1.0)
