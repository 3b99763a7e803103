"""A search through every cell, and a filter on one column's value."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QSignalBlocker, QTimer, Signal
from PySide6.QtWidgets import QWidget

from evframe.files import Column
from evframe_gui._state.finding import Query, commonest_values, matching
from evframe_gui._state.session import Session
from evframe_gui._widgets.shared.parts import Choice, Entry, Label, row, tip


class Finder(QWidget):
    found = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._columns: Mapping[str, Column] = {}
        self._n_rows = 0
        self.matches: np.ndarray | None = None
        """For each row; or ``None`` if nothing is asked for."""
        self.search = Entry(placeholderText="Search", clearButtonEnabled=True)
        self.search.setAccessibleName("Search")
        self.column, self.value = Choice("Filter by", least=11), Choice("Value", least=8)
        self.value.setEditable(True)
        self.value.setInsertPolicy(Choice.InsertPolicy.NoInsert)
        self.value.setCompleter(None)  # type: ignore[arg-type]
        self.value.setToolTip(tip("A value, part of a text, > 5, or 2 to 4"))
        self.value.hide()
        self.count = Label(kind="quiet")
        self.setLayout(row((self.search, 1), self.column, (self.value, 1), self.count))
        self._typing = QTimer(self, singleShot=True, interval=150)
        self._typing.timeout.connect(self._find)
        self.search.textChanged.connect(lambda: self._typing.start())
        self.search.returnPressed.connect(self._find)
        self.value.editTextChanged.connect(lambda: self._typing.start())
        self.column.activated.connect(self._offer_values)
        session.document.changed.connect(self._follow)

    def offer(self, columns: Mapping[str, Column], n_rows: int) -> None:
        self._columns, self._n_rows, self.matches = columns, n_rows, None
        self.column.offer([("Filter by…", None), *((name, name) for name in columns)])
        self.value.setVisible(self.column.value is not None)
        self._find()

    def _follow(self, fields: set[str]) -> None:
        if "table" in fields:
            self.search.clear()
            self.offer({}, 0)

    def _offer_values(self) -> None:
        def offer(values: list[str]) -> None:
            with QSignalBlocker(self.value):
                typed = self.value.currentText()
                self.value.offer((value, value) for value in values)
                self.value.setCurrentIndex(-1)
                self.value.setEditText(typed)

        self.value.setEditText("")
        self.value.setVisible(self.column.value is not None)
        self._find()
        if self.column.value is not None:
            self.value.setFocus()
            work = partial(commonest_values, self._columns[self.column.value])
            self._session.engine.in_thread(self.value, work, offer, self._session.failed.emit)

    def _find(self) -> None:
        self._typing.stop()
        value = self.value.currentText().strip() if self.column.value is not None else ""
        query = Query(self.search.text().strip(), self.column.value, value)
        if query.search or query.value:
            work = partial(matching, self._columns, self._n_rows, query)
            self._session.engine.in_thread(self, work, self._take, self._session.failed.emit)
        else:
            self._session.engine.drop(self)
            self._take(None)

    def _take(self, matches: Any) -> None:
        has_changed, self.matches = matches is not None or self.matches is not None, matches
        self.count.say("" if matches is None else f"{matches.sum():,} found")
        if has_changed:
            self.found.emit()
