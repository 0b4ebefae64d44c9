"""Pearson's χ² tests. They work under `jit` and `vmap`."""

from math import prod
from typing import Any

from evalcore.arrays import as_float, as_integer
from evalcore.backend import Array
from evalcore.inputs import samples
from evalcore.inputs.alignment import check_alignment
from evalcore.inputs.door import Door, check_shapes
from evalcore.inputs.options import Alternative, check_alternative
from evalcore.results import Significance, significance
from evalcore.results.codes import Method, Note
from evalcore.tails import chi2_p_value, p_value_of


def chi2_test(
    observed: Any, expected: Any = None, *, alternative: Alternative = "two-sided"
) -> Significance:
    """For a matrix of counts, are rows and columns independent? For a vector, does it fit?

    `expected` holds a vector's probabilities or counts, and is uniform by default. There is no
    continuity correction. With one degree of freedom, "greater" asks whether the first cell
    is too large.
    """
    check_alternative(alternative)
    check_alignment({"observed": observed, "expected": expected})
    door = Door(observed, others=(expected,))
    xp, observed = door.xp, samples.counts(door, observed, "observed")
    if observed.ndim not in (1, 2) or min(observed.shape) < 2:
        raise ValueError(f"observed needs one or two axes of 2 or more, got {observed.shape}")
    total, df = xp.sum(observed), prod(size - 1 for size in observed.shape)
    door.require(total > 0, "observed has no counts")
    expected = _expected(door, observed, expected, total)
    statistic = xp.sum((observed - expected) ** 2 / expected)
    if alternative == "two-sided":
        p_value = chi2_p_value(statistic, df)
    elif df == 1:
        side = xp.sign(xp.reshape(observed - expected, (-1,))[0])
        p_value = p_value_of(side * xp.sqrt(statistic), alternative)
    else:
        raise ValueError(f"a one-sided χ² test needs 1 degree of freedom, and this has {df}")
    name, most = ("Cohen's w", 1) if observed.ndim == 1 else ("Cramér's V", min(observed.shape) - 1)
    effect = name, xp.sqrt(statistic / (total * most))
    notes = int(Note.SMALL_COUNTS) * as_integer(xp.min(expected) < 5)
    return significance(
        door, Method.CHI2, statistic, p_value, effect, alternative, as_float(df, total), notes
    )


def _expected(door: Door, observed: Array, given: Any, total: Array) -> Array:
    xp = door.xp
    if observed.ndim == 2:
        if given is not None:
            raise ValueError("expected is for a vector of counts; a table's comes from its margins")
        rows, columns = xp.sum(observed, axis=1), xp.sum(observed, axis=0)
        door.require(xp.all(rows > 0) & xp.all(columns > 0), "observed has an empty row or column")
        return rows[:, None] * (columns / total)
    shares = xp.ones_like(observed) if given is None else samples.vector(door, given, "expected")
    check_shapes({"observed": observed, "expected": shares})
    door.require(shares > 0, "expected must be positive", shares)
    whole = xp.sum(shares)
    if given is not None:
        fits = (xp.abs(whole - 1) < 1e-3) | (xp.abs(whole / total - 1) < 1e-3)
        door.require(fits, "expected must sum to 1 or to the observed total", whole)
    return shares * (total / whole)
