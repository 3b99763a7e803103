"""The app outlives whatever a plugin does, and leaves nothing behind."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pyqtgraph as pg
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QLabel, QMessageBox

from evframe import CredalPartition, Frame
from evframe.files import Project, as_table
from evframe.plots import Plot, Points
from evframe.runs import RunResult, RunSpec, load_example, run
from evframe_gui._widgets.shared.appearance import appearance
from evframe_gui._widgets.shared.canvas import Canvas
from tests.gui.user import cells

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="looks for processes in /proc"),
]


def group_members(group):
    found = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, _, own_group = path.read_text().rpartition(")")[2].split()[:3]
        except OSError:
            continue
        found += [path.parent.name] * (int(own_group) == group and state != "Z")
    return found


def start_trouble(user, trouble):
    user.type(user.bench.method.form.editors["trouble"], trouble)
    user.click(user.bench.method.run_button, wait=False)


def until_running(user):
    user.qtbot.waitUntil(lambda: "objective" in user.bench.method.progress.text(), timeout=60_000)


def test_a_plugin_in_trouble_costs_that_run_only(third_party, start, blobs_csv):
    user = start()
    method, engine = user.bench.method, user.session.engine
    user.open(blobs_csv)
    user.run("My method")
    user.choose(method.choice, "Troubled")
    for trouble, message in (
        ("raise", "<b>boom</b>"),
        ("memory", "not enough memory"),
        ("exit", "code 3"),
    ):
        start_trouble(user, trouble)
        user.wait()
        assert message in user.bench.problem.text()
        assert not user.bench.problem.details.isVisible()

    for trouble, survives in (("polite", True), ("hang", False)):
        start_trouble(user, trouble)
        until_running(user)
        worker = engine.worker_pid
        user.click(method.cancel_button, wait=False)
        assert method.run_button.isEnabled()
        user.run("My method")
        assert bool(group_members(worker)) == survives
        user.choose(method.choice, "Troubled")
    assert [result.algorithm for result in user.document.runs] == ["mine"] * 3


def test_a_late_result_never_meets_a_new_table(user, blobs_csv, tmp_path):
    (tmp_path / "other.csv").write_text("a,b\n1,2\n3,5\n4,9\n")
    user.open(blobs_csv)
    user.choose(user.bench.method.choice, "Bootstrap")
    user.type(user.bench.method.form.editors["n_resamples"], "50000")
    user.click(user.bench.method.run_button, wait=False)
    user.qtbot.waitUntil(lambda: "Step" in user.bench.method.progress.text(), timeout=60_000)
    user.open(tmp_path / "other.csv")
    user.run("Evidential c-means", n_clusters=2)
    assert [len(result.rows) for result in user.document.runs] == [3]

    user.click(user.bench.method.run_button, wait=False)
    worker = user.session.engine.worker_pid
    user.answer(QMessageBox.StandardButton.Discard)
    user.window.close()
    user.qtbot.waitUntil(lambda: not user.window.isVisible() and not group_members(worker))


CRASHING_APP = """
import sys
from PySide6.QtWidgets import QApplication
from evframe.plots import Plot, Points
from evframe_gui._widgets.shared.canvas import Canvas
from evframe.runs import RunSpec
from evframe_gui._state.session import Session

