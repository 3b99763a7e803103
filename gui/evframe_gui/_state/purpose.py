"""What is to be done with the table: the task and its method, and what the columns suggest."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal

from evframe._frontend import TASKS, Task, column_profiles, likely_target
from evframe.plugin import Algorithm
from evframe.runs import RunSpec
from evframe_gui._state.catalog import Catalog
from evframe_gui._state.document import Document
from evframe_gui._state.engine import Engine
from evframe_gui._state.specs import reading_spec

CLASSES, AMOUNTS = "classification", "regression"
PURPOSES = {name: task.purpose for name, task in TASKS.items() if name != AMOUNTS}
"""By the task that each starts with. To predict is one purpose, and its target decides the rest."""


class Purpose(QObject):
    failed = Signal(object, str)

    def __init__(self, document: Document, engine: Engine, catalog: Catalog) -> None:
        super().__init__()
        self._document, self._engine, self._catalog = document, engine, catalog
        self._profiled: RunSpec | None = None
        self._is_profiling = False
        self._waiting: Callable[[], None] | None = None
        self._suited: str | None = None
        """The target for which the task was chosen."""
        document.changed.connect(self._follow)

    @property
    def algorithm(self) -> Algorithm | None:
        """The method that is chosen in the panel."""
        algorithms = self._catalog.registry.algorithms
        return algorithms.get(self._document.setting("algorithm")) or next(
            iter(algorithms.values()), None
        )

    @property
    def task(self) -> Task:
        return TASKS[self.algorithm.task] if self.algorithm else next(iter(TASKS.values()))

    @property
    def predicts(self) -> bool:
        return "target" in self.task.required

    def methods(self, task: str) -> list[Algorithm]:
        """The recommended one comes first."""
        return [each for each in self._catalog.registry.algorithms.values() if each.task == task]

    def choose(self, task: str) -> None:
        """One of ``PURPOSES``."""
        self._document.put_model_away()
        if TASKS[task].purpose != self.task.purpose:
            self._suited = None
            self.switch_to(task)
        self._guess_target()
        self._suit_target()

    def switch_to(self, task: str) -> None:
        """Take the task's recommended method, unless one of its methods is chosen already."""
        if task != self.task.name and (methods := self.methods(task)):
            self._document.set(algorithm=methods[0].name, job=True, within=None)

    def once_settled(self, act: Callable[[], None]) -> None:
        """The roles wait for the profiles, and a new target may yet turn out to be an amount."""
        if self._is_profiling:
            self._waiting = act
        else:
            act()

    def _guess_target(self) -> None:
        document = self._document
        if not self.predicts or document.column("target") or document.model:
            return
        if name := likely_target(dict(document.profiles)):
            saved = not document.modified
            document.update(roles=document.with_role([name], "target"))
            if saved:  # a guess is not the user's work
                document.mark_saved(document.project, document.path)

    def _suit_target(self) -> None:
        document = self._document
        if self._is_profiling or not (self.predicts and document.table) or document.model:
            return
        if (target := document.column("target")) and target != self._suited:
            self._suited = target
            document.set(within=None)
            self.switch_to(AMOUNTS if document.profiles[target].holds_amounts else CLASSES)

    def _follow(self, fields: set[str]) -> None:
        if "table" in fields:  # a project or an example has chosen its task already
            roles = self._document.project.roles
            self._suited = next((name for name in roles if roles[name] == "target"), None)
            self._waiting = None
        if fields & {"table", "roles", "settings"}:
            self._profile("table" in fields)

    def _profile(self, is_new_table: bool) -> None:
        table, spec, before = self._document.table, reading_spec(self._document), self._profiled
        self._profiled = spec
        if table is None:
            self._is_profiling = False
            self._engine.drop("profiles")
        elif is_new_table or spec != before:
            self._is_profiling = True
            work = partial(column_profiles, table, spec)
            self._engine.in_thread("profiles", work, self._take_profiles, self._fail)

    def _take_profiles(self, found: Any) -> None:
        is_first, self._is_profiling = not self._document.profiles, False
        self._document.take_profiles(found)
        if is_first:
            self._guess_target()
        self._suit_target()
        if act := self._waiting:
            self._waiting = None
            self.once_settled(act)

    def _fail(self, message: str, details: str) -> None:
        self._is_profiling, self._waiting = False, None
        self.failed.emit(message, details)
