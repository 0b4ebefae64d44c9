"""Every split's fits and predictions within one program, for rows that stay on a device."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np

from evalcore.backend import backend_of
from evalcore.base.arrays import namespace
from evalcore.base.types import Array, Key
from evalcore.learners.interface import is_pairwise
from evalcore.learners.linear.learners import Linear
from evalcore.learners.protocol import Model
from evalcore.validation.data.experiment import Experiment, check_kernel, features_for
from evalcore.validation.fitting.linear import fit_linear, split_predictions
from evalcore.validation.fitting.plan import failing_as
from evalcore.validation.fitting.program import DeviceData, traced_outputs
from evalcore.validation.fitting.queries import Collected, Request, Summarize, merged
from evalcore.validation.fitting.settings import SettingGroup, TracedCandidates
from evalcore.validation.outputs.columns import arranged

T = TypeVar("T")

TRACED = "the traced splits"


class GroupOutputs(NamedTuple):
    """What a group of settings predicts on one split."""

    outputs: list[Array]
    """For each spec, of shape (settings, rows, ...)."""
    succeeded: Array


Predict: TypeAlias = Callable[[Array, Array], GroupOutputs]
"""From a split's number and the rows to predict."""


def collect_on_device(
    candidates: TracedCandidates, request: Request, summarize: Summarize[T]
) -> Collected[T]:
    """One loop over the splits, which keeps of each only what `summarize` gives."""
    experiment = request.experiment
    outline = request.plan.outline
    backend = backend_of(experiment.targets.y)
    xp = backend.xp
    groups = candidates.groups
    are_linear = [isinstance(group.common.learner, Linear) for group in groups]
    predictors = [
        (_linear if is_linear else _traced)(group, request)
        for group, is_linear in zip(groups, are_linear, strict=True)
    ]
    order = np.argsort([position for group in groups for position in group.positions])

    def of_split(split: Array) -> tuple[T, Array]:
        queries = request.queries(split)
        each = [predict(split, xp.concat(queries.sets)) for predict in predictors]
        by_spec = zip(request.specs, *(x.outputs for x in each), strict=True)
        predictions = {spec: xp.concat(parts)[order, ...] for spec, *parts in by_spec}
        succeeded = xp.all(xp.concat([x.succeeded for x in each]))
        return summarize(split, queries, predictions), succeeded

    size = max(_data(experiment).size, outline.n) * (1 if all(are_linear) else len(candidates))
    mesh = None if all(are_linear) else experiment.placement.mesh
    stacked, succeeded = backend.map(of_split, len(outline), size, mesh)
    return Collected(merged(stacked), np.full(len(outline), outline.most_test), xp.all(succeeded))


def _data(experiment: Experiment) -> DeviceData:
    y = namespace(experiment.targets.y).reshape(experiment.targets.y, experiment.y_shape)
    return DeviceData(experiment.x, y, experiment.targets.weights)


def _key(experiment: Experiment) -> Key:
    assert experiment.key is not None
    return experiment.key


def _linear(group: SettingGroup, request: Request) -> Predict:
    learner = group.common.learner
    assert isinstance(learner, Linear)
    fits = fit_linear(learner, group.real["l2"], request.experiment, request.plan)

    def predict(split: Array, rows: Array) -> GroupOutputs:
        predictions = split_predictions(fits.models, split, fits.x, rows, request.specs)
        succeeded = fits.models.converged[split, :] & fits.valid
        return GroupOutputs([predictions[spec] for spec in request.specs], succeeded)

    return predict


def _traced(group: SettingGroup, request: Request) -> Predict:
    experiment = request.experiment
    check_kernel(is_pairwise(group.common.learner), experiment.x, experiment.n, experiment.n)
    data = _data(experiment)
    backend = backend_of(data.y)

    def predict(split: Array, rows: Array) -> GroupOutputs:
        train = request.plan.train(split)
        key = backend.random.fold(_key(experiment), split)

        def of_setting(index: Array) -> GroupOutputs:
            with failing_as(TRACED):
                learner = group.learner_at(index)
                model = data.fit(learner, key, train)
                x = features_for(learner, data.x, rows, train.rows)
                outputs, has_no_nan = traced_outputs(model, x, request.specs, rows)
            pairs = zip(outputs, request.specs, strict=True)
            return GroupOutputs([arranged(output, spec) for output, spec in pairs], has_no_nan)

        return backend.map(of_setting, len(group), data.size)

    return predict


def fit_all_in_program(group: SettingGroup, setting: Array | int, experiment: Experiment) -> Model:
    """The model of all the experiment's rows, at one of the group's settings."""
    with failing_as("all rows"):
        return _data(experiment).fit(group.learner_at(setting), _key(experiment))
