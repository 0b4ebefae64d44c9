"""Move an experiment's data to the JAX device, where text labels have to be class numbers."""

from dataclasses import dataclass, replace

import numpy as np

from evalcore.base.arrays import is_text
from evalcore.base.types import Array, ArrayLike, HostArray
from evalcore.learners.features import map_arrays
from evalcore.learners.protocol import Model
from evalcore.shell.checks import checked, numbers
from evalcore.shell.convert import to_numpy
from evalcore.shell.fits import for_tracing, to_device
from evalcore.splits.rows import Features
from evalcore.validation.data.experiment import Experiment
from evalcore.validation.fitting.program import DeviceData
from evalcore.validation.outputs.columns import arranged
from evalcore.validation.outputs.spec import PREDICT, ModelOutput, OutputError, OutputSpec


def on_device(experiment: Experiment) -> DeviceData:
    """The features, the targets with text as class numbers, and the weights."""
    targets = experiment.targets
    y = np.searchsorted(experiment.classes, targets.y) if is_text(targets.y) else targets.y
    xp = for_tracing().xp
    return DeviceData(
        x=features_on_device(experiment.x),
        y=xp.asarray(to_device(np.reshape(y, experiment.y_shape), "y")),
        weights=None if targets.weights is None else xp.asarray(targets.weights),
    )


def features_on_device(x: Features) -> Features:
    """Each array in `x` on the device, once it is known to have finite numbers."""

    def moved(part: ArrayLike) -> Array:
        array = to_numpy(part, "x")
        checked(numbers(array, "x"))
        return for_tracing().xp.asarray(to_device(array, "x"))

    return map_arrays(moved, x)


def arranged_with_labels(output: ModelOutput, spec: OutputSpec, experiment: Experiment) -> Array:
    """A traced model's output as a metric takes it, with the text put back for class numbers."""
    if not is_text(experiment.targets.y):
        return arranged(output, spec)
    classes = experiment.classes
    if spec.methods == PREDICT:
        return _labels(arranged(output, spec), classes)
    codes = np.arange(len(classes)) if output.classes is None else output.classes
    return arranged(replace(output, classes=_labels(codes, classes)), spec)


def _labels(given: ArrayLike, classes: HostArray) -> HostArray:
    codes = np.asarray(given)
    if not np.isin(codes, np.arange(len(classes))).all():
        raise OutputError(
            f"the model was fitted on class numbers from 0 to {len(classes) - 1}, but gives others"
        )
    return np.asarray(classes[codes.astype(int)])


@dataclass(frozen=True, eq=False)
class Relabelled:
    """A model that was fitted on class numbers, and predicts the labels that they stand for."""

    model: Model
    labels: HostArray
    classes_: HostArray

    @staticmethod
    def of(model: Model, labels: HostArray) -> "Relabelled":
        """Wrap `model`, whose class number i is `labels[i]`."""
        codes = getattr(model, "classes_", None)
        return Relabelled(model, labels, labels if codes is None else _labels(codes, labels))

    def predict(self, x: Features) -> HostArray:
        """Each row's label."""
        return _labels(self.model.predict(x), self.labels)

    def __getattr__(self, name: str) -> object:
        # pickle asks for attributes before it has restored `model`.
        return getattr(self.__dict__.get("model"), name)
