"""The moments of the differences between every two rows of a matrix, from a few products."""

from math import comb

from evalcore.backend import backend_of
from evalcore.base.arrays import as_float, epsilon, namespace, ratio
from evalcore.base.types import Array
from evalcore.formulas.moments import Moments, moments, standardized_sums

POWERS = (2, 3, 4)


def less_smallest(values: Array) -> Array:
    """Each column less its entry nearest to zero, which changes no difference between rows.

    That keeps the digits that a common offset would take. Unlike the mean, it cannot carry one
    model's large values into the rounding of another pair.
    """
    xp = namespace(values)
    if values.shape[0] == 2:
        return values - values[1, :]
    return values - xp.take_along_axis(values, xp.argmin(xp.abs(values), axis=0)[None, :], axis=0)


def pair_moments(values: Array, frequencies: Array | None) -> Moments:
    """Matrices whose entry (i, j) has the moments of row i less row j."""
    backend = backend_of(values)
    xp = backend.xp
    models, units = values.shape
    values = less_smallest(values)
    largest = xp.max(xp.abs(values))
    x = ratio(values, largest, 0.0)
    square = x * x
    powers = {1: x, 2: square, 3: square * x, 4: square * square}
    counted = {
        k: y if frequencies is None else y * as_float(frequencies) for k, y in powers.items()
    }
    own = {k: xp.sum(counted[k], axis=1) for k in POWERS}
    mixed = {
        (i, j): xp.matmul(counted[i], powers[j].T) for i, j in [(1, 1), (2, 1), (3, 1), (2, 2)]
    }

    def expanded(power: int) -> Array:
        """Σ (a − b)^power, by the binomial theorem."""
        total: Array = own[power][:, None] + (-1) ** power * own[power]
        for j in range(1, power):
            term = mixed[power - j, j] if (power - j, j) in mixed else mixed[j, power - j].T
            total = total + (-1) ** j * comb(power, j) * term
        return total

    squares, cubes, fourths = map(expanded, POWERS)
    by_products = xp.stack(standardized_sums([xp.maximum(squares, 0.0), cubes, fourths], largest))
    # Where most of the digits cancel, the differences are taken unit by unit.
    is_close = squares < epsilon(x) ** 0.25 * (own[2][:, None] + own[2])
    cancels = xp.any(is_close & ~xp.eye(models, dtype=xp.bool), axis=1)

    def of_model(model: Array) -> Array:
        return backend.cond(
            cancels[model],
            lambda: xp.stack(moments(values[model, :] - values, frequencies)),
            lambda: by_products[:, model, :],
        )

    return Moments(*xp.unstack(backend.map(of_model, models, models * units), axis=1))
