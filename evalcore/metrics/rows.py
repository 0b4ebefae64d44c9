"""From a user's arrays to checked, encoded rows, and from those to distinct cells."""

from collections.abc import Sequence
from dataclasses import replace
from math import prod
from typing import Any, NamedTuple

from evalcore.arrays import as_float, as_integer, is_text, rounded_up
from evalcore.backend import Array, backend_of
from evalcore.inputs.alignment import check_alignment
from evalcore.inputs.codings import Facts
from evalcore.inputs.design import Design, Keywords, arrange
from evalcore.inputs.door import Door
from evalcore.metrics import reading
from evalcore.metrics.arguments import by_name
from evalcore.metrics.definition import Definition, Features
from evalcore.metrics.reading import Reading
from evalcore.numbering import factorize, tally


class Rows(NamedTuple):
    metric: Definition
    models: list[Features]
    classes: int
    design: Design
    facts: Facts = Facts()
    """What the labels show of a second reading, which a stream judges after its last batch."""
    epsilons: tuple[float, ...] = ()
    """For each model, the relative rounding of its coarsest array."""

    def per_unit_values(self, model: int) -> Array:
        """For a mean, each unit's weighted sum of the values that count."""
        values, *counted = (as_float(x) for x in self.models[model])
        for factor in (*counted, *(() if self.design.weights is None else (self.design.weights,))):
            values = values * factor
        return self.design.per_unit(values)


def encode(
    metric: Definition,
    door: Door,
    shared: Sequence[Any],
    models: dict[str, Any],
    keywords: Keywords,
) -> Rows:
    """Check the arrays that all models share and those of each one, which `models` names."""
    common, each = by_name(metric, shared, models)
    given = common | {name: value for own in each for name, value in own.items()}
    check_alignment(given | keywords._asdict())
    arrays = {name: door.array(value, name) for name, value in given.items()}
    for name, x in arrays.items():
        if x.ndim == 0:
            raise ValueError(f"{name} must have one row for each example, got a single number")
    if "truth" not in (metric.arguments or ()):
        rows = _without_truth(metric, door, arrays, len(common), len(each), keywords)
    else:
        rows = _with_truth(metric, door, given, arrays, each, keywords)
    return rows._replace(epsilons=tuple(door.epsilon_of(*common, *own) for own in each))


def _with_truth(
    metric: Definition,
    door: Door,
    given: dict[str, Any],
    arrays: dict[str, Array],
    each: list[dict[str, Any]],
    keywords: Keywords,
) -> Rows:
    """For a metric of a truth and a prediction, from the `arrays` that were `given` so."""
    if len(each[0]) > 1:  # each model came with the truth
        arrays = _with_one_truth(door, arrays, [next(iter(own)) for own in each])
    shape = metric.entry_shape(arrays)
    names = reading.named_columns(metric, given)
    data, mask = reading.without_absent(door, metric, [*arrays.values()], shape, keywords.mask)
    data, design = arrange(door, data, shape, keywords._replace(mask=mask))
    read = reading.read(door, Reading(metric, data[: -len(each)], data[-len(each) :]), names)
    facts = reading.survey(door, read, shape)
    features, classes = read.metric.encode(door, read.shared, read.models)
    labels = read.metric.output_labels(door, data[0], read.models)
    if labels and metric.layout in ("multilabel", "one_hot", "outputs"):
        labels = names or labels
    metric = replace(metric, bounds=metric.range_for(data[-1]), labels=labels)
    return stratified(Rows(metric, features, classes, design, facts))


def _without_truth(
    metric: Definition,
    door: Door,
    arrays: dict[str, Array],
    shared: int,
    models: int,
    keywords: Keywords,
) -> Rows:
    """For a metric that takes its arrays as they are, of which each model may have several."""
    data, design = arrange(door, [*arrays.values()], metric.entry_shape(arrays), keywords)
    own = (len(data) - shared) // models
    if own == 1:
        return Rows(metric, *metric.encode(door, data[:shared], data[shared:]), design)
    each = [data[start : start + own] for start in range(shared, len(data), own)]
    shapes = list(dict.fromkeys(tuple(x.shape for x in model) for model in each))
    if len(shapes) > 1:
        raise ValueError(f"the models' arrays differ in shape: {shapes}")
    encoded = [metric.encode(door, data[:shared] + model[:-1], model[-1:]) for model in each]
    return Rows(metric, [features[0] for features, _ in encoded], encoded[0][1], design)


