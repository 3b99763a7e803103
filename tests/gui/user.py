"""Someone at the app, who has only a mouse, a keyboard and their eyes."""

import numpy as np
from PySide6.QtCore import QPointF, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QApplication,
    QFileDialog,
    QLineEdit,
    QMessageBox,
    QPushButton,
)

from evframe_gui._state.session import Session
from evframe_gui._widgets.table.columns_page import ROLE
from evframe_gui._widgets.window.main_window import MainWindow

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
DISCARD = QMessageBox.StandardButton.Discard


class User:
    def __init__(self, qtbot):
        self.qtbot, self.session = qtbot, Session()
        self.window = MainWindow(self.session)
        self.bench, self.document = self.window.workbench, self.session.document
        self.window.resize(1280, 720)
        self.window.show()
        self.window.activateWindow()
        qtbot.wait(1)

    def wait(self):
        self.qtbot.wait(1)
        self.qtbot.waitUntil(lambda: self.session.engine.idle, timeout=120_000)
        self.qtbot.wait(1)

    def click(self, widget, wait=True):
        assert widget.isVisible()
        assert widget.isEnabled()
        QTest.mouseClick(widget, LEFT, pos=widget.rect().center())
        if wait:
            self.wait()

    def type(self, widget, text, enter=False):
        assert widget.isVisible()
        field = widget.findChild(QLineEdit) or widget
        field.selectAll()
        QTest.keyClicks(widget if isinstance(widget, QAbstractSpinBox) else field, text)
        if enter:
            QTest.keyClick(field, Qt.Key.Key_Return)
        self.wait()

    def press(self, key, modifiers=PLAIN, widget=None):
        QTest.keyClick(widget or self.window, key, modifiers)

    def choose(self, choice, text):
        assert choice.isVisible()
        place = choice.findText(text, Qt.MatchFlag.MatchStartsWith)
        assert place >= 0, text
        choice.showPopup()
        choice.view().setCurrentIndex(choice.model().index(place, 0))
        QTest.keyClick(choice.view(), Qt.Key.Key_Return)
        self.wait()

    def tab(self, tabs, text):
        (place,) = (
            k for k in range(tabs.count()) if text in tabs.tabText(k) and tabs.isTabVisible(k)
        )
        QTest.mouseClick(tabs.tabBar(), LEFT, pos=tabs.tabBar().tabRect(place).center())
        self.wait()

    def click_cell(self, view, row, column=0, modifiers=PLAIN):
        index = view.model().index(row, column)
        view.scrollTo(index)
        QTest.mouseClick(view.viewport(), LEFT, modifiers, view.visualRect(index).center())
        self.wait()

    def exhibit(self, gallery, title):
        (item,) = gallery.list.findItems(title, Qt.MatchFlag.MatchExactly)
        self.click_cell(gallery.list, gallery.list.row(item))
        return gallery.figure

    def spot(self, canvas, x, y):
        return canvas.mapFromScene(canvas.getViewBox().mapViewToScene(QPointF(x, y)))

    def click_plot(self, canvas, x, y):
        QTest.mouseMove(canvas.viewport(), self.spot(canvas, x, y))
        QTest.mouseClick(canvas.viewport(), LEFT, pos=self.spot(canvas, x, y))
        self.wait()

    def drag(self, canvas, start, end):
        QTest.mousePress(canvas.viewport(), LEFT, pos=self.spot(canvas, *start))
        for point in np.linspace(start, end, 4):
            self.qtbot.wait(20)
            QTest.mouseMove(canvas.viewport(), self.spot(canvas, *point))
        QTest.mouseRelease(canvas.viewport(), LEFT, pos=self.spot(canvas, *end))
        self.wait()

    def answer(self, *answers):
        """Deal with the next dialogs: a path for a file dialog, a button for a question."""

        def poll():
            dialog = QApplication.activeModalWidget()
            if not isinstance(dialog, QFileDialog | QMessageBox):
                QTimer.singleShot(10, self.window, poll)
                return
            if answers[1:]:
                QTimer.singleShot(30, self.window, lambda: self.answer(*answers[1:]))
            if isinstance(dialog, QMessageBox):
                texts = {each.text(): each for each in dialog.buttons()}
                (texts.get(answers[0]) or dialog.button(answers[0])).click()
            else:
                dialog.findChild(QLineEdit, "fileNameEdit").setText(str(answers[0]))
                dialog.accept()

        QTimer.singleShot(0, self.window, poll)

    def menu(self, name, *answers):
        action = self.window.menus.actions[name]
        assert action.isEnabled()
        if answers:
            self.answer(*answers)
        action.trigger()
        self.wait()

    def open(self, path):
        self.menu("Open", path)

    def begin(self, task, path):
        """From a purpose's card on the first view."""
        self.answer(path)
        self.click(self.window.welcome.purposes[task])

    def tab_names(self):
        tabs = self.bench.tabs
        return [tabs.tabText(k) for k in range(tabs.count()) if tabs.isTabVisible(k)]

    def set_column(self, column, place, choice):
        """Pick from the menu of a cell on the Columns page."""
        page = self.bench.columns
        self.tab(self.bench.tabs, "Columns")
        self.click_cell(page.view, self.document.table.names.index(column), place)
        (action,) = (action for action in page.menu.actions() if action.text() == choice)
        QTest.mouseClick(page.menu, LEFT, pos=page.menu.actionGeometry(action).center())
        self.wait()

    def give_role(self, column, role):
        self.set_column(column, ROLE, role)

    def tick(self, box):
        assert box.isVisible()
        self.press(Qt.Key.Key_Space, widget=box)
        self.wait()

    def as_in_the_paper(self, method):
        self.choose(self.bench.method.choice, method)
        if not self.bench.method.paper.isChecked():
            self.tick(self.bench.method.paper)

    def button(self, text, within=None):
        buttons = (within or self.window).findChildren(QPushButton)
        return next(each for each in buttons if each.text() == text and each.isVisible())

    def run(self, method=None, **values):
        if method:
            self.choose(self.bench.method.choice, method)
        for name, value in values.items():
            self.type(self.bench.method.form.editors[name], str(value))
        self.click(self.bench.method.run_button)
        assert not self.bench.problem.text()


def cells(grid, name):
    """A column of a table, as it is shown."""
    model = grid.model()
    headers = [model.headerData(k, Qt.Orientation.Horizontal) for k in range(model.columnCount())]
    return [model.index(row, headers.index(name)).data() for row in range(model.rowCount())]


def legend(figure):
    return [entry.text for entry in figure.legend.entries()]
