"""A queue of rows beside the one in hand. One key decides it, and moves on."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QGridLayout, QPushButton, QSizePolicy

from evframe import InputError
from evframe._frontend import ACCEPTED, typed_amount
from evframe_gui._state.session import Session
from evframe_gui._widgets.review.queues import Doubts, Queue
from evframe_gui._widgets.review.row_card import RowCard
from evframe_gui._widgets.rows.fields import name_field
from evframe_gui._widgets.shared.grid import Field, Grid
from evframe_gui._widgets.shared.page import Page
from evframe_gui._widgets.shared.parts import (
    Entry,
    Label,
    Notice,
    button,
    column,
    completing,
    empty,
    panel,
    relist,
    row,
    tip,
)

_SHORT_NAME = 14


class ReviewPage(Page):
    closed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.kind: type[Queue] = Doubts
        self.queue: Queue | None = None
        self.place = 0
        self._open_before: set[int] = set()
        self.choices: dict[str, QPushButton] = {}
        """By the keys that press them."""
        self.progress, self.hint = Label(kind="heading"), Label(kind="quiet", wrap=True)
        self.list, self.card, self.problem = Grid("The queue"), RowCard(session), Notice()
        self.list.setFixedWidth(self.fontMetrics().horizontalAdvance("0") * 34)
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.entry = Entry()
        self.entry.setAccessibleName("Your answer")
        self._names, self._stranger = completing(self.entry), ""
        self.back_button = button("◂ Back", self.closed.emit)
        self.undo_button = button("Undo", self.document.undo_stack.undo)
        self.skip_button = button("Skip", partial(self._step, 1))
        self.run_button = button("Run again", self._run_again)
        for each, keys in (
            (self.back_button, "Esc"),
            (self.undo_button, "Ctrl+Z"),
            (self.skip_button, "Down"),
        ):
            each.setToolTip(tip(keys))
            each.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._choices = QGridLayout()
        self._choices.setSpacing(4)
        top = row(self.back_button, self.progress, (self.hint, 1), self.run_button, spacing=10)
        bottom = row((self.entry, 1), self.skip_button, self.undo_button)
        in_hand = QFrame()
        in_hand.setProperty("sheet", True)
        in_hand.setLayout(column((self.card, 1), self.problem, self._choices, bottom, margin=10))
        self.setLayout(column(top, (panel(row(self.list, (in_hand, 1), spacing=10)), 1), spacing=8))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.entry.returnPressed.connect(self._decide_typed)
        self.list.picked.connect(lambda places: self._go(int(places[0])) if len(places) else None)
        self.runner.shown.connect(self.invalidate)
        self.document.changed.connect(self._follow)

    def open(self, kind: type[Queue]) -> None:
        self.kind = kind
        self.invalidate()

    def refresh(self) -> None:
        review = self.runner.review
        queue = self.queue = self.kind(review, self.document) if review else None
        if queue is None or not len(queue.rows):
            self.closed.emit()
            return
        names, causes = name_field(queue.review.findings), queue.review.later_columns["why"]
        fields = [Field(names.name, lambda k: names.text(queue.rows[k]))]
        fields += [] if queue.is_blind else [Field("doubt", lambda k: causes[queue.rows[k]])]
        self.list.fill([*fields, Field("you", queue.answer, widest="0" * 6)], len(queue.rows))
        self.list.fit_width(wrap=False)
        self.hint.setText(queue.hint())
        frame = () if queue.review.is_of_amounts else queue.review.result.masses.frame
        relist(self._names, sorted(map(str, frame)))
        self._open_before = {*queue.open_places().tolist()}
        self._go(min(self._open_before, default=0))

    def keyPressEvent(self, event: Any) -> None:
        steps = {Qt.Key.Key_Down: 1, Qt.Key.Key_Right: 1, Qt.Key.Key_Up: -1, Qt.Key.Key_Left: -1}
        if event.key() == Qt.Key.Key_Escape:
            self.closed.emit()
        elif step := steps.get(event.key()):
            self._step(step)
        elif event.text() in self.choices and not event.isAutoRepeat():
            self.choices[event.text()].click()
        else:
            super().keyPressEvent(event)

    def _step(self, step: int) -> None:
        if self.queue:
            self._go((self.place + step) % len(self.queue.rows))

    def _go(self, place: int) -> None:
        assert self.queue
        queue, self.place = self.queue, place
        n_open, total = len(self._open_before), len(queue.rows)
        self.progress.setText(f"{queue.title}: {total - n_open:,} of {total:,} done")
        self.run_button.setVisible(queue.teaches and n_open < total)
        self.undo_button.setEnabled(n_open < total)
        self.list.highlight(np.array([place]))
        self.card.show_row(queue.review, int(queue.rows[place]), blind=queue.is_blind)
        self.problem.clear()
        self._offer_choices(queue, int(queue.rows[place]), queue.answer(place))

    def _offer_choices(self, queue: Queue, row: int, given: str) -> None:
        review = queue.review
        empty(self._choices)
        self.choices = {}
        choices = [] if review.is_of_amounts else review.choices(row, blind=queue.is_blind)
        longest = max((len(choice.name) for choice in choices), default=0)
        across = 5 if longest <= 2 else 3 if longest <= _SHORT_NAME else 2
        room = self.card.width() // across - self.fontMetrics().horizontalAdvance("0" * 16)
        for k, (key, name, chance, is_possible) in enumerate(choices):
            shown = self.fontMetrics().elidedText(
                name, Qt.TextElideMode.ElideMiddle, max(room, 160)
            )
            parts = "" if name.endswith(key) and name.isdigit() else key, shown
            text = "    ".join(filter(None, (*parts, "" if queue.is_blind else f"({chance:.0%})")))
            choice = self.choices[key] = button(text, partial(self._decide, name))
            choice.setProperty(
                "choice", "given" if name == given else "possible" if is_possible else "other"
            )
            choice.setToolTip(tip(f"{name}: press {key}"))
            choice.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            choice.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            self._choices.addWidget(choice, *divmod(k, across))
        self.entry.setText("" if given in (choice.name for choice in choices) else given)
        if review.is_of_amounts:
            estimate = review.estimate_to_accept(row)
            accepting = "" if queue.is_blind else f", or press Enter to accept {estimate}"
            self.entry.setPlaceholderText(f"Type the amount{accepting}")
            self.entry.setFocus()
        else:
            self.entry.setPlaceholderText("Press a number, or type another answer here")
            self.setFocus()

    def _decide_typed(self) -> None:
        assert self.queue
        review, text = self.queue.review, self.entry.text().strip()
        try:
            if review.is_of_amounts and text:
                typed_amount(text.removeprefix(ACCEPTED))
            elif review.is_of_amounts and not self.queue.is_blind:
                text = ACCEPTED + review.estimate_to_accept(int(self.queue.rows[self.place]))
        except InputError as error:
            self.problem.say(str(error))
            return
        if not text:
            return
        if review.is_of_amounts or text in (*self._names.stringList(), self._stranger):
            self._decide(text)
        else:  # a slip of the hand would be learnt as a class of its own
            self._stranger = text
            self.problem.say(f"{text!r} is new. Press Enter again to keep it.", kind="warning")

    def _decide(self, answer: str) -> None:
        assert self.queue
        place = self.place
        self.queue.decide(place, answer)
        still_open = sorted(self._open_before)
        self._go(next((k for k in still_open if k > place), min(still_open, default=place)))

    def _follow(self, fields: set[str]) -> None:
        """A decision that is undone brings its row back."""
        if self.queue and not self._stale and fields in ({"decisions"}, {"row_labels"}):
            before, self._open_before = self._open_before, {*self.queue.open_places().tolist()}
            self._go(min(self._open_before - before, default=self.place))

    def _run_again(self) -> None:
        self.closed.emit()
        self.runner.start()
