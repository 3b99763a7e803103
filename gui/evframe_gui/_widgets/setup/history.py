"""The runs so far."""

from __future__ import annotations

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from evframe._errors import counted
from evframe.runs import RunResult
from evframe_gui._state.catalog import Catalog
from evframe_gui._state.document import project_for
from evframe_gui._state.session import Session
from evframe_gui._widgets.shared.parts import Label, column, tip


def run_title(index: int, result: RunResult) -> str:
    return f"{index + 1}. {result.title}"


def run_settings(result: RunResult, catalog: Catalog) -> str:
    spec, forms = result.spec, catalog.forms.get(result.algorithm)
    labels = {info.name: info.label for info in forms.parameters} if forms else {}
    parts = [f"{labels.get(name, name)} {value}" for name, value in spec.parameters.items()]
    parts += [counted(len(spec.row_labels), "label")] * bool(spec.row_labels)
    parts += [f"{len(value)} {name.replace('_', ' ')}" for name, value in spec.inputs.items()]
    parts += [f"seed {spec.seed}"] * bool(spec.seed) + ["unscaled"] * (not spec.scale)
    return ", ".join(parts) or "defaults"


class History(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._document, self._runner = session.document, session.runner
        self._catalog = session.catalog
        self.list = QListWidget()
        self.list.setAccessibleName("Runs")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.reuse = QAction("Use This Run's Settings", self)
        self.remove = QAction("Remove Run", self)
        self.remove.setShortcut(QKeySequence.StandardKey.Delete)
        self.remove.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        self.list.addActions([self.reuse, self.remove])
        self.setLayout(column(Label("Runs", "heading"), self.list, spacing=5))
        self.list.currentRowChanged.connect(self._runner.show)
        self.reuse.triggered.connect(self._reuse)
        self.remove.triggered.connect(
            lambda: self._document.replace_run(self._runner.index, "removal of a run")
        )
        self._runner.shown.connect(self._follow)
        self._catalog.described.connect(lambda: self._follow())
        self._follow()

    def _follow(self) -> None:
        with QSignalBlocker(self.list):
            self.list.clear()
            for k, result in enumerate(self._document.runs):
                score = [f"{name} {value:.2f}" for name, value in result.scores.items()][:1]
                detail = ", ".join([*score, run_settings(result, self._catalog)])
                item = QListWidgetItem(f"{run_title(k, result)}\n{detail}")
                item.setToolTip(tip(item.text()))
                self.list.addItem(item)
            self.list.setCurrentRow(self._runner.index)
        for action in (self.reuse, self.remove):
            action.setEnabled(self._runner.findings is not None)

    def _reuse(self) -> None:
        if findings := self._runner.findings:
            described = project_for(findings.table, findings.result.spec)
            settings = {**self._document.project.settings, **described.settings}
            self._document.edit("change of settings", roles=described.roles, settings=settings)
