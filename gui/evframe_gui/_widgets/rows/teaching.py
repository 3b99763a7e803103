"""Giving rows labels and pairing them, and the list of what has been taught."""

from __future__ import annotations

import re
from functools import partial
from typing import Any

from PySide6.QtCore import QStringListModel
from PySide6.QtWidgets import QCompleter, QLineEdit, QWidget

from evframe import MassArray
from evframe._frontend import counted
from evframe.plots import Listing
from evframe_gui._state.session import Session
from evframe_gui._widgets.shared.figure import Figure
from evframe_gui._widgets.shared.page import Page
from evframe_gui._widgets.shared.parts import button, column, empty, panel, relist, row, tip

_MOST_LISTED = 5000


class Teacher(QWidget):
    """Acts on the selected rows."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._document = session, session.document
        self.entry = QLineEdit(placeholderText="Your label")
        self.entry.setAccessibleName("Label for the selected rows")
        self.entry.setToolTip(tip('A class name, or several joined by "or" if you are not sure.'))
        self._suggestions = QStringListModel(self)
        self.entry.setCompleter(QCompleter(self._suggestions, self.entry))
        self.entry.returnPressed.connect(self._label)
        self.set_button = button("Label", self._label)
        self.clear_button = button("Clear", partial(self._document.label_selection, ()))
        for small in (self.set_button, self.clear_button):
            small.setFixedWidth(self.fontMetrics().horizontalAdvance("Label") + 20)
        self._links = row(spacing=4)
        self.links = panel(self._links)
        self.setLayout(
            column(
                row((self.entry, 1), self.set_button, self.clear_button, spacing=4),
                self.links,
                spacing=4,
            )
        )
        self._document.selection_changed.connect(self._follow)
        self._document.changed.connect(self._follow)
        session.runner.shown.connect(lambda: relist(self._suggestions, self._known()))
        self._follow()

    def _known(self) -> list[str]:
        typed = {name for names in self._document.project.row_labels.values() for name in names}
        findings = self._session.runner.findings
        frame = findings.result.masses.frame if findings else ()
        return sorted(typed | {label for label in frame if isinstance(label, str)})

    def _label(self) -> None:
        text = self.entry.text().strip()
        parts = [text] if text in self._known() else re.split(r"\s+or\s+|\|", text)
        if names := list(dict.fromkeys(filter(None, map(str.strip, parts)))):
            self._document.label_selection(names)
            rows = counted(len(self._document.selection), "row")
            self._session.said.emit(f"Labelled {rows}: {' or '.join(names)}")

    def _follow(self, fields: Any = None) -> None:
        if fields is not None and not fields & {"row_labels", "inputs", "table"}:
            return
        selection, labels = self._document.selection, self._document.project.row_labels
        self.setVisible(bool(len(selection)))
        if not len(selection):
            return
        given = {tuple(labels.get(line, ())) for line in selection[:1000].tolist()}
        self.entry.setText(" or ".join(given.pop()) if len(given) == 1 else "")
        relist(self._suggestions, self._known())
        empty(self._links)
        inputs = self._session.catalog.inputs("pairs") if len(selection) == 2 else {}
        for keyword, entry in inputs.items():
            pairs = self._document.pairs().get(keyword, ())
            linked = any(sorted(pair) == selection.tolist() for pair in pairs)
            link = button(
                entry.title or keyword,
                partial(self._document.link_selection, None if linked else keyword),
            )
            link.setCheckable(True)
            link.setChecked(linked)
            link.setMinimumWidth(40)
            self._links.addWidget(link)
        self.links.setVisible(bool(inputs))


class TaughtList(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.figure = Figure()
        self._rows: list[tuple[int, ...]] = []
        self.setLayout(column(self.figure))
        self.figure.grid.picked.connect(
            lambda lines: self.document.select([r for k in lines for r in self._rows[k]])
        )
        self.depend_on("row_labels", "inputs", "roles")

    def refresh(self) -> None:
        project, id = self.document.project, self.document.column("id")
        titles = {k: entry.title or k for k, entry in self.session.catalog.inputs("pairs").items()}
        lines = [
            ((line,), " or ".join(names) or "(no label)")
            for line, names in project.row_labels.items()
        ]
        entries: list[tuple[tuple[int, ...], str]] = [*lines]
        for keyword, value in project.inputs.items():
            if isinstance(value, MassArray):
                entries.append(((), "Soft labels for every row, from a file"))
            else:
                entries += [(tuple(pair), titles.get(keyword, keyword)) for pair in value]
        entries = entries[:_MOST_LISTED]
        self._rows = [rows for rows, _ in entries]

        def name(line: int) -> str:
            return (
                project.table[id].cell(line)
                if project.table and id
                else str(project.table.file_rows[line] if project.table else line)
            )

        columns = {
            id or "row": [" and ".join(map(name, rows)) for rows in self._rows],
            "you said": [text for _, text in entries],
        }
        hint = (
            ""
            if entries
            else "Select rows, then give them a label on the right. Select two to pair them."
        )
        self.figure.draw(Listing("Your labels", columns, hint))
