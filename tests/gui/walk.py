"""What is done in the real window: ``python -m tests.gui.walk SCRIPT FILE SEED STEPS``."""

import random
import sys
from pathlib import Path

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QComboBox,
    QFileDialog,
    QGraphicsView,
    QHeaderView,
    QLineEdit,
    QMenu,
    QPlainTextEdit,
    QSlider,
    QTabBar,
    QWidget,
)

from evframe_gui._widgets.answer.groups_page import GroupCard
from tests.gui.hands import front, play

EDITORS = QLineEdit | QPlainTextEdit
CONTROLS = (
    EDITORS | QAbstractButton | QAbstractItemView | QAbstractSpinBox | QComboBox | QGraphicsView
    | QSlider | QTabBar | GroupCard
)  # fmt: skip
# No text can name a path outside the working folder.
TEXTS = ("A", "B", "A or B", "a|b", "a, b", "0", "1", "2", "3", "0.5", "-1", "2, 3", "<b>&", " ")
KEYS = (
    "Return", "Escape", "Tab", "shift+Tab", "space", "Up", "Down", "Left", "Right", "shift+Down",
    "Home", "End", "Delete", "BackSpace", "F2", "s", "ctrl+a", "ctrl+c", "ctrl+l", "ctrl+r",
    "ctrl+f", "ctrl+z", "ctrl+z", "ctrl+shift+z", "ctrl+shift+a",
)  # fmt: skip
LONGEST_WAIT = 2
"""Seconds. After that the walk goes on beside the work, as an impatient user would."""


def label(hands, *_):
    """Click a doubtful row, type the start of a label, and click the button once."""
    inspector, document = hands.bench.inspector, hands.session.document
    grid, entry = inspector.explanations[0].grid, inspector.teacher.entry
    yield from hands.click(grid.viewport(), grid.visualRect(grid.model().index(0, 0)).center())
    yield from hands.until(entry.isVisible)
    yield from hands.rest()
    yield from hands.click(entry)
    yield from hands.type("A")
    yield from hands.click(inspector.teacher.set_button)
    yield from hands.until(lambda: document.project.row_labels)
    assert document.project.row_labels == {document.selection[0]: ("A",)}


def pages(hands, rng, steps):
    """Some random steps on each page of the job."""
    tabs, document = hands.bench.tabs, hands.session.document
    yield from hands.key("ctrl+r")
    yield from hands.until(lambda: tabs.isTabVisible(tabs.indexOf(hands.bench.compare)))
    yield from hands.rest()
    two_runs = document.project
    yield from review(hands, rng, steps)
    hands.bench.open_sweep()
    for place in rng.sample(range(tabs.count()), tabs.count()):
        if document.table is not two_runs.table or len(document.runs) < 2:  # pages need them
            document.load(two_runs)
            yield from hands.until(lambda: hands.session.runner.findings)
        if tabs.isTabVisible(place):
            yield from hands.key("ctrl+2")
            yield from hands.click(tabs.tabBar(), tabs.tabBar().tabRect(place).center())
            yield from wander(hands, rng, steps, hands.bench.page)


def review(hands, rng, steps):
    """Decide a row with one key, if any needs a person, and wander on in the queue."""
    answer = hands.bench.answer
    if answer.risk.review_button.isVisible():
        yield from hands.click(answer.risk.review_button)
        yield from hands.key("1", "Return")
        yield from hands.until(lambda: hands.session.document.project.decisions)
        yield from wander(hands, rng, steps, answer.review)


