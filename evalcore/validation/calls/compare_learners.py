"""Is this learning algorithm better than that one?"""

from collections.abc import Mapping
from dataclasses import fields, replace

import numpy as np

from evalcore import metrics
from evalcore.assess.compare import compare
from evalcore.base.arrays import as_integer
from evalcore.base.types import ArrayLike, BackendName, Seed
from evalcore.inference.limits import Confidence
from evalcore.inference.verdict import Question
from evalcore.inputs import samples
from evalcore.inputs.options import Alternative, check_choice
from evalcore.inputs.units import Over
from evalcore.learners.interface import as_learner
from evalcore.learners.protocol import LearnerLike
from evalcore.metrics import MetricLike
from evalcore.results import Comparison, LearnerComparison
from evalcore.results.codes import Note
from evalcore.shell.checks import checked
from evalcore.shell.placement import on_host
from evalcore.splits import DisjointSamples, FiveByTwo, Folds, Holdout, KFold, SplitsLike, Splitter
from evalcore.splits.rows import Features
from evalcore.validation.data.experiment import checked_experiment
from evalcore.validation.data.splitting import plan_folds, with_defaults
from evalcore.validation.scoring.out_of_fold import OutOfFold
from evalcore.validation.scoring.run import predict_out_of_fold
from evalcore.validation.uncertainty.paired import LearnerTest, compare_over_splits

SPLITS_FOR_TEST: Mapping[LearnerTest | None, Splitter] = {
    None: KFold(2, repeats=10),
    "corrected_t": KFold(2, repeats=10),
    "5x2cv_t": FiveByTwo(),
    "5x2cv_f": FiveByTwo(),
    "mcnemar": Holdout(),
    "sign": DisjointSamples(10),
    "wilcoxon": DisjointSamples(10),
}


def compare_learners(
    a: LearnerLike,
    b: LearnerLike,
    x: Features,
    y: ArrayLike,
    *,
    metric: MetricLike,
    splits: SplitsLike | None = None,
    test: LearnerTest | None = None,
    level: float = 0.95,
    alternative: Alternative = "two-sided",
    higher_is_better: bool | None = None,
    margin: float | None = None,
    names: tuple[str, str] = ("A", "B"),
    groups: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    over: Over = "rows",
    rng: Seed = 0,
    n_jobs: int | None = None,
    backend: BackendName | None = None,
) -> LearnerComparison:
    """Fit both learners on the same splits, and test whether their expected scores differ.

    The default is the corrected t test on 10 rounds of 2 folds, which holds its level for
    unstable learners too. Each model then trains on half of the rows.

    Args:
        a: One of `ec.learners`, a scikit-learn estimator, or any `Learner`.
        b: The learner to compare it with.
        x: The features, in any container that both learners take.
        y: The targets.
        metric: The metric by which they are compared.
        splits: A splitter, (train, test) pairs, or a number of folds. By default those that suit
            the test.
        test: "corrected_t", "5x2cv_t", "5x2cv_f", "mcnemar" (one holdout), "sign" or "wilcoxon"
            (for disjoint samples). The p-value is then that test's own.
        level: The confidence level of the intervals.
        alternative: "two-sided", or whether A − B is "less" or "greater" than 0.
        higher_is_better: The direction of a metric that does not know its own.
        margin: The largest difference that does not matter, for a verdict of equivalence.
        names: What to call the two learners.
        groups: Ids of rows that stay on one side of every split, inner ones included.
        weights: Each row's importance, in the fits and the scores; their scale does not matter.
        over: "groups" gives each group the same weight, however many rows it has.
        rng: The seed of the default splits and of the learners.
        n_jobs: joblib's workers, for learners that run on the host.
        backend: Where the built-in linear learners run, and whether a `Learner` is traced.

    Returns:
        Each learner's mean score and their difference, with intervals, a p-value and a verdict,
        and each split's difference.

    Raises:
        FitError: If a learner fails on a split.
        TypeError: If a learner has no `fit`, or the call is inside `jit`.
        ValueError: If the data is not valid, or the test does not suit the splits.

    Example:
        >>> import numpy as np
        >>> import evalcore as ec
        >>> x = np.arange(60.0)[:, None]
        >>> y = x[:, 0] >= 30
        >>> logistic = ec.learners.Logistic()
        >>> result = ec.compare_learners(logistic, ec.learners.Majority(), x, y, metric="accuracy")
        >>> int(result.wins_a), bool(result.p_value < 0.01)
        (20, True)

    References:
        Nadeau and Bengio (2003), "Inference for the generalization error". Dietterich (1998),
        "Approximate statistical tests for comparing supervised classification learning
        algorithms". Alpaydın (1999), "Combined 5×2 cv F test for comparing supervised
        classification learning algorithms".
    """
    check_choice(test, "test", SPLITS_FOR_TEST)
    definition = metrics.get(metric)
    confidence = Confidence.of(level, alternative)
    question = Question.of(definition, confidence, higher_is_better, margin, names)
    experiment = checked_experiment(
        x, y, groups=groups, weights=weights, over=over, rng=rng, backend=backend, n_jobs=n_jobs
    )
    if splits is None:
        splits = with_defaults(SPLITS_FOR_TEST[test], experiment, definition)
    folds = plan_folds(experiment, splits, definition)
    _check_test_suits(test, folds)
    (of_a,) = predict_out_of_fold(as_learner(a), experiment, folds, [definition], for_interval=True)
    (of_b,) = predict_out_of_fold(as_learner(b), experiment, folds, [definition], for_interval=True)
    differences = np.asarray(
        checked(samples.differences(on_host(), of_a.scores[0], of_b.scores[0])).values
    )
    if len(folds) == 1:
        result = _on_one_split(of_a, of_b, test, question)
    else:
        result = compare_over_splits(of_a, of_b, differences, test, question)
    advantage = -differences if question.higher_is_better is False else differences
    comparison = LearnerComparison(
        **{field.name: getattr(result, field.name) for field in fields(result)},
        differences=differences,
        wins_a=as_integer(np.sum(advantage > 0)),
        wins_b=as_integer(np.sum(advantage < 0)),
        ties=as_integer(np.sum(advantage == 0)),
    )
    return on_host().export(comparison)


def _on_one_split(
    a: OutOfFold, b: OutOfFold, test: LearnerTest | None, question: Question
) -> Comparison:
    """Compare the two fitted models, with a note that this does not speak for their learners."""
    targets = a.targets.take(a.rows)
    result = compare(
        a.metric,
        targets.y,
        a.outputs[0],
        b.outputs[0],
        test=None if test is None else "mcnemar_exact",
        level=question.confidence.level,
        alternative=question.confidence.alternative,
        higher_is_better=question.higher_is_better,
        margin=question.margin,
        names=question.names,
        groups=targets.groups,
        weights=targets.weights,
    )
    return replace(result, note_bits=result.note_bits | int(Note.ONE_SPLIT))


def _check_test_suits(test: LearnerTest | None, folds: Folds) -> None:
    if test is not None and (test == "mcnemar") != (len(folds) == 1):
        raise ValueError(
            f"test={test!r} does not suit {len(folds)} split(s); only McNemar's takes one"
        )
    if test in ("5x2cv_t", "5x2cv_f") and (folds.rounds, len(folds)) != (5, 10):
        raise ValueError(f"test={test!r} needs splits=ec.splits.FiveByTwo()")
