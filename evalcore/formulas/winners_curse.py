"""The score to expect of a leaderboard's leader, whose own score is partly luck."""

from evalcore.backend import backend_of
from evalcore.base.arrays import as_float, is_single_precision
from evalcore.base.special import normal_quantile
from evalcore.base.types import Array, Key

DRAWS = 500


def corrected_score(values: Array, errors: Array, gap_errors: Array, sign: int, key: Key) -> Array:
    """Pick the leader on a resample, and score it on the rows that the resample missed.

    That is the bootstrap bias correction of Tsamardinos et al. (2018), in its normal limit: where
    a resample's scores are `values` + W, those of the rows that it missed are `values` − W on
    average. So it needs only the models' standard `errors` and those of their differences.
    """
    backend = backend_of(values)
    xp = backend.xp
    scale = xp.maximum(xp.max(errors), 1e-30 if is_single_precision(values) else 1e-300)
    variances = (errors / scale) ** 2
    covariance = (variances[:, None] + variances - (gap_errors / scale) ** 2) / 2
    spectrum, basis = xp.linalg.eigh(xp.where(xp.isfinite(covariance), covariance, 0.0))
    # The symmetric root, since the basis alone may differ between backends.
    root = xp.matmul(basis * xp.sqrt(xp.maximum(spectrum, 0.0)), basis.T)
    uniform = (
        as_float(backend.random.integers(key, 2**20, (values.shape[0], DRAWS))) + 0.5
    ) / 2**20
    noise = scale * xp.matmul(root, normal_quantile(uniform))
    noise = xp.concat([noise, -noise], axis=1)  # so that a clear leader keeps its own score
    leader = sign * xp.max(sign * values)
    behind = (values - leader)[:, None]
    picked = xp.argmax(sign * (behind + noise), axis=0)[None, :]
    expected = xp.mean(xp.take_along_axis(behind - noise, picked, axis=0))
    return leader + sign * xp.minimum(sign * expected, 0.0)
