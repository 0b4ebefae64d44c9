"""Matrices of truths: each layout against scikit-learn, with the row as the unit."""

import pickle
from functools import partial

import jax
import numpy as np
import pandas as pd
import pytest
from scipy import special
from sklearn import metrics as sk

import evalcore as ec
from evalcore import metrics as m

N, K = 60, 4
RNG = np.random.default_rng(1)
TAGS = (RNG.random((N, K)) < [0.2, 0.4, 0.5, 0.7]).astype(int)
SCORES, RIVAL = np.round(TAGS + RNG.normal(0, [[[0.7]], [[1.5]]], size=(2, N, K)), 1)
GUESSED = (SCORES > 0.5).astype(int)
CLASS = RNG.integers(K, size=N)
ONE_HOT = np.eye(K)[CLASS]
LOGITS = RNG.normal(size=(N, K)) + 1.5 * ONE_HOT
P, SOFT = special.softmax(LOGITS, axis=1), 0.9 * ONE_HOT + 0.1 / K
TARGETS = RNG.normal([0, 50, -3], [1, 10, 0.1], size=(N, 3))
FITTED, OTHER = TARGETS + RNG.normal(size=(2, N, 3)) * [0.5, 3, 0.1]
WEIGHTS = RNG.integers(1, 4, size=N)
MULTI, HOT, OUT = ({"layout": x} for x in ("multilabel", "one_hot", "outputs"))
AVERAGES = ["micro", "macro", "weighted", None]


def by_label(function, average):
    """A binary metric that scikit-learn has no multilabel form of."""

    def reference(y, p, sample_weight=None):
        w = np.ones(len(y)) if sample_weight is None else sample_weight
        if average == "micro":
            return function(y.ravel(), p.ravel(), sample_weight=np.repeat(w, K))
        each = [function(y[:, j], p[:, j], sample_weight=w) for j in range(K)]
        shares = w @ y if average == "weighted" else None
        return each if average is None else np.average(each, weights=shares)

    return reference


def of_classes(function, prediction=lambda p: p):
    return lambda y, p, **w: function(y.argmax(1), prediction(p), **w)


def row_mean(function):
    return lambda y, p, sample_weight=None: np.average(function(y, p), weights=sample_weight)


