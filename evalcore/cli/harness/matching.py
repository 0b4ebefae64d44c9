"""Find the aggregation, the tasks' weights and the direction that the harness used."""

import re
from contextlib import suppress
from typing import NamedTuple

from evalcore.cli.harness import aggregations
from evalcore.cli.harness.aggregations import CANDIDATES, DEFAULTS, REGISTERED, Aggregation, Items
from evalcore.cli.harness.logs import Log, Sample
from evalcore.cli.harness.results import Weighting, agrees
from evalcore.cli.messages import listed, quoted
from evalcore.cli.values import number_of

OF_CORPORA = ("bleu", "chrf", "chrf++", "ter")
HIGHER_BY_NAME = re.compile(
    r"(^|_)(acc(uracy)?|em|exact|match|f1|mcc|pass|correct|bleu|rouge\w*)($|[_@])", re.IGNORECASE
)
LOWER_BY_NAME = re.compile(r"err|loss|wrong|false|fail|miss|gap|drop|no[nt]?_", re.IGNORECASE)


class Scored(NamedTuple):
    """One log's values of one metric under one filter."""

    log: Log
    key: str
    filter: str
    samples: list[Sample]
    logged: int
    """How many documents the log has, with this metric or without."""

    @property
    def place(self) -> str:
        return f"{self.log.file.label}, {quoted(self.key)}"

    @property
    def items(self) -> Items:
        return [sample.scores[self.key] for sample in self.samples]

    @property
    def is_whole(self) -> bool:
        """Whether it holds the documents that the results file covers, as far as that says."""
        return self.log.results.size(self.log.task) in (None, self.logged)

    @property
    def reported(self) -> float | None:
        """The harness's value for these very samples."""
        return (
            self.log.results.value(self.log.task, self.key, self.filter) if self.is_whole else None
        )


def _default(scored: Scored) -> str:
    """The harness's aggregation for a metric of this name, if the values have its shape."""
    name = DEFAULTS.get(scored.key, "mean")
    takes_pairs = name not in ("mean", "perplexity")
    return "mean" if takes_pairs and not isinstance(scored.items[0], list) else name


def _gives_reported(aggregation: Aggregation, scored: Scored) -> bool:
    with suppress(ValueError):  # the values do not have its shape
        return agrees(aggregation.value(scored.place, scored.items), scored.reported or 0)
    return False


def _unchecked(scored: Scored, declared: str | None) -> str:
    """The aggregation of a log that has no value to check against, if it can be only one."""
    if declared in REGISTERED:
        return declared
    name = _default(scored)
    if declared:
        raise ValueError(
            f"{scored.place} is aggregated by the task's own function, and no results file has "
            "a value for just these samples to check ours against; choose with --metric"
        )
    if name == "mean" and isinstance(scored.items[0], list):
        raise ValueError(
            f"{scored.place} holds lists; only the run's results file shows how they are aggregated"
        )
    numbers = {number_of(str(item)) or 0 for item in scored.items}
    placeholders = {x for x in numbers if x < 0} == {aggregations.PLACEHOLDER}
    if name == "mean" and placeholders and declared is None:
        raise ValueError(
            f"{scored.place} has -1, which could be a score or mark a sample that does not count; "
            "pass --metric mean to count it, or --ignore-index -1 to leave it out"
        )
    return name


