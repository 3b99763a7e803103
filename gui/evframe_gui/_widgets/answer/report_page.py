"""The report's title and notes, and what it will say."""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QCheckBox, QLineEdit, QPlainTextEdit

from evframe_gui._state.session import Session
from evframe_gui._widgets.shared.page import Page
from evframe_gui._widgets.shared.parts import STRETCH, Label, button, column, panel, row, scrolling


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
        self.notes.setMaximumHeight(70)
        self.story = Label(wrap=True)
        self.report_button = button("Save the report…", save_report, primary=True)
        self.table_button = button("Save the workbook…", save_table)
        self.masses = QCheckBox("With beliefs and masses")
        contents = Label(
            "Then come what drives the answer, who needs attention and why, the plots, and last "
            "the method. Save it as a web page or as PDF. The workbook has your own columns with "
            "the answers beside them, and a sheet that explains each column.",
            "quiet",
            wrap=True,
        )
        opening, buttons = (
            Label("It opens with", "heading"),
            row(self.report_button, self.table_button, self.masses, STRETCH),
        )
        parts = (Label("Title", "heading"), self.title, Label("Notes", "heading"), self.notes)
        body = scrolling(
            panel(column(*parts, opening, self.story, contents, STRETCH, spacing=7)), plain=True
        )
        self.setLayout(column((body, 1), buttons, margin=12))
        self.masses.clicked.connect(lambda on: self.document.set(with_masses=on))
        self.title.textEdited.connect(lambda text: self.document.set(title=text))
        self.notes.textChanged.connect(lambda: self.document.set(notes=self.notes.toPlainText()))
        self.runner.shown.connect(self.invalidate)

    def refresh(self) -> None:
        if findings := self.runner.findings:
            self.title.setPlaceholderText(findings.task.title(findings.table, findings.result))
            self.masses.setChecked(self.document.setting("with_masses", False))
            self.title.setText(self.document.setting("title", ""))
            with QSignalBlocker(self.notes):
                self.notes.setPlainText(self.document.setting("notes", ""))
            self.story.setText("\n".join(dict.fromkeys([*findings.warnings(), *findings.story()])))
