"""Read the files, ask the library, and print what it says."""

import csv
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import evalcore as ec
from evalcore.cli import harness
from evalcore.cli.data import Data, assemble, metric_named
from evalcore.cli.options import Options
from evalcore.cli.pairing import Rules
from evalcore.cli.sources import Role, Selection, opened, read_tables
from evalcore.inputs.options import tail_of
from evalcore.report.formats import Report, render
from evalcore.results.base import plain
from evalcore.results.text import percent


def load(options: Options) -> Data:
    given: dict[Role, str | None] = {
        "truth": options.truth, "prediction": options.prediction, "score": options.score,
        "id": options.id, "model": options.model_column, "group": options.group, "by": options.by,
    }  # fmt: skip
    models = [name.strip() for name in next(csv.reader([options.models or ""]), [])]
    selection = Selection(models, {role: name for role, name in given.items() if name is not None})
    with opened(options.files) as files:
        paths, notes = [path for path, _ in files], []
        if all(map(harness.is_log, paths)):
            sources, metric, note = harness.read_logs(paths, selection, options.filter)
            metric = metric_named(options.metric, sources[0]) if options.metric else metric
            notes = [note]
        else:
            sources = read_tables(files, selection)
            metric = metric_named(options.metric, sources[0])
    data = assemble(sources, metric, options.positive, Rules(options.repeats, options.missing))
    return replace(data, notes=notes + data.notes)


def _direction(options: Options, data: Data) -> bool:
    if data.metric.higher_is_better is None:
        how = (
            "Lower scores count as better."
            if options.lower_is_better
            else "Higher scores count as better; see --lower-is-better."
        )
        data.notes.append(how)
    elif options.lower_is_better and data.metric.higher_is_better:
        raise ValueError(
            f"--lower-is-better contradicts {data.metric.name}, for which higher is better"
        )
    return not options.lower_is_better and data.metric.higher_is_better is not False


def _report(options: Options, data: Data, ask: Callable[..., Any]) -> Any:
    """Ask about all rows, then about each slice at a level that allows for their number."""
    tail_of(options.level, "two-sided")
    settings = {
        "method": options.method,
        "resamples": options.resamples,
        "rng": options.seed,
        "backend": options.backend,
    }
    overall = ask(data, groups=data.groups, level=options.level, **settings)
    count = len(data.slices)
    slices = {}
    for name, rows in data.slices.items():
        part, level = data.only(rows), 1 - (1 - options.level) / count
        try:
            slices[name] = ask(part, groups=part.groups, level=level, **settings).among(count)
        except ValueError as error:
            raise ValueError(f"in the slice {name!r} of --by: {error}") from error
    rows, findings, fields = overall.rows(), overall.findings(), overall.to_dict()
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
    title = f"{data.metric.name}, with {percent(options.level)} intervals"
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
        return Estimates(
            {
                name: ec.estimate(data.metric, *data.shared, x, **settings)
                for name, x in data.models.items()
            }
        )

    _report(options, load(options), ask)


def compare(options: Options, margin: float | None) -> ec.Comparison:
    data = load(options)
    if len(data.models) != 2:
        raise ValueError(
            f"compare needs two models, got {len(data.models)}; name them with --models A,B"
        )
    (a, b), direction = data.models, _direction(options, data)

    def ask(data: Data, **settings: Any) -> ec.Comparison:
        arrays = *data.shared, *data.models.values()
        return ec.compare(
            data.metric,
            *arrays,
            higher_is_better=direction,
            margin=margin,
            names=(a, b),
            **settings,
        )

    result: ec.Comparison = _report(options, data, ask)
    return result


def leaderboard(options: Options) -> None:
    data = load(options)
    direction = _direction(options, data)

    def ask(data: Data, **settings: Any) -> ec.Leaderboard:
        return ec.leaderboard(
            data.metric, *data.shared, data.models, higher_is_better=direction, **settings
        )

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
