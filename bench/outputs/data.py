"""Seeded data, and the metrics that go with each kind of it."""

from functools import cache

import numpy as np

from bench.outputs.case import lib

M = lib.metrics
ANIMALS = np.array(["cat", "dog", "eel", "fox"])
FOUR = (0, 1, 2, 3)


def softmax(logits):
    powers = np.exp(logits)
    return powers / powers.sum(axis=-1, keepdims=True)


@cache
def kinds(n):
    """For each kind of data, the arrays that the models share, and the arrays of three models."""
    rng = np.random.default_rng(n)

    def noisy(signal):
        common = rng.normal(0, 0.4, signal.shape)
        return [signal + common + rng.normal(0, s, signal.shape) for s in (0.3, 0.45, 0.9)]

    binary = rng.permutation(np.arange(n) % 5 % 2)
    classes = rng.permutation(np.arange(n) % 7 % 4)
    real = rng.normal(size=n)
    tags = (rng.random((n, 3)) < 0.4).astype(int)
    outputs = rng.normal(size=(n, 3)) * [1, 2, 3]
    tokens = rng.integers(4, size=(min(n, 1500), 5))
    padded = np.where(np.arange(5) <= rng.integers(5, size=(len(tokens), 1)), tokens, -100)
    rare = np.minimum(rng.geometric(0.45, n) - 1, 11)
    words = rng.integers(5, 30, n)
    scores = noisy(binary - 0.5)
    logits = noisy(np.eye(4)[classes] * 1.5)
    values = noisy(real)
    tag_scores = noisy(tags - 0.5)
    token_logits = noisy(np.eye(4)[tokens] * 1.5)

    def made(truth, source, change=lambda x: x):
        return (() if truth is None else (truth,)), [change(x) for x in source]

    return {
        "values": made(None, values, np.square),
        "offset": made(None, values, lambda x: x + 1000),
        "tied": made(None, values, lambda x: np.round(2 * x)),
        "unit": made(None, values, lambda x: 1 / (1 + np.exp(x))),
        "hits": made(None, scores, lambda x: (x > 0) == binary),
        "token_values": made(None, tag_scores, np.abs),
        "attempts": made(None, token_logits, lambda x: x[..., 0] > 0.8),
        "counts": made(None, (0.1, 0.11, 0.2), lambda p: np.c_[rng.binomial(words, p), words]),
        "binary": made(binary, scores, lambda x: (x > 0).astype(int)),
        "perfect": made(binary, [binary, binary ^ (np.arange(n) == 0), binary]),
        "signs": made(2 * binary - 1, scores, lambda x: np.where(x > 0, 1, -1)),
        "two_words": made(ANIMALS[binary], scores, lambda x: ANIMALS[(x > 0).astype(int)]),
        "scores": made(binary, scores),
        "tied_scores": made(binary, scores, np.round),
        "separated": made(binary, scores, lambda x: x + 9 * binary),
        "chances": made(binary, scores, lambda x: 1 / (1 + np.exp(-3 * x))),
        "classes": made(classes, logits, lambda x: x.argmax(-1)),
        "rare": made(rare, values, lambda x: np.where(x > 1, 0, rare)),
        "words": made(ANIMALS[classes], logits, lambda x: ANIMALS[x.argmax(-1)]),
        "logits": made(classes, logits),
        "shares": made(classes, logits, softmax),
        "word_shares": made(ANIMALS[classes], logits, softmax),
        "one_hot": made(np.eye(4)[classes], logits, softmax),
        "soft": made(np.eye(4)[classes] * 0.8 + 0.05, logits, softmax),
        "real": made(real, values),
        "single": made(real.astype(np.float32), values, np.float32),
        "outputs": made(outputs, noisy(outputs)),
        "tags": made(tags, tag_scores, lambda x: (x > 0).astype(int)),
        "tag_chances": made(tags, tag_scores, lambda x: 1 / (1 + np.exp(-3 * x))),
        "tokens": made(padded, token_logits, lambda x: x.argmax(-1)),
        "token_logits": made(padded, token_logits),
    }


def arrays(kind, n, models=1):
    shared, own = kinds(n)[kind]
    return (*shared, *own[:models])


