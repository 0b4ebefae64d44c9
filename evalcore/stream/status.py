"""A state's first array: its format, what its batches have shown, and which metrics it holds."""

import json
from collections.abc import Sequence
from dataclasses import fields
from hashlib import sha256
from typing import NamedTuple

import numpy as np

from evalcore.base.arrays import as_integer, namespace
from evalcore.base.checks import Check, Checked
from evalcore.base.types import Array, Namespace
from evalcore.inputs.codings import NO, LabelFacts
from evalcore.metrics.metric import Metric
from evalcore.shell.checks import checked

FORMAT_VERSION = 2

OTHER_METRICS = (
    "the state's arrays are those of another stream. Load a checkpoint into the result of the "
    "same init or anytime call: the same metrics, options and slices, and a list in the same order"
)


class Flags(NamedTuple):
    """What some batch has shown. Checkpoints store these in this order, then the labels' facts."""

    spoiled: Array = NO
    """It had a bad value."""
    weighted: Array = NO
    grouped: Array = NO
    ungrouped: Array = NO
    unchecked: Array = NO
    """It came in format 1, which has no checksums."""


def fresh_status(xp: Namespace, fingerprint: int) -> Array:
    return as_integer(xp.asarray([FORMAT_VERSION, 0, fingerprint]))


def flags_of(status: Array) -> tuple[Flags, LabelFacts]:
    count = len(Flags._fields)
    xp = namespace(status)
    bits = xp.unstack((status[1] >> xp.arange(count + len(LabelFacts._fields))) & 1 == 1)
    return Flags(*bits[:count]), LabelFacts(*bits[count:])


def with_flags(status: Array, shown: Array) -> Array:
    """`status` with more flags, from a Boolean for each of them and of the labels' facts."""
    xp = namespace(status, shown)
    bits = xp.sum(as_integer(shown) << xp.arange(shown.shape[0]))
    return status | xp.astype(bits * as_integer(xp.arange(3) == 1), status.dtype)


def joined(status: Array, other: Array) -> Array:
    """With the flags of both. A version or fingerprint on which they differ becomes invalid."""
    xp = namespace(status, other)
    other = xp.astype(other, status.dtype)
    return xp.where(xp.arange(3) == 1, status | other, xp.where(status == other, status, -1))


def require_own(status: Array, fingerprint: int) -> Checked[None]:
    """Refuse arrays that a loader put into the structure of another stream."""
    rule = (
        f"the state's format version is not {FORMAT_VERSION}. Open checkpoints with "
        "ec.stream.load, and combine states with ec.stream.merge, never by adding their arrays"
    )
    yield Check(status.shape == (3,) and status[0] == FORMAT_VERSION, rule)
    yield Check(status[2] == fingerprint, OTHER_METRICS)


def require_each_own(statuses: Array, fingerprint: int) -> None:
    """The same on the host, for states that may be stacked."""
    for status in np.reshape(statuses, (-1, statuses.shape[-1])):
        checked(require_own(status, fingerprint))


def require_one_design(flags: Flags) -> Checked[None]:
    yield Check(~(flags.grouped & flags.ungrouped), "pass groups= with every batch, or with none")


def description_of(metric: Metric) -> list[object]:
    """What a metric is, in public terms alone, so that no later release changes it.

    Options at their defaults are left out, as an option that is added later will be.
    """
    options = {
        field.name: value
        for field in fields(metric.options)
        if field.name != "offered"
        and (value := getattr(metric.options, field.name)) != field.default
    }
    return [metric.name, metric.bounds, metric.labels is not None, sorted(options.items())]


def fingerprint_of(description: object) -> int:
    """31 bits of a hash of text, numbers and lists, in which 1, 1.0 and True are alike."""

    def canonical(x: object) -> object:
        if isinstance(x, Sequence) and not isinstance(x, str):
            return [canonical(item) for item in x]
        return x if x is None or isinstance(x, str) else float(x).hex()  # type: ignore[arg-type]

    return int.from_bytes(sha256(json.dumps(canonical(description)).encode()).digest()[:4]) >> 1
