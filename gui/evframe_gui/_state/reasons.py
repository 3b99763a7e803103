"""Each row's reasons, fetched from the worker as the row comes into view."""

from __future__ import annotations

from functools import partial
from operator import methodcaller

from PySide6.QtCore import QObject, QTimer, Signal

from evframe_gui._state.runner import Runner

PENDING = "…"
_MOST_AT_ONCE = 100


class Reasons(QObject):
    """A row's reasons cost about eighty predictions, so a large file never gets them all."""

    arrived = Signal()

    def __init__(self, runner: Runner) -> None:
        super().__init__()
        self._runner = runner
        self._known: dict[int, str] = {}
        self._wanted: dict[int, None] = {}
        self._is_asking = self._has_failed = False
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._ask)
        runner.shown.connect(self._forget)

    def of(self, row: int) -> str:
        """For a position in the run on show. Until they have ``arrived``, this is ``PENDING``."""
        review = self._runner.review
        if review and review.reasons is not None:
            return str(review.reasons[row])
        if not (review and review.has_reasons) or self._has_failed:
            return ""
        if row not in self._known:
            self._wanted[row] = None
            self._soon.start()
        return self._known.get(row, PENDING)

    def _ask(self) -> None:
        rows = [row for row in self._wanted if row not in self._known][-_MOST_AT_ONCE:]
        if rows and not self._is_asking:
            self._is_asking, self._wanted = True, {}
            question = methodcaller("reasons", rows)
            self._runner.ask(self, question, partial(self._take, rows), self._give_up)

    def _take(self, rows: list[int], reasons: list[str]) -> None:
        self._is_asking = False
        self._known |= zip(rows, reasons, strict=True)
        self._soon.start()
        self.arrived.emit()

    def _give_up(self, message: str, details: str) -> None:
        """Its plugin may be gone, and the answers are whole without."""
        self._is_asking, self._has_failed = False, True
        self.arrived.emit()

    def _forget(self) -> None:
        self._known, self._wanted = {}, {}
        self._is_asking = self._has_failed = False
