"""Tables on the screen. Cells are asked for as they scroll into view; none has an item."""

from __future__ import annotations

import csv
import io
import numbers
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QApplication, QFrame, QHeaderView, QTableView

from evframe._frontend import as_text, format_cell
from evframe.plots import Listing
from evframe_gui._state.document import NO_ROWS, Rows
from evframe_gui._widgets.shared.appearance import appearance
from evframe_gui._widgets.shared.parts import tip

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_MOST_COPIED = 100_000
MOST_WRAPPED = 60
_LEAST_WIDTH = 50


@dataclass(frozen=True)
class Field:
    """A column: each line's text, what to sort by, and what to mark it with."""

    name: str
    text: Callable[[int], str]
    keys: Callable[[], Any] | None = None
    numeric: bool = False
    tone: Callable[[int], str] = lambda line: ""
    widest: str = ""
    """A text that it must have room for, if a sample of the lines might miss it."""
    is_slow: bool = False
    """Then only the lines in view are asked for."""


def field_of(name: str, values: Any) -> Field:
    numeric = bool(len(values)) and (
        isinstance(values[0], numbers.Real) or str(values[0]).endswith("%")
    )
    return Field(name, lambda line: format_cell(values[line]), lambda: np.asarray(values), numeric)


def _sortable(keys: np.ndarray) -> np.ndarray:
    """Texts as their ranks, which sort many times faster."""
    if keys.dtype != object:
        return keys
    import pandas as pd

    return np.asarray(pd.factorize(keys, sort=True)[0])


class _Model(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.fields: Sequence[Field] = ()
        self.lines: Rows = NO_ROWS
        self.chosen = np.zeros(0, dtype=bool)

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.lines)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.fields)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role not in _ANSWERED:
            return None
        field, line = self.fields[index.column()], int(self.lines[index.row()])
        if role == Role.TextAlignmentRole:
            return _RIGHT if field.numeric else _LEFT
        if role == Role.BackgroundRole:
            tone = "selected" if self.chosen[line] else field.tone(line)
            return appearance().tone(tone) if tone else None
        return field.text(line) if role == Role.DisplayRole else tip(field.text(line))

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole
    ) -> Any:
        if orientation != Qt.Orientation.Horizontal or section >= len(self.fields):
            return None
        field = self.fields[section]
        answers: dict[int, Any] = {
            Role.DisplayRole: field.name,
            Role.ToolTipRole: tip(field.name),
            Role.TextAlignmentRole: _RIGHT if field.numeric else _LEFT,
        }
        return answers.get(role)


_ANSWERED = {Role.DisplayRole, Role.ToolTipRole, Role.TextAlignmentRole, Role.BackgroundRole}


def _style(view: QTableView, name: str) -> None:
    view.setAccessibleName(name)
    view.setFrameShape(QFrame.Shape.NoFrame)
    view.setSelectionMode(QTableView.SelectionMode.NoSelection)
    view.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
    view.setTabKeyNavigation(False)
    view.setAlternatingRowColors(True)
    view.setShowGrid(False)
    view.setProperty("padded", True)
    view.setWordWrap(False)
    view.verticalHeader().hide()
    view.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
    view.verticalHeader().setDefaultSectionSize(view.fontMetrics().height() + 6)
    view.horizontalHeader().setHighlightSections(False)
    view.horizontalHeader().setMinimumSectionSize(30)


