"""What is remembered from one start of the app to the next."""

from __future__ import annotations

import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSettings, QStandardPaths

HOME_VARIABLE = "EVFRAME_HOME"
_MOST_RECENT = 8


class Preferences:
    def __init__(self) -> None:
        usual = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericDataLocation)
        self.folder = Path(os.environ.get(HOME_VARIABLE) or Path(usual, "evframe"))
        settings = self._settings()
        self._texts = {name: str(settings.value(name)) for name in settings.allKeys()}
        self._writer = ThreadPoolExecutor(1)  # a busy disk would stall the window

    def get(self, name: str, default: Any = None) -> Any:
        try:
            return json.loads(self._texts.get(name, ""))
        except ValueError:
            return default

    def set(self, name: str, value: Any) -> None:
        self._texts[name] = json.dumps(value)
        self._writer.submit(self._write, name, self._texts[name])

    def finish_writing(self) -> None:
        self._writer.submit(lambda: None).result()

    def recent(self) -> list[Path]:
        return [path for path in map(Path, self.get("recent", [])) if path.is_file()]

    def remember(self, path: Path) -> None:
        paths = dict.fromkeys([path.resolve(), *self.recent()])
        self.set("recent", [*map(str, paths)][:_MOST_RECENT])

    def _settings(self) -> QSettings:
        return QSettings(str(self.folder / "settings.ini"), QSettings.Format.IniFormat)

    def _write(self, name: str, text: str) -> None:
        settings = self._settings()
        settings.setValue(name, text)
        settings.sync()
