"""The `evalcore` command: a thin shell over the library.

`commands` has the options and calls the library. `arguments` turns a reader's table into the
library's arguments, and `output` prints what the library returns. This file sets the exit status.
"""

import atexit
import gc
import io
import os
import sys
from contextlib import suppress

from evalcore.base.extras import needs_extra
from evalcore.cli.errors import GateFailedError, describe_error

PASSED = 0
GATE_FAILED = 1
ERROR = 2


def _run() -> int:
    with needs_extra("cli"):
        from evalcore.cli.commands.app import app

    try:
        app()
    except GateFailedError:
        return GATE_FAILED
    except SystemExit as stopped:  # Typer and Rich exit with 1 on a closed pipe or an abort.
        return ERROR if stopped.code else PASSED
    return PASSED


def _discard_unwritable_output() -> None:
    """Drop output that cannot be written. Python would retry it, and exit with its own status."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def main() -> None:
    """Run the command in `sys.argv`. Exit with 0, with 1 for a failed gate, or else with 2."""
    # On its way out Python searches every imported object for garbage, which is a tenth of a run.
    atexit.register(gc.freeze)
    try:
        if isinstance(sys.stdout, io.TextIOWrapper):  # A console may lack a name's letters.
            sys.stdout.reconfigure(errors="backslashreplace")
        status = _run()
        sys.stdout.flush()
    except (Exception, KeyboardInterrupt) as error:
        status = ERROR
        with suppress(OSError):
            print(f"evalcore: {describe_error(error)}", file=sys.stderr)
    _discard_unwritable_output()
    sys.exit(status)
