"""Resampling schemes: Efron's multinomial counts, Poisson counts, and Bayesian weights."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias

from evalcore.backend import Backend
from evalcore.base.arrays import as_float, namespace, ratio, segment_sum
from evalcore.base.types import Array, Key
from evalcore.inputs.options import check_choice
from evalcore.resampling.draws import Strata, count_picks, draw_picks


@dataclass(frozen=True)
class Scheme:
    """How the weights of a resample are drawn. Pass one to `bootstrap` as `scheme=`.

    Args:
        name: What messages call it.
        weights: From a backend, a key, the `Strata` and a number of resamples, weights of shape
            (resamples, units) that are 1 on average.
        exchangeable: Whether it treats the units of a stratum alike, whatever their order. If not,
            they keep the order of the rows, and strata are refused.
        fixed_total: Whether each stratum's weights always add up to its size. Only then can one
            draw be rotated into many resamples.
        cells: The total weight of identical units, if it can be drawn at once: from a backend, a
            key, counts (strata, cells) and a number of resamples, (strata, cells, resamples).
        picks_rows: Whether it is Efron's scheme, in which each of n draws picks any row alike.

    Example:
        >>> import evalcore as ec
        >>> def double_or_nothing(backend, key, strata, resamples):
        ...     return 2.0 * backend.random.integers(key, 2, (resamples, strata.units))
        >>> halves = Scheme("halves", double_or_nothing)
        >>> ec.bootstrap("mean", range(100), scheme=halves, resamples=50).replicates.shape
        (50,)
    """

    name: str
    weights: Callable[[Backend, Key, Strata, int], Array]
    exchangeable: bool = False
    fixed_total: bool = False
    cells: Callable[[Backend, Key, Array, int], Array] | None = None
    picks_rows: bool = False


def _multinomial_weights(backend: Backend, key: Key, strata: Strata, batch: int) -> Array:
    return count_picks(draw_picks(backend, key, strata, batch))


def _multinomial_cells(backend: Backend, key: Key, counts: Array, batch: int) -> Array:
    return as_float(backend.random.multinomial(key, backend.xp.sum(counts, axis=1), counts, batch))


def _poisson_weights(backend: Backend, key: Key, strata: Strata, batch: int) -> Array:
    weights = as_float(backend.random.poisson(key, None, (batch, strata.units)))
    return _with_stratum_totals(weights, strata)


def _poisson_cells(backend: Backend, key: Key, counts: Array, batch: int) -> Array:
    weights = as_float(backend.random.poisson(key, counts[:, :, None], (*counts.shape, batch)))
    return weights if counts.shape[0] == 1 else _with_cell_totals(weights, counts)


def _dirichlet_weights(backend: Backend, key: Key, strata: Strata, batch: int) -> Array:
    weights = backend.random.gamma(key, None, (batch, strata.units))
    if strata.size is None:
        return weights / backend.xp.mean(weights, axis=1, keepdims=True)
    return _with_stratum_totals(weights, strata)


def _dirichlet_cells(backend: Backend, key: Key, counts: Array, batch: int) -> Array:
    weights = backend.random.gamma(key, as_float(counts)[:, :, None], (*counts.shape, batch))
    return _with_cell_totals(weights, counts)


def _with_stratum_totals(weights: Array, strata: Strata) -> Array:
    """Scaled so that each of several strata keeps its size."""
    if strata.size is None or strata.start is None:
        return weights
    totals = segment_sum(weights, strata.start, strata.units)
    own_total = namespace(weights).take(totals, strata.start, axis=1)
    return ratio(weights * as_float(strata.size), own_total, 0.0)


def _with_cell_totals(weights: Array, counts: Array) -> Array:
    """The weights of cells, scaled so that each stratum keeps its size."""
    xp = namespace(weights)
    sizes = as_float(xp.sum(counts, axis=1))[:, None, None]
    return ratio(weights * sizes, xp.sum(weights, axis=1, keepdims=True), 0.0)


EFRON = Scheme(  # Efron (1979)
    "efron",
    _multinomial_weights,
    exchangeable=True,
    fixed_total=True,
    cells=_multinomial_cells,
    picks_rows=True,
)
POISSON = Scheme(  # Hanley and MacGibbon (2006)
    "poisson", _poisson_weights, exchangeable=True, cells=_poisson_cells
)
BAYESIAN = Scheme(  # Rubin (1981)
    "bayesian", _dirichlet_weights, exchangeable=True, fixed_total=True, cells=_dirichlet_cells
)

SchemeName: TypeAlias = Literal["efron", "poisson", "bayesian"]

SCHEMES = {scheme.name: scheme for scheme in (EFRON, POISSON, BAYESIAN)}


def scheme_of(scheme: SchemeName | Scheme) -> Scheme:
    """The scheme that a user's `scheme=` stands for."""
    if isinstance(scheme, Scheme):
        return scheme
    check_choice(scheme, "scheme", SCHEMES)
    return SCHEMES[scheme]
