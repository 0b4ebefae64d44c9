"""From the files and the column options to each model's columns."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from evalcore.backend import Array
from evalcore.cli import row_order, totals, wide
from evalcore.cli.arrays import array_column
from evalcore.cli.files import File
from evalcore.cli.messages import listed, quoted
from evalcore.cli.tables import Table, connect
from evalcore.cli.values import Column, tidy

Role: TypeAlias = Literal[
    "truth", "prediction", "score", "id", "group", "by", "model", "question", "task"
]

MOST_MODELS = 1000


@dataclass(frozen=True)
class Selection:
    """Which columns the user named."""

    models: list[str] = field(default_factory=list)
    roles: dict[Role, str] = field(default_factory=dict)
    numeric: frozenset[Role] = frozenset()
    """The roles that the metric reads as numbers."""
    row_order: bool = False
    """Whether files pair by row order, whatever their other columns say."""

    @property
    def own_role(self) -> Role:
        """That of a column or an array that stands for a whole model."""
        return "prediction" if "truth" in self.roles else "score"


class Source(NamedTuple):
    """One model's columns: the `rows` of them, or all."""

    name: str
    columns: dict[Role, Column]
    rows: Array | None = None
    doubt: str | None = None
    """Why its rows may not pair with the other models' in their order."""


def model_names(paths: list[Path]) -> list[str]:
    """The files' stems, or if those repeat their folders, or else their whole paths."""
    for names in (
        [p.stem for p in paths],
        [p.resolve().parent.name for p in paths],
        list(map(str, paths)),
    ):
        if len(set(names)) == len(names):
            return names
    raise ValueError("the same file is given twice")


def read_tables(files: list[File], selection: Selection) -> list[Source]:
    roles = selection.roles
    names = model_names([file.path for file in files])
    if any(file.is_array for file in files):
        return _of_arrays(files, names, selection)
    own = roles.keys() & {"prediction", "score"}
    if "prediction" in roles and "truth" not in roles:
        raise ValueError("--prediction needs --truth; for per-example scores use --score")
    if not own and (len(files) > 1 or "model" in roles):
        raise ValueError("say which column to judge, with --score COL or --prediction COL")
    database = connect(files[0].scratch / "spill")
    if not own:
        return _of_wide(Table(files[0], [*roles.values(), *selection.models], database), selection)
    tables = {
        name: Table(file, [*roles.values()], database)
        for name, file in zip(names, files, strict=True)
    }
    sources = []
    for name, table in tables.items():
        columns, _ = _read(table, selection, [])
        sources += _of_long(columns) if "model" in roles else [Source(name, columns)]
    sources = chosen(sources, selection.models)
    if len(sources) > 1 and "id" not in roles and not selection.row_order:
        paired = [tables[source.name] for source in sources]
        judged = [[*map(table.position, roles.values())] for table in paired]
        sources[0] = sources[0]._replace(doubt=row_order.doubt(paired, judged))
    return sources


def _read(
    table: Table, selection: Selection, models: list[int]
) -> tuple[dict[Role, Column], list[Column]]:
    """The column of each role, and those at the positions `models`."""
    roles = [*selection.roles, *[selection.own_role] * len(models)]
    wanted = [*map(table.position, selection.roles.values()), *models]
    as_typed = {i for i, role in zip(wanted, roles, strict=True) if role not in selection.numeric}
    columns = table.read(wanted, set(wanted) - as_typed)
    by_role = dict(zip(selection.roles, columns, strict=False))
    if "id" in by_role and table.file.dialect.footer is None:
        totals.ask_about_ids(by_role["id"])
    return by_role, columns[len(selection.roles) :]


def chosen(sources: list[Source], models: list[str]) -> list[Source]:
    by_name = {tidy(source.name): source for source in sources}
    if len(by_name) < len(sources):
        raise ValueError("a model appears in more than one file; join those files first")
    for name in models:
        if name not in by_name:
            raise ValueError(f"there is no model {quoted(name)}; there are {listed(by_name)}")
    return [by_name[name] for name in models] or sources


def _limit_models(count: int) -> None:
    if count > MOST_MODELS:
        raise ValueError(f"{count:,} models are over the limit of {MOST_MODELS:,}")


def _of_wide(table: Table, selection: Selection) -> list[Source]:
    taken = [table.position(name) for name in selection.roles.values()]
    _limit_models(len(selection.models) or sum(map(bool, table.header)) - len(set(taken)))
    models = [*map(table.position, selection.models)] or wide.model_positions(table, taken)
    if not models:
        raise ValueError(f"{table.file.label} has no column left for a model")
    if len(set(models)) < len(models):
        raise ValueError("--models names the same model twice")
    shared, own = _read(table, selection, models)
    if not selection.models:
        wide.refuse_ids(own, shared.get("truth"))
    return [
        Source(name, shared | {selection.own_role: column})
        for name, column in zip(selection.models or map(table.name, models), own, strict=True)
    ]


def _of_long(columns: dict[Role, Column]) -> list[Source]:
    if "id" not in columns:
        raise ValueError("--model-column needs --id COL, to pair the models' rows")
    model, names = columns["model"].spelled()
    _limit_models(len(names))
    order = np.argsort(model.cells, kind="stable")
    parts = np.split(order, np.flatnonzero(np.diff(model.cells[order])) + 1)
    return [
        Source(model.word(rows[0]), columns, rows)
        for rows in sorted(parts, key=lambda rows: rows[0])
    ]


def _of_arrays(files: list[File], names: list[str], selection: Selection) -> list[Source]:
    """Where the inputs are .npy files, so are the truth, ids, groups and slices."""
    if selection.roles.keys() & {"prediction", "score", "model"}:
        raise ValueError(
            "each .npy file is one model; leave out --prediction, --score and --model-column"
        )
    shared = {
        role: array_column(files[0].beside(Path(name)), vector=role != "truth")
        for role, name in selection.roles.items()
    }
    sources = [
        Source(name, shared | {selection.own_role: array_column(file)})
        for name, file in zip(names, files, strict=True)
    ]
    for source in sources:
        if len({len(column.cells) for column in source.columns.values()}) > 1:
            sizes = ", ".join(f"{c.place} {len(c.cells):,}" for c in source.columns.values())
            raise ValueError(f"the files differ in their numbers of rows: {sizes}")
    return chosen(sources, selection.models)
