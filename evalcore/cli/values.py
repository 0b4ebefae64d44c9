"""A file's cells as numbers, class labels and ids."""

import re
from collections.abc import Sequence
from math import isfinite
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from evalcore.backend import Array

BOOLEANS = {"true": 1.0, "false": 0.0}
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?", re.ASCII)
WHOLE = re.compile(r"-?\d+", re.ASCII)
THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


class Column(NamedTuple):
    """Row i holds `words[cells[i]]`, or if there are no `words` the finite number `cells[i]`."""

    place: str
    cells: Array
    words: list[str] | None = None
    separator: str = ""

    def word(self, row: int) -> str:
        return (
            label_of(repr(float(self.cells[row])))
            if self.words is None
            else self.words[self.cells[row]]
        )

    def fault(self, bad_words: Sequence[bool], problem: str) -> ValueError:
        rows = np.flatnonzero(np.asarray(bad_words)[self.cells])
        found = f"has {word!r}, which " if (word := self.word(rows[0])) else ""
        count = f"{len(rows):,} of {len(self.cells):,} rows"
        return ValueError(f"{self.place}: data row {rows[0] + 1} {found}{problem} ({count})")

    def spelled(self) -> tuple["Column", list[str]]:
        """Itself in words, and one spelling of each word."""
        if self.words is not None:
            if "" in self.words:
                raise self.fault(
                    [not word for word in self.words], "is empty; fill it in or remove the row"
                )
            return self, [label_of(word) for word in self.words]
        distinct, codes = np.unique(self.cells, return_inverse=True)
        words = [label_of(repr(number)) for number in distinct.tolist()]
        return self._replace(cells=codes, words=words), words


def of_words(place: str, items: Sequence[object]) -> Column:
    known: dict[str, int] = {}
    codes = [known.setdefault("" if item is None else str(item), len(known)) for item in items]
    return Column(place, np.array(codes, int), list(known))


def number_of(word: str) -> float | None:
    word = normalize("NFKC", word).replace("−", "-")
    if NUMBER.fullmatch(word) and isfinite(number := float(word.replace(",", "."))):
        return number
    return BOOLEANS.get(word.lower())


def label_of(word: str) -> str:
    """One spelling for True, TRUE, 1 and 1.0. Anything else, NA included, is a label as it is."""
    if WHOLE.fullmatch(word):
        return str(int(word))
    number = number_of(word)
    return word if number is None else str(int(number)) if number.is_integer() else str(number)


def numbers(column: Column) -> Array:
    if column.words is None:
        return column.cells
    if "" in column.words:
        column.spelled()
    values = [number_of(word) for word in column.words]
    if None in values:
        raise column.fault([value is None for value in values], "is not a number")
    commas = ["," in word for word in column.words]
    if any(commas) and any("." in word for word in column.words):
        raise column.fault(commas, "has a comma where other rows have a point; use one of them")
    grouped = all(THOUSANDS.fullmatch(word) for word in column.words if "," in word)
    if any(commas) and grouped and column.separator != ";":
        raise column.fault(commas, "could be thousands or decimals; write it without the comma")
    return np.array(values)[column.cells]


def _whole_numbers(columns: list[Column]) -> list[Array] | None:
    if any(column.words is not None for column in columns):
        return None
    if all(column.cells.dtype.kind == "i" for column in columns):
        return [column.cells for column in columns]
    arrays = [column.cells.astype(np.int64) for column in columns]
    return arrays if all(map(np.array_equal, arrays, (c.cells for c in columns))) else None


def ids(columns: list[Column]) -> list[Array]:
    """The columns as integers that mean the same in each. Unlike labels, 1.10 is not 1.1."""
    arrays = _whole_numbers(columns)
    if arrays is not None:
        return arrays
    known: dict[str, int] = {}
    worded = [column.spelled()[0] for column in columns]
    return [
        np.array([known.setdefault(w, len(known)) for w in c.words or ()])[c.cells] for c in worded
    ]


def labels(
    truths: list[Column], predictions: list[Column], positive: str | None
) -> tuple[list[Array], int | None]:
    """Both kinds of column as integers that mean the same in each, and the one for `positive`."""
    arrays = _whole_numbers(truths + predictions)
    if arrays is not None:
        wanted = None if positive is None else number_of(positive)
        if positive is None or any(np.any(x == wanted) for x in arrays):
            return arrays, None if wanted is None else int(wanted)
    columns, spelled = zip(*(column.spelled() for column in truths + predictions), strict=True)
    truth = {word for words in spelled[: len(truths)] for word in words}
    predicted = {word for words in spelled[len(truths) :] for word in words}
    classes = _classes_among_numbers(columns[0], spelled[0], predicted)
    for column, words in zip(columns, spelled, strict=True):
        _check_labels(column, words, truth, classes)
    known = sorted(truth | predicted)
    whole = all(WHOLE.fullmatch(word) and len(word) < 10 for word in known)
    code = {word: int(word) if whole else i + 2 for i, word in enumerate(known)}
    if positive is not None and label_of(positive) not in code:
        raise ValueError(f"--positive {positive!r} is not among the labels, such as {known[:5]}")
    arrays = [
        np.array([code[w] for w in words], np.int32)[c.cells]
        for c, words in zip(columns, spelled, strict=True)
    ]
    return arrays, None if positive is None else code[label_of(positive)]


def _classes_among_numbers(truth: Column, words: list[str], predicted: set[str]) -> set[str] | None:
    """If most true labels are numbers, the words that recur enough to be classes too."""
    numeric = np.array([number_of(word) is not None for word in words])
    counts = np.bincount(truth.cells) if numeric.any() else np.ones(len(words))
    if counts[numeric].sum() <= counts[~numeric].sum():
        return None
    recurring = {word for word, count in zip(words, counts, strict=True) if count > 1}
    return recurring & predicted if predicted else recurring


def _check_labels(
    column: Column, words: list[str], truth: set[str], classes: set[str] | None
) -> None:
    """Refuse what would quietly count as an error or as a class of its own."""
    fractions = [
        "." in word and word not in truth and number_of(word) is not None for word in words
    ]
    if any(fractions):
        raise column.fault(fractions, "is a score, where this metric needs a class label")
    if not truth & set(words):
        raise ValueError(
            f"{column.place} has labels such as {words[0]!r}, and none that the truth has "
            f"(such as {min(truth)!r}); spell the classes alike"
        )
    folded = {word.casefold() for word in truth}
    clashes = [word not in truth and word.casefold() in folded for word in words]
    if any(clashes):
        raise column.fault(clashes, "differs from a true label only in letter case")
    stray = [
        classes is not None and word not in classes and number_of(word) is None for word in words
    ]
    if any(stray):
        raise column.fault(stray, "is not a number like the other labels")
