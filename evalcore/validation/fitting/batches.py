"""Run a traceable learner's fits on JAX, as few compiled programs.

Folds, seeds and real-valued settings are arguments of a program. Any other setting, such as a
network's width, may change its shapes, and so takes a program of its own.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, cast

import numpy as np

from evalcore.base.arrays import is_text, split_evenly
from evalcore.base.types import HostArray
from evalcore.learners.interface import with_settings
from evalcore.learners.protocol import Learner, ModelT
from evalcore.shell.fits import for_tracing
from evalcore.splits.rows import Features, is_dict_of_arrays
from evalcore.validation.data.experiment import Experiment
from evalcore.validation.fitting.device import (
    Relabelled,
    arranged_with_labels,
    features_on_device,
    on_device,
)
from evalcore.validation.fitting.plan import FitError, FitPlan, Predictions, failing_as
from evalcore.validation.fitting.program import (
    FitBatch,
    PaddedSplits,
    StaticLearner,
    fit_batch,
    mapped,
)
from evalcore.validation.outputs.spec import ModelOutput

MOST_OUTPUTS = 2**22
"""About how many predictions, or indices of training rows, one run of a program may have."""


class SettingGroup(NamedTuple):
    """Settings that differ in real numbers alone, so that one program serves them all."""

    positions: list[int]
    learner: StaticLearner
    """The learner with the settings that they have in common."""
    real_settings: Mapping[str, HostArray]


def _setting_groups(plan: FitPlan) -> list[SettingGroup]:
    alike = defaultdict(list)
    for position, setting in enumerate(plan.settings):
        structure = {name: None if isinstance(x, float) else x for name, x in setting.items()}
        alike[repr(structure)].append(position)
    groups = []
    for positions in alike.values():
        first = plan.settings[positions[0]]
        fixed = {name: x for name, x in first.items() if not isinstance(x, float)}
        real = {
            name: np.array([plan.settings[i][name] for i in positions])
            for name in first.keys() - fixed.keys()
        }
        groups.append(
            SettingGroup(positions, StaticLearner.of(with_settings(plan.learner, fixed)), real)
        )
    return groups


def traced_predictions(plan: FitPlan) -> Iterator[Predictions]:
    """Each split's predictions, from batches of splits that all have the same shapes."""
    experiment = plan.experiment
    count = len(plan.folds)
    data = on_device(experiment)
    query_x = data.x if plan.query_x is experiment.x else features_on_device(plan.query_x)
    train_length = int(plan.folds.sizes().train.max())
    query_length = max(len(plan.query_rows(split)) for split in range(count))
    per_split = max(train_length, query_length * len(plan.settings))
    _, batch_size = split_evenly(count, MOST_OUTPUTS // per_split)
    groups = _setting_groups(plan)
    for start in range(0, count, batch_size):
        # The last batch is filled up with the last split.
        numbers = np.minimum(np.arange(start, start + batch_size), count - 1)
        train = [plan.folds.train(split) for split in numbers]
        query = [plan.query_rows(split) for split in numbers]
        splits = PaddedSplits(
            numbers=numbers,
            train=_padded(train, train_length),
            train_sizes=np.array([len(rows) for rows in train]),
            query=_padded(query, query_length),
        )
        by_setting: dict[int, list[ModelOutput]] = {}
        for group in groups:
            batch = FitBatch(
                key=for_tracing().key(experiment.rng),
                data=data,
                query_x=query_x,
                splits=splits,
                real_settings=group.real_settings,
                settings=len(group.positions),
                learner=group.learner,
                specs=plan.specs,
                size=_size(data.x),
                mesh=experiment.placement.mesh,
            )
            by_setting |= _run(plan, batch, group.positions)
        outputs = [by_setting[setting] for setting in range(len(plan.settings))]
        for place in range(min(batch_size, count - start)):
            yield _of_split(plan, outputs, place, len(query[place]))


def _size(x: Features) -> int:
    if is_dict_of_arrays(x):
        return sum(_size(part) for part in x.values())
    return int(getattr(x, "size", 0))


def _padded(rows: Sequence[HostArray], length: int) -> HostArray:
    """Each vector of rows, repeated cyclically up to `length`."""
    return np.array([np.resize(each, length) for each in rows], np.int32)


def _run(plan: FitPlan, batch: FitBatch, positions: Sequence[int]) -> dict[int, list[ModelOutput]]:
    """For the setting at each of these `positions`, its outputs on the host, stacked by split."""
    first_split = int(batch.splits.numbers[0])
    placement = for_tracing()
    with failing_as(plan.describe(first_split, positions[0])):
        results = placement.compile(fit_batch)(batch)
    has_no_nan = np.asarray(results.has_no_nan)
    if not has_no_nan.all():
        split, place = divmod(int(has_no_nan.argmin()), len(positions))
        description = plan.describe(first_split + split, positions[place])
        raise FitError(f"the fit failed on {description}: it gives NaN")
    outputs = [mapped(np.asarray, output) for output in results.outputs]
    return {
        position: [_indexed(output, slice(place, None, len(positions))) for output in outputs]
        for place, position in enumerate(positions)
    }


def _indexed(output: ModelOutput, index: int | slice) -> ModelOutput:
    return mapped(lambda stacked: np.asarray(stacked)[index], output)


def _of_split(
    plan: FitPlan, outputs: Sequence[Sequence[ModelOutput]], place: int, rows: int
) -> Predictions:
    """The predictions of one split of a batch, without the padding after its `rows`."""
    predictions = {}
    for number, spec in enumerate(plan.specs):
        of_settings = [_indexed(of_setting[number], place) for of_setting in outputs]
        columns = [arranged_with_labels(each, spec, plan.experiment)[:rows] for each in of_settings]
        predictions[spec] = np.stack(columns)
    return predictions


def fit_all_on_device(learner: Learner[ModelT], experiment: Experiment) -> ModelT:
    """The model of all the experiment's rows."""
    # On a CPU, JAX may view NumPy's memory, and the model may keep what it is given: so copy.
    data = on_device(experiment.take(np.arange(experiment.n), learner))
    model = learner.fit(for_tracing().key(experiment.rng), data.x, data.y, data.weights)
    if not is_text(experiment.targets.y):
        return model
    return cast(ModelT, Relabelled.of(model, experiment.classes))  # it passes all attributes on
