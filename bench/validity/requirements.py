"""The rates that a method's answers come to, and what is required of them."""

from math import nan
from typing import NamedTuple

import numpy as np

LEAST_COVERAGE = 0.92
LEAST_HARD_COVERAGE = 0.90
"""For a leaderboard's winner, and for thin classes."""
MOST_FALSE_ALARMS = 0.06
MOST_STRICT_FALSE_ALARMS = 0.01
LEAST_RELATIVE_POWER = 0.9


class Rates(NamedTuple):
    """NaN where a rate does not apply."""

    coverage: float = nan
    false_alarms: float = nan
    strict_false_alarms: float = nan
    """At a threshold of 0.005."""
    power: float = nan
    ranks: float = nan
    winner: float = nan
    width: float = nan


def _rejections(p_values, threshold):
    return nan if np.isnan(p_values).all() else np.mean(p_values < threshold)


def rates_of(answers):
    if answers is None:
        return Rates()
    return Rates(
        coverage=answers.covered.mean(),
        false_alarms=_rejections(answers.null_p, 0.05),
        strict_false_alarms=_rejections(answers.null_p, 0.005),
        power=_rejections(answers.effect_p, 0.05),
        ranks=answers.ranks_covered.mean(),
        winner=answers.winner_covered.mean(),
        width=answers.width.mean(),
    )


def monte_carlo_error(rate, repeats):
    return np.sqrt(rate * (1 - rate) / repeats)


def level_faults(scenario, answers):
    """The rates that miss their requirement by more than two Monte Carlo errors."""
    rates = rates_of(answers)
    repeats = len(answers.covered)
    least = LEAST_HARD_COVERAGE if scenario.thin_classes else LEAST_COVERAGE
    floors = (
        ("coverage", rates.coverage, least),
        ("coverage of ranks", rates.ranks, LEAST_COVERAGE),
        ("coverage of the winner", rates.winner, LEAST_HARD_COVERAGE),
    )
    ceilings = (
        ("false alarms", rates.false_alarms, MOST_FALSE_ALARMS),
        ("false alarms at 0.005", rates.strict_false_alarms, MOST_STRICT_FALSE_ALARMS),
    )
    return [
        f"{name} {rate:.1%}"
        for sign, requirements in ((-1, floors), (1, ceilings))
        for name, rate, required in requirements
        if sign * (rate - required) > 2 * monte_carlo_error(required, repeats)
    ]


def power_faults(ours, theirs, rival):
    """Both saw the same test sets, so the error is that of the paired difference."""
    excess = (ours.effect_p < 0.05) - LEAST_RELATIVE_POWER * (theirs.effect_p < 0.05)
    if excess.mean() >= -2 * excess.std() / np.sqrt(len(excess)):
        return []
    return [f"power {rates_of(ours).power:.1%}, against {rates_of(theirs).power:.1%} ({rival})"]


def faults(scenario, outcome):
    if outcome.error:  # even among the limits, an answer is required
        return [outcome.error]
    if not scenario.required:
        return []
    found = level_faults(scenario, outcome.ours)
    if scenario.rival in outcome.peers:
        found += power_faults(outcome.ours, outcome.peers[scenario.rival], scenario.rival)
    return found


def best_valid_peer(scenario, outcome):
    """The most power and the least width among the peers that hold the level here."""
    valid = [rates_of(x) for x in outcome.peers.values() if not level_faults(scenario, x)]
    return Rates(
        power=max((x.power for x in valid if not np.isnan(x.power)), default=nan),
        width=min((x.width for x in valid if x.width > 0), default=nan),
    )
