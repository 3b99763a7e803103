"""What a handler or a dialog is working on stays in place until it has finished."""

import pandas as pd
import pytest
from PySide6.QtCore import QPersistentModelIndex, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit
from shiboken6 import isValid

from evframe_gui._widgets.shared.parts import column, empty, panel
from evframe_gui._widgets.window.dialogs import PluginsDialog, RenameDialog

pytestmark = pytest.mark.slow


def test_the_first_click_labels_a_row_while_a_suggestion_shows(user, blobs_csv):
    user.open(blobs_csv)
    user.run()
    user.document.select([5])
    teacher = user.bench.inspector.teacher
    user.type(teacher.entry, "Alder", enter=True)
    assert user.window.message.text() == "Labelled 1 row: Alder"

    user.document.select([6])
    user.window.activateWindow()
    teacher.entry.setFocus()
    user.qtbot.waitUntil(teacher.entry.hasFocus)
    user.type(teacher.entry, "Al")
    assert QApplication.activePopupWidget() is None
    user.click(teacher.set_button)
    assert user.document.project.row_labels == {5: ("Alder",), 6: ("Alder",)}


def test_lists_keep_the_item_that_is_being_handled(user, blobs_csv):
    user.open(blobs_csv)
    user.run()
    methods, history = user.bench.method.choice, user.bench.history.list
    held = [QPersistentModelIndex(each.model().index(0, 0)) for each in (methods, history)]
    user.choose(methods, methods.itemText(1))
    history.currentRowChanged.emit(0)
    assert [index.isValid() for index in held] == [True, True]


def test_two_plugins_can_be_switched_off_in_quick_succession(user):
    dialog = PluginsDialog(user.window, user.session)
    items = [dialog.tree.topLevelItem(k) for k in range(2)]
    names = [item.text(0) for item in items]
    for item in items:
        item.setCheckState(0, Qt.CheckState.Unchecked)
    user.wait()
    assert all(map(isValid, items))
    assert [item.text(3) for item in items] == ["disabled", "disabled"]
    assert user.session.preferences.get("disabled") == sorted(names)


def test_an_editor_that_is_taken_away_commits_nothing(qtbot):
    editor, heard = QLineEdit(), []
    place = column(editor)
    window = panel(column(place, QLineEdit()))
    qtbot.addWidget(window)
    window.show()
    window.activateWindow()
    qtbot.waitUntil(editor.hasFocus)
    editor.editingFinished.connect(lambda: heard.append(editor.text()))
    QTest.keyClicks(editor, "half")
    empty(place)
    assert heard == []


def test_an_export_is_of_the_run_that_was_on_show_when_it_began(user, blobs_csv, tmp_path):
    user.open(blobs_csv)
    user.run()
    user.document.select([3, 4])
    QTimer.singleShot(0, lambda: user.session.runner.show(-1))
    user.menu("Result Table", "The 2 selected", tmp_path / "two.csv")
    assert pd.read_csv(tmp_path / "two.csv")["name"].tolist() == ["p03", "p04"]


def test_renaming_does_not_bring_a_run_into_another_table(user, blobs_csv):
    user.open(blobs_csv)
    user.run()
    dialog = RenameDialog(user.window, user.session)
    user.session.paste("x,y\n1,2\n3,4\n")
    user.wait()
    dialog.accept()
    assert not user.document.runs
    assert dialog.problem.text() == "This run is no longer open."
