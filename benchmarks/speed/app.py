"""The app beside bare pyqtgraph. With no display, both draw off screen."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import cycle
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QApplication

from benchmarks.harness import Figure, cost, take_turns
from benchmarks.mixed import mixed_table
from evframe.files import write_table
from evframe_gui._app import SWITCH_INTERVAL
from evframe_gui._state.session import Session
from evframe_gui._widgets.window.main_window import MainWindow

_OURS = """
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
import evframe_gui
app = QApplication([])
QTimer.singleShot(0, lambda: (app.processEvents(), print(flush=True), app.quit()))
evframe_gui.main([])
"""
_BARE = """
from PySide6.QtWidgets import QApplication
import pyqtgraph
app = QApplication([])
plot = pyqtgraph.PlotWidget()
plot.plot([1, 2, 3])
plot.show()
app.processEvents()
print(flush=True)
"""


def _time_to_window(code: str) -> float:
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as process:
        if not (process.stdout and process.stdout.readline()):
            raise AssertionError("No window appeared.")
        return time.perf_counter() - start


def _longest_stall(session: Session, action: Callable[[], Any]) -> float:
    """Do something, and run the event loop until all its work is done."""
    loop, beats = QEventLoop(), [time.perf_counter()]
    timer = QTimer(timerType=Qt.TimerType.PreciseTimer, interval=1)

    def beat() -> None:
        beats.append(time.perf_counter())
        if session.engine.idle and len(beats) > 2:
            loop.quit()

    timer.timeout.connect(beat)
    timer.start()
    action()
    loop.exec()
    timer.stop()
    return float(np.diff(beats).max())


def _fitted(path: Path) -> tuple[MainWindow, tuple[float, float]]:
    """A window that has loaded and fitted the file, and the longest stall of either step."""
    _app = QApplication.instance() or QApplication([])
    sys.setswitchinterval(SWITCH_INTERVAL)
    session = Session()
    window = MainWindow(session)
    window.resize(1280, 720)
    window.show()
    wait = partial(_longest_stall, session)
    wait(lambda: None)
    return window, (wait(lambda: session.open(path)), wait(window.workbench.method.run))


def _stall_of_a_new_app(path: Path) -> float:
    window, stalls = _fitted(path)
    window.session.close()
    return max(stalls)


def _stalls(path: Path) -> Figure:
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        stalls = 1e3 * np.array([*pool.map(_stall_of_a_new_app, [path] * 5)])
    work = "App, the longest stall while 1,000,000 x 8 mixed cells are loaded and fitted"
    detail = f"the median of {len(stalls)} starts, from {stalls.min():.0f} to {stalls.max():.0f} ms"
    return Figure(work, float(np.median(stalls)), at_most=100, unit="ms", detail=detail)


def _drawing(path: Path) -> Iterator[Figure]:
    window, _ = _fitted(path)
    session, page = window.session, window.workbench.scatter
    wait = partial(_longest_stall, session)
    wait(lambda: window.workbench.tabs.setCurrentWidget(page))
    session.document.mark_saved(session.document.project, None)  # no recovery copy while timing

    def recolor(index: int) -> None:
        page.color.setCurrentIndex(index)
        wait(lambda: page.color.activated.emit(index))
        page.figure.grab()

    rng = np.random.default_rng(0)
    selections = cycle(rng.choice(1_000_000, (8, 100)))

    def select() -> None:
        wait(lambda: session.document.select(next(selections)))
        page.figure.grab()

    bare, points = pg.PlotWidget(), rng.normal(size=(2, 1_000_000))
    bare.resize(page.figure.size())

    def plain() -> None:
        bare.clear()
        bare.addItem(pg.ScatterPlotItem(*points, pen=None, brush="r", size=3))
        bare.grab()

    works = partial(recolor, page.color.findText("Mass on A")), partial(recolor, 0), select
    shaded, drawn, selected = take_turns(*works)
    (baseline,) = take_turns(plain, repeats=2)
    yield cost("App, drawing 1,000,000 rows: a plain pyqtgraph scatter", drawn, baseline, 0.2)
    yield cost("App, recolouring them by a mass: the same", shaded, baseline, 0.2)
    yield cost("App, selecting 100 of them: a redraw", selected, drawn, 1)
    session.close()


def measure() -> Iterator[Figure]:
    if not os.environ.get("DISPLAY"):
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["EVFRAME_HOME"] = folder
        ours, bare = np.transpose([[*map(_time_to_window, (_OURS, _BARE))] for _ in range(7)])
        yield cost("App, start to a usable window: a bare window with one plot", ours, bare, 2)
        columns = ["x0", "x3", "x4", "x5", "x6", "c0", "c1", "c2"]
        write_table(path := Path(folder, "large.csv"), mixed_table(1_000_000)[columns])
        yield _stalls(path)
        yield from _drawing(path)
