"""The papers' methods, their masses and one case by hand, from first click to saved file."""

import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMessageBox, QPushButton

from evframe.cli import main
from evframe.files import load_model, read_sources
from evframe.plots import Image, Line
from evframe_gui._widgets.window.dialogs import PluginsDialog, RenameDialog
from tests.gui.user import DISCARD, LEFT, PLAIN, cells, legend

pytestmark = pytest.mark.slow

Answer = QMessageBox.StandardButton
CONTROL = Qt.KeyboardModifier.ControlModifier


def test_first_minute(user, blobs_csv, tmp_path):
    bench, preview = user.bench, user.bench.cells
    user.click(user.window.welcome.cards["butterfly"])
    assert bench.headline.text().endswith("1 outlier")
    assert {"ambiguous", "outlier", "prototype"} < set(legend(bench.scatter.figure))

    QApplication.clipboard().setText("name\tx\ty\nA\t1,5\t2\nB\toops\t4\nC\t3,5\t-999\nD\t4\t8\n")
    user.menu("Paste Table")
    assert "row 3 has 'oops'" in bench.messages.text()
    user.tab(bench.tabs, "Cells")
    assert [preview.choices[name].currentText() for name in ("delimiter", "decimal")] == [
        "Tab",
        "Comma",
    ]
    assert cells(preview.grid, "row")[1] == "3"
    assert preview.grid.model().index(1, 2).data(Qt.ItemDataRole.BackgroundRole) is not None
    user.type(preview.missing, "oops; -999", enter=True)
    assert "oops" not in bench.messages.text()
    assert [user.document.profiles[name].n_blanks for name in "xy"] == [1, 1]
    user.choose(preview.choices["header_row"], "Row 2")
    assert user.document.table.names == ("A", "1,5", "2")

    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(str(blobs_csv))])
    user.window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, dropped, LEFT, PLAIN))
    user.wait()
    user.tab(bench.tabs, "Cells")
    assert cells(preview.grid, "name (identifier)")[:2] == ["p00", "p01"]
    user.menu("Home")
    assert "blobs.csv" in [link.text() for link in user.window.welcome.findChildren(QPushButton)]

    (tmp_path / "ragged.csv").write_text("x,y\n1,2\n3,4,5\n6,7\n")
    user.open(tmp_path / "ragged.csv")
    assert "Row 3 of ragged.csv" in preview.problem.text()
    assert preview.choices["delimiter"].isVisible()


def test_run_and_export_what_the_command_line_does(user, blobs_csv, tmp_path):
    method = user.bench.method
    user.open(blobs_csv)
    user.give_role("label", "True answer")
    user.as_in_the_paper("Evidential c-means")
    assert "Masson" in method.citation.text()
    assert not method.form.editors["beta"].isVisible()
    user.click(method.form.fold)
    user.type(method.form.editors["beta"], "0.5")
    assert "above 1" in method.form.problem.text()
    user.click(method.run_button)
    assert not user.document.runs
    user.click(method.reset_button)
    assert method.form.editors["beta"].currentText() == "2"

    user.type(method.form.editors["n_clusters"], "200")
    user.click(method.run_button)
    assert "90 distinct rows cannot form 200 clusters" in user.bench.problem.text()
    assert not user.bench.problem.fold.isVisible()

    user.run(n_clusters=3)
    user.menu("Result Table", tmp_path / "app.csv")
    with pytest.raises(SystemExit):
        main(
            ["run", "ecm", str(blobs_csv), "--target", "label", "--out", str(tmp_path / "cli.csv")]
        )
    assert (tmp_path / "app.csv").read_text("utf-8-sig") == (tmp_path / "cli.csv").read_text()


