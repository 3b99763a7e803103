"""The benchmarks take hours and need peers, so a renaming could break one unseen."""

import ast
import importlib.util

from tests.support import ROOT


def test_every_name_that_a_benchmark_takes_from_evframe_exists():
    files = sorted((ROOT / "benchmarks").rglob("*.py"))
    taken = [
        (path.name, node.module, name.name)
        for path in files
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("evframe")
        for name in node.names
    ]
    assert len(taken) > len(files)
    absent = [each for each in taken if not exists(*each[1:])]
    assert absent == []


def exists(module, name):
    found = importlib.import_module(module)
    is_package = hasattr(found, "__path__")
    return hasattr(found, name) or (is_package and importlib.util.find_spec(f"{module}.{name}"))
