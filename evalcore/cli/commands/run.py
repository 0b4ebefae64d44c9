"""Call the library on all rows and on each slice, and print the answer."""

from collections.abc import Callable
from typing import TypedDict, TypeVar, cast

import evalcore as ec
from evalcore.base.types import BackendName, HostArray
from evalcore.cli.arguments.data import PairedData, split_slices
from evalcore.cli.commands.options import SharedOptions
from evalcore.cli.errors import naming_options
from evalcore.cli.output.answer import Answer, ModelEstimates
from evalcore.readers.messages import quoted
from evalcore.report.format import all_formats
from evalcore.results.text import percent

R = TypeVar("R", ModelEstimates, ec.Comparison, ec.Leaderboard)


class CommonKeywords(TypedDict):
    """The keywords that `ec.estimate`, `ec.compare` and `ec.leaderboard` all take."""

    groups: HostArray | None
    weights: HostArray | None
    level: float
    resamples: int
    rng: int
    backend: BackendName


def run(
    options: SharedOptions, data: PairedData, analyse: Callable[[PairedData, CommonKeywords], R]
) -> R:
    """Analyse all rows and then each slice, and print the results. Return that of all rows."""

    def at_level(part: PairedData, level: float) -> R:
        keywords = CommonKeywords(
            groups=part.groups,
            weights=part.weights,
            level=level,
            resamples=options.resamples,
            rng=options.seed,
            backend=cast(BackendName, options.backend),  # The library checks the name.
        )
        with naming_options():
            return analyse(part, keywords)

    overall = at_level(data, options.level)
    count = len(data.slices)
    slices = {}
    for name, part in split_slices(data):
        # Bonferroni's adjustment (Dunn 1961): the slices divide the error rate equally.
        level = 1 - (1 - options.level) / count
        try:
            slices[name] = at_level(part, level).among(count)
        except ValueError as error:
            raise ValueError(f"in the slice {quoted(name)} of --by: {error}") from error

    notes = list(data.notes)
    if slices:
        notes.append(f"The slices' intervals and p-values allow for their number, {count}.")
    answer = Answer(overall, slices, notes, data.logs.dates if data.logs else {})
    if options.plot:
        from evalcore.cli.output.figures import save_figure  # It needs Matplotlib.

        save_figure(options.plot, answer)
    title = f"{data.exponential_name or data.metric.name}, with {percent(options.level)} intervals"
    print(all_formats()[options.format].render(answer, title))
    return overall
