"""What the File menu does: each command asks for a path, and hands the work to the session."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QMessageBox

from evframe import runs
from evframe.files import read_table, save_model, write_table
from evframe.plugin import Input
from evframe_gui import _jobs
from evframe_gui._state.document import Rows
from evframe_gui._state.session import PROJECT_SUFFIX, Session
from evframe_gui._widgets.shared.parts import TABLE_FILTER, file_to_open, file_to_write
from evframe_gui._widgets.window.dialogs import MODEL_KIND, RESULT_KINDS, PredictionDialog
from evframe_gui._widgets.window.shell import Shell

Answer = QMessageBox.StandardButton


class Commands:
    def __init__(self, window: Shell, session: Session) -> None:
        self._window, self._session, self._document = window, session, session.document

    def confirm(self, then: Callable[[], Any]) -> None:
        """Go on at once if nothing would be lost; otherwise after saving or discarding."""
        if not self._document.modified:
            then()
            return
        box = QMessageBox(
            QMessageBox.Icon.Question, "Unsaved work", "Save your work first?", parent=self._window
        )
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setInformativeText("Runs, labels and sources that are not saved will be lost.")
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
        filters = TABLE_FILTER.replace("Tables (", f"Tables and projects (*{PROJECT_SUFFIX} ")
        if path := file_to_open(self._window, "Open a table or project", filters):
            if purpose:
                self._session.runner.choose_purpose(purpose)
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
        if path := self._ask("Save the project", "", ("evframe project", PROJECT_SUFFIX[1:])):
            self._session.save(path, then)

    def export_table(self) -> None:
        """The result; or on a page that is about something else, the table that it shows."""
        if not self._window.shows_a_run:
            self.export_listing()
            return
        findings = self._session.runner.findings  # now, since a run may end during the question
        wanted, rows = self._which_rows()
        if not (findings and wanted):
            return
        if path := self._ask("Export the result", " result", *RESULT_KINDS):
            write = partial(runs.write_result, rows=rows, for_excel=True)
            self._session.write(path, lambda path: write(path, findings.table, findings.result))

    def export_listing(self) -> None:
        page = self._window.page
        if (listing := page.listing() if page else None) is None:
            self._session.said.emit("There is no such table on this page.")
        elif path := self._ask("Export the table", f" {listing.title.lower()}", *RESULT_KINDS):
            self._session.write(
                path, lambda path: write_table(path, listing.columns, for_excel=True)
            )

    def export_report(self) -> None:
        session, findings = self._session, self._session.runner.findings
        path = findings and self._ask("Save the report", " report", ("Web page", "html"))
        if not (findings and path):
            return
        texts = {name: self._document.setting(name, "") for name in ("title", "notes")}
        table, result = findings.table, findings.result

        def write(extras: list[Any]) -> None:
            session.write(
                path, lambda path: runs.write_report(path, table, result, extras, **texts)
            )

        # A method's own summaries come from the worker. Without them, the report is still whole.
        names = [view.name for view in session.runner.views(None) if view.in_summary]
        if names and not session.runner.busy:
            call = partial(_jobs.views, table, result, names)
            session.engine.in_worker(object(), call, write, lambda *_: write([]))
        else:
            write([])

    def export_script(self) -> None:
        write = partial(runs.write_script, spare=self._session.inputs())
        self._export(write, "Export as Python", " run", ("Python script", "py"))

    def _which_rows(self) -> tuple[bool, Rows | None]:
        """Ask, if some rows are filtered or selected. ``None`` stands for all of them."""
        shown, selected = self._window.rows_on_show(), self._session.runner.selected()
        offers = {
            f"The {len(rows):,} {word}": rows
            for word, rows in (("shown", shown), ("selected", selected))
            if rows is not None and len(rows)
        }
        if not offers:
            return True, None
        box = QMessageBox(
            QMessageBox.Icon.Question, "Export", "Which rows?", Answer.Cancel, self._window
        )
        choices = {
            box.addButton(text, QMessageBox.ButtonRole.AcceptRole): rows
            for text, rows in {"All rows": None, **offers}.items()
        }
        box.exec()
        box.deleteLater()
        chosen = next((each for each in choices if each is box.clickedButton()), None)
        return chosen is not None, choices[chosen] if chosen else None

    def export_model(self) -> None:
        findings = self._session.runner.findings
        if findings and not findings.result.model:
            self._session.failed.emit(findings.result.no_model, "")
            return
        self._export(
            lambda path, _, result: save_model(path, result.model),
            "Export the model",
            " model",
            MODEL_KIND,
        )

    def export_plot(self) -> None:
        page = self._window.page
        if (plot := page.plot() if page else None) is None:
            self._session.said.emit("There is no plot on this page. Open the one to export.")
        elif path := self._ask(
            "Export the plot", " plot", ("PNG", "png"), ("SVG", "svg"), ("PDF", "pdf")
        ):
            self._session.write(path, lambda path: runs.write_plot(path, plot))

    def apply_model(self) -> None:
        session, findings = self._session, self._session.runner.findings
        if not (findings and (model := findings.result.model)):
            return
        if not (path := file_to_open(self._window, "Apply the model to a file")):
            return

        def read(table: Any) -> None:
            call = partial(_jobs.predicted, table, model, findings.result.spec)
            session.engine.in_worker("predict", call, partial(show, table), session.failed.emit)

        def show(table: Any, predicted: runs.RunResult) -> None:
            session.said.emit("")
            PredictionDialog(
                self._window, session, runs.Findings(table, predicted, file_rows=True), model
            ).show()

        session.said.emit(f"Applying the model to {path.name}…")
        session.engine.in_thread("predict", partial(read_table, path), read, session.failed.emit)

    def load_input(self, entry: Input) -> None:
        if path := file_to_open(self._window, f"Load {entry.title or entry.keyword}"):
            self._session.load_input(entry.keyword, entry.kind, path)

    def _export(
        self, write: Callable[..., None], title: str, tail: str, *kinds: tuple[str, str]
    ) -> None:
        findings = self._session.runner.findings
        if findings and (path := self._ask(title, tail, *kinds)):
            self._session.write(path, lambda path: write(path, findings.table, findings.result))

    def _ask(self, title: str, tail: str, *kinds: tuple[str, str]) -> Path | None:
        table = self._document.table
        name = Path(table.path).stem if table and table.path else table.name if table else "sources"
        stem = re.sub(r'[\\/:*?"<>|]', "-", name + tail)
        folder = Path(table.path).parent if table and table.path else Path()
        return file_to_write(
            self._window, title, str(folder / stem if folder.is_dir() else stem), *kinds
        )
