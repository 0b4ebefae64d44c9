"""Every metric on every shape of target that scikit-learn takes: equal, or clearly refused."""

import warnings
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, special
from sklearn import metrics as sk

from evalcore import metrics as m

DRAWS = 25
AVERAGES = ["micro", "macro", "weighted", None]
CODINGS = [
    lambda x: x,
    lambda x: x + 1,
    lambda x: 2 * x - 1,
    lambda x: x.astype(float),
    lambda x: x.astype(np.uint8),
    lambda x: np.array(list("fbadce"))[x],
]


def classes(rng, count, shape):
    """A truth and a guess, with a few rows, so that some classes are rare or absent."""
    truth = rng.choice(count, size=shape, p=rng.dirichlet(np.full(count, 2.0)))
    return truth, np.where(rng.random(shape) < 0.6, truth, rng.integers(count, size=shape))


def scores_for(rng, indicator):
    return np.round(indicator + rng.normal(size=indicator.shape), 1)


def binary(rng, n, k):
    truth, guess = classes(rng, 2, n)
    code, scores = rng.choice([*CODINGS, lambda x: x == 1]), scores_for(rng, truth)
    return code(truth), {"labels": code(guess), "scores": scores, "chances": special.expit(scores)}


def binary_in_two_columns(rng, n, k):
    truth, given = binary(rng, n, k)
    both = np.c_[1 - given["chances"], given["chances"]]
    return truth, {"scores": both, "chances": both}


def multiclass(rng, n, k):
    truth, guess = classes(rng, k + 1, n)
    code, scores = rng.choice(CODINGS[:5]), scores_for(rng, np.eye(k + 1)[truth])
    chances = special.softmax(scores + rng.random(scores.shape), axis=1)
    ranked = scores if rng.random() < 0.5 else chances
    return code(truth), {"labels": code(guess), "scores": ranked, "chances": chances}


def text(rng, n, k):
    truth, guess = map(CODINGS[5], classes(rng, k + 1, n))
    return truth, {"labels": guess}


def multilabel(rng, n, k):
    truth, guess = classes(rng, 2, (n, k))
    scores, dtype = scores_for(rng, truth), rng.choice([int, bool, float])
    given = {"labels": guess.astype(dtype), "scores": scores, "chances": special.expit(scores)}
    return truth.astype(dtype), given


def sparse_multilabel(rng, n, k):
    truth, guess = map(sparse.csr_array, classes(rng, 2, (n, k)))
    return truth, {"labels": guess}


def one_hot(rng, n, k):
    truth, guess = (np.eye(k + 1, dtype=int)[x] for x in classes(rng, k + 1, n))
    chances = special.softmax(scores_for(rng, truth) + rng.random(truth.shape), axis=1)
    return truth, {"labels": guess, "scores": chances, "chances": chances}


def multiclass_multioutput(rng, n, k):
    truth, guess = classes(rng, 4, (n, k))
    return truth, {"labels": guess, "values": guess}


def continuous(rng, n, k):
    truth = rng.normal(rng.normal(0, 100), size=n)
    return truth, {"values": truth + rng.normal(size=n), "labels": truth.round()}


def continuous_multioutput(rng, n, k):
    truth = rng.normal(rng.normal(0, 100, k), rng.lognormal(size=k), size=(n, k))
    return truth, {"values": truth + rng.normal(size=(n, k))}


def as_column(draw):
    def column(rng, n, k):
        truth, given = draw(rng, n, k)
        return truth[:, None], {kind: x.reshape(n, -1) for kind, x in given.items()}

    column.__name__ = f"{draw.__name__}_column"
    return column


# Each kind of target, and the layout that says how scikit-learn reads it.
TARGETS = {
    binary: None,
    binary_in_two_columns: None,
    multiclass: None,
    text: None,
    multilabel: "multilabel",
    sparse_multilabel: "multilabel",
    one_hot: "multilabel",
    multiclass_multioutput: "outputs",
    continuous: None,
    continuous_multioutput: "outputs",
    **dict.fromkeys(map(as_column, (binary, multiclass, continuous))),
}


