"""A small table of scores, to be saved in each format."""

import io

import numpy as np
import pandas as pd
import polars as pl

SCORES = pd.DataFrame({"a": [1, 0, 1, 1], "b": [0, 0, 1, 1]})
MEANS = SCORES.mean().to_dict()
FORMATS = ["csv", "jsonl", "parquet"]
ROWS = "1,0\n0,0\n1,1\n1,1\n"
NAMED_ROWS = "q1,1,0\nq2,0,0\nq3,1,1\nq4,1,1\n"


def save(shell, name, table):
    if name.endswith("parquet"):
        content = io.BytesIO()
        pl.DataFrame(table.to_dict("list")).write_parquet(content)
        shell.write(name, content.getvalue())
    else:
        shell.write(name, table.to_csv(index=False) if "csv" in name else table.to_dict("records"))
    return name


def save_arrays(**arrays):
    for name, array in arrays.items():
        np.save(name, array)
