"""Bootstrap replicates, by the cheapest route."""

from evalcore.backend import Array
from evalcore.inputs.design import Design
from evalcore.inputs.door import Door
from evalcore.metrics.table import MOST_DENSE, Dense, Table
from evalcore.resampling import routes
from evalcore.resampling.draws import BLOCK, strata_of
from evalcore.resampling.routes import Request, Statistic
from evalcore.resampling.tape import plan_tape


def cells_worth_drawing(design: Design) -> int:
    """One cell's binomial draws cost about as much as this many rows' rotations."""
    return max(16 * min(design.strata_count, 4), design.size // 1000)


def _suits_correlation(table: Table) -> bool:
    narrow = table.width <= max(32, table.units // 50)
    return isinstance(table, Dense) or (narrow and table.width * table.units <= MOST_DENSE)


def replicates(
    door: Door, statistic: Statistic, request: Request, independent: bool = False
) -> Array:
    """Of shape (outputs, resamples): drawn by the door's engine, and returned at its home."""
    design, compiled = statistic.design, door.engine.compile

    def draw_independently() -> Array:
        return compiled(routes.by_independent_draws)(statistic, request, strata_of(design))

    if design.counts is not None:
        return door.fetch(compiled(routes.by_cells)(statistic, request))
    # Shifted Poisson weights would share their total. A user's function may be far from linear.
    if independent or request.scheme == "poisson" or statistic.metric.takes_rows:
        return door.fetch(draw_independently())
    if _suits_correlation(statistic.table):
        route = routes.by_correlation
        tape = plan_tape(design, 4, request.resamples, request.resamples)
    else:
        most = -(-request.resamples // max(routes.SHARING, 2 * BLOCK // design.size))
        route = routes.by_shifting
        tape = plan_tape(design, 8, most, request.resamples)
    if tape is None:
        return door.fetch(draw_independently())
    fits = True if tape.fits is None else tape.fits
    rotate = compiled(route)
    return door.fetch(
        door.engine.cond(fits, lambda: rotate(statistic, request, tape), draw_independently)
    )
