"""Time every public call beside its peer, and print the ratios.

Each cell is the peer's warm time over evalcore's, on NumPy / eager JAX / jitted JAX. Bold is short
of the target: never slower, and twice as quick from 10^5 rows. The exit status is 1 if a cell is
short or an answer differs.
"""

import argparse
import csv
import re
import sys
import warnings
from pathlib import Path

import jax

from bench.survey import formulas, predictions, procedures
from bench.survey.case import INTERFACES, SIZES, agree, time_ours, time_peer

FIELDS = ("call", "n", "interface", "resamples", "first", "warm", "peer", "peer_warm", "agrees")


def measured(case, sizes, interfaces):
    chosen = [name for name in interfaces if name in case.interfaces]
    for n in (n for n in sizes if n in case.sizes and chosen):
        data = case.inputs(n)
        with warnings.catch_warnings(action="ignore"):
            peer = time_peer(case, data, n)
        for interface in chosen:
            ours = time_ours(case, data, n, interface)
            resamples = case.resamples_at(n) if case.resamples else ""
            first, warm, theirs = (float(f"{x:.3g}") for x in (ours.first, ours.warm, peer.warm))
            same = agree(case, ours.answer, peer.answer)
            cells = case.title, n, interface, resamples, first, warm, case.peer_name, theirs, same
            yield dict(zip(FIELDS, cells, strict=True))
    jax.clear_caches()


def ratio_of(row):
    return row["peer_warm"] / row["warm"]


def is_short(row):
    return ratio_of(row) < (2 if row["n"] >= 10**5 else 1)


def _cell(row):
    text = f"{ratio_of(row):,.0f}" if ratio_of(row) >= 10 else f"{ratio_of(row):.2g}"
    return f"**{text}**" if is_short(row) else text


def table_line(rows, sizes):
    cells = [" / ".join(_cell(row) for row in rows if row["n"] == n) for n in sizes]
    return "| " + " | ".join([rows[0]["call"], rows[0]["peer"], *cells]) + " |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a regular expression for the calls' titles")
    parser.add_argument("--sizes", nargs="+", type=int, choices=SIZES, default=SIZES)
    parser.add_argument("--interfaces", nargs="+", choices=INTERFACES, default=INTERFACES)
    parser.add_argument("--csv", type=Path, help="where to write every time, first calls too")
    arguments = parser.parse_args()
    print("| Call | Peer |", " | ".join(f"n = {n:,}" for n in arguments.sizes), "|")
    print("|---|---|" + "--:|" * len(arguments.sizes))
    everything = []
    for case in (*predictions.cases(), *formulas.cases(), *procedures.cases()):
        if not re.search(arguments.only, case.title):
            continue
        if rows := list(measured(case, arguments.sizes, arguments.interfaces)):
            print(table_line(rows, arguments.sizes), flush=True)
            everything += rows
        if arguments.csv:
            with arguments.csv.open("w", newline="", encoding="utf-8") as file:
                table = csv.DictWriter(file, FIELDS, lineterminator="\n")
                table.writeheader()
                table.writerows(everything)
    short, wrong = sum(map(is_short, everything)), [x for x in everything if not x["agrees"]]
    print(f"\n{short} of {len(everything)} cells fall short.")
    for row in wrong:
        print("The answers differ: {call}, n = {n}, {interface}".format(**row), file=sys.stderr)
    return 1 if short or wrong else 0
