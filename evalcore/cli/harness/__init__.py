"""The `--log_samples` files of lm-evaluation-harness."""

from collections import defaultdict
from dataclasses import replace

from evalcore.cli import judging
from evalcore.cli.data import Data, assemble
from evalcore.cli.files import File
from evalcore.cli.harness import aggregations, matching
from evalcore.cli.harness.aggregations import CANDIDATES, Aggregation
from evalcore.cli.harness.logs import Log, Run, Sample, find_runs, is_log, read_samples
from evalcore.cli.harness.matching import Scored
from evalcore.cli.judging import Judged
from evalcore.cli.labels import label_of
from evalcore.cli.messages import listed, quoted
from evalcore.cli.options import Options, names_in
from evalcore.cli.sources import Role, Source
from evalcore.cli.values import of_words

__all__ = ["is_log", "load"]

USUAL_FILTERS = ("none", "strict-match")


def _filters(logs: list[tuple[Log, list[Sample]]], wanted: str | None) -> dict[str, str]:
    """The filter to use for each task."""
    offered: dict[str, set[str]] = defaultdict(set)
    for log, samples in logs:
        offered[log.task] |= {str(sample.filter) for sample in samples}
    every = sorted(set().union(*offered.values()))
    if wanted is not None and wanted not in every:
        raise ValueError(f"there is no filter {quoted(wanted)}; there are {listed(every)}")
    chosen = {}
    for task, filters in offered.items():
        preferred = [x for x in (wanted, *USUAL_FILTERS) if x in filters]
        if not preferred and len(filters) > 1:
            raise ValueError(
                f"{quoted(task) if task else 'the log'} has a row for each of the filters "
                f"{listed(sorted(filters))}; choose one with --filter"
            )
        chosen[task] = (preferred or list(filters))[0]
    return chosen


def _score_key(logs: list[tuple[Log, list[Sample]]], wanted: str | None) -> str:
    keys = [{key: None for sample in samples for key in sample.scores} for _, samples in logs]
    common = [key for key in keys[0] if all(key in each for each in keys)]
    if wanted in common or (wanted is None and common):
        return wanted or common[0]
    offered = {log.task: each for (log, _), each in zip(logs, keys, strict=True)}
    raise ValueError(
        f"the tasks do not all have {quoted(wanted) if wanted else 'one metric'}: "
        + "; ".join(f"{task} has {listed(each)}" for task, each in offered.items())
        + ". Choose with --score and --tasks"
    )


def _scored(runs: list[Run], options: Options) -> list[list[Scored]]:
    """For each run, the wanted values in each of its logs."""
    read = [[(log, read_samples(log)) for log in run.logs] for run in runs]
    logs = [pair for run in read for pair in run]
    filters = _filters(logs, options.filter)
    key = _score_key(logs, options.score)

    def scored(log: Log, samples: list[Sample]) -> Scored:
        filter = filters[log.task]
        filtered = [sample for sample in samples if sample.filter == filter]
        having = [sample for sample in filtered if key in sample.scores]
        if not having:
            raise ValueError(
                f"{log.file.label} has no {quoted(key)} with filter {quoted(filter)}; see --filter"
            )
        return Scored(log, key, filter, having, len(filtered))

    return [[scored(*pair) for pair in run] for run in read]


def _source(
    run: Run, scored: list[Scored], aggregation: Aggregation, roles: list[Role]
) -> tuple[Source, list[object]]:
    """The columns that identify the samples that count, and those samples' values."""
    rows = [
        (each.log.task, sample, item)
        for each in scored
        for sample, item in zip(each.samples, each.items, strict=True)
        if aggregation.counts(item)
    ]
    if not rows:
        raise ValueError(f"{scored[0].place} has no sample that counts; see --score")
    tasks = of_words(f"{run.label}, task", (task for task, _, _ in rows))
    columns = dict.fromkeys(roles, tasks)
    columns["id"] = of_words(f"{run.label}, id", (f"{task} {x.doc_id}" for task, x, _ in rows))
    if "question" in roles:
        columns["question"] = of_words(f"{run.label}, doc_hash", (x.doc_hash for _, x, _ in rows))
    return Source(run.name, columns), [item for _, _, item in rows]


def _as_the_harness(
    sources: list[Source], items: list[list[object]], aggregation: Aggregation, key: str
) -> Judged:
    places = [f"{source.name}, {quoted(key)}" for source in sources]
    arrays = list(map(aggregation.read, places, items))
    if not aggregation.takes_labels:
        return Judged(aggregation.called(key), [], arrays)
    metric, coded = aggregation.coded(arrays)
    for source, place, x in zip(sources, places, coded, strict=True):
        source.columns["truth"] = of_words(place, x[:, 0])
    return Judged(metric, [x[:, 0] for x in coded], [x[:, 1] for x in coded])


