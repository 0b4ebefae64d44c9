"""From a stream's state to the same estimates and comparisons that whole arrays give."""

from collections.abc import Sequence
from typing import TypeVar, cast, overload

from evalcore.assess.compare import comparison_of
from evalcore.base.checks import Check, Checked
from evalcore.base.types import Array, Seed
from evalcore.inference import outcomes
from evalcore.inference.analysis import Analysis
from evalcore.inference.defaults import DEFAULT
from evalcore.inference.estimand import Estimand
from evalcore.inference.limits import Confidence, Intervals
from evalcore.inference.method import IntervalMethod, through_link
from evalcore.inference.verdict import Question
from evalcore.inputs.codings import require_one_reading
from evalcore.inputs.options import Alternative
from evalcore.metrics.contrast import A_MINUS_B
from evalcore.resampling.plan import Resampling
from evalcore.results import Comparison, Estimate
from evalcore.shell.placement import Placement, place_stored
from evalcore.shell.shortcuts import select
from evalcore.stream.buckets import TOKENS, Buckets, analyse_buckets
from evalcore.stream.buffer import Buffer, analyse_buffers
from evalcore.stream.confidence_sequence import ConfidenceSequence
from evalcore.stream.state import FORMAT_VERSION, Accumulator, Names, State, flags_of, require_alike

T = TypeVar("T")


@overload
def estimate(
    state: State[None],
    *,
    level: float | None = ...,
    alternative: Alternative = ...,
    resamples: int = ...,
    rng: Seed = ...,
) -> Estimate: ...
@overload
def estimate(
    state: State[tuple[str, ...]],
    *,
    level: float | None = ...,
    alternative: Alternative = ...,
    resamples: int = ...,
    rng: Seed = ...,
) -> dict[str, Estimate]: ...
def estimate(
    state: State[Names],
    *,
    level: float | None = None,
    alternative: Alternative = "two-sided",
    resamples: int = 10_000,
    rng: Seed = 0,
) -> Estimate | dict[str, Estimate]:
    """The estimate from all of a stream's rows so far.

    Args:
        state: The stream.
        level: The confidence level, 0.95 by default. An `anytime` stream has the level that it
            was started with.
        alternative: As for `ec.estimate`.
        resamples: As for `ec.estimate`.
        rng: As for `ec.estimate`.

    Returns:
        The estimate, or for several metrics a dict of them by name.

    Raises:
        ValueError: If the stream is empty or over its capacity, a batch had a bad value, or its
            labels have two readings. Under `jit` the result is NaN instead.

    Example:
        >>> from evalcore import stream
        >>> state = stream.update(stream.init("accuracy", backend="numpy"), [1] * 40, [1] * 40)
        >>> estimate(state)
        accuracy = 1.000 (95% CI 0.912 to 1.000; wilson), n = 40
    """
    confidence = Confidence.of(0.95 if level is None else level, alternative)
    placement = place_stored(*state.leaves)

    def of_part(part: Accumulator) -> Checked[Estimate]:
        yield from _check_status(placement, state.status)
        if isinstance(part, ConfidenceSequence):
            if level not in (None, part.level) or alternative != "two-sided":
                raise ValueError("an anytime stream is two-sided, at the level it started with")
            return (yield from part.estimate(placement))
        analysis = yield from _analyse(placement, [part], Resampling.of(placement, resamples, rng))
        return (yield from _default_for([part]).estimate(Estimand(analysis), confidence))

    return _by_name(state.names, [placement.run(of_part(part)) for part in state.parts])


