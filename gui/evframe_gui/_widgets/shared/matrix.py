"""A small table with names along both edges, which wrap and are never cut."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QHeaderView, QTableWidget, QTableWidgetItem

from evframe_gui._widgets.shared.parts import tip

_LETTERS_DOWN, _LETTERS_ACROSS, _MOST_LINES = 24, 12, 4


class Matrix(QTableWidget):
    """As tall as its cells."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setHorizontalScrollMode(QTableWidget.ScrollMode.ScrollPerPixel)
        self.setSelectionMode(QTableWidget.SelectionMode.SingleSelection)
        self.setTabKeyNavigation(False)
        for header in (self.horizontalHeader(), self.verticalHeader()):
            header.setHighlightSections(False)
            header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.horizontalScrollBar().rangeChanged.connect(self._fit_height)

    def fill(
        self, down: Sequence[str], across: Sequence[str], texts: Sequence[Sequence[str]]
    ) -> None:
        self.clear()
        self.setRowCount(len(down))
        self.setColumnCount(len(across))
        for i, line in enumerate(texts):
            for j, text in enumerate(line):
                self.setItem(i, j, item := QTableWidgetItem(text))
                item.setTextAlignment(Qt.AlignmentFlag.AlignCenter)
        metrics = self.fontMetrics()
        for i, name in enumerate(down):
            self.setVerticalHeaderItem(i, item := _heading(name, _LETTERS_DOWN))
            self.setRowHeight(i, metrics.size(0, item.text()).height() + 10)
        for j, name in enumerate(across):
            self.setHorizontalHeaderItem(j, item := _heading(name, _LETTERS_ACROSS))
            self.setColumnWidth(j, max(metrics.size(0, item.text()).width() + 24, 56))
        self._fit_height()

    def _fit_height(self) -> None:
        bar = self.horizontalScrollBar()
        cells = self.horizontalHeader().sizeHint().height() + self.verticalHeader().length()
        self.setFixedHeight(cells + (bar.sizeHint().height() if bar.maximum() else 0) + 2)


def _heading(name: str, letters: int) -> QTableWidgetItem:
    letters = max(letters, min(max(map(len, name.split()), default=0), 2 * letters))
    item = QTableWidgetItem(textwrap.fill(name, letters, max_lines=_MOST_LINES, placeholder="…"))
    item.setToolTip(tip(name))
    return item
