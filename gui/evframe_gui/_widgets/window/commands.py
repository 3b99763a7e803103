"""What the File menu does: each command asks for a path, and hands the work to the session."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QMessageBox

from evframe.plugin import Input
from evframe_gui._state.session import MODEL_SUFFIX, PROJECT_SUFFIX, Session
from evframe_gui._widgets.shared.parts import TABLE_FILTER, file_to_open
from evframe_gui._widgets.window.exports import Exports, ask_for_path
from evframe_gui._widgets.window.shell import Shell

Answer = QMessageBox.StandardButton


class Commands:
    def __init__(self, window: Shell, session: Session) -> None:
        self._window, self._session, self._document = window, session, session.document
        self.export = Exports(window, session)

    def confirm(self, then: Callable[[], Any]) -> None:
        """Go on at once if nothing would be lost; otherwise after saving or discarding."""
        if not self._document.modified:
            then()
            return
        box = QMessageBox(
            QMessageBox.Icon.Question, "Unsaved work", "Save your work first?", parent=self._window
        )
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setInformativeText(
            "Runs, decisions, labels and sources that are not saved will be lost."
        )
        box.setStandardButtons(Answer.Save | Answer.Discard | Answer.Cancel)
        box.setDefaultButton(Answer.Save)
        answer = box.exec()
        box.deleteLater()
        if answer == Answer.Save:
            self.save(then)
        elif answer == Answer.Discard:
            then()

    def open(self, source: str | Path) -> None:
        self.confirm(partial(self._session.open, source))

    def browse(self, purpose: str | None = None) -> None:
        own = f"Tables, projects and models (*{PROJECT_SUFFIX} *{MODEL_SUFFIX} "
        if path := file_to_open(self._window, "Open", TABLE_FILTER.replace("Tables (", own)):
            if purpose:
                self._session.runner.purpose.choose(purpose)
            self.open(path)

    def paste(self) -> None:
        if (text := QApplication.clipboard().text()).strip():
            self.confirm(partial(self._session.paste, text))
        else:
            self._session.failed.emit("The clipboard holds no cells. Copy some first.", "")

    def save(self, then: Callable[[], Any] = lambda: None) -> None:
        if self._document.path:
            self._session.save(self._document.path, then)
        else:
            self.save_as(then)

    def save_as(self, then: Callable[[], Any] = lambda: None) -> None:
        kind = "evframe project", PROJECT_SUFFIX[1:]
        if path := ask_for_path(self._window, self._document.table, "Save the project", "", kind):
            self._session.save(path, then)

    def score_file(self) -> None:
        """With the saved model that is open, or else with that of the run on show."""
        review = self._session.runner.review
        model = self._session.runner.model or (review.model if review else None)
        if model and (path := file_to_open(self._window, "Score a file")):
            self.confirm(partial(self._session.score, model, path))

    def load_input(self, entry: Input) -> None:
        if path := file_to_open(self._window, f"Load {entry.title or entry.keyword}"):
            self._session.load_input(entry.keyword, entry.kind, path)
