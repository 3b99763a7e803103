"""The app's whole state, and what opens, saves and exports it."""

from __future__ import annotations

import gc
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from pyqtgraph.util.garbage_collector import GarbageCollector
from PySide6.QtCore import QObject, Signal

from evframe import InputError, Remedy
from evframe._frontend import archive_kind, model_applied_in, refuse_overwriting, target_of
from evframe.files import (
    Model,
    Project,
    Table,
    load_model,
    load_project,
    parse_table,
    read_table,
    save_project,
)
from evframe.learning import listen_to_progress
from evframe.runs import RunSpec, load_example, read_input
from evframe_gui._state.catalog import Catalog, apply_switches, switched_off_outside
from evframe_gui._state.document import Document
from evframe_gui._state.engine import Engine
from evframe_gui._state.preferences import Preferences
from evframe_gui._state.reasons import Reasons
from evframe_gui._state.recovery import Recovery
from evframe_gui._state.runner import Runner
from evframe_gui._state.specs import apply_to, merged, project_for

EXAMPLE_PREFIX = "example:"
PROJECT_SUFFIX, MODEL_SUFFIX = ".evframe", ".evmodel"


class Session(QObject):
    said = Signal(str)
    """A passing message."""
    failed = Signal(object, str)
    reading = Signal()
    opened = Signal()
    unreadable = Signal(object, str)
    """A table could not be read with these options. ``reread`` can try others."""

    def __init__(self) -> None:
        super().__init__()
        # Collect on this thread only: a Qt object that another thread finalises can crash.
        self._collector = GarbageCollector(interval=0.1)
        gc.freeze()  # what has been imported never dies, and scanning it would stall the window
        self.preferences = Preferences()
        fixed_off = switched_off_outside()
        apply_switches(self.preferences, fixed_off)
        self.engine = Engine()
        self.document = Document()
        self.catalog = Catalog(self.preferences, self.engine, fixed_off)
        self.runner = Runner(self.document, self.engine, self.catalog)
        self.reasons = Reasons(self.runner)
        folder = self.preferences.folder / "recovery"
        self.recovery = Recovery(folder, self.document, self.engine, self.failed.emit)
        self.reader: Callable[..., Table] | None = None
        """Reads the latest table again, with other options."""
        self.read_options: dict[str, Any] = {}
        self.engine.noticed.connect(self.said)
        if self.runner.purpose.algorithm:
            self.catalog.describe(self.runner.purpose.algorithm.name)

    def open(self, source: str | Path) -> None:
        """Open a table, a project, a model or ``example:NAME``."""
        if str(source).startswith(EXAMPLE_PREFIX):
            self.runner.cancel()
            self.said.emit("Loading the example…")
            call = partial(load_example, str(source).removeprefix(EXAMPLE_PREFIX))
            self.engine.in_worker("open", call, self._take_example, self.failed.emit)
            return
        path = Path(source)
        kind = archive_kind(path)
        if kind == "model" or (not kind and path.suffix == MODEL_SUFFIX):
            self.said.emit("Opening…")
            taken = partial(self._take_model, path)
            self.engine.in_thread("open", partial(load_model, path), taken, self.failed.emit)
        elif kind or path.suffix == PROJECT_SUFFIX:
            self._open_project(path, lambda project: self._take(project, path))
        else:
            self.reader = partial(read_table, path)
            self.reread({})

    def score(self, model: Model, path: Path) -> None:
        """Open a table, and have this model answer for it."""
        self.reader = partial(read_table, path)
        self.reread({}, model=model)

    def paste(self, text: str) -> None:
        self.reader = partial(parse_table, text)
        self.reread({})

    def remedy(self, remedy: Remedy) -> None:
        """Make the change; and if there was a run or an attempt at one, run again."""
        runner, document = self.runner, self.document
        shown = runner.findings.result if runner.findings else None
        if shown and remedy.spec and remedy.spec.keys() <= {"risk", "per_class", "within"}:
            runner.set_risk(
                **{"risk": shown.spec.risk, "per_class": shown.spec.per_class, **remedy.spec}
            )
            return
        again: Callable[[], Any] = runner.start if shown or runner.attempted else lambda: None
        if remedy.options:
            if self.reader is None and (table := document.table) and table.path:
                self.reader = partial(read_table, table.path)
            if self.reader is None:
                self.failed.emit("This table has no file to read again. Open its file.", "")
            self.reread(merged(self.read_options, remedy.options), keep=True, then=again)
            return
        if shown and not document.model:
            document.set(algorithm=shown.algorithm, job=shown.spec.job)
        apply_to(
            document, runner.purpose.algorithm.name if runner.purpose.algorithm else "", remedy
        )
        again()

    def reread(
        self,
        options: dict[str, Any],
        *,
        keep: bool = False,
        then: Callable[[], Any] = lambda: None,
        model: Model | None = None,
    ) -> None:
        """With ``keep``, what the user has said still holds if the table has the same shape."""

        def done(table: Table) -> None:
            old, before = self.document.project, self.document.table
            alike = keep and before and (before.names, len(before)) == (table.names, len(table))
            scoring = model or self.runner.model
            project = replace(old, table=table, runs=()) if alike else self._new(table, scoring)
            self._take(project, reader=self.reader, model=scoring)
            if table.path:
                self.preferences.remember(Path(table.path))
            self.runner.start() if scoring else then()

        if self.reader:
            self.read_options = options
            self.said.emit("Reading…")
            self.reading.emit()
            self.engine.in_thread(
                "open", partial(self.reader, **options), done, self.unreadable.emit
            )

    def restore(self, orphan: Path) -> None:
        def done(project: Project) -> None:
            self.recovery.adopt(orphan)
            self._take(project, modified=True)

        self._open_project(orphan, done)

    def save(self, path: Path, then: Callable[[], Any] = lambda: None) -> None:
        project = self.document.project

        def saved() -> None:
            self.document.mark_saved(project, path)
            self.preferences.remember(path)
            then()

        self.write(path, lambda path: save_project(path, project), saved, saving=True)

    def write(
        self,
        path: Path,
        writer: Callable[[Path], None],
        then: Callable[[], Any] = lambda: None,
        *,
        saving: bool = False,
    ) -> None:
        def done(_: None) -> None:
            self.said.emit(f"Wrote {path.name}")
            then()

        def work() -> None:
            refuse_overwriting(path, *inputs)
            with listen_to_progress(
                lambda row, _: self.said.emit(f"Writing {path.name}, row {row:,}…") if row else None
            ):
                writer(path)

        inputs = self.inputs(saving)
        self.said.emit(f"Writing {path.name}…")
        self.engine.in_thread(object(), work, done, self.failed.emit, writes=True)

    def inputs(self, saving: bool = False) -> list[str | Path]:
        """The files that no export may land on. Only saving may replace the project."""
        table, project = self.document.table, self.document.path
        paths = (table.path if table else None, None if saving else project)
        return [path for path in paths if path]

    def load_input(self, keyword: str, kind: str, path: Path) -> None:
        document = self.document

        def work() -> Any:
            if document.table is None:
                raise InputError("Open a table first.")
            return read_input(path, kind, document.table, document.column("id"))

        def done(value: Any) -> None:
            document.edit("loading of a file", inputs={**document.project.inputs, keyword: value})

        self.engine.in_thread("open", work, done, self.failed.emit)

    def close(self) -> None:
        self._collector.timer.stop()
        self.engine.close()
        self.recovery.close()
        self.preferences.finish_writing()

    def _new(self, table: Table, model: Model | None) -> Project:
        """A new file is a new question: it keeps the purpose, and starts from the job's method."""
        purpose = self.runner.purpose
        if model is None:
            methods = purpose.methods(purpose.task.name)
            return Project(table=table, settings={"algorithm": methods[0].name} if methods else {})
        earlier = self.document.column("target") if self.document.table else None
        roles: dict[str, Any] = {c.name: "ignored" for c in table if c.role == "target"}
        if (target := target_of(model) or earlier) in table.names and target:
            roles[target] = "ignored" if table[target].remark == "empty" else "target"
        settings = {
            "algorithm": model.algorithm,
            "missing": self.document.setting("missing", "keep"),
        }
        return Project(table=table, roles=roles, settings=settings)

    def _take_model(self, path: Path, model: Model) -> None:
        if not model.predicts:
            self.failed.emit(f"The method of {path.name} cannot judge new rows.", "")
            return
        self.preferences.remember(path)
        self._take(Project(settings={"algorithm": model.algorithm}), model=model)

    def _open_project(self, path: Path, on_done: Callable[[Project], None]) -> None:
        self.said.emit("Opening…")
        self.engine.in_thread("open", partial(load_project, path), on_done, self.failed.emit)

    def _take(
        self,
        project: Project,
        path: Path | None = None,
        *,
        modified: bool = False,
        reader: Callable[..., Table] | None = None,
        model: Model | None = None,
    ) -> None:
        if project.table and project.runs and not project.settings:  # written by the command line
            described = project_for(project.table, project.runs[-1].spec)
            project = replace(
                described, runs=project.runs, sources=project.sources, decisions=project.decisions
            )
        if project.runs and "job" not in project.settings:  # from before there were jobs
            project = replace(
                project, settings={**project.settings, "job": project.runs[-1].spec.job}
            )
        self.reader, self.read_options = reader, self.read_options if reader else {}
        if project.runs:
            model = model_applied_in(project.runs[-1])
        self.document.load(project, path, modified=modified, model=model)
        self.said.emit("")
        if path:
            self.preferences.remember(path)
        self.opened.emit()

    def _take_example(self, example: tuple[Table, RunSpec]) -> None:
        table, spec = example
        self._take(project_for(table, spec))
        untouched = self.document.project

        def ran() -> None:  # an example can be had again, so closing it needs no question
            self.document.mark_saved(replace(untouched, runs=self.document.runs), None)

        if spec.algorithm:
            self.runner.start(spec, ran)
