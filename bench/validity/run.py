"""Measure the defaults' coverage, false alarms, power and width on randomly drawn populations.

Prints a summary by family, and the known hard cases. The exit status is 1 if a requirement is
missed.
"""

import argparse
import os
import re
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from bench.validity.families import random_scenarios
from bench.validity.hard_cases import hard_cases
from bench.validity.parameters import Parameters
from bench.validity.real_data import real_scenarios
from bench.validity.report import progress_line, tables, write_csv
from bench.validity.requirements import faults, monte_carlo_error
from bench.validity.simulate import simulate


@cache
def all_scenarios(seed, folder=None):
    real = real_scenarios(folder, Parameters(np.random.default_rng(seed))) if folder else ()
    scenarios = [*random_scenarios(seed), *hard_cases(), *real]
    return sorted(scenarios, key=lambda scenario: not scenario.required)


def _run_one(arguments, index):
    """A worker is sent an index, as a scenario's metric may not be picklable."""
    scenario = all_scenarios(arguments.seed, arguments.data)[index]
    outcome = simulate(scenario, arguments.seed, arguments.repeats, not arguments.no_peers)
    if arguments.verbose:
        print(progress_line(scenario, outcome), file=sys.stderr, flush=True)
    return outcome


def _run(arguments, indices):
    job = partial(_run_one, arguments)
    if arguments.jobs == 1:
        return list(map(job, indices))
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with ProcessPoolExecutor(arguments.jobs, get_context("spawn")) as pool:
        return list(pool.map(job, indices))


def _parser():
    parser = argparse.ArgumentParser(prog="python -m bench.validity", description=__doc__)
    add = parser.add_argument
    add("--seed", type=int, default=0, help="draws the populations and their test sets")
    add("--repeats", type=int, default=1000, help="test sets for each scenario")
    add("--only", default="", metavar="REGEX", help="the scenarios whose labels match")
    add("--no-peers", action="store_true", help="which also skips the requirements on power")
    add("--jobs", type=int, help="processes; by default one for each core")
    add("--data", type=Path, metavar="FOLDER", help="real predictions; see the docs")
    add("--csv", type=Path, help="where to write every scenario's figures")
    add("--verbose", action="store_true", help="print a line for each scenario as it ends")
    return parser


def main(argv=None):
    parser = _parser()
    arguments = parser.parse_args(argv)
    scenarios = all_scenarios(arguments.seed, arguments.data)
    indices = [i for i, x in enumerate(scenarios) if re.search(arguments.only, x.label)]
    if not indices:
        parser.error(f"no scenario's label matches {arguments.only!r}")
    if arguments.repeats < 1:
        parser.error("--repeats must be at least 1")
    results = [(scenarios[i], x) for i, x in zip(indices, _run(arguments, indices), strict=True)]
    print(
        f"Seed {arguments.seed}: {len(results)} scenarios of {arguments.repeats} repeats. The "
        f"Monte Carlo error is {100 * monte_carlo_error(0.05, arguments.repeats):.2f} points at "
        f"95% or 5%.\n\n{tables(results)}\n"
    )
    found = [f"{x.label}: {fault}" for x, outcome in results for fault in faults(x, outcome)]
    print("\n".join(f"FALLS SHORT: {fault}" for fault in found) or "Nothing falls short.")
    if arguments.csv:
        write_csv(arguments.csv, results)
    return 1 if found else 0
