"""One scenario's coverage, width and rejections, and the requirements on them."""

import warnings
from collections import defaultdict
from typing import NamedTuple

import numpy as np

import evalcore as ec
from bench.validity.peers import peers_of

RESAMPLES = 999
LEAST_COVERAGE = 0.915
LEAST_MEAN_COVERAGE = 0.94
MOST_FALSE_ALARMS = 0.06
MOST_WIDTH = 1.1


class Rates(NamedTuple):
    """NaN for what does not apply."""

    repeats: int
    coverage: float
    rejections: float
    width: float
    """For evalcore the mean width; for a peer, evalcore's over the peer's on the same data."""

    def error(self, rate):
        return (rate * (1 - rate) / self.repeats) ** 0.5

    @property
    def covers(self):
        return not self.coverage < LEAST_COVERAGE - 2 * self.error(LEAST_COVERAGE)


def _answer(scenario, data, options, seed):
    call = getattr(ec, scenario.question)
    result = call(scenario.metric, *data, **options, resamples=RESAMPLES, rng=seed)
    if scenario.question == "leaderboard":
        return np.nan, np.nan, result.p_values.min()
    if scenario.question == "estimate":
        return result.low, result.high, np.nan
    return result.difference.low, result.difference.high, result.p_value


def _rates(answers, truth, scenario, ours=None):
    low, high, p_value = np.array(answers, dtype=float).T
    slack, tested = 1e-12, scenario.question != "estimate" and not np.isnan(p_value).all()
    coverage = np.mean((low - slack <= truth) & (truth <= high + slack))
    rejections = np.mean(p_value < 0.05 if tested else (low > 0) | (high < 0))
    known = np.isfinite(high - low)
    width = np.mean((high - low)[known]) if known.any() else np.nan
    if ours is not None and known.any():
        width = np.mean(ours[known]) / width
    return Rates(
        len(answers),
        np.nan if scenario.question == "leaderboard" else coverage,
        np.nan if scenario.question == "estimate" else rejections,
        width,
    )


def simulate(scenario, repeats, with_peers=True):
    """The rates of evalcore, under the key None, and of each peer."""
    rng, truth = np.random.default_rng(0), scenario.true_value()
    ours, theirs, beside = [], defaultdict(list), defaultdict(list)
    for_resampling = -(-repeats // (10 if scenario.n < 1000 else 25 if scenario.n == 1000 else 100))
    while len(ours) < repeats:
        data, options = scenario.draw(rng)
        try:
            ours.append(_answer(scenario, data, options, len(ours)))
        except ValueError as error:
            if "undefined" not in str(error):  # such as precision with no predicted positive
                raise
            continue
        if not with_peers or len(ours) > repeats // 2:
            continue
        with warnings.catch_warnings(action="ignore"):  # peers warn about what they fail on
            for name, (resamples, call) in peers_of(
                scenario.question, scenario.name, data, options
            ).items():
                if not resamples or len(theirs[name]) < for_resampling:
                    theirs[name].append(call())
                    beside[name].append(ours[-1][1] - ours[-1][0])
    enough = {name: answers for name, answers in theirs.items() if len(answers) >= for_resampling}
    with np.errstate(all="ignore"):
        peers = {k: _rates(x, truth, scenario, np.array(beside[k])) for k, x in enough.items()}
    return {None: _rates(ours, truth, scenario), **peers}


def relative_width(scenario, rates):
    """evalcore's width over that of the narrowest peer that covers, where that is required."""
    if scenario.n < 1000 or scenario.seeds or scenario.weighted:
        return np.nan
    widths = [peer.width for name, peer in rates.items() if name and peer.covers]
    return max(widths, default=np.nan)


def faults(scenario, rates):
    """What falls short by more than two Monte Carlo errors."""
    ours, found = rates[None], []
    if not ours.covers:
        found.append(f"coverage {ours.coverage:.1%}")
    if scenario.is_null and ours.rejections > MOST_FALSE_ALARMS + 2 * ours.error(MOST_FALSE_ALARMS):
        found.append(f"false alarms {ours.rejections:.1%}")
    if relative_width(scenario, rates) > MOST_WIDTH:
        found.append(f"width {relative_width(scenario, rates):.2f} times a peer's")
    return found if scenario.required else []
