"""The commands about plugins: list them, describe them, start one, check one."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from evframe import Remedy, testing
from evframe.belief import combination_rules
from evframe.cli._options import option
from evframe.cli._output import say, show, warn
from evframe.cli._scaffold import write_plugin
from evframe.plots import Listing
from evframe.plugin import Algorithm, discover
from evframe.tasks import TASKS

_ANY = "ALGORITHM"
Name = Annotated[str, typer.Argument(metavar="NAME", show_default=False)]


def plugins(
    algorithm: Annotated[str, typer.Argument(metavar="[ALGORITHM]", show_default=False)] = "",
) -> None:
    """List the plugins, and why any failed; or describe an algorithm."""
    registry = discover()
    if algorithm:
        describe(registry.algorithm(algorithm))
        return
    found = registry.algorithms.values()
    show(
        _listing(
            "Algorithms", ("name", "task", "title"), [(a.name, a.task, a.title) for a in found]
        )
    )
    say("`evframe plugins NAME` shows an algorithm's parameters.", "  ")
    say()
    say("Combination rules")
    say(", ".join(combination_rules()), "  ")
    lines = [
        (p.name, p.package, p.version, p.state, "; ".join(_provided(p.provides)))
        for p in registry.plugins
    ]
    show(_listing("Plugins", ("name", "package", "version", "state", "provides"), lines), 1000)
    for plugin in registry.plugins:
        if plugin.state == "failed":
            say()
            say(f"{plugin.name} (package {plugin.package}) failed. {plugin.cause}")


def examples() -> None:
    """List the bundled examples. Use one as FILE by writing example:NAME."""
    for source in discover().datasets.values():
        algorithm = discover().algorithms.get(source.algorithm or "")
        job = TASKS[algorithm.task].command if algorithm and source.job else ""
        say(f"evframe {job or f'run {source.algorithm or _ANY}'} example:{source.name}")
        say(f"{source.title}. {source.summary}", "    ")
    say("evframe combine example:road-scene")
    say(
        "Road scene. Five sensors speak of one patch of an image, and one of them is wrong.", "    "
    )


def new_plugin(
    name: Name,
    into: Annotated[Path, option(help="The folder to create it in.", metavar="DIR")] = Path(),
) -> None:
    """Write a small plugin package that works as it stands."""
    folder, algorithm = write_plugin(name, into)
    say(f"Wrote {folder}. Put your method in its estimator.py, then:")
    say(f"pip install -e {folder.resolve()}", "  ")
    say(f"evframe check-plugin {algorithm}", "  ")


def check_plugin(name: Name) -> None:
    """Check an installed plugin, and say how to mend each failure."""
    try:
        checks = testing.check_plugin(name)
    except testing.PluginCheckError as error:
        checks = error.checks
    for check in checks:
        say(f"{'FAILED' if check.problem else 'ok':8}{check.subject}: {check.name}")
        for line in filter(None, (check.problem, check.remedy)):
            say(line, " " * 8)
    failed = sum(bool(check.problem) for check in checks)
    say(f"{failed} of {len(checks)} checks failed." if failed else "Every check passed.")
    raise typer.Exit(int(failed > 0))


def describe(algorithm: Algorithm) -> None:
    say()
    say(f"{algorithm.name}: {algorithm.title} ({algorithm.task})")
    for text in filter(None, (algorithm.summary, algorithm.citation)):
        say(text, "  ")
    say()
    say("Parameters, as -p NAME=VALUE")
    for info in algorithm.parameters():
        if not info.hidden:
            say(f"{info.name}={info.format(info.default)}: {info.allowed}", "  ")
            if info.help:
                say(info.help, "      ")
    if algorithm.recommended:
        say(f"A job starts from {Remedy('', parameters=algorithm.recommended).flags()}", "  ")
    flags = {
        "partial_labels": "--labels COL",
        "soft_labels": "--labels COL, or --input {}=FILE",
        "pairs": "--input {}=FILE",
        "dissimilarities": "FILE itself, as a square matrix",
    }
    inputs = [
        (i.title or i.kind.replace("_", " "), flags[i.kind].format(i.keyword))
        for i in algorithm.inputs
        if i.kind in flags
    ]
    rows = {"row": "=ROW", "pair": "=ROW,ROW"}
    views = [(v.title, f"--view {v.name}{rows.get(v.takes or '', '')}") for v in algorithm.views]
    for title, lines in (("Inputs", inputs), ("Views", views)):
        if lines:
            show(_listing(title, ("what", "how"), lines))


def warn_of_failures() -> None:
    failed = (plugin for plugin in discover().plugins if plugin.state == "failed")
    warn(f"The plugin {p.name!r} (package {p.package}) failed to load. {p.cause}" for p in failed)


def _provided(provides: tuple[tuple[str, str], ...]) -> list[str]:
    kinds = dict.fromkeys(kind for kind, _ in provides)
    return [f"{kind} {', '.join(n for k, n in provides if k == kind)}" for kind in kinds]


def _listing(title: str, names: tuple[str, ...], lines: Sequence[tuple[str, ...]]) -> Listing:
    return Listing(title, {name: [line[k] for line in lines] for k, name in enumerate(names)})
