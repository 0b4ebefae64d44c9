"""Run one set of fits, and collect its out-of-fold predictions for each metric."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from evalcore.base.types import HostArray
from evalcore.learners.interface import Setting
from evalcore.learners.protocol import Learner
from evalcore.metrics import Metric
from evalcore.splits import Folds
from evalcore.validation.data.experiment import Experiment
from evalcore.validation.data.targets import Targets
from evalcore.validation.fitting.plan import FitPlan, Predictions
from evalcore.validation.fitting.routes import predict_splits
from evalcore.validation.scoring.out_of_fold import InSample, OutOfFold, fold_score
from evalcore.validation.scoring.scorer import Scorer, scorer_for
from evalcore.validation.scoring.traits import needs_in_sample_score, ranks_rows


class PredictedRows(NamedTuple):
    """Some rows of one split, and their predictions."""

    rows: HostArray
    predictions: Predictions


def predict_out_of_fold(
    learner: Learner,
    experiment: Experiment,
    folds: Folds,
    metrics: Sequence[Metric],
    *,
    settings: Sequence[Setting] = ({},),
    train_scores: bool = False,
    for_interval: bool = False,
) -> list[OutOfFold]:
    """Fit `learner` at each setting on each split, and give each metric the outputs that it needs.

    With `for_interval`, each model also predicts as many training rows as test rows, if an interval
    needs an in-sample score. They are the same rows with `train_scores` and without. Predictions of
    whole training sets are scored split by split and then dropped, to save memory.
    """
    test_rows = [folds.test(split) for split in range(len(folds))]
    _refuse_ranking_single_rows(metrics, test_rows)
    needs_in_sample = [for_interval and needs_in_sample_score(metric, folds) for metric in metrics]
    predicts_training = train_scores or any(needs_in_sample)

    @lru_cache(maxsize=2)
    def training_query(split: int) -> HostArray:
        train = folds.train(split)
        return train if train_scores else train[_spaced(len(train), len(test_rows[split]), split)]

    def query_sets(split: int) -> tuple[HostArray, ...]:
        if predicts_training:
            return test_rows[split], training_query(split)
        return (test_rows[split],)

    scorers = [scorer_for(metric, experiment.targets.y) for metric in metrics]
    targets = [experiment.targets.scored_by(metric) for metric in metrics]
    specs = tuple(dict.fromkeys(scorer.spec for scorer in scorers))
    plan = FitPlan(learner, settings, experiment, folds, specs, experiment.x, query_sets)

    held_out = []
    in_sample = []
    training_scores: list[list[HostArray]] = [[] for _ in metrics]
    for split, predictions in enumerate(predict_splits(plan)):
        size = len(test_rows[split])
        # The copy lets go of the training rows' predictions.
        of_test = {spec: x[:, :size].copy() for spec, x in predictions.items()}
        held_out.append(PredictedRows(test_rows[split], of_test))
        if not predicts_training:
            continue
        of_train = {spec: x[:, size:] for spec, x in predictions.items()}
        training = PredictedRows(training_query(split), of_train)
        if any(needs_in_sample):
            in_sample.append(_first_setting_sample(training, size, split, train_scores))
        if train_scores:
            for scores, scorer, own_targets in zip(training_scores, scorers, targets, strict=True):
                scores.append(_score_settings(scorer, own_targets, training, split))

    rows = np.concatenate(test_rows)
    split_of_row = np.repeat(np.arange(len(folds)), [len(each) for each in test_rows])
    results = []
    for number, scorer in enumerate(scorers):
        fit_score = None
        if needs_in_sample[number]:
            score = _pooled_score(scorer, targets[number], in_sample)
            fit_score = InSample(score, experiment.features)
        metric, outputs = scorer.inputs(_joined(held_out, scorer))
        out_of_fold = OutOfFold(
            metric=metric,
            targets=targets[number],
            rng=experiment.rng,
            folds=folds,
            rows=rows,
            split=split_of_row,
            outputs=outputs,
            train_scores=np.array(training_scores[number]).T if train_scores else None,
            in_sample=fit_score,
        )
        results.append(out_of_fold)
    return results


def _refuse_ranking_single_rows(metrics: Sequence[Metric], test_rows: Sequence[HostArray]) -> None:
    """Refuse to pool leave-one-out scores for a rank metric (Airola et al. 2011)."""
    for metric in metrics:
        if ranks_rows(metric) and max(map(len, test_rows)) == 1:
            raise ValueError(
                f"leave-one-out cannot rank rows for {metric.name}: each score comes from another "
                "model, which is biased against that row's class. Use KFold(stratify=True)"
            )


def _spaced(length: int, most: int, split: int) -> HostArray:
    """At most so many positions below `length`, evenly spaced, and other ones for each split."""
    size = min(most, length)
    return (np.arange(size) * length // size + split) % length


def _first_setting_sample(
    training: PredictedRows, size: int, split: int, has_all_rows: bool
) -> PredictedRows:
    """A copy of the first setting's predictions for the split's sample of training rows."""
    length = len(training.rows)
    at = _spaced(length, size, split) if has_all_rows else np.arange(length)
    sampled = {spec: x[:1, at] for spec, x in training.predictions.items()}
    return PredictedRows(training.rows[at], sampled)


def _score_settings(
    scorer: Scorer, targets: Targets, predicted: PredictedRows, split: int
) -> HostArray:
    """Each setting's score on these rows."""
    metric, outputs = scorer.inputs(predicted.predictions[scorer.spec])
    of_rows = targets.take(predicted.rows)
    return np.array([fold_score(metric, of_rows, each, split) for each in outputs])


def _joined(splits: Sequence[PredictedRows], scorer: Scorer) -> HostArray:
    return np.concatenate([split.predictions[scorer.spec] for split in splits], axis=1)


def _pooled_score(scorer: Scorer, targets: Targets, splits: Sequence[PredictedRows]) -> float:
    """The first setting's score on all these rows together, or NaN if it has none."""
    metric, outputs = scorer.inputs(_joined(splits, scorer))
    of_rows = targets.take(np.concatenate([split.rows for split in splits]))
    try:
        return float(np.mean(metric(of_rows.y, outputs[0], weights=of_rows.weights)))
    except ValueError:  # the sample may have no weight, or a constant target
        return np.nan
