"""The main window: the welcome view, the workbench and the fusion view, one at a time."""

from __future__ import annotations

from functools import cached_property, partial
from importlib import resources
from pathlib import Path
from typing import Any

from PySide6.QtCore import QByteArray, QSize, Qt, QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QSplitter, QStackedWidget

from evframe._frontend import describe_failure
from evframe_gui._state.document import Rows
from evframe_gui._state.session import Session
from evframe_gui._widgets.home.welcome import Welcome
from evframe_gui._widgets.one_case.one_case_page import OneCasePage
from evframe_gui._widgets.shared.appearance import appearance
from evframe_gui._widgets.shared.page import Page
from evframe_gui._widgets.shared.parts import Label, Notice, column, panel
from evframe_gui._widgets.window.commands import Commands
from evframe_gui._widgets.window.menus import Menus
from evframe_gui._widgets.window.shell import Shell
from evframe_gui._widgets.window.workbench import Workbench


class MainWindow(Shell):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self._closing = session, False
        appearance().choice = session.preferences.get("theme", "system")
        self.commands = Commands(self, session)
        self.message, self.problem = Label(kind="quiet"), Notice(closable=True)
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._fading = QTimer(self, singleShot=True, interval=8000)
        self._fading.timeout.connect(self.message.clear)
        self.welcome, self.workbench = Welcome(session), Workbench(session, self.commands)
        self._stack = QStackedWidget()
        self._stack.addWidget(self.welcome)
        self._stack.addWidget(self.workbench)
        self.setCentralWidget(panel(column(self.problem, (self._stack, 1), spacing=0)))
        self.menus = Menus(self, session, self.commands, self.workbench)
        self.setWindowIcon(QIcon(str(resources.files("evframe_resources") / "icon.svg")))
        self.setAcceptDrops(True)

        self.welcome.chosen.connect(self.commands.open)
        self.welcome.browse.connect(self.commands.browse)
        self.welcome.paste.connect(self.commands.paste)
        self.welcome.fuse.connect(partial(self.go, "One Case"))
        self.welcome.restore.connect(
            lambda path: self.commands.confirm(partial(session.restore, path))
        )
        self.workbench.answer.case_opened.connect(partial(self.go, "One Case"))
        session.said.connect(self._say)
        session.failed.connect(self._fail)
        session.opened.connect(self._show_opened)
        session.reading.connect(partial(self.go, "Analyse"))
        session.unreadable.connect(lambda: self._say(""))
        session.document.changed.connect(self._show_title)
        session.document.saved.connect(self._show_title)
        # Only now: under a style sheet, Qt restyles every child each time a panel is nested.
        appearance().choose(appearance().choice)
        self._restore_layout()
        self._show_title()
        self.go("Home")
        if failed := [p.name for p in session.catalog.registry.plugins if p.state == "failed"]:
            text = f"These plugins failed to load: {', '.join(failed)}. Help > Plugins says why."
            self.problem.say(text, kind="warning")

    @cached_property
    def one_case(self) -> OneCasePage:
        page = OneCasePage(self.session)
        self._stack.addWidget(page)
        return page

    def go(self, place: str) -> None:
        names = dict(zip(self.PLACES, ("welcome", "workbench", "one_case"), strict=True))
        self._stack.setCurrentWidget(getattr(self, names[place]))
        self.menus.actions[place].setChecked(True)
        self.menus.enable()

    @property
    def shows_a_run(self) -> bool:
        return self._stack.currentWidget() is self.workbench

    @property
    def page(self) -> Page | None:
        shown = self.workbench.page if self.shows_a_run else self._stack.currentWidget()
        return shown if isinstance(shown, Page) else None

    def rows_on_show(self) -> Rows | None:
        bench = self.workbench
        return bench.scatter.rows_on_show() if bench.page is bench.scatter else None

    def show_exception(self, error: BaseException) -> None:
        message, details = describe_failure(error)
        self._fail(f"Something went wrong, but your work is still here. {message}", details)

    def dragEnterEvent(self, event: Any) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: Any) -> None:
        path = next(Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile())
        event.acceptProposedAction()
        QTimer.singleShot(0, self, partial(self.commands.open, path))  # once the drag has ended

    def closeEvent(self, event: Any) -> None:
        if self.session.document.modified and not self._closing:
            event.ignore()
            self.commands.confirm(self._close_anyway)
            return
        layout = [self.saveGeometry(), *(splitter.saveState() for splitter in self._splitters())]
        self.session.preferences.set("splitters", [bytes(state.data()).hex() for state in layout])
        self.session.close()

    def _close_anyway(self) -> None:
        self._closing = True
        QTimer.singleShot(0, self, self.close)

    def _splitters(self) -> list[QSplitter]:
        return [self.workbench, self.workbench.scatter.splitter]

    def _restore_layout(self) -> None:
        self.resize(self.screen().availableSize().boundedTo(QSize(1440, 880)))
        states = [
            QByteArray.fromHex(str(text).encode())
            for text in self.session.preferences.get("splitters", [])
        ]
        restorers = [
            self.restoreGeometry,
            *(splitter.restoreState for splitter in self._splitters()),
        ]
        for restore, state in zip(restorers, states, strict=False):
            restore(state)

    def _say(self, text: str) -> None:
        self.message.setText(text)
        if text.endswith("…") and self.problem.property("notice") == "error":
            self.problem.clear()  # the user has moved on to something else
        self._fading.stop() if text.endswith("…") else self._fading.start()

    def _fail(self, message: str, details: str) -> None:
        self._say("")
        self.problem.say(message, details)

    def _show_opened(self) -> None:
        project = self.session.document.project
        if self.problem.property("notice") == "error":
            self.problem.clear()
        self.go("One Case" if project.sources and not project.table else "Analyse")

    def _show_title(self) -> None:
        document = self.session.document
        name = (
            document.path.name if document.path else document.table.name if document.table else ""
        )
        self.setWindowTitle(
            f"{name.replace('[*]', '[*][*]')}[*] – evframe" if name else "evframe[*]"
        )
        self.setWindowModified(document.modified)
