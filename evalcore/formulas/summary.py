"""What the formulas for intervals and tests take and give."""

from math import inf
from typing import NamedTuple, TypeAlias

from evalcore.base.special import normal_quantile, t_quantile
from evalcore.base.types import Array, Numeric

Range: TypeAlias = tuple[Numeric, Numeric]


class Summary(NamedTuple):
    """An estimate, and the shape of its sampling distribution. The fields broadcast together.

    Attributes:
        value: The estimate.
        std_error: Its standard error.
        df: The degrees of freedom of that error; None if it is taken as known.
        skewness: The skewness of the estimate, which for a mean is the data's over √n.
        bias: The estimate's expected excess over the truth.
        range: The lowest and the highest value that it can take.
        step: The fraction of the range by which one more wrong row would move it, such as 1 / n.
    """

    value: Array
    std_error: Array
    df: Numeric | None = None
    skewness: Numeric = 0.0
    bias: Numeric = 0.0
    range: Range = (-inf, inf)
    step: Numeric = 0.0


class Limits(NamedTuple):
    """The lower and upper limits of a confidence interval.

    Attributes:
        low: The lower limit.
        high: The upper limit.
    """

    low: Array
    high: Array


def critical(alpha: Numeric, df: Numeric | None = None) -> Array:
    """The normal or t value that has the probability `alpha` above it."""
    return -(normal_quantile(alpha) if df is None else t_quantile(df, alpha))
