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
from evframe._frontend import ColumnProfile
from evframe.files import Model, Project, SourceTable, Table
from evframe.runs import RunResult

Rows = NDArray[np.int64]
NO_ROWS: Rows = np.empty(0, dtype=np.int64)
SINGLE_ROLES = ("id", "target", "labels")
TIES = ("group", "time", "weight")
"""Roles that are stored among the settings, since one may also be ``"none"``."""


class Document(QObject):
    """Its content is one immutable ``Project``, so an undo step or a save is just a reference."""

    changed = Signal(object)
    """Carries the names of the project's fields that changed, ``"profiles"`` or ``"model"``."""
    selection_changed = Signal()
    saved = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.project = self._stored = Project()
        self.path: Path | None = None
        self.model: Model | None = None
        """While there is one, it answers for each table that is opened, and nothing is fitted."""
        self.selection = NO_ROWS
        """Rows of the table, in increasing order."""
        self.profiles: Mapping[str, ColumnProfile] = {}
        """Worked out in the background, so they are empty at first."""
        self.hints: Sequence[str] = ()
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
        fields = ("table", "roles", "row_labels", "decisions", "inputs", "runs", "sources")
        return any(getattr(self.project, f) is not getattr(self._stored, f) for f in fields)

    def load(
        self,
        project: Project,
        path: Path | None = None,
        *,
        modified: bool = False,
        model: Model | None = None,
    ) -> None:
        self.undo_stack.clear()
        self.model = model
        self.project, self.path, self.selection = project, path, NO_ROWS
        self.profiles, self.hints = {}, ()
        self._stored = Project() if modified else project
        self.changed.emit({*vars(project), "model"})
        self.selection_changed.emit()

    def put_model_away(self) -> None:
        if self.model:
            self.model = None
            self.changed.emit({"model"})

    def mark_saved(self, project: Project, path: Path | None) -> None:
        self._stored, self.path = project, path
        self.saved.emit()

    def take_profiles(self, found: tuple[Mapping[str, ColumnProfile], Sequence[str]]) -> None:
        self.profiles, self.hints = found
        self.changed.emit({"profiles"})

    def update(self, **fields: Any) -> None:
        """Change fields of the project, with no undo step."""
        self.project = replace(self.project, **fields)
        self.changed.emit(set(fields))

    def edit(self, text: str, *, merges: bool = False, **fields: Any) -> None:
        """With ``merges``, one drag of a slider is one undo step."""
        self.undo_stack.push(_Edit(self, text, fields, merges))

    def select(self, rows: Iterable[int] | Rows) -> None:
        self.selection = np.unique(np.asarray(rows, dtype=np.int64))
        self.selection_changed.emit()

    def setting(self, name: str, default: Any = None) -> Any:
        return self.project.settings.get(name, default)

    def set(self, **settings: Any) -> None:
        if any(self.setting(name) != value for name, value in settings.items()):
            self.update(settings={**self.project.settings, **settings})

    @property
    def as_job(self) -> bool:
        """Otherwise a method runs as its paper has it, on numbers alone."""
        return self.setting("job", True)

    # Columns

    def role(self, name: str) -> str:
        assert self.table
        given = self.project.roles.get(name)
        ties = [tie for tie in TIES if self.setting(tie) == name and given not in SINGLE_ROLES]
        if chosen := next(iter(ties), given):
            return chosen
        suggested, profile = self.table[name].role, self.profiles.get(name)
        if not (self.as_job and profile):
            return suggested
        if not profile.left_out:  # sentences never repeat, and yet they are no identifiers
            return "feature"
        return "id" if suggested == "id" else "ignored"

    def columns(self, role: str) -> list[str]:
        return [column.name for column in self.table or () if self.role(column.name) == role]

    def column(self, role: str) -> str | None:
        return next(iter(self.columns(role)), None)

    def with_role(self, names: Sequence[str], role: str) -> dict[str, Any]:
        """The roles after that change. A column that loses a single role gets back its usual."""
        roles: dict[str, Any] = dict(self.project.roles)
        if role in SINGLE_ROLES:
            names = names[:1]
            for holder in self.columns(role):
                roles.pop(holder, None)
                if self.table and self.table[holder].role == role:
                    roles[holder] = "ignored"
        return roles | dict.fromkeys(names, role)

    def set_role(self, names: Sequence[str], role: str) -> None:
        if names and all(self.role(name) == role for name in names):
            return
        names = names[:1] if role in TIES else names
        freed: dict[str, Any] = {tie: None for tie in TIES if self.setting(tie) in names}
        if role in TIES:
            roles = {name: old for name, old in self.project.roles.items() if name not in names}
            freed[role] = next(iter(names), None)
        else:
            roles = self.with_role(names, role)
        self.edit("change of role", roles=roles, settings={**self.project.settings, **freed})

    def set_kind(self, names: Sequence[str], kind: str, order: Sequence[str] = ()) -> None:
        """``"category"``, ``"ordered"``, ``"text"``, or any other for what the cells suggest."""
        settings = dict(self.project.settings)
        for setting, own_kind in (("categories", "category"), ("text", "text")):
            others = [name for name in self.setting(setting, []) if name not in names]
            settings[setting] = [*others, *names] if kind == own_kind else others
        orders = {k: v for k, v in self.setting("orders", {}).items() if k not in names}
        orders |= {name: [*order] for name in names} if kind == "ordered" else {}
        self.edit("change of kind", settings=settings | {"orders": orders})

    def set_missing_codes(self, name: str, codes: Sequence[str]) -> None:
        merged = {**self.setting("missing_codes", {}), name: [*codes]}
        kept = {column: values for column, values in merged.items() if values}
        self.edit(
            "change of missing codes", settings={**self.project.settings, "missing_codes": kept}
        )

    # Teaching

    def label(self, rows: Sequence[int], names: Sequence[str]) -> None:
        labels = {**self.project.row_labels, **dict.fromkeys(rows, tuple(names))}
        if not self.column("labels"):  # an empty label is only needed to override that column
            labels = {row: label for row, label in labels.items() if label}
        self.edit("labelling" if names else "clearing of labels", row_labels=labels)

    def decided(self, column: str) -> Mapping[int, str]:
        """A person's answers for that column, by row. Those for fused opinions are under ``""``."""
        return self.project.decisions.get(column, {})

    def decide(self, column: str, rows: Sequence[int], answer: str) -> None:
        """An empty answer takes a decision back."""
        given = {**self.decided(column), **dict.fromkeys(rows, answer)}
        decisions = {**self.project.decisions, column: {k: v for k, v in given.items() if v}}
        self.edit("decision", decisions={name: own for name, own in decisions.items() if own})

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

    def add_run(self, result: RunResult) -> None:
        self.edit("run", runs=(*self.runs, result))

    def replace_run(self, index: int, text: str, *results: RunResult) -> None:
        self.edit(text, runs=(*self.runs[:index], *results, *self.runs[index + 1 :]))

    def revise_run(self, index: int, text: str, result: RunResult, terms: Sequence[str]) -> None:
        """``terms`` name the fields of its spec that later runs take too."""
        runs = (*self.runs[:index], result, *self.runs[index + 1 :])
        self.undo_stack.push(_Revision(self, text, runs, index, terms))

    def set_sources(self, sources: SourceTable, merge: str = "") -> None:
        self.edit(merge or "change of sources", merges=bool(merge), sources=sources)


class _Edit(QUndoCommand):
    def __init__(self, document: Document, text: str, fields: dict[str, Any], merges: bool) -> None:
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
        if not isinstance(other, _Edit) or other.text() != self.text():
            return False
        self.after = other.after
        return True


class _Revision(_Edit):
    """A run on other terms. The settings for later runs follow it, forth and back."""

    def __init__(
        self,
        document: Document,
        text: str,
        runs: Sequence[RunResult],
        index: int,
        terms: Sequence[str],
    ) -> None:
        super().__init__(document, text, {"runs": runs}, merges=True)
        self.index, self.terms = index, terms

    def redo(self) -> None:
        super().redo()
        self._follow()

    def undo(self) -> None:
        super().undo()
        self._follow()

    def id(self) -> int:
        return super().id() + 1 + self.index  # it merges only with those of the same run

    def _follow(self) -> None:
        spec = self.document.runs[self.index].spec
        self.document.set(**{name: getattr(spec, name) for name in self.terms})
