"""A `.npy` file as a column."""

import numpy as np

from evalcore.backend import Array
from evalcore.cli.files import File
from evalcore.cli.values import Column, of_codes


def _load(file: File) -> Array:
    file.check_size()
    try:
        with file.path.open("rb") as stream:
            array = np.lib.format.read_array(stream, allow_pickle=False)
            appended = bool(stream.read(1))
    except (EOFError, ValueError) as error:
        raise ValueError(f"{file.label} is not a .npy file of numbers or text") from error
    if appended:
        raise ValueError(f"{file.label} holds more than one array; save them joined")
    if array.dtype.kind not in "biufUSM":
        raise ValueError(f"{file.label} must hold real numbers, text or dates, not {array.dtype}")
    return array.astype(array.dtype.newbyteorder("="), copy=False)


def array_column(file: File, vector: bool = False) -> Column:
    """Numbers keep their type, so that a 64-bit id keeps every digit."""
    array = _load(file)
    array = array[:, 0] if array.shape[1:] == (1,) else array
    if not array.ndim or not array.size or (vector and array.ndim > 1):
        wanted = "one value" if vector else "a row"
        raise ValueError(f"{file.label} must have {wanted} for each example, not {array.shape}")
    if array.dtype.kind in "fM":
        # A class that is ruled out has a logit of −∞.
        bad = ~np.isfinite(array) & (array != -np.inf if array.ndim > 1 else True)
        rows = np.flatnonzero(bad.reshape(len(array), -1).any(axis=1))
        if len(rows):
            raise ValueError(
                f"{file.label}: data row {rows[0] + 1} has {array[bad][0]}, which is not a finite "
                f"number ({len(rows):,} of {len(array):,} rows)"
            )
    if array.dtype.kind in "biuf":
        return Column(file.label, array)
    distinct, codes = np.unique(array, return_inverse=True)
    if array.dtype.kind == "S":
        try:
            distinct = np.strings.decode(distinct, file.dialect.encoding)
        except UnicodeError as error:
            raise ValueError(f"{file.label} holds bytes; name their --encoding") from error
    return of_codes(file.label, codes.reshape(array.shape), distinct)
