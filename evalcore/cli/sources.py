"""From the files and the column options to each model's columns."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from evalcore.backend import Array
from evalcore.cli.tables import Table
from evalcore.cli.values import Column, number_of, of_words
from evalcore.inputs.convert import to_numpy

Role: TypeAlias = Literal["truth", "prediction", "score", "id", "group", "by", "model", "question"]

MOST_BYTES = 4 * 2**30
MOST_MODELS = 1000


@dataclass(frozen=True)
class Selection:
    """Which columns the user named."""

    models: list[str] = field(default_factory=list)
    roles: dict[Role, str] = field(default_factory=dict)


class Source(NamedTuple):
    """One model's columns: the `rows` of them, or all."""

    name: str
    columns: dict[Role, Column]
    rows: Array | None = None


def check_size(path: Path, label: str) -> None:
    if not path.is_file():
        raise ValueError(f"{label} is not a file")
    if path.stat().st_size > MOST_BYTES:
        raise ValueError(f"{label} is over the limit of {MOST_BYTES // 2**30} GiB; see ec.stream")


@contextmanager
def opened(files: list[str]) -> Iterator[list[tuple[Path, str]]]:
    """Each file's path and its name for messages, with "-" saved from standard input."""
    with TemporaryDirectory() as folder:
        saved = Path(folder, "input")
        if "-" in files:
            with saved.open("wb") as copy:
                while copy.tell() <= MOST_BYTES and (chunk := sys.stdin.buffer.read(2**20)):
                    copy.write(chunk)
        yield [(saved, "standard input") if file == "-" else (Path(file), file) for file in files]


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


def read_tables(files: list[tuple[Path, str]], selection: Selection) -> list[Source]:
    for path, label in files:
        check_size(path, label)
    roles, names = selection.roles, model_names([path for path, _ in files])
    if all(path.suffix == ".npy" for path, _ in files):
        return _of_arrays(files, names, selection)
    own = roles.keys() & {"prediction", "score"}
    if "prediction" in roles and "truth" not in roles:
        raise ValueError("--prediction needs --truth; for per-example scores use --score")
    if not own and (len(files) > 1 or "model" in roles):
        raise ValueError("say which column to judge, with --score COL or --prediction COL")
    if not own:
        return _of_wide(Table(*files[0], [*roles.values(), *selection.models]), selection)
    sources = []
    for name, file in zip(names, files, strict=True):
        columns = dict(
            zip(roles, Table(*file, list(roles.values())).read(list(roles.values())), strict=True)
        )
        sources += _of_long(columns) if "model" in roles else [Source(name, columns)]
    return chosen(sources, selection.models)


def chosen(sources: list[Source], models: list[str]) -> list[Source]:
    by_name = {source.name: source for source in sources}
    if len(by_name) < len(sources):
        raise ValueError("a model appears in more than one file; join those files first")
    for name in models:
        if name not in by_name:
            raise ValueError(
                f"there is no model {name!r}; there are {', '.join(map(repr, [*by_name][:12]))}"
            )
    return [by_name[name] for name in models] or sources


def _limit_models(count: int) -> None:
    if count > MOST_MODELS:
        raise ValueError(f"{count:,} models are over the limit of {MOST_MODELS:,}")


def _of_wide(table: Table, selection: Selection) -> list[Source]:
    taken = {table.position(name) for name in selection.roles.values()}
    models = selection.models or [
        name for i, name in enumerate(table.header) if i not in taken and name
    ]
    _limit_models(len(models))
    if not models:
        raise ValueError(f"{table.label} has no column left for a model")
    columns = table.read([*selection.roles.values(), *models])
    shared = dict(zip(selection.roles, columns, strict=False))
    own = columns[len(selection.roles) :]
    for column in () if selection.models else own:
        if _looks_like_an_id(column):
            raise ValueError(
                f"{column.place} looks like an id; name it with --id, or the models with --models"
            )
    role: Role = "prediction" if "truth" in shared else "score"
    return [Source(name, shared | {role: column}) for name, column in zip(models, own, strict=True)]


def _looks_like_an_id(column: Column) -> bool:
    """Rows that count up by one, or that each have a word of their own."""
    if len(column.cells) < 4:
        return False
    if column.words is not None and number_of(column.words[0]) is None:
        return len(column.words) == len(column.cells)
    counts = (
        column.cells
        if column.words is None
        else np.array([number_of(w) for w in column.words], float)[column.cells]
    )
    return bool(np.all(np.diff(np.sort(counts)) == 1))


def _of_long(columns: dict[Role, Column]) -> list[Source]:
    if "id" not in columns:
        raise ValueError("--model-column needs --id COL, to pair the models' rows")
    model = columns["model"].spelled()[0]
    _limit_models(len(model.words or ()))
    order = np.argsort(model.cells, kind="stable")
    parts = np.split(order, np.flatnonzero(np.diff(model.cells[order])) + 1)
    return [
        Source(model.word(rows[0]), columns, rows)
        for rows in sorted(parts, key=lambda rows: rows[0])
    ]


def _array_column(file: tuple[Path, str]) -> Column:
    check_size(*file)
    try:
        array = to_numpy(np.load(file[0]), file[1])
    except (EOFError, ValueError) as error:
        raise ValueError(f"{file[1]} is not a .npy file of numbers or text") from error
    array = array[:, 0] if array.shape[1:] == (1,) else array
    if array.ndim not in (1, 2) or not array.size:
        raise ValueError(
            f"{file[1]} must be a vector, or have a column for each class; got {array.shape}"
        )
    plain = array.dtype.kind != "U" and np.isfinite(array).all()
    return (
        Column(file[1], array.astype(float))
        if plain or array.ndim == 2
        else of_words(file[1], array.tolist())
    )


def _of_arrays(
    files: list[tuple[Path, str]], names: list[str], selection: Selection
) -> list[Source]:
    """Where the inputs are .npy files, so are the truth, ids, groups and slices."""
    shared = {role: _array_column((Path(name), name)) for role, name in selection.roles.items()}
    role: Role = "prediction" if "truth" in shared else "score"
    sources = [
        Source(name, shared | {role: _array_column(file)})
        for name, file in zip(names, files, strict=True)
    ]
    for source in sources:
        if len({len(column.cells) for column in source.columns.values()}) > 1:
            sizes = ", ".join(f"{c.place} {len(c.cells):,}" for c in source.columns.values())
            raise ValueError(f"the files differ in their numbers of rows: {sizes}")
    return chosen(sources, selection.models)
