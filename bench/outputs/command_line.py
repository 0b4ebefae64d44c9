"""Runs of the `evalcore` command, in this process and in a temporary folder."""

import io
import json
import os
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from importlib.metadata import entry_points
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np

from bench.outputs.case import NUMPY, case
from bench.outputs.data import arrays

WIDE = "wide.csv --truth y --models a,b"
LINES = {
    "estimate": f"estimate {WIDE} --metric macro_f1",
    "weighted": "estimate wide.csv --truth y --models a --metric recall --average weighted",
    "slices": f"compare {WIDE} --by part",
    "groups": f"compare {WIDE} --group site --level 0.9",
    "gate": "compare wide.csv --truth y --models c,a --fail-if-worse --margin 0.01",
    "leaderboard": f"leaderboard {WIDE},c",
    "auc": "compare scores.csv --truth y --models a,b --metric roc_auc",
    "threshold": "estimate scores.csv --truth y --models a --metric f1 --threshold 0.4",
    "long": "leaderboard long.csv --model-column model --id id --score loss --lower-is-better",
    "arrays": "compare a.npy b.npy --truth y.npy --metric log_loss --from-logits",
    "harness": "compare a b --by task",
    "plan_size": "plan --difference 0.01 --disagreement 0.08",
    "plan_width": "plan --width 0.05 --rate 0.9",
    "plan_power": "plan --n 500 --std 0.3",
}
BAD_LINES = {
    "no_column": "estimate wide.csv --truth z",
    "no_file": "estimate absent.csv",
    "no_metric": f"estimate {WIDE} --metric acuracy",
    "empty_cell": "estimate holes.csv --truth y",
    "wide_margin": f"compare {WIDE} --margin 2",
}


def write_table(name, header, *columns):
    rows = [",".join(map(str, row)) for row in zip(*columns, strict=True)]
    Path(name).write_text("\n".join([header, *rows, ""]))


def write_files():
    rows = np.arange(60)
    write_table("wide.csv", "y,a,b,c,site,part", *arrays("words", 60, 3), rows // 4, rows % 2)
    write_table("scores.csv", "y,a,b", *arrays("chances", 60, 2))
    losses = np.concatenate(arrays("values", 60, 3))
    write_table("long.csv", "model,id,loss", np.repeat(list("abc"), 60), np.tile(rows, 3), losses)
    write_table("holes.csv", "y,a", [0, 1, 1], [0, "", 1])
    for name, array in zip("yab", arrays("logits", 60, 2), strict=True):
        np.save(name, array)
    for name, hits in zip("ab", arrays("hits", 60, 2), strict=True):
        Path(name).mkdir()
        for task, part in (("first", hits[:25]), ("second", hits[25:])):
            common = {"doc": {}, "filter": "none", "metrics": ["acc"], "filtered_resps": []}
            lines = [
                json.dumps(common | {"doc_id": i, "acc": float(x)}) for i, x in enumerate(part)
            ]
            path = Path(name, f"samples_{task}_2024-01-01T00-00-00.000000.jsonl")
            path.write_text("\n".join(lines) + "\n")


def run(line):
    (command,) = entry_points(group="console_scripts", name="evalcore")
    output = io.StringIO()
    errors = io.StringIO()
    status = 0
    with (
        TemporaryDirectory() as folder,
        chdir(folder),
        patch.object(sys, "argv", ["evalcore", *line.split()]),
        patch.dict(os.environ, COLUMNS="100", NO_COLOR="1"),
        redirect_stdout(output),
        redirect_stderr(errors),
    ):
        write_files()
        try:
            command.load()()
        except SystemExit as stopped:
            status = stopped.code
    text = output.getvalue()
    found = {"json": json.loads(text)} if text.startswith("{") else {"text": text}
    return {"status": status, "errors": errors.getvalue()} | found


def cases():
    for (name, line), form in product(LINES.items(), ("text", "json", "markdown", "latex", "csv")):
        yield from case(f"cli/{name}/{form}", NUMPY, run, f"{line} --format {form}")
    for name, line in BAD_LINES.items():
        yield from case(f"cli/{name}", NUMPY, run, line)