@cache
def designs(n):
    rng = np.random.default_rng(n + 1)
    mask = rng.random(n) < 0.8
    weights = rng.exponential(size=n) * (rng.random(n) < 0.95)
    groups = rng.integers(max(n // 5, 2), size=n)
    return {
        "plain": {},
        "mask": {"mask": mask},
        "weights": {"weights": weights},
        "groups": {"groups": groups},
        "strata": {"strata": rng.integers(3, size=n)},
        "over": {"groups": groups, "over": "groups"},
        "lopsided": {"groups": np.where(np.arange(n) < n // 2, 0, groups % 7)},
        "all": {"mask": mask, "weights": weights, "groups": groups, "strata": groups % 2},
    }


def ratio(sums):
    return sums[0] / sums[1]


def both_ratios(sums):
    return sums / sums.sum()


def spread(x):
    return x.std()


def gap(truth, prediction, weights=None):
    errors = abs(truth - prediction)
    return errors.mean() if weights is None else (errors * weights).sum() / weights.sum()


def column_means(x):
    return x.mean(axis=0)


# One metric for each way of computing: its name, the metric and its kind of data.
CORE = {
    "mean": ("mean", "values"),
    "median": ("median", "values"),
    "accuracy": ("accuracy", "binary"),
    "f1": ("f1", "binary"),
    "macro_f1": (M.macro_f1(classes=FOUR), "classes"),
    "log_loss": ("log_loss", "chances"),
    "ece": ("ece", "chances"),
    "rmse": ("rmse", "real"),
    "r2": ("r2", "real"),
    "roc_auc": ("roc_auc", "scores"),
    "average_precision": ("average_precision", "scores"),
    "recall_each": (M.recall(average=None, classes=FOUR), "classes"),
    "accuracy_tokens": (M.accuracy(ignore_index=-100), "tokens"),
    "from_sums": (M.from_sums(ratio, columns=2, higher_is_better=False), "counts"),
    "function": (gap, "real"),
}


def other_metrics():
    for kind, names in {
        "binary": "error_rate balanced_accuracy precision recall specificity npv mcc kappa TPR",
        "classes": "accuracy balanced_accuracy mcc kappa exact_match hamming_loss f1_weighted",
        "perfect": "accuracy f1 mcc mse",
        "signs": "f1",
        "rare": "macro_f1 balanced_accuracy",
        "words": "accuracy macro_f1",
        "values": "perplexity",
        "offset": "mean",
        "tied": "mean median",
        "hits": "mean",
        "token_values": "mean median perplexity",
        "attempts": "pass_at_k",
        "tied_scores": "roc_auc average_precision",
        "separated": "roc_auc average_precision",
        "chances": "brier",
        "shares": "log_loss brier ece roc_auc average_precision",
        "real": "mse mae",
        "single": "mse r2",
        "outputs": "mse",
    }.items():
        for name in names.split():
            yield f"{name}_{kind}", name, kind
    multilabel = {"layout": "multilabel"}
    for names, kind, options, averages in [
        ("precision f1 specificity", "classes", {"classes": FOUR}, "micro macro weighted each"),
        ("precision f1 mcc", "tags", multilabel, "micro macro weighted samples each"),
        ("roc_auc average_precision", "tag_chances", multilabel, "micro macro weighted each"),
        ("roc_auc", "logits", {"from_logits": True}, "macro weighted each"),
        ("average_precision", "logits", {"from_logits": False}, "micro each"),
        ("rmse mae r2", "outputs", {"layout": "outputs"}, "macro weighted each"),
        ("recall", "words", {}, "each"),
        ("f1", "tokens", {"ignore_index": -100, "classes": FOUR}, "macro"),
        ("f1 accuracy", "chances", {"threshold": 0.4}, ""),
        ("f1 log_loss", "scores", {"from_logits": True}, ""),
        ("accuracy log_loss brier ece", "logits", {"from_logits": True}, ""),
        ("f1", "two_words", {"positive": "cat"}, ""),
        ("log_loss roc_auc", "word_shares", {"classes": tuple(ANIMALS.tolist())}, ""),
        ("accuracy macro_f1 log_loss roc_auc", "one_hot", {"layout": "one_hot"}, ""),
        ("log_loss brier", "soft", {"layout": "one_hot"}, ""),
        ("accuracy exact_match hamming_loss", "tags", multilabel, ""),
        ("log_loss brier ece", "tag_chances", multilabel, ""),
        ("r2 rmse", "outputs", {"layout": "tokens"}, ""),
        ("roc_auc", "tag_chances", {"layout": "tokens"}, ""),
        ("log_loss accuracy", "token_logits", {"ignore_index": -100, "from_logits": True}, ""),
        ("top_k_accuracy", "logits", {"k": 2}, ""),
        ("pass_at_k", "attempts", {"k": 3}, ""),
        ("ece", "chances", {"bins": 4}, ""),
        ("mean", "unit", {"bounds": (0, 1)}, ""),
    ]:
        for name in names.split():
            for average in averages.split() or [""]:
                extra = {"average": None if average == "each" else average} if average else {}
                label = "_".join([name, kind, *options, *average.split()])
                yield label, getattr(M, name)(**options, **extra), kind
    yield "sums_vectorized", M.from_sums(ratio, columns=2, vectorized=True), "counts"
    yield "sums_vector", M.from_sums(both_ratios, columns=2), "counts"
    yield "function_unweighted", spread, "values"
    yield "function_vector", column_means, "token_values"
    yield "function_bounded", M.from_function(gap, bounds=(0, 1), higher_is_better=False), "chances"


OTHER = {name: (metric, kind) for name, metric, kind in other_metrics()}
