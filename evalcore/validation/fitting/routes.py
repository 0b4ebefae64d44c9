"""Choose the quickest way to run the fits that suits the learner."""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import TypeVar

import numpy as np

from evalcore.backend import backend_of
from evalcore.base.arrays import namespace
from evalcore.base.types import Array
from evalcore.learners.linear.learners import Linear
from evalcore.learners.linear.model import LinearModel
from evalcore.learners.protocol import Learner, Model, ModelT
from evalcore.shell.fits import can_leave_program
from evalcore.validation.data.experiment import Experiment
from evalcore.validation.fitting.batches import fit_all_on_device, traced_predictions
from evalcore.validation.fitting.device import collect_on_device, fit_all_in_program
from evalcore.validation.fitting.host import fit_all_on_host, host_predictions
from evalcore.validation.fitting.leave_one_out import collect_leave_one_out, has_closed_form
from evalcore.validation.fitting.linear import PenaltyPath, linear_predictions, penalty_path
from evalcore.validation.fitting.plan import FitPlan
from evalcore.validation.fitting.progress import with_progress
from evalcore.validation.fitting.queries import (
    Collected,
    Predictions,
    Queries,
    Request,
    Summarize,
    concatenated,
)
from evalcore.validation.fitting.settings import AnyCandidates, Candidates, SettingGroup

T = TypeVar("T")


def collect(candidates: AnyCandidates, request: Request, summarize: Summarize[T]) -> Collected[T]:
    """Fit every candidate on every split, and join what `summarize` keeps of their predictions."""
    if isinstance(candidates, Candidates):
        return _collect_on_host(candidates, request, summarize)
    first, *others = candidates.groups
    if isinstance(first.common.learner, Linear) and not others:
        path = PenaltyPath(first.common.learner, first.real["l2"])
        if has_closed_form(path, request):
            return collect_leave_one_out(path, request, summarize, on_host=None)
    return collect_on_device(candidates, request, summarize)


def _collect_on_host(
    candidates: Candidates, request: Request, summarize: Summarize[T]
) -> Collected[T]:
    @lru_cache(maxsize=2)
    def queries_of(split: int) -> Queries:
        return request.queries(np.asarray(split))

    experiment, plan, specs, _ = request
    fits = FitPlan(candidates, experiment, plan, specs, experiment.x, lambda i: queries_of(i).sets)
    path = penalty_path(candidates.learners)
    if path is not None and has_closed_form(path, request):
        return collect_leave_one_out(path, request, summarize, on_host=fits)
    each = enumerate(predict_splits(fits))
    summaries = [summarize(np.asarray(i), queries_of(i), predictions) for i, predictions in each]
    return Collected(concatenated(summaries), plan.folds.sizes().test)


def predict_splits(fits: FitPlan) -> Iterator[Predictions]:
    """Run the fits from the host, and give each split's predictions in turn."""
    learners = fits.candidates.learners
    path = penalty_path(learners)
    if path is not None:
        predictions = linear_predictions(fits, path)
    elif _runs_on_device(learners[0], fits.experiment):
        predictions = traced_predictions(fits)
    else:
        predictions = host_predictions(fits)
    return with_progress(predictions, len(fits.plan))


def refit(
    candidates: AnyCandidates,
    setting: Array,
    experiment: Experiment,
    judge: Callable[[Model], T],
    ready: LinearModel | None = None,
) -> tuple[Model | None, T]:
    """Fit one setting to all rows, unless every setting's model is `ready`, and `judge` it.

    Returns:
        The model, and the judgment. A program can return no model that is not a pytree, nor one of
        several whose shapes differ: then it is None.
    """
    if ready is not None:
        chosen = ready._with({name: x[setting, ...] for name, x in ready._children().items()})
        return chosen, judge(chosen)
    if isinstance(candidates, Candidates):
        model = fit_all(candidates.learners[int(setting)], experiment)
        return model, judge(model)
    if len(candidates.groups) > 1:
        return None, _judge_chosen(candidates.groups, setting, experiment, judge)
    model = fit_all_in_program(candidates.groups[0], setting, experiment)
    return model if can_leave_program(model) else None, judge(model)


def _judge_chosen(
    groups: tuple[SettingGroup, ...],
    setting: Array,
    experiment: Experiment,
    judge: Callable[[Model], T],
) -> T:
    xp = namespace(setting)
    is_chosen = xp.asarray(groups[0].positions) == setting

    def of_first() -> T:
        return judge(fit_all_in_program(groups[0], xp.argmax(is_chosen), experiment))

    if len(groups) == 1:
        return of_first()
    of_others = partial(_judge_chosen, groups[1:], setting, experiment, judge)
    return backend_of(setting).cond(xp.any(is_chosen), of_first, of_others)


def fit_all(learner: Learner[ModelT], experiment: Experiment) -> ModelT:
    """The model of all the rows of an experiment on the host."""
    if _runs_on_device(learner, experiment):
        return fit_all_on_device(learner, experiment)
    return fit_all_on_host(learner, experiment)


def _runs_on_device(learner: Learner, experiment: Experiment) -> bool:
    return not isinstance(learner, Linear) and experiment.placement.traces(learner)
