"""Trying a parameter at several values."""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtWidgets import QLineEdit

from evframe import InputError
from evframe._frontend import parse_values
from evframe.plugin import ParameterInfo
from evframe_gui._state.session import Session
from evframe_gui._widgets.shared.figure import Figure
from evframe_gui._widgets.shared.grid import Grid
from evframe_gui._widgets.shared.page import Page
from evframe_gui._widgets.shared.parts import Choice, Label, Notice, button, column, row, tip


class SweepPage(Page):
    def __init__(self, session: Session, commit_form: Callable[[], bool]) -> None:
        super().__init__(session)
        self._commit_form = commit_form
        self.parameter = Choice("Parameter", least=12)
        self.values = QLineEdit()
        self.values.setAccessibleName("Values")
        self.values.setToolTip(tip("A range such as 2..6, or a list such as 1.5, 2, 3"))
        self.start_button = button("Sweep", self._start)
        self.problem, self.figure, self.grid = Notice(), Figure(), Grid("Criteria")
        self.hint = Label(kind="quiet", wrap=True)
        controls = row("Try", self.parameter, "at", (self.values, 1), self.start_button)
        self.setLayout(
            column(controls, self.problem, self.hint, (self.figure, 1), self.grid, margin=8)
        )
        self.values.returnPressed.connect(self._start)
        self.parameter.activated.connect(self._suggest)
        self.grid.picked.connect(lambda lines: self._open(int(lines[0])) if len(lines) else None)
        self.depend_on("settings", "roles")
        for signal in (session.catalog.described, self.runner.swept, self.runner.busy_changed):
            signal.connect(self.invalidate)
        self.runner.sweep_failed.connect(self.problem.say)
        self._linked = False

    def refresh(self) -> None:
        algorithm, before = self.runner.purpose.algorithm, self.parameter.value
        forms = algorithm and self.session.catalog.forms.get(algorithm.name)
        numeric = [info for info in forms.parameters if _worth_trying(info)] if forms else []
        self.parameter.offer((info.label, info) for info in numeric)
        if self.parameter.value != before:
            self._suggest()
        ready = algorithm and not self.session.catalog.obstacle(algorithm, self.document)
        self.start_button.setEnabled(bool(ready and numeric) and not self.runner.busy)
        sweep = self.runner.sweep
        self.hint.setText(
            f"{sweep.results[0].title}. Click a point or a line to open that run."
            if sweep
            else "Run the method once for each value, and compare the results."
        )
        self.grid.setVisible(sweep is not None)
        self.figure.draw(sweep.plot() if sweep else None)
        if sweep:
            self.grid.fill_from(sweep.listing())
            self.grid.fit_height(6)
            if not self._linked:
                self._linked = bool(self.figure.canvas.clicked.connect(self._open_nearest))

    def _suggest(self) -> None:
        if (info := self.parameter.value) is None:
            return
        if "int" in info.kinds:
            small = isinstance(info.default, int) and info.default <= 4
            self.values.setText("2..6" if small else "3, 5, 10, 20")
            return
        usual = info.default if isinstance(info.default, int | float) and info.default else 2
        tried = [f"{usual * factor:g}" for factor in (0.5, 0.75, 1, 1.5, 2)]
        self.values.setText(", ".join(text for text in tried if _allowed(info, text)))

    def _start(self) -> None:
        self.problem.clear()
        if self.start_button.isEnabled() and self._commit_form():
            try:
                values = parse_values(self.parameter.value, self.values.text())
            except InputError as error:
                self.problem.say(str(error))
            else:
                self.runner.start_sweep(self.parameter.value.name, values)

    def _open_nearest(self, x: float) -> None:
        if sweep := self.runner.sweep:
            self._open(min(max(round(x), 0), len(sweep.values) - 1))

    def _open(self, index: int) -> None:
        if sweep := self.runner.sweep:
            result = sweep.results[index]
            self.document.set_parameters(result.algorithm, result.spec.parameters)
            self.runner.open(result)


def _worth_trying(info: ParameterInfo) -> bool:
    """The number of cores never changes a result."""
    return bool({"int", "float"} & set(info.kinds)) and info.name != "n_jobs"


def _allowed(info: ParameterInfo, text: str) -> bool:
    try:
        info.parse(text)
    except InputError:
        return False
    return True
