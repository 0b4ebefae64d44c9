"""From each model's columns to a metric and its arrays."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

import evalcore as ec
from evalcore.backend import Array
from evalcore.cli import pairing, values
from evalcore.cli.sources import Role, Source
from evalcore.cli.values import Column
from evalcore.inputs.door import Door
from evalcore.inputs.options import check_choice
from evalcore.metrics.calibration import Calibration
from evalcore.metrics.definition import Features

MOST_SLICES = 1000
OF_ONE_CLASS = ("precision", "recall", "specificity", "npv", "f1")


@dataclass(frozen=True, kw_only=True)
class OfConfidence(Calibration):
    """For models that each bring two columns: whether they were right, and how sure they were."""

    def encode(
        self, door: Door, shared: list[Array], models: list[Array]
    ) -> tuple[list[Features], int]:
        return [Calibration.encode(self, door, [x[:, 0]], [x[:, 1]])[0][0] for x in models], 0


OF_CONFIDENCE = replace(OfConfidence(**vars(ec.metrics.ece())), arguments=None)


@dataclass(frozen=True)
class Data:
    metric: ec.Metric
    shared: tuple[Array, ...]
    models: dict[str, Array]
    groups: Array | None
    slices: dict[str, Array]
    """The rows of each."""
    notes: list[str]

    def only(self, rows: Array) -> "Data":
        return replace(
            self,
            shared=tuple(x[rows] for x in self.shared),
            models={name: x[rows] for name, x in self.models.items()},
            groups=None if self.groups is None else self.groups[rows],
        )


def metric_named(name: str | None, source: Source) -> ec.Metric:
    has_truth = "truth" in source.columns
    check_choice(name, "--metric", (None, *(x for x in ec.metrics.NAMED if x != "pass_at_k")))
    metric = ec.metrics.NAMED[name or ("accuracy" if has_truth else "mean")]
    if has_truth != (metric.arguments == ("truth", "prediction")):
        raise ValueError(f"{metric.name} {'takes no' if has_truth else 'needs'} --truth")
    return metric


def _once_each(
    convert: Callable[[list[Column]], list[Array]], columns: list[Column]
) -> list[Array]:
    """Models in one file share columns, which need converting only once."""
    distinct = {id(column): column for column in columns}
    arrays = dict(zip(distinct, convert(list(distinct.values())), strict=True))
    return [arrays[id(column)] for column in columns]


def _numbers(columns: list[Column]) -> list[Array]:
    return list(map(values.numbers, columns))


def _judged(
    sources: list[Source], metric: ec.Metric, positive: str | None
) -> tuple[ec.Metric, list[Array], list[Array]]:
    """The metric with its options, each model's truth if there is one, and its own array."""
    truths, predictions, scores = (
        [s.columns[role] for s in sources if role in s.columns]
        for role in ("truth", "prediction", "score")
    )
    if metric.needs == "values":
        if positive is not None:
            raise ValueError(f"--positive does not apply to {metric.name}")
        return metric, _once_each(_numbers, truths), _once_each(_numbers, predictions or scores)
    confident = metric.name == "ece" and bool(predictions and scores)
    own = (
        (predictions or scores)
        if metric.needs == "labels" or confident
        else (scores or predictions)
    )
    if metric.needs == "labels":
        own = [
            c._replace(cells=c.cells.argmax(axis=1).astype(float)) if c.cells.ndim == 2 else c
            for c in own
        ]
    labelled, code = truths + own * (metric.needs == "labels" or confident), None

    def convert(columns: list[Column]) -> list[Array]:
        nonlocal code
        count = len(set(map(id, truths)))
        arrays, code = values.labels(columns[:count], columns[count:], positive)
        return arrays

    arrays = _once_each(convert, labelled)
    truth = arrays[: len(truths)]
    judged = arrays[len(truths) :] or _once_each(_numbers, own)
    if confident:  # is the model as often right as it says?
        return (
            OF_CONFIDENCE,
            truth,
            [
                np.c_[y == x, p]
                for y, x, p in zip(truth, judged, _once_each(_numbers, scores), strict=True)
            ],
        )
    binary = judged[0].ndim == 1 and (metric.needs != "labels" or metric.name in OF_ONE_CLASS)
    if binary and code is None and max(x.max() for x in arrays) > 1:
        raise ValueError(
            f"{metric.name} needs --positive LABEL, as the labels are not 0/1, ±1 or Boolean"
        )
    return metric.with_option("positive", code), truth, judged


def assemble(
    sources: list[Source], metric: ec.Metric, positive: str | None, rules: pairing.Rules
) -> Data:
    def of_role(role: Role) -> list[Array]:
        return _once_each(values.ids, [source.columns[role] for source in sources])

    metric, truths, judged = _judged(sources, metric, positive)
    roles = sources[0].columns
    paired = (
        pairing.by_id(sources, of_role("id"), judged, rules)
        if "id" in roles
        else pairing.in_row_order(sources, judged)
    )
    alike: dict[Role, Array] = {
        role: pairing.agreed(sources, role, of_role(role), paired)
        for role in roles
        if role in ("question", "group", "by")
    }
    shared = (pairing.agreed(sources, "truth", truths, paired),) if truths else ()
    models = {source.name: x for source, x in zip(sources, paired.values, strict=True)}
    if len(models) < len(sources):
        raise ValueError("--models names the same model twice")
    shared = () if metric is OF_CONFIDENCE else shared
    slices = _slices(roles["by"], alike["by"], paired.rows[0]) if "by" in roles else {}
    return Data(metric, shared, models, alike.get("group"), slices, paired.notes)


def _slices(column: Column, ids: Array, rows: Any) -> dict[str, Array]:
    distinct, first = np.unique(ids, return_index=True)
    if len(distinct) > MOST_SLICES:
        raise ValueError(
            f"{column.place} makes {len(distinct):,} slices, over the limit of {MOST_SLICES:,}"
        )
    names = [column.word(row) for row in np.arange(len(column.cells))[rows][first]]
    order = sorted(range(len(names)), key=None if column.words is None else names.__getitem__)
    return {names[i]: np.flatnonzero(ids == distinct[i]) for i in order}
