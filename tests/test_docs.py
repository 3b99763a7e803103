"""The manual's code runs, its site builds, and it names only files that exist."""

import doctest
import importlib
import re
import shlex
import subprocess
import sys
import types

import matplotlib.pyplot as plt
import pytest

from evframe.cli import main
from evframe.plugin import discover
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page):
    return re.findall(r"^```(python|bash)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", [*filter(blocks, PAGES)], ids=lambda page: page.stem)
@pytest.mark.slow
def test_a_pages_code_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "page", module := types.ModuleType("page"))
    for language, code in blocks(page):
        if language == "python":
            exec(compile(code, str(page), "exec"), vars(module))
            continue
        for line in code.splitlines():
            with pytest.raises(SystemExit) as stopped:
                main(shlex.split(line.removeprefix("evframe ")))
            assert stopped.value.code == 0, line
    plt.close("all")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([\w./-]+\.\w+)[#)]", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("name", discover().algorithms)
def test_each_method_has_a_page_with_all_its_parameters(name):
    page = (ROOT / "docs" / "methods" / f"{name}.md").read_text("utf-8")
    if "](ecm.md" in page:  # a relative of ECM refers to its page for what they share
        page += (ROOT / "docs" / "methods" / "ecm.md").read_text("utf-8")
    parameters = (info.name for info in discover().algorithm(name).parameters())
    assert [parameter for parameter in parameters if f"`{parameter}`" not in page] == []


@pytest.mark.slow
def test_the_site_builds_without_warnings(tmp_path):
    command = [sys.executable, "-m", "sphinx", "-q", "-W", "--keep-going", ROOT / "docs", tmp_path]
    built = subprocess.run(command, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr
    assert "discount_contextually" in (tmp_path / "api.html").read_text("utf-8")


MODULES = [
    ".".join(path.relative_to(top).with_suffix("").parts).removesuffix(".__init__")
    for top, pattern in ((ROOT, "evframe/**/*.py"), (ROOT / "plugins", "**/*.py"))
    for path in sorted(top.glob(pattern))
    if ">>> " in path.read_text("utf-8")
]


@pytest.mark.parametrize("module", MODULES)
def test_the_examples_in_docstrings_run(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    assert doctest.testmod(importlib.import_module(module), optionflags=flags).failed == 0
