"""Features in any container: arrays, lists, frames, sparse matrices, and dicts of those."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
from array_api_compat import is_jax_array

from evalcore.backend import Array
from evalcore.inputs.alignment import check_alignment, column_names, is_reordering
from evalcore.splits.plan import is_dict_of_arrays


def map_arrays(function: Callable[[Any], Any], x: Any) -> Any:
    """`function` of `x`, or of each array in a dict of them."""
    if is_dict_of_arrays(x):
        return {name: map_arrays(function, part) for name, part in x.items()}
    return function(x)


def as_table(x: Any) -> Any:
    """Features on the host, in a form that `take_rows` can index."""
    if is_dict_of_arrays(x):
        return map_arrays(as_table, x)
    if hasattr(x, "tocsr"):
        return x.tocsr()
    if hasattr(x, "detach"):
        return np.asarray(x.detach())
    only_converts = hasattr(x, "__array__") and not hasattr(x, "__getitem__")
    return np.asarray(x) if is_jax_array(x) or only_converts else x


def take_rows(x: Any, rows: Array) -> Any:
    """A copy of these rows, by position, in the same kind of container."""
    if is_dict_of_arrays(x):
        return map_arrays(lambda part: take_rows(part, rows), x)
    if hasattr(x, "iloc") or type(x).__module__.startswith("pyarrow"):
        return x.take(rows)
    return x[rows] if hasattr(x, "shape") else [x[row] for row in rows.tolist()]


def take_pairs(x: Any, rows: Array, columns: Array) -> Any:
    """Of a kernel or distance matrix, the entries between `rows` and the training `columns`."""
    return (x if hasattr(x, "tocsr") else np.asarray(x))[np.ix_(rows, columns)]


def check_rows(x: Any, **others: object) -> None:
    """Refuse pandas inputs whose indexes hold the same labels in another order."""
    parts = x.items() if is_dict_of_arrays(x) else ()
    check_alignment({"x": x, **{f"x[{name!r}]": part for name, part in parts}, **others})


def check_columns(trained: Sequence[Hashable] | None, x: Any) -> None:
    """Refuse a frame that has the `trained` column names in another order."""
    names = column_names(x)
    if trained is not None and names is not None and is_reordering(names, trained):
        raise ValueError(
            "the new rows have the training rows' column names in another order. To pair them by "
            "name, select the same list of columns; to pair them by position, pass .to_numpy()"
        )
