"""Line up the models' rows. Nothing is dropped or merged unless the user says how."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from evalcore.backend import Array
from evalcore.cli.messages import quoted
from evalcore.cli.sources import Role, Source
from evalcore.numbering import factorize


class Rules(NamedTuple):
    repeats: Literal["mean", "last"] | None = None
    missing: Literal["intersect"] | None = None


@dataclass
class Paired:
    rows: list[Array | slice]
    """For each model, its file's row for each example."""
    values: list[Array]
    notes: list[str] = field(default_factory=list)


def _place(source: Source, role: Role) -> str:
    return source.columns[role].place + (
        "" if source.rows is None else f", model {quoted(source.name)}"
    )


def in_row_order(sources: list[Source], values: list[Array]) -> Paired:
    if len({len(x) for x in values}) > 1:
        sizes = ", ".join(
            f"{source.name} {len(x):,}" for source, x in zip(sources, values, strict=True)
        )
        raise ValueError(
            f"the files differ in their numbers of rows ({sizes}); pair them with --id COL"
        )
    return Paired([slice(None)] * len(values), values)


def by_id(sources: list[Source], ids: list[Array], values: list[Array], rules: Rules) -> Paired:
    own = [
        np.arange(len(x)) if s.rows is None else s.rows for s, x in zip(sources, ids, strict=True)
    ]
    codes, count = factorize(np.concatenate([x[rows] for x, rows in zip(ids, own, strict=True)]))
    examples = np.split(codes, np.cumsum(list(map(len, own)))[:-1])
    last, merged, notes = np.full((len(sources), count), -1), [], set()
    for source, rows, example, x, latest in zip(sources, own, examples, values, last, strict=True):
        times = np.bincount(example, minlength=count)
        np.maximum.at(latest, example, rows)
        merged.append(x[latest])
        if times.max() == 1:
            continue
        if rules.repeats is None:
            again = rows[times[example] > 1]
            raise ValueError(
                f"{_place(source, 'id')}: id "
                f"{quoted(source.columns['id'].word(again[0]))} in data row {again[0] + 1} "
                f"is repeated ({np.count_nonzero(times > 1):,} ids are); pass "
                "--repeats mean or --repeats last"
            )
        notes.add(f"Repeated ids count once, by their {rules.repeats} value.")
        if rules.repeats == "mean":
            if "truth" in source.columns or x.ndim > 1:
                raise ValueError("--repeats mean is for per-example scores; use --repeats last")
            merged[-1] = np.bincount(example, x[rows], count) / np.maximum(times, 1)
    common = (last >= 0).all(axis=0)
    if not common.all():
        if rules.missing is None or not common.any():
            raise _unmatched(sources, last)
        notes.add(
            f"{np.count_nonzero(~common):,} of {count:,} ids are left out, "
            "as some model lacks them."
        )
    order = np.flatnonzero(common)[np.argsort(last[0, common])]
    return Paired(list(last[:, order]), [x[order] for x in merged], sorted(notes))


def _unmatched(sources: list[Source], last: Array) -> ValueError:
    lacking = int(np.argmax((last < 0).any(axis=1)))
    example = int(np.argmax(last[lacking] < 0))
    holder = int(np.argmax(last[:, example]))
    row = last[holder, example]
    hint = "pass --missing intersect to use the ids that all have"
    return ValueError(
        f"{_place(sources[lacking], 'id')} lacks "
        f"{np.count_nonzero(last[lacking] < 0):,} of {last.shape[1]:,} ids, "
        f"such as {quoted(sources[holder].columns['id'].word(row))} (data row {row + 1} of "
        f"{_place(sources[holder], 'id')}); "
        + (hint if (last >= 0).all(axis=0).any() else "the models have no id in common")
    )


def agreed(sources: list[Source], role: Role, arrays: list[Array], paired: Paired) -> Array:
    """A column that every model's file must have alike."""
    first = arrays[0][paired.rows[0]]
    for source, x, rows in zip(sources[1:], arrays[1:], paired.rows[1:], strict=True):
        if x is arrays[0] and isinstance(rows, slice):
            continue
        differs = np.flatnonzero((x[rows] != first).reshape(len(first), -1).any(axis=1))
        if len(differs):
            row = np.arange(len(x))[rows][differs[0]]
            cause = (
                "the runs saw different questions"
                if "id" in source.columns
                else "the rows may be in another order; pair them with --id COL"
            )
            raise ValueError(
                f"{_place(source, role)}: data row {row + 1} differs from "
                f"{_place(sources[0], role)} "
                f"({len(differs):,} of {len(first):,} rows); {cause}"
            )
    return first
