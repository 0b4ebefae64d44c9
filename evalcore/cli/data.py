"""The models' rows, paired, and ready for the library."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

import evalcore as ec
from evalcore.backend import Array
from evalcore.cli import pairing, values
from evalcore.cli.judging import Judged, OfConfidence, once_each
from evalcore.cli.sources import Role, Source
from evalcore.cli.values import Column, number_of

MOST_SLICES = 1000


@dataclass(frozen=True)
class Data:
    metric: ec.Metric
    shared: tuple[Array, ...]
    models: dict[str, Array]
    groups: Array | None
    tasks: Array | None
    """Each row's task, if every task is to weigh the same."""
    slices: dict[str, Array]
    """The rows of each."""
    notes: list[str]
    higher_is_better: bool | None = None
    """What the files say about a metric that has no direction of its own."""
    exponential: str | None = None
    """The name of the metric to report, if `metric` is its logarithm."""
    runs: dict[str, list[str]] = field(default_factory=dict)
    """The dates of each model's harness logs."""

    @property
    def weights(self) -> Array | None:
        if self.tasks is None:
            return None
        sizes = np.bincount(self.tasks)[self.tasks]
        return None if np.all(sizes == sizes[0]) else 1 / sizes

    @cached_property
    def _metric_of_slices(self) -> ec.Metric:
        """With the labels of all rows declared, since the few in a slice could look mistaken."""
        metric = self.metric
        if metric.needs != "labels" or metric.option("classes") or self.shared[0].ndim > 1:
            return metric
        found = {
            x for array in (*self.shared, *self.models.values()) for x in np.unique(array).tolist()
        }
        classes = sorted(found - {metric.option("ignore_index")})
        return metric.with_option("classes", tuple(classes)) if len(classes) > 1 else metric

    def only(self, rows: Array) -> "Data":
        return replace(
            self,
            metric=self._metric_of_slices,
            shared=tuple(x[rows] for x in self.shared),
            models={name: x[rows] for name, x in self.models.items()},
            groups=None if self.groups is None else self.groups[rows],
            tasks=None if self.tasks is None else self.tasks[rows],
        )


def assemble(sources: list[Source], judged: Judged, rules: pairing.Rules) -> Data:
    def of_role(role: Role) -> list[Array]:
        return once_each(values.ids, [source.columns[role] for source in sources])

    roles = sources[0].columns
    paired = (
        pairing.by_id(sources, of_role("id"), judged.models, rules)
        if "id" in roles
        else pairing.in_row_order(sources, judged.models)
    )
    alike: dict[Role, Array] = {
        role: pairing.agreed(sources, role, of_role(role), paired)
        for role in roles
        if role in ("question", "group", "by", "task")
    }
    shared = (pairing.agreed(sources, "truth", judged.truths, paired),) if judged.truths else ()
    if sources[0].doubt:
        raise ValueError(sources[0].doubt)
    models = {source.name: x for source, x in zip(sources, paired.values, strict=True)}
    if len(models) < len(sources):
        raise ValueError("--models names the same model twice")
    return Data(
        metric=judged.metric,
        shared=() if isinstance(judged.metric, OfConfidence) else shared,
        models=models,
        groups=alike.get("group"),
        tasks=alike.get("task"),
        slices=_slices(roles["by"], alike["by"], paired.rows[0]) if "by" in roles else {},
        notes=paired.notes,
    )


def _slices(column: Column, ids: Array, rows: Array | slice) -> dict[str, Array]:
    distinct, first = np.unique(ids, return_index=True)
    if len(distinct) > MOST_SLICES:
        raise ValueError(
            f"{column.place} makes {len(distinct):,} slices, over the limit of {MOST_SLICES:,}"
        )
    names = [column.word(row) for row in np.arange(len(column.cells))[rows][first]]
    numeric = all(number_of(name) is not None for name in names)
    codes = dict(zip(names, distinct, strict=True))
    ordered = sorted(names, key=lambda name: (number_of(name) if numeric else 0, name))
    return {name: np.flatnonzero(ids == codes[name]) for name in ordered}
