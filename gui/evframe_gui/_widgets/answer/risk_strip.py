"""The risk and the tolerance, and what they leave to the model and to a person."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtWidgets import QCheckBox, QLineEdit, QSlider

from evframe import InputError
from evframe._frontend import Tolerance, percent
from evframe_gui._state.session import Session
from evframe_gui._widgets.review.queues import Checks, Doubts
from evframe_gui._widgets.shared.page import Page
from evframe_gui._widgets.shared.parts import Label, Notice, button, column, panel, row, tip

_MOST_PERCENT = 30


class RiskStrip(Page):
    queue_opened = Signal(object)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setRange(1, _MOST_PERCENT)
        self.slider.setPageStep(1)
        self.slider.setAccessibleName("Risk, in percent")
        self.slider.setToolTip(tip("The share of the certain rows that may be wrong."))
        self.risk, self.outcome = Label(kind="heading"), Label(wrap=True)
        self.risk.setFixedWidth(self.fontMetrics().horizontalAdvance("Risk 30%") + 14)
        self.per_class = QCheckBox("Class by class")
        self.per_class.setToolTip(
            tip("Keep to the risk for each class alone, so that a rare one is not overlooked.")
        )
        self.within = QLineEdit(placeholderText="5000, or 10%")
        self.within.setAccessibleName("Tolerance")
        self.within.setFixedWidth(self.fontMetrics().horizontalAdvance("0") * 14)
        self._tolerance = panel(row(Label("Tolerance", "heading"), self.within))
        self._tolerance.setToolTip(
            tip("How far off an estimate may be, and still be used as it is.")
        )
        self.review_button = button("", partial(self.queue_opened.emit, Doubts), primary=True)
        self.check_button = button("", partial(self.queue_opened.emit, Checks))
        self.promise, self.problem = Label(kind="quiet", wrap=True), Notice()
        settings = row(self.risk, (self.slider, 1), self.per_class, self._tolerance, spacing=10)
        doing = row((self.outcome, 1), self.check_button, self.review_button)
        self.controls = panel(column(settings, self.problem, doing, spacing=4))
        self.setLayout(column(self.controls, self.promise, spacing=2))
        self._settling = QTimer(self, singleShot=True, interval=200)
        self._settling.timeout.connect(self._commit)
        self.slider.valueChanged.connect(self._moved)
        self.per_class.toggled.connect(self._moved)
        self.within.editingFinished.connect(self._commit_tolerance)
        self.runner.shown.connect(self.invalidate)
        self.depend_on("decisions", "row_labels")

    def refresh(self) -> None:
        if not (review := self.runner.review) or self._settling.isActive():
            return
        result, spec = review.result, review.result.spec
        self.promise.setText(review.findings.promise())
        self.controls.setVisible(result.promise != "none")
        self.per_class.setVisible(result.promise == "measured" and not review.is_of_amounts)
        self._tolerance.setVisible(review.is_of_amounts)
        self.problem.clear()
        for offer, kind in ((self.review_button, Doubts), (self.check_button, Checks)):
            queue = kind(review, self.document)
            offer.setText(queue.offer())
            offer.setVisible(bool(len(queue.rows)))
        if result.promise != "none":
            with QSignalBlocker(self.slider), QSignalBlocker(self.per_class):
                self.slider.setValue(round(100 * spec.risk))
                self.per_class.setChecked(spec.per_class)
            self.within.setText("" if spec.within is None else str(spec.within))
            self._count(spec.risk)

    def _moved(self) -> None:
        self._count(self.slider.value() / 100)
        self._settling.start()

    def _count(self, risk: float) -> None:
        if review := self.runner.review:
            self.risk.setText(f"Risk {percent(risk)}")
            work = partial(review.outcome_at, risk, self.per_class.isChecked())
            self.session.engine.in_thread(
                self, work, self.outcome.setText, self.session.failed.emit
            )

    def _commit(self) -> None:
        self.runner.set_risk(self.slider.value() / 100, self.per_class.isChecked())

    def _commit_tolerance(self) -> None:
        if not (self.within.isModified() and (review := self.runner.review)):
            return
        self.within.setModified(False)
        try:
            if text := self.within.text().strip():
                Tolerance.of(text)
        except InputError as error:
            self.problem.say(str(error))
        else:
            self.runner.set_risk(review.result.spec.risk, False, within=text or None)
