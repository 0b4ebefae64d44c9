"""Arrays must match in shape. Frames pair by position, unless their labels suggest otherwise."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from evalcore.base.types import Array


def column_names(value: object) -> tuple[Hashable, ...] | None:
    """The names of a pandas or Polars frame's columns; None for anything else."""
    names = getattr(value, "columns", None)
    return None if names is None or hasattr(value, "column_names") else tuple(names)


def is_reordering(names: Sequence[Hashable], others: Sequence[Hashable]) -> bool:
    """Whether the two hold the same names in another order."""
    return len(names) == len(others) and set(names) == set(others) and [*names] != [*others]


def check_alignment(arrays: Mapping[str, object]) -> None:
    """Refuse arrays, by name, whose indexes or columns hold the same labels in another order."""
    indexes: dict[str, Any] = {}
    columns: dict[tuple[Hashable, ...], str] = {}
    for name, value in arrays.items():
        index: Any = getattr(value, "index", None)
        if hasattr(index, "isin") and not any(index.equals(seen) for seen in indexes.values()):
            for other, seen in indexes.items():
                if len(index) == len(seen) and index.isin(seen).all() and seen.isin(index).all():
                    raise _ambiguous(other, name, "index labels", "sort_index()")
            indexes[name] = index
        names = column_names(value)
        if names is not None and names not in columns:
            for seen, other in columns.items():
                if is_reordering(names, seen):
                    raise _ambiguous(other, name, "column names", "the same list of columns")
            columns[names] = name


def check_column_order(name: str, value: object, classes: Sequence[Hashable] | None) -> None:
    """Refuse a frame whose columns are `classes`, or else 0, 1, ..., in another order."""
    names = column_names(value) or ()
    assumed = classes or range(len(names))
    if is_reordering([*map(str, names)], [*map(str, assumed)]):
        raise ValueError(
            f"{name} has the columns {list(names)!r:.80}, but the classes are "
            f"{list(assumed)!r:.80}. To go by name, reorder the columns or pass classes= in their "
            "order; to go by position, pass the frame's .to_numpy()"
        )


def check_shapes(arrays: Mapping[str, Array], class_axis: bool = False) -> None:
    """Require the first array's shape of the others, and allow the classes as one more axis."""
    (first_name, first), *others = arrays.items()
    for name, x in others:
        with_classes = class_axis and x.ndim > 0 and x.shape[:-1] == first.shape and x.shape[-1] > 1
        if x.shape != first.shape and not with_classes:
            also = ", or that and one axis of 2 or more classes" if class_axis else ""
            raise ValueError(
                f"{name} has shape {x.shape} but {first_name} has shape {first.shape}; "
                f"give {name} the same shape{also}"
            )


def _ambiguous(first: str, second: str, labels: str, remedy: str) -> ValueError:
    return ValueError(
        f"{first} and {second} have the same {labels} in another order. To pair them by label, "
        f"align both with {remedy}; to pair them by position, pass their .to_numpy()"
    )
