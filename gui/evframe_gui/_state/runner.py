"""Fits, scoring and sweeps in the worker, and the run that is on show."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from operator import methodcaller
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Signal

from evframe._frontend import TASKS, Review, at_risk, with_costs
from evframe.files import Model, Table
from evframe.plugin import View
from evframe.runs import Findings, RunResult, RunSpec, Sweep, run, sweep
from evframe_gui import _jobs
from evframe_gui._state.catalog import Catalog
from evframe_gui._state.document import NO_ROWS, Document, Rows
from evframe_gui._state.engine import Engine, OnFailure
from evframe_gui._state.purpose import Purpose
from evframe_gui._state.specs import spec_of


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
        self.purpose = Purpose(document, engine, catalog)
        self.purpose.failed.connect(self.failed)
        self.review: Review | None = None
        """Of the run on show."""
        self.index = -1
        self.sweep: Sweep | None = None
        self._known: Sequence[RunResult] = ()
        self._keys = itertools.count()
        self._key = next(self._keys)
        document.changed.connect(self._follow)
        engine.progressed.connect(self._relay)
        catalog.changed.connect(self.cancel)

    @property
    def findings(self) -> Findings | None:
        return self.review.findings if self.review else None

    @property
    def model(self) -> Model | None:
        """The one that scores new files, at the risk and with the calibration on show."""
        is_applied = self._document.model and self.review and self.review.is_of_new_rows
        return self.review.model if self.review and is_applied else self._document.model

    def set_risk(self, risk: float, per_class: bool, **terms: Any) -> None:
        """For the run on show, which is not fitted again, and for later ones."""
        self._document.set(risk=risk, per_class=per_class, **terms)
        revise = partial(at_risk, risk=risk, per_class=per_class, **terms)
        text = "change of tolerance" if terms else "change of risk"
        self._revise(text, revise, self.failed.emit, ["risk", "per_class", *terms])

    def set_costs(self, costs: Any, on_failure: OnFailure) -> None:
        self._revise("change of costs", partial(with_costs, costs=costs), on_failure)

    def _revise(
        self,
        text: str,
        revise: Callable[..., RunResult],
        on_failure: OnFailure,
        terms: Sequence[str] = (),
    ) -> None:
        if not (findings := self.findings):
            return

        def done(result: RunResult) -> None:
            if findings.result in (runs := self._document.runs):
                self._document.revise_run(runs.index(findings.result), text, result, terms)

        self._engine.in_thread(
            "revise", partial(revise, findings.table, findings.result), done, on_failure
        )

    def start(self, spec: RunSpec | None = None, then: Callable[[], None] = lambda: None) -> None:
        """Fit; or if a saved model is open, score the table with it."""
        if self.model:
            self._score(self.model)
        elif spec:
            self._fit(spec, then)
        else:
            self.purpose.once_settled(partial(self._fit, None, then))

    def recalibrate(self) -> None:
        table, target = self._document.table, self._document.column("target")
        if self.model and table and target:
            call = partial(_jobs.recalibrated, table, self.model, target)
            self._submit(call, self.open, self.failed.emit)

    def start_sweep(self, parameter: str, values: Sequence[Any]) -> None:
        def done(found: Sweep) -> None:
            self.sweep = found
            self.swept.emit()

        if algorithm := self.purpose.algorithm:
            spec = spec_of(self._document, algorithm)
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
        if not self.review or self.review.is_of_new_rows:  # a view needs the rows that were learnt
            return []
        result = self.review.result
        if not (
            result.model and (algorithm := self._catalog.registry.algorithms.get(result.algorithm))
        ):
            return []
        return [view for view in TASKS[result.task].views(algorithm) if view.takes in takes]

    def ask(
        self,
        channel: Hashable,
        question: methodcaller,
        on_done: Callable[[Any], None],
        on_failure: OnFailure,
    ) -> None:
        """Call a method of ``_jobs.ShownRun``. The run is sent only if the worker lacks it."""
        if not (findings := self.findings):
            return
        key = self._key

        def send(result: RunResult | None) -> None:
            call = partial(_jobs.ask, findings.table, key, result, question)
            self._engine.in_worker(channel, call, answered, on_failure)

        def answered(answer: Any) -> None:
            if findings is self.findings:
                send(findings.result) if answer is None else on_done(answer)

        send(None)

    def _fit(self, spec: RunSpec | None, then: Callable[[], None]) -> None:
        def done(result: RunResult) -> None:
            # A run may settle a parameter itself, as for a table of dissimilarities.
            settled = {k: v for k, v in result.spec.parameters.items() if k not in asked.parameters}
            shown = self._document.parameters(result.algorithm)
            self._document.set_parameters(result.algorithm, {**settled, **shown})
            self.open(result)
            then()

        if algorithm := self.purpose.algorithm:
            asked = spec or spec_of(self._document, algorithm)
            self._submit(partial(run, self._document.table, asked), done, self.failed.emit)

    def _score(self, model: Model) -> None:
        document = self._document

        def done(result: RunResult) -> None:
            is_untouched = not document.modified
            self.open(result)
            if is_untouched and not document.path:  # it can be had again, so it needs no saving
                document.mark_saved(document.project, None)

        if document.table:
            target, missing = document.column("target"), document.setting("missing", "keep")
            call = partial(_jobs.predicted, document.table, model, target, missing)
            self._submit(call, done, self.failed.emit)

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
        if "runs" in fields:
            new = [k for k, result in enumerate(runs) if result not in self._known]
            self._known = runs
            self.show(new[-1] if new else min(self.index, len(runs) - 1))

    def _display(self, review: Review | None) -> None:
        self.review, self._key = review, next(self._keys)
        self.shown.emit()


def _read(table: Table, result: RunResult) -> Review:
    """Work out now, off the main thread, whatever the widgets will ask for."""
    review = Review(findings := Findings(table, result, file_rows=True))
    _ = findings.tally, findings.row_names[0], findings.answers, findings.truth
    _ = findings.promise(), findings.warnings()
    _ = findings.subject.describing, findings.to_check, review.queue, review.later_columns
    if not review.is_of_amounts:
        _ = findings.intervals, findings.plane, findings.classes
    return review
