"""Fits and sweeps in the worker, and the run that is on show."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Signal

from evframe._frontend import TASKS, Task, at_risk, column_profiles, likely_target, with_costs
from evframe.files import Table
from evframe.plugin import Algorithm, View
from evframe.runs import Findings, RunResult, RunSpec, Sweep, run, sweep
from evframe_gui import _jobs
from evframe_gui._state.catalog import Catalog
from evframe_gui._state.document import NO_ROWS, Document, Rows
from evframe_gui._state.engine import Engine, OnFailure
from evframe_gui._state.specs import reading_spec, spec_of


class Runner(QObject):
    busy_changed = Signal()
    progressed = Signal(int, object)
    failed = Signal(object, str)
    shown = Signal()
    """``findings`` is another run's, or none."""
    finished = Signal()
    """A run has ended, and is about to be shown."""
    swept = Signal()
    sweep_failed = Signal(object, str)

    def __init__(self, document: Document, engine: Engine, catalog: Catalog) -> None:
        super().__init__()
        self._document, self._engine, self._catalog = document, engine, catalog
        self.busy = self.attempted = False
        self.findings: Findings | None = None
        self.index = -1
        self.sweep: Sweep | None = None
        self._known: Sequence[RunResult] = ()
        self._profiled: RunSpec | None = None
        self._keys = itertools.count()
        self._key = next(self._keys)
        document.changed.connect(self._follow)
        engine.progressed.connect(self._relay)
        catalog.changed.connect(self.cancel)

    @property
    def algorithm(self) -> Algorithm | None:
        """The method that is chosen in the panel."""
        algorithms = self._catalog.registry.algorithms
        return algorithms.get(self._document.setting("algorithm")) or next(
            iter(algorithms.values()), None
        )

    @property
    def task(self) -> Task:
        return TASKS[self.algorithm.task] if self.algorithm else next(iter(TASKS.values()))

    @property
    def default_method(self) -> str:
        return next(
            a.name for a in self._catalog.registry.algorithms.values() if a.task == self.task.name
        )

    def choose_purpose(self, task: str) -> None:
        """Take the task's recommended method, unless one of its methods is chosen already."""
        methods = (a.name for a in self._catalog.registry.algorithms.values() if a.task == task)
        if task != self.task.name and (first := next(methods, None)):
            self._document.set(algorithm=first, job=True)
        self._guess_target()

    def set_risk(self, risk: float, per_class: bool) -> None:
        """For the run on show, which is not fitted again, and for later ones."""
        self._document.set(risk=risk, per_class=per_class)
        self._revise(
            "change of risk", partial(at_risk, risk=risk, per_class=per_class), self.failed.emit
        )

    def set_costs(self, costs: Any, on_failure: OnFailure) -> None:
        self._revise("change of costs", partial(with_costs, costs=costs), on_failure)

    def _revise(self, text: str, revise: Callable[..., RunResult], on_failure: OnFailure) -> None:
        if not (findings := self.findings):
            return

        def done(result: RunResult) -> None:
            if findings.result in (runs := self._document.runs):
                self._document.replace_run(runs.index(findings.result), text, result, merges=True)

        self._engine.in_thread(
            "revise", partial(revise, findings.table, findings.result), done, on_failure
        )

    def _guess_target(self) -> None:
        document = self._document
        if "target" not in self.task.required or document.column("target"):
            return
        if name := likely_target(dict(document.profiles)):
            saved = not document.modified
            document.update(roles=document.with_role([name], "target"))
            if saved:  # a guess is not the user's work
                document.mark_saved(document.project, document.path)

    def start(self, spec: RunSpec | None = None, then: Callable[[], None] = lambda: None) -> None:
        def done(result: RunResult) -> None:
            # A run may settle a parameter itself, as for a table of dissimilarities.
            settled = {k: v for k, v in result.spec.parameters.items() if k not in asked.parameters}
            shown = self._document.parameters(result.algorithm)
            self._document.set_parameters(result.algorithm, {**settled, **shown})
            self.finished.emit()
            self._document.add_run(result)
            then()

        if self.algorithm:
            asked = spec or spec_of(self._document, self.algorithm)
            self._submit(partial(run, self._document.table, asked), done, self.failed.emit)

    def start_sweep(self, parameter: str, values: Sequence[Any]) -> None:
        def done(found: Sweep) -> None:
            self.sweep = found
            self.swept.emit()

        if self.algorithm:
            spec = spec_of(self._document, self.algorithm)
            call = partial(sweep, self._document.table, spec, values, parameter)
            self._submit(call, done, self.sweep_failed.emit)

    def cancel(self) -> None:
        if self.busy:
            self._engine.noticed.emit("Cancelled.")
        self._engine.cancel("run")
        self._set_busy(False)

    def open(self, result: RunResult) -> None:
        """Show a run, adding it to the history if it is not there."""
        self.finished.emit()
        if result in self._document.runs:
            self.show(self._document.runs.index(result))
        else:
            self._document.add_run(result)

    def show(self, index: int) -> None:
        self.index, table = index, self._document.table
        if table is None or index < 0:
            self._engine.drop("findings")
            self._display(None)
        elif self.findings and self.findings.result is self._document.runs[index]:
            self._engine.drop("findings")
            self.shown.emit()
        else:
            work = partial(_read, table, self._document.runs[index])
            self._engine.in_thread("findings", work, self._display, self.failed.emit)

    def selected(self) -> Rows:
        """The selection, as positions in the run on show."""
        return self.positions(self.findings.result) if self.findings else NO_ROWS

    def positions(self, result: RunResult) -> Rows:
        rows, selection = result.rows, self._document.selection
        places = np.searchsorted(rows, selection).clip(max=len(rows) - 1)
        return places[rows[places] == selection]

    def select(self, positions: Rows) -> None:
        if self.findings:
            self._document.select(self.findings.result.rows[positions])

    def views(self, *takes: str | None) -> list[View]:
        """The views of the run on show that take these kinds of argument."""
        result = self.findings and self.findings.result
        algorithm = result and self._catalog.registry.algorithms.get(result.algorithm)
        if not (result and result.model and algorithm):
            return []
        return [view for view in TASKS[result.task].views(algorithm) if view.takes in takes]

    def ask(
        self,
        channel: Hashable,
        view: str | None,
        arguments: dict[str, Any],
        on_done: Callable[[Any], None],
        on_failure: OnFailure,
    ) -> None:
        """A view of the run on show, or its maps. The run is sent only if the worker lacks it."""
        if not (findings := self.findings):
            return
        key = self._key

        def send(result: RunResult | None) -> None:
            call = partial(_jobs.ask, findings.table, key, result, view, arguments)
            self._engine.in_worker(channel, call, answered, on_failure)

        def answered(answer: Any) -> None:
            if findings is self.findings:
                send(findings.result) if answer is None else on_done(answer)

        send(None)

    def _submit(
        self, call: partial[Any], on_done: Callable[[Any], None], on_failure: OnFailure
    ) -> None:
        def ending(callback: Callable[..., None], *values: Any) -> None:
            self._set_busy(False)
            callback(*values)

        self.attempted = True
        self._engine.cancel("run")
        self._engine.in_worker("run", call, partial(ending, on_done), partial(ending, on_failure))
        self._set_busy(True)

    def _set_busy(self, busy: bool) -> None:
        self.busy = busy
        self.busy_changed.emit()

    def _relay(self, channel: Hashable, iteration: int, objective: float | None) -> None:
        if channel == "run" and self.busy:
            self.progressed.emit(iteration, objective)

    def _follow(self, fields: set[str]) -> None:
        runs = self._document.runs
        if "table" in fields:
            self.cancel()
            self.sweep, self._known, self.attempted = None, (), False
            self.show(-1)
            self.swept.emit()
        if fields & {"table", "roles", "settings"}:
            self._profile("table" in fields)
        if "runs" in fields:
            new = [k for k, result in enumerate(runs) if result not in self._known]
            self._known = runs
            self.show(new[-1] if new else min(self.index, len(runs) - 1))

    def _profile(self, new_table: bool) -> None:
        def done(found: Any) -> None:
            first = not self._document.profiles
            self._document.take_profiles(found)
            if first:
                self._guess_target()

        table, spec = self._document.table, reading_spec(self._document)
        if table is None:
            self._engine.drop("profiles")
        elif new_table or spec != self._profiled:
            self._engine.in_thread(
                "profiles", partial(column_profiles, table, spec), done, self.failed.emit
            )
        self._profiled = spec

    def _display(self, findings: Findings | None) -> None:
        self.findings, self._key = findings, next(self._keys)
        self.shown.emit()


def _read(table: Table, result: RunResult) -> Findings:
    """Work out now, off the main thread, whatever the widgets will ask for."""
    findings = Findings(table, result, file_rows=True)
    _ = findings.tally, findings.intervals, findings.plane, findings.classes, findings.row_names[0]
    _ = findings.answers, findings.truth, findings.subject.describing
    return findings
