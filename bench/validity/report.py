"""Measure the defaults' coverage, width, false alarms and power beside SciPy and statsmodels.

Prints a summary by family. The exit status is 1 if a requirement is missed.
"""

import argparse
import csv
import os
import re
import sys
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from bench.validity.scenarios import scenarios
from bench.validity.simulate import LEAST_MEAN_COVERAGE, faults, relative_width, simulate


def chosen(arguments):
    return [s for s in scenarios(arguments.data) if re.search(arguments.only, s.label)]


def run(arguments, index):
    scenario = chosen(arguments)[index]
    repeats = arguments.repeats // (1 if scenario.question == "estimate" else 2)
    rates = simulate(scenario, repeats, not arguments.no_peers)
    for fault in faults(scenario, rates):
        print(f"{scenario.label}: {fault}", file=sys.stderr, flush=True)
    return rates


def _span(values, *summaries, form="{:.1%}"):
    known = [value for value in values if not np.isnan(value)]
    return " / ".join(form.format(summary(known)) for summary in summaries) if known else ""


def summary_row(family, results):
    ours = [(scenario, rates[None]) for scenario, rates in results]
    theirs = [(s, peer) for s, rates in results for name, peer in rates.items() if name]
    cells = [family, str(len(results))]
    cells += [_span([r.coverage for _, r in side], min, np.mean) for side in (ours, theirs)]
    cells += [_span([r.rejections for s, r in side if s.is_null], max) for side in (ours, theirs)]
    cells += [
        _span([r.rejections for s, r in side if not s.is_null], np.mean) for side in (ours, theirs)
    ]
    cells.append(_span([relative_width(*result) for result in results], max, form="{:.2f}"))
    return "| " + " | ".join(cells) + " |"


def write_table(path, results):
    with path.open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(
            [
                "scenario",
                "method",
                "repeats",
                "coverage",
                "coverage_error",
                "rejections",
                "rejections_error",
                "width",
                "evalcore_width_over_this",
            ]
        )
        for scenario, rates in results:
            for name, r in rates.items():
                numbers = r.coverage, r.error(r.coverage), r.rejections, r.error(r.rejections)
                numbers += (np.nan, r.width) if name else (r.width, np.nan)
                cells = ("" if np.isnan(x) else f"{x:.3g}" for x in numbers)
                table.writerow([scenario.label, name or "evalcore", r.repeats, *cells])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--repeats", type=int, default=2000, help="for an estimate; half for a test"
    )
    parser.add_argument("--only", default="", help="a regular expression for scenarios' labels")
    parser.add_argument("--data", type=Path, help="a folder of real predictions; see the docs")
    parser.add_argument("--csv", type=Path, help="where to write every scenario's figures")
    parser.add_argument("--no-peers", action="store_true")
    arguments = parser.parse_args()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    selected = chosen(arguments)
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        results = list(
            zip(selected, pool.map(partial(run, arguments), range(len(selected))), strict=True)
        )
    if arguments.csv:
        write_table(arguments.csv, results)
    families = defaultdict(list)
    for scenario, rates in results:
        families[scenario.family].append((scenario, rates))
    print(
        "| Family | Scenarios | Coverage, worst / mean | Peers' | False alarms, worst | "
        "Peers' | Power, mean | Peers' | Width, worst |"
    )
    print("|---" + "|--:" * 8 + "|")
    print(*(summary_row(*family) for family in families.items()), sep="\n")
    found = [f"{s.label}: {fault}" for s, rates in results for fault in faults(s, rates)]
    coverages = [
        rates[None].coverage for s, rates in results if s.required and s.question != "leaderboard"
    ]
    if coverages:
        print(f"\nMean coverage: {np.mean(coverages):.1%}")
        found += ["mean coverage"] * bool(np.mean(coverages) < LEAST_MEAN_COVERAGE)
    print(*(f"FALLS SHORT: {fault}" for fault in found), sep="\n")
    return 1 if found else 0
