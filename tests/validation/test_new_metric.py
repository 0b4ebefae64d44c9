"""A metric that a user builds from public pieces serves in the calls for learners."""

import numpy as np
import pytest

import evalcore as ec
from evalcore.learners import Ridge
from evalcore.splits import Holdout, KFold, LeaveOneOut
from tests.test_extending import P90, p90

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(120, 3))
Y = X @ [1.0, -2.0, 0.5] + RANDOM.normal(size=120)
TRUE_P90 = 1.645


@pytest.mark.parametrize("splits", [KFold(4), Holdout(0.5)], ids=["folds", "holdout"])
def test_its_scores_are_those_of_the_predictions(splits, backend):
    weights = np.arange(120) % 3 + 1
    result = ec.cross_validate(
        Ridge(), X, Y, metric=P90, splits=splits, weights=weights, backend=backend
    )
    predictions = np.asarray(result.predictions)
    expected = [p90(Y[test], predictions[test], weights[test]) for _, test in splits.split(X)]
    np.testing.assert_allclose(result.scores, expected)
    assert result.estimate.low < TRUE_P90 < result.estimate.high


def test_leave_one_out_pools_its_predictions():
    result = ec.cross_validate(Ridge(), X, Y, metric=P90, splits=LeaveOneOut())
    assert result.scores == pytest.approx([p90(Y, result.predictions)])


@pytest.mark.parametrize("rule", ["best", "one_se"])
def test_it_picks_a_setting(rule):
    choice = ec.select(Ridge(), {"l2": [1.0, 1e4]}, X, Y, metric=P90, splits=4, rule=rule)
    assert choice.best_params == {"l2": 1.0}
    assert choice.estimate.low < TRUE_P90 < choice.estimate.high


def test_it_compares_learners():
    assert ec.compare_learners(Ridge(), Ridge(l2=1e4), X, Y, metric=P90).better == "a"
