"""Class labels as integers. Two spellings are one label only where they can be nothing else."""

import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Literal, NamedTuple
from unicodedata import normalize

import numpy as np

from evalcore.backend import Array
from evalcore.cli.messages import listed, quoted
from evalcore.cli.values import BOOLEANS, Column, number_of

SMALL_INTEGER = re.compile(r"0|-?[1-9]\d{0,8}", re.ASCII)
PLAINLY_WHOLE = re.compile(r"[-+−]?(0|[1-9]\d*)(\.0*|,00?|(\.\d+)?[eE][-+]\d+|\.\d+[eE]\d+)?")
"""How programs print a whole number. A code such as 007 or 1e3 is not among these."""
AS_TYPED = "pass --labels text to take every label as typed"


class LabelRules(NamedTuple):
    """What the user said about the labels."""

    positive: str | None = None
    classes: tuple[str, ...] = ()
    ignored: str | None = None
    reading: Literal["text", "numbers"] | None = None

    def label(self, word: str) -> str:
        return word if self.reading == "text" else label_of(word)


class Coded(NamedTuple):
    arrays: list[Array]
    codes: dict[str, int]
    """Of every label, unless all are plain integers and the user has named none."""


def label_of(word: str) -> str:
    """One spelling for each number, True being 1. Anything else, NA included, stays as it is."""
    if SMALL_INTEGER.fullmatch(word) or (number := number_of(word)) is None:
        return word
    if not number.is_integer():
        return str(number)
    if word.lower() in BOOLEANS or number == 0:
        return str(int(number))
    exact = Decimal(normalize("NFKC", word).replace("−", "-").replace(",", "."))
    return str(int(exact)) if exact == int(exact) else str(exact)


def _is_plain(word: str, label: str) -> bool:
    whole = label.removeprefix("-").isdigit()
    return whole and (word.lower() in BOOLEANS or bool(PLAINLY_WHOLE.fullmatch(word)))


def _folded(label: str) -> str:
    """Without case, width, colour codes or a full stop."""
    return re.sub(r"\x1b\[[\d;]*m", "", normalize("NFKC", label)).casefold().rstrip(".") or label


def _ask_about_spellings(columns: list[Column], labels: dict[str, str]) -> None:
    first: dict[str, str] = {}
    for column in columns:
        words = column.words or []
        for word in words:
            label = labels[word]
            other = first.setdefault(label, word)
            if other != word and not (_is_plain(word, label) and _is_plain(other, label)):
                raise column.fault(
                    [x == word for x in words],
                    f"is the same number as the label {quoted(other)}; pass --labels numbers "
                    "if they are one class, or --labels text if they are two",
                )


def _classes_among_numbers(truth: Column, words: list[str], predicted: set[str]) -> set[str] | None:
    """If most true labels are numbers, the words that recur enough to be classes too."""
    numeric = np.array([number_of(word) is not None for word in words])
    if numeric.all():
        return set()
    if not numeric.any():
        return None
    counts = np.bincount(truth.cells.ravel(), minlength=len(words))
    if counts[numeric].sum() <= counts[~numeric].sum():
        return None
    recurring = {word for word, count in zip(words, counts, strict=True) if count > 1}
    return recurring & predicted if predicted else recurring


def _ask_about_near_misses(columns: list[Column], spelled: list[list[str]], sure: set[str]) -> None:
    """Labels such as a and A are two classes only if both are `sure`."""
    first: dict[str, str] = {}
    for column, words in zip(columns, spelled, strict=True):
        for word in words:
            other = first.setdefault(_folded(word), word)
            if other != word and not {word, other} <= sure:
                how = "letter case" if word.casefold() == other.casefold() else "how it is written"
                raise column.fault(
                    [x == word for x in words],
                    f"differs from the label {quoted(other)} only in {how}; "
                    f"spell one class one way, or {AS_TYPED}",
                )


