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

from evframe import InputError
from evframe.files import Project, Table, load_project, parse_table, read_table, save_project
from evframe.files.archive._container import archive_kind
from evframe.runs import RunSpec, load_example, read_input
from evframe.runs._examples import EXAMPLE_PREFIX
from evframe_gui._state.catalog import Catalog, apply_switches, switched_off_outside
from evframe_gui._state.document import Document, project_for
from evframe_gui._state.engine import Engine
from evframe_gui._state.preferences import Preferences
from evframe_gui._state.recovery import Recovery
from evframe_gui._state.runner import Runner

PROJECT_SUFFIX = ".evframe"


class Session(QObject):
    said = Signal(str)
    """A passing message."""
    failed = Signal(str, str)
    reading = Signal()
    opened = Signal()
    unreadable = Signal(str, str)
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
        folder = self.preferences.folder / "recovery"
        self.recovery = Recovery(folder, self.document, self.engine, self.failed.emit)
        self.reader: Callable[..., Table] | None = None
        """Reads the latest table again, with other options."""
        self.read_options: dict[str, Any] = {}
        self.engine.noticed.connect(self.said)
        if self.runner.algorithm:
            self.catalog.describe(self.runner.algorithm.name)

    def open(self, source: str | Path) -> None:
        """Open a table, a project or ``example:NAME``."""
        if str(source).startswith(EXAMPLE_PREFIX):
            self.runner.cancel()
            self.said.emit("Loading the example…")
            call = partial(load_example, str(source).removeprefix(EXAMPLE_PREFIX))
            self.engine.in_worker("open", call, self._take_example, self.failed.emit)
            return
        path = Path(source)
        if path.suffix == PROJECT_SUFFIX or archive_kind(path):
            self._open_project(path, lambda project: self._take(project, path))
        else:
            self.reader = partial(read_table, path)
            self.reread({})

    def paste(self, text: str) -> None:
        self.reader = partial(parse_table, text)
        self.reread({})

    def reread(self, options: dict[str, Any]) -> None:
        def done(table: Table) -> None:
            kept = {k: v for k, v in self.document.project.settings.items() if k == "algorithm"}
            self._take(Project(table=table, settings=kept), reader=self.reader)
            if table.path:
                self.preferences.remember(Path(table.path))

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

        self.write(path, lambda path: save_project(path, project), saved)

    def write(
        self, path: Path, writer: Callable[[Path], None], then: Callable[[], Any] = lambda: None
    ) -> None:
        def done(_: None) -> None:
            self.said.emit(f"Wrote {path.name}")
            then()

        self.said.emit(f"Writing {path.name}…")
        self.engine.in_thread(object(), partial(writer, path), done, self.failed.emit, writes=True)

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
    ) -> None:
        if project.table and project.runs and not project.settings:  # written by the command line
            described = project_for(project.table, project.runs[-1].spec)
            project = replace(described, runs=project.runs, sources=project.sources)
        self.reader = reader
        self.document.load(project, path, modified=modified)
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
