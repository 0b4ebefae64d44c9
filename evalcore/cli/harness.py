"""The `--log_samples` files of lm-evaluation-harness."""

import json
import re
from collections import defaultdict
from math import log
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import evalcore as ec
from evalcore.arrays import namespace
from evalcore.backend import Array
from evalcore.cli.sources import Role, Selection, Source, check_size, chosen
from evalcore.cli.values import Column, numbers, of_words

FILE_NAME = re.compile(r"samples_(.+)_\d{4}-\d\d-\d\dT[\d.:-]+\.jsonl")
NOT_METRICS = {"doc_id", "doc", "target", "arguments", "resps", "filtered_resps", "filter"}
USUAL_FILTERS = ("none", "strict-match")


def _perplexity(sums: Array) -> Array:
    return namespace(sums).exp(-sums[0, ...] / sums[1, ...])


def _bits(sums: Array) -> Array:
    return -sums[0, ...] / sums[1, ...] / log(2)


OF_LIKELIHOODS = {
    "perplexity": _perplexity,
    "word_perplexity": _perplexity,
    "byte_perplexity": _perplexity,
    "bits_per_byte": _bits,
}
OF_LABELS = ("f1", "mcc")


class Logs(NamedTuple):
    sources: list[Source]
    metric: ec.Metric
    note: str


def is_log(path: Path) -> bool:
    if path.is_dir() or FILE_NAME.fullmatch(path.name):
        return True
    if not path.is_file():
        return False
    with path.open("rb") as file:
        line = file.readline(2**22)
    return b'"doc_id"' in line and b'"filtered_resps"' in line


def _records(path: Path) -> list[dict[str, Any]]:
    check_size(path, str(path))
    task = match[1] if (match := FILE_NAME.fullmatch(path.name)) else ""
    records = []
    with path.open(encoding="utf-8-sig") as file:
        for number, line in enumerate(file, 1):
            try:
                record = json.loads(line) if line.strip() else None
                if record is not None:
                    small = {k: v for k, v in record.items() if k not in NOT_METRICS}
                    records.append(
                        small
                        | {
                            "id": f"{task} {record['doc_id']}".strip(),
                            "task": task,
                            "filter": record.get("filter", "none"),
                        }
                    )
            except (ValueError, KeyError, AttributeError) as error:
                raise ValueError(
                    f"{path}: line {number} is not a logged sample with a doc_id"
                ) from error
    return records


def _runs(paths: list[Path]) -> dict[str, tuple[Path, list[dict[str, Any]]]]:
    """A run is one file that was named, or one folder's files, oldest first."""
    files: dict[Path, list[Path]] = defaultdict(list)
    folders = {path.resolve().parent for path in paths if not path.is_dir()}
    for path in paths:
        found = sorted(path.rglob("samples_*.jsonl")) if path.is_dir() else [path]
        if not found:
            raise ValueError(f"{path} has no samples_*.jsonl; run the harness with --log_samples")
        for file in found:
            apart = not path.is_dir() and len(folders) == 1 and _same_task(paths)
            files[file if apart else file.resolve().parent].append(file)
    names = [run.name for run in files]
    names = names if len(set(names)) == len(names) else list(map(str, files))
    return {
        name: (run, [r for file in files[run] for r in _records(file)])
        for name, run in zip(names, files, strict=True)
    }


def _same_task(paths: list[Path]) -> bool:
    """Files of one task in one folder are rival runs; those of different tasks are one run."""
    tasks = [match[1] if (match := FILE_NAME.fullmatch(path.name)) else "" for path in paths]
    return len(paths) > 1 and len(set(tasks)) == 1


def _filter_of_each_task(records: list[dict[str, Any]], wanted: str | None) -> dict[str, str]:
    offered = defaultdict(set)
    for record in records:
        offered[record["task"]].add(record["filter"])
    if wanted is not None and not any(wanted in filters for filters in offered.values()):
        raise ValueError(
            f"there is no filter {wanted!r}; there are {sorted(set().union(*offered.values()))}"
        )
    order = (wanted or "", *USUAL_FILTERS)
    return {
        task: next((x for x in order if x in filters), min(filters))
        for task, filters in offered.items()
    }


def _score_key(records: list[dict[str, Any]], wanted: str | None) -> str:
    def keys(record: dict[str, Any]) -> list[str]:
        own = (k for k in record if not k.endswith("_hash") and k not in ("id", "task", "filter"))
        return list(record.get("metrics") or own)

    first = {record["task"]: keys(record) for record in records}
    common = [
        key for key in next(iter(first.values())) if all(key in each for each in first.values())
    ]
    if wanted in common or (wanted is None and common):
        return wanted or common[0]
    raise ValueError(
        f"the tasks do not all have {repr(wanted) if wanted else 'one metric'}: {first}; "
        "see --score, or name one task's files"
    )


def read_logs(paths: list[Path], selection: Selection, wanted_filter: str | None) -> Logs:
    for role, name in selection.roles.items():
        if role != "score" and (role not in ("by", "group") or name != "task"):
            raise ValueError(
                "harness logs take only --score KEY, --filter NAME, --by task and --group task"
            )
    runs = _runs(paths)
    everything = [record for _, records in runs.values() for record in records]
    if not all(records for _, records in runs.values()):
        raise ValueError("a log has no samples")
    filters = _filter_of_each_task(everything, wanted_filter)
    key = _score_key(everything, selection.roles.get("score"))
    hashed, sources = all("doc_hash" in record for record in everything), []
    for name, (run, records) in runs.items():
        records = [record for record in records if record["filter"] == filters[record["task"]]]
        if not records:
            raise ValueError(
                f"{run} has no samples with filter {sorted({*filters.values()})}; see --filter"
            )
        fields: dict[Role, str] = {
            "id": "id",
            **{role: "task" for role in ("by", "group") if role in selection.roles},
        }
        fields |= {"question": "doc_hash"} if hashed else {}
        columns = {
            role: of_words(f"{run}, {field}", [r[field] for r in records])
            for role, field in fields.items()
        }
        sources.append(
            Source(name, columns | _scores(f"{run}, {key}", key, [r.get(key) for r in records]))
        )
    note = (
        f"Scores are {key!r}, with filter "
        f"{', '.join(map(repr, sorted({*filters.values()})))}; see --score and --filter."
    )
    return Logs(chosen(sources, selection.models), _metric(key, sources[0]), note)


def _scores(place: str, key: str, values: list[Any]) -> dict[Role, Column]:
    if key == "perplexity":  # of whole documents, so each counts as one
        values = [[value, 1] for value in values]
    if not isinstance(values[0], list) or key not in (*OF_LABELS, *OF_LIKELIHOODS):
        return {"score": of_words(place, values)}
    if not all(isinstance(value, list) and len(value) == 2 for value in values):
        raise ValueError(f"{place} must hold a pair for every sample")
    first, second = (of_words(place, side) for side in zip(*values, strict=True))
    if key in OF_LABELS:
        return {"truth": first, "prediction": second}
    return {"score": Column(place, np.c_[numbers(first), numbers(second)])}


def _metric(key: str, source: Source) -> ec.Metric:
    if key in OF_LIKELIHOODS:
        return ec.metrics.from_sums(
            OF_LIKELIHOODS[key], name=key, higher_is_better=False, vectorized=True
        )
    return ec.metrics.get(key if "truth" in source.columns else "mean")
