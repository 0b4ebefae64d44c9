"""Is this learning algorithm better than that one?"""

from collections.abc import Mapping
from dataclasses import fields, replace

from evalcore import metrics
from evalcore.assess.compare import compare
from evalcore.base.arrays import as_integer
from evalcore.base.checks import Checked
from evalcore.base.functions import bind
from evalcore.base.types import ArrayLike, BackendName, Seed
from evalcore.inference.limits import Confidence
from evalcore.inference.verdict import Question
from evalcore.inputs import samples
from evalcore.inputs.options import Alternative, check_choice
from evalcore.inputs.units import Over
from evalcore.learners.interface import as_learner
from evalcore.learners.protocol import LearnerLike
from evalcore.metrics import Metric, MetricLike
from evalcore.results import Comparison, LearnerComparison
from evalcore.results.codes import Note
from evalcore.splits import DisjointSamples, FiveByTwo, Holdout, KFold, SplitsLike, Splitter
from evalcore.splits.outline import FoldPlan, Outline
from evalcore.splits.rows import Features
from evalcore.validation.data.assignment import Assignment
from evalcore.validation.data.experiment import Arguments, Experiment
from evalcore.validation.data.splitting import plan_splits
from evalcore.validation.fitting.settings import Candidates
from evalcore.validation.scoring.out_of_fold import OutOfFold
from evalcore.validation.scoring.run import predict_out_of_fold
from evalcore.validation.trials.routes import conduct
from evalcore.validation.trials.trial import Proposal, Trial
from evalcore.validation.uncertainty.paired import RANK_TESTS, LearnerTest, compare_over_splits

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
    unstable learners too. Each model then trains on half of the rows. With traceable learners and
    rows on a device it is one program, and works under `jit` and `vmap`.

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
        TypeError: If a learner has no `fit`, or inside `jit` it or the test runs on the host.
        ValueError: If the data is not valid, or the test does not suit the splits. Under `jit`
            a bad value or a failed fit gives NaN instead.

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

    def plan(experiment: Experiment) -> FoldPlan | Assignment:
        planned = plan_splits(experiment, splits, definition, default=SPLITS_FOR_TEST[test])
        _check_test_suits(test, planned.outline)
        return planned

    proposal = Proposal(
        given=Arguments(x, y, groups, weights, over, rng, backend, n_jobs),
        candidates=[Candidates(as_learner(a)), Candidates(as_learner(b))],
        metrics=[definition],
        splits=plan,
        computation=bind(_compared, metric=definition, test=test, question=question),
        needs_host=f"test={test!r}" if test in RANK_TESTS else None,
    )
    return conduct(proposal)


def _compared(
    trial: Trial, *, metric: Metric, test: LearnerTest | None, question: Question
) -> LearnerComparison:
    experiment, plan, learners, _ = trial
    a, b = (
        predict_out_of_fold(learner, experiment, plan, [metric], for_interval=True).by_metric[0]
        for learner in learners
    )

    def computation() -> Checked[LearnerComparison]:
        differences, _ = yield from samples.differences(a.placement, a.scores[0], b.scores[0])
        if len(plan) == 1:
            result = _on_one_split(a, b, test, question)
        else:
            result = yield from compare_over_splits(a, b, differences, test, question)
        advantage = -differences if question.higher_is_better is False else differences
        return LearnerComparison(
            **{field.name: getattr(result, field.name) for field in fields(result)},
            differences=differences,
            wins_a=as_integer(a.xp.count_nonzero(advantage > 0)),
            wins_b=as_integer(a.xp.count_nonzero(advantage < 0)),
            ties=as_integer(a.xp.count_nonzero(advantage == 0)),
        )

    return b.masking(a.run(computation()))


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
        mask=a.present,
    )
    return replace(result, note_bits=result.note_bits | int(Note.ONE_SPLIT))


def _check_test_suits(test: LearnerTest | None, outline: Outline) -> None:
    if test is not None and (test == "mcnemar") != (len(outline) == 1):
        raise ValueError(
            f"test={test!r} does not suit {len(outline)} split(s); only McNemar's takes one"
        )
    if test in ("5x2cv_t", "5x2cv_f") and (outline.rounds, len(outline)) != (5, 10):
        raise ValueError(f"test={test!r} needs splits=ec.splits.FiveByTwo()")
