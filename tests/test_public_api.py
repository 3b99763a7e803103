"""The public names are permanent. `python -m tests.test_public_api` records additions."""

import ast
import importlib
import inspect
import re

import typer

from evframe.cli._main import app
from evframe.plugin import _hookspecs, discover
from tests.support import ROOT

PINNED = ROOT / "tests" / "public_api.txt"
CORE = [
    "evframe",
    *(
        f"evframe.{name}"
        for name in (
            "belief",
            "plots",
            "learning",
            "learning.parameters",
            "plugin",
            "files",
            "runs",
            "testing",
            "cli",
        )
    ),
]
PLUGINS = sorted(path.name for path in (ROOT / "plugins").glob("evframe_*"))


def signature(function):
    parameters = inspect.signature(function).parameters.values()
    bare = [parameter.replace(annotation=parameter.empty) for parameter in parameters]
    return re.sub(" at 0x\\w+", "", str(inspect.Signature(bare)))


def is_ours(thing):
    return getattr(thing, "__module__", "").startswith("evframe")


def describe(name, thing):
    if inspect.isfunction(thing):
        yield name + signature(thing)
    elif inspect.isclass(thing) and issubclass(thing, BaseException):
        yield f"{name} < {', '.join(base.__name__ for base in thing.__bases__)}"
    elif inspect.isclass(thing):
        yield name + signature(thing)
        members = {}
        for base in filter(is_ours, reversed(thing.__mro__)):
            members |= dict.fromkeys(inspect.get_annotations(base)) | vars(base)
        for key, member in sorted(members.items()):
            function = getattr(member, "__func__", member)
            if not (key.startswith("_") or (key.startswith("set_") and key.endswith("_request"))):
                yield f"{name}.{key}{signature(function) if inspect.isfunction(function) else ''}"
    else:
        yield name


def surface():
    seen = {}
    for package in [*CORE, *PLUGINS, "evframe_ecm.parameters", "evframe_gui"]:
        module = importlib.import_module(package)
        for key in sorted(module.__all__):
            thing, name = getattr(module, key), f"{package}.{key}"
            first = seen.setdefault(id(thing), name) if callable(thing) else name
            yield from describe(name, thing) if first == name else [f"{name} = {first}"]
    for key, hook in vars(_hookspecs).items():
        if key.startswith("evframe_"):
            yield f"hook {key}{signature(hook)}"
    for name, command in typer.main.get_command(app).commands.items():
        yield from (f"evframe {name} {' '.join(option.opts)}" for option in command.params)
    for name, algorithm in sorted(discover().algorithms.items()):
        yield from (f"algorithm {name} view {view.name}" for view in algorithm.views)
        yield from (f"algorithm {name} input {entry.keyword}" for entry in algorithm.inputs)
    yield from (f"example {name}" for name in sorted(discover().datasets))


def test_the_public_surface_is_the_pinned_one():
    assert list(surface()) == PINNED.read_text("utf-8").splitlines()


def test_plugins_import_public_names_only():
    private = []
    for path in [
        *(ROOT / "plugins").rglob("*.py"),
        *(ROOT / "docs" / "example_plugin").rglob("*.py"),
    ]:
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if (
                isinstance(node, ast.ImportFrom)
                and node.module.startswith("evframe")
                and node.module.split(".")[0] not in path.parts
            ):
                public = getattr(importlib.import_module(node.module), "__all__", ())
                private += [(path, name.name) for name in node.names if name.name not in public]
    assert private == []


def test_the_app_reaches_the_core_by_public_names_and_one_interface():
    modules = {
        node.module
        for path in (ROOT / "gui").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "evframe"
    }
    assert {module for module in modules if "._" in module} == {"evframe._frontend"}


def test_every_package_ships_its_types():
    packages = [ROOT / "evframe", *ROOT.glob("*/evframe_*/")]
    assert [path for path in packages if not (path / "py.typed").exists()] == []


if __name__ == "__main__":
    PINNED.write_text("\n".join(surface()) + "\n", "utf-8")
