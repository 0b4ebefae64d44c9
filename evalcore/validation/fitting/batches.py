"""Run a traceable learner's fits on JAX for data on the host, as few compiled programs."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar, cast

import numpy as np

from evalcore.base.arrays import is_text, split_evenly
from evalcore.base.types import Key
from evalcore.learners.interface import is_pairwise
from evalcore.learners.protocol import Learner, Model, ModelT
from evalcore.shell.fits import can_leave_program, for_tracing, packed
from evalcore.shell.programs import Packed
from evalcore.validation.data.experiment import Experiment
from evalcore.validation.data.splitting import padded_rows
from evalcore.validation.fitting.plan import FitError, FitPlan, failing_as
from evalcore.validation.fitting.program import (
    DeviceData,
    FitBatch,
    PaddedSplits,
    fit_batch,
    mapped,
)
from evalcore.validation.fitting.queries import Predictions
from evalcore.validation.fitting.settings import Candidates, SettingGroup, TracedCandidates
from evalcore.validation.fitting.transfer import (
    Relabelled,
    arranged_with_labels,
    features_on_device,
    on_device,
)
from evalcore.validation.outputs.spec import ModelOutput

T = TypeVar("T")

MOST_OUTPUTS = 2**22
"""About how many predictions, or indices of training rows, one run of a program may have."""


def tracing_own_settings(run: Callable[[bool], T]) -> T:
    """`run(with_own)`: with the learner's own real settings traced, unless it branches on them."""
    try:
        return run(True)
    except FitError as error:
        if error.__cause__ is None:  # it was traced, and gave NaN
            raise
    return run(False)


def _key(experiment: Experiment) -> Key:
    return for_tracing().key(experiment.rng) if experiment.key is None else experiment.key


def traced_predictions(fits: FitPlan) -> Iterator[Predictions]:
    """Each split's predictions, from batches of splits that all have the same shapes."""
    experiment = fits.experiment
    count = len(fits.plan)
    data = on_device(experiment)
    query_x = data.x if fits.query_x is experiment.x else features_on_device(fits.query_x)
    train_length = fits.plan.outline.most_train
    query_length = max(len(fits.query_rows(split)) for split in range(count))
    per_split = max(train_length, query_length * len(fits.candidates))
    _, batch_size = split_evenly(count, MOST_OUTPUTS // per_split)
    forms = {own: TracedCandidates.of(fits.candidates, own) for own in (True, False)}

    def outputs_of(splits: PaddedSplits) -> list[list[ModelOutput]]:
        def run(with_own: bool) -> list[list[ModelOutput]]:
            by_setting: dict[int, list[ModelOutput]] = {}
            mesh = experiment.placement.mesh
            for group in forms[with_own].groups:
                batch = FitBatch(_key(experiment), data, query_x, splits, group, fits.specs, mesh)
                by_setting |= _run(fits, batch)
            return [by_setting[setting] for setting in range(len(fits.candidates))]

        return tracing_own_settings(run)

    for start in range(0, count, batch_size):
        # The last batch is filled up with the last split.
        numbers = np.minimum(np.arange(start, start + batch_size), count - 1)
        train = [fits.plan.folds.train(split) for split in numbers]
        query = [fits.query_rows(split) for split in numbers]
        splits = PaddedSplits(
            numbers=numbers,
            train=padded_rows(train, train_length),
            train_sizes=np.array([len(rows) for rows in train]),
            query=padded_rows(query, query_length),
        )
        outputs = outputs_of(splits)
        for place in range(min(batch_size, count - start)):
            yield _of_split(fits, outputs, place, len(query[place]))


def _run(fits: FitPlan, batch: FitBatch) -> dict[int, list[ModelOutput]]:
    """For each of the batch's settings, its outputs on the host, stacked by split."""
    positions = batch.group.positions
    first_split = int(batch.splits.numbers[0])
    placement = for_tracing()
    with failing_as(fits.describe(first_split, positions[0])):
        results = placement.compile(fit_batch)(batch)
    has_no_nan = np.asarray(results.has_no_nan)
    if not has_no_nan.all():
        split, place = divmod(int(has_no_nan.argmin()), len(positions))
        description = fits.describe(first_split + split, positions[place])
        raise FitError(f"the fit failed on {description}: it gives NaN")
    outputs = [mapped(np.asarray, output) for output in results.outputs]
    return {
        position: [_indexed(output, slice(place, None, len(positions))) for output in outputs]
        for place, position in enumerate(positions)
    }


def _indexed(output: ModelOutput, index: int | slice) -> ModelOutput:
    return mapped(lambda stacked: np.asarray(stacked)[index], output)


def _of_split(
    fits: FitPlan, outputs: Sequence[Sequence[ModelOutput]], place: int, rows: int
) -> Predictions:
    """The predictions of one split of a batch, without the padding after its `rows`."""
    predictions = {}
    for number, spec in enumerate(fits.specs):
        of_settings = [_indexed(of_setting[number], place) for of_setting in outputs]
        columns = [arranged_with_labels(each, spec, fits.experiment)[:rows] for each in of_settings]
        predictions[spec] = np.stack(columns)
    return predictions


def fit_all_on_device(learner: Learner[ModelT], experiment: Experiment) -> ModelT:
    """The model of all the experiment's rows."""
    # On a CPU, JAX may view NumPy's memory, and the model may keep what it is given: so copy.
    data = on_device(experiment.take(np.arange(experiment.n), is_pairwise(learner)))
    key = _key(experiment)
    placement = for_tracing()

    def run(with_own: bool) -> Packed | None:
        (group,) = TracedCandidates.of(Candidates(learner), with_own).groups
        with failing_as("all rows"):
            return placement.compile(_fit_all)(group, key, data)

    fitted = tracing_own_settings(run)
    model: ModelT = data.fit(learner, key) if fitted is None else fitted.unpack()
    if not is_text(experiment.targets.y):
        return model
    return cast(ModelT, Relabelled.of(model, experiment.classes))  # it passes all attributes on


def _fit_all(group: SettingGroup, key: Key, data: DeviceData) -> Packed | None:
    model: Model = data.fit(group.learner_at(0), key)
    return packed(model) if can_leave_program(model) else None
