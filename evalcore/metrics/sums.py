"""A user's own metric as a formula of column sums."""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from math import inf, nan, prod

from evalcore.backend import backend_of
from evalcore.base.arrays import as_float, namespace
from evalcore.base.checks import Check, Checked, Conditional, in_turn
from evalcore.base.functions import bind
from evalcore.base.types import Array, Numeric
from evalcore.inputs.options import MAX_COUNT, Bounds, check_bounds, check_count, check_flags
from evalcore.metrics.arguments import AS_TUPLES
from evalcore.metrics.encoding import Axes, Encoded, Features, Options
from evalcore.metrics.formula import Context, Formula, OfSums
from evalcore.metrics.function import finite_or_nan, name_of
from evalcore.metrics.metric import Metric, RunningSums, stream_columns
from evalcore.metrics.statistics import Dense
from evalcore.shell.checks import numbers
from evalcore.shell.shortcuts import surely


def from_sums(
    formula: Callable[[Array], Numeric],
    *,
    columns: int | None = None,
    name: str | None = None,
    bounds: Bounds = (-inf, inf),
    higher_is_better: bool | None = None,
    vectorized: bool = False,
) -> Metric:
    """A metric that is `formula(sums)`, for the vector of the data's column sums.

    The data is a matrix with a row for each example, or several arrays that are put side by
    side. To compare models, give each one a matrix or a tuple of arrays.

    Args:
        formula: From the vector of sums, the value. It should be smooth.
        columns: How many sums it takes. Any other number of columns is then refused, as is a
            comparison that leaves it to the arrays' order which model they belong to.
        name: What results call it; the function's own name by default.
        bounds: The lowest and highest value that it can have.
        higher_is_better: Its direction, if it has one.
        vectorized: `formula` gets a (columns, resamples) matrix at once, which is quicker on
            NumPy, and keeps the last axis.

    Returns:
        The metric, which is resampled as quickly as a built-in one and can be streamed.

    Raises:
        ValueError: If `columns` or `bounds` is out of range.
        TypeError: If an option has the wrong type.

    Example:
        >>> word_error_rate = from_sums(lambda sums: sums[0] / sums[1], columns=2)
        >>> float(word_error_rate([1, 0, 2], [10, 5, 15]))
        0.1
    """
    check_flags(
        vectorized=vectorized, higher_is_better=higher_is_better is None or higher_is_better
    )
    if columns is not None:
        check_count(columns, "columns", most=MAX_COUNT)
    name = name or name_of(formula)
    value = bind(_value, formula=formula, vectorized=vectorized)
    return Metric(
        name=name,
        bounds=check_bounds(bounds),
        higher_is_better=higher_is_better,
        arguments=None,
        undefined_when="its formula is not finite",
        axes=Axes(columns=columns),
        encode=bind(_encode, value=value, name=name, columns=columns),
        statistics=_statistics,
        value=Formula(value, "sums", smooth=True, wide=False),
        stream=_stream,
    )


def _encode(
    options: Options,
    shared: Sequence[Array],
    models: Sequence[Array],
    *,
    value: OfSums,
    name: str,
    columns: int | None,
) -> Checked[Encoded]:
    if len({model.shape for model in models}) > 1:
        raise ValueError(f"the models' columns differ in shape: {[x.shape for x in models]}")
    common = yield from in_turn(*(numbers(x, f"array {i + 1}") for i, x in enumerate(shared)))
    own = yield from in_turn(*(numbers(x, f"array {len(shared) + 1}") for x in models))
    features = [(*common, x) for x in own]
    width = sum(prod(x.shape[1:]) for x in features[0])
    if columns is not None and width != columns:
        surplus = f"; column {columns + 1} is surplus" if width > columns else ""
        raise ValueError(
            f"{name} sums {columns} columns, but got {width} for a model{surplus}. {AS_TUPLES}"
        )
    if columns is None and shared:
        yield Conditional("all_rows", _require_each_is_used(features[0], value, name))
    return Encoded(features)


def _require_each_is_used(features: Features, value: OfSums, name: str) -> Checked[None]:
    """An array is unused if neither doubling its sums nor making them NaN moves the value."""
    xp = namespace(*features)
    sums = xp.concat([xp.sum(xp.reshape(x, (x.shape[0], -1)), axis=0) for x in features])[:, None]
    spans = list(pairwise(accumulate((prod(x.shape[1:]) for x in features), initial=0)))
    column = xp.arange(sums.shape[0])
    of_array = xp.stack([(column >= start) & (column < stop) for start, stop in spans], axis=1)
    original = value(sums, ())
    unused = xp.ones(len(spans), dtype=xp.bool)
    for changed in (2 * sums + 1, nan * sums):
        if not surely(~xp.any(unused)):  # NaN gets to the formula only as a last resort
            moved = value(xp.where(of_array & unused, changed, sums), ())
            unused = unused & xp.all(xp.reshape(moved == original, (-1, len(spans))), axis=0)
    for i, (start, _) in enumerate(spans):
        yield Check(
            ~unused[i],
            f"the formula of {name} does not use array {i + 1}, so column {start + 1} is "
            f"surplus. {AS_TUPLES}; or if it is meant, declare columns={sums.shape[0]}",
        )


def _statistics(features: Features, classes: int) -> tuple[Dense, Context]:
    xp = namespace(*features)
    return Dense(xp.concat([xp.reshape(x, (x.shape[0], -1)).T for x in features])), ()


def _value(
    sums: Array, context: Context, *, formula: Callable[[Array], Numeric], vectorized: bool
) -> Array:
    if vectorized:
        return finite_or_nan(as_float(formula(sums), sums))
    return finite_or_nan(backend_of(sums).vectorize(formula, sums))


def _stream(metric: Metric, columns: int | None) -> RunningSums:
    return RunningSums(metric, stream_columns(metric, metric.axes.columns or columns))
