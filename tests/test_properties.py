"""What must hold for any data, and for awkward arrays in particular."""

from concurrent.futures import ThreadPoolExecutor

import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import Phase, assume, given, settings
from hypothesis import strategies as st

import evalcore as ec

seeded = settings(
    derandomize=True, max_examples=15, deadline=None, database=None, phases=[Phase.generate]
)
SMOOTH = [
    "accuracy",
    "f1",
    "macro_f1",
    "mcc",
    "roc_auc",
    "average_precision",
    "brier",
    "rmse",
    "r2",
]
each_metric = pytest.mark.parametrize("name", SMOOTH)


@st.composite
def data_sets(draw, most=40):
    """A truth, two models' probabilities with many ties, and whole weights."""
    n = draw(st.integers(6, most))
    truth, a, b, weights = (
        np.array(draw(st.lists(st.integers(low, high), min_size=n, max_size=n)))
        for low, high in ((0, 1), (0, 10), (0, 10), (1, 3))
    )
    assume(1 < truth.sum() < n - 1)
    return truth, a / 10, b / 10, weights


def arrays(name, truth, *models):
    return truth, *(x > 0.45 if ec.metrics.get(name).needs == "labels" else x for x in models)


def numbers(estimate):
    return pytest.approx([estimate.value, estimate.low, estimate.high], rel=1e-5, abs=1e-7)


@each_metric
@seeded
@given(data_sets())
def test_order_masked_rows_and_backend_change_nothing(name, data):
    truth, model = arrays(name, *data[:2])
    plain = ec.estimate(name, truth, model)
    padded = np.r_[truth, 7], np.r_[model, np.nan]
    for same in (
        ec.estimate(name, truth[::-1], model[::-1]),
        ec.estimate(name, *padded, mask=np.arange(len(truth) + 1) < len(truth)),
        ec.estimate(name, truth, model, backend="jax"),
    ):
        assert [same.value, same.low, same.high] == numbers(plain)


@each_metric
@seeded
@given(data_sets())
def test_whole_weights_give_the_value_of_repeated_rows(name, data):
    metric, given_arrays = ec.metrics.get(name), arrays(name, *data[:2])
    repeated = metric(*(np.repeat(x, data[3]) for x in given_arrays))
    assert metric(*given_arrays, weights=data[3]) == pytest.approx(repeated, abs=1e-12)


@each_metric
@seeded
@given(data_sets(), st.booleans())
def test_intervals_hold_the_value_and_nest(name, data, weighted):
    options = {"weights": data[3]} if weighted else {}
    found = [
        ec.estimate(name, *arrays(name, *data[:2]), level=level, **options)
        for level in (0.5, 0.9, 0.95, 0.999)
    ]
    low, high = ec.metrics.get(name).bounds
    chain = [low, *(x.low for x in found[::-1]), found[0].value, *(x.high for x in found), high]
    assert np.all(np.array(chain[:-1]) <= np.array(chain[1:]) + 1e-12)


@each_metric
@seeded
@given(data_sets(most=10))  # few enough for every swap to be taken
def test_swapping_the_models_mirrors_a_consistent_verdict(name, data):
    truth, a, b = arrays(name, *data[:3])
    one, other = (ec.compare(name, truth, *pair, level=0.8) for pair in ((a, b), (b, a)))
    gap = one.difference
    assert [-gap.value, -gap.high, -gap.low] == numbers(other.difference)
    assert one.p_value == pytest.approx(other.p_value, abs=1e-6)
    assert (one.p_value < 0.2 - 1e-9) == (gap.low > 0 or gap.high < 0) == (one.better is not None)


X, OTHER = np.random.default_rng(0).integers(0, 120, size=(2, 200))
CALLS = {
    "estimate": lambda a, b: ec.estimate("mean", a).std_error,
    "median": lambda a, b: ec.estimate("median", a).std_error,
    "mae": lambda a, b: ec.estimate("mae", a, b).std_error,
    "bootstrap": lambda a, b: ec.bootstrap("mean", a, resamples=300).std_error,
    "compare": lambda a, b: ec.compare("mean", a, b, resamples=300).difference.std_error,
    "jackknife": lambda a, b: ec.jackknife("mean", a).std_error,
    "t test": lambda a, b: ec.significance.t_test(a, b).statistic,
    "wilcoxon": lambda a, b: ec.exact.wilcoxon(a, b).p_value,
    "permutation": lambda a, b: (
        ec.significance.permutation_test(a, b, paired=True, resamples=300).p_value
    ),
    "leaderboard": lambda a, b: ec.leaderboard(
        "mean", {"a": a, "b": b}, higher_is_better=True, resamples=300
    ).p_values[0, 1],
}
SCALE_FREE = ("t test", "wilcoxon", "permutation", "leaderboard")


def read_only(x):
    x = np.repeat(x * 1.0, 2)[::2]
    x.flags.writeable = False
    return x


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize(
    ("convert", "scale"),
    [
        (lambda x: x.astype(np.uint8), 1),
        (lambda x: x.astype(np.float16), 1),
        (lambda x: np.asarray(x, jnp.bfloat16), 1),
        (read_only, 1),
        (lambda x: x + 1e12, 1),
        (lambda x: x * 2.0**-600, 2.0**-600),
        (lambda x: x * 2.0**600, 2.0**600),
    ],
    ids=["uint8", "float16", "bfloat16", "read-only and strided", "huge offset", "tiny", "huge"],
)
def test_awkward_arrays_give_the_plain_answer(name, convert, scale):
    expected = CALLS[name](X * 1.0, OTHER * 1.0) * (1 if name in SCALE_FREE else scale)
    assert CALLS[name](convert(X), convert(OTHER)) == pytest.approx(expected, rel=1e-6, abs=0)


@pytest.mark.parametrize("scale", [2.0**-600, 2.0**600])
def test_values_beyond_float32_are_refused_by_jax(scale):
    with pytest.raises(ValueError, match="float32"):
        ec.bootstrap("mean", X * scale, backend="jax")


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize(
    "bad", [[], [1.5, np.nan, 2], [1.5, np.inf, 2]], ids=["empty", "nan", "inf"]
)
def test_unusable_arrays_are_refused(name, bad):
    with pytest.raises(ValueError, match=r"no rows|or more values|row 1"):
        CALLS[name](np.array(bad), np.ones(len(bad)))


def test_calls_from_several_threads_agree_with_serial_ones(backend):
    def call(seed):
        return np.asarray(ec.bootstrap("mean", X, rng=seed, backend=backend).replicates)

    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal(list(pool.map(call, range(8))), list(map(call, range(8))))
