import jax
import numpy as np
import pytest

import evalcore as ec

TRUTH = np.array([0, 1] * 20)
GOOD = np.where(np.arange(40) < 2, 1 - TRUTH, TRUTH)
POOR = np.where(np.arange(40) < 20, 1 - TRUTH, TRUTH)


def test_dicts_of_results_and_numbers_flatten_to_floats():
    accuracy = ec.estimate("accuracy", TRUTH, GOOD)
    recall = ec.estimate(ec.metrics.recall(average=None), *np.array(["cat", "dog"])[[TRUTH, GOOD]])
    gain = ec.compare("accuracy", TRUTH, GOOD, POOR, margin=0.1)
    given = {"right": accuracy, "more": {"recall": recall, "gain": gain}, "step": np.int32(7)}
    logged = ec.scalars(given, prefix="val/")
    assert {type(x) for x in logged.values()} == {float}
    expected = {
        "val/right": 0.95,
        "val/right/low": accuracy.low,
        "val/right/n": 40,
        "val/more/recall/dog": 0.95,
        "val/more/gain/b": 0.5,
        "val/more/gain/difference": 0.45,
        "val/more/gain/p_value": gain.p_value,
        "val/more/gain/verdict": 1,
        "val/more/gain/margin/non_inferior": 1,
        "val/step": 7,
    }
    assert {key: logged[key] for key in expected} == pytest.approx(expected)


def test_every_kind_of_result_flattens():
    x = np.arange(40.0)[:, None]
    ridge = ec.learners.Ridge()
    models = {"poor": POOR, "good": GOOD}
    folds = ec.cross_validate(ridge, x, TRUTH, metric=["mse", "mae"], splits=2)
    choice = ec.select(ridge, {"l2": [0.01, 1e6]}, x, 2 * x[:, 0], metric="mse", splits=2)
    across = ec.rank_across({"a": [1, 2, 3], "b": [2, 3, 4]}, higher_is_better=True)
    for result, key, expected in [
        (ec.leaderboard("accuracy", TRUTH, models), "estimates/poor", 0.5),
        (ec.leaderboard("accuracy", TRUTH, models), "ranks/poor/best", 2),
        (ec.compare("accuracy", TRUTH, GOOD, POOR), "accuracy/a", 0.95),
        (ec.bootstrap("mean", TRUTH, resamples=99), "mean", 0.5),
        (ec.jackknife("mean", TRUTH), "mean/n", 40),
        (ec.intervals.wilson(0, 10), "low", 0),
        (ec.exact.fisher([[2, 0], [0, 2]]), "p_value", 1 / 3),
        (across, "mean_ranks/b", 1),
        (folds, "estimate/mae", folds.estimate["mae"].value),
        (choice, "best_params/l2", 0.01),
    ]:
        assert ec.scalars(result)[key] == pytest.approx(expected), key


def test_what_cannot_be_flattened_is_refused():
    mean = ec.estimate("mean", TRUTH)
    with pytest.raises(ValueError, match="key 'a/low'"):
        ec.scalars({"a": mean, "a/low": 1})
    with pytest.raises(TypeError, match=r"State at 'val'; for a stream"):
        ec.scalars({"val": ec.stream.init("mean")})
    with pytest.raises(ValueError, match="return the result from jit"):
        jax.eval_shape(ec.scalars, mean)


def test_an_estimate_formats_like_its_value():
    mean = ec.estimate("mean", [0.1, 0.2, 0.45])
    assert (f"{mean:.3f}", f"{mean:6.1%}", f"{mean}") == ("0.250", " 25.0%", str(mean))
    assert float(mean) == pytest.approx(0.25)
    with pytest.raises(TypeError, match="index it first"):
        float(ec.estimate(ec.metrics.recall(average=None), TRUTH, GOOD))


def test_inside_jit_a_verdict_is_an_array_and_text_says_so():
    errors = ec.compare("error_rate", TRUTH, GOOD, POOR)
    assert jax.jit(lambda x: (x.a_is_better, x.b_is_better))(errors) == (True, False)
    board = ec.leaderboard("accuracy", TRUTH, {"poor": POOR, "good": GOOD})
    texts = {errors: "better higher test notes", errors.a: "method", board: "names best_set ranks"}
    for result, fields in texts.items():
        for field in fields.split():
            with pytest.raises(ValueError, match=r"inside jit.*a_is_better"):
                jax.eval_shape(lambda x, field=field: getattr(x, field), result)
