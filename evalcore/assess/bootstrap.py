"""The bootstrap distribution of a metric."""

import pickle
from collections.abc import Hashable
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from evalcore import metrics
from evalcore.arrays import clip, namespace, rounded_outwards
from evalcore.assess.evidence import Evidence
from evalcore.assess.fit import Wanted, flag
from evalcore.assess.resampled import RESAMPLED, Draws, resampled
from evalcore.assess.study import Study
from evalcore.backend import Array, Record, Shape, static
from evalcore.inputs.design import Keywords
from evalcore.inputs.door import Door
from evalcore.inputs.options import Alternative, backend_for, check_choice, check_flags, tail_of
from evalcore.metrics import MetricLike
from evalcore.metrics.sample import Sample
from evalcore.resampling.draws import Scheme
from evalcore.resampling.request import Request
from evalcore.resampling.studentized import studentized
from evalcore.resampling.summaries import mean_of, spread_of
from evalcore.results import Estimate
from evalcore.results.codes import Note
from evalcore.results.labelled import Labelled
from evalcore.results.text import rounded


class Bootstrap(Labelled, Record):
    """A metric's `value`, its `replicates`, and their `std_error` and `bias`."""

    value: Array
    std_error: Array
    bias: Array
    acceleration: Array
    undefined: Array
    """How many replicates are NaN, and so left out of everything else."""
    n: Array
    note_bits: Array
    origin: Array
    centred: Array
    """The value, then the replicates, along the last axis; all less `origin`."""
    step: Array
    bounds: Array
    name: str = static()
    shape: Shape = static()
    source: "Source | None" = None
    label_codes: Array | None = None
    label_names: tuple[Hashable, ...] | None = static(default=None)

    shown = ("name", "value", "std_error", "bias", "acceleration", "resamples", "undefined", "n")

    @property
    def resamples(self) -> int:
        return int(self.centred.shape[-1] - 1)

    @property
    def replicates(self) -> Array:
        """Of shape (resamples, ...), where the rest is the shape of the metric's value."""
        xp = namespace(self.centred)
        values = clip(
            self.origin[..., None] + self.centred[..., 1:],
            self.bounds[..., :1],
            self.bounds[..., 1:],
        )
        return xp.moveaxis(values, -1, -1 - len(self.shape))

    def interval(
        self, method: str = "bca", *, level: float = 0.95, alternative: Alternative = "two-sided"
    ) -> Estimate:
        """A "bca", "percentile", "basic", "normal" or "studentized" interval.

        The last resamples again, to get each replicate's own standard error.
        """
        check_choice(method, "method", RESAMPLED)
        wanted = Wanted(level, alternative)
        door = Door(self.centred)
        xp, tails = door.xp, door.xp.asarray([tail_of(*wanted)])

        def column(x: Array, width: int = 1) -> Array:
            return xp.reshape(door.home.asarray(x), (-1, width))

        centred = door.fetch(column(self.centred, self.resamples + 1))
        bounds = door.fetch(column(self.bounds, 2))
        draws = Draws(
            origin=door.fetch(column(self.origin)),
            centred=centred[:, :1],
            replicates=centred[:, 1:],
            step=door.fetch(column(self.step)),
            bounds=(bounds[:, :1], bounds[:, 1:]),
            epsilon=door.engine_epsilon,
            acceleration=lambda: door.fetch(column(self.acceleration)),
            studentized=lambda: self._studentized(door),
        )
        fit, value = resampled(draws, method, tails), door.fetch(column(self.value))
        result = wanted.estimate(
            fit, value, column(self.n), self.name, draws.bounds, self.value.shape
        )
        valid = door.home.asarray(self.note_bits) != int(Note.INVALID)
        result = replace(result, label_codes=self.label_codes, label_names=self.label_names)
        return result.voided(valid).exported(door)

    def narrowed(self) -> "Bootstrap":
        """What float32 rounds off the origin moves to `centred`, where it still has digits."""
        origin = np.asarray(self.origin).astype(np.float32)
        lowest, highest = rounded_outwards(self.bounds[..., 0], self.bounds[..., 1])
        return replace(
            self,
            origin=origin,
            centred=self.centred + (self.origin - origin)[..., None],
            bounds=np.stack([lowest, highest], axis=-1),
        )

    def __getstate__(self) -> dict[str, Any]:
        """A lambda cannot be pickled. Only a studentized interval needs the metric again."""
        try:
            pickle.dumps(self.source and (self.source.sample.metric, self.source.request.mesh))
        except (pickle.PicklingError, AttributeError, TypeError):
            return vars(self) | {"source": None}
        return vars(self)

    def _studentized(self, door: Door) -> tuple[Array, Array, Array]:
        if (
            self.source is None
            or self.source.sample.scores.ndim != 1
            or self.value.shape != self.shape
        ):
            raise ValueError(
                "ask for a studentized interval before stacking, indexing or pickling results"
            )
        parts = studentized(door, self.source.sample, self.source.request)
        return door.fetch(parts[0]), door.fetch(parts[1]), door.fetch(parts[2])

    def _entry(self, index: int) -> "Bootstrap":
        shape = self.shape if self.value.ndim > len(self.shape) else self.shape[1:]
        return Labelled._entry(replace(self, source=None, shape=shape), index)

    def sentences(self) -> list[str]:
        value = rounded(self.value, self.value + self.std_error)[0]
        return [
            f"{self.titled(self.name)} = {value} (standard error {float(self.std_error):.2g}, "
            f"bias {float(self.bias):.1g}; {self.resamples:,} resamples), n = {int(self.n):,}"
        ]


