"""Count the rows of a data set, and number their classes and groups."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Protocol, TypeAlias, TypeGuard, TypeVar

import numpy as np

from evalcore.backend import Structure
from evalcore.base.records import Record, static
from evalcore.base.types import Array, ArrayLike, HostArray, SupportsArray
from evalcore.shell.convert import MISSING_ID, to_ids, to_numpy

ArrayT = TypeVar("ArrayT", bound=Array)


class Shaped(Protocol):
    """A container with a shape that NumPy may be unable to convert, such as a sparse matrix."""

    @property
    def shape(self) -> tuple[int, ...]: ...


class ArrayTree(Record):
    """A pytree of arrays that each have a row for every example, such as a tuple of them.

    It is kept apart from its structure, since a tuple of arrays could pass for a tuple of rows.
    """

    arrays: tuple["Features", ...]
    structure: Structure = static()


class Node(Protocol):
    """An instance of a dataclass, which may be registered as a pytree."""

    __dataclass_fields__: ClassVar[dict[str, Any]]


Features: TypeAlias = (
    SupportsArray | Shaped | Sequence[object] | Mapping[str, "Features"] | ArrayTree | Node
)
"""What a user may pass as `x`: an array, list, frame or sparse matrix, or a pytree of those."""


def is_dict_of_arrays(x: object) -> TypeGuard[Mapping[str, Features]]:
    """Whether `x` has several arrays by name, each with a row for every example."""
    # A sparse matrix in the DOK format is a mapping too.
    return isinstance(x, Mapping) and not hasattr(x, "shape")


def count_rows(x: Features | ArrayLike) -> int:
    """The number of examples in `x`."""
    if isinstance(x, ArrayTree):
        x = {f"array {i + 1}": part for i, part in enumerate(x.arrays)}
    if is_dict_of_arrays(x):
        counts = {name: count_rows(part) for name, part in x.items()}
        if len(set(counts.values())) != 1:
            raise ValueError(f"the arrays in x must have the same number of rows, got {counts}")
        return next(iter(counts.values()))
    if hasattr(x, "shape"):
        return int(x.shape[0])
    return len(x)  # type: ignore[arg-type]  # `len` itself refuses what has no rows


def one_per_row(values: ArrayT) -> ArrayT:
    """A single column as a vector, and any other array as it is."""
    if values.shape[1:] != (1,):
        return values
    return values[:, 0]  # type: ignore[return-value]  # a slice has its array's type


def numbered(values: ArrayLike, name: str, n: int) -> HostArray:
    """Labels or ids of any kind as 0, 1, ..., in their sorted order."""
    codes: HostArray = one_per_row(to_ids(values, name))
    if codes.shape != (n,):
        raise ValueError(f"{name} must have shape ({n},), a value for each row; got {codes.shape}")
    if codes.min(initial=0) < 0:
        raise ValueError(f"{name} {MISSING_ID}: row {codes.argmin()} is the first at fault")
    return codes


def class_numbers(y: ArrayLike | None, n: int) -> HostArray:
    """Each row's class as 0, 1, ..., for stratifying."""
    if y is None:
        raise ValueError("stratify=True needs the labels, y")
    labels = one_per_row(to_numpy(y, "y"))
    if labels.ndim > 1:
        raise ValueError(f"stratify=True needs one label for each row, but y is {labels.shape}")
    if labels.dtype.kind == "f" and np.any(labels % 1 > 0):
        raise ValueError("stratify=True needs class labels, but y has fractions")
    return numbered(labels, "y", n)
