"""The plugins as the app sees them: declarations here, anything that imports a solver not."""

from __future__ import annotations

import os
from functools import partial

from PySide6.QtCore import QObject, Signal

from evframe._frontend import TASKS
from evframe.plugin import Algorithm, Input, Registry, discover
from evframe_gui import _jobs
from evframe_gui._state.document import Document
from evframe_gui._state.engine import Engine
from evframe_gui._state.preferences import Preferences
from evframe_gui._state.specs import spec_of

_SWITCHES = "EVFRAME_DISABLE_PLUGINS"


def apply_switches(preferences: Preferences, before: set[str]) -> None:
    """The environment carries the switches, so that the worker sees the same plugins."""
    os.environ[_SWITCHES] = ",".join(sorted(before | set(preferences.get("disabled", []))))


def switched_off_outside() -> set[str]:
    return {name.strip() for name in os.environ.get(_SWITCHES, "").split(",")} - {""}


class Catalog(QObject):
    changed = Signal()
    described = Signal(str)

    def __init__(self, preferences: Preferences, engine: Engine, fixed_off: set[str]) -> None:
        super().__init__()
        self._preferences, self._engine, self.fixed_off = preferences, engine, fixed_off
        self.forms: dict[str, _jobs.Forms] = {}
        self.failures: dict[str, tuple[str, str]] = {}
        """The algorithms that are declared but do not load, each with its cause and traceback."""

    @property
    def registry(self) -> Registry:
        return discover()

    def describe(self, name: str) -> None:
        """Fetch an algorithm's forms from the worker. ``described`` follows."""

        def done(forms: _jobs.Forms) -> None:
            self.forms[name] = forms
            self.failures.pop(name, None)
            self.described.emit(name)

        def failed(message: str, details: str) -> None:
            self.failures[name] = message, details
            self.described.emit(name)

        if name not in self.forms and name in self.registry.algorithms:
            self._engine.in_worker(("forms", name), partial(_jobs.forms, name), done, failed)

    def switch(self, plugin: str, on: bool) -> None:
        off = set(self._preferences.get("disabled", [])) - {plugin} | (set() if on else {plugin})
        self._preferences.set("disabled", sorted(off))
        apply_switches(self._preferences, self.fixed_off)
        self._engine.restart_worker()
        self.changed.emit()

    def inputs(self, *kinds: str) -> dict[str, Input]:
        """The inputs of these kinds that any method takes, by keyword."""
        algorithms = self.registry.algorithms.values()
        return {i.keyword: i for a in algorithms for i in a.inputs if i.kind in kinds}

    def obstacle(self, algorithm: Algorithm, document: Document) -> str:
        """Why the method cannot run on this table, if it cannot."""
        if not (table := document.table):
            return "Open a table first."
        task, features = TASKS[algorithm.task], document.columns("feature")
        if (
            "features" in task.settings
            and not features
            and (document.profiles or not document.as_job)
        ):
            return "No column is used. Give one the role Used, on the Columns tab."
        kinds = {entry.kind for entry in algorithm.inputs}
        soft = "soft_labels" in kinds and (
            document.has_labels or spec_of(document, algorithm).inputs
        )
        if "target" in task.required and not (document.column("target") or soft):
            return "Choose the column to predict, above."
        for entry in algorithm.inputs:
            if entry.kind == "dissimilarities" and not entry.when and len(features) != len(table):
                return "It needs a square table of dissimilarities."
            given = document.project.inputs.get(entry.keyword, ())
            present = len(given) or (entry.kind.endswith("labels") and document.has_labels)
            if entry.required and entry.kind.endswith(("labels", "pairs")) and not present:
                wanted = entry.title or entry.kind.replace("_", " ")
                return f"It needs {wanted}. Select rows to give them."
        return ""

    def unused(self, algorithm: Algorithm, document: Document) -> str:
        """What the user has taught that this method ignores, and which methods would use it."""
        for kinds, taught, noun in (
            (("partial_labels", "soft_labels"), document.has_labels, "labels"),
            (("pairs",), any(document.pairs().values()), "pairs"),
        ):
            takers = [
                a
                for a in self.registry.algorithms.values()
                if any(i.kind in kinds for i in a.inputs)
            ]
            if (
                taught
                and algorithm not in takers
                and "row_labels" not in TASKS[algorithm.task].settings
            ):
                others = f" These do: {', '.join(a.title for a in takers)}." if takers else ""
                return f"This method does not use your {noun}.{others}"
        return ""
