"""Read the files, ask the library, and print what it says."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import evalcore as ec
from evalcore.cli import exponential, harness, judging, wide
from evalcore.cli.data import Data, assemble
from evalcore.cli.files import opened
from evalcore.cli.labels import ask_about_stray_names
from evalcore.cli.messages import naming_options, quoted
from evalcore.cli.metrics import numeric_roles
from evalcore.cli.options import Options, names_in
from evalcore.cli.sources import Selection, read_tables
from evalcore.inputs.options import check_between
from evalcore.report.formats import Report, render
from evalcore.results.base import plain
from evalcore.results.text import percent


def load(options: Options) -> Data:
    check_between(options.level, "--level", 0, 1)
    with opened(options.files, options.dialect) as files:
        for file in files:
            if not file.path.is_dir():
                file.check_size()
        logs = list(map(harness.is_log, files))
        if all(logs):
            return harness.load(files, options)
        if any(logs):
            raise ValueError("harness logs and their folders cannot be mixed with other files")
        if options.tasks or options.filter or options.task_weights:
            raise ValueError("--tasks, --filter and --task-weights are for harness logs")
        roles = options.roles
        metric = options.metric_for("truth" in roles)
        numeric = numeric_roles(metric, set(roles))
        selection = Selection(names_in(options.models), roles, numeric, options.row_order)
        sources = read_tables(files, selection)
    if options.labels != "text":
        for role in roles.keys() & {"group", "by"}:
            ask_about_stray_names(sources[0].columns[role])
    judged = judging.judge(sources, metric, options.label_rules)
    return assemble(sources, judged, options.pairing_rules)


def _direction(options: Options, data: Data) -> bool:
    """Whether higher is better."""
    known = data.metric.higher_is_better
    known = data.higher_is_better if known is None else known
    asked = None if options.lower_is_better is None else not options.lower_is_better
    if known is not None and asked not in (None, known):
        ours, theirs = ("higher", "lower") if known else ("lower", "higher")
        name = (
            data.metric.name if data.metric.higher_is_better is not None else "the harness's score"
        )
        raise ValueError(f"--{theirs}-is-better contradicts {name}, for which {ours} is better")
    if known is None and asked is None and data.runs:
        raise ValueError(
            "no results file says which way this score is better; "
            "pass --higher-is-better or --lower-is-better"
        )
    higher = False not in (known, asked)
    if data.metric.higher_is_better is None:
        assumed = "; see --lower-is-better" * (known is None and asked is None)
        data.notes.append(f"{'Higher' if higher else 'Lower'} scores count as better{assumed}.")
    return higher


def _check_margin(margin: float, data: Data) -> None:
    """A margin of 5, meant as 5%, would pass any model."""
    check_between(margin, "--margin", 0, float("inf"))
    low, high = data.metric.bounds
    if not data.shared and data.metric.higher_is_better is None:
        # Scores, or totals beside their counts.
        scores = [
            x[:, 0] / x[:, 1].clip(1) if data.runs and x.ndim > 1 else x
            for x in data.models.values()
        ]
        low = min(x.min() for x in scores)
        high = 1 if low >= 0 and max(x.max() for x in scores) <= 1 else high
    if margin >= (1 if high == 1 else high - low):
        raise ValueError(
            f"--margin {margin:g} would pass any model, as this {data.metric.name} is at most "
            f"{high:g}; for {margin:g} percentage points, pass --margin {margin / 100:g}"
        )


def _report(options: Options, data: Data, ask: Callable[..., Any]) -> Any:
    """Ask about all rows, then about each slice at a level that allows for their number."""

    def answer(part: Data, level: float) -> Any:
        with naming_options():
            return ask(
                part,
                groups=part.groups,
                weights=part.weights,
                level=level,
                method=options.method,
                resamples=options.resamples,
                rng=options.seed,
                backend=options.backend,
            )

    overall = answer(data, options.level)
    count = len(data.slices)
    slices = {}
    for name, rows in data.slices.items():
        try:
            slices[name] = answer(data.only(rows), 1 - (1 - options.level) / count).among(count)
        except ValueError as error:
            raise ValueError(f"in the slice {quoted(name)} of --by: {error}") from error
    rows = overall.rows()
    findings = overall.findings()
    fields = overall.to_dict() | ({"runs": data.runs} if data.runs else {})
    if slices:
        rows = [
            {"slice": name} | row
            for name, x in [("(all)", overall), *slices.items()]
            for row in x.rows()
        ]
        findings += [f"{name}: {line}" for name, x in slices.items() for line in x.findings()]
        data.notes.append(f"The slices' intervals and p-values allow for their number, {count}.")
        fields["slices"] = plain(slices)
    if options.plot:
        from evalcore.cli.figures import save

        save(options.plot, overall, slices)
    title = f"{data.exponential or data.metric.name}, with {percent(options.level)} intervals"
    fields["notes"] = [*data.notes, *fields["notes"]]
    print(
        render(
            Report(title, rows, findings + [f"Note: {note}" for note in data.notes], fields),
            options.format,
        )
    )
    return overall


def estimate(options: Options) -> None:
    def ask(data: Data, **settings: Any) -> Estimates:
        found = Estimates()
        for name, x in data.models.items():
            found[name] = ec.estimate(data.metric, *data.shared, x, **settings)
            if data.exponential:
                found[name] = exponential.of_estimate(found[name], data.exponential)
        return found

    # Each model is judged alone, so it does not matter how their rows pair.
    _report(options, load(replace(options, row_order=True)), ask)


def compare(options: Options, margin: float | None) -> ec.Comparison:
    data = load(options)
    if len(data.models) != 2:
        raise ValueError(
            f"compare needs two models, got {len(data.models)}; name them with --models A,B"
        )
    a, b = data.models
    direction = _direction(options, data)
    if margin is not None:
        _check_margin(margin, data)

    def ask(data: Data, **settings: Any) -> ec.Comparison:
        size = margin
        if data.exponential and margin:
            of_one: dict[str, Any] = settings | {"method": None}
            log_b = ec.estimate(data.metric, data.models[b], **of_one)
            size = exponential.log_margin(margin, log_b)
        result = ec.compare(
            data.metric,
            *data.shared,
            *data.models.values(),
            higher_is_better=direction,
            margin=size,
            names=(a, b),
            **settings,
        )
        if data.exponential:
            return exponential.of_comparison(result, data.exponential, margin)
        return result

    result: ec.Comparison = _report(options, data, ask)
    return result


def leaderboard(options: Options) -> None:
    data = load(options)
    if not (options.models or options.truth or options.score):
        wide.refuse_truths(data.models)
    direction = _direction(options, data)

    def ask(data: Data, **settings: Any) -> ec.Leaderboard:
        board = ec.leaderboard(
            data.metric, *data.shared, data.models, higher_is_better=direction, **settings
        )
        if data.exponential:
            estimates = exponential.of_estimate(board.estimates, data.exponential)
            return replace(board, estimates=estimates)
        return board

    _report(options, data, ask)


class Estimates(dict[str, ec.Estimate]):
    """Each model's estimate, read like one result."""

    def among(self, count: int) -> "Estimates":
        return self

    def rows(self) -> list[dict[str, Any]]:
        return [estimate.row(name) for name, estimate in self.items()]

    def findings(self) -> list[str]:
        return [
            f"Note on {name}: {note}" for name, estimate in self.items() for note in estimate.notes
        ]

    def to_dict(self) -> dict[str, Any]:
        return (
            next(iter(self.values())).to_dict()
            if len(self) == 1
            else {"estimates": plain(dict(self)), "notes": []}
        )
