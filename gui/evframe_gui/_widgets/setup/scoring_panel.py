"""A saved model at work: the files that it scores, their true answers, and its recalibration."""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from evframe._frontend import TASKS, counted, target_of
from evframe_gui._state.session import Session
from evframe_gui._widgets.shared.parts import STRETCH, Choice, Label, button, column, panel, tip


class ScoringPanel(QWidget):
    def __init__(
        self, session: Session, score_file: Callable[[], None], save_model: Callable[[], None]
    ) -> None:
        super().__init__()
        self._session, self._document, self._runner = session, session.document, session.runner
        self.about, self.advice = Label(kind="quiet", wrap=True), Label(kind="quiet", wrap=True)
        self.score_button = button("Score a file…", score_file, primary=True)
        self.truth = Choice("True answers")
        self.renew_button = button("Recalibrate", self._runner.recalibrate)
        self.renew_button.setToolTip(tip("Rest the promise on this file's answers, with no refit."))
        self.save_button = button("Save this model…", save_model)
        self.leave_button = button("Put the model away", self._document.put_model_away)
        self.leave_button.setProperty("link", True)
        self.leave_button.setToolTip(tip("To learn from a table, and not to score it."))
        self._testing = panel(
            column(
                Label("True answers", "heading"),
                self.truth,
                self.advice,
                self.renew_button,
                self.save_button,
            )
        )
        self._testing.setContentsMargins(0, 10, 0, 0)
        parts = self.about, self.score_button, self._testing, STRETCH, self.leave_button
        self.setLayout(column(Label("A saved model", "heading"), *parts))
        self.truth.activated.connect(self._choose_truth)
        self._document.changed.connect(self._follow)
        for signal in (self._runner.shown, self._runner.busy_changed):
            signal.connect(self._follow)

    def _choose_truth(self) -> None:
        self._document.set_role([self.truth.value] if self.truth.value else [], "target")
        self._runner.start()

    def _follow(self, fields: object = None) -> None:
        if not (model := self._runner.model):
            return
        table, review = self._document.table, self._runner.review
        algorithm = self._session.catalog.registry.algorithms.get(model.algorithm)
        answer = target_of(model) or (TASKS[algorithm.task].nouns if algorithm else "answers")
        title = algorithm.title if algorithm else model.algorithm
        self.about.setText(f"{title}, for {answer}, from {counted(len(model.features), 'column')}.")
        self.score_button.setText("Score another file…" if table else "Score a file…")
        self._testing.setVisible(
            bool(review and review.result.promise != "none" and review.findings.task.asks_a_person)
        )
        others = [name for name in (table.names if table else ()) if name not in model.features]
        self.truth.offer([("(not known yet)", None), *((name, name) for name in others)])
        self.truth.choose(self._document.column("target"))
        is_renewed = bool(review and review.is_of_new_rows and review.result.model)
        self.renew_button.setVisible(bool(self.truth.value) and not is_renewed)
        self.renew_button.setEnabled(not self._runner.busy)
        self.save_button.setVisible(is_renewed)
        if is_renewed:
            self.advice.setText("The promise now rests on this file. Save the model to keep that.")
        elif self.truth.value and review and review.findings.objections():
            self.advice.setText("The promise does not stand here. Recalibrate to rest it on them.")
        elif self.truth.value:
            self.advice.setText("They do not contradict the promise, so it needs no recalibration.")
        else:
            self.advice.setText("When they arrive, score the file with them to test the promise.")