def _with_one_truth(door: Door, arrays: dict[str, Array], truths: list[str]) -> dict[str, Array]:
    xp = door.xp
    truth = arrays[truths[0]]
    for name in truths[1:]:
        other = arrays[name]
        rule = f"{name} differs from {truths[0]}; for different rows, use compare_independent"
        if other.shape != truth.shape or is_text(other) != is_text(truth):
            raise ValueError(rule)
        if other is not truth:  # a masked entry may be NaN in both
            door.require(xp.all((other == truth) | ((other != other) & (truth != truth))), rule)
    return {"truth": truth} | {name: x for name, x in arrays.items() if name not in truths}


def stratified(rows: Rows) -> Rows:
    """With the metric's own strata, unless the design has strata or groups."""
    strata, design = rows.metric.natural_strata(rows.models[0]), rows.design
    if strata is None or design.strata is not None or design.unit is not None:
        return rows
    return rows._replace(design=replace(design, strata=strata, strata_count=rows.classes))


def collapse(rows: Rows, most: int) -> Rows:
    """The distinct rows with their counts, if there are at most `most`; else `rows` itself."""
    design = rows.design
    features = list({id(x): x for model in rows.models for x in model}.values())
    radices = [_radix(x, rows.classes) for x in features]
    if not design.uniform or design.counts is not None or not all(radices) or not most:
        return rows
    backend = backend_of(*features)
    xp, room = backend.xp, most // design.strata_count
    if prod(radices) <= min(room, 64) or (prod(radices) <= room and backend.is_traced(*features)):
        cell, cells = _joint_code(features, radices)
        examples = _digits(xp.arange(cells), features, radices)
    elif backend.is_traced(*features):
        return rows
    else:
        cell, found = factorize(_joint_code(features, radices, compress=True)[0])
        cells = rounded_up(found)
        if cells > room:
            return rows
        examples = [_example_of_each(x, cell, cells) for x in features]
    strata, size = design.strata_count, cells * design.strata_count
    cell = cell if design.strata is None else design.strata * cells + as_integer(cell)
    counts = tally(cell if design.present is None else xp.where(design.present, cell, -1), size)
    design = replace(design, size=size, counts=counts, present=None, weights=None)
    if design.strata is not None:
        design = replace(design, strata=xp.arange(size) // cells)
    distinct = {id(x): xp.tile(e, (strata,)) for x, e in zip(features, examples, strict=True)}
    models = [tuple(distinct[id(x)] for x in model) for model in rows.models]
    return rows._replace(models=models, design=design)


def _radix(x: Array, classes: int) -> int:
    """How many values a feature can take; 0 if it is not discrete."""
    if classes == 0 or x.ndim != 1 or is_text(x):
        return 0
    xp = backend_of(x).xp
    return 2 if xp.isdtype(x.dtype, "bool") else classes if xp.isdtype(x.dtype, "integral") else 0


def _joint_code(
    features: list[Array], radices: list[int], compress: bool = False
) -> tuple[Array, int]:
    backend = backend_of(*features)
    xp = backend.xp
    dtype = xp.int8 if prod(radices) < 128 else backend.integer  # an eighth of the memory traffic
    code, count = xp.astype(features[0], dtype), radices[0]
    for x, radix in zip(features[1:], radices[1:], strict=True):
        if compress and count * radix >= 2**31:
            code, count = factorize(code)
        code, count = code * radix + xp.astype(x, dtype), count * radix
    return code, count


def _digits(code: Array, features: list[Array], radices: list[int]) -> list[Array]:
    xp = backend_of(code).xp
    return [
        xp.astype(code // prod(radices[i + 1 :]) % radix, x.dtype)
        for i, (x, radix) in enumerate(zip(features, radices, strict=True))
    ]


def _example_of_each(x: Array, cell: Array, cells: int) -> Array:
    backend = backend_of(x)
    counts = backend.xp.maximum(as_float(backend.bincount(cell, cells)), 1.0)
    means = backend.segment_sum(as_float(x), cell, cells) / counts
    return backend.xp.astype(backend.xp.round(means), x.dtype)
