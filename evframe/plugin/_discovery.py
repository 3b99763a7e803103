"""Finding plugins. Each is loaded and called on its own, so a failure costs only that one."""

from __future__ import annotations

import os
import traceback
import warnings
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any, Literal

import pluggy

from evframe._errors import EvframeWarning, InputError, PluginError, unknown_name
from evframe.belief import CombinationRule
from evframe.belief.combining._combination import BUILT_IN_RULES
from evframe.learning._progress import Cancelled
from evframe.plots import Listing, Plot
from evframe.plugin import _hookspecs
from evframe.plugin._declarations import API_VERSION, Algorithm, Dataset, DatasetSource

DISABLE_VARIABLE = "EVFRAME_DISABLE_PLUGINS"

_HOOKS = {
    "algorithm": ("evframe_algorithms", Algorithm),
    "rule": ("evframe_combination_rules", CombinationRule),
    "example": ("evframe_datasets", DatasetSource),
}


@dataclass(frozen=True)
class PluginInfo:
    """What became of one plugin. ``provides`` holds (kind, name) pairs."""

    name: str
    package: str
    version: str
    state: Literal["loaded", "failed", "disabled"]
    provides: tuple[tuple[str, str], ...] = ()
    cause: str = ""
    traceback: str = ""


class Registry:
    """The contributions of some plugins, by name. :func:`discover` gives the installed ones.

    ``plugins`` maps further names to modules, or other objects, that hold hooks. A name that is
    claimed twice stays with the first plugin, in the order: evframe's own package, then the other
    packages alphabetically. The second plugin is listed as failed.
    """

    def __init__(
        self,
        plugins: Mapping[str, object] | None = None,
        *,
        installed: bool = False,
        disabled: Collection[str] = (),
    ) -> None:
        self.plugins: list[PluginInfo] = []
        self.algorithms: dict[str, Algorithm] = {}
        self.rules: dict[str, CombinationRule] = {}
        self.datasets: dict[str, DatasetSource] = {}
        self._owners = {("rule", name): "evframe itself" for name in BUILT_IN_RULES}
        self._managers: list[tuple[str, pluggy.PluginManager]] = []
        for point in sorted(entry_points(group="evframe"), key=_rank) if installed else ():
            self._add(point.name, *_package(point), point.load, disabled)
        for name, plugin in (plugins or {}).items():
            self._add(name, name, "", lambda plugin=plugin: plugin, disabled)  # type: ignore[misc]
        self.algorithms = dict(sorted(self.algorithms.items(), key=lambda item: item[1].order))
        places = {name: place for place, name in enumerate(self.algorithms)}
        ranked = sorted(
            self.datasets.values(), key=lambda d: places.get(d.algorithm or "", len(places))
        )
        self.datasets = {source.name: source for source in ranked}

    def algorithm(self, name: str) -> Algorithm:
        """The named algorithm, or an error that says why there is none."""
        if name in self.algorithms:
            return self.algorithms[name]
        for plugin in self.plugins:
            if plugin.name == name and plugin.state != "loaded":
                raise InputError(f"The plugin {name!r} is not available. {plugin.cause}")
        raise unknown_name("algorithm", name, self.algorithms)

    def provider(self, algorithm: str) -> PluginInfo:
        """The plugin that contributed the named algorithm."""
        key = "algorithm", self.algorithm(algorithm).name
        return next(plugin for plugin in self.plugins if key in plugin.provides)

    def plots(self, estimator: Any, dataset: Dataset, result: Any) -> list[Plot | Listing]:
        """Every plugin's plots of a run. One that fails draws a warning, and the rest go on."""
        plots = []
        for name, manager in self._managers:
            try:
                answers = manager.hook.evframe_plots(
                    estimator=estimator, dataset=dataset, result=result
                )
                plots += _items(answers, (Plot, Listing), "evframe_plots")
            except Cancelled:
                raise
            except Exception as error:
                message = f"The plots of the plugin {name!r} failed: {_cause(error)}"
                warnings.warn(message, EvframeWarning, stacklevel=2)
        return plots

    def _add(
        self,
        name: str,
        package: str,
        version: str,
        load: Callable[[], object],
        disabled: Collection[str],
    ) -> None:
        if name in disabled:
            cause = f"It is switched off, in the app or by {DISABLE_VARIABLE}."
            self.plugins.append(PluginInfo(name, package, version, "disabled", cause=cause))
            return
        try:
            manager = pluggy.PluginManager("evframe")
            manager.add_hookspecs(_hookspecs)
            manager.register(load(), name)
            manager.check_pending()
            found = self._contributions(manager)
        except (Exception, SystemExit) as error:
            details = traceback.format_exc()
            info = PluginInfo(name, package, version, "failed", (), _cause(error), details)
            self.plugins.append(info)
            return
        tables: dict[str, Any] = {
            "algorithm": self.algorithms,
            "rule": self.rules,
            "example": self.datasets,
        }
        for (kind, key), item in found.items():
            tables[kind][key] = item
            self._owners[kind, key] = f"the plugin {name!r} of {package}"
        self._managers.append((name, manager))
        self.plugins.append(PluginInfo(name, package, version, "loaded", tuple(found)))

    def _contributions(self, manager: pluggy.PluginManager) -> dict[tuple[str, str], Any]:
        if not any(manager.get_hookcallers(plugin) for plugin in manager.get_plugins()):
            raise PluginError("It implements no hook. Mark each one with @hookimpl.")
        found: dict[tuple[str, str], Any] = {}
        for kind, (hook, expected) in _HOOKS.items():
            for item in _items(getattr(manager.hook, hook)(), (expected,), hook):
                if (wanted := getattr(item, "api_version", API_VERSION)) > API_VERSION:
                    raise PluginError(
                        f"It is written for plugin API {wanted}, and this evframe has API "
                        f"{API_VERSION}. Upgrade evframe."
                    )
                if (key := (kind, item.name)) in self._owners or key in found:
                    owner = self._owners.get(key, "the same plugin")
                    raise PluginError(f"The {kind} name {item.name!r} is taken by {owner}.")
                found[key] = item
        return found


def discover() -> Registry:
    """The installed plugins, less those that ``EVFRAME_DISABLE_PLUGINS`` lists with commas."""
    return _installed(os.environ.get(DISABLE_VARIABLE, ""))


@cache
def _installed(disabled: str) -> Registry:
    return Registry(installed=True, disabled={name.strip() for name in disabled.split(",")})


def _package(point: EntryPoint) -> tuple[str, str]:
    return _identity(point.dist) if point.dist else ("", "")


@cache
def _identity(distribution: Any) -> tuple[str, str]:
    metadata = distribution.metadata  # parsed anew on each access
    return metadata["Name"], metadata["Version"]


def _rank(point: EntryPoint) -> tuple[bool, str]:
    package = _package(point)[0]
    return package != "evframe", package


def _items(answers: Iterable[Any], expected: tuple[type, ...], hook: str) -> list[Any]:
    items = [item for answer in answers for item in answer]
    if wrong := [item for item in items if not isinstance(item, expected)]:
        raise PluginError(
            f"{hook} returned a {type(wrong[0]).__name__}, not {expected[0].__name__}."
        )
    return items


def _cause(error: BaseException) -> str:
    if isinstance(error, PluginError):
        return str(error)
    if isinstance(error, ModuleNotFoundError):
        return f"It needs the module {error.name!r}, which is not installed."
    return f"{type(error).__name__}: {error}"
