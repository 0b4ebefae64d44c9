"""The permutation test of two independent samples."""

from dataclasses import replace
from functools import partial
from itertools import combinations
from math import comb

import numpy as np

from evalcore.arrays import joined, split_evenly
from evalcore.backend import Array, Key, Record, backend_of, static
from evalcore.inputs.door import Door
from evalcore.inputs.options import Alternative
from evalcore.metrics.sample import Sample
from evalcore.resampling.draws import BLOCK, count_picks, draw_subsets
from evalcore.resampling.request import Request, in_blocks, in_rounds
from evalcore.results.codes import Method
from evalcore.tails import Outcome, below_signal, outcome, sampled_p_value


class Pooled(Record):
    """One sample, whose `first` units are A's and the rest B's."""

    sample: Sample
    first: int = static()

    def difference(self, orders: Array) -> Array:
        """A − B, if the units came in the order of each row of `orders`."""
        sample = self.sample
        if sample.takes_rows:
            return sample.picked(orders[:, : self.first].T) - sample.picked(
                orders[:, self.first :].T
            )
        return self.of_members(count_picks(orders[:, : self.first], sample.design.size))

    def of_members(self, chosen: Array) -> Array:
        """A − B, if each row of `chosen` is 1 for A's units."""
        sample = self.sample
        whole, a = sample.total[:, None], sample.table.sums(chosen.T)
        return sample.values(a) - sample.values(sample.cleaned(whole - a))


def permutation(
    door: Door, pooled: Pooled, request: Request, alternative: Alternative
) -> tuple[Array, Outcome]:
    """The difference and its test, by dealing the units again: in every way, if those are few."""
    xp, n, first = door.xp, pooled.sample.design.size, pooled.first
    observed = pooled.difference(xp.arange(n)[None, :])[0, 0]
    fewer = min(first, n - first)
    complete = fewer < 32 and comb(n, fewer) <= min(request.resamples, 2**24 // n)
    if complete:
        null = door.engine.compile(_in_each_order)(pooled, door.home.asarray(_all_orders(n, first)))
    else:
        null = in_rounds(door, partial(door.engine.compile(_shuffled), pooled), request, 10 * n)
    null = door.fetch(null)[0, :]
    spread = xp.max(xp.where(xp.isnan(null), 0.0, xp.abs(null)))
    tie = 8 * max(door.epsilon, door.engine_epsilon) * (spread + xp.abs(pooled.sample.scores[0]))
    rounding = 4 * door.epsilon * xp.abs(pooled.sample.origin[0]) / fewer**0.5
    tie = tie + below_signal(rounding, observed)
    # Unequal sizes make the null lopsided, so the two-sided value is twice the smaller tail.
    sides: tuple[Alternative, ...] = (
        ("less", "greater") if alternative == "two-sided" else (alternative,)
    )
    tails = xp.stack([sampled_p_value(observed, null, tie, side, complete) for side in sides])
    method = Method.EXACT_PERMUTATION if complete else Method.PERMUTATION
    return observed, outcome(xp.minimum(len(sides) * xp.min(tails), 1.0), method)


def _all_orders(n: int, first: int) -> Array:
    fewer = min(first, n - first)
    subsets = np.array(list(combinations(range(n), fewer)))
    member = np.zeros((len(subsets), n), bool)
    np.put_along_axis(member, subsets, True, axis=1)
    return np.argsort(~member if fewer == first else member, axis=1, kind="stable")


def _in_each_order(pooled: Pooled, orders: Array) -> Array:
    backend, (count, n) = backend_of(orders), orders.shape
    xp, (blocks, batch) = backend.xp, split_evenly(count, BLOCK // n)

    def block(index: Array) -> Array:
        rows = xp.minimum(index * batch + xp.arange(batch), count - 1)
        return pooled.difference(xp.take(orders, rows, axis=0))

    return joined(backend.map(block, blocks, n * batch), count)


def _shuffled(pooled: Pooled, request: Request) -> Array:
    backend, n = backend_of(pooled.sample.scores), pooled.sample.design.size
    pooled = replace(pooled, sample=replace(pooled.sample, tables=(pooled.sample.table,)))

    def block(key: Key, batch: int) -> Array:
        if pooled.sample.takes_rows:
            return pooled.difference(backend.permutations(key, batch, n))
        return pooled.of_members(draw_subsets(backend, key, batch, n, pooled.first))

    return in_blocks(backend, request, n, block)
