"""The risk, and what it leaves to the model and to a person."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtWidgets import QCheckBox, QSlider

from evframe._frontend import counted, handled_at, percent
from evframe_gui._state.session import Session
from evframe_gui._widgets.shared.page import Page
from evframe_gui._widgets.shared.parts import Label, column, panel, row, tip

_MOST_PERCENT = 30


class RiskStrip(Page):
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
        self.promise = Label(kind="quiet", wrap=True)
        self.controls = panel(
            column(row(self.risk, (self.slider, 1), self.per_class), self.outcome, spacing=2)
        )
        self.setLayout(column(self.controls, self.promise, spacing=2))
        self._settling = QTimer(self, singleShot=True, interval=200)
        self._settling.timeout.connect(self._commit)
        self.slider.valueChanged.connect(self._moved)
        self.per_class.toggled.connect(self._moved)
        self.runner.shown.connect(self.invalidate)

    def refresh(self) -> None:
        if not (findings := self.runner.findings) or self._settling.isActive():
            return
        spec = findings.result.spec
        self.promise.setText(findings.promise())
        self.controls.setVisible(findings.result.promise != "none")
        self.per_class.setVisible(findings.result.promise == "measured")
        if findings.result.promise != "none":
            with QSignalBlocker(self.slider), QSignalBlocker(self.per_class):
                self.slider.setValue(round(100 * spec.risk))
                self.per_class.setChecked(spec.per_class)
            self._count(spec.risk)

    def _moved(self) -> None:
        self._count(self.slider.value() / 100)
        self._settling.start()

    def _count(self, risk: float) -> None:
        if not (findings := self.runner.findings):
            return

        def show(counts: tuple[int, int | None]) -> None:
            (handled, wrong), total = counts, len(findings.result.rows)
            errors = (
                ""
                if wrong is None or not handled
                else f" Of those handled, {wrong:,} are known to be wrong."
            )
            self.outcome.setText(
                f"{counted(handled, findings.task.unit)} handled ({handled / total:.0%}); "
                f"{total - handled:,} go to a person.{errors}"
            )

        self.risk.setText(f"Risk {percent(risk)}")
        work = partial(handled_at, findings, risk, self.per_class.isChecked())
        self.session.engine.in_thread(self, work, show, self.session.failed.emit)

    def _commit(self) -> None:
        self.runner.set_risk(self.slider.value() / 100, self.per_class.isChecked())