def test_understand(user, blobs_csv):
    frame = pd.read_csv(blobs_csv).assign(z=np.random.default_rng(1).normal(size=90))
    frame.to_csv(blobs_csv, index=False)
    user.open(blobs_csv)
    user.give_role("label", "True answer")
    user.as_in_the_paper("Evidential c-means")
    user.run()
    page, inspector = user.bench.scatter, user.bench.inspector
    figure, table = page.figure, page.table
    assert figure.shown.x_label.startswith("principal component 1")
    user.choose(page.plane, "Two columns")
    assert (figure.shown.x_label, figure.shown.y_label) == ("x", "y")

    user.click_plot(figure.canvas, frame["x"][7], frame["y"][7])
    assert inspector.title.text() == "name: p07"
    user.click(inspector.fold)
    assert inspector.intervals.shown.y_ticks == ["2", "1", "0"]
    assert table.grid.model().index(7, 0).data(Qt.ItemDataRole.BackgroundRole) is not None
    user.drag(figure.canvas, (3.4, 1.6), (7.0, -1.9))
    inside = frame["x"].between(3.4, 7.0) & frame["y"].between(-1.9, 1.6)
    assert abs(len(user.document.selection) - inside.sum()) <= 1 < inside.sum()

    user.choose(table.filter, "Ambiguous")
    assert set(cells(table.grid, "status")) == {"ambiguous"}
    user.tick(table.masses)
    header = table.grid.horizontalHeader()
    at = header.rect().center()
    at.setX(header.sectionViewportPosition(2) + 15)
    QTest.mouseClick(header.viewport(), LEFT, pos=at)
    assert cells(table.grid, "plausibility") == sorted(cells(table.grid, "plausibility"))
    line = next(k for k, text in enumerate(cells(table.grid, "could be")) if " or " in text)
    user.click_cell(table.grid, line)
    assert re.match(
        r"Between \d and \d: the data does not separate them", inspector.sentence.text()
    )
    (ring,) = figure.canvas._rings.points()
    assert ring.pos().x() == frame["x"][user.document.selection[0]]

    for choice, shown in (
        ("True class", "a"),
        ("Imprecision", "imprecision, 0 to 1"),
        ("Mass on 0 or 1", "mass on 0 or 1, 0 to 1"),
    ):
        user.choose(page.color, choice)
        assert legend(figure)[0] == shown
    user.choose(page.color, "Cluster")
    user.press(Qt.Key.Key_Space, widget=page.hulls)
    user.wait()
    assert sum(isinstance(layer, Line) and len(layer.x) > 0 for layer in figure.shown.layers) == 6

    user.menu("Rename Clusters")
    dialog = user.window.findChild(RenameDialog)
    for field, name in zip(dialog.names, ["<b>low</b>", "mid", "mid"], strict=True):
        user.type(field, name)
    user.press(Qt.Key.Key_Return, widget=dialog)
    assert "'mid' is repeated" in dialog.problem.text()
    user.type(dialog.names[2], "high", enter=True)
    assert legend(figure)[:3] == ["<b>low</b>", "mid", "high"]
    user.tab(user.bench.tabs, "Details")
    profiles = user.exhibit(user.bench.details, "Profiles")
    assert profiles.shown.y_ticks[0] == "z"


def test_choose(user, blobs_csv):
    bench = user.bench
    user.open(blobs_csv)
    user.as_in_the_paper("Evidential c-means")
    user.click(bench.method.sweep_button)
    user.type(bench.sweep.values, "2..4", enter=True)
    assert legend(bench.sweep.figure) == ["nonspecificity", "silhouette", "stability"]
    user.click_plot(bench.sweep.figure.canvas, 1, 0.6)
    assert legend(bench.scatter.figure)[:3] == ["0", "1", "2"]
    user.tab(bench.tabs, "Choose")
    user.click_cell(bench.sweep.grid, 0)
    assert "Clusters 2" in bench.history.list.currentItem().text()

    assert bench.method.form.editors["n_clusters"].value() == 2

    user.tab(bench.tabs, "Compare")
    changed = cells(bench.compare.grid, "name")
    assert re.fullmatch(
        rf"{len(changed)} of 90 rows changed\. .*credal Rand index: 0\.\d+\..*",
        bench.compare.verdict.text(),
    )
    left, right = (
        {layer.color: set(layer.rows) for layer in f.shown.layers if layer.marker == "circle"}
        for f in bench.compare.figures
    )
    for color, rows in right.items():
        assert len(rows & left[color]) == max(len(rows & other) for other in left.values())
    user.click(bench.compare.select_button)
    assert bench.inspector.title.text() == f"{len(changed)} rows selected"


