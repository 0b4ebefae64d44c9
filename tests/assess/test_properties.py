"""What must hold for any data."""

from concurrent.futures import ThreadPoolExecutor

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


@pytest.mark.parametrize("name", ["accuracy", "f1", "macro_f1", "mcc", "roc_auc", "brier"])
@seeded
@given(data_sets(), st.sampled_from([("no", "yes"), ("z", "a"), (7, -3)]))
def test_the_names_of_the_labels_change_nothing(name, data, names):
    truth, model = arrays(name, *data[:2])
    plain, label = ec.estimate(name, truth, model), np.array(names)
    model = label[1 * model] if model.dtype == bool else model
    same = ec.estimate(getattr(ec.metrics, name)(positive=names[1]), label[truth], model)
    assert [same.value, same.low, same.high] == numbers(plain)


@each_metric
@seeded
@given(data_sets(), st.sets(st.integers(1, 5)))
def test_any_batching_of_a_stream_gives_the_one_shot_value(name, data, cuts):
    given_arrays, metric = arrays(name, *data[:2]), ec.metrics.get(name)
    metric = metric.with_options(classes=(0, 1)) if metric.needs == "labels" else metric
    state = ec.stream.init(metric, capacity=40, backend="numpy")
    for batch in zip(*(np.split(x, sorted(cuts)) for x in given_arrays), strict=True):
        state = ec.stream.update(state, *batch)
    assert ec.stream.estimate(state).value == pytest.approx(metric(*given_arrays), abs=1e-12)


def test_calls_from_several_threads_agree_with_serial_ones(backend):
    def call(seed):
        return np.asarray(
            ec.bootstrap("mean", np.arange(200.0), rng=seed, backend=backend).replicates
        )

    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal(list(pool.map(call, range(8))), list(map(call, range(8))))
