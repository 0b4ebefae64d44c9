"""A file's words as numbers and as class labels."""

import re
from math import isfinite
from unicodedata import normalize

import numpy as np

from evalcore.backend import Array
from evalcore.cli.tables import Column

BOOLEANS = {"true": 1.0, "false": 0.0}
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?", re.ASCII)
THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


def number_of(word: str) -> float | None:
    word = normalize("NFKC", word).replace("−", "-")
    if NUMBER.fullmatch(word) and isfinite(number := float(word.replace(",", "."))):
        return number
    return BOOLEANS.get(word.lower())


def _refuse_empty(column: Column) -> None:
    if "" in column.words:
        raise column.fault([word == "" for word in column.words], "is empty")


def numbers(column: Column) -> Array:
    _refuse_empty(column)
    values = [number_of(word) for word in column.words]
    if None in values:
        raise column.fault([value is None for value in values], "is not a number")
    commas = ["," in word for word in column.words]
    if any(commas) and any("." in word for word in column.words):
        raise column.fault(commas, "has a comma where other rows have a point; use one of them")
    grouped = all(THOUSANDS.fullmatch(word) for word in column.words if "," in word)
    if any(commas) and grouped and column.separator != ";":
        raise column.fault(commas, "could be thousands or decimals; write it without the comma")
    return np.array(values)[column.codes]


def label_of(word: str) -> str:
    """One spelling for True, TRUE, 1 and 1.0. Anything else, NA included, is a label as it is."""
    if re.fullmatch(r"-?\d+", word, re.ASCII):
        return str(int(word))
    number = number_of(word)
    return word if number is None else str(int(number)) if number.is_integer() else str(number)


def labels(columns: list[Column], positive: str | None) -> tuple[list[Array], int | None]:
    """The columns as integers that mean the same in each, and the integer for `positive`."""
    spelled = [[label_of(word) for word in column.words] for column in columns]
    for column, words in zip(columns, spelled, strict=True):
        _refuse_empty(column)
        fractions = [number_of(word) is not None and "." in word for word in words]
        if any(fractions) and not set(words) <= set(spelled[0]):
            raise column.fault(fractions, "is a score, where this metric needs a class label")
        if not set(words) & set(spelled[0]):
            raise ValueError(
                f"{column.place} has labels such as {words[0]!r}, and none that the truth has "
                f"(such as {spelled[0][0]!r}); spell the classes alike"
            )
    _refuse_case_clashes(columns, spelled)
    _refuse_stray_words(columns, spelled)
    known = sorted({word for words in spelled for word in words})
    whole = all(re.fullmatch(r"-?\d{1,9}", word, re.ASCII) for word in known)
    code = {word: int(word) if whole else i + 2 for i, word in enumerate(known)}
    if positive is not None and label_of(positive) not in code:
        raise ValueError(f"--positive {positive!r} is not among the labels, such as {known[:5]}")
    arrays = [
        np.array([code[w] for w in words])[c.codes]
        for c, words in zip(columns, spelled, strict=True)
    ]
    return arrays, None if positive is None else code[label_of(positive)]


def _refuse_case_clashes(columns: list[Column], spelled: list[list[str]]) -> None:
    """A predicted "Cat" where the truth has only "cat" would quietly count as an error."""
    truth = set(spelled[0])
    folded = {word.casefold() for word in truth}
    for column, words in zip(columns, spelled, strict=True):
        clashes = [word not in truth and word.casefold() in folded for word in words]
        if any(clashes):
            raise column.fault(clashes, "differs from a true label only in letter case")


def _refuse_stray_words(columns: list[Column], spelled: list[list[str]]) -> None:
    """Among numbered classes, a word is a missing value or a note unless it recurs as a class."""
    truth, counts = spelled[0], np.bincount(columns[0].codes)
    numeric = np.array([number_of(word) is not None for word in truth])
    if counts[numeric].sum() <= counts[~numeric].sum():
        return
    recurring = {word for word, count in zip(truth, counts, strict=True) if count > 1}
    classes = recurring & {word for words in spelled[1:] or spelled for word in words}
    for column, words in zip(columns, spelled, strict=True):
        stray = [number_of(word) is None and word not in classes for word in words]
        if any(stray):
            raise column.fault(stray, "is not a number like the other labels")
