"""The choice of method, its generated form, and the Run button."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QProgressBar, QWidget

from evframe import InputError
from evframe._frontend import describe_progress
from evframe.plugin import Algorithm, ParameterInfo
from evframe_gui._state.session import Session
from evframe_gui._widgets.shared.form import Form
from evframe_gui._widgets.shared.parts import (
    STRETCH,
    Choice,
    Fold,
    Label,
    Notice,
    button,
    column,
    empty,
    panel,
    row,
    scrolling,
    tip,
)

# These belong to the run, not to the estimator. A dot keeps them clear of any parameter's name.
_RUN_OPTIONS = {
    "seed": ParameterInfo(
        "The same seed gives the same result.",
        name="run.seed", label="Seed", default=0, kinds=("int",), ge=0, advanced=True,
    ),
    "folds": ParameterInfo(
        "How many parts the rows are split into for held-out scores. 0 skips them.",
        name="run.folds", label="Folds", default=5, kinds=("int",), ge=0, le=100, advanced=True,
    ),
    "assurance": ParameterInfo(
        "Such as 0.95: the chance with which the risk is guaranteed for this very model. A third "
        "of the rows is then set aside for the proof.",
        name="run.assurance", label="Assurance", default=None, kinds=("float", "none"), ge=0.5,
        lt=1, advanced=True,
    ),
    "missing": ParameterInfo(
        "Keep them, so that a row which lacks what matters is less certain; drop those rows; fill "
        "them with the median (impute); or refuse the table.",
        name="run.missing", label="Blanks", default="keep",
        choices=("keep", "drop", "impute", "refuse"), advanced=True,
    ),
    "scale": ParameterInfo(
        "Give every column the same spread, so that no unit dominates.",
        name="run.scale", label="Standardise", default=True, kinds=("bool",), advanced=True,
    ),
    "status_rule": ParameterInfo(
        "What makes a row certain, where no risk is promised. Largest mass is bolder: it accepts "
        "weak evidence.",
        name="run.status_rule", label="Status rule", default="interval_dominance",
        choices=("interval_dominance", "largest_mass"), advanced=True,
    ),
}  # fmt: skip


class MethodPanel(QWidget):
    sweep_wanted = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._document, self._runner, self._catalog = (
            session.document,
            session.runner,
            session.catalog,
        )
        self.form: Form | None = None
        self._editing, self._built_for = False, self._wanted()
        self._carried: dict[tuple[str, str], Any] = {}
        self.paper = QCheckBox("As in the paper")
        self.paper.setToolTip(
            tip("Numbers only, the paper's own defaults and status rule, and no promised risk.")
        )
        self.paper.clicked.connect(lambda on: self._document.set(job=not on))
        self.choice = Choice("Method")
        self.summary, self.citation = Label(kind="quiet", wrap=True), Label(kind="quiet", wrap=True)
        self._form_place = column()
        about = panel(column(self.summary, self.citation))
        self.sweep_button = button("Try several values…", self.sweep_wanted.emit)
        self.sweep_button.setProperty("link", True)
        body = column(
            self.paper,
            self._form_place,
            Fold("About this method", about),
            about,
            self.sweep_button,
            STRETCH,
            spacing=5,
        )
        self.obstacle, self.problem = Notice(), Notice()
        self.run_button = button("Run", self.run, primary=True)
        self.cancel_button = button("Cancel", self._runner.cancel)
        self.reset_button = button("Reset", self._reset)
        self.bar = QProgressBar(minimum=0, maximum=0, textVisible=False)
        self.bar.setFixedHeight(4)
        self.progress = Label(kind="quiet")
        self.progress.setMinimumWidth(40)
        buttons = row((self.run_button, 1), self.cancel_button, self.reset_button)
        parts = (self.obstacle, self.problem, self.progress, self.bar, buttons)
        heading = Label("Method", "heading")
        self.setLayout(column(heading, self.choice, (scrolling(panel(body)), 1), *parts, spacing=5))

        self.choice.activated.connect(self._switch)
        self._document.changed.connect(self._follow)
        self._catalog.changed.connect(self._rebuild)
        self._catalog.described.connect(self._take_forms)
        self._runner.busy_changed.connect(self._show_state)
        self._runner.progressed.connect(self._show_progress)
        self._rebuild()

    def run(self) -> None:
        if self.run_button.isEnabled() and self.commit():
            self.problem.clear()
            self._runner.start()

    def commit(self) -> bool:
        """Store the form's values in the document, unless one of them is invalid."""
        if self.form is None:
            return True
        if (values := self.form.values()) is None:
            return False
        shown = {name: info for name, info in _RUN_OPTIONS.items() if info.name in self.form.infos}
        options = {name: values.pop(info.name, info.default) for name, info in shown.items()}
        unseen = {
            k: v
            for k, v in self._document.parameters(self.choice.value).items()
            if k not in self.form.infos
        }
        self._editing = True
        self._document.set(**options)
        self._document.set_parameters(self.choice.value, unseen | values)
        self._editing = False
        return True

    def _wanted(self) -> tuple[Algorithm | None, bool]:
        return self._runner.purpose.algorithm, self._document.as_job

    def _switch(self) -> None:
        if self.form and (before := self._built_for[0]):
            given, infos = self._document.parameters(before.name), self.form.infos
            self._carried = {(k, infos[k].label): v for k, v in given.items() if k in infos}
        self._document.set(algorithm=self.choice.value)

    def _carry_over(self, name: str, infos: Sequence[ParameterInfo]) -> None:
        """What two methods call alike, such as the number of clusters, keeps its value."""
        carried, self._carried, alike = self._carried, {}, {}
        for info in (info for info in infos if (info.name, info.label) in carried):
            with suppress(InputError):
                info.check(carried[info.name, info.label])
                alike[info.name] = carried[info.name, info.label]
        self._editing = True
        self._document.set_parameters(name, {**self._document.parameters(name), **alike})
        self._editing = False

    def _follow(self, fields: set[str]) -> None:
        if self._wanted() != self._built_for:
            self._rebuild()
        elif "settings" in fields and self.form and not self._editing:
            self.form.show_values(self._values())
        if not self._editing:
            self._show_state()

    def _take_forms(self, name: str) -> None:
        if name == self.choice.value:
            self._rebuild()

    def _values(self) -> dict[str, object]:
        options = {
            info.name: self._document.setting(k, info.default) for k, info in _RUN_OPTIONS.items()
        }
        if not self._document.as_job and options["run.missing"] == "keep":
            options["run.missing"] = "refuse"
        return {**self._document.parameters(self.choice.value), **options}

    def _rebuild(self) -> None:
        self._built_for, algorithm = self._wanted(), self._runner.purpose.algorithm
        self.form = None
        empty(self._form_place)
        self.problem.clear()
        self._show_state()
        if algorithm is None:
            return
        self.summary.say(algorithm.summary)
        self.citation.say(algorithm.citation or "")
        if forms := self._catalog.forms.get(algorithm.name):
            infos = forms.job_parameters if self._document.as_job else forms.parameters
            if self._carried:
                self._carry_over(algorithm.name, infos)
            self.form = Form([*infos, *self._run_options()], self._values())
            self.form.edited.connect(self.commit)
            self._form_place.addWidget(self.form)
        elif failure := self._catalog.failures.pop(algorithm.name, None):
            self.problem.say(*failure)
        else:
            self._form_place.addWidget(Label("Loading its settings…", "quiet"))
            self._catalog.describe(algorithm.name)

    def _run_options(self) -> list[ParameterInfo]:
        task, options = self._runner.purpose.task, dict(_RUN_OPTIONS)
        if not self._document.as_job and "job" in task.settings:
            options["missing"] = replace(
                options["missing"], default="refuse", choices=("refuse", "drop", "impute")
            )
            del options["assurance"]
        unused = {"folds", "assurance", "missing", "scale"} - task.settings
        return [info for name, info in options.items() if name not in unused]

    def _reset(self) -> None:
        if self.form:
            self._document.set_parameters(self.choice.value, {})
            self.form.show_values({})
            self.commit()

    def _show_state(self) -> None:
        algorithm, busy = self._runner.purpose.algorithm, self._runner.busy
        methods = self._runner.purpose.methods(self._runner.purpose.task.name)
        self.choice.offer(
            (f"{a.title} (recommended)" if a is methods[0] else a.title, a.name) for a in methods
        )
        self.paper.setChecked(not self._document.as_job)
        self.paper.setVisible(
            "job" in self._runner.purpose.task.settings
            and (algorithm not in methods[:1] or self.paper.isChecked())
        )
        self.choice.choose(algorithm and algorithm.name)
        obstacle = (
            self._catalog.obstacle(algorithm, self._document)
            if algorithm
            else "No method is installed."
        )
        unused = self._catalog.unused(algorithm, self._document) if algorithm else ""
        self.obstacle.say(obstacle or unused, kind="warning" if obstacle else "info")
        self.run_button.setEnabled(not (obstacle or busy))
        self.cancel_button.setVisible(busy)
        self.reset_button.setVisible(not busy)
        self.bar.setVisible(busy)
        self.progress.say("Running…" if busy else "")

    def _show_progress(self, iteration: int, objective: float | None) -> None:
        self.progress.say(describe_progress(iteration, objective).capitalize())
