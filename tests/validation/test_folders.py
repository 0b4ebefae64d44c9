"""The folders of `evalcore.validation` import in the order that its docstring lists."""

import re
from pathlib import Path

import evalcore.validation

ROOT = Path(evalcore.validation.__file__).parent
FOLDERS = re.findall(r"^- `(\w+)`", evalcore.validation.__doc__, re.MULTILINE)


def test_each_folder_imports_only_from_those_before_it():
    assert sorted(FOLDERS) == sorted(path.parent.name for path in ROOT.glob("*/__init__.py"))
    for position, folder in enumerate(FOLDERS):
        for path in (ROOT / folder).glob("*.py"):
            used = re.findall(r"from evalcore\.validation\.(\w+)", path.read_text(encoding="utf-8"))
            assert set(used) <= set(FOLDERS[: position + 1]), path
