"""What a metric asks of a model, and what the model returns."""

from dataclasses import dataclass
from typing import Any

from evalcore.base.records import Record, static
from evalcore.base.types import ArrayLike
from evalcore.inputs.labels import Classes

PREDICT = ("predict",)
SCORE_METHODS = ("decision_function", "predict_proba")


class OutputError(ValueError):
    """A model's output has no reading, or more than one."""


@dataclass(frozen=True)
class OutputSpec:
    """What a metric needs of each model. Metrics with equal needs use the same predictions."""

    methods: tuple[str, ...]
    """The model's methods that would serve, in order of preference."""
    ndim: int
    """The number of axes of the targets."""
    classes: Classes = ()
    """The class of each column of scores."""
    for_many_classes: tuple[str, ...] = ()
    """Under `jit`, where two classes were assumed: the methods for a model that shows more."""
    class_axis: int = -1
    """Where the model has its classes. They are moved to the end."""
    per_label: bool = False
    """Whether scores have a column for each column of 0/1 targets, and none for each class."""
    one_hot: bool = False
    """Whether a predicted row has to mark one class."""
    column: int | None = None
    """If the metric takes the score of just one of two classes, that class's column."""
    refuses_outlier_detectors: bool = False
    """Whether an outlier detector's classes, −1 and 1, would be mistaken for other ones."""
    ambiguity: str | None = None
    """The error for a model that has scores, if the metric may want those or its labels."""


class ModelOutput(Record):
    """What one of a model's methods returned, in whatever container the model chose."""

    values: ArrayLike
    classes: Any
    """The model's `classes_` if it has them: a vector, or a list of those for several outputs."""
    method: str = static()
