"""From a stream's state to the same estimates and comparisons that whole arrays give."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from evalcore.arrays import as_float, as_integer
from evalcore.assess import defaults, differences
from evalcore.assess.compare import compare_evidence, direction_of
from evalcore.assess.estimate import finish
from evalcore.assess.evidence import Evidence
from evalcore.assess.fit import Fit, Wanted, choose, fitted
from evalcore.assess.methods import unlinked
from evalcore.assess.paired_tests import default_test
from evalcore.assess.study import Study
from evalcore.assess.verdict import tail_grid
from evalcore.backend import Array, backend_of
from evalcore.inputs.codings import require_one_reading
from evalcore.inputs.design import Design, Keywords, arrange
from evalcore.inputs.door import Door
from evalcore.inputs.options import Alternative, tail_of
from evalcore.metrics.definition import Features
from evalcore.metrics.means import Mean
from evalcore.metrics.median import Median
from evalcore.metrics.rows import Rows, stratified
from evalcore.metrics.sample import A_MINUS_B, Sample
from evalcore.metrics.table import Dense
from evalcore.results.codes import Method
from evalcore.stream.buckets import NOT_BINARY, TOKENS, Buckets
from evalcore.stream.buffer import Buffer
from evalcore.stream.state import FORMAT_VERSION, State, require_alike, unpacked
from evalcore.stream.wagers import Wagers


@dataclass
class BucketStudy(Study):
    """A study whose units are buckets, with no rows to go back to."""

    flags: tuple[Array, ...] = ()

    def is_binary(self, models: tuple[int, ...]) -> Array:
        return (self.flags[models[0]] | self.flags[models[-1]]) & NOT_BINARY == 0

    @cached_property
    def crowding(self) -> Array:
        return as_float(1.0, self.design.n)


def _open(*states: State) -> Door:
    """A state that can be read is brought to the host, where its two halves add up exactly."""
    leaves = tuple(x for state in states for part in state.parts for x in vars(part).values())
    traced = backend_of(*leaves).is_traced(*leaves)
    door = Door(others=leaves, backend=None if traced else "numpy")
    for state in states:
        version, flags = door.xp.unstack(door.home.asarray(state.status))
        spoiled, facts = unpacked(flags)
        door.require(version == FORMAT_VERSION, "the state's format version is unknown", version)
        door.require(~spoiled, "a batch had a bad value; run update outside jit to see which")
        require_one_reading(door, facts)
    return door


def _of_buckets(door: Door, parts: list[Buckets], resamples: int, rng: Any) -> Study:
    xp, metric = door.xp, parts[0].metric
    parts = [
        replace(part, sums=door.fetch(part.sums), shift=door.fetch(part.shift)) for part in parts
    ]
    sums = [xp.sum(part.at_shift(parts[0].shift), axis=0) for part in parts]
    units = sums[0][-1, :]
    door.require(xp.any(units > 0), "the stream has no rows yet")
    door.require(xp.all(units == sums[-1][-1, :]), "the two streams must get the same batches")
    present, size = units > 0, units.shape[0]
    rows, n = as_integer(xp.round(xp.sum(units))), xp.count_nonzero(present)
    design = Design(
        rows=rows, n=n, size=size, most=size, weights=units, present=present, weighted=True
    )
    tables = tuple(Dense(x[:-1, :]) for x in sums)
    totals = tuple(table.total() for table in tables)
    contexts = (parts[0].shift,) * len(parts)
    sample = Sample(tables, contexts, totals, None, design, metric, ()).read_by(metric)
    metric.require_defined(door, sample)
    flags = tuple(door.home.asarray(part.seen)[1] for part in parts)
    return BucketStudy(
        door,
        Rows(metric, [() for _ in parts], 0, design),
        resamples,
        rng,
        given=sample,
        flags=flags,
    )


def _of_buffers(door: Door, parts: list[Buffer], resamples: int, rng: Any) -> Study:
    xp, metric, (capacity, width) = door.xp, parts[0].metric, parts[0].rows.shape
    counts = [door.home.asarray(part.count) for part in parts]
    door.require(xp.maximum(counts[0], counts[-1]) <= capacity, parts[0].overflow)
    door.require(counts[0] > 0, "the stream has no rows yet")
    stored = [door.fetch(part.rows) for part in parts]
    stored, design = arrange(
        door, stored, (capacity,), Keywords(mask=xp.arange(capacity) < counts[0])
    )
    models: list[Features]
    if isinstance(metric, Median):
        models, classes = [(x[:, 0],) for x in stored], 0
    elif metric.layout == "multilabel":
        models, classes = [(as_integer(x[:, : width // 2]), x[:, width // 2 :]) for x in stored], 0
    else:
        models = [(as_integer(x[:, 0]), x[:, 1] if width == 2 else x[:, 1:]) for x in stored]
        classes = max(width - 1, 2)
    same = counts[0] == counts[-1]
    if not isinstance(metric, Median):
        same = same & xp.all(models[0][0] == models[-1][0])
    door.require(same, "the two streams must get the same batches")
    return Study(door, stratified(Rows(metric, models, classes, design)), resamples, rng)


def _study(door: Door, parts: list[Any], resamples: int, rng: Any) -> Study:
    return (_of_buckets if isinstance(parts[0], Buckets) else _of_buffers)(
        door, parts, resamples, rng
    )


def _interval(evidence: Evidence) -> Fit:
    """The usual default. A proportion of single rows needs only its counts, not the buckets."""
    study = evidence.study
    if not isinstance(study, BucketStudy) or not isinstance(study.metric, Mean):
        return defaults.default(evidence)
    counted = evidence.is_proportion & (study.flags[evidence.model] & TOKENS == 0)
    return choose(
        counted, lambda: unlinked(defaults.wilson)(evidence), lambda: defaults.default(evidence)
    )


def _by_name(state: State, results: list[Any]) -> Any:
    return results[0] if state.names is None else dict(zip(state.names, results, strict=True))


def estimate(
    state: State,
    *,
    level: float | None = None,
    alternative: Alternative = "two-sided",
    resamples: int = 10_000,
    rng: Any = 0,
) -> Any:
    """The `Estimate` of all rows so far, or a dict of them for several metrics.

    `level` is 0.95 by default. An `anytime` stream has the level that it was started with.
    """
    wanted = Wanted(0.95 if level is None else level, alternative)
    tail = tail_of(*wanted)
    results = []
    for part in state.parts:
        door = _open(state)
        if isinstance(part, Wagers):
            if level not in (None, part.level) or alternative != "two-sided":
                raise ValueError("an anytime stream is two-sided, at the level it started with")
            result = _of_wagers(door, part)
        else:
            evidence = Evidence(_study(door, [part], resamples, rng), door.xp.asarray([tail]))
            result = finish(evidence, _interval(evidence), wanted)
        results.append(result.exported(door))
    return _by_name(state, results)


def _of_wagers(door: Door, part: Wagers) -> Any:
    xp, sums = door.xp, door.xp.sum(door.fetch(part.sums), axis=0)
    door.require(sums[0] > 0, "the stream has no rows yet")
    mean, error, ends = part.summary(sums)
    mean, low, high = (xp.reshape(x, (1, 1)) for x in (mean, *ends))
    fit = fitted((low, high), error, Method.CONFIDENCE_SEQUENCE)
    name = "difference in " * part.paired + part.metric.name
    return Wanted(part.level, "two-sided").estimate(
        fit, mean, as_integer(sums[0]), name, part.bounds, ()
    )


def compare(
    a: State,
    b: State,
    *,
    level: float = 0.95,
    alternative: Alternative = "two-sided",
    higher_is_better: bool | None = None,
    margin: float | None = None,
    names: tuple[str, str] = ("A", "B"),
    resamples: int = 10_000,
    rng: Any = 0,
) -> Any:
    """The paired `Comparison` of two streams that got the same rows in the same order.

    For several metrics it is a dict of them. The options are those of `ec.compare`.
    """
    require_alike(a, b)
    wanted, results = Wanted(level, alternative), []
    for parts in zip(a.parts, b.parts, strict=True):
        if isinstance(parts[0], Wagers):
            raise TypeError("to compare at any time, feed both models to anytime(..., paired=True)")
        door = _open(a, b)
        direction = direction_of(parts[0].metric, higher_is_better, margin)
        evidence = Evidence(
            _study(door, list(parts), resamples, rng), tail_grid(door, wanted), A_MINUS_B
        )
        results.append(
            compare_evidence(
                evidence,
                differences.interval,
                _interval,
                default_test,
                wanted,
                direction,
                margin,
                names,
            )
        )
    return _by_name(a, results)
