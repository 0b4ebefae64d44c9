"""Records the cases' results, or checks them against a recording."""

import argparse
import json
import re
import sys
import time
from collections import Counter
from pathlib import Path

import jax

from bench.outputs import bad, command_line, functions, learning, models, streams
from bench.outputs.agreement import differences

AREAS = (models, functions, streams, learning, command_line, bad)
MOST_FIELDS = 6


def chosen(only):
    cases = [case for area in AREAS for case in area.cases()]
    repeated = [name for name, count in Counter(c.name for c in cases).items() if count > 1]
    if repeated:
        raise ValueError(f"cases share a name: {repeated}")
    return [case for case in cases if only.search(case.name)]


def run(cases):
    """Each case's name and result; at the end, the counts and times by area and mode."""
    counts = Counter()
    raised = Counter()
    seconds = Counter()
    for case in cases:
        start = time.perf_counter()
        result = case.run()
        for key in ((case.name.split("/")[0], case.mode), ("total", case.mode)):
            counts[key] += 1
            raised[key] += "raises" in result
            seconds[key] += time.perf_counter() - start
        yield case.name, result
    for key in sorted(counts):
        print(f"{'/'.join(key):28}{counts[key]:6} cases{raised[key]:6} raise{seconds[key]:7.1f} s")


def record(path, only):
    lines = [f"{json.dumps(name)}: {json.dumps(result)}" for name, result in run(chosen(only))]
    if not lines:
        sys.exit("no case matches")
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    return 0


def check(path, only):
    stored = {k: v for k, v in json.loads(path.read_text()).items() if only.search(k)}
    count = 0
    failures = 0
    for name, result in run(chosen(only)):
        found = ["not in the recording"]
        if name in stored:
            found = differences(stored.pop(name), result, single=not name.endswith("/numpy"))
        count += 1
        failures += bool(found)
        if len(found) > MOST_FIELDS:
            found[MOST_FIELDS:] = [f"and {len(found) - MOST_FIELDS} more"]
        if found:
            print(f"DIFFERS {name}", *found, sep="\n    ", flush=True)
    for name in stored:
        print(f"DIFFERS {name}\n    recorded, but no longer a case")
    if not count and not stored:
        sys.exit("no case matches")
    print(f"{failures + len(stored)} of {count + len(stored)} cases differ")
    return int(bool(failures or stored))


def main():
    parser = argparse.ArgumentParser(prog="python -m bench.outputs", description=__doc__)
    parser.add_argument("action", choices=["record", "check"])
    parser.add_argument("file", type=Path)
    parser.add_argument("--only", type=re.compile, default="", metavar="REGEX")
    options = parser.parse_args()
    jax.config.update("jax_disable_most_optimizations", True)
    return (record if options.action == "record" else check)(options.file, options.only)


if __name__ == "__main__":
    sys.exit(main())
