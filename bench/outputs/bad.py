"""Bad input: eagerly it gives a message, and under jit a message or NaN with a note."""

import numpy as np

from bench.outputs.case import ALL, JIT, NUMPY, case, lib
from bench.outputs.data import CORE, FOUR, M, arrays

N = 12
ROWS = np.arange(N)
HOST_ONLY = ("nan_ranks", "nan_wilcoxon")


def spoilt(array, value, at=7):
    copy = array.astype(np.result_type(array, value))
    copy[at] = value
    return copy


def values():
    """Faults that only the values show, as a name, a metric, its arrays and options."""
    y, a = arrays("binary", N)
    _, p = arrays("chances", N)
    c, shares = arrays("shares", N)
    tokens, logits = arrays("token_logits", N)
    (x,) = arrays("values", N)
    late = {"mask": ROWS > 2}
    padded = M.log_loss(from_logits=True, ignore_index=-100)
    for name, (metric, kind) in CORE.items():
        *shared, own = arrays(kind, N)
        yield f"nan/{name}", metric, (*shared, spoilt(own, np.nan)), {}
        yield f"after_mask/{name}", metric, (*shared, spoilt(own, np.inf, [1, 7])), late
        yield f"hidden_by_mask/{name}", metric, (*shared, spoilt(own, np.nan, 1)), late
        yield f"all_masked/{name}", metric, (*shared, own), {"mask": ROWS < 0}
        yield f"one_left/{name}", metric, (*shared, own), {"mask": ROWS == 3}
    yield "nan_truth", "accuracy", (spoilt(y, np.nan), a), {}
    yield "nan_on_token_axis", padded, (tokens, spoilt(logits, np.nan, (7, 0, 2))), late
    yield "label_on_token_axis", padded, (spoilt(tokens, 9, (7, 3)), logits), late
    yield "undeclared_padding", "accuracy", arrays("tokens", N), {}
    yield "label_out_of_range", "log_loss", (spoilt(c, 4), shares), {}
    yield "undeclared_class", M.macro_f1(classes=FOUR), (c, spoilt(c, 5)), {}
    yield "third_class", "f1", (spoilt(y, 2), a), {}
    yield "signs_against_bits", "accuracy", (y, 2 * a - 1), {}
    yield "off_by_one", "accuracy", (c, c + 1), {}
    yield "nothing_in_common", "accuracy", (c, c + 10), {}
    yield "scores_as_labels", "accuracy", (y, p), {}
    yield "one_class", "roc_auc", (0 * y, p), {}
    yield "no_positive", "precision", (y, 0 * a), {}
    yield "chance_over_one", "brier", (y, spoilt(p, 1.2)), {}
    yield "chance_rounded", "brier", (y, spoilt(p, 1.0005)), {}
    yield "chance_zero", "log_loss", (y, spoilt(p, 1.0 - y[7])), {}
    yield "shares_not_one", "log_loss", (c, shares * 0.8), {}
    yield "ambiguous_logits", "roc_auc", arrays("logits", N), {}
    yield "ambiguous_matrix", "accuracy", arrays("tags", N), {}
    yield "not_one_hot", M.accuracy(layout="one_hot"), arrays("tags", N), {}
    yield "constant_truth", "r2", (0 * x, x), {}
    yield "constant_values", "mean", (0 * x + 3,), {}
    yield "out_of_bounds", M.mean(bounds=(0, 1)), (spoilt(p, 2.0),), {}
    yield "more_passed_than_tried", "pass_at_k", (c + 1, c + 2), {}
    yield "negative_weight", "mean", (x,), {"weights": spoilt(p, -1.0)}
    yield "nan_weight", "mean", (x,), {"weights": spoilt(p, np.nan)} | late
    yield "zero_weights", "mean", (x,), {"weights": 0 * p}
    yield "one_group", "mean", (x,), {"groups": 0 * y}
    yield "nan_group", "mean", (x,), {"groups": spoilt(c, np.nan)}
    yield "group_across_strata", "mean", (x,), {"groups": ROWS // 3, "strata": ROWS % 2}
    yield "strata_of_one", "mean", (x,), {"strata": ROWS}
    yield "not_a_proportion", "mean", (x,), {"method": "wilson"}


def forms():
    """Faults of shape, type or option."""
    y, a = arrays("binary", N)
    (x,) = arrays("values", N)
    _, words = arrays("words", N)
    for name, (metric, kind) in CORE.items():
        *shared, own = arrays(kind, N)
        yield f"no_rows/{name}", metric, [part[:0] for part in (*shared, own)], {}
        yield f"short_mask/{name}", metric, (*shared, own), {"mask": ROWS[1:] > 0}
    yield "lengths", "accuracy", (y, a[1:]), {}
    yield "column", "mse", (x, x[:, None]), {}
    yield "scalar", "mean", (np.array(1.0),), {}
    yield "too_few_arrays", "accuracy", (y,), {}
    yield "too_many_arrays", "accuracy", (y, a, a), {}
    yield "matrix_r2", "r2", arrays("outputs", N), {}
    yield "columns", M.from_sums(sum, columns=3), arrays("counts", N), {}
    yield "unknown_metric", "acuracy", (y, a), {}
    yield "no_metric", 3, (y, a), {}
    yield "complex", "mean", (x + 1j,), {}
    yield "ragged", "mean", ([[1, 2], [3]],), {}
    yield "none", "mean", ([1, None, 2],), {}
    yield "text_values", "mean", (words,), {}
    yield "letter_case", "accuracy", (words, np.char.title(words)), {}
    yield "text_against_numbers", "accuracy", (words, y), {}
    yield "no_positive_named", "f1", arrays("two_words", N), {}
    yield "no_classes_named", "log_loss", arrays("word_shares", N), {}
    yield "average", M.f1(average="mean"), (y, a), {}
    yield "layout", M.f1(layout="wide"), (y, a), {}
    yield "bins", M.ece(bins=0), arrays("chances", N), {}
    for key, value in [
        *(("level", level) for level in (0, 95, "high")),
        *(("resamples", count) for count in (0, 2.5, 10**9)),
        *((key, "other") for key in ("method", "alternative", "over", "backend", "rng")),
        ("over", "groups"),
        ("runs", True),
    ]:
        yield f"{key}_{value}", "mean", (x,), {key: value}
    for key in ("weights", "groups", "strata"):
        yield f"short_{key}", "mean", (x,), {key: y[1:]}
    yield "fractional_mask", "mean", (x,), {"mask": x}


def cases():
    for name, metric, data, options in values():
        modes = 9 if "/" in name else JIT
        options = {"resamples": 100} | options
        yield from case(f"bad/{name}", modes, lib.estimate, metric, *data, **options)
        yield from case(f"bad/bootstrap/{name}", 40, lib.bootstrap, metric, *data, **options)
        pair = (*data, data[-1][::-1])
        yield from case(f"bad/compare/{name}", 40, lib.compare, metric, *pair, **options)
    for name, metric, data, options in forms():
        modes = 5 if "/" in name else ALL
        if name.startswith(("backend", "level", "resamples", "rng")):
            modes = NUMPY
        yield from case(f"bad/{name}", modes, lib.estimate, metric, *data, **options)
    y, a, b = arrays("binary", N, 2)
    (x,) = arrays("values", N)
    holed = spoilt(x, np.nan)
    ridge = lib.learners.Ridge()
    mse = {"metric": "mse", "splits": 3}
    for name, function, args, options in [
        ("wide_margin", lib.compare, ("accuracy", y, a, b), {"margin": 1}),
        ("negative_margin", lib.compare, ("accuracy", y, a, b), {"margin": -0.1}),
        ("margin_without_direction", lib.compare, ("mean", x, x + 1), {"margin": 0.1}),
        ("unknown_test", lib.compare, ("accuracy", y, a, b), {"test": "z"}),
        ("same_names", lib.compare, ("accuracy", y, a, b), {"names": ("a", "a")}),
        ("identical_models", lib.compare, ("mean", x, x), {}),
        (
            "unequal_runs",
            lib.compare,
            ("mean", np.stack([x] * 2), np.stack([x] * 3)),
            {"runs": "paired"},
        ),
        ("lone_leader", lib.leaderboard, ("accuracy", y, {"a": a}), {}),
        ("nan_leader", lib.leaderboard, ("mse", x, {"a": x + 1, "b": holed}), {}),
        ("nan_independent", lib.compare_independent, ("mean", x, holed), {}),
        ("nan_jackknife", lib.jackknife, ("mean", holed), {}),
        ("nan_ranks", lib.rank_across, ({"a": x, "b": holed},), {"higher_is_better": True}),
        ("scheme", lib.bootstrap, ("mean", x), {"scheme": "wild"}),
        ("nan_t_test", lib.significance.paired_t_test, (x, holed), {}),
        ("nan_wilcoxon", lib.exact.wilcoxon, (x, holed), {}),
        ("pairing_unsaid", lib.significance.permutation_test, (x, x), {}),
        ("p_over_one", lib.significance.adjust, (x + 1,), {}),
        ("nan_loss", lib.losses.squared, (x, holed), {}),
        ("nan_features", lib.cross_validate, (ridge, holed[:, None], x), mse),
        ("nan_targets", lib.cross_validate, (ridge, x[:, None], holed), mse),
        ("short_targets", lib.cross_validate, (ridge, x[:, None], x[1:]), mse),
        ("unknown_setting", lib.select, (ridge, {"l3": [1]}, x[:, None], x), mse),
        ("empty_grid", lib.select, (ridge, {"l2": []}, x[:, None], x), mse),
    ]:
        traced = name.startswith("nan") and options is not mse and name not in HOST_ONLY
        yield from case(f"bad/{name}", JIT if traced else NUMPY, function, *args, **options)
