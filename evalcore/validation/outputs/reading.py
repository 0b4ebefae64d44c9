"""Call the method of a model that gives what a metric needs."""

from dataclasses import replace

from evalcore.base.arrays import is_real
from evalcore.base.types import Array, ArrayLike
from evalcore.inputs.alignment import check_column_order
from evalcore.learners.features import ColumnNames
from evalcore.learners.protocol import Model
from evalcore.learners.scikit.inspection import kind_of
from evalcore.shell.convert import to_numpy
from evalcore.shell.fits import is_traced_array
from evalcore.validation.outputs.columns import arranged
from evalcore.validation.outputs.spec import (
    PREDICT,
    SCORE_METHODS,
    ModelOutput,
    OutputError,
    OutputSpec,
)


def read(model: Model, spec: OutputSpec, x: object, y_columns: ColumnNames = None) -> Array:
    """What a metric needs of `model` on the rows `x`. `y_columns` are those of a frame `y`."""
    output = call_model(model, spec, x)
    if y_columns is not None and spec.ndim > 1:
        check_column_order("the model's output", output.values, y_columns)
    return arranged(output, spec)


def first_method(model: Model, spec: OutputSpec) -> str | None:
    """The first of the spec's methods that the model has."""
    return next((name for name in spec.methods if hasattr(model, name)), None)


def call_model(model: Model, spec: OutputSpec, x: object) -> ModelOutput:
    """Call the first of the spec's methods that the model has. This can be traced."""
    kind = kind_of(model)
    name = type(model).__name__
    if spec.refuses_outlier_detectors and kind == "outlier_detector":
        raise OutputError(
            f"{name} calls inliers 1 and outliers −1, and y has other labels, "
            "so either class may be the outliers. Code y in the same way"
        )
    has_scores = any(hasattr(model, method) for method in SCORE_METHODS)
    if spec.ambiguity and kind != "regressor" and getattr(model, "classifies", has_scores):
        raise OutputError(spec.ambiguity)
    if spec.methods == PREDICT:
        return ModelOutput(model.predict(x), None, "predict")
    classes = getattr(model, "classes_", None)
    if classes is None and kind in ("clusterer", "density_estimator"):
        raise OutputError(f"{name} scores its own clusters, not the classes of y")
    method = first_method(model, spec)
    if method is not None:
        output = ModelOutput(getattr(model, method)(x), classes, method)
        if spec.for_many_classes and getattr(output.values, "shape")[spec.ndim :] > (2,):  # noqa: B009
            return call_model(
                model, replace(spec, methods=spec.for_many_classes, for_many_classes=()), x
            )
        return output
    if classes is None and not has_scores:
        # A regressor's predictions serve as scores. Hard labels never do.
        values = model.predict(x)
        if kind == "regressor" or not _are_labels(values, spec):
            return ModelOutput(values, None, "predict")
    raise TypeError(f"the metric needs {' or '.join(spec.methods)}, but {name} has none")


def _are_labels(values: ArrayLike, spec: OutputSpec) -> bool:
    if is_traced_array(values):
        return not is_real(values)
    return set(to_numpy(values, "the predictions").ravel().tolist()) <= set(spec.classes)
