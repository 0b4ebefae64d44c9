"""The `evalcore` command: a thin shell over the library."""

import sys

from evalcore.extras import needs_extra

BAD_INPUT = 2


def main() -> None:
    try:
        with needs_extra("cli"):
            from evalcore.cli.commands import app

        app()
    except (ValueError, TypeError, OSError, ModuleNotFoundError) as error:
        print(f"evalcore: {error}", file=sys.stderr)
        sys.exit(BAD_INPUT)