class Source(Record):
    """What it takes to draw the resamples again."""

    sample: Sample
    request: Request


def bootstrap(
    metric: MetricLike,
    *data: Any,
    resamples: int = 10_000,
    scheme: Scheme = "efron",
    independent: bool = False,
    mask: Any = None,
    weights: Any = None,
    groups: Any = None,
    strata: Any = None,
    over: Literal["rows", "groups"] = "rows",
    rng: Any = 0,
    backend: str | None = None,
    mesh: Any = None,
) -> Bootstrap:
    """Resample `data`, and compute `metric` each time.

    The options that `estimate` has mean the same here.

    Args:
        scheme: The resample weights: "efron" (multinomial), "poisson" or "bayesian".
        independent: Draw each resample on its own, in place of rotating a few, which is far
            quicker and leaves them very slightly dependent.
        mesh: A `jax.sharding.Mesh` over which to spread the resamples. It changes no replicate.

    >>> boot = bootstrap("mean", [1.2, 0.4, 3.1, 0.8, 2.2, 1.7])
    >>> boot.replicates.shape, boot.interval("bca").method
    ((10000,), 'bca')
    """
    check_choice(scheme, "scheme", ("efron", "poisson", "bayesian"))
    check_flags(independent=independent)
    definition = metrics.get(metric)
    keywords = Keywords(mask, weights, groups, strata, over)
    door = definition.door(data, (*keywords, rng), backend_for(backend, mesh))
    study = Study(
        door, definition.rows(door, data, keywords), resamples, rng, scheme, independent, mesh
    )
    evidence, xp, shape = Evidence(study, None), door.xp, study.sample.shape
    draws = study.replicates

    def shaped(x: Array, *last: int) -> Array:
        full = xp.broadcast_to(
            xp.reshape(x, (-1, *(last or (1,)))), (draws.shape[0], *(last or (1,)))
        )
        return xp.reshape(full, shape + last)

    undefined = xp.count_nonzero(xp.isnan(draws), axis=1)
    result = Bootstrap(
        value=shaped(evidence.value),
        std_error=shaped(spread_of(draws)),
        bias=shaped(mean_of(draws - evidence.centred)),
        acceleration=shaped(evidence.acceleration),
        undefined=shaped(undefined),
        n=shaped(study.design.rows),
        note_bits=shaped(flag(Note.UNDEFINED_REPLICATES, undefined > 0, draws)),
        origin=shaped(evidence.origin),
        centred=shaped(xp.concat([evidence.centred, draws], axis=1), resamples + 1),
        step=shaped(evidence.step),
        bounds=shaped(xp.stack(evidence.range), 2),
        name=study.metric.name,
        shape=shape,
    )
    exported = result.labelled(study.metric.labels).exported(door)
    return replace(exported, source=Source(study.drawable, study.request))
