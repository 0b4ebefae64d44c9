"""How much each unit moves a metric, from the table's total less that unit's row."""

from dataclasses import replace
from typing import Literal

from evalcore.arrays import (
    as_float,
    as_integer,
    epsilon,
    joined,
    namespace,
    ratio,
    scatter,
    snapped,
    split_evenly,
)
from evalcore.backend import Array, Record, backend_of, static
from evalcore.chunks import spread_and_skew
from evalcore.inputs.design import Design
from evalcore.metrics.sample import Sample
from evalcore.metrics.table import MOST_DENSE, Dense, Table, built
from evalcore.resampling.draws import BLOCK, shuffled_order, stratum_codes

MOST_BLOCKS = 1000


class Influence(Record):
    changes: Array
    """Of shape (outputs, units): what leaving out each unit, or block of units, does."""
    values: Array
    """The changes, negated, centred and scaled so that their squares sum to the variance."""
    shrinkage: Array
    """That scale: the root of (n − 1) / n, for the n of each unit's stratum."""
    copies: Array | None
    bias: Array
    complete: Array
    """Whether each output stayed defined whichever unit was left out."""
    kind: Literal["exact", "linear", "blocks"] = static()

    def moments(self) -> tuple[Array, Array]:
        """The standard error and the skewness of each output."""
        return spread_and_skew(self.values, self.copies)

    def acceleration(self) -> Array:
        """BCa's constant: Efron and Tibshirani 1993, equation 15.36."""
        return spread_and_skew(self.values * self.shrinkage, self.copies)[1] / 6


def jackknife(sample: Sample, patience: int = 1, most_blocks: int = MOST_BLOCKS) -> Influence:
    """Exact where that is cheap, or `patience` times dearer, and the precision allows it.

    Otherwise the changes come from the gradient, or from leaving out shuffled blocks.
    """
    metric, design = sample.metric, sample.design
    width = max(table.width for table in sample.tables)
    closed = metric.has_gradient and (metric.smooth or design.size > MOST_BLOCKS * patience)
    work = 2**16 if closed else 2**22
    # Within strata each deletion reweights many rows, and closed-form gradients are as good.
    work = 0 if closed and design.strata is not None else work
    cheap = design.size <= MOST_BLOCKS * patience and width * design.size <= work * patience
    precise = design.most * epsilon(sample.scores) < 1e-3  # a change is about 1 / n of the value
    if precise and (cheap or design.counts is not None):
        return _summarized(_without_each(sample, sample.table), design, sample, "exact")
    if closed or (metric.smooth and (width <= 64 or design.counts is not None)):
        return _summarized(_linearized(sample), design, sample, "linear")
    if design.size <= MOST_BLOCKS:
        return _summarized(_without_each(sample, sample.table), design, sample, "exact")
    return _summarized(*_without_blocks(sample, most_blocks), sample, "blocks")


def linearized(sample: Sample) -> Influence:
    """From the gradient alone, for a median, whose deletions show only its two neighbours."""
    return _summarized(_linearized(sample), sample.design, sample, "linear")


def _without_each(sample: Sample, table: Table, order: Array | None = None) -> Array:
    """Leave out each row of `table`: for a function of rows, every that-many-th of `order`."""
    return backend_of(sample.scores).compile(_deletions)(sample, table, order)


def _deletions(sample: Sample, table: Table, order: Array | None) -> Array:
    backend, total = backend_of(sample.scores), sample.total[:, None]
    xp, units = backend.xp, table.units
    if units == 1:
        return xp.zeros((sample.centred.shape[0], 1))
    if not sample.takes_rows and table.width * units <= MOST_DENSE:
        table = table.dense()
    blocks, batch = split_evenly(
        units, BLOCK // (table.width + units * (sample.design.strata is not None))
    )

    def block(index: Array) -> Array:
        left_out = xp.minimum(index * batch + xp.arange(batch), units - 1)
        if sample.takes_rows:
            return sample.picked(_rows_without(left_out, units, order))
        if order is None and sample.design.strata is not None:
            rows = table.sums(_within_stratum(left_out, sample.design))
        elif isinstance(table, Dense):
            rows = xp.take(table.values, left_out, axis=1)
        else:
            rows = table.sums(as_float(xp.arange(units)[:, None] == left_out))
        # An empty cell has no unit to leave out.
        if order is None and sample.design.copies is not None:
            rows = rows * as_float(xp.take(sample.design.copies, left_out) > 0)
        return sample.values(sample.cleaned(total - rows))

    return joined(backend.map(block, blocks, table.width * batch), units) - sample.centred[:, None]


