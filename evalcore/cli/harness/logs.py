"""Which logs make up each model's run, and their samples."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from evalcore.cli.files import File
from evalcore.cli.harness.results import Results
from evalcore.cli.messages import listed, quoted

FILE_NAME = re.compile(r"samples_(.+)_(\d{4}-\d\d-\d\dT[\d.:-]+)\.jsonl", re.IGNORECASE)
NOT_METRICS = {"doc_id", "doc", "target", "arguments", "resps", "filtered_resps", "filter"}


class Sample(NamedTuple):
    doc_id: str
    doc_hash: str | None
    filter: str | None
    scores: dict[str, object]


class Log(NamedTuple):
    """One task's samples from one run."""

    file: File
    task: str
    date: str
    results: Results


class Run(NamedTuple):
    """One model's logs."""

    name: str
    label: str
    logs: list[Log]
    older: int
    """How many older runs of the same tasks are left out."""


def is_log(file: File) -> bool:
    if file.path.is_dir() or FILE_NAME.fullmatch(file.path.name):
        return True
    if not file.path.is_file() or file.is_parquet or file.is_array:
        return False
    with file.text() as text:
        line = text.readline(2**22)
    return line.startswith("{") and '"doc_id"' in line and '"filtered_resps"' in line


def _sample(line: str) -> Sample:
    record = json.loads(line)
    own = [key for key in record if key not in NOT_METRICS and not key.endswith("_hash")]
    scores = {key: record.get(key) for key in record.get("metrics", own)}
    return Sample(str(record["doc_id"]), record.get("doc_hash"), record.get("filter"), scores)


def _with_filters(log: Log, samples: list[Sample]) -> list[Sample]:
    """Before 0.4.7 the harness logged each filter in turn, and did not name it."""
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
    names = names or (["none"] if count == 1 else [str(i + 1) for i in range(count)])
    return [x._replace(filter=names[turn]) for x, turn in zip(samples, turns, strict=True)]


def read_samples(log: Log) -> list[Sample]:
    log.file.check_size()
    samples = []
    with log.file.text() as text:
        for number, line in enumerate(text, 1):
            try:
                samples += [_sample(line)] if line.strip() else []
            except (ValueError, KeyError, TypeError, AttributeError) as error:
                raise ValueError(
                    f"{log.file.label}: line {number} is not a logged sample with a doc_id"
                ) from error
    if not samples:
        raise ValueError(f"{log.file.label} has no samples")
    named = {sample.filter is not None for sample in samples}
    if len(named) > 1:
        raise ValueError(f"{log.file.label} names the filter of only some samples")
    return samples if named == {True} else _with_filters(log, samples)


def _task_and_date(path: Path) -> tuple[str, str]:
    match = FILE_NAME.fullmatch(path.name)
    return (match[1], match[2]) if match else ("", "")


def _log(file: File, read: Callable[[File], Results]) -> Log:
    """With its own run's results, or else the settings from another run of its task."""
    task, date = _task_and_date(file.path)
    folder = file.path.parent
    # The date is in the name, whose start follows the harness's --output_path.
    for path in sorted(folder.glob(f"*_{date}.json")) if date else ():
        return Log(file, task, date, read(file.beside(path)))
    for path in sorted(folder.glob("results*.json"), reverse=True) if task else ():
        if (results := read(file.beside(path))).has(task):
            dated = re.search(r"\d{4}-\d\d-\d\dT", path.name)
            return Log(file, task, date, results.settings_only() if dated else results)
    return Log(file, task, date, Results())


def _by_model(files: list[File]) -> dict[Path, list[File]]:
    """A folder is a model. So is each file, if those named are one folder's runs of one task."""
    places = {(x.path.resolve().parent, _task_and_date(x.path)[0]) for x in files}
    rivals = len(files) > 1 and len(places) == 1
    models = defaultdict(list)
    for file in files:
        if not file.path.is_dir():
            models[file.path if rivals else file.path.resolve().parent].append(file)
            continue
        found = sorted(file.path.rglob("samples_*.jsonl"))
        if not found:
            raise ValueError(
                f"{file.label} has no samples_*.jsonl; run the harness with --log_samples"
            )
        for path in found:
            models[path.resolve().parent].append(file.beside(path))
    return models


def _of_tasks(logs: list[Log], tasks: list[str], label: str) -> list[Log]:
    """`tasks` may name groups."""
    groups = {name: x for log in logs for name, x in log.results.groups().items()}
    offered = [*groups, *dict.fromkeys(log.task for log in logs)]
    for name in tasks:
        if name not in offered:
            raise ValueError(f"{label} has no task {quoted(name)}; it has {listed(offered)}")
    wanted = set().union(*(groups.get(name, {name}) for name in tasks))
    return [log for log in logs if log.task in wanted]


def _run(name: str, label: str, logs: list[Log], tasks: list[str]) -> Run:
    logs = _of_tasks(logs, tasks, label) if tasks else logs
    newest = {log.task: log.date for log in sorted(logs, key=lambda log: log.date)}
    used = [log for log in logs if log.date == newest[log.task]]
    older = {log.date for log in logs if log.date != newest[log.task]}
    if not tasks and (kept := [log.task for log in used if log.date in older]):
        again = [log.task for log in used if log.date not in older]
        raise ValueError(
            f"{label} has a newer run of {listed(again)} but not of {listed(kept)}. Name the "
            "first with --tasks for that run alone, or all of them to mix the runs"
        )
    return Run(name, label, used, len(older))


def find_runs(files: list[File], models: list[str], tasks: list[str]) -> list[Run]:
    """The newest run of each task, for each of the `models` or for all."""
    found = _by_model(files)
    names = [path.name for path in found]
    names = names if len(set(names)) == len(names) else list(map(str, found))
    paths = dict(zip(names, found, strict=True))
    read = cache(Results.read)
    runs = []
    for name in models or names:
        if name not in paths:
            raise ValueError(f"there is no model {quoted(name)}; there are {listed(names)}")
        logs = [_log(file, read) for file in found[paths[name]]]
        runs.append(_run(name, str(paths[name]), logs, tasks))
    return runs