def _as_asked(
    sources: list[Source], items: list[list[object]], options: Options, key: str
) -> Judged:
    """With `--metric`, on single values or on pairs of truth and prediction."""
    paired = isinstance(items[0][0], list)
    for source, own in zip(sources, items, strict=True):
        place = f"{source.name}, {quoted(key)}"
        if paired:
            truth, prediction = aggregations.pairs(place, own)
            source.columns["truth"] = of_words(place, truth)
            source.columns["prediction"] = of_words(place, prediction)
        else:
            source.columns["score"] = of_words(place, own)
    metric = options.metric_for(paired)
    rules = options.label_rules if paired else options.label_rules._replace(ignored=None)
    return judging.judge(sources, metric, rules)


def _notes(run: Run, scored: list[Scored]) -> list[str]:
    notes = []
    for date, log in {log.date: log for log in run.logs if log.date}.items():
        details = ", ".join(log.results.description(log.task))
        notes.append(f"{run.name} is the run of {date}{f' ({details})' if details else ''}.")
    if run.older:
        notes[-1] += f" Older runs left out: {run.older}."
    if not all(each.is_whole for each in scored):
        notes.append(f"The log of {run.name} is not all of the samples in its results file.")
    elif any(each.reported is None for each in scored):
        notes.append(f"No results file has a value for {run.name} to check this one against.")
    return notes


def _roles(options: Options, everything: list[Scored]) -> list[Role]:
    """The columns that the logs are to give, beside the ids and the values."""
    for role, name in options.roles.items():
        if role != "score" and (role not in ("by", "group") or name != "task"):
            raise ValueError(
                "harness logs have no columns to name but --score KEY, --by task and --group task"
            )
    hashed = all(sample.doc_hash for each in everything for sample in each.samples)
    roles: list[Role] = [role for role in options.roles if role != "score"]
    return [*roles, "question"] if hashed else roles


def _refuse_label_options(options: Options, scored: Scored) -> None:
    """The harness's own aggregation has no use for them."""
    given = [options.positive, options.classes, options.labels, options.layout, options.average]
    given += [options.ignore_index] if isinstance(scored.items[0], list) else []
    if any(given) or options.threshold is not None or options.from_logits is not None:
        raise ValueError("with harness logs, the options for labels and averages need --metric")


def load(files: list[File], options: Options) -> Data:
    runs = find_runs(files, names_in(options.models), names_in(options.tasks))
    scored = _scored(runs, options)
    everything = [each for run in scored for each in run]
    key = everything[0].key
    asked = options.metric is not None or options.ignore_index is not None
    if options.metric is None:
        _refuse_label_options(options, everything[0])
    if asked:
        name = options.metric or "mean"
        aggregation = Aggregation(
            aggregations.MEAN, skipped=(label_of(options.ignore_index or ""),)
        )
    else:
        name = matching.aggregation_of(everything)
        aggregation = CANDIDATES[name]
    weighting = options.task_weights or matching.weighting_of(scored)
    if options.task_weights is None and not asked:
        for run in scored:
            matching.check_group(run, aggregation, weighting)
    equal = weighting == "equal" and (aggregation.is_mean or options.task_weights is not None)
    roles = _roles(options, everything) + (["task"] if equal else [])
    found = [_source(run, each, aggregation, roles) for run, each in zip(runs, scored, strict=True)]
    sources = [source for source, _ in found]
    items = [own for _, own in found]
    judged = (
        _as_asked(sources, items, options, key)
        if asked
        else _as_the_harness(sources, items, aggregation, key)
    )
    data = assemble(sources, judged, options.pairing_rules)
    filters = listed(sorted({each.filter for each in everything}))
    notes = [f"Scores are {quoted(key)} ({name}), with filter {filters}; see --score and --filter."]
    if (count := len(runs[0].logs)) > 1:
        notes.append(f"The {count} tasks {'weigh the same' if equal else 'are pooled'}.")
    notes += [note for run, each in zip(runs, scored, strict=True) for note in _notes(run, each)]
    return replace(
        data,
        notes=notes + data.notes,
        # A perplexity falls as its logged values rise.
        higher_is_better=None
        if asked and "perplexity" in key
        else matching.direction_of(everything),
        exponential=key if aggregation.exponential else None,
        runs={run.name: sorted({log.date for log in run.logs} - {""}) for run in runs},
    )
