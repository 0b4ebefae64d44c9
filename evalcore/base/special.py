"""Distribution functions and their inverses, on the library that holds their arguments."""

from evalcore.backend import backend_of
from evalcore.base.types import Array, Numeric


def normal_cdf(x: Numeric) -> Array:
    return backend_of(x).special.ndtr(x)


def normal_quantile(q: Numeric) -> Array:
    return backend_of(q).special.ndtri(q)


def t_cdf(df: Numeric, x: Numeric) -> Array:
    return backend_of(df, x).special.stdtr(df, x)


def t_quantile(df: Numeric, q: Numeric) -> Array:
    return backend_of(df, q).special.stdtrit(df, q)


def beta_cdf(a: Numeric, b: Numeric, x: Numeric) -> Array:
    return backend_of(a, b, x).special.betainc(a, b, x)


def beta_quantile(a: Numeric, b: Numeric, q: Numeric) -> Array:
    return backend_of(a, b, q).special.betaincinv(a, b, q)


def gamma_tail(a: Numeric, x: Numeric) -> Array:
    """The probability that a gamma variable of shape `a` and unit scale exceeds `x`."""
    return backend_of(a, x).special.gammaincc(a, x)


def gamma_quantile(a: Numeric, q: Numeric) -> Array:
    return backend_of(a, q).special.gammaincinv(a, q)