def ask_about_stray_names(column: Column) -> None:
    """One row's North among many a north is more likely a slip than a group or slice of its own."""
    if column.words is None:
        return
    counts = np.bincount(column.cells, minlength=len(column.words))
    single = [word for word, count in zip(column.words, counts, strict=True) if count == 1]
    if single:
        recurring = {_folded(x): x for x, n in zip(column.words, counts, strict=True) if n > 1}
        for word in single:
            if other := recurring.get(_folded(word)):
                raise column.fault(
                    [x == word for x in column.words],
                    f"may stand for {quoted(other)}; spell them alike, or {AS_TYPED}",
                )


def _check(columns: list[Column], spelled: list[list[str]], truths: int, ignored: str) -> None:
    """Refuse what would quietly count as an error or as a class of its own."""
    truth = {word for words in spelled[:truths] for word in words}
    predicted = {word for words in spelled[truths:] for word in words}
    classes = _classes_among_numbers(columns[0], spelled[0], predicted)
    for column, words in zip(columns, spelled, strict=True):
        fractions = ["." in x and x not in truth and number_of(x) is not None for x in words]
        if any(fractions):
            problem = "is a score, where this metric needs a class label"
            raise column.fault(fractions, f"{problem}; give a --threshold, or {AS_TYPED}")
        if truth.isdisjoint(words):
            raise ValueError(
                f"{column.place} has labels such as {quoted(words[0])}, and none that the truth "
                f"has (such as {quoted(min(truth))}); spell the classes alike, or {AS_TYPED}"
            )
        if classes is not None:
            stray = [x not in classes and x != ignored and number_of(x) is None for x in words]
            if any(stray):
                problem = f"is not a number like the other labels; mend it, or {AS_TYPED}"
                raise column.fault(stray, problem)
    _ask_about_near_misses(columns, spelled, truth & predicted if predicted else truth)


def _codes(labels: Iterable[str]) -> dict[str, int]:
    """Integers stay themselves, so that the library can question -100 or labels that are off by
    one. Other labels go above them, from 2 at least, so as not to pass for 0 and 1.
    """
    ordered = sorted(labels)
    codes = {label: int(label) for label in ordered if SMALL_INTEGER.fullmatch(label)}
    start = max([0, *codes.values()]) + 2
    others = (label for label in ordered if label not in codes)
    return codes | {label: start + i for i, label in enumerate(others)}


def encode(
    truths: list[Column], predictions: list[Column], rules: LabelRules, checked: bool
) -> Coded:
    """The truths' and then the predictions' labels, as integers that mean the same in each.

    Unless they are `checked`, they may be any text at all, as for an exact match.
    """
    columns = truths + predictions
    if rules == LabelRules() and all(column.holds_integers for column in columns):
        return Coded([column.cells for column in columns], {})
    columns = [column.spelled()[0] for column in columns]
    labels = {word: rules.label(word) for column in columns for word in column.words or ()}
    spelled = [[labels[word] for word in column.words or ()] for column in columns]
    ignored = rules.label(rules.ignored or "")
    known = {*labels.values(), *map(rules.label, rules.classes)}
    if rules.reading is None:
        _ask_about_spellings(columns, labels)
    if rules.classes:
        allowed = {ignored, *map(rules.label, rules.classes)}
        for column, words in zip(columns, spelled, strict=True):
            if not allowed.issuperset(words):
                outside = [word not in allowed for word in words]
                raise column.fault(outside, "is not one of --classes, nor the --ignore-index")
    elif checked and rules.reading != "text":
        _check(columns, spelled, len(truths), ignored)
    if rules.positive is not None and rules.label(rules.positive) not in known:
        raise ValueError(
            f"--positive {quoted(rules.positive)} is not among the labels {listed(sorted(known))}"
        )
    codes = _codes(known | {ignored} - {""})
    smallest = np.min_scalar_type(-1 - max(map(abs, codes.values())))
    arrays = [
        np.array([codes[word] for word in words], smallest)[column.cells]
        for column, words in zip(columns, spelled, strict=True)
    ]
    return Coded(arrays, codes)
