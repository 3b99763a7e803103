"""Giving rows labels and pairing them, and the list of what has been taught."""

from __future__ import annotations

import re
from functools import partial
from typing import Any

from PySide6.QtWidgets import QLineEdit, QWidget

from evframe import InputError, MassArray
from evframe._frontend import counted, typed_amount
from evframe.plots import Listing
from evframe_gui._state.session import Session
from evframe_gui._widgets.shared.figure import Figure
from evframe_gui._widgets.shared.page import Page
from evframe_gui._widgets.shared.parts import (
    button,
    column,
    completing,
    empty,
    panel,
    relist,
    row,
    tip,
)

_MOST_LISTED = 5000


class Teacher(QWidget):
    """Acts on the selected rows."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._document = session, session.document
        self.entry = QLineEdit(placeholderText="Your label")
        self.entry.setAccessibleName("Label for the selected rows")
        self.entry.setToolTip(tip('A class name, or several joined by "or" if you are not sure.'))
        self._suggestions = completing(self.entry)
        self.entry.returnPressed.connect(self._label)
        self.set_button = button("Label", self._label)
        self.clear_button = button("Clear", partial(self._give, []))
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

    @property
    def _decided_column(self) -> str | None:
        """To label a row of a column that is being predicted is to decide it."""
        review, runner = self._session.runner.review, self._session.runner
        if review and review.is_learnt:
            return review.predicted
        return self._document.column("target") if runner.purpose.predicts else None

    def _known(self) -> list[str]:
        typed = {name for names in self._document.project.row_labels.values() for name in names}
        review = self._session.runner.review
        frame = review.result.masses.frame if review and not review.is_of_amounts else ()
        return sorted(typed | {label for label in frame if isinstance(label, str)})

    def _label(self) -> None:
        text, review = self.entry.text().strip(), self._session.runner.review
        parts = [text] if text in self._known() else re.split(r"\s+or\s+|\|", text)
        if not (names := list(dict.fromkeys(filter(None, map(str.strip, parts))))):
            return
        try:
            if review and review.is_of_amounts:
                typed_amount(text)
        except InputError as error:
            self._session.failed.emit(str(error), "")
            return
        self._give(names)
        rows = counted(len(self._document.selection), "row")
        self._session.said.emit(f"Labelled {rows}: {' or '.join(names)}")

    def _give(self, names: list[str]) -> None:
        document, rows, decided = (
            self._document,
            self._document.selection.tolist(),
            self._decided_column,
        )
        if decided is None:
            document.label(rows, names)
            return
        document.undo_stack.beginMacro("labelling")
        document.decide(decided, rows, names[0] if len(names) == 1 else "")
        document.label(rows, names if len(names) > 1 else ())
        document.undo_stack.endMacro()

    def _follow(self, fields: Any = None) -> None:
        if fields is not None and not fields & {"row_labels", "decisions", "inputs", "table"}:
            return
        selection, labels = self._document.selection, self._document.project.row_labels
        self.setVisible(bool(len(selection)))
        if not len(selection):
            return
        decided = {} if (name := self._decided_column) is None else self._document.decided(name)
        given = {
            decided.get(line) or " or ".join(labels.get(line, ()))
            for line in selection[:1000].tolist()
        }
        self.entry.setText(given.pop() if len(given) == 1 else "")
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
        self.depend_on("row_labels", "decisions", "inputs", "roles")

    def refresh(self) -> None:
        project, findings = self.document.project, self.runner.findings
        table = findings.table if findings else project.table
        id = findings.result.spec.id if findings else self.document.column("id")
        titles = {k: entry.title or k for k, entry in self.session.catalog.inputs("pairs").items()}
        lines = [
            ((line,), " or ".join(names) or "(no label)")
            for line, names in project.row_labels.items()
        ]
        entries: list[tuple[tuple[int, ...], str]] = [*lines]
        for decided in project.decisions.values():
            entries += [((line,), answer) for line, answer in decided.items()]
        for keyword, value in project.inputs.items():
            if isinstance(value, MassArray):
                entries.append(((), "Soft labels for every row, from a file"))
            else:
                entries += [(tuple(pair), titles.get(keyword, keyword)) for pair in value]
        entries = entries[:_MOST_LISTED]
        self._rows = [rows for rows, _ in entries]

        def name(line: int) -> str:
            if table is None or line >= len(table):
                return ""
            return table[id].cell(line) if id else str(table.file_rows[line])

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
