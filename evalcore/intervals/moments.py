"""Interval ends from a value and its moments."""

from evalcore.arrays import bisect, clip, namespace, ratio
from evalcore.backend import Array
from evalcore.intervals.proportions import Ends, critical


def symmetric(value: Array, std_error: Array, tail: Array, df: Array | None = None) -> Ends:
    reach = critical(tail, df) * std_error
    return value - reach, value + reach


def skew_t(value: Array, std_error: Array, skewness: Array, t: Array) -> Ends:
    """Student's interval at the critical value `t`, joined with Hall's (1992) for `skewness`.

    Hall's cubic transformation lengthens one side and shortens the other. One outlier fakes
    skewness, so the short side stays Student's.
    """
    xp = namespace(value, t)

    def reach(skew: Array) -> Array:
        shifted = t - skew / 6
        cube = 1 + skew * shifted
        root = xp.sign(cube) * xp.abs(cube) ** (1 / 3)
        # Past its turning point the inverse would come back in, and levels would not nest.
        return xp.maximum(t, 3 * shifted / xp.where(root < -0.5, 0.75, root**2 + root + 1))

    return value - std_error * reach(skewness), value + std_error * reach(-skewness)


def unskewed(t: Array, skewness: Array) -> Array:
    """The critical value at which the lower end of `skew_t` lies `t` standard errors down."""
    xp = namespace(t, skewness)
    finite = clip(t, -1e6, 1e6)
    root = 1 + skewness * finite / 3
    hall = finite * xp.where(root < -0.5, 0.75, root**2 + root + 1) / 3 + skewness / 6
    return xp.minimum(t, hall)


def unseen_rows(value: Array, n: Array, bounds: Ends, tail: Array) -> Ends:
    """Where the value would go if the share of rows that n draws can miss lay at a bound.

    That share is Wilson's for 0 of n. An infinite bound matters only to a perfect score.
    """
    xp, squared = namespace(value, tail), critical(tail) ** 2

    def towards(bound: Array, other: Array) -> Array:
        distance = xp.where(xp.isfinite(bound) | (value == other), bound - value, 0.0)
        return value + squared / (n + squared) * distance

    return towards(*bounds), towards(*bounds[::-1])


def hoeffding(mean: Array, n: Array, span: float, tail: Array) -> Ends:
    xp = namespace(mean, tail)
    reach = span * xp.sqrt(-xp.log(tail) / (2 * n))
    return mean - reach, mean + reach


def empirical_bernstein(mean: Array, variance: Array, n: Array, span: float, tail: Array) -> Ends:
    """Maurer and Pontil 2009, theorem 4, for the unbiased sample `variance`."""
    xp = namespace(mean, tail)
    log = xp.log(2 / tail)
    reach = xp.sqrt(2 * variance * log / n) + 7 * span * log / (3 * (n - 1))
    return mean - reach, mean + reach


def logit_normal(value: Array, std_error: Array, tail: Array, df: Array | None = None) -> Ends:
    xp = namespace(value, tail)
    reach = critical(tail, df) * ratio(std_error, value * (1 - value), 0.0)
    odds = xp.exp(xp.minimum(reach, 60.0))
    return value / (value + (1 - value) * odds), value / (value + (1 - value) / odds)


def log_normal(value: Array, std_error: Array, tail: Array, df: Array) -> Ends:
    xp = namespace(value, tail)
    factor = xp.exp(xp.minimum(critical(tail, df) * ratio(std_error, value, 0.0), 60.0))
    return value / factor, value * factor


def newcombe(area: Array, positives: Array, negatives: Array, tail: Array) -> Ends:
    """Newcombe's (2006) score interval for an AUC, with his variance for equal classes."""
    xp, z = namespace(area, tail), critical(tail)

    def lower(value: Array) -> Array:
        def inside(theta: Array) -> Array:
            shape = (1 - theta) / (2 - theta) + theta / (1 + theta)
            pairs = 1 + ((positives + negatives) / 2 - 1) * shape
            variance = theta * (1 - theta) * pairs / (positives * negatives)
            return (value - theta) ** 2 < z**2 * variance

        return bisect(inside, 0 * (value + z + positives), value)

    low, mirror = xp.unstack(lower(xp.stack([area, 1 - area])))
    return low, 1 - mirror


def tango(only_a: Array, only_b: Array, n: Array, tail: Array) -> Ends:
    """Tango's (1998) score interval for a paired difference, from the two kinds of disagreement."""
    xp, z = namespace(only_a, tail), critical(tail)
    won, lost = (xp.stack(pair) / n for pair in ((only_a, only_b), (only_b, only_a)))

    def inside(delta: Array) -> Array:
        linear = (2 - won + lost) * delta - won - lost
        root = xp.sqrt(xp.maximum(linear**2 + 8 * lost * delta * (1 - delta), 0.0))
        return n * (won - lost - delta) ** 2 < z**2 * ((root - linear) / 2 + delta * (1 - delta))

    low, mirror = xp.unstack(bisect(inside, 0 * (won + z) - 1, won - lost))
    return low, -mirror


def agresti_min(only_a: Array, only_b: Array, n: Array, tail: Array) -> Ends:
    """Agresti and Min's (2005) normal interval, with half a row added to each of the four cells."""
    gap, size = only_a - only_b, n + 2
    error = namespace(gap).sqrt(only_a + only_b + 1 - gap**2 / size) / size
    return symmetric(gap / size, error, tail)


def mover(a: Array, ends_a: Ends, b: Array, ends_b: Ends, correlation: Array) -> Ends:
    """Zou and Donner's (2008) interval for a − b, which keeps the skew of each one's own."""
    xp = namespace(a, *ends_a)

    def reach(first: Array, second: Array) -> Array:
        finite = xp.isfinite(first) & xp.isfinite(second)
        x, y = (xp.maximum(xp.where(finite, side, 0.0), 0.0) for side in (first, second))
        shared = xp.sqrt(2 * (1 - clip(correlation, -1.0, 1.0)) * x) * xp.sqrt(y)
        both = xp.hypot(x - y, shared)
        return xp.where(finite, both, first + second)

    return a - b - reach(a - ends_a[0], ends_b[1] - b), a - b + reach(ends_a[1] - a, b - ends_b[0])
