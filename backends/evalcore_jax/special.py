"""The `Special` protocol, in functions that trace and stay accurate in float32 at any count.

JAX has no t, beta or gamma quantile, and its float32 `betainc` fails at counts near 10^6, where
log-gamma terms cancel. Everything here integrates one density instead: that of the logit of a
beta variable, measured from its mode. It is smooth and log-concave, and is normalised by the
same quadrature, so nothing large cancels.
"""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.scipy import special
from jax.typing import ArrayLike

NEWTON_STEPS = 20
GAMMA_LIMIT = 1e15  # Beta(a, b) times b tends to Gamma(a) as b grows

ndtr = special.ndtr
ndtri = special.ndtri


def _log_density(a: Array, b: Array, u: Array) -> Array:
    # Mirrored so that the smaller fraction is the one that multiplies expm1.
    small = jnp.minimum(a, b)
    u = jnp.where(a <= b, u, -u)
    fraction = small / (a + b)
    near = jnp.log1p(fraction * jnp.expm1(jnp.minimum(u, 60)))
    return small * u - (a + b) * jnp.where(u < 60, near, u + jnp.log(fraction))


def _log_mass_below(a: Array, b: Array, u: Array) -> Array:
    """The unnormalised mass below `u` <= 0, by Takahasi and Mori's (1974) quadrature."""
    step = 1 / 4 if u.dtype == jnp.float32 else 1 / 12
    t = np.arange(-3.5, 5.5, step)
    nodes = np.exp(t - np.exp(-t))
    weights = step * nodes * (1 + np.exp(-t))
    logit = u + jnp.log(a / b)
    x = jax.nn.sigmoid(logit)
    rest = jax.nn.sigmoid(-logit)
    slope = -a * rest * jnp.expm1(u)
    curvature = (a + b) * x * rest
    scale = 1 / (slope + jnp.minimum(a, jnp.sqrt(curvature)))
    points = u[..., None] - scale[..., None] * nodes
    heights = _log_density(a[..., None], b[..., None], points)
    return jnp.log(scale) + jax.nn.logsumexp(heights + np.log(weights), axis=-1)


def _log_total(a: Array, b: Array) -> tuple[Array, Array]:
    """The whole mass, and the fraction of it below the mode."""
    below, above = _log_mass_below(jnp.stack([a, b]), jnp.stack([b, a]), jnp.zeros((2, *a.shape)))
    total = jnp.logaddexp(below, above)
    return total, below - total


def _mirrored_unless(lower: Array, a: Array, b: Array) -> tuple[Array, Array]:
    """The upper tail of Beta(a, b) is the lower tail of Beta(b, a)."""
    return jnp.where(lower, a, b), jnp.where(lower, b, a)


def _floats(*values: ArrayLike) -> list[Array]:
    return list(jnp.broadcast_arrays(*(jnp.asarray(value, float) for value in values)))


def _cdf(a: ArrayLike, b: ArrayLike, u: ArrayLike) -> Array:
    """The probability that the logit of a Beta(a, b) variable is at most `u` above its mode."""
    a, b, u = _floats(a, b, u)
    lower = u <= 0
    a, b = _mirrored_unless(lower, a, b)
    tail = jnp.exp(_log_mass_below(a, b, -jnp.minimum(jnp.abs(u), 1e4)) - _log_total(a, b)[0])
    return jnp.where(lower, tail, 1 - tail)


def _quantile(a: ArrayLike, b: ArrayLike, q: ArrayLike) -> Array:
    """The inverse of `_cdf`."""
    a, b, q = _floats(a, b, q)
    total, fraction_below = _log_total(a, b)
    lower = jnp.log(q) <= fraction_below
    a, b = _mirrored_unless(lower, a, b)
    log_tail = jnp.where(lower, jnp.log(q), jnp.log1p(-q))

    # The log of the mass is concave, so Newton's method closes in from one side.
    def newton(_: Array, u: Array) -> Array:
        mass = _log_mass_below(a, b, u)
        return u - (mass - total - log_tail) * jnp.exp(mass - _log_density(a, b, u))

    # A start in the short tail could be so far out that the steps crawl.
    start = -jnp.log1p(jnp.sqrt(-log_tail * (1 / a + 1 / b)))
    u = jnp.where(jnp.isinf(log_tail), -jnp.inf, jax.lax.fori_loop(0, NEWTON_STEPS, newton, start))
    return jnp.where(lower, u, -u)


@jax.jit
def betainc(a: Array, b: Array, x: Array) -> Array:
    a, b, x = _floats(a, b, x)
    return _cdf(a, b, jnp.log((x * b) / ((1 - x) * a)))


@jax.jit
def betaincinv(a: Array, b: Array, q: Array) -> Array:
    return 1 / (1 + b / a * jnp.exp(-_quantile(a, b, q)))


@jax.jit
def stdtr(df: Array, x: Array) -> Array:
    tail = _cdf(df / 2, 0.5, -2 * jnp.log(jnp.abs(x))) / 2
    return jnp.where(x < 0, tail, 1 - tail)


@jax.jit
def stdtrit(df: Array, q: Array) -> Array:
    size = jnp.exp(-_quantile(df / 2, 0.5, 2 * jnp.minimum(q, 1 - q)) / 2)
    return jnp.where(q < 0.5, -size, size)


@jax.jit
def gammaincc(a: Array, x: Array) -> Array:
    return _cdf(GAMMA_LIMIT, a, jnp.log(a / x))


@jax.jit
def gammaincinv(a: Array, q: Array) -> Array:
    return a * jnp.exp(_quantile(a, GAMMA_LIMIT, q))
