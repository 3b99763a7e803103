"""A new plugin's package, from the bundled template."""

from __future__ import annotations

import keyword
import re
from importlib import resources
from pathlib import Path
from string import Template

from evframe._errors import FileError, InputError
from evframe.plugin import API_VERSION, discover

_FILES = {
    "pyproject.toml": "pyproject.toml",
    "README.md": "README.md",
    "init.py": "$package/__init__.py",
    "hooks.py": "$package/hooks.py",
    "estimator.py": "$package/estimator.py",
    "test_plugin.py": "tests/test_plugin.py",
}


def write_plugin(name: str, parent: Path) -> tuple[Path, str]:
    """The new folder, and the name of its algorithm."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*", name):
        raise InputError(f"{name!r} cannot name a plugin. Use letters, digits, - and _.")
    words = re.split("[-_]", re.sub("^evframe[-_](?=[a-z])", "", name.lower()))
    algorithm, folder = "_".join(words), parent / name
    if algorithm in {*discover().algorithms, *(plugin.name for plugin in discover().plugins)}:
        raise InputError(f"The name {algorithm!r} is taken by an installed plugin.")
    if folder.exists():
        raise FileError(f"{folder} exists already. Choose another name, or move it.")
    estimator = "".join(map(str.capitalize, words))
    names = {
        "name": algorithm,
        "package": f"evframe_{algorithm}",
        "distribution": "-".join(["evframe", *words]),
        "title": " ".join(words).capitalize(),
        "estimator": estimator + "Method" * keyword.iskeyword(estimator),
        "api_version": API_VERSION,
    }
    templates = resources.files("evframe_resources") / "plugin_template"
    try:
        for source, target in _FILES.items():
            path = folder / Template(target).substitute(names)
            path.parent.mkdir(parents=True, exist_ok=True)
            text = (templates / f"{source}.in").read_text("utf-8")
            path.write_text(Template(text).substitute(names), "utf-8")
    except OSError as error:
        raise FileError(f"Cannot write {folder}: {error.strerror}.") from None
    return folder, algorithm
