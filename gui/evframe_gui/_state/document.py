"""The open project: a table, what the user has said about it, and the runs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from evframe import MassArray
from evframe.files import Project, SourceTable, Table
from evframe.plugin import Algorithm
from evframe.runs import RunResult, RunSpec

Rows = NDArray[np.int64]
NO_ROWS: Rows = np.empty(0, dtype=np.int64)
_SINGLE_ROLES = ("id", "target", "labels")
_OPTIONS = ("scale", "missing", "seed", "folds", "status_rule")


class Document(QObject):
    """Its content is one immutable ``Project``, so an undo step or a save is just a reference."""

    changed = Signal(object)
    """Carries the names of the project's fields that changed."""
    selection_changed = Signal()
    saved = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.project = self._stored = Project()
        self.path: Path | None = None
        self.selection = NO_ROWS
        """Rows of the table, in increasing order."""
        self.undo_stack = QUndoStack(self)

    @property
    def table(self) -> Table | None:
        return self.project.table

    @property
    def runs(self) -> Sequence[RunResult]:
        return self.project.runs

    @property
    def modified(self) -> bool:
        """Whether closing would lose work. Settings alone are not worth a question."""
        fields = ("table", "roles", "row_labels", "inputs", "runs", "sources")
        return any(getattr(self.project, f) is not getattr(self._stored, f) for f in fields)

    def load(self, project: Project, path: Path | None = None, *, modified: bool = False) -> None:
        self.undo_stack.clear()
        self.project, self.path, self.selection = project, path, NO_ROWS
        self._stored = Project() if modified else project
        self.changed.emit(set(vars(project)))
        self.selection_changed.emit()

    def mark_saved(self, project: Project, path: Path | None) -> None:
        self._stored, self.path = project, path
        self.saved.emit()

    def update(self, **fields: Any) -> None:
        """Change fields of the project, with no undo step."""
        self.project = replace(self.project, **fields)
        self.changed.emit(set(fields))

    def edit(self, text: str, **fields: Any) -> None:
        self.undo_stack.push(_Edit(self, text, fields))

    def select(self, rows: Iterable[int] | Rows) -> None:
        self.selection = np.unique(np.asarray(rows, dtype=np.int64))
        self.selection_changed.emit()

    def setting(self, name: str, default: Any = None) -> Any:
        return self.project.settings.get(name, default)

    def set(self, **settings: Any) -> None:
        if any(self.setting(name) != value for name, value in settings.items()):
            self.update(settings={**self.project.settings, **settings})

    # Roles

    def role(self, name: str) -> str:
        assert self.table
        return self.project.roles.get(name) or self.table[name].role

    def columns(self, role: str) -> list[str]:
        return [column.name for column in self.table or () if self.role(column.name) == role]

    def column(self, role: str) -> str | None:
        return next(iter(self.columns(role)), None)

    def set_role(self, names: Sequence[str], role: str) -> None:
        if all(self.role(name) == role for name in names):
            return
        roles: dict[str, Any] = dict(self.project.roles)
        if role in _SINGLE_ROLES:
            roles |= dict.fromkeys(self.columns(role), "ignored")
            names = names[:1]
        self.edit("change of role", roles=roles | dict.fromkeys(names, role))

    # Teaching

    def label_selection(self, names: Sequence[str]) -> None:
        labels = {**self.project.row_labels, **dict.fromkeys(self.selection.tolist(), tuple(names))}
        if not self.column("labels"):  # an empty label is only needed to override that column
            labels = {row: label for row, label in labels.items() if label}
        self.edit("labelling" if names else "clearing of labels", row_labels=labels)

    def link_selection(self, keyword: str | None) -> None:
        """Make the two selected rows a pair of this kind and of no other; ``None`` unlinks."""
        pair = tuple(self.selection.tolist())
        kept = {
            name: [other for other in pairs if tuple(sorted(other)) != pair]
            for name, pairs in self.pairs().items()
        }
        if keyword:
            kept[keyword] = [*kept.get(keyword, ()), pair]
        self.edit("change of pairs", inputs={**self.project.inputs, **kept})

    def pairs(self) -> dict[str, Sequence[tuple[int, ...]]]:
        return {k: v for k, v in self.project.inputs.items() if not isinstance(v, MassArray)}

    @property
    def has_labels(self) -> bool:
        return bool(self.column("labels")) or any(self.project.row_labels.values())

    # Runs

    def parameters(self, algorithm: str) -> Mapping[str, Any]:
        return self.setting("parameters", {}).get(algorithm, {})

    def set_parameters(self, algorithm: str, values: Mapping[str, Any]) -> None:
        self.set(parameters={**self.setting("parameters", {}), algorithm: dict(values)})

    def spec(self, algorithm: Algorithm) -> RunSpec:
        """The run that the panels describe. It gets only the inputs that the method takes."""
        labelled = any(entry.kind.endswith("labels") for entry in algorithm.inputs)
        keywords = {entry.keyword for entry in algorithm.inputs}
        settings = self.project.settings
        return RunSpec(
            algorithm.name,
            self.parameters(algorithm.name),
            features=self.columns("feature"),
            id=self.column("id"),
            target=self.column("target"),
            labels=self.column("labels") if labelled else None,
            row_labels=self.project.row_labels if labelled else {},
            inputs={k: v for k, v in self.project.inputs.items() if k in keywords and len(v)},
            **{name: settings[name] for name in _OPTIONS if name in settings},
        )

    def add_run(self, result: RunResult) -> None:
        self.edit("run", runs=(*self.runs, result))

    def replace_run(self, index: int, text: str, *results: RunResult) -> None:
        self.edit(text, runs=(*self.runs[:index], *results, *self.runs[index + 1 :]))

    def set_sources(self, sources: SourceTable, merge: str = "") -> None:
        self.undo_stack.push(
            _Edit(self, merge or "change of sources", {"sources": sources}, bool(merge))
        )


def project_for(table: Table, spec: RunSpec) -> Project:
    """A project whose panels describe ``spec``."""
    roles: dict[str, Any] = {}
    if spec.features is not None:
        roles = {name: "feature" if name in spec.features else "ignored" for name in table.names}
    for role in _SINGLE_ROLES:
        if name := getattr(spec, role):
            roles |= {c.name: "ignored" for c in table if c.role == role} | {name: role}
    settings = {name: getattr(spec, name) for name in _OPTIONS}
    settings |= {"algorithm": spec.algorithm, "parameters": {spec.algorithm: dict(spec.parameters)}}
    return Project(
        table=table, roles=roles, row_labels=spec.row_labels, inputs=spec.inputs, settings=settings
    )


class _Edit(QUndoCommand):
    def __init__(
        self, document: Document, text: str, fields: dict[str, Any], merges: bool = False
    ) -> None:
        super().__init__(text)
        self.document, self.after, self.merges = document, fields, merges
        self.before = {name: getattr(document.project, name) for name in fields}

    def redo(self) -> None:
        self.document.update(**self.after)

    def undo(self) -> None:
        self.document.update(**self.before)

    def id(self) -> int:
        return 1 if self.merges else -1

    def mergeWith(self, other: QUndoCommand) -> bool:
        """One drag of a slider is one step."""
        if not isinstance(other, _Edit) or other.text() != self.text():
            return False
        self.after = other.after
        return True
