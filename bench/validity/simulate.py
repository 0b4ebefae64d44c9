"""One scenario's coverage, width and rejections, and the requirements on them."""

import warnings
import zlib
from collections import defaultdict
from contextlib import nullcontext
from itertools import count, islice
from typing import NamedTuple

import numpy as np

import evalcore as ec
from bench.validity.peers import peers_of

RESAMPLES = 999
FOR_A_RIVAL = 150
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
    slack = 1e-12
    tested = scenario.question != "estimate" and not np.isnan(p_value).all()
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


def _data_sets(scenario):
    """Data with evalcore's answer, for as long as they are asked for."""
    rng = np.random.default_rng(zlib.crc32(scenario.label.encode()))
    for seed in count():
        data, options = scenario.draw(rng)
        try:
            yield data, options, _answer(scenario, data, options, seed)
        except ValueError as error:
            if "undefined" not in str(error):  # such as precision with no predicted positive
                raise


def _needs_more(scenario, resamples, answers, ours, repeats):
    """A slow peer gets few repeats, unless it is so narrow that its coverage decides a fault."""
    if len(answers) < -(-repeats // (2 if not resamples else 20 if scenario.n < 1000 else 40)):
        return True
    if len(answers) >= FOR_A_RIVAL or not scenario.limits_width:
        return False
    rates = _rates(answers, scenario.true_value, scenario, np.array(ours))
    return rates.width > MOST_WIDTH and rates.covers


def simulate(scenario, repeats, with_peers=True):
    """The rates of evalcore, under the key None, and of each peer."""
    ours, theirs, beside = [], defaultdict(list), defaultdict(list)
    # Peers warn about what they fail on.
    with warnings.catch_warnings(action="ignore") if with_peers else nullcontext():
        for data, options, answer in islice(_data_sets(scenario), repeats):
            ours.append(answer)
            offered = (
                peers_of(scenario.question, scenario.name, data, options) if with_peers else {}
            )
            for name, (resamples, call) in offered.items():
                if _needs_more(scenario, resamples, theirs[name], beside[name], repeats):
                    theirs[name].append(call())
                    beside[name].append(answer[1] - answer[0])
        truth = scenario.true_value
        # A peer for 0/1 values alone may have met only a few freak samples.
        usual = {name: x for name, x in theirs.items() if len(x) >= repeats // 40}
        peers = {k: _rates(x, truth, scenario, np.array(beside[k])) for k, x in usual.items()}
    return {None: _rates(ours, truth, scenario), **peers}


def relative_width(scenario, rates):
    """evalcore's width over that of the narrowest peer that covers, where that is required."""
    widths = [
        peer.width for name, peer in rates.items() if name and peer.coverage >= LEAST_COVERAGE
    ]
    return max(widths, default=np.nan) if scenario.limits_width else np.nan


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
