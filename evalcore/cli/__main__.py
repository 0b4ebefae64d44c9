"""Runs the command as `python -m evalcore.cli`."""

from evalcore.cli import main

if __name__ == "__main__":
    main()