def _possible(scored: Scored) -> list[str]:
    """The names of the aggregations that may be this log's, the likeliest first."""
    declared = scored.log.results.aggregation(scored.log.task, scored.key)
    if (declared or scored.key) in OF_CORPORA and isinstance(scored.items[0], list):
        raise ValueError(
            f"{scored.place} is a score of the whole corpus, which evalcore does not compute; "
            "choose another with --score, or see ec.metrics.from_sums"
        )
    if scored.reported is None:
        return [_unchecked(scored, declared)]
    if declared in REGISTERED:
        tried = [declared]
    else:  # several may give one value, so those that the function's source mentions go first
        hinted = [x for x in CANDIDATES if x != "mean" and x.split("_")[0] in (declared or "")]
        tried = list(dict.fromkeys([*hinted, _default(scored), *CANDIDATES]))
    found = [name for name in tried if _gives_reported(CANDIDATES[name], scored)]
    if found:
        return found
    name = declared if declared in REGISTERED else _default(scored)
    with_one_shape = declared in REGISTERED or not isinstance(scored.items[0], list)
    ours = CANDIDATES[name].value(scored.place, scored.items) if with_one_shape else None
    raise ValueError(
        f"{scored.place}: {scored.log.results.label} gives {scored.reported:.6g}, but "
        + (
            f"the samples' {name} is {ours:.6g}"
            if ours is not None
            else "no known aggregation does"
        )
        + "; to judge the samples all the same, choose with --metric"
    )


def aggregation_of(everything: list[Scored]) -> str:
    """The name of one that gives the harness's value for every task of every model."""
    checked = [_possible(scored) for scored in everything if scored.reported is not None]
    names = checked or [_possible(scored) for scored in everything]
    for name in names[0]:
        if all(name in each for each in names):
            for scored in everything:  # a log with no value of its own follows the others
                declared = scored.log.results.aggregation(scored.log.task, scored.key)
                if declared in REGISTERED and declared != name:
                    break
            else:
                return name
    raise ValueError(
        f"the logs do not all aggregate {quoted(everything[0].key)} in one way; "
        "name tasks that do with --tasks"
    )


def direction_of(everything: list[Scored]) -> bool | None:
    """Whether higher is better, by the results files or else by a name such as acc."""
    key = everything[0].key
    said = {x.log.results.higher_is_better(x.log.task, x.key) for x in everything} - {None}
    if len(said) > 1:
        raise ValueError(
            f"the results files disagree on whether a higher {quoted(key)} is better;"
            " name tasks that agree with --tasks"
        )
    if said:
        return said.pop()
    return True if HIGHER_BY_NAME.search(key) and not LOWER_BY_NAME.search(key) else None


def _groups(run: list[Scored]) -> list[str]:
    """The smallest groups that hold all of a run's tasks."""
    tasks = {scored.log.task for scored in run}
    sizes = {name: len(x) for name, x in run[0].log.results.groups().items() if x >= tasks}
    return [name for name, size in sizes.items() if size == min(sizes.values())]


def weighting_of(runs: list[list[Scored]]) -> Weighting:
    """How the tasks' group weighs them. Tasks of no one group are pooled."""
    possible: set[Weighting] = {"size", "equal"}
    for run in runs:
        results = run[0].log.results
        for group in _groups(run) if len(run) > 1 else ():
            own = f"{run[0].key},{run[0].filter}"
            reported = results.reported(group)
            for key in [own] if own in reported else reported:
                possible &= results.weightings(group, key)
    if not possible:
        raise ValueError(
            f"the results files do not weigh the tasks of {listed(_groups(runs[0]))} in one known "
            "way; pass --task-weights size to pool their samples, or --task-weights equal"
        )
    return "size" if "size" in possible else "equal"


def check_group(run: list[Scored], aggregation: Aggregation, weighting: Weighting) -> None:
    """The harness averages its tasks' values, which only for a mean is a value of all samples."""
    results = run[0].log.results
    if len(run) < 2 or any(scored.reported is None for scored in run):
        return
    for group in _groups(run):
        theirs = results.value(group, run[0].key, run[0].filter)
        whole = len(results.groups()[group]) == len(run)
        if theirs is None or not whole or (weighting == "equal" and aggregation.is_mean):
            continue
        ours = aggregation.value(run[0].place, [item for scored in run for item in scored.items])
        if not agrees(ours, theirs):
            raise ValueError(
                f"{results.label} gives {theirs:.6g} for {quoted(run[0].key)} of {quoted(group)}, "
                f"a mean of its tasks' values, but their samples together give {ours:.6g}; "
                "name one task with --tasks, or pool them with --task-weights size"
            )
