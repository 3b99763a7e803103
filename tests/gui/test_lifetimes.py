"""Nothing is destroyed while it is handling a click or a key."""

from PySide6.QtCore import QPersistentModelIndex, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLineEdit
from shiboken6 import isValid

from evframe_gui._widgets.shared.parts import column, empty, panel
from evframe_gui._widgets.window.dialogs import PluginsDialog


def test_enter_labels_a_row_while_a_suggestion_shows(user, blobs_csv):
    user.open(blobs_csv)
    user.run()
    user.document.select([4])
    entry = user.bench.inspector.teacher.entry
    completer = entry.completer()
    user.document.select([5])
    assert entry.completer() is completer  # or the next lines would crash the tests
    entry.setFocus()
    user.type(entry, "A")
    assert completer.popup().isVisible()
    user.press(Qt.Key.Key_Return, widget=completer.popup())
    assert user.document.project.row_labels == {5: ("A",)}
    assert not completer.popup().isVisible()

    user.type(entry, "Alder", enter=True)
    user.document.select([6])
    user.type(entry, "Al")
    assert completer.currentCompletion() == "Alder"
    completer.popup().hide()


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
