"""A user's own metric as a formula of column sums."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate, pairwise
from math import inf, nan, prod

from evalcore.arrays import as_float, namespace
from evalcore.backend import Array, backend_of
from evalcore.inputs.door import Door
from evalcore.inputs.options import MAX_COUNT, check_count, check_flags, checked_bounds
from evalcore.metrics.definition import Context, Features
from evalcore.metrics.function import finite_or_nan, name_of
from evalcore.metrics.metric import Metric
from evalcore.metrics.table import Dense, Table


@dataclass(frozen=True, kw_only=True)
class FromSums(Metric):
    of_sums: Callable[[Array], Array]
    vectorized: bool
    columns: int | None = None

    def encode(
        self, door: Door, shared: list[Array], models: list[Array]
    ) -> tuple[list[Features], int]:
        if len({model.shape for model in models}) > 1:
            raise ValueError(f"the models' columns differ in shape: {[x.shape for x in models]}")
        common = [door.numbers(x, f"array {i + 1}") for i, x in enumerate(shared)]
        features = [(*common, door.numbers(x, f"array {len(shared) + 1}")) for x in models]
        widths = [prod(x.shape[1:]) for x in features[0]]
        if self.columns is not None and sum(widths) != self.columns:
            surplus = f"; column {self.columns + 1} is surplus" * (sum(widths) > self.columns)
            raise ValueError(
                f"{self.name} sums {self.columns} columns, but got {sum(widths)} for a "
                f"model{surplus}. {_AS_TUPLES}"
            )
        if self.columns is None and len(widths) > 1 and not door.partial:
            self._require_each_is_used(door, features[0], widths)
        return features, 0

    def _require_each_is_used(self, door: Door, features: Features, widths: list[int]) -> None:
        """An array is unused if neither doubling its sums nor making them NaN moves the value."""
        xp = door.xp
        total = xp.concat([xp.sum(xp.reshape(x, (x.shape[0], -1)), axis=0) for x in features])
        spans = list(pairwise(accumulate(widths, initial=0)))
        column = xp.arange(total.shape[0])
        owned = xp.stack([(column >= start) & (column < stop) for start, stop in spans], axis=1)
        sums = total[:, None]
        value = self.formula(sums, ())
        same = xp.ones(len(spans), dtype=xp.bool)
        for changed in (2 * sums + 1, nan * sums):
            if door.traced or xp.any(same):  # NaN reaches the formula only as a last resort
                moved = self.formula(xp.where(owned & same, changed, sums), ())
                same = same & xp.all(xp.reshape(moved == value, (-1, len(spans))), axis=0)
        for i, (start, _) in enumerate(spans):
            door.require(
                ~same[i],
                f"the formula of {self.name} does not use array {i + 1}, so column {start + 1} is "
                f"surplus. {_AS_TUPLES}; or if it is meant, declare columns={sum(widths)}",
            )

    def check_pairing(self, shared: int, tuples: bool) -> None:
        if self.columns is not None and shared and not tuples:
            surplus = f", and column {self.columns + 1} would be surplus" * (shared >= self.columns)
            raise ValueError(
                f"the order of {shared + 2} arrays does not say which are A's and which are "
                f"B's{surplus}. {_AS_TUPLES}"
            )

    def tabulate(self, features: Features, classes: int) -> tuple[Table, Context]:
        xp = namespace(*features)
        return Dense(xp.concat([xp.reshape(x, (x.shape[0], -1)).T for x in features])), ()

    def formula(self, sums: Array, context: Context) -> Array:
        if self.vectorized:
            return finite_or_nan(as_float(self.of_sums(sums), sums))
        return finite_or_nan(backend_of(sums).vectorize(self.of_sums, sums))


_AS_TUPLES = "Pass a tuple of arrays for each model, as in (errors_a, words), (errors_b, words)"


def from_sums(
    formula: Callable[[Array], Array],
    *,
    columns: int | None = None,
    name: str | None = None,
    bounds: tuple[float, float] = (-inf, inf),
    higher_is_better: bool | None = None,
    vectorized: bool = False,
) -> Metric:
    """A metric that is `formula(sums)`, for the vector of the data's column sums.

    The data is a matrix with a row for each example, or several arrays that are put side by
    side. To compare models, give each one a matrix or a tuple of arrays.

    Args:
        formula: From the vector of sums, the value.
        columns: How many sums it takes. Any other number of columns is then refused, as is a
            comparison that leaves it to the arrays' order which model they belong to.
        name: What results call it; the function's own name by default.
        bounds: The lowest and highest value that it can have.
        higher_is_better: Its direction, if it has one.
        vectorized: `formula` gets a (columns, resamples) matrix at once, which is quicker on
            NumPy, and keeps the last axis.

    >>> word_error_rate = from_sums(lambda sums: sums[0] / sums[1], columns=2)
    >>> float(word_error_rate([1, 0, 2], [10, 5, 15]))
    0.1
    """
    check_flags(
        vectorized=vectorized, higher_is_better=higher_is_better is None or higher_is_better
    )
    if columns is not None:
        check_count(columns, "columns", most=MAX_COUNT)
    return FromSums(
        name=name or name_of(formula),
        bounds=checked_bounds(bounds),
        higher_is_better=higher_is_better,
        arguments=None,
        undefined_when="its formula is not finite",
        of_sums=formula,
        vectorized=vectorized,
        columns=columns,
    )
