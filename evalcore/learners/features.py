"""Select rows of features in any container: arrays, lists, frames, sparse matrices and dicts."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeAlias

import numpy as np

from evalcore.base.types import HostArray
from evalcore.inputs.alignment import check_alignment, column_names, is_reordering
from evalcore.shell.fits import from_device
from evalcore.splits.rows import Features, is_dict_of_arrays

ColumnNames: TypeAlias = tuple[Hashable, ...] | None
"""A data frame's column names, or None for any other container."""

# These libraries are told apart by their attributes, as none of them may be imported here.
_Container: TypeAlias = Any


def map_arrays(function: Callable[[_Container], Features], x: Features) -> Features:
    """`function` of `x`, or of each array in a dict of them."""
    if is_dict_of_arrays(x):
        return {name: map_arrays(function, part) for name, part in x.items()}
    return function(x)


def indexable(x: Features) -> Features:
    """Features on the host, in a form that `take_rows` can index."""
    return map_arrays(_indexable, x)


def _indexable(x: _Container) -> Features:
    if hasattr(x, "tocsr"):
        x = x.tocsr()
    elif hasattr(x, "detach"):
        x = np.asarray(x.detach())
    elif hasattr(x, "__array__") and not hasattr(x, "__getitem__"):
        x = np.asarray(x)
    else:
        x = from_device(x)
    converted: Features = x
    return converted


def take_rows(x: Features, rows: HostArray) -> Features:
    """A copy of these rows, by position, in the same kind of container."""

    def take(part: _Container) -> Features:
        taken: Features
        if hasattr(part, "iloc") or type(part).__module__.startswith("pyarrow"):
            taken = part.take(rows)
        elif hasattr(part, "shape"):
            taken = part[rows]
        else:
            taken = [part[row] for row in rows.tolist()]
        return taken

    return map_arrays(take, x)


def take_pairs(x: Features, rows: HostArray, columns: HostArray) -> Features:
    """The entries of a kernel or distance matrix between `rows` and the training `columns`."""
    matrix = x.tocsr() if hasattr(x, "tocsr") else np.asarray(x)
    entries: Features = matrix[np.ix_(rows, columns)]
    return entries


def check_rows(x: object, **others: object) -> None:
    """Refuse pandas inputs whose indexes have the same labels in another order."""
    parts = {f"x[{name!r}]": part for name, part in x.items()} if is_dict_of_arrays(x) else {}
    check_alignment({"x": x, **parts, **others})


def check_columns(trained: Sequence[Hashable] | None, x: object) -> None:
    """Refuse a frame that has the `trained` column names in another order."""
    names = column_names(x)
    if trained is not None and names is not None and is_reordering(names, trained):
        raise ValueError(
            "the new rows have the training rows' column names in another order. To pair them by "
            "name, select the same list of columns; to pair them by position, pass .to_numpy()"
        )