def menus(hands, rng, steps):
    """Random steps through the menus and their dialogs, on Home, and in the editor of one case."""
    window = hands.window
    for _ in range(4):
        yield from hands.key("ctrl+3")
        yield from wander(hands, rng, steps, window.centralWidget())
    yield from hands.key("ctrl+2")
    bar = window.menuBar()
    for menu in bar.actions() * (steps // 2):
        yield from hands.click(bar, bar.actionGeometry(menu).center())
        yield from wander(hands, rng, 4, window.centralWidget())
    yield from hands.key("ctrl+1")
    yield from wander(hands, rng, steps, window.centralWidget())


def wander(hands, rng, steps, favourite):
    yield from hands.rest(LONGEST_WAIT)
    for _ in range(steps):
        outwaited = not hands.session.engine.idle
        yield from step(hands, rng, favourite)
        yield from hands.rest(0 if outwaited else LONGEST_WAIT)
    while front():
        yield from hands.key("Escape")
    if hands.session.runner.busy:
        yield from hands.key("Escape")


def step(hands, rng, favourite):
    window = front()
    if isinstance(window, QFileDialog):
        yield from answer_file_dialog(hands, rng, window)
    elif isinstance(window, QMenu):
        offered = [a for a in window.actions() if a.isEnabled() and a.text() not in ("", "&Quit")]
        if offered:
            action = rng.choice(offered)
            print(f"choose {action.text()}")
            yield from hands.click(window, window.actionGeometry(action).center())
        else:
            yield from hands.key("Escape")
    elif window and window.windowType() == Qt.WindowType.Popup:
        if rng.random() < 0.5:
            yield from hands.click(window, point_in(window, rng))
        else:
            yield from hands.key(*["Down"] * rng.randrange(3), "Return")
    elif rng.random() < 0.25:
        yield from hands.key(rng.choice(KEYS))
    else:
        near = controls(favourite) if not window and rng.random() < 0.6 else []
        yield from use(hands, rng, rng.choice(near or controls(window or hands.window)))


def controls(area):
    return [
        each
        for each in area.findChildren(QWidget)
        if isinstance(each, CONTROLS)
        and not (isinstance(each, QHeaderView) and not each.count())
        and each.window() is area.window()
        and each.isEnabled()
        and not surface_of(each).visibleRegion().isEmpty()
    ]


def surface_of(widget):
    return widget.viewport() if hasattr(widget, "viewport") else widget


def point_in(widget, rng):
    box = widget.visibleRegion().boundingRect()
    return box.topLeft() + QPoint(int(rng.random() * box.width()), int(rng.random() * box.height()))


def use(hands, rng, control):
    surface = surface_of(control)
    point = point_in(surface, rng)
    if isinstance(control, EDITORS):
        yield from hands.click(surface, point)
        if control.hasFocus():
            yield from hands.key("ctrl+a")
            yield from hands.type(rng.choice(TEXTS))
            yield from hands.key(rng.choice(("Return", "Return", "Tab", "Down")))
    elif isinstance(control, QGraphicsView | QSlider) and rng.random() < 0.5:
        yield from hands.drag(surface, point, point_in(surface, rng))
    elif isinstance(control, QAbstractItemView | QGraphicsView):
        if isinstance(control, QAbstractItemView) and not isinstance(control, QHeaderView):
            filled = control.sizeHintForRow(0) * control.model().rowCount()
            point.setY(point.y() % max(filled, 1))
        odd = [
            {"times": 2},
            {"button": 3},
            {"button": 5},
            {"holding": "ctrl"},
            {"holding": "shift"},
        ]
        yield from hands.click(surface, point, **rng.choice([{}] * 7 + odd))
    else:
        yield from hands.click(surface, point)


def answer_file_dialog(hands, rng, dialog):
    """Only a name in the working folder is ever typed: the dialog could delete any file."""
    if dialog.acceptMode() == QFileDialog.AcceptMode.AcceptSave:
        names = [f"saved{rng.randrange(10**9)}"]
    else:
        names = sorted(path.name for path in Path().glob("*.*"))
    if names and rng.random() < 0.8:
        assert Path(dialog.directory().absolutePath()) == Path.cwd()
        yield from hands.key("ctrl+a")
        yield from hands.type(rng.choice(names))
        yield from hands.key("Return")
    else:
        yield from hands.key("Escape")


if __name__ == "__main__":
    name, file, seed, steps = sys.argv[1:]
    script = {"label": label, "pages": pages, "menus": menus}[name]
    play(lambda hands: script(hands, random.Random(f"{seed} {file}"), int(steps)), file)
