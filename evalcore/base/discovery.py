"""Find the records that the files of a package define, so that one new file adds one record."""

from importlib import import_module
from pkgutil import iter_modules
from types import ModuleType
from typing import TypeVar

T = TypeVar("T")


def defined_in(package: ModuleType, name: str, kind: type[T]) -> list[T]:
    """Import each module of `package`, and collect the `kind` that it defines as `name`."""
    records = []
    for module in iter_modules(package.__path__, f"{package.__name__}."):
        record = getattr(import_module(module.name), name, None)
        if not isinstance(record, kind):
            raise TypeError(f"{module.name} must define {name}, a {kind.__name__}")
        records.append(record)
    return records
