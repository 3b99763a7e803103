"""Regenerates the manual's pictures of the app: `make screenshots`."""

import os
import tempfile
import time
from pathlib import Path

import numpy as np
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from evframe_gui._state.session import Session
from evframe_gui._widgets.shared.appearance import appearance
from evframe_gui._widgets.window.main_window import MainWindow

IMAGES = Path(__file__).parent / "images"


def take_pictures(session: Session, folder: Path) -> None:
    window = MainWindow(session)
    window.resize(1280, 720)
    window.show()

    def settle() -> None:
        QTest.qWait(100)
        while not session.engine.idle:
            QApplication.processEvents()
            time.sleep(0.01)
        QTest.qWait(100)

    def picture(name: str) -> None:
        settle()
        window.grab().save(str(folder / f"{name}.png"))

    appearance().choose("light")
    picture("welcome")
    bench = window.workbench
    session.open("example:customers")
    picture("groups")
    bench.tabs.setCurrentWidget(bench.scatter)
    sets, which = session.runner.findings.assignment
    session.document.select(np.flatnonzero([len(sets[j]) == 2 for j in which])[:1])
    picture("rows")
    bench.tabs.setCurrentWidget(bench.columns)
    session.open("example:loans")
    picture("classes")
    bench.tabs.setCurrentWidget(bench.columns)
    picture("columns")
    session.open("example:graders")
    picture("verdicts")
    window.go("One Case")
    picture("one-case")

    appearance().choose("dark")
    session.open("example:three-gaussians")
    settle()
    bench.tabs.setCurrentWidget(bench.maps)
    session.document.select([3])
    picture("maps")


def main(folder: Path = IMAGES) -> None:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with tempfile.TemporaryDirectory() as home:
        os.environ["EVFRAME_HOME"] = home
        _app, session = QApplication([]), Session()
        try:
            take_pictures(session, folder)
        finally:
            session.close()


if __name__ == "__main__":
    main()
