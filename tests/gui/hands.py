"""Real clicks and keys, sent through the X server to the app that runs in this process.

A script is a generator. It yields after each act, so that the app's own event loop handles it.
"""

import os
import subprocess
import sys
import threading
import time
import traceback

from PySide6.QtCore import QTimer
from PySide6.QtGui import QCursor
from PySide6.QtWidgets import QApplication, QDialog, QMainWindow

from evframe_gui import main
from evframe_gui._widgets.shared.parts import Notice

PATIENCE = 120


def fail(kind, error, trace):
    traceback.print_exception(kind, error, trace)
    os._exit(1)


def front():
    """The popup or dialog that covers the main window, if any."""
    windows = QApplication.topLevelWidgets()
    dialog = next(
        (each for each in windows if isinstance(each, QDialog) and each.isVisible()), None
    )
    return QApplication.activePopupWidget() or QApplication.activeModalWidget() or dialog


class Hands:
    def __init__(self, window):
        self.window, self.session, self.bench = window, window.session, window.workbench

    def until(self, holds):
        deadline = time.monotonic() + PATIENCE
        while not holds():
            assert time.monotonic() < deadline, "It never happened."
            yield

    def rest(self, seconds=PATIENCE):
        """Let the work behind the window end, unless it takes longer than this."""
        deadline = time.monotonic() + seconds
        while not self.session.engine.idle and time.monotonic() < deadline:
            yield
        yield
        for notice in self.window.findChildren(Notice):
            assert not notice.details.toPlainText(), notice.details.toPlainText()

    def send(self, description, *arguments):
        if not QApplication.activePopupWidget():  # there is no window manager to do this
            window = front() or self.window
            window.activateWindow()
            yield from self.until(window.isActiveWindow)
        print(description, flush=True)
        subprocess.run(["xdotool", *map(str, arguments)], check=True)
        QCursor.pos()  # a round trip, so the events have arrived
        yield
        yield

    def key(self, *keys):
        yield from self.send(f"press {' '.join(keys)}", "key", "--delay", 0, *keys)

    def type(self, text):
        yield from self.send(f"type {text!r}", "type", "--delay", 0, "--", text)

    def click(self, widget, point=None, *, button=1, times=1, holding=None):
        spot = widget.mapToGlobal(widget.rect().center() if point is None else point)
        acts = ["mousedown", button, "mouseup", button] * times
        if holding:
            acts = ["keydown", holding, *acts, "keyup", holding]
        description = f"click {button} ×{times} {holding or ''} on {name_of(widget)} at"
        yield from self.send(f"{description} {spot.toTuple()}", "mousemove", *spot.toTuple(), *acts)

    def drag(self, widget, start, end):
        start, end = (widget.mapToGlobal(point).toTuple() for point in (start, end))
        description = f"drag on {name_of(widget)} from {start} to {end}"
        yield from self.send(description, "mousemove", *start, "mousedown", 1)
        yield from self.send("  move", "mousemove", *end)
        yield from self.send("  release", "mouseup", 1)


def name_of(widget):
    if widget.objectName() == "qt_scrollarea_viewport":
        widget = widget.parentWidget()
    text = widget.accessibleName() or widget.property("text") or ""
    return f"{type(widget).__name__} {text!r}"


def play(script, file):
    """Start the app on a file, run ``script(hands)``, and exit: with 0 if nothing went wrong."""
    os.environ.pop("MALLOC_PERTURB_", None)  # in force here, and would only slow the worker
    app = QApplication([])
    app.setDoubleClickInterval(10)  # two steps never make one double click

    def steps():
        sys.excepthook = fail
        threading.excepthook = lambda raised: fail(*raised[:3])
        (window,) = (each for each in app.topLevelWidgets() if isinstance(each, QMainWindow))
        hands = Hands(window)
        yield from hands.rest()
        yield from script(hands)
        print("The end.", flush=True)
        app.exit()

    timer, coming = QTimer(interval=10), steps()
    timer.timeout.connect(lambda: next(coming, None))
    timer.start()
    sys.exit(main([file]))
