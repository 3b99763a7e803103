"""A copy of unsaved work, which outlives the app only if the app does not close normally."""

from __future__ import annotations

import secrets
from functools import partial
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QTimer

from evframe.files import Project, save_project
from evframe_gui._state.document import Document
from evframe_gui._state.engine import Engine, OnFailure

_DELAY_MS = 1500
_CELLS_PER_MS = 500
"""A large table is copied less often."""


class Recovery(QObject):
    def __init__(
        self, folder: Path, document: Document, engine: Engine, on_failure: OnFailure
    ) -> None:
        super().__init__()
        self._folder, self._document, self._engine = folder, document, engine
        self._on_failure, self._writing = on_failure, False
        self._path = folder / f"{secrets.token_hex(8)}.evframe"
        self._lock = _lock_of(self._path)
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._write)
        document.changed.connect(self._schedule)
        document.saved.connect(self._schedule)

    def orphans(self) -> list[Path]:
        """Copies whose app is no longer running, newest first."""
        found = []
        for path in self._folder.glob("*.evframe"):
            if path != self._path and (lock := _lock_of(path)).tryLock(0):
                lock.unlock()
                found.append(path)
        return sorted(found, key=lambda path: -path.stat().st_mtime)

    def adopt(self, orphan: Path) -> None:
        """Make a restored copy this app's own, so that it stays until the work is saved."""
        self._lock.tryLock(0)
        orphan.replace(self._path)

    def close(self) -> None:
        self._timer.stop()
        self._path.unlink(missing_ok=True)
        self._lock.unlock()

    def _schedule(self) -> None:
        table = self._document.table
        if not self._timer.isActive():
            self._timer.start(
                _DELAY_MS + (len(table) * len(table.columns) // _CELLS_PER_MS if table else 0)
            )

    def _write(self) -> None:
        if self._writing:
            self._schedule()
        elif not self._document.modified:
            self._path.unlink(missing_ok=True)
        else:
            self._writing = True
            work = partial(self._save, self._document.project)
            self._engine.in_thread("recovery", work, lambda _: None, self._failed, writes=True)

    def _save(self, project: Project) -> None:
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            if not self._lock.isLocked():
                self._lock.tryLock(0)
            save_project(self._path, project)
        finally:
            self._writing = False

    def _failed(self, message: str, details: str) -> None:
        self._on_failure(f"No recovery copy is being kept, so save often. {message}", details)


def _lock_of(path: Path) -> QLockFile:
    lock = QLockFile(f"{path}.lock")
    lock.setStaleLockTime(0)  # stale only once its process is gone, however old
    return lock