CASES = {
    **{
        f"{ours.__name__} {average}": (
            ours(average=average, **MULTI),
            (TAGS, prediction),
            partial(theirs, average=average, **options),
        )
        for ours, theirs, prediction, options in [
            (m.precision, sk.precision_score, GUESSED, {"zero_division": 0}),
            (m.recall, sk.recall_score, GUESSED, {"zero_division": 0}),
            (m.f1, sk.f1_score, GUESSED, {"zero_division": 0}),
            (m.roc_auc, sk.roc_auc_score, SCORES, {}),
            (m.average_precision, sk.average_precision_score, SCORES, {}),
        ]
        for average in AVERAGES + ["samples"] * bool(options)
    },
    **{
        f"{ours.__name__} {average}": (
            ours(average=average, **MULTI),
            (TAGS, GUESSED),
            by_label(theirs, average),
        )
        for ours, theirs in [
            (m.specificity, partial(sk.recall_score, pos_label=0)),
            (m.npv, partial(sk.precision_score, pos_label=0)),
            (m.mcc, sk.matthews_corrcoef),
            (m.kappa, sk.cohen_kappa_score),
            (m.balanced_accuracy, sk.balanced_accuracy_score),
        ]
        for average in AVERAGES
    },
    "subset accuracy": (m.accuracy(**MULTI), (TAGS, GUESSED), sk.accuracy_score),
    "error rate": (m.error_rate(**MULTI), (TAGS, GUESSED), sk.zero_one_loss),
    "exact match": (m.exact_match(), (TAGS, GUESSED), sk.accuracy_score),
    "hamming": (m.hamming_loss(), (TAGS, GUESSED), sk.hamming_loss),
    "threshold": (
        m.macro_f1(threshold=0.55, **MULTI),
        (TAGS, SCORES),
        lambda y, s, **w: sk.f1_score(y, s > 0.55, average="macro", **w),
    ),
    "binary cross-entropy": (
        m.log_loss(**MULTI),
        (TAGS, special.expit(SCORES)),
        by_label(sk.log_loss, "micro"),
    ),
    "one-hot accuracy": (
        m.accuracy(**HOT),
        (ONE_HOT, LOGITS),
        of_classes(sk.accuracy_score, partial(np.argmax, axis=1)),
    ),
    "one-hot beside labels": (
        m.macro_f1(**HOT),
        (ONE_HOT, LOGITS.argmax(1)),
        of_classes(partial(sk.f1_score, average="macro")),
    ),
    "one-hot recall": (
        m.recall(average=None, from_logits=True, **HOT),
        (ONE_HOT, LOGITS),
        of_classes(partial(sk.recall_score, average=None), partial(np.argmax, axis=1)),
    ),
    "one-hot log loss": (m.log_loss(**HOT), (ONE_HOT, P), sk.log_loss),
    "one-hot brier": (m.brier(**HOT), (ONE_HOT, P), of_classes(sk.brier_score_loss)),
    "one-hot top 2": (
        m.top_k_accuracy(2, **HOT),
        (ONE_HOT, P),
        of_classes(sk.top_k_accuracy_score),
    ),
    **{
        f"one-hot auc {average}": (
            m.roc_auc(average=average, from_logits=True, **HOT),
            (ONE_HOT, LOGITS),
            lambda y, z, average=average, **w: sk.roc_auc_score(
                y, special.softmax(z, axis=1), average=average, **w
            ),
        )
        for average in AVERAGES
    },
    "soft log loss": (
        m.log_loss(from_logits=True, **HOT),
        (SOFT, LOGITS),
        row_mean(lambda y, z: -(y * special.log_softmax(z, axis=1)).sum(1)),
    ),
    "soft brier": (m.brier(**HOT), (SOFT, P), row_mean(lambda y, p: ((y - p) ** 2).sum(1))),
    **{
        f"{ours.__name__} {average}": (
            ours(average=average, **OUT),
            (TARGETS, FITTED),
            partial(theirs, multioutput=multioutput),
        )
        for ours, theirs in [
            (m.mse, sk.mean_squared_error),
            (m.rmse, sk.root_mean_squared_error),
            (m.mae, sk.mean_absolute_error),
            (m.r2, sk.r2_score),
        ]
        for average, multioutput in [
            ("macro", "uniform_average"),
            (None, "raw_values"),
            ("weighted", "variance_weighted"),
        ][: 3 if ours is m.r2 else 2]
    },
    "r2 of tokens": (
        m.r2(layout="tokens"),
        (TARGETS, FITTED),
        lambda y, p, sample_weight=1: sk.r2_score(
            y.ravel(), p.ravel(), sample_weight=np.repeat(sample_weight * np.ones(len(y)), 3)
        ),
    ),
}
# One of each kind of table and formula.
KINDS = [
    "f1 macro", "precision None", "mcc micro", "f1 samples", "subset accuracy", "roc_auc weighted",
    "roc_auc None", "average_precision micro", "one-hot beside labels", "soft log loss",
    "rmse macro", "r2 None", "r2 weighted",
]  # fmt: skip


@pytest.mark.parametrize("name", CASES)
def test_values_equal_scikit_learn(name):
    metric, data, reference = CASES[name]
    np.testing.assert_allclose(metric(*data), reference(*data), rtol=1e-12)
    found = metric(*data, weights=WEIGHTS)
    np.testing.assert_allclose(found, reference(*data, sample_weight=WEIGHTS), rtol=1e-12)


@pytest.mark.parametrize("name", KINDS)
def test_masked_rows_may_hold_anything(run, name):
    metric, data, reference = CASES[name]
    mask = np.arange(N) % 7 > 0
    spoiled = [x.copy() for x in data]
    for x in spoiled:
        x[~mask] = np.nan if x.dtype == float else -5
    run.close(run(metric, *spoiled, mask=mask), reference(*(x[mask] for x in data)))


@pytest.mark.parametrize("name", KINDS)
def test_the_row_is_the_unit_of_the_jackknife(name):
    metric, data, reference = CASES[name]
    rows = np.arange(N)
    left_out = [reference(*(x[rows != i] for x in data)) for i in rows]
    found = ec.jackknife(metric, *data)
    np.testing.assert_allclose(found.replicates, left_out, rtol=1e-9)
    estimate = ec.estimate(metric, *data)
    np.testing.assert_allclose(estimate.std_error, found.std_error, rtol=0.02)
    assert np.all((estimate.low < estimate.value) & (estimate.value < estimate.high))
    assert np.all(estimate.n == N)