class Grid(QTableView):
    """It keeps its own selection, as a mask: Qt's would take a call for each of a million rows."""

    picked = Signal(object)
    """The lines that the user has now chosen."""
    highlighted = Signal()

    def __init__(self, name: str) -> None:
        super().__init__()
        self._model = _Model()
        self._shown: Rows = NO_ROWS
        self._wanted_widths: list[int] = []
        self._wraps = False
        self._anchor, self._sorted, self._most_lines = 0, (-1, False), 0
        self.setModel(self._model)
        _style(self, name)
        self.horizontalHeader().sectionClicked.connect(self.sort_by)

    @property
    def lines(self) -> Rows:
        """The lines on show, top to bottom."""
        return self._model.lines

    def fill(self, fields: Sequence[Field], n_lines: int) -> None:
        self._sorted, self._wanted_widths = (-1, False), []
        self._model.beginResetModel()
        self._model.fields, self._model.chosen = fields, np.zeros(n_lines, dtype=bool)
        self._model.lines = self._shown = np.arange(n_lines)
        self._model.endResetModel()
        self.horizontalHeader().setSortIndicatorShown(False)
        self.scrollToTop()
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Interactive)
        metrics, sample = (
            self.fontMetrics(),
            [*range(n_lines)[:: n_lines // 25 + 1], *range(n_lines)[-1:]],
        )
        for k, field in enumerate(fields):
            self.showColumn(k)
            if 80 <= k < len(fields) - 8:
                continue
            texts = [field.name, field.widest, *(() if field.is_slow else map(field.text, sample))]
            self.setColumnWidth(k, min(max(map(metrics.horizontalAdvance, texts)) + 22, 380))

    def fill_from(self, listing: Listing) -> None:
        self.fill([field_of(*item) for item in listing.columns.items()], len(listing))

    def restrict(self, lines: Rows) -> None:
        self._shown = lines
        column, descending = self._sorted
        if column >= 0 and (keys := self._model.fields[column].keys):
            lines = lines[
                np.argsort(_sortable(keys()[lines]), kind="stable")[:: -1 if descending else 1]
            ]
        self._model.beginResetModel()
        self._model.lines = lines
        self._model.endResetModel()
        self.scrollToTop()

    def sort_by(self, column: int) -> None:
        if self._model.fields[column].keys:
            self._sorted = column, self._sorted == (column, False)
            self.restrict(self._shown)
        column, descending = self._sorted
        order = Qt.SortOrder.DescendingOrder if descending else Qt.SortOrder.AscendingOrder
        self.horizontalHeader().setSortIndicatorShown(column >= 0)
        self.horizontalHeader().setSortIndicator(column, order)

    def highlight(self, lines: Rows) -> None:
        chosen = self._model.chosen
        chosen[:] = False
        chosen[lines] = True
        if len(lines) and not self.hasFocus() and (places := chosen[self.lines]).any():
            bar, first = self.verticalScrollBar(), int(places.argmax())
            if not bar.value() <= first < bar.value() + bar.pageStep() - 1:
                bar.setValue(max(first - 1, 0))
        self.viewport().update()
        self.highlighted.emit()

    def give_each_row(self, n_lines: int) -> None:
        """So many lines of text, however many rows there are."""
        self.setWordWrap(n_lines > 1)
        self.verticalHeader().setDefaultSectionSize(n_lines * self.fontMetrics().lineSpacing() + 8)

    def repaint_cells(self) -> None:
        self.viewport().update()

    def fit_height(self, most: int = 8) -> None:
        self._most_lines = most
        rows = sum(map(self.rowHeight, range(min(len(self.lines), most))))
        scrolls = (
            self.horizontalScrollBarPolicy() != Qt.ScrollBarPolicy.ScrollBarAlwaysOff
            and self.horizontalHeader().length() > self.width()
        )
        bar = self.horizontalScrollBar().sizeHint().height() if scrolls else 0
        self.setFixedHeight(rows + self.horizontalHeader().sizeHint().height() + bar + 2)

    def fit_width(self, most_columns: int | None = None, *, wrap: bool = True) -> None:
        """Show the first columns with no scrolling: numbers keep their width, and texts wrap."""
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        fields, self._wraps = (
            self._model.fields[:most_columns],
            wrap and len(self.lines) <= MOST_WRAPPED,
        )
        self._wanted_widths = [self.columnWidth(k) - 4 for k in range(len(fields))]
        for k in range(len(fields), self._model.columnCount()):
            self.hideColumn(k)
        self._share_width()

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        if self._wanted_widths and event.size().width() != event.oldSize().width():
            self._share_width()

    def _share_width(self) -> None:
        """The widest texts give way first."""
        widths, room = np.array(self._wanted_widths), self.viewport().width()
        is_text = np.array([not field.numeric for field in self._model.fields[: len(widths)]])
        if not is_text.any():
            return
        caps = np.arange(_LEAST_WIDTH, max(room, _LEAST_WIDTH + 1))
        totals = np.where(is_text, np.minimum(widths, caps[:, None]), widths).sum(axis=1)
        cap = caps[totals <= room].max(initial=_LEAST_WIDTH)
        widths = np.where(is_text, np.minimum(widths, cap), widths)
        if is_text[-1] or self._most_lines:
            widths[np.flatnonzero(is_text)[-1]] += max(room - widths.sum(), 0)
        for k, width in enumerate(widths.tolist()):
            self.setColumnWidth(k, width)
        if self._wraps:
            self.setWordWrap(True)
            least = self.verticalHeader().defaultSectionSize()
            for line in range(len(self.lines)):
                self.setRowHeight(line, max(self.sizeHintForRow(line) + 2, least))
        if self._most_lines:
            self.fit_height(self._most_lines)

    def mousePressEvent(self, event: Any) -> None:
        super().mousePressEvent(event)
        if (index := self.indexAt(event.position().toPoint())).isValid():
            self.pick(index.row(), event.modifiers())

    def keyPressEvent(self, event: Any) -> None:
        before = self.currentIndex()
        if event.matches(QKeySequence.StandardKey.SelectAll):
            self.picked.emit(self.lines)
        elif event.matches(QKeySequence.StandardKey.Copy):
            QApplication.clipboard().setText(self._as_text())
        elif event.key() == Qt.Key.Key_S and before.isValid():
            self.sort_by(before.column())
            self.setCurrentIndex(self._model.index(0, before.column()))
        elif event.key() == Qt.Key.Key_Space and before.isValid():
            self.pick(before.row(), event.modifiers())
        elif not event.text().isprintable() or not event.text():  # no search through every row
            super().keyPressEvent(event)
            moved = self.currentIndex().row() != before.row()
            if moved and not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
                self.pick(self.currentIndex().row(), event.modifiers())

    def pick(self, place: int, modifiers: Qt.KeyboardModifier) -> None:
        lines = self.lines[place : place + 1]
        if modifiers & Qt.KeyboardModifier.ShiftModifier:
            lines = self.lines[min(place, self._anchor) : max(place, self._anchor) + 1]
        else:
            self._anchor = place
            if modifiers & Qt.KeyboardModifier.ControlModifier:
                lines = np.setxor1d(np.flatnonzero(self._model.chosen), lines)
        self.highlight(lines)
        self.picked.emit(lines)

    def _as_text(self) -> str:
        fields, chosen = self._model.fields, self.lines[self._model.chosen[self.lines]]
        lines = (chosen if len(chosen) else self.lines)[:_MOST_COPIED].tolist()
        cells = [
            [field.name for field in fields],
            *([f.text(line) for f in fields] for line in lines),
        ]
        text = io.StringIO()
        csv.writer(text, delimiter="\t", lineterminator="\n").writerows(
            map(as_text, r) for r in cells
        )
        return text.getvalue()


class Pinned(QTableView):
    """A grid's last columns, which stay in view beside it however far it scrolls."""

    def __init__(self, grid: Grid, name: str) -> None:
        super().__init__()
        self._grid = grid
        self.setModel(grid.model())
        _style(self, name)
        self.setProperty("pinned", True)
        self.setFocusProxy(grid)
        grid.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        for view in (self, grid):
            view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        grid.verticalScrollBar().valueChanged.connect(self.verticalScrollBar().setValue)
        self.verticalScrollBar().valueChanged.connect(grid.verticalScrollBar().setValue)
        self.horizontalHeader().sectionClicked.connect(grid.sort_by)
        grid.highlighted.connect(self.viewport().update)

    def pin(self, count: int) -> None:
        total = self._grid.model().columnCount()
        for k in range(total):
            self.setColumnHidden(k, k < total - count)
            if k >= total - count:
                self.setColumnWidth(k, min(self._grid.columnWidth(k) - 4, 130))
                self._grid.hideColumn(k)
        self.setFixedWidth(
            self.horizontalHeader().length() + self.verticalScrollBar().sizeHint().width() + 2
        )

    def mousePressEvent(self, event: Any) -> None:
        if (index := self.indexAt(event.position().toPoint())).isValid():
            self._grid.setFocus()
            self._grid.pick(index.row(), event.modifiers())