@overload
def compare(
    a: State[None],
    b: State[None],
    *,
    level: float = ...,
    alternative: Alternative = ...,
    higher_is_better: bool | None = ...,
    margin: float | None = ...,
    names: tuple[str, str] = ...,
    resamples: int = ...,
    rng: Seed = ...,
) -> Comparison: ...
@overload
def compare(
    a: State[tuple[str, ...]],
    b: State[tuple[str, ...]],
    *,
    level: float = ...,
    alternative: Alternative = ...,
    higher_is_better: bool | None = ...,
    margin: float | None = ...,
    names: tuple[str, str] = ...,
    resamples: int = ...,
    rng: Seed = ...,
) -> dict[str, Comparison]: ...
def compare(
    a: State[Names],
    b: State[Names],
    *,
    level: float = 0.95,
    alternative: Alternative = "two-sided",
    higher_is_better: bool | None = None,
    margin: float | None = None,
    names: tuple[str, str] = ("A", "B"),
    resamples: int = 10_000,
    rng: Seed = 0,
) -> Comparison | dict[str, Comparison]:
    """Compare two streams that got the same rows in the same order.

    Args:
        a: The first model's stream.
        b: The second's, of the same metrics.
        level: As for `ec.compare`.
        alternative: As for `ec.compare`.
        higher_is_better: As for `ec.compare`.
        margin: As for `ec.compare`.
        names: As for `ec.compare`.
        resamples: As for `ec.compare`.
        rng: As for `ec.compare`.

    Returns:
        The paired comparison, or for several metrics a dict of them by name.

    Raises:
        ValueError: As for `estimate`; or if the streams' metrics or numbers of rows differ.
        TypeError: If they are `anytime` streams.

    Example:
        >>> from evalcore import stream
        >>> empty = stream.init("accuracy", backend="numpy")
        >>> a = stream.update(empty, [1] * 100, [1] * 100)
        >>> b = stream.update(empty, [1] * 100, [1, 0] * 50)
        >>> compare(a, b).better
        'a'
    """
    require_alike(a, b)
    confidence = Confidence.of(level, alternative)
    placement = place_stored(*a.leaves, *b.leaves)

    def of_parts(parts: Sequence[Accumulator]) -> Checked[Comparison]:
        if isinstance(parts[0], ConfidenceSequence):
            raise TypeError("to compare at any time, feed both models to anytime(..., paired=True)")
        yield from _check_status(placement, a.status)
        yield from _check_status(placement, b.status)
        question = Question.of(parts[0].metric, confidence, higher_is_better, margin, names)
        analysis = yield from _analyse(placement, parts, Resampling.of(placement, resamples, rng))
        return (
            yield from comparison_of(Estimand(analysis, A_MINUS_B), question, _default_for(parts))
        )

    pairs = zip(a.parts, b.parts, strict=True)
    return _by_name(a.names, [placement.run(of_parts(parts)) for parts in pairs])


def _by_name(names: tuple[str, ...] | None, results: list[T]) -> T | dict[str, T]:
    return results[0] if names is None else dict(zip(names, results, strict=True))


def _check_status(placement: Placement, status: Array) -> Checked[None]:
    status = placement.xp.asarray(status)
    is_spoiled, facts = flags_of(status)
    yield Check(status[0] == FORMAT_VERSION, "the state's format version is unknown", status[0])
    yield Check(~is_spoiled, "a batch had a bad value; run update outside jit to see which")
    yield from require_one_reading(facts)


def _analyse(
    placement: Placement, models: Sequence[Accumulator], resampling: Resampling
) -> Checked[Analysis]:
    if isinstance(models[0], Buckets):
        return analyse_buckets(placement, cast(Sequence[Buckets], models), resampling)
    return analyse_buffers(placement, cast(Sequence[Buffer], models), resampling)


def _default_for(models: Sequence[Accumulator]) -> IntervalMethod:
    """The usual default. A proportion of single rows needs only its counts, and not the buckets."""

    def has_counts(estimand: Estimand) -> Array | bool:
        own = models[estimand.model]
        is_mean = isinstance(own, Buckets) and own.metric.mean is not None
        return is_mean and cast(Buckets, own).lacks(TOKENS, estimand.xp) & estimand.is_proportion

    def needs(estimand: Estimand) -> Checked[None]:
        yield estimand.design.has_two_units(unless=has_counts(estimand))

    def function(estimand: Estimand, alpha: Array) -> Intervals:
        return select(
            has_counts(estimand),
            lambda: through_link(outcomes.wilson_or_modified)(estimand, alpha),
            lambda: DEFAULT.function(estimand, alpha),
        )

    if isinstance(models[0], Buffer):
        return DEFAULT
    return IntervalMethod(DEFAULT.name, function, DEFAULT.reference, needs)
