"""Regenerates the manual's pictures: `make screenshots`."""

import os
import re
import tempfile
import time
from pathlib import Path

import numpy as np
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from evframe import runs
from evframe.plots import Bars, Plot, Points, render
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
    loans = session.document.table.to_pandas()
    bench.tabs.setCurrentWidget(bench.columns)
    picture("columns")
    model = runs.classify(loans[:600], "outcome").model
    march = session.preferences.folder / "march.csv"
    loans[600:].drop(columns="outcome").to_csv(march, index=False, float_format="%g")
    session.score(model, march)
    settle()
    session.runner.select(bench.answer.pages["ranking"].grid.lines[1:2])
    picture("next-month")
    bench.answer.risk.review_button.click()
    for key in "121":
        bench.answer.review.choices[key].click()
    picture("review")
    session.open("example:flats")
    settle()
    session.runner.set_risk(0.05, False, within="15%")
    picture("amounts")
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


def draw_two_halves(folder: Path) -> None:
    """The rows of the example in doubt.md."""
    (code,) = re.findall(
        r"```python\n(.*?)```", (IMAGES.parent / "doubt.md").read_text("utf-8"), re.S
    )
    exec(code, names := {})
    two, heights = names["two"], np.array([1, 0])
    layers = [
        Bars(
            heights, two["pl(faulty)"], "belief to plausibility", 0, two["bel(faulty)"], 0.3, True
        ),
        Points(two["p(faulty)"], heights, "chance", "ink", size=1.2),
    ]
    ticks = ["heat is blank:\nnot knowing", "heat is middling:\na close call"]
    plot = Plot("", layers, "that the machine is faulty", y_ticks=ticks, x_range=(0, 1))
    (folder / "two-halves.png").write_bytes(render(plot, "png", (6.4, 2.2)))


def main(folder: Path = IMAGES) -> None:
    draw_two_halves(folder)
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
