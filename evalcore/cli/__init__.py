"""The `evalcore` command: a thin shell over the library."""

import io
import os
import sys
from contextlib import suppress

from evalcore.cli.messages import GateFailedError, described
from evalcore.extras import needs_extra

PASSED = 0
GATE_FAILED = 1
ERROR = 2


def _run() -> int:
    with needs_extra("cli"):
        from evalcore.cli.commands import app

    try:
        app()
    except GateFailedError:
        return GATE_FAILED
    except SystemExit as stopped:  # Typer and Rich exit with 1 on a closed pipe or an abort
        return ERROR if stopped.code else PASSED
    return PASSED


def _discard_unwritable_output() -> None:
    """Python would try it again on its way out, and then exit with a status of its own."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def main() -> None:
    try:
        if isinstance(sys.stdout, io.TextIOWrapper):  # a console may lack a name's letters
            sys.stdout.reconfigure(errors="backslashreplace")
        status = _run()
        sys.stdout.flush()
    except (Exception, KeyboardInterrupt) as error:
        status = ERROR
        with suppress(OSError):
            print(f"evalcore: {described(error)}", file=sys.stderr)
    _discard_unwritable_output()
    sys.exit(status)
