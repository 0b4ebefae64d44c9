"""Which columns of a wide file are models, when the user has not named them."""

import re
from collections.abc import Iterable

import numpy as np

from evalcore.backend import Array
from evalcore.cli.header import loosely
from evalcore.cli.messages import quoted
from evalcore.cli.tables import Table
from evalcore.cli.values import Column, number_of

UNNAMED = re.compile(r"|Unnamed: \d+(\.\d+)?|__index_level_\d+__|\.\.\.\d+")
"""What pandas and R call an index that has no name."""
ID_NAME = re.compile(
    r"(.*[ .-])?(ids?|idx|uid|uuid|guid)|id .*|q?id|index|level 0|key|#|no\.?|nr"
    r"|(row|line|item|sample|example|question|doc)( ?(id|no|nr|num|number|index))?"
)
DESIGN_NAME = re.compile(r"seed|fold|split|epoch|step|run|trial|repeat|group|weight|year|timestamp")
TRUTH_NAME = re.compile(r"(ground )?truth|(true |gold )?(label|target)s?|gold|y true|actual")
FEWEST_ROWS = 4
FEWEST_RISING = 8


def is_id_name(name: str) -> bool:
    spaced = re.sub(r"(?<=[a-z])(?=I[Dd]$)", " ", name)
    return bool(UNNAMED.fullmatch(name) or ID_NAME.fullmatch(loosely(spaced)))


def _not_a_model(place: str, reason: str) -> ValueError:
    return ValueError(
        f"{place} {reason}. If it is the id, pass it as --id; "
        "otherwise name the models, with or without it, by --models A,B"
    )


def model_positions(table: Table, taken: list[int]) -> list[int]:
    """Every named column that has no other role."""
    free = [i for i, x in enumerate(table.header) if i not in taken and not UNNAMED.fullmatch(x)]
    for i in free:
        name = table.header[i]
        place = f"{table.file.label}, column {quoted(name)}"
        if is_id_name(name):
            raise _not_a_model(place, "looks like an id")
        if DESIGN_NAME.fullmatch(loosely(name)):
            raise _not_a_model(place, "does not look like a model")
        if table.header.count(name) > 1:
            table.position(name)  # refuses it
    return free


def refuse_truths(names: Iterable[str]) -> None:
    """Without `--truth`, true labels would be ranked as one more model's scores."""
    for name in names:
        if TRUTH_NAME.fullmatch(loosely(name)):
            raise ValueError(
                f"{quoted(name)} could be a model's scores or the truth. Pass it as --truth, "
                "or name the models with --models A,B"
            )


def _numbers(column: Column) -> Array | None:
    """With NaN for a stray word, or None for a column of text."""
    if column.words is None:
        return column.cells
    if all(number_of(word) is None for word in column.words[:10]):
        return None
    return np.array([number_of(word) for word in column.words], float)[column.cells]


def _are_whole(values: Array) -> bool:
    return np.array_equal(values, np.floor(values))


def _could_be_ids(values: Array) -> bool:
    """Whether they are whole numbers that all differ."""
    parts = (values[:100], values)
    return all(len(np.unique(x)) == len(x) and _are_whole(x) for x in parts)


def _numbers_are_ids(values: Array, others: list[Array]) -> bool:
    """Whether they count up by one, or rise row by row or stand apart where no others do."""
    if not _could_be_ids(values):
        return False
    if int(values.max()) - int(values.min()) == len(values) - 1:
        return True
    if not others or all(map(_could_be_ids, others)):
        return False
    rising = len(values) >= FEWEST_RISING and np.all(values[1:] > values[:-1])
    return bool(rising or np.median(values) > max(x.max() for x in others))


def _are_counts_among_proportions(values: Array, others: list[Array]) -> bool:
    if not others or not _are_whole(values[:100]) or np.median(values[:1000]) <= 1:
        return False
    return all(x.min() >= 0 and x.max() <= 1 for x in others)


def _shares_labels(column: Column, truth: Column | None) -> bool:
    if truth is None or truth.words is None or column.words is None:
        return False
    return not set(column.words).isdisjoint(truth.words)


def refuse_ids(models: list[Column], truth: Column | None) -> None:
    """Ask about a column whose values are like an id's, whatever its name."""
    if len(models[0].cells) < FEWEST_ROWS:
        return
    columns = [*models, truth] if truth else models
    numbers = list(map(_numbers, columns))
    for i, column in enumerate(models):
        values = numbers[i]
        others = [x for k, x in enumerate(numbers) if k != i and x is not None]
        if values is None:
            if len(column.words or ()) == len(column.cells) and not _shares_labels(column, truth):
                raise _not_a_model(column.place, "looks like an id")
        elif _numbers_are_ids(values, others):
            raise _not_a_model(column.place, "looks like an id")
        elif truth is None and _are_counts_among_proportions(values, others):
            raise _not_a_model(column.place, "holds counts, where the others lie from 0 to 1")
