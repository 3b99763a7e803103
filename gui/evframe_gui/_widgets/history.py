"""The runs so far."""

from __future__ import annotations

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from evframe.runs import RunResult
from evframe_gui._state.document import project_for
from evframe_gui._state.session import Session
from evframe_gui._widgets.parts import Label, column, tip


def run_title(index: int, result: RunResult, *, settings: bool = False) -> str:
    return f"{index + 1}. {result.title}" + (f": {_settings(result)}" if settings else "")


def _settings(result: RunResult) -> str:
    spec = result.spec
    parts = [f"{name} {value}" for name, value in spec.parameters.items()]
    parts += [f"{len(spec.row_labels)} labels"] * bool(spec.row_labels)
    parts += [f"{len(value)} {name}" for name, value in spec.inputs.items()]
    parts += [f"seed {spec.seed}"] * bool(spec.seed) + ["unscaled"] * (not spec.scale)
    return ", ".join(parts) or "defaults"


class History(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._document, self._runner = session.document, session.runner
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
        self._follow()

    def _follow(self) -> None:
        with QSignalBlocker(self.list):
            self.list.clear()
            for k, result in enumerate(self._document.runs):
                score = [f"{name} {value:.2f}" for name, value in result.scores.items()][:1]
                item = QListWidgetItem(
                    f"{run_title(k, result)}\n{', '.join([*score, _settings(result)])}"
                )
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
