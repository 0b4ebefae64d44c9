"""Refuse labels that would silently count as errors, or as classes of their own.

The rules are this project's own. Throughout, `labels[i]` has the label of each word of
`columns[i]`.
"""

import re
from collections.abc import Mapping, Sequence
from unicodedata import normalize

import numpy as np

from evalcore.readers.columns import Column
from evalcore.readers.messages import quoted
from evalcore.readers.parsing import BOOLEANS, number_of

PLAINLY_WHOLE = re.compile(r"[-+−]?(0|[1-9]\d*)(\.0*|,00?|(\.\d+)?[eE][-+]\d+|\.\d+[eE]\d+)?")
"""How programs print a whole number. A code such as 007 or 1e3 is not among these."""
COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")
AS_TYPED = "pass --labels text to take every label as typed"


def _is_plain(word: str, label: str) -> bool:
    """Whether a word is a usual way to print its label, which is a whole number."""
    is_whole = label.removeprefix("-").isdigit()
    return is_whole and (word.lower() in BOOLEANS or bool(PLAINLY_WHOLE.fullmatch(word)))


def _folded(label: str) -> str:
    """Remove letter case, character width, a terminal's colour codes and a final full stop."""
    return COLOUR_CODE.sub("", normalize("NFKC", label)).casefold().rstrip(".") or label


def check_number_spellings(columns: Sequence[Column], by_word: Mapping[str, str]) -> None:
    """Refuse two spellings of a number, such as 3.1 and 3.10, that may be two labels."""
    first: dict[str, str] = {}
    for column in columns:
        words = column.words or []
        for word in words:
            label = by_word[word]
            other = first.setdefault(label, word)
            if other != word and not (_is_plain(word, label) and _is_plain(other, label)):
                raise column.error(
                    [x == word for x in words],
                    f"is the same number as the label {quoted(other)}; pass --labels numbers "
                    "if they are one class, or --labels text if they are two",
                )


def check_declared(
    columns: Sequence[Column], labels: Sequence[Sequence[str]], allowed: set[str]
) -> None:
    """Refuse a label that the user did not declare."""
    for column, own in zip(columns, labels, strict=True):
        if not allowed.issuperset(own):
            outside = [label not in allowed for label in own]
            raise column.error(outside, "is not one of --classes, nor the --ignore-index")


def _classes_among_numbers(
    truth: Column, labels: Sequence[str], predicted: set[str]
) -> set[str] | None:
    """Find the words that recur enough to be classes. None unless most true labels are numbers."""
    numeric = np.array([number_of(label) is not None for label in labels])
    if numeric.all():
        return set()
    if not numeric.any():
        return None
    counts = np.bincount(truth.cells.ravel(), minlength=len(labels))
    if counts[numeric].sum() <= counts[~numeric].sum():
        return None
    recurring = {label for label, count in zip(labels, counts, strict=True) if count > 1}
    return recurring & predicted if predicted else recurring


def _check_near_misses(
    columns: Sequence[Column], labels: Sequence[Sequence[str]], certain: set[str]
) -> None:
    """Refuse labels such as a and A, unless both are `certain` to be classes."""
    first: dict[str, str] = {}
    for column, own in zip(columns, labels, strict=True):
        for label in own:
            other = first.setdefault(_folded(label), label)
            if other != label and not {label, other} <= certain:
                how = "letter case" if label.casefold() == other.casefold() else "how it is written"
                raise column.error(
                    [x == label for x in own],
                    f"differs from the label {quoted(other)} only in {how}; "
                    f"spell one class one way, or {AS_TYPED}",
                )


def check_undeclared(
    columns: Sequence[Column], labels: Sequence[Sequence[str]], truths: int, ignored: str
) -> None:
    """Refuse scores, stray words and near misses. The first `truths` columns are true labels."""
    true = {label for own in labels[:truths] for label in own}
    predicted = {label for own in labels[truths:] for label in own}
    word_classes = _classes_among_numbers(columns[0], labels[0], predicted)
    for column, own in zip(columns, labels, strict=True):
        fractions = ["." in x and x not in true and number_of(x) is not None for x in own]
        if any(fractions):
            problem = "is a score, where this metric needs a class label"
            raise column.error(fractions, f"{problem}; give a --threshold, or {AS_TYPED}")
        if true.isdisjoint(own):
            raise ValueError(
                f"{column.place} has labels such as {quoted(own[0])}, and none that the truth "
                f"has (such as {quoted(min(true))}); spell the classes alike, or {AS_TYPED}"
            )
        if word_classes is not None:
            stray = [x not in word_classes and x != ignored and number_of(x) is None for x in own]
            if any(stray):
                problem = f"is not a number like the other labels; mend it, or {AS_TYPED}"
                raise column.error(stray, problem)
    _check_near_misses(columns, labels, true & predicted if predicted else true)


def check_stray_names(column: Column) -> None:
    """Refuse one row's North among many rows' north, in a column of groups or slices."""
    if column.words is None:
        return
    counts = np.bincount(column.cells, minlength=len(column.words))
    single = [word for word, count in zip(column.words, counts, strict=True) if count == 1]
    if not single:
        return
    recurring = {_folded(x): x for x, count in zip(column.words, counts, strict=True) if count > 1}
    for word in single:
        if other := recurring.get(_folded(word)):
            raise column.error(
                [x == word for x in column.words],
                f"may stand for {quoted(other)}; spell them alike, or {AS_TYPED}",
            )
