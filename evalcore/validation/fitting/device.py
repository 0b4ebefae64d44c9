"""Move an experiment's data to the JAX device, where text labels have to be class numbers."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from evalcore.arrays import is_text
from evalcore.backend import load
from evalcore.base.types import Array, ArrayLike, HostArray
from evalcore.inputs.convert import to_numpy
from evalcore.inputs.door import Door
from evalcore.inputs.samples import host_door
from evalcore.learners.features import map_arrays
from evalcore.learners.interface import normalized
from evalcore.learners.protocol import Model
from evalcore.splits.rows import Features
from evalcore.validation.data.experiment import Experiment
from evalcore.validation.outputs.columns import arranged
from evalcore.validation.outputs.spec import PREDICT, ModelOutput, OutputError, OutputSpec


class DeviceData(NamedTuple):
    """An experiment's rows on the device."""

    x: Features
    """An array, or a dict of them."""
    y: Array
    weights: Array


def on_device(experiment: Experiment) -> DeviceData:
    """The features, the targets with text as class numbers, and the normalized weights."""
    targets = experiment.targets
    y = np.searchsorted(experiment.classes, targets.y) if is_text(targets.y) else targets.y
    if y.dtype == bool:
        y = y.astype(int)
    weights = np.ones(experiment.n) if targets.weights is None else normalized(targets.weights)
    return DeviceData(
        x=features_on_device(experiment.x),
        y=_moved(y.reshape(experiment.y_shape), "y"),
        weights=_moved(np.asarray(weights), "weights"),
    )


def features_on_device(x: Features) -> Features:
    """Each array in `x` on the device, once it is known to have finite numbers."""

    def checked(part: ArrayLike) -> Array:
        array = to_numpy(part, "x")
        host_door().numbers(array, "x")
        return _moved(array, "x")

    return map_arrays(checked, x)


def _moved(values: HostArray, name: str) -> Array:
    """`values` on the device. Integers that would wrap around there are refused."""
    if values.dtype.kind in "iu":
        return Door(values, backend="jax", on_engine=True).array(values, name)
    return load("jax").asarray(values)


def arranged_with_labels(
    output: ModelOutput, spec: OutputSpec, experiment: Experiment
) -> HostArray:
    """A traced model's output as a metric takes it, with the text put back for class numbers."""
    if not is_text(experiment.targets.y):
        return arranged(output, spec)
    classes = experiment.classes
    if spec.methods == PREDICT:
        return _labels(arranged(output, spec), classes)
    numbers = np.arange(len(classes)) if output.classes is None else output.classes
    return arranged(replace(output, classes=_labels(numbers, classes)), spec)


def _labels(given: ArrayLike, classes: HostArray) -> HostArray:
    numbers = np.asarray(given)
    if not np.isin(numbers, np.arange(len(classes))).all():
        raise OutputError(
            f"the model was fitted on class numbers from 0 to {len(classes) - 1}, but gives others"
        )
    return classes[numbers.astype(int)]


@dataclass(frozen=True, eq=False)
class Relabelled:
    """A model that was fitted on class numbers, and predicts the labels that they stand for."""

    model: Model
    labels: HostArray
    classes_: HostArray

    @staticmethod
    def of(model: Model, labels: HostArray) -> "Relabelled":
        """Wrap `model`, whose class number i is `labels[i]`."""
        numbers = getattr(model, "classes_", None)
        return Relabelled(model, labels, labels if numbers is None else _labels(numbers, labels))

    def predict(self, x: Features) -> HostArray:
        """Each row's label."""
        return _labels(self.model.predict(x), self.labels)

    def __getattr__(self, name: str) -> object:
        # pickle asks for attributes before it has restored `model`.
        return getattr(self.__dict__.get("model"), name)
