"""A place for one plot or one listing, with its legend, its caption and its errors."""

from __future__ import annotations

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QWidget

from evframe.plots import Listing, Plot
from evframe_gui._state.document import NO_ROWS, Rows
from evframe_gui._widgets.shared.canvas import Canvas
from evframe_gui._widgets.shared.grid import MOST_WRAPPED, Grid
from evframe_gui._widgets.shared.legend import Legend
from evframe_gui._widgets.shared.parts import Label, Notice, column, panel

_LINE_HEIGHT, _PLOT_HEIGHT = 31, 132


class Figure(QWidget):
    picked = Signal(object)

    def __init__(self, *, captioned: bool = True, most_lines: int = 0) -> None:
        """With ``most_lines`` it is as small as its content, for a narrow panel."""
        super().__init__()
        self.shown: Plot | Listing | None = None
        self.most_columns = 4
        """What such a panel shows of a wide listing. Ctrl+C copies all of it."""
        self._captioned, self.most_lines, self._selection = captioned, most_lines, NO_ROWS
        self._canvas: Canvas | None = None
        self.grid, self.legend, self.problem = Grid("Table"), Legend(), Notice()
        self.caption = Label(kind="quiet", wrap=True)
        self.caption.setContentsMargins(8, 2, 8, 4)
        self._stack = column(self.grid)
        self._layout = column(
            self.problem, (panel(self._stack), 1), self.legend, self.caption, spacing=0
        )
        self.setLayout(self._layout)
        self.setBackgroundRole(QPalette.ColorRole.Base)
        self.setAutoFillBackground(True)
        self.grid.picked.connect(self._pick_lines)
        self.draw(None)

    @property
    def canvas(self) -> Canvas:
        if self._canvas is None:  # made on first use, since the app starts sooner without
            self._canvas = Canvas(names_above=bool(self.most_lines))
            self._canvas.picked.connect(self.picked)
            self._stack.addWidget(self._canvas)
        return self._canvas

    def draw(self, item: Plot | Listing | None, *, keep_view: bool = False) -> None:
        self.shown = item
        self.problem.clear()
        self.legend.describe(item if isinstance(item, Plot) else None)
        self.caption.say(item.caption if item is not None and self._captioned else "")
        # A table may be short, so its caption goes above it.
        self._layout.removeWidget(self.caption)
        self._layout.insertWidget(-1 if isinstance(item, Plot) else 1, self.caption)
        if isinstance(item, Plot):
            self.canvas.draw(item, keep_view=keep_view)
            if self.most_lines:
                height = _LINE_HEIGHT * len(item.y_ticks) or _PLOT_HEIGHT
                self.canvas.setFixedHeight(height + 34 + 18 * bool(item.x_label))
        else:
            self.grid.fill_from(Listing("", {}) if item is None else item)
            if self.most_lines:
                self.grid.fit_height(self.most_lines)
                self.grid.fit_width(self.most_columns)
            elif item and len(item.columns) <= self.most_columns and len(item) <= MOST_WRAPPED:
                self.grid.fit_width()
            else:
                self.grid.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        self.grid.setVisible(isinstance(item, Listing) or not (item or self.most_lines))
        if self._canvas:
            self._canvas.setVisible(isinstance(item, Plot))
        self.highlight(self._selection)

    def wait(self, text: str = "Working…") -> None:
        self.draw(None)
        self.caption.say(text)

    def fail(self, message: str, details: str = "") -> None:
        self.draw(None)
        self.problem.say(message, details, "error" if details else "info")

    def highlight(self, rows: Rows) -> None:
        self._selection = rows
        if isinstance(self.shown, Plot):
            self.canvas.highlight(rows)
        elif self.shown is not None and self.shown.rows is not None:
            self.grid.highlight(np.flatnonzero(np.isin(self.shown.rows, rows)))

    def _pick_lines(self, lines: Rows) -> None:
        if isinstance(self.shown, Listing) and self.shown.rows is not None:
            self.picked.emit(np.asarray(self.shown.rows, dtype=np.int64)[lines])