@pytest.mark.parametrize("average", AVERAGES)
@pytest.mark.parametrize("kind", [m.roc_auc, m.average_precision, m.f1])
def test_errors_of_many_rows_agree_with_the_bootstrap(backend, rng, kind, average):
    truth = (rng.random((2000, 1)) + rng.random((2000, 3)) < [0.5, 1, 1.2]).astype(int)
    scores = truth * [0.5, 1, 2] + rng.normal(size=(2000, 1)) + rng.normal(size=truth.shape) / 2
    metric = kind(average=average, **MULTI, **({"threshold": 0.5} if kind is m.f1 else {}))
    boot = ec.bootstrap(metric, truth, scores, resamples=1000, backend=backend)
    estimate = ec.estimate(metric, truth, scores)
    np.testing.assert_allclose(boot.std_error, estimate.std_error, rtol=0.12)
    assert np.all(np.abs(boot.bias) < 0.3 * boot.std_error)


@pytest.mark.parametrize("kind", [m.f1, m.roc_auc])
@pytest.mark.parametrize("average", ["micro", "macro"])
def test_copies_of_a_label_add_no_evidence(kind, average):
    metric, prediction = kind(average=average, **MULTI), GUESSED if kind is m.f1 else SCORES
    one, copies = (ec.estimate(metric, TAGS[:, [1] * k], prediction[:, [1] * k]) for k in (1, 9))
    assert copies.std_error == pytest.approx(one.std_error)
    perfect = ec.estimate(metric, TAGS[:, [1] * 9], TAGS[:, [1] * 9])
    assert perfect.low <= ec.intervals.wilson(N, N).low


@pytest.mark.parametrize(
    ("name", "rival"),
    [("f1 macro", 1 * (RIVAL > 0.5)), ("roc_auc micro", RIVAL), ("r2 macro", 2 * OTHER - TARGETS)],
)
def test_models_compare(eager, name, rival):
    metric, (truth, own), reference = CASES[name]
    result = eager(ec.compare, metric, truth, own, rival, resamples=500)
    eager.close(result.difference.value, reference(truth, own) - reference(truth, rival), rtol=1e-4)
    assert result.better == "a"


def test_missing_labels_and_outputs(run):
    present = np.random.default_rng(0).random((N, K)) < 0.8

    def each(function, truth, prediction):
        columns = zip(truth.T, prediction.T, present.T, strict=False)
        return [function(y[kept], p[kept]) for y, p, kept in columns]

    holes = np.where(present, TAGS, -1)
    for kind, theirs, p in [(m.f1, sk.f1_score, GUESSED), (m.roc_auc, sk.roc_auc_score, SCORES)]:
        found = run(kind(average=None, ignore_index=-1, **MULTI), holes, p)
        run.close(found, each(theirs, TAGS, p))
    targets = np.where(present[:, :3], TARGETS, np.nan)
    found = run(m.r2(average=None, **OUT), targets, FITTED, mask=present[:, :3])
    run.close(found, each(sk.r2_score, TARGETS, FITTED), atol=1e-6 * run.single)
    whole = ((TAGS == GUESSED) | ~present).all(axis=1)[present.any(axis=1)].mean()
    run.close(run(m.exact_match(ignore_index=-1), holes, GUESSED), whole)


@pytest.mark.parametrize("name", KINDS)
def test_streams_give_the_one_shot_value(name):
    metric, data, reference = CASES[name]
    metric = metric.with_options(classes=tuple(range(K)))
    parts = []
    for backend, update in (("numpy", ec.stream.update), ("jax", jax.jit(ec.stream.update))):
        state = ec.stream.init(metric, capacity=N, columns=3, backend=backend)
        parts = [update(state, *(x[rows] for x in data)) for rows in np.arange(N).reshape(3, -1)]
        found = ec.stream.estimate(ec.stream.merge(*parts))
        np.testing.assert_allclose(found.value, reference(*data), rtol=1e-4)
        assert np.all(found.n == N)
        assert found.labels == ec.estimate(metric, *data).labels


