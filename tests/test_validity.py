"""A small seeded run of the validity benchmarks."""

import pytest

from bench.validity import learners
from bench.validity.scenarios import scenarios
from bench.validity.simulate import Rates, faults, simulate

CHOSEN = {}
for scenario in scenarios():
    if scenario.required and scenario.n <= 100 and scenario.name != "median":
        CHOSEN.setdefault((scenario.family, scenario.question, scenario.is_null), scenario)


@pytest.mark.parametrize("scenario", CHOSEN.values(), ids=lambda scenario: scenario.label)
def test_a_default_holds_its_level(scenario):
    assert faults(scenario, simulate(scenario, 150, with_peers=False)) == []


def test_the_benchmark_catches_a_peer_that_fails():
    (scenario,) = (
        s for s in scenarios() if s.label == "Accuracy: estimate, accuracy, 0.995, n = 100"
    )
    rates = simulate(scenario, 200)
    assert faults(scenario, {None: rates["statsmodels normal"]})[0].startswith("coverage")
    assert faults(scenario, {None: Rates(200, 0.95, 0.05, 1.0)}) == faults(scenario, rates) == []


def test_stumps_on_noise():
    assert learners.coverage(1, 0.0, 60) >= learners.LEAST_COVERAGE
