"""The compiled program that fits a batch of splits and real-valued settings side by side.

A weight of zero does not hide a row from BatchNorm or from standardization. So each fit gets its
training rows only, gathered by index, and padded to a common length with more of the same rows.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from evalcore.backend import backend_of
from evalcore.base.arrays import as_float
from evalcore.base.records import Record, static
from evalcore.base.types import Array, ArrayLike, HostArray, Key, Mesh
from evalcore.learners.features import map_arrays
from evalcore.learners.interface import normalized, with_settings
from evalcore.learners.protocol import Learner
from evalcore.splits.rows import Features
from evalcore.validation.fitting.device import DeviceData
from evalcore.validation.outputs.reading import call_model
from evalcore.validation.outputs.spec import ModelOutput, OutputSpec


@dataclass(frozen=True)
class StaticLearner:
    """A learner as a static argument, by which compiled programs are looked up."""

    learner: Learner = field(compare=False)
    cache_key: object

    @staticmethod
    def of(learner: Learner) -> "StaticLearner":
        """Only a learner that cannot change reuses the programs of an equal one."""
        parameters = getattr(learner, "__dataclass_params__", None)
        if parameters is None or not parameters.frozen:
            return StaticLearner(learner, object())
        try:
            return StaticLearner(learner, (hash(learner), learner))
        except TypeError:  # one of its fields is mutable
            return StaticLearner(learner, object())


class PaddedSplits(NamedTuple):
    """The rows of a batch of splits, repeated up to common lengths."""

    numbers: HostArray
    """Each split's position in the fold plan, which seeds its fits."""
    train: HostArray
    """Of shape (splits, rows)."""
    train_sizes: HostArray
    """How many of each split's `train` are not padding."""
    query: HostArray
    """Of shape (splits, rows)."""


class FitBatch(Record):
    """The arguments of the compiled program."""

    key: Key
    data: DeviceData
    query_x: Features
    splits: PaddedSplits
    real_settings: Mapping[str, HostArray]
    """For each real-valued hyperparameter, its value at each setting."""
    settings: int = static()
    learner: StaticLearner = static()
    specs: tuple[OutputSpec, ...] = static()
    size: int = static()
    """About how many numbers the features have."""
    mesh: Mesh | None = static()


class BatchOutputs(NamedTuple):
    """The results of the fits, stacked split by split and within that setting by setting."""

    outputs: list[ModelOutput]
    """One for each spec."""
    has_no_nan: Array


def fit_batch(batch: FitBatch) -> BatchOutputs:
    """Fit and predict for every split and setting of the batch."""
    backend = backend_of(batch.data.y)
    xp = backend.xp
    splits = batch.splits
    count, length = splits.train.shape

    def rows_of(x: Features, rows: Array) -> Features:
        return map_arrays(partial(xp.take, indices=rows, axis=0), x)

    def fit_one(index: Array) -> BatchOutputs:
        split = index // batch.settings
        setting = index % batch.settings
        values = {name: each[setting] for name, each in batch.real_settings.items()}
        train = splits.train[split, :]
        is_real_row = as_float(xp.arange(length) < splits.train_sizes[split])
        model = with_settings(batch.learner.learner, values).fit(
            backend.random.fold(batch.key, splits.numbers[split]),
            rows_of(batch.data.x, train),
            rows_of(batch.data.y, train),
            normalized(xp.take(batch.data.weights, train), is_real_row),
        )
        query_x = rows_of(batch.query_x, splits.query[split, :])
        outputs = [mapped(xp.asarray, call_model(model, spec, query_x)) for spec in batch.specs]
        # A diverged classifier still predicts classes, but its scores give it away.
        scores = model.decision_function(query_x) if hasattr(model, "decision_function") else 0.0
        arrays = [scores, *(output.values for output in outputs)]
        return BatchOutputs(outputs, xp.all(xp.stack([~xp.any(xp.isnan(x)) for x in arrays])))

    return backend.map(fit_one, count * batch.settings, batch.size // 4, batch.mesh)


def mapped(function: Callable[[ArrayLike], Array], output: ModelOutput) -> ModelOutput:
    """`output` with `function` applied to each of its arrays."""
    classes = None if output.classes is None else function(output.classes)
    return ModelOutput(function(output.values), classes, output.method)
