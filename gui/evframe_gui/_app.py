"""Starting the app."""

from __future__ import annotations

import argparse
import os
import signal
import sys
from collections.abc import Sequence
from typing import Any

from evframe import __version__
from evframe._frontend import tidy_when_ended
from evframe_gui._streams import make_printing_safe

HEARTBEAT_MS = 500
SWITCH_INTERVAL = 0.001
"""Background work hands the interpreter back this often, before a frame is lost."""


def start(arguments: Sequence[str] | None) -> int:
    make_printing_safe()
    parser = argparse.ArgumentParser(prog="evframe-gui", description="The evframe desktop app.")
    parser.add_argument("file", nargs="?", help="a table, a project, a model, or example:NAME")
    parser.add_argument("--version", action="version", version=f"evframe {__version__}")
    file = parser.parse_args(arguments).file
    screens = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    if sys.platform == "linux" and not any(map(os.environ.get, screens)):
        parser.exit(2, "Error: there is no display. The command line works: evframe --help\n")
    try:
        from PySide6.QtCore import QTimer
        from PySide6.QtWidgets import QApplication
    except ImportError as error:
        parser.exit(2, f"Error: Qt cannot load ({error}). The README lists what it needs.\n")

    from evframe_gui._state.session import Session
    from evframe_gui._widgets.window.main_window import MainWindow

    app = QApplication.instance() or QApplication(sys.argv[:1])
    app.setOrganizationName("evframe")
    app.setApplicationName("evframe")
    sys.setswitchinterval(SWITCH_INTERVAL)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    session = Session()
    window = MainWindow(session)

    def report(kind: Any, error: BaseException, trace: Any) -> None:
        sys.__excepthook__(kind, error, trace)
        window.show_exception(error)

    sys.excepthook = report
    window.show()
    if file:
        session.open(file)
    # Python handles a signal only while it runs, and an idle window runs none of it.
    heartbeat = QTimer(window, interval=HEARTBEAT_MS)
    heartbeat.timeout.connect(lambda: None)
    heartbeat.start()
    try:
        with tidy_when_ended():
            return app.exec()
    finally:
        session.close()
