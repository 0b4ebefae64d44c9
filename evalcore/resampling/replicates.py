"""Bootstrap replicates, by the cheapest route."""

from collections.abc import Callable
from typing import Any

from evalcore.arrays import rounded_down, rounded_up
from evalcore.backend import Array
from evalcore.inputs.design import Design
from evalcore.inputs.door import Door
from evalcore.metrics.median import Median
from evalcore.metrics.ranking import Ranking
from evalcore.metrics.sample import Sample
from evalcore.metrics.table import MOST_DENSE, Sparse
from evalcore.resampling import routes
from evalcore.resampling.draws import BLOCK, Strata, strata_of
from evalcore.resampling.request import ROUND, SHARING, Request, in_rounds
from evalcore.resampling.routes import Statistic
from evalcore.resampling.sweep import MOST_LANES, by_sweeping
from evalcore.resampling.tape import Tape, plan_tape

MOST_PADDED = 2**21
"""Beyond this, compiling is a small part of a call, and the padded copies would cost memory."""


def cells_worth_drawing(design: Design) -> int:
    """One cell's binomial draws cost about as much as this many rows' rotations."""
    return max(16 * min(design.strata_count, 4), design.size // 1000)


def replicates(
    door: Door, statistic: Statistic, request: Request, independent: bool = False
) -> Array:
    """Of shape (outputs, resamples): drawn by the door's engine, and returned at its home."""
    design, takes_rows = statistic.design, statistic.metric.takes_rows
    # Padded to one of a few lengths, data of a new size seldom needs a new program.
    pads = door.hands_over and request.scheme == "efron" and design.unit is None and not takes_rows
    pads = pads and design.size <= MOST_PADDED
    room = rounded_up(design.size) if pads and design.counts is None else design.size

    def run(route: Callable[..., Array], cost: float, *layout: Tape | Strata, pad: bool) -> Array:
        ready = statistic.padded(room) if pad else statistic
        parts = [part.padded(room) if pad else part for part in layout]
        program = door.engine.compile(route)
        return in_rounds(door, lambda each: program(ready, each, *parts), request, cost)

    def draw_independently() -> Array:
        pad = pads and not independent and design.strata is None
        return run(routes.by_independent_draws, 10 * design.size, strata_of(design), pad=pad)

    if design.counts is not None:
        return run(routes.by_cells, 200 * design.size, pad=door.hands_over)
    if request.scheme == "efron" and _is_plain_median(statistic):
        return run(routes.by_order_statistics, 200, pad=pads)
    # Shifted Poisson weights would share their total. A user's function may be far from linear.
    if independent or request.scheme == "poisson" or takes_rows:
        return draw_independently()
    size = rounded_down(design.size) if pads else design.size
    route, tape = _rotation(door, statistic, request.resamples, size)
    if tape is None:
        return draw_independently()

    def rotate() -> Array:
        passes = 10 / tape.shifts + (route is not routes.by_correlation)
        cost = passes * design.size + 10 * tape.loose.units
        return run(route, cost, tape, pad=pads and not tape.loose.units)

    return door.engine.cond(True if tape.fits is None else tape.fits, rotate, draw_independently)


def _is_plain_median(statistic: Statistic) -> bool:
    alone = isinstance(statistic, Sample) and len(statistic.tables) == 1
    return isinstance(statistic.metric, Median) and alone and statistic.design.is_plain


def _rotation(
    door: Door, statistic: Statistic, resamples: int, size: int
) -> tuple[Callable[..., Any], Tape | None]:
    """The route that suits the table, and its tape, laid for data of at least `size` units."""
    design, table = statistic.design, statistic.table
    # One column's FFT costs about as much as 50 resamples' passes.
    cheap = table.width * table.units <= MOST_DENSE or 50 * table.width <= resamples
    narrow = cheap and table.width <= max(32, table.units // 50)
    if narrow or not isinstance(table, Sparse):
        return routes.by_correlation, plan_tape(design, size, 4, resamples, resamples)
    if isinstance(statistic.metric, Ranking) and door.engine.fuses:
        most = MOST_LANES if door.traced else min(MOST_LANES, max(ROUND // size, 16))
        tape = plan_tape(design, size, 2, most, resamples)
        if tape is not None and not tape.loose.units:
            return by_sweeping, tape
    most = -(-resamples // max(SHARING, 2 * BLOCK // size))
    return routes.by_shifting, plan_tape(design, size, 8, most, resamples)
