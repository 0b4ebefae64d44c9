"""Choose the quickest way to run the fits that suits the learner."""

from collections.abc import Iterator

from evalcore.learners.linear.learners import Linear
from evalcore.learners.protocol import Learner, ModelT
from evalcore.validation.data.experiment import Experiment
from evalcore.validation.fitting.batches import fit_all_on_device, traced_predictions
from evalcore.validation.fitting.host import fit_all_on_host, host_predictions
from evalcore.validation.fitting.linear import linear_predictions, penalty_path
from evalcore.validation.fitting.plan import FitPlan, Predictions
from evalcore.validation.fitting.progress import with_progress


def predict_splits(plan: FitPlan) -> Iterator[Predictions]:
    """Run the plan's fits, and give each split's predictions in turn."""
    linear = penalty_path(plan.learners)
    if linear is not None:
        predictions = linear_predictions(plan, linear)
    elif _runs_on_device(plan.learners[0], plan.experiment):
        predictions = traced_predictions(plan)
    else:
        predictions = host_predictions(plan)
    return with_progress(predictions, len(plan.folds))


def fit_all(learner: Learner[ModelT], experiment: Experiment) -> ModelT:
    """The model of all the experiment's rows."""
    if _runs_on_device(learner, experiment):
        return fit_all_on_device(learner, experiment)
    return fit_all_on_host(learner, experiment)


def _runs_on_device(learner: Learner, experiment: Experiment) -> bool:
    return not isinstance(learner, Linear) and experiment.placement.traces(learner)
