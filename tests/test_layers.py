"""A module imports only from its own layer and those below, and never in a circle."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import evalcore

LAYERS = [
    {"backend", "arrays", "chunks", "numbering", "extras"},
    {"inputs", "results", "tails"},
    {"metrics", "losses", "per_example"},
    {"resampling"},
    {"significance", "exact", "intervals", "planning", "distributions"},
    {"assess"},
    {"stream"},
    {"learners", "splits"},
    {"validation"},
    {"cli", "report"},
]
HEIGHT = {name: height for height, layer in enumerate(LAYERS) for name in layer}
ROOT = Path(evalcore.__file__).parent
FILES = {
    ".".join(("evalcore", *path.relative_to(ROOT).with_suffix("").parts)).removesuffix(
        ".__init__"
    ): path
    for path in ROOT.rglob("*.py")
}


def imports_of(module):
    found = set()
    for node in ast.walk(ast.parse(FILES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            inner = (f"{node.module}.{alias.name}" for alias in node.names)
            found |= {name if name in FILES else node.module for name in inner}
    return found


def test_imports_go_downwards():
    for module in FILES.keys() - {"evalcore"}:
        own = HEIGHT[module.split(".")[1]]
        for name in imports_of(module):
            assert name.split(".")[0] not in ("jax", "equinox", "evalcore_jax", "evalcore_numpy"), (
                module
            )
            if name in FILES:
                assert (
                    len(LAYERS) - 1 if name == "evalcore" else HEIGHT[name.split(".")[1]]
                ) <= own, (module, name)


def test_imports_make_no_circle():
    graph = {module: imports_of(module) & FILES.keys() for module in FILES}
    assert len(list(TopologicalSorter(graph).static_order())) == len(FILES)
