"""Runs the command in this process, in a folder of its own."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from evalcore.cli import main


class Shell:
    def __init__(self, monkeypatch, capsys):
        self.monkeypatch = monkeypatch
        self.capsys = capsys

    def write(self, name, content):
        """Text, bytes, or a list of records for JSON Lines."""
        if isinstance(content, list):
            content = "".join(json.dumps(record) + "\n" for record in content)
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())

    def run(self, line):
        self.monkeypatch.setattr(sys, "argv", ["evalcore", *shlex.split(line)])
        with pytest.raises(SystemExit) as stopped:
            main()
        output = self.capsys.readouterr()
        return stopped.value.code, output.out + output.err

    def result(self, line):
        status, output = self.run(f"{line} --format json")
        assert status == 0, output
        return json.loads(output)

    def values(self, arguments):
        """Each model's estimate by name, or the only one's."""
        found = self.result(f"estimate {arguments}")
        if "estimates" not in found:
            return found["value"]
        return {name: estimate["value"] for name, estimate in found["estimates"].items()}

    def refuses(self, line, *phrases):
        status, output = self.run(line)
        assert status == 2, output
        for phrase in phrases:
            assert phrase in output
        return output


def run_with_module(package, source, line):
    """Run the command in a new process, as if `package` had one more file with this source."""
    Path("added").mkdir(exist_ok=True)
    Path("added", "new_format.py").write_text(source)
    code = (
        f"import {package} as package; package.__path__.append('added'); "
        "from evalcore.cli import main; main()"
    )
    done = subprocess.run(
        [sys.executable, "-c", code, *shlex.split(line)],
        capture_output=True,
        text=True,
        env=os.environ | {"COLUMNS": "300"},  # so that help is not wrapped
    )
    return done.returncode, done.stdout + done.stderr
