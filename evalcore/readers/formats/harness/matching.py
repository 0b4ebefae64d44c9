"""Find the aggregation, the tasks' weights and the direction that the harness used.

A task may aggregate with a function of its own, which is never run here. Instead, known
aggregations are tried until one gives the value in the results file.
"""

import re
from collections.abc import Sequence
from contextlib import suppress

from evalcore.readers.formats.harness.aggregations import (
    CANDIDATES,
    DEFAULTS,
    PLACEHOLDER,
    REGISTERED,
    Aggregation,
)
from evalcore.readers.formats.harness.results_file import agrees
from evalcore.readers.formats.harness.samples import TaskScores
from evalcore.readers.messages import listed, quoted
from evalcore.readers.parsing import number_of
from evalcore.readers.table import TaskWeights

CORPUS_METRICS = ("bleu", "chrf", "chrf++", "ter")
HIGHER_BY_NAME = re.compile(
    r"(^|_)(acc(uracy)?|em|exact|match|f1|mcc|pass|correct|bleu|rouge\w*)($|[_@])", re.IGNORECASE
)
LOWER_BY_NAME = re.compile(r"err|loss|wrong|false|fail|miss|gap|drop|no[nt]?_", re.IGNORECASE)


def _default(scores: TaskScores) -> str:
    """Name the harness's aggregation for a metric of this name, if the values have its shape."""
    name = DEFAULTS.get(scores.key, "mean")
    takes_pairs = name not in ("mean", "perplexity")
    return "mean" if takes_pairs and not scores.holds_lists else name


def _gives(aggregation: Aggregation, scores: TaskScores, reported: float) -> bool:
    with suppress(ValueError):  # The values do not have the shape that it reads.
        return agrees(aggregation.value(scores.place, scores.items), reported)
    return False


def _without_check(scores: TaskScores) -> str:
    """Name the aggregation of a log with no value to check against, if it can be only one."""
    declared = scores.declared_aggregation
    if declared in REGISTERED:
        return declared
    if declared:
        raise ValueError(
            f"{scores.place} is aggregated by the task's own function, and no results file has "
            "a value for just these samples to check ours against; choose with --metric"
        )
    name = _default(scores)
    if name != "mean":
        return name
    if scores.holds_lists:
        raise ValueError(
            f"{scores.place} holds lists; only the run's results file shows how they are aggregated"
        )
    numbers = {number_of(str(item)) or 0 for item in scores.items}
    if declared is None and {x for x in numbers if x < 0} == {PLACEHOLDER}:
        raise ValueError(
            f"{scores.place} has -1, which could be a score or mark a sample that does not count; "
            "pass --metric mean to count it, or --ignore-index -1 to leave it out"
        )
    return name


def _mismatch(scores: TaskScores, reported: float) -> ValueError:
    declared = scores.declared_aggregation
    if declared in REGISTERED or not scores.holds_lists:
        name = declared if declared in REGISTERED else _default(scores)
        ours = f"the samples' {name} is {CANDIDATES[name].value(scores.place, scores.items):.6g}"
    else:
        ours = "no known aggregation does"
    return ValueError(
        f"{scores.place}: {scores.log.results.label} gives {reported:.6g}, but {ours}; "
        "to judge the samples all the same, choose with --metric"
    )


def _possible(scores: TaskScores) -> list[str]:
    """Name the aggregations that may be this log's, the likeliest first."""
    declared = scores.declared_aggregation
    if (declared or scores.key) in CORPUS_METRICS and scores.holds_lists:
        raise ValueError(
            f"{scores.place} is a score of the whole corpus, which evalcore does not compute; "
            "choose another with --score, or see ec.metrics.from_sums"
        )
    reported = scores.reported
    if reported is None:
        return [_without_check(scores)]
    if declared in REGISTERED:
        tried = [declared]
    else:
        # Several may give the same value, so those that the function's source mentions go first.
        mentioned = [x for x in CANDIDATES if x != "mean" and x.split("_")[0] in (declared or "")]
        tried = list(dict.fromkeys([*mentioned, _default(scores), *CANDIDATES]))
    names = [name for name in tried if _gives(CANDIDATES[name], scores, reported)]
    if not names:
        raise _mismatch(scores, reported)
    return names


def find_aggregation(logs: Sequence[TaskScores]) -> str:
    """Name an aggregation that gives the harness's value for every task of every model."""
    # A log with no value of its own follows the others, unless it declares another aggregation.
    checkable = [scores for scores in logs if scores.reported is not None]
    possible = [_possible(scores) for scores in checkable or logs]
    declared = {scores.declared_aggregation for scores in logs}.intersection(REGISTERED)
    for name in possible[0]:
        if declared <= {name} and all(name in names for names in possible):
            return name
    raise ValueError(
        f"the logs do not all aggregate {quoted(logs[0].key)} in one way; "
        "name tasks that do with --tasks"
    )


def find_direction(logs: Sequence[TaskScores]) -> bool | None:
    """Say whether higher is better, by the results files or else by a name such as acc."""
    key = logs[0].key
    stated = {x.log.results.higher_is_better(x.log.task, x.key) for x in logs} - {None}
    if len(stated) > 1:
        raise ValueError(
            f"the results files disagree on whether a higher {quoted(key)} is better;"
            " name tasks that agree with --tasks"
        )
    if stated:
        return stated.pop()
    return True if HIGHER_BY_NAME.search(key) and not LOWER_BY_NAME.search(key) else None


def _smallest_groups(run: Sequence[TaskScores]) -> list[str]:
    """Name the smallest groups that contain all of a run's tasks."""
    tasks = {scores.log.task for scores in run}
    groups = run[0].log.results.groups()
    sizes = {name: len(members) for name, members in groups.items() if members >= tasks}
    return [name for name, size in sizes.items() if size == min(sizes.values())]


def find_task_weights(runs: Sequence[Sequence[TaskScores]]) -> TaskWeights:
    """Find how the tasks' group weighs them. Tasks that have no common group are pooled."""
    possible: set[TaskWeights] = {"size", "equal"}
    for run in runs:
        if len(run) == 1:
            continue
        results = run[0].log.results
        own = f"{run[0].key},{run[0].filter}"
        for group in _smallest_groups(run):
            # If the group has no value of this metric, its other metrics show the weights.
            reported = results.reported(group)
            keys = [own] if own in reported else reported
            for key in keys:
                possible &= results.task_weights(group, key)
    if not possible:
        raise ValueError(
            f"the results files do not weigh the tasks of {listed(_smallest_groups(runs[0]))} in "
            "one known way; pass --task-weights size to pool their samples, or --task-weights equal"
        )
    return "size" if "size" in possible else "equal"


def check_group(run: Sequence[TaskScores], aggregation: Aggregation, weights: TaskWeights) -> None:
    """Refuse a group whose value is not that of its pooled samples.

    The harness averages its tasks' values, which equals a value of all samples only for a mean.
    """
    if len(run) < 2 or any(scores.reported is None for scores in run):
        return
    if weights == "equal" and aggregation.is_mean:
        return
    first = run[0]
    results = first.log.results
    for group in _smallest_groups(run):
        theirs = results.value(group, first.key, first.filter)
        if theirs is None or len(results.groups()[group]) != len(run):
            continue
        ours = aggregation.value(first.place, [item for scores in run for item in scores.items])
        if not agrees(ours, theirs):
            raise ValueError(
                f"{results.label} gives {theirs:.6g} for {quoted(first.key)} of {quoted(group)}, "
                f"a mean of its tasks' values, but their samples together give {ours:.6g}; "
                "name one task with --tasks, or pool them with --task-weights size"
            )
