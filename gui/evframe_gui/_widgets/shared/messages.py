"""Warnings and notes, each on a line of its own with the buttons that would settle it."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from evframe_gui._widgets.shared.parts import Notice, button, column, empty, panel, scrolling

_AT_FIRST = 2
_MOST_HEIGHT = 190


class Messages(QWidget):
    remedied = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.notices: list[Notice] = []
        self._lines, self._open, self._shown_first = column(spacing=3), False, 0
        self._body = panel(self._lines)
        self._area = scrolling(self._body)
        self.more = button("", self._toggle)
        self.more.setProperty("link", True)
        self.setLayout(column(self._area, self.more, spacing=1))
        self.hide()

    def say(
        self, warnings: Sequence[str], notes: Sequence[str] = (), *, brief: bool = False
    ) -> None:
        """At first only the two most pressing show: warnings, then notes that have a remedy.

        ``brief`` shows just one.
        """
        empty(self._lines)
        pressing = [note for note in notes if getattr(note, "remedies", ())]
        texts = [*warnings, *pressing, *(note for note in notes if note not in pressing)]
        self.notices, self._open = [Notice() for _ in texts], False
        self._shown_first = min(len(warnings) + len(pressing), 1 if brief else _AT_FIRST)
        for k, (notice, text) in enumerate(zip(self.notices, texts, strict=True)):
            self._lines.addWidget(notice)
            notice.remedied.connect(self.remedied)
            notice.say(text, kind="warning" if k < len(warnings) else "info")
        self._arrange()

    def text(self) -> str:
        return " ".join(notice.text() for notice in self.notices)

    def resizeEvent(self, event: object) -> None:
        self._fit()

    def _toggle(self) -> None:
        self._open = not self._open
        self._arrange()

    def _arrange(self) -> None:
        rest = len(self.notices) - self._shown_first
        for k, notice in enumerate(self.notices):
            notice.setVisible(self._open or k < self._shown_first)
        more = f"{rest} more" if self._shown_first else str(rest)
        self.more.setText(
            "Fewer notes" if self._open else f"Show {more} note{'s' if rest > 1 else ''}"
        )
        self.more.setVisible(rest > 0)
        self._area.setVisible(self._open or self._shown_first > 0)
        self.setVisible(bool(self.notices))
        self._fit()

    def _fit(self) -> None:
        self._area.setFixedHeight(
            min(max(self._lines.heightForWidth(self.width()), 0), _MOST_HEIGHT)
        )