def test_teach(user, blobs_csv):
    bench, page, teacher = user.bench, user.bench.scatter, user.bench.inspector.teacher
    user.open(blobs_csv)
    user.as_in_the_paper("Evidential c-means")
    user.run(alpha=2)
    for rows, label in (([0, 3, 6, 4], "A"), ([1, 7, 10], "B"), ([2, 5], "C"), ([8], "B or C")):
        for k, row in enumerate(rows):
            user.click_cell(page.table.grid, row, modifiers=CONTROL if k else PLAIN)
        user.type(teacher.entry, label, enter=True)
    user.tab(page.tabs, "Your labels")
    assert cells(page.taught.figure.grid, "you said")[-1] == "B or C"
    user.menu("Undo")
    assert len(cells(page.taught.figure.grid, "name")) == 9
    user.menu("Redo")
    assert "does not use your labels" in bench.method.obstacle.text()

    user.run("Evidential c-means with labels")
    assert legend(page.figure)[:3] == ["A", "B", "C"]
    assert user.document.runs[-1].spec.parameters == {"alpha": 2}
    assert "labelled by you" in legend(page.figure)
    suggestions, doubts = page._suggestions
    user.tab(page.tabs, "label next")
    user.click_cell(suggestions.grid, 0)
    assert user.document.selection.tolist() == [suggestions.shown.rows[0]]
    user.tab(page.tabs, page.tabs.tabText(3))
    assert list(doubts.shown.rows) == [4]
    user.tab(bench.tabs, "Compare")
    assert "rows changed" in bench.compare.verdict.text()

    user.tab(bench.tabs, "Rows")
    user.tab(page.tabs, "Table")
    user.click_cell(page.table.grid, 11)
    user.click_cell(page.table.grid, 14, modifiers=CONTROL)
    _, apart = (link for link in teacher.links.findChildren(QPushButton) if link.isVisible())
    user.click(apart)
    user.run("Constrained ECM")
    assert user.document.runs[-1].spec.inputs == {"cannot_link": [(11, 14)]}


def test_classify(user, blobs_csv, tmp_path):
    bench = user.bench
    user.open(blobs_csv)
    user.give_role("label", "True answer")
    user.tick(bench.purpose.purposes["classification"])
    user.as_in_the_paper("Evidential nearest")
    user.run()
    assert float(re.search(r"held-out accuracy ([\d.]+)%", bench.scores.text())[1]) > 90
    user.tab(bench.tabs, "Answer")
    assert "model that learnt these rows" in bench.answer.pages["scores"].caveat.text()
    user.tab(bench.tabs, "Rows")
    user.click_cell(bench.scatter.table.grid, 3)
    assert bench.inspector.explanations[0].isVisible()
    assert len(bench.inspector.explanations[0].shown) > 0

    user.tab(bench.tabs, "Details")
    assert "u65" in cells(user.exhibit(bench.details, "Scores").grid, "score")
    assert cells(user.exhibit(bench.details, "Confusion").grid, "true class") == ["a", "b", "c"]
    assert user.exhibit(bench.details, "Rejection").shown.x_label == "share of rows rejected"
    user.tab(bench.tabs, "Maps")
    assert legend(bench.maps.figure)[:3] == ["a", "b", "c"]
    assert isinstance(user.exhibit(bench.maps, "Mass on any of them").shown.layers[0], Image)

    (tmp_path / "new.csv").write_text("y;x\n0,1;5,2\n4,4;2,5\n")
    user.menu("Score Another File", tmp_path / "new.csv", DISCARD)
    user.tab(bench.tabs, "Rows")
    assert cells(bench.scatter.table.grid, "class") == ["b", "c"]
    user.menu("Result Table", tmp_path / "answers.xlsx")
    assert pd.read_excel(tmp_path / "answers.xlsx", engine="calamine")["label"].tolist() == [
        "b",
        "c",
    ]


