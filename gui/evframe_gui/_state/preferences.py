"""What is remembered from one start of the app to the next."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSettings, QStandardPaths

HOME_VARIABLE = "EVFRAME_HOME"
_MOST_RECENT = 8


class Preferences:
    def __init__(self) -> None:
        usual = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericDataLocation)
        self.folder = Path(os.environ.get(HOME_VARIABLE) or Path(usual, "evframe"))
        self._settings = QSettings(str(self.folder / "settings.ini"), QSettings.Format.IniFormat)

    def get(self, name: str, default: Any = None) -> Any:
        try:
            return json.loads(str(self._settings.value(name)))
        except ValueError:
            return default

    def set(self, name: str, value: Any) -> None:
        self._settings.setValue(name, json.dumps(value))
        self._settings.sync()

    def recent(self) -> list[Path]:
        return [path for path in map(Path, self.get("recent", [])) if path.is_file()]

    def remember(self, path: Path) -> None:
        paths = dict.fromkeys([path.resolve(), *self.recent()])
        self.set("recent", [*map(str, paths)][:_MOST_RECENT])