app, session = QApplication([]), Session()
session.opened.connect(lambda: session.runner.start(RunSpec("mine"), hang))
session.runner.progressed.connect(lambda: print(session.engine.worker_pid, flush=True))
hang = lambda: session.runner.start(RunSpec("troubled"))
session.open(sys.argv[1])
app.exec()
"""


def test_a_killed_app_leaves_no_process_and_offers_its_work(
    third_party, start, blobs_csv, tmp_path, qtbot
):
    with subprocess.Popen(
        [sys.executable, "-c", CRASHING_APP, blobs_csv], stdout=subprocess.PIPE
    ) as app:
        try:
            worker = int(app.stdout.readline())
            qtbot.waitUntil(lambda: any(tmp_path.glob("home/recovery/*.evframe")), timeout=30_000)
            assert group_members(worker)
            assert not start().window.welcome.recovery.isVisible()
        finally:
            app.kill()
    qtbot.waitUntil(lambda: not group_members(worker))
    user = start()
    user.click(user.window.welcome.restore_button)
    user.tab(user.bench.tabs, "Rows")
    assert len(cells(user.bench.scatter.table.grid, "name")) == 90
    assert user.window.isWindowModified()


def test_the_worker_gives_the_result_of_a_script(user):
    user.click(user.window.welcome.cards["four-groups"])
    assert user.document.runs[0].masses == run(*load_example("four-groups")).masses


def show(user, n_rows, names=("x", "y"), labels=(0, 1)):
    X = np.random.default_rng(0).normal(size=(n_rows, 2))
    masses = CredalPartition.from_weights(Frame(labels), np.abs(X) * (np.abs(X) > 0.5))
    spec = RunSpec("none", features=names)
    result = RunResult(
        spec=spec,
        title="<i>t</i>",
        task="clustering",
        rows=np.arange(n_rows),
        masses=masses,
        labels=masses.hard(),
    )
    user.document.load(Project(table=as_table(dict(zip(names, X.T, strict=True))), runs=[result]))
    user.menu("Analyse")
    user.tab(user.bench.tabs, "Rows")


@pytest.mark.parametrize("n_rows", [10_000, 100_000])
def test_a_large_cloud_shares_brushes_and_is_not_restyled(user, n_rows):
    show(user, n_rows)
    page = user.bench.scatter
    user.choose(page.color, "Mass on 0")
    canvas = page.figure.canvas

    def markers():
        return [
            item
            for item in canvas.getPlotItem().items
            if isinstance(item, pg.ScatterPlotItem) and item is not canvas._rings
        ]

    before = markers()
    assert sum(len(item.data) for item in before) == (n_rows if n_rows < 50_000 else 0)
    assert len({id(item.opts["brush"]) for item in before}) <= 64
    assert all(brush is None for item in before for brush in item.data["brush"])
    user.click_cell(page.table.grid, 0)
    user.click_cell(page.table.grid, 99, modifiers=Qt.KeyboardModifier.ShiftModifier)
    assert len(canvas._rings.data) == 100
    assert markers() == before


def test_users_text_is_never_markup(user):
    show(user, 50, names=("<b>x</b>", "<img src=y>"), labels=("<u>a</u>", "b & c"))
    user.click_cell(user.bench.scatter.table.grid, 0)
    assert {label.textFormat() for label in user.window.findChildren(QLabel) if label.text()} == {
        Qt.TextFormat.PlainText
    }
    axis = user.bench.scatter.figure.canvas.getAxis("bottom")
    assert axis.label.toPlainText().strip() == "<b>x</b>"
    assert "&lt;i&gt;t" in user.bench.history.list.item(0).toolTip()


def test_it_fits_a_small_screen_and_works_by_keyboard(user):
    show(user, 50)
    assert user.window.minimumSizeHint().width() <= 1280
    assert user.window.minimumSizeHint().height() <= 680
    bench, reached = user.bench, set()
    for _ in range(60):
        user.window.focusNextChild()
        reached.add(user.window.focusWidget())
    page = bench.scatter
    assert reached >= {
        bench.purpose.purposes["clustering"],
        bench.method.choice,
        bench.method.run_button,
        bench.tabs.tabBar(),
        page.color,
        page.table.grid,
    }
    page.table.grid.setFocus()
    for _ in range(3):
        user.press(Qt.Key.Key_Down, widget=page.table.grid)
    assert bench.inspector.title.text() == "Row 4"
    user.press(Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier, page.table.grid)
    assert QApplication.clipboard().text().splitlines()[1].startswith("4\t")


def test_the_theme_follows_the_system_unless_chosen(user, monkeypatch):
    show(user, 50)
    canvas, hints = user.bench.scatter.figure.canvas, QApplication.styleHints()
    monkeypatch.setattr(type(hints), "colorScheme", lambda self: Qt.ColorScheme.Dark)
    hints.colorSchemeChanged.emit(Qt.ColorScheme.Dark)
    assert (
        canvas.backgroundBrush().color().lightness()
        < 64
        > user.window.palette().window().color().lightness()
    )
    user.menu("Light")
    assert canvas.backgroundBrush().color().name() == appearance().theme.background == "#ffffff"


def test_an_axis_keeps_no_scale_from_the_plot_before(qtbot):
    qtbot.addWidget(canvas := Canvas())
    for size in (1e-4, 0.5, 1e7, 2.0):
        canvas.draw(Plot("", [Points([0, size], [0, size])], "x", "y"))
    for axis in map(canvas.getAxis, ("bottom", "left")):
        assert axis.tickStrings([1.0], axis.autoSIPrefixScale * axis.scale, 1) == ["1"]