def test_fuse(user, tmp_path):
    user.click(user.window.welcome.road_scene)
    page = user.window.one_case
    assert page.decision.text().startswith("Decide tree")
    user.tab(page.tabs, "Odd one out")
    assert page.disagreement.caption.text() == "The odd one out is map."
    user.press(Qt.Key.Key_Home, widget=page.editors[1].slider)
    user.wait()
    assert page.decision.text().endswith("The best guess is tree or obstacle.")
    user.menu("Undo")
    assert page.editors[1].percent.text() == "90%"

    for _ in range(4):
        user.click(page.editors[0].remove)
    user.type(page.editors[0].lines[0][0], "road or sky")
    assert cells(page.masses.grid, "set") == ["*", "road|sky"]
    user.type(page.frame, "flu, cold")
    assert "Unknown label 'road'" in page.problem.text()
    user.click(page.add_button)
    for editor, label in zip(page.editors, ("flu", "cold"), strict=True):
        user.type(editor.lines[0][0], label)
        user.type(editor.lines[0][1], "0.5")
        user.press(Qt.Key.Key_End, widget=editor.slider)
    user.tab(page.tabs, "Hypotheses")
    assert (page.conflict.text(), cells(page.hypotheses.grid, "belief")) == (
        "Conflict 0.250",
        ["0.333"] * 2,
    )
    user.choose(page.rule, "Yager")
    assert cells(page.hypotheses.grid, "plausibility") == ["0.750"] * 2
    user.tab(page.tabs, "All rules")
    assert len(cells(page.rules.grid, "rule")) == 12

    save, load = (
        next(b for b in page.findChildren(QPushButton) if b.text() == t) for t in ("Save…", "Open…")
    )
    user.answer(tmp_path / "sources.csv")
    user.click(save)
    assert read_sources(tmp_path / "sources.csv") == page.sources
    (tmp_path / "other.csv").write_text("source,set,mass\nguess,x|y,1\n")
    user.answer(tmp_path / "other.csv")
    user.click(load)
    user.menu("Save", tmp_path / "fused.evframe")
    user.open(tmp_path / "fused.evframe")
    assert (page.isVisible(), page.frame.text(), page.rule.value) == (True, "x, y", "yager")


def test_keep(start, blobs_csv, tmp_path):
    user = start()
    user.open(blobs_csv)
    user.as_in_the_paper("Evidential c-means")
    user.run(n_clusters=2)
    headline = user.bench.headline.text()
    for command, name in (
        ("This Plot", "p.svg"),
        ("Report", "r.html"),
        ("Model", "m.evmodel"),
        ("Python Script", "s.py"),
    ):
        user.menu(command, tmp_path / name)
        assert user.window.message.text() == f"Wrote {name}"
    assert load_model(tmp_path / "m.evmodel").parameters["n_clusters"] == 2
    assert subprocess.run([sys.executable, "s.py"], capture_output=True).returncode == 0

    user.answer(Answer.Cancel)
    user.window.close()
    assert user.window.isVisible()
    user.bench.setSizes([330, 600, 340])
    sizes = user.bench.sizes()[::2]
    user.answer(Answer.Save, tmp_path / "work.evframe")
    user.window.close()
    user.qtbot.waitUntil(lambda: not user.window.isVisible())
    blobs_csv.unlink()

    again = start()
    assert not again.window.welcome.recovery.isVisible()
    (link,) = (
        b for b in again.window.welcome.findChildren(QPushButton) if b.text() == "work.evframe"
    )
    again.click(link)
    assert again.bench.headline.text() == headline
    assert again.bench.method.form.editors["n_clusters"].value() == 2
    assert again.bench.sizes()[::2] == sizes
    assert not again.window.isWindowModified()


def test_plugins(third_party, start, blobs_csv, tmp_path):
    user = start()
    assert "failed to load" in user.window.problem.text()
    user.open(blobs_csv)
    user.as_in_the_paper("My method")
    user.run(threshold=0.25)
    assert user.document.runs[0].settings == {"steep": False, "threshold": 0.25}
    assert legend(user.bench.scatter.figure)[:2] == ["0", "1"]
    user.menu("One Case")
    user.choose(user.window.one_case.rule, "Trust the first")
    assert cells(user.window.one_case.hypotheses.grid, "plausibility")[2] == "1.000"

    user.menu("Plugins")
    dialog = user.window.findChild(PluginsDialog)
    (item,) = dialog.tree.findItems("raises", Qt.MatchFlag.MatchExactly)
    user.click_cell(dialog.tree, dialog.tree.indexOfTopLevelItem(item), 1)
    assert [item.text(k) for k in (1, 2, 3)] == ["broken", "1.2", "failed"]
    assert dialog.cause.text() == "RuntimeError: no licence"
    for name in ("clash", "acme"):
        dialog.tree.setCurrentItem(dialog.tree.findItems(name, Qt.MatchFlag.MatchExactly)[0], 0)
        user.press(Qt.Key.Key_Space, widget=dialog.tree)
        user.wait()
    dialog.close()
    user.menu("Analyse")
    assert user.bench.method.choice.findText("My method") < 0
    user.menu("Result Table", tmp_path / "orphan.csv")
    assert len(pd.read_csv(tmp_path / "orphan.csv")) == 90
