"""`evalcore compare` on a 10-million-row CSV file, beside DuckDB alone loading it.

    python -m bench.files

Both are timed as whole processes. The exit status is 1 if evalcore takes over twice as long.
"""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

LABEL = "(hash(i) % 10)::INT"
FILES = {
    "integer labels": (
        f"{LABEL} AS truth, if(random() < .9, truth, 0) AS a, if(random() < .9, truth, 1) AS b",
        "accuracy",
    ),
    "text labels": (
        f"'class ' || {LABEL} AS truth, if(random() < .9, truth, 'class 0') AS a, "
        "if(random() < .9, truth, 'class 1') AS b",
        "accuracy",
    ),
}


def seconds(*command):
    times = []
    for _ in range(3):
        start = time.perf_counter()
        subprocess.run([sys.executable, *command], check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return min(times)


def main():
    print("| File | evalcore | DuckDB alone | Ratio |\n|---|--:|--:|--:|")
    ratios = []
    with TemporaryDirectory() as folder:
        path = str(Path(folder, "predictions.csv"))
        for name, (columns, metric) in FILES.items():
            duckdb.sql(f"SELECT i AS id, {columns} FROM range(10000000) t(i)").write_csv(path)
            load = seconds(
                "-c",
                "import duckdb, sys; duckdb.execute('CREATE TABLE t AS FROM "
                "read_csv(?)', sys.argv[1:])",
                path,
            )
            ours = seconds(
                "-m",
                "evalcore.cli",
                "compare",
                path,
                "--truth",
                "truth",
                "--models",
                "a,b",
                "--metric",
                metric,
            )
            ratios.append(ours / load)
            print(f"| {name} | {ours:.2f} s | {load:.2f} s | {ratios[-1]:.2f} |")
    return 1 if max(ratios) > 2 else 0


if __name__ == "__main__":
    sys.exit(main())
