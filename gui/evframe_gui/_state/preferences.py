"""What is remembered from one start of the app to the next."""

from __future__ import annotations

import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from PySide6.QtCore import QStandardPaths

from evframe._frontend import write_text

HOME_VARIABLE = "EVFRAME_HOME"
_MOST_RECENT = 8


class Preferences:
    """Written in the background. ``QSettings`` would hold the GIL for as long as the disk takes."""

    def __init__(self) -> None:
        usual = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericDataLocation)
        self.folder = Path(os.environ.get(HOME_VARIABLE) or Path(usual, "evframe"))
        self._path = self.folder / "settings.json"
        self._values = self._read()
        self._writer = ThreadPoolExecutor(1)

    def get(self, name: str, default: Any = None) -> Any:
        return self._values.get(name, default)

    def set(self, name: str, value: Any) -> None:
        """If the folder cannot be written, the value lasts until the app closes."""
        self._values[name] = value
        self._writer.submit(self._write, name, value)

    def finish_writing(self) -> None:
        self._writer.submit(lambda: None).result()

    def recent(self) -> list[Path]:
        return [path for path in map(Path, self.get("recent", [])) if path.is_file()]

    def remember(self, path: Path) -> None:
        paths = dict.fromkeys([path.resolve(), *self.recent()])
        self.set("recent", [*map(str, paths)][:_MOST_RECENT])

    def _read(self) -> dict[str, Any]:
        try:
            values = json.loads(self._path.read_bytes())
        except (OSError, ValueError):
            return {}
        return values if isinstance(values, dict) else {}

    def _write(self, name: str, value: Any) -> None:
        values = self._read() | {name: value}  # another window may have set others since
        self.folder.mkdir(parents=True, exist_ok=True)
        write_text(self._path, json.dumps(values, indent=2))
