"""All that a person needs to decide one row."""

from __future__ import annotations

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from evframe._frontend import Review
from evframe_gui._state.session import Session
from evframe_gui._widgets.rows.inspector import in_lines, row_title, values_listing
from evframe_gui._widgets.shared.figure import Figure
from evframe_gui._widgets.shared.parts import STRETCH, Label, column, empty, panel, row, scrolling

_LONG_CELL = 60
"""A longer cell is shown whole, and not in the table of values."""
_MOST_IN_ONE_TABLE = 10


class RowCard(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._reasons = session.reasons
        self._explained: int | None = None
        self.title, self.sentence = Label(kind="title", wrap=True), Label(wrap=True)
        self.reasons, self.values = Label(wrap=True), [Figure(most_lines=150) for _ in range(2)]
        tables = row(spacing=14)
        for figure in self.values:
            figure.grid.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            tables.addWidget(figure, 1, Qt.AlignmentFlag.AlignTop)
        self.texts: dict[str, Label] = {}
        self._texts = column(spacing=2)
        body = column(self.sentence, self.reasons, self._texts, tables, STRETCH, spacing=8)
        self._area = scrolling(panel(body), plain=True)
        self.setLayout(column(self.title, (self._area, 1), spacing=4))
        self._reasons.arrived.connect(self._show_reasons)

    def show_row(self, review: Review, row: int, *, blind: bool) -> None:
        self._explained = None if blind else row
        self.title.setText(row_title(review.findings, row))
        self.sentence.say("" if blind else " ".join(review.findings.row_story(row)))
        self._show_reasons()
        cells = review.cells(row)
        self.texts = {k: Label(v, wrap=True) for k, v in cells.items() if len(v) > _LONG_CELL}
        empty(self._texts)
        for name, text in self.texts.items():
            text.setProperty("kind", "quote")
            text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            text.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            self._texts.addWidget(Label(name, "quiet", wrap=True))
            self._texts.addWidget(text)
        short = {name: cell for name, cell in cells.items() if name not in self.texts}
        pairs = [*short.items()]
        half = len(pairs) if len(pairs) <= _MOST_IN_ONE_TABLE else (len(pairs) + 1) // 2
        for figure, some in zip(self.values, (pairs[:half], pairs[half:]), strict=True):
            figure.draw(values_listing(dict(some)) if some else None)
            figure.setVisible(bool(some))
        self._area.verticalScrollBar().setValue(0)

    def _show_reasons(self) -> None:
        is_wanted = self._explained is not None and self.isVisible()
        self.reasons.say(in_lines(self._reasons.of(self._explained or 0)) if is_wanted else "")
