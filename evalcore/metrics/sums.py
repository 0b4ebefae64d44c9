"""A user's own metric as a formula of column sums."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf

from evalcore.arrays import as_float, namespace
from evalcore.backend import Array, backend_of
from evalcore.inputs.door import Door
from evalcore.inputs.options import checked_bounds
from evalcore.metrics.definition import Context, Features
from evalcore.metrics.function import finite_or_nan, name_of
from evalcore.metrics.metric import Metric
from evalcore.metrics.table import Dense, Table


@dataclass(frozen=True, kw_only=True)
class FromSums(Metric):
    of_sums: Callable[[Array], Array]
    vectorized: bool

    def encode(
        self, door: Door, shared: list[Array], models: list[Array]
    ) -> tuple[list[Features], int]:
        if len({model.shape for model in models}) > 1:
            raise ValueError(f"the models' columns differ in shape: {[x.shape for x in models]}")
        columns = [door.numbers(x, f"array {i + 1}") for i, x in enumerate(shared + models)]
        return [(*columns[: len(shared)], own) for own in columns[len(shared) :]], 0

    def tabulate(self, features: Features, classes: int) -> tuple[Table, Context]:
        xp = namespace(*features)
        return Dense(xp.concat([xp.reshape(x, (x.shape[0], -1)).T for x in features])), ()

    def formula(self, sums: Array, context: Context) -> Array:
        if self.vectorized:
            return finite_or_nan(as_float(self.of_sums(sums), sums))
        return finite_or_nan(backend_of(sums).vectorize(self.of_sums, sums))


def from_sums(
    formula: Callable[[Array], Array],
    *,
    name: str | None = None,
    bounds: tuple[float, float] = (-inf, inf),
    higher_is_better: bool | None = None,
    vectorized: bool = False,
) -> Metric:
    """A metric that is `formula(sums)`, for the vector of the data's column sums.

    The data is a matrix with a row for each example, or several arrays that are put side by
    side. With `vectorized=True`, `formula` gets a (columns, resamples) matrix at once, which is
    quicker on NumPy, and keeps the last axis.

    >>> word_error_rate = from_sums(lambda sums: sums[0] / sums[1])
    >>> float(word_error_rate([1, 0, 2], [10, 5, 15]))
    0.1
    """
    return FromSums(
        name=name or name_of(formula),
        bounds=checked_bounds(bounds),
        higher_is_better=higher_is_better,
        arguments=None,
        undefined_when="its formula is not finite",
        of_sums=formula,
        vectorized=vectorized,
    )
