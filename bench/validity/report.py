"""The benchmark's results as Markdown tables, and in full as CSV."""

import csv
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from bench.validity.requirements import (
    Rates,
    best_valid_peer,
    faults,
    level_faults,
    monte_carlo_error,
    rates_of,
)

FAMILY_COLUMNS = (
    "Family",
    "Scenarios",
    "Coverage, worst / mean",
    "False alarms, worst",
    "At 0.005, worst",
    "Power, mean",
    "Power beside the best valid peer's",
    "Width over the best valid peer's, median / worst",
)
CASE_COLUMNS = (
    "Known hard case",
    "Coverage",
    "False alarms",
    "At 0.005",
    "Power",
    "Best valid peer's",
    "Width over the best valid peer's",
)


class Figures(NamedTuple):
    """One scenario's rates, beside the best of its valid peers'."""

    ours: Rates
    peer: Rates

    @property
    def relative_width(self):
        return self.ours.width / self.peer.width


def _figures(scenario, outcome):
    return Figures(rates_of(outcome.ours), best_valid_peer(scenario, outcome))


def _cell(values, *summaries, form="{:.1%}"):
    known = [value for value in values if not np.isnan(value)]
    return " / ".join(form.format(summary(known)) for summary in summaries) if known else ""


def _coverage(figures, *summaries):
    kinds = (("", "coverage"), ("ranks ", "ranks"), ("winner ", "winner"))
    cells = ((name, _cell([getattr(x.ours, f) for x in figures], *summaries)) for name, f in kinds)
    return "; ".join(name + cell for name, cell in cells if cell)


def _family_row(family, figures):
    # Only scenarios that have a valid peer, so that the two means can be compared.
    matched = [x for x in figures if not np.isnan(x.peer.power)]
    powers = [x.ours.power for x in matched], [x.peer.power for x in matched]
    return (
        family,
        str(len(figures)),
        _coverage(figures, min, np.mean),
        _cell([x.ours.false_alarms for x in figures], max),
        _cell([x.ours.strict_false_alarms for x in figures], max),
        _cell([x.ours.power for x in figures], np.mean),
        " / ".join(_cell(x, np.mean) for x in powers if x),
        _cell([x.relative_width for x in figures], np.median, max, form="{:.2f}"),
    )


def _case_row(scenario, figures):
    ours, peer = figures
    rates = ours.false_alarms, ours.strict_false_alarms, ours.power, peer.power
    return (
        f"`{scenario.question}`: {scenario.title}" + ("" if scenario.required else " (a limit)"),
        _coverage([figures], min),
        *(_cell([rate], min) for rate in rates),
        _cell([figures.relative_width], min, form="{:.2f}"),
    )


def _table(columns, rows):
    lines = (columns, ("---", *["--:"] * (len(columns) - 1)), *rows)
    return "\n".join("| " + " | ".join(cells) + " |" for cells in lines)


def tables(results):
    families = defaultdict(list)
    cases = []
    for scenario, outcome in results:
        figures = _figures(scenario, outcome)
        families[scenario.family].append(figures)
        if scenario.title:
            cases.append(_case_row(scenario, figures))
    summary = _table(FAMILY_COLUMNS, [_family_row(*family) for family in families.items()])
    return summary + ("\n\n" + _table(CASE_COLUMNS, cases) if cases else "")


def progress_line(scenario, outcome):
    rates = rates_of(outcome.ours)._asdict()
    known = ", ".join(f"{name} {x:.3g}" for name, x in rates.items() if not np.isnan(x))
    verdict = "".join(f" FALLS SHORT: {fault}" for fault in faults(scenario, outcome))
    return f"{outcome.seconds:5.1f} s  {scenario.label} | {known}{verdict}"


def _csv_rows(scenario, outcome):
    for method, answers in {"evalcore": outcome.ours, **outcome.peers}.items():
        row = {"scenario": scenario.label, "method": method}
        if answers is not None:
            repeats = len(answers.covered)
            row["repeats"] = repeats
            row["refused"] = outcome.refused
            row["holds_level"] = not level_faults(scenario, answers)
            for name, value in rates_of(answers)._asdict().items():
                if not np.isnan(value):
                    row[name] = f"{value:.4g}"
                    if name != "width":
                        row[f"{name}_error"] = f"{monte_carlo_error(value, repeats):.2g}"
        yield row


def write_csv(path, results):
    rates = [name + suffix for name in Rates._fields[:-1] for suffix in ("", "_error")]
    columns = ["scenario", "method", "repeats", "refused", "holds_level", *rates, "width"]
    with path.open("w", newline="", encoding="utf-8") as file:
        table = csv.DictWriter(file, columns, lineterminator="\n")
        table.writeheader()
        for result in results:
            table.writerows(_csv_rows(*result))
