"""The permutation test of two independent samples (Pitman 1937)."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations
from math import comb

import numpy as np

from evalcore.backend import backend_of
from evalcore.base.arrays import is_text, join_blocks, split_evenly
from evalcore.base.checks import Checked
from evalcore.base.records import Record, static
from evalcore.base.types import Array, HostArray, Key
from evalcore.formulas.p_values import permutation_p_value, sided, tie_width
from evalcore.inference.limits import PValue
from evalcore.inference.swaps import largest_size
from evalcore.inputs.options import Alternative
from evalcore.metrics.metric import Metric
from evalcore.metrics.rows import encode
from evalcore.metrics.sample import Sample, defined, tabulate
from evalcore.resampling.draws import count_picks, draw_subsets
from evalcore.resampling.plan import BLOCK, Resampling, draw, in_batches
from evalcore.resampling.replicates import COST_OF_UNIT
from evalcore.shell.checks import numbers
from evalcore.shell.placement import Placement, widened


class Pooled(Record):
    """Two samples as one, whose `first` units are A's and the rest B's."""

    sample: Sample
    first: int = static()
    epsilon: float = static()
    """The relative rounding of the inputs."""

    def difference(self, orders: Array) -> Array:
        """A − B, if the units came in the order of each row of `orders`."""
        sample = self.sample
        of_a = orders[:, : self.first]
        if sample.takes_rows:
            return sample.of_rows(of_a.T) - sample.of_rows(orders[:, self.first :].T)
        return self.of_members(count_picks(of_a, sample.design.size))

    def of_members(self, is_a: Array) -> Array:
        """A − B, if each row of `is_a` is 1 for A's units."""
        sample = self.sample
        a = sample.table.sums(is_a.T)
        return sample.values(a) - sample.values(sample.without_rounding(sample.total[:, None] - a))


def pool(
    placement: Placement, metric: Metric, a: Sequence[object], b: Sequence[object]
) -> Checked[Pooled]:
    """From each sample's arrays."""
    pairs = [
        (placement.convert(x, "a"), placement.convert(y, "b")) for x, y in zip(a, b, strict=True)
    ]
    for x, y in pairs:
        if 0 in (x.ndim, y.ndim, *x.shape, *y.shape) or x.shape[1:] != y.shape[1:]:
            raise ValueError(f"a and b need rows of one shape, got shapes {x.shape} and {y.shape}")
    epsilons: list[float] = []
    for side in zip(*pairs, strict=True):  # apart, so that a fault is reported at its own row
        epsilons += (yield from encode(placement, metric, side)).epsilons
    data = []
    for pair in pairs:
        x, y = map(widened, pair)
        if not is_text(x) and x.dtype != y.dtype:
            x = yield from numbers(x, "a")
            y = yield from numbers(y, "b")
        data.append(placement.xp.concat([x, y]))
    rows = yield from encode(placement, metric, data)
    sample = yield from defined(tabulate(rows, most_cells=0))
    sample.require_one_value()
    return Pooled(sample, pairs[0][0].shape[0], max(epsilons))


def permutation_test(
    placement: Placement, pooled: Pooled, resampling: Resampling, alternative: Alternative
) -> tuple[Array, PValue]:
    """The difference and its test, by splitting the units anew: in every way, if those are few."""
    xp = placement.xp
    sample = pooled.sample
    n = sample.design.size
    observed = pooled.difference(xp.arange(n)[None, :])[0, 0]
    fewer = min(pooled.first, n - pooled.first)
    is_exact = fewer < 32 and comb(n, fewer) <= min(resampling.resamples, 2**24 // n)
    if is_exact:
        orders = xp.asarray(_all_orders(n, pooled.first))
        null = placement.fetch(placement.compile(_in_each_order)(pooled, orders))[0, :]
    else:
        program = partial(placement.compile(_shuffled), pooled)
        null = draw(placement, program, resampling, COST_OF_UNIT * n)[0, :]
    relative = max(pooled.epsilon, placement.result_epsilon)
    of_sums = 8 * relative * (largest_size(null) + xp.abs(sample.scores[0]))
    of_inputs = 4 * pooled.epsilon * xp.abs(sample.origin[0]) / fewer**0.5
    tie = of_sums + tie_width(of_inputs, observed)
    # Unequal sizes make the null lopsided, so the two-sided value is twice the smaller tail.
    above = permutation_p_value(observed, null, tie, "greater", has_identity=is_exact)
    below = permutation_p_value(observed, null, tie, "less", has_identity=is_exact)
    p_value = sided(above, below, alternative)
    return observed, PValue.of(p_value, "exact_permutation" if is_exact else "permutation")


def _all_orders(n: int, first: int) -> HostArray:
    """A row for each way to choose the `first` units, which come first in it."""
    fewer = min(first, n - first)
    subsets = np.array(list(combinations(range(n), fewer)))
    is_member = np.zeros((len(subsets), n), bool)
    np.put_along_axis(is_member, subsets, True, axis=1)
    return np.argsort(~is_member if fewer == first else is_member, axis=1, kind="stable")


def _in_each_order(pooled: Pooled, orders: Array) -> Array:
    backend = backend_of(orders)
    xp = backend.xp
    count, n = orders.shape
    blocks, batch = split_evenly(count, BLOCK // n)

    def block(index: Array) -> Array:
        rows = xp.minimum(index * batch + xp.arange(batch), count - 1)
        return pooled.difference(xp.take(orders, rows, axis=0))

    return join_blocks(backend.map(block, blocks, n * batch), count)


def _shuffled(pooled: Pooled, resampling: Resampling) -> Array:
    sample = pooled.sample
    backend = backend_of(sample.scores)
    n = sample.design.size
    pooled = replace(pooled, sample=replace(sample, tables=(sample.table,)))  # built once

    def batch_of(key: Key, batch: int) -> Array:
        if sample.takes_rows:
            return pooled.difference(backend.random.permutations(key, batch, n))
        return pooled.of_members(draw_subsets(backend, key, batch, n, pooled.first))

    return in_batches(backend, resampling, n, batch_of)