def _within_stratum(left_out: Array, design: Design) -> Array:
    """The weights to take away, so that the rest of a unit's stratum makes up for it."""
    xp = namespace(left_out)
    peers = as_float(xp.reshape(design.strata, (-1, 1)) == xp.take(design.strata, left_out))
    peers = peers if design.copies is None else peers * design.copies[:, None]
    sizes = xp.sum(peers, axis=0)
    own = as_float(xp.arange(design.size)[:, None] == left_out)
    return ratio(sizes * own - peers, sizes - 1, 0.0)


def _rows_without(left_out: Array, blocks: int, order: Array | None) -> Array:
    xp = namespace(left_out)
    others = xp.arange(blocks - 1)[:, None]
    others = others + as_integer(others >= left_out)
    if order is None:
        return others
    rounds, batch = order.shape[0] // blocks, left_out.shape[0]
    slots = xp.reshape(blocks * xp.arange(rounds)[:, None, None] + others, (-1, batch))
    spare = xp.arange(rounds * blocks, order.shape[0])[:, None] + xp.zeros_like(left_out)
    slots = xp.concat([slots, spare])
    return xp.reshape(xp.take(order, xp.reshape(slots, (-1,))), slots.shape)


def _without_blocks(sample: Sample, most: int) -> tuple[Array, Design]:
    """Kott's delete-a-group jackknife: each block takes an even share of every stratum."""
    backend, design = backend_of(sample.scores), sample.design
    xp, blocks = backend.xp, design.size // -(-design.size // most)
    order = shuffled_order(backend, stratum_codes(design)[0], design.size)
    table = sample.table.regrouped(scatter(xp.arange(design.size) % blocks, order), blocks)
    n = xp.minimum(design.n, blocks)
    present = None if design.present is None else xp.arange(blocks) < n
    of_blocks = Design(rows=design.rows, n=n, size=blocks, most=blocks, present=present)
    return _without_each(sample, table, order), of_blocks


def _linearized(sample: Sample) -> Array:
    """To first order in the unit's share of the weight, which is exact for a mean or an AUC."""
    xp, design, metric = namespace(sample.scores), sample.design, sample.metric
    slopes = []
    for table, total, context in zip(
        map(built, sample.tables), sample.totals, sample.contexts, strict=True
    ):
        spread = None if metric.has_gradient else table.spread(design.counts)
        slopes.append(metric.unit_slopes(table, total, context, spread))
    if design.uniform and design.strata is None:
        growth = ratio(as_float(design.n), as_float(design.n) - 1, 0.0)
    else:
        mass = design.mass
        whole = replace(design, present=None).per_stratum(mass)
        growth = ratio(whole, whole - mass, 0.0)
    return sample.combine(slopes[0] if len(slopes) == 1 else xp.concat(slopes)) * -growth


def _summarized(
    changes: Array, design: Design, sample: Sample, kind: Literal["exact", "linear", "blocks"]
) -> Influence:
    xp, copies = namespace(changes), design.copies
    if design.strata is None:
        sizes = as_float(design.n)
    else:
        sizes = design.per_stratum(xp.ones(design.size))
    undefined = xp.isnan(changes)
    whole = not backend_of(changes).is_traced(changes) and not xp.any(undefined)
    known = changes if whole else xp.where(undefined, 0.0, changes)
    means = ratio(design.per_stratum(known), sizes, 0.0)
    factors = ratio(xp.maximum(sizes - 1, 0.0), sizes, 0.0)
    values = (means - known) * xp.sqrt(factors)
    if kind == "linear":
        bias = xp.zeros_like(sample.centred)
    else:
        rounding = xp.max(xp.abs(sample.scores))
        values = snapped(values, rounding / 4)
        bias = Dense(known * factors).total(copies)
        bias = snapped(bias, as_float(design.n) * rounding / 8)
    values = values if copies is None else values * as_float(copies > 0)
    return Influence(
        changes, values, xp.sqrt(factors), copies, bias, ~xp.any(undefined, axis=1), kind
    )
