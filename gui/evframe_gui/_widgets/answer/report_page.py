"""The report's title and notes, and what it will say."""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit

from evframe_gui._state.session import Session
from evframe_gui._widgets.shared.page import Page
from evframe_gui._widgets.shared.parts import STRETCH, Label, button, column, row


class ReportPage(Page):
    def __init__(
        self, session: Session, save_report: Callable[[], None], save_table: Callable[[], None]
    ) -> None:
        super().__init__(session)
        self.title, self.notes = (
            QLineEdit(),
            QPlainTextEdit(placeholderText="Anything that your reader should know"),
        )
        self.title.setAccessibleName("Title")
        self.notes.setAccessibleName("Notes")
        self.notes.setTabChangesFocus(True)
        self.notes.setMaximumHeight(110)
        self.story = Label(wrap=True)
        self.report_button = button("Save the report…", save_report, primary=True)
        self.table_button = button("Save the workbook…", save_table)
        contents = Label(
            "Then come the plots, the rows worth a look, the columns that were and were not used, "
            "and last the method. It is one web page, which prints well. The workbook has your "
            "own columns with the answers beside them, and a sheet that explains each column.",
            "quiet",
            wrap=True,
        )
        opening, buttons = (
            Label("It opens with", "heading"),
            row(self.report_button, self.table_button, STRETCH),
        )
        parts = (Label("Title", "heading"), self.title, Label("Notes", "heading"), self.notes)
        self.setLayout(
            column(*parts, opening, self.story, contents, buttons, STRETCH, margin=12, spacing=7)
        )
        self.title.textEdited.connect(lambda text: self.document.set(title=text))
        self.notes.textChanged.connect(lambda: self.document.set(notes=self.notes.toPlainText()))
        self.runner.shown.connect(self.invalidate)

    def refresh(self) -> None:
        if findings := self.runner.findings:
            self.title.setPlaceholderText(f"{findings.task.purpose}: {findings.table.name}")
            self.title.setText(self.document.setting("title", ""))
            with QSignalBlocker(self.notes):
                self.notes.setPlainText(self.document.setting("notes", ""))
            self.story.setText("\n".join(findings.story()))