def test_values_carry_the_names_of_their_classes_labels_and_outputs(backend):
    words = np.array(["dog", "ant", "cat", "bee"])
    recall = m.recall(average=None)
    result = ec.estimate(recall, words[CLASS], words[P.argmax(1)], backend=backend)
    assert result.labels == result.to_dict()["labels"] == ["ant", "bee", "cat", "dog"]
    expected = sk.recall_score(CLASS == 0, P.argmax(1) == 0)
    assert result["dog"].value == result[3].value == pytest.approx(expected)
    assert str(result).splitlines()[3].startswith("recall of dog = ")
    assert result.to_frame().label.tolist() == result.labels
    assert pickle.loads(pickle.dumps(result)).labels == result.labels

    tags, guessed = (pd.DataFrame(x, columns=words) for x in (TAGS, GUESSED))
    f1 = m.f1(average=None, **MULTI)
    boot = ec.bootstrap(f1, tags, guessed, resamples=99, backend=backend)
    for named in (boot, boot.interval(), ec.jackknife(f1, tags, guessed, backend=backend)):
        assert named.labels == words.tolist()
        assert named["cat"].value == pytest.approx(sk.f1_score(TAGS[:, 2], GUESSED[:, 2]))
    assert boot["cat"].replicates.shape == (99,)
    frame = pd.DataFrame(TARGETS, columns=["x", "y", "z"])
    assert ec.estimate(m.r2(average=None, **OUT), frame, FITTED).labels == ["x", "y", "z"]
    dummies = pd.get_dummies(words[CLASS])
    dog = m.recall(positive="dog", **HOT)(dummies, words[P.argmax(1)])
    assert dog == pytest.approx(expected)
    with pytest.raises(KeyError, match="'eel'"):
        result["eel"]


def test_names_cross_jit_and_vmap():
    recall = m.recall(average=None, classes=[3, 2, 1, 0])
    each = jax.jit(jax.vmap(partial(ec.estimate, recall, CLASS)))(np.stack([P.argmax(1), CLASS]))
    assert each.labels == [[3, 2, 1, 0]] * 2
    np.testing.assert_allclose(
        each[0].value, sk.recall_score(CLASS, P.argmax(1), average=None)[::-1], rtol=1e-6
    )


@pytest.mark.parametrize(
    ("pattern", "metric", "data"),
    [
        ("one 1", m.accuracy(**HOT), (TAGS, LOGITS)),
        ("one 1", m.accuracy(**HOT), (SOFT, LOGITS)),
        ("before rounding", m.accuracy(**HOT), (ONE_HOT, P.round())),
        ("sum to 1", m.log_loss(**HOT), (TAGS, P)),
        ("0/1", m.macro_f1(**MULTI), (TAGS + TAGS[::-1], GUESSED)),
        ("threshold=", m.macro_f1(**MULTI), (TAGS, P)),
        ("no row has", m.average_precision(**MULTI), (TAGS * [1, 1, 1, 0], SCORES)),
        ("constant", m.r2(**OUT), (TARGETS * [1, 1, 0], FITTED)),
    ],
)
def test_data_that_does_not_fit_its_layout_is_refused(run, pattern, metric, data):
    run.rejects(pattern, metric, *data)


@pytest.mark.parametrize(
    ("pattern", "call"),
    [
        ("needs average=", lambda: m.f1(**MULTI)),
        ("samples", lambda: m.f1(average="samples")),
        ("layout must be one of", lambda: m.r2(**MULTI)),
        ("layout must be one of", lambda: m.f1(**OUT)),
        ("only with layout", lambda: m.mse(average=None)),
        ("a column of truth for each label", lambda: m.macro_f1(**MULTI)(CLASS, CLASS)),
        ("3 labels but truth has 4", lambda: m.macro_f1(classes=3, **MULTI)(TAGS, TAGS)),
        ("classes=", lambda: ec.stream.init(m.macro_f1(**MULTI))),
    ],
)
def test_options_that_do_not_fit_are_refused(pattern, call):
    with pytest.raises(ValueError, match=pattern):
        call()


def test_losses_of_one_hot_soft_and_ignored_labels(run):
    logs = special.log_softmax(LOGITS, axis=1)
    log_loss = partial(ec.losses.log_loss, from_logits=True)
    run.close(run(log_loss, SOFT, LOGITS, **HOT), -(SOFT * logs).sum(1))
    run.close(run(ec.losses.zero_one, ONE_HOT, P, **HOT), P.argmax(1) != CLASS)
    run.close(run(log_loss, TAGS, LOGITS), np.logaddexp(0, (1 - 2 * TAGS) * LOGITS))
    kept = np.arange(N) % 3 > 0
    found = run(log_loss, np.where(kept, CLASS, -100), LOGITS, ignore_index=-100)
    run.close(found, -logs[np.arange(N), CLASS] * kept)
    run.close(run(log_loss, np.full(N, -100), LOGITS, ignore_index=-100), np.zeros(N))
    for loss in (log_loss, ec.losses.hinge):
        run.rejects("layout=", loss, ONE_HOT, LOGITS)
    run.rejects("layout=", ec.losses.zero_one, ONE_HOT, ONE_HOT[::-1].copy())
