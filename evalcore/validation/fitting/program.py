"""One traced fit, and the compiled program that makes a batch of them for data on the host.

A weight of zero does not hide a row from BatchNorm or from standardization. So each fit gets its
training rows only, gathered by index, and padded to a common length with more of the same rows.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from evalcore.backend import backend_of
from evalcore.base.arrays import as_float, as_integer, is_boolean, namespace
from evalcore.base.records import Record, static
from evalcore.base.types import Array, ArrayLike, HostArray, Key, Mesh
from evalcore.learners.features import arrays_of, as_given
from evalcore.learners.interface import normalized
from evalcore.learners.protocol import Learner, Model, ModelT
from evalcore.splits.outline import RowSet
from evalcore.splits.rows import Features
from evalcore.validation.data.experiment import features_for
from evalcore.validation.fitting.settings import SettingGroup
from evalcore.validation.outputs.reading import call_model
from evalcore.validation.outputs.spec import ModelOutput, OutputSpec


class DeviceData(NamedTuple):
    """An experiment's rows on the device."""

    x: Features
    y: Array
    weights: Array | None

    @property
    def size(self) -> int:
        """About how many numbers one fit holds at a time."""
        return sum(part.size for part in arrays_of(self.x)) // 4

    def fit(self, learner: Learner[ModelT], key: Key, train: RowSet | None = None) -> ModelT:
        """The model of the rows `train`, or of all."""
        xp = namespace(self.y)
        y = as_integer(self.y) if is_boolean(self.y) else self.y
        weights = xp.ones(y.shape[0]) if self.weights is None else self.weights
        if train is None:
            return learner.fit(key, as_given(self.x), y, normalized(weights))
        rows, present = train
        copies = 1.0 if present is None else as_float(present)
        x = features_for(learner, self.x, rows, rows)
        return learner.fit(key, x, y[rows], normalized(weights[rows], copies))


class TracedOutputs(NamedTuple):
    """What a traced model gives for some rows."""

    outputs: list[ModelOutput]
    """One for each spec."""
    has_no_nan: Array


def traced_outputs(
    model: Model, x: Features, specs: Sequence[OutputSpec], like: Array
) -> TracedOutputs:
    """Call the methods that the `specs` ask for."""
    xp = namespace(like)
    outputs = [call_model(model, spec, x) for spec in specs]
    # A diverged classifier still predicts classes, but its scores give it away.
    scores = model.decision_function(x) if hasattr(model, "decision_function") else 0.0
    arrays = [scores, *(output.values for output in outputs)]
    return TracedOutputs(outputs, xp.all(xp.stack([~xp.any(xp.isnan(x)) for x in arrays])))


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
    group: SettingGroup
    specs: tuple[OutputSpec, ...] = static()
    mesh: Mesh | None = static()


def fit_batch(batch: FitBatch) -> TracedOutputs:
    """Fit and predict, stacked split by split and within that setting by setting."""
    backend = backend_of(batch.data.y)
    xp = backend.xp
    splits = batch.splits
    count, length = splits.train.shape
    settings = len(batch.group)

    def fit_one(index: Array) -> TracedOutputs:
        split = index // settings
        learner = batch.group.learner_at(index % settings)
        train = RowSet(splits.train[split, :], xp.arange(length) < splits.train_sizes[split])
        model = batch.data.fit(
            learner, backend.random.fold(batch.key, splits.numbers[split]), train
        )
        x = features_for(learner, batch.query_x, splits.query[split, :], train.rows)
        outputs, has_no_nan = traced_outputs(model, x, batch.specs, index)
        return TracedOutputs([mapped(xp.asarray, output) for output in outputs], has_no_nan)

    return backend.map(fit_one, count * settings, batch.data.size, batch.mesh)


def mapped(function: Callable[[ArrayLike], Array], output: ModelOutput) -> ModelOutput:
    """`output` with `function` applied to each of its arrays."""
    classes = None if output.classes is None else function(output.classes)
    return ModelOutput(function(output.values), classes, output.method)
