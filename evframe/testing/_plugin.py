"""Running every check on one plugin."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from evframe._errors import EvframeError, unknown_name
from evframe._warnings import muted
from evframe.plugin import Registry, discover
from evframe.present._failure import describe_failure
from evframe.testing._checks import ALGORITHM_CHECKS, Trial, check_example, check_rule


class Check(NamedTuple):
    """One check's outcome. It passed if ``problem`` is empty."""

    subject: str
    name: str
    problem: str = ""
    remedy: str = ""


class PluginCheckError(EvframeError, AssertionError):
    """Some checks failed. ``checks`` holds them all, passed or not."""

    def __init__(self, checks: Sequence[Check]) -> None:
        lines = (f"{c.subject}: {c.name}: {c.problem} {c.remedy}" for c in checks if c.problem)
        super().__init__("\n".join(lines))
        self.checks = list(checks)


def check_plugin(plugin: str | object) -> list[Check]:
    """Check declarations, masses, seeds, progress, cancelling, saving, plots, rules and examples.

    ``plugin`` is the name of an installed plugin or algorithm, or a module that holds hooks. The
    checks are returned if all pass. Otherwise ``PluginCheckError`` says how to mend each failure.
    """
    if isinstance(plugin, str):
        registry, name = discover(), plugin
    else:
        name = getattr(plugin, "__name__", type(plugin).__name__)
        registry = Registry({name: plugin})
    named = [info for info in registry.plugins if info.name == name]
    if not named and name not in registry.algorithms:
        raise unknown_name("plugin", name, [info.name for info in registry.plugins])
    info = named[-1] if named else registry.provider(name)
    if info.state != "loaded":
        remedy = "Its hooks module must import cleanly, and claim only names that are free."
        raise PluginCheckError([Check(name, "loading", info.cause, remedy)])
    checks = [Check(info.name, "loading")]
    for kind, key in info.provides:
        if kind == "algorithm":
            trial = Trial(registry, registry.algorithms[key])
            for check, (test, remedy) in ALGORITHM_CHECKS.items():
                checks.append(_outcome(key, check, partial(test, trial), remedy))
                if checks[-1].problem and check in ("declarations", "masses"):
                    break  # the later checks need a fit
        elif kind == "rule":
            remedy = "combine must take a list of MassFunction, and return one on the same frame."
            checks.append(_outcome(key, "rule", partial(check_rule, registry.rules[key]), remedy))
        else:
            remedy = "load must return columns by name, and the experiment must run on them."
            checks.append(_outcome(key, "example", partial(check_example, registry, key), remedy))
    if any(check.problem for check in checks):
        raise PluginCheckError(checks)
    return checks


def _outcome(subject: str, name: str, test: Callable[[], None], remedy: str) -> Check:
    try:
        with muted():
            test()
    except Exception as error:
        return Check(subject, name, describe_failure(error)[0], remedy)
    return Check(subject, name)
