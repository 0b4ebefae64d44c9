"""The moments of the differences between every two rows of a matrix, from a few products."""

from math import comb

from evalcore.arrays import as_float, epsilon, namespace, ratio
from evalcore.backend import Array, backend_of
from evalcore.metrics.table import Dense

POWERS = 2, 3, 4


def less_smallest(values: Array) -> Array:
    """Each column less its entry nearest to zero, which changes no difference between rows.

    That keeps the digits that a common offset would take. Unlike the mean, it cannot carry one
    model's large values into the rounding of another pair.
    """
    xp = namespace(values)
    if values.shape[0] == 2:
        return values - values[1, :]
    return values - xp.take_along_axis(values, xp.argmin(xp.abs(values), axis=0)[None, :], axis=0)


def pair_moments(values: Array, copies: Array | None) -> tuple[Array, Array, Array]:
    """For row i less row j: the root sum of squares, and sums of third and fourth powers in it."""
    backend = backend_of(values)
    xp = backend.xp
    models, units = values.shape
    values = less_smallest(values)
    largest = xp.max(xp.abs(values))
    x = ratio(values, largest, 0.0)
    square = x * x
    powers = {1: x, 2: square, 3: square * x, 4: square * square}
    counted = {k: y if copies is None else y * as_float(copies) for k, y in powers.items()}
    own = {k: xp.sum(counted[k], axis=1) for k in POWERS}
    mixed = {
        (i, j): backend.matmul(counted[i], powers[j].T) for i, j in [(1, 1), (2, 1), (3, 1), (2, 2)]
    }

    def expanded(power: int) -> Array:
        """Σ (a − b)^power, by the binomial theorem."""
        total = own[power][:, None] + (-1) ** power * own[power]
        for j in range(1, power):
            term = mixed[power - j, j] if (power - j, j) in mixed else mixed[j, power - j].T
            total = total + (-1) ** j * comb(power, j) * term
        return total

    sums = xp.stack([expanded(power) for power in POWERS], axis=1)
    # Where most of the digits cancel, the differences are taken unit by unit.
    close = sums[:, 0, :] < epsilon(x) ** 0.25 * (own[2][:, None] + own[2])
    cancels = xp.any(close & ~xp.eye(models, dtype=xp.bool), axis=1)

    def standardized(parts: Array, scale: Array) -> Array:
        squares = xp.maximum(parts[0, :], 0.0)
        higher = (ratio(parts[i, :], squares ** (POWERS[i] / 2), 0.0) for i in (1, 2))
        return xp.stack([scale * xp.sqrt(squares), *higher])

    def of_model(model: Array) -> Array:
        def directly() -> Array:
            gaps = values[model, :] - values
            scale = xp.max(xp.abs(gaps), axis=1)
            gaps = ratio(gaps, scale[:, None], 0.0)
            squares = gaps * gaps
            parts = (Dense(y).total(copies) for y in (squares, squares * gaps, squares * squares))
            return standardized(xp.stack(list(parts)), scale)

        return backend.cond(
            cancels[model], directly, lambda: standardized(sums[model, ...], largest)
        )

    spread, third, fourth = xp.unstack(backend.map(of_model, models, models * units), axis=1)
    return spread, third, fourth
