"""Warnings and notes, each on a line of its own with the buttons that would settle it."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from evframe._frontend import counted
from evframe_gui._widgets.shared.parts import Notice, button, column, empty, panel, scrolling

_MOST_HEIGHT = 230


class Messages(QWidget):
    """Every warning always shows. The notes are behind ``more``, which its owner places."""

    remedied = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.notices: list[Notice] = []
        self._lines, self._open, self._n_shown = column(spacing=3), False, 0
        self._area = scrolling(panel(self._lines))
        self.more = button("", self._toggle)
        self.more.setProperty("link", True)
        self.setLayout(column(self._area))
        self.hide()

    def say(
        self, warnings: Sequence[str], notes: Sequence[str] = (), *, lead: str = "", room: int = 2
    ) -> None:
        """A ``lead`` is good news. Notes with a remedy take what is left of ``room`` lines."""
        empty(self._lines)
        pressing = [note for note in notes if getattr(note, "remedies", ())]
        shown = [*((text, "warning") for text in warnings), *([(lead, "info")] if lead else [])]
        self._n_shown = max(len(shown), min(len(shown) + len(pressing), room))
        rest = (*pressing, *(note for note in notes if note not in pressing))
        self.notices, self._open = [], False
        for text, kind in (*shown, *((note, "info") for note in rest)):
            self.notices.append(notice := Notice())
            self._lines.addWidget(notice)
            notice.remedied.connect(self.remedied)
            notice.say(text, kind=kind)
        self._arrange()

    def text(self) -> str:
        return " ".join(notice.text() for notice in self.notices)

    def resizeEvent(self, event: object) -> None:
        self._fit()

    def _toggle(self) -> None:
        self._open = not self._open
        self._arrange()

    def _arrange(self) -> None:
        n_hidden = len(self.notices) - self._n_shown
        for k, notice in enumerate(self.notices):
            notice.setVisible(self._open or k < self._n_shown)
        self.more.setText("Hide the notes" if self._open else counted(n_hidden, "note"))
        self.more.setVisible(n_hidden > 0)
        self.setVisible(self._open or self._n_shown > 0)
        self._fit()

    def _fit(self) -> None:
        height = max(self._lines.heightForWidth(self.width()), 0)
        self._area.setFixedHeight(min(height, _MOST_HEIGHT))