def averaged(ours, theirs, kind, averages, **options):
    """Where a single class's value is undefined, ours is NaN, which scikit-learn also offers."""
    undefined = {"zero_division": np.nan} if kind == "labels" else {}
    return [
        (
            partial(ours, average=average),
            partial(theirs, average=average, **options, **(undefined if average is None else {})),
            kind,
        )
        for average in averages
    ]


METRICS = [
    (m.accuracy, sk.accuracy_score, "labels"),
    (m.exact_match, sk.accuracy_score, "labels"),
    (m.error_rate, sk.zero_one_loss, "labels"),
    (m.hamming_loss, sk.hamming_loss, "labels"),
    (m.balanced_accuracy, sk.balanced_accuracy_score, "labels"),
    (m.mcc, sk.matthews_corrcoef, "labels"),
    (m.kappa, sk.cohen_kappa_score, "labels"),
    (m.macro_f1, partial(sk.f1_score, average="macro"), "labels"),
    *averaged(m.precision, sk.precision_score, "labels", ["binary", "samples", *AVERAGES]),
    *averaged(m.recall, sk.recall_score, "labels", ["binary", "samples", *AVERAGES]),
    *averaged(m.f1, sk.f1_score, "labels", ["binary", "samples", *AVERAGES]),
    *averaged(m.roc_auc, sk.roc_auc_score, "scores", AVERAGES, multi_class="ovr"),
    *averaged(m.average_precision, sk.average_precision_score, "scores", AVERAGES[:3]),
    (partial(m.top_k_accuracy, 2), sk.top_k_accuracy_score, "scores"),
    (m.log_loss, sk.log_loss, "chances"),
    (m.brier, sk.brier_score_loss, "chances"),
    (m.mse, sk.mean_squared_error, "values"),
    (m.rmse, sk.root_mean_squared_error, "values"),
    (m.mae, sk.mean_absolute_error, "values"),
    (m.r2, sk.r2_score, "values"),
]


def outcome(call, *other_refusals):
    """The value, or the message of a refusal."""
    try:
        return np.asarray(call())
    except (ValueError, TypeError, *other_refusals) as error:
        return error


def is_clear(error):
    """It was raised by one of evalcore's checks, and not from deep within an array operation."""
    frame = error.__traceback__
    while frame.tb_next:
        frame = frame.tb_next
    source = frame.tb_frame.f_code.co_filename
    with open(source, encoding="utf-8") as file:
        line = file.readlines()[frame.tb_lineno - 1]
    return frame.tb_frame.f_globals["__name__"].startswith("evalcore.") and "raise " in line


@pytest.mark.parametrize("draw", TARGETS, ids=lambda draw: draw.__name__)
def test_equal_values_or_clear_refusals(draw):
    rng, equal = np.random.default_rng(list(TARGETS).index(draw)), 0
    for _ in range(DRAWS):
        n = rng.integers(6, 40)
        truth, given = draw(rng, n, rng.integers(2, 5))
        weights = rng.random(n) if rng.random() < 0.3 else None
        framed = not sparse.issparse(truth) and rng.random() < 0.3
        truth = (pd.DataFrame if truth.ndim == 2 else pd.Series)(truth) if framed else truth
        for ours, theirs, kind in METRICS:
            if kind not in given:
                continue
            with warnings.catch_warnings(action="ignore"):
                reference = partial(theirs, truth, given[kind], sample_weight=weights)
                expected = outcome(reference, IndexError)  # as scikit-learn 1.7 may raise
            # scikit-learn's log loss reads any matrix as one-hot.
            layout = "one_hot" if kind == "chances" and TARGETS[draw] else TARGETS[draw]
            for each in {None, layout}:
                found = outcome(lambda: ours(layout=each)(truth, given[kind], weights=weights))  # noqa: B023
                if isinstance(found, Exception):
                    assert is_clear(found), (ours, each, found)
                elif not isinstance(expected, Exception):
                    np.testing.assert_allclose(
                        found, expected, rtol=1e-9, atol=1e-12, err_msg=f"{ours} {each} {truth}"
                    )
                    equal += 1
    assert equal >= DRAWS
