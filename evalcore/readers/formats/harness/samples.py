"""Read the logged samples, and pick one metric's values under one filter."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from evalcore.readers.formats.harness.logs import ModelRun, TaskLog
from evalcore.readers.messages import listed, quoted

NOT_METRICS = {"doc_id", "doc", "target", "arguments", "resps", "filtered_resps", "filter"}
USUAL_FILTERS = ("none", "strict-match")


class LoggedSample(NamedTuple):
    """One line of a log: one document's scores under one filter."""

    doc_id: str
    doc_hash: str | None
    filter: str | None
    scores: Mapping[str, object]


class TaskScores(NamedTuple):
    """One log's values of one metric under one filter."""

    log: TaskLog
    key: str
    filter: str
    samples: list[LoggedSample]
    documents: int
    """How many documents the log has, with this metric or without."""

    @property
    def place(self) -> str:
        return f"{self.log.file.label}, {quoted(self.key)}"

    @property
    def items(self) -> list[object]:
        """The logged value of each document."""
        return [sample.scores[self.key] for sample in self.samples]

    @property
    def holds_lists(self) -> bool:
        return isinstance(self.samples[0].scores[self.key], list)

    @property
    def is_complete(self) -> bool:
        """Whether the log has as many documents as the results file states, if it states that."""
        return self.log.results.size(self.log.task) in (None, self.documents)

    @property
    def reported(self) -> float | None:
        """The harness's value for exactly these samples."""
        if not self.is_complete:
            return None
        return self.log.results.value(self.log.task, self.key, self.filter)

    @property
    def declared_aggregation(self) -> str | None:
        return self.log.results.aggregation(self.log.task, self.key)


class _ReadLog(NamedTuple):
    log: TaskLog
    samples: list[LoggedSample]


def _parse(line: str) -> LoggedSample:
    record = json.loads(line)
    # Older logs do not list their metrics.
    other_keys = [key for key in record if key not in NOT_METRICS and not key.endswith("_hash")]
    scores = {key: record.get(key) for key in record.get("metrics", other_keys)}
    return LoggedSample(str(record["doc_id"]), record.get("doc_hash"), record.get("filter"), scores)


def _name_filters(log: TaskLog, samples: list[LoggedSample]) -> list[LoggedSample]:
    """Name each sample's filter. Before 0.4.7 the harness logged each in turn, with no name."""
    seen: Counter[str] = Counter()
    turns = []
    for sample in samples:
        turns.append(seen[sample.doc_id])
        seen[sample.doc_id] += 1
    count = max(seen.values())
    names = log.results.filters(log.task)
    if len(names) == 1:
        return [sample._replace(filter=names[0]) for sample in samples]
    if min(seen.values()) < count or len(names) not in (0, count):
        raise ValueError(
            f"{log.file.label} does not name its filters, nor has it one row for each document "
            "and filter, so they cannot be told apart"
        )
    if not names:
        names = ["none"] if count == 1 else [str(i + 1) for i in range(count)]
    return [x._replace(filter=names[turn]) for x, turn in zip(samples, turns, strict=True)]


def _read_samples(log: TaskLog) -> list[LoggedSample]:
    log.file.check_size()
    samples = []
    with log.file.text() as text:
        for number, line in enumerate(text, 1):
            if not line.strip():
                continue
            try:
                samples.append(_parse(line))
            except (ValueError, KeyError, TypeError, AttributeError) as error:
                raise ValueError(
                    f"{log.file.label}: line {number} is not a logged sample with a doc_id"
                ) from error
    if not samples:
        raise ValueError(f"{log.file.label} has no samples")
    named = {sample.filter is not None for sample in samples}
    if len(named) > 1:
        raise ValueError(f"{log.file.label} names the filter of only some samples")
    return samples if named == {True} else _name_filters(log, samples)


def _choose_filters(logs: Sequence[_ReadLog], requested: str | None) -> dict[str, str]:
    """Choose each task's filter: the requested one, a usual one, or its only one."""
    offered: dict[str, set[str]] = defaultdict(set)
    for log, samples in logs:
        offered[log.task] |= {str(sample.filter) for sample in samples}
    every = sorted(set().union(*offered.values()))
    if requested is not None and requested not in every:
        raise ValueError(f"there is no filter {quoted(requested)}; there are {listed(every)}")
    chosen = {}
    for task, filters in offered.items():
        preferred = [name for name in (requested, *USUAL_FILTERS) if name in filters]
        if not preferred and len(filters) > 1:
            raise ValueError(
                f"{quoted(task) if task else 'the log'} has a row for each of the filters "
                f"{listed(sorted(filters))}; choose one with --filter"
            )
        chosen[task] = (preferred or list(filters))[0]
    return chosen


def _choose_key(logs: Sequence[_ReadLog], requested: str | None) -> str:
    """Choose the metric: the requested one, or else the first that every log has."""
    keys = [dict.fromkeys(key for x in samples for key in x.scores) for _, samples in logs]
    common = [key for key in keys[0] if all(key in each for each in keys)]
    if requested in common or (requested is None and common):
        return requested or common[0]
    by_task = {log.task: each for (log, _), each in zip(logs, keys, strict=True)}
    offered = "; ".join(f"{task} has {listed(each)}" for task, each in by_task.items())
    raise ValueError(
        f"the tasks do not all have {quoted(requested) if requested else 'one metric'}: "
        f"{offered}. Choose with --score and --tasks"
    )


def _task_scores(read: _ReadLog, key: str, filter: str) -> TaskScores:
    filtered = [sample for sample in read.samples if sample.filter == filter]
    scored = [sample for sample in filtered if key in sample.scores]
    if not scored:
        raise ValueError(
            f"{read.log.file.label} has no {quoted(key)} with filter {quoted(filter)}; see --filter"
        )
    return TaskScores(read.log, key, filter, scored, len(filtered))


def read_scores(
    runs: Sequence[ModelRun], key: str | None, filter: str | None
) -> list[list[TaskScores]]:
    """Read each run's scores for each of its tasks. A `key` or `filter` of None is the default."""
    by_run = [[_ReadLog(log, _read_samples(log)) for log in run.logs] for run in runs]
    logs = [read for run in by_run for read in run]
    filters = _choose_filters(logs, filter)
    key = _choose_key(logs, key)
    return [[_task_scores(read, key, filters[read.log.task]) for read in run] for run in by_run]
