"""Scores whose classes are not on the last axis."""

import numpy as np
import pytest
from scipy import special
from sklearn import metrics as sk

import evalcore as ec
from evalcore import losses, metrics

RNG = np.random.default_rng(0)
LABELS = RNG.integers(3, size=(6, 2, 5))
LOGITS = RNG.normal(size=(6, 3, 2, 5))  # (batch, classes, height, width)
ONE_HOT = np.moveaxis(np.eye(3)[LABELS], -1, 1)
Y = LABELS.ravel()
Z = np.moveaxis(LOGITS, 1, -1).reshape(-1, 3)
P = special.softmax(Z, axis=1)
LOGIT = {"from_logits": True}

METRICS = {
    "accuracy": (LOGIT, sk.accuracy_score(Y, Z.argmax(1))),
    "macro_f1": (LOGIT, sk.f1_score(Y, Z.argmax(1), average="macro")),
    "mcc": (LOGIT, sk.matthews_corrcoef(Y, Z.argmax(1))),
    "top_k_accuracy": ({"k": 2}, sk.top_k_accuracy_score(Y, Z, k=2)),
    "log_loss": (LOGIT, sk.log_loss(Y, P)),
    "perplexity": (LOGIT, np.exp(sk.log_loss(Y, P))),
    "brier": (LOGIT, sk.brier_score_loss(Y, P)),
    "ece": (LOGIT | {"bins": 1}, abs(np.mean(Z.argmax(1) == Y) - P.max(1).mean())),
    "roc_auc": (LOGIT, sk.roc_auc_score(Y, P, multi_class="ovr")),
    "average_precision": (LOGIT, sk.average_precision_score(Y, P)),
}


@pytest.mark.parametrize("name", METRICS)
@pytest.mark.parametrize("axis", [1, -3])
def test_metrics_match_scikit_learn(name, axis):
    options, expected = METRICS[name]
    make = metrics.constructor_of(name)
    assert make(**options, class_axis=axis)(LABELS, LOGITS) == pytest.approx(expected)
    one_hot = make(**options, class_axis=axis, layout="one_hot")
    assert one_hot(ONE_HOT, LOGITS) == pytest.approx(expected)


def test_losses_keep_the_shape_of_the_labels(run):
    found = run(losses.log_loss, LABELS, LOGITS, from_logits=True, class_axis=1)
    run.close(found, -np.log(P[np.arange(60), Y]).reshape(LABELS.shape))
    wrong = run(losses.zero_one, ONE_HOT, LOGITS.argmax(1), layout="one_hot", class_axis=1)
    run.close(wrong, LOGITS.argmax(1) != LABELS)
    assert losses.hinge(Y, Z.T, class_axis=0).mean() == pytest.approx(sk.hinge_loss(Y, Z))


def test_labels_move_with_their_mask_and_weights():
    truth = RNG.random(LOGITS.shape) < 0.5
    mask = RNG.random(LOGITS.shape) < 0.8
    weights = RNG.random(LOGITS.shape)
    options = {"layout": "multilabel", "class_axis": 1, **LOGIT}
    each = np.logaddexp(0, np.where(truth, -LOGITS, LOGITS))
    np.testing.assert_allclose(losses.log_loss(truth, LOGITS, mask=mask, **options), each * mask)
    pooled = metrics.log_loss(**options)(truth, LOGITS, mask=mask, weights=weights)
    assert pooled == pytest.approx(np.average(each, weights=weights * mask))
    expected = [
        sk.f1_score(truth[:, i][mask[:, i]], LOGITS[:, i][mask[:, i]] > 0) for i in range(3)
    ]
    found = metrics.f1(average=None, **options)(truth, LOGITS, mask=mask)
    np.testing.assert_allclose(found, expected)


def test_leaderboards_runs_and_streams():
    both = [metrics.constructor_of(x)(**LOGIT, class_axis=1) for x in ("accuracy", "perplexity")]
    sharp = METRICS["perplexity"][1]
    board = ec.leaderboard(both[1], LABELS, {"sharp": LOGITS, "flat": 0 * LOGITS})
    assert sorted(board.estimates.value) == pytest.approx(sorted([sharp, 3]))
    runs = ec.estimate(both[1], LABELS, np.stack([LOGITS, 0 * LOGITS]), runs=True)
    assert runs.value == pytest.approx((sharp + 3) / 2)
    state = ec.stream.init(both, backend="numpy")
    for rows in (slice(4), slice(4, None)):
        state = ec.stream.update(state, LABELS[rows], LOGITS[rows])
    for name, found in ec.stream.estimate(state).items():
        assert found.value == pytest.approx(METRICS[name][1])


def test_perplexity_has_the_interval_of_the_log_loss():
    of_log, found = (
        ec.estimate(make(**LOGIT), Y, Z) for make in (metrics.log_loss, metrics.perplexity)
    )
    assert [found.low, found.high] == pytest.approx(np.exp([of_log.low, of_log.high]))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: metrics.accuracy(**LOGIT)(LABELS, LOGITS), ValueError, "pass class_axis=1"),
        (lambda: losses.log_loss(LABELS, LOGITS), ValueError, "pass class_axis=1"),
        (lambda: losses.hinge(LABELS, LOGITS, class_axis=7), ValueError, "=7.*pass class_axis=1"),
        (lambda: losses.hinge(Y, Y, class_axis=1), ValueError, "classes at class_axis=1"),
        (lambda: metrics.accuracy(class_axis=1)(Y, Y), ValueError, "from_logits=True"),
        (lambda: metrics.exact_match(class_axis=1), ValueError, "takes scores only"),
        (lambda: losses.brier(P, P, layout="one_hot", class_axis=2), ValueError, "class_axis=2"),
        (lambda: metrics.log_loss(class_axis=True), TypeError, "must be an integer"),
        (lambda: metrics.f1(class_axis="1"), TypeError, "must be an integer"),
        (lambda: metrics.perplexity(ignore_index=0), TypeError, "only with from_logits=True"),
    ],
)
def test_errors_say_what_to_pass(call, error, message):
    with pytest.raises(error, match=message):
        call()
