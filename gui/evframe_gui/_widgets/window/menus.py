"""The menus and the toolbar. Every command has its place here, and the usual shortcut."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu, QMessageBox, QSizePolicy, QToolBar, QToolButton

from evframe import __version__
from evframe._frontend import TASKS
from evframe_gui._state.session import Session
from evframe_gui._widgets.shared.appearance import appearance
from evframe_gui._widgets.shared.parts import literal
from evframe_gui._widgets.window.commands import Commands
from evframe_gui._widgets.window.dialogs import PluginsDialog, RenameDialog
from evframe_gui._widgets.window.shell import Shell
from evframe_gui._widgets.window.workbench import Workbench

Key = QKeySequence.StandardKey
_MOST_RENAMED = 200


class Menus:
    """``actions`` holds every command by its text, without ampersands or dots."""

    def __init__(
        self, window: Shell, session: Session, commands: Commands, bench: Workbench
    ) -> None:
        self._window, self._session, self._commands, self._bench = window, session, commands, bench
        self.actions: dict[str, QAction] = {}
        bar = window.menuBar()
        self._file(bar.addMenu("&File"))
        self._edit(bar.addMenu("&Edit"))
        self._view(bar.addMenu("&View"))
        self._run(bar.addMenu("&Run"))
        helps = bar.addMenu("&Help")
        self._add(helps, "&Plugins…", lambda: PluginsDialog(window, self._session).open())
        self._add(helps, "&About evframe", self._about).setMenuRole(QAction.MenuRole.AboutRole)
        self._toolbar()
        for signal in (
            self._session.runner.shown,
            self._session.runner.busy_changed,
            self._session.opened,
        ):
            signal.connect(self.enable)
        session.document.changed.connect(
            lambda fields: self.enable() if "model" in fields else None
        )
        self.enable()

    def _add(
        self, menu: QMenu, text: str, command: Callable[[], Any], shortcut: Any = None
    ) -> QAction:
        action = menu.addAction(text)
        action.triggered.connect(lambda: command())
        if shortcut:
            action.setShortcut(QKeySequence(shortcut))
        self.actions[text.replace("&", "").rstrip("…")] = action
        return action

    def _file(self, menu: QMenu) -> None:
        window, commands = self._window, self._commands
        self._add(menu, "&Open…", commands.browse, Key.Open)
        recent = menu.addMenu("Open &Recent")
        recent.aboutToShow.connect(partial(self._fill_recent, recent))
        self._add(menu, "&Paste Table", commands.paste, Key.Paste)
        inputs = menu.addMenu("&Load Pairs or Soft Labels")
        inputs.aboutToShow.connect(partial(self._fill_inputs, inputs))
        menu.addSeparator()
        self._add(menu, "&Save", commands.save, Key.Save)
        self._add(menu, "Save &As…", commands.save_as, "Ctrl+Shift+S")
        self._export = menu.addMenu("&Export")
        self._add(self._export, "Result &Table…", commands.export.table, "Ctrl+E")
        self._add(self._export, "This &Plot…", commands.export.plot)
        self._add(self._export, "This Small Ta&ble…", commands.export.listing)
        self._add(self._export, "&Report…", commands.export.report)
        self._add(self._export, "&Model…", commands.export.model)
        self._add(self._export, "Python &Script…", commands.export.script)
        menu.addSeparator()
        self._add(menu, "&Quit", window.close, "Ctrl+Q").setMenuRole(QAction.MenuRole.QuitRole)

    def _edit(self, menu: QMenu) -> None:
        window, document = self._window, self._session.document
        undo, redo = (
            document.undo_stack.createUndoAction(menu),
            document.undo_stack.createRedoAction(menu),
        )
        for name, action, keys in (("Undo", undo, Key.Undo), ("Redo", redo, Key.Redo)):
            action.setShortcuts(keys)
            menu.addAction(action)
            self.actions[name] = action
        menu.addSeparator()
        self._add(
            menu,
            "&Label Selected Rows",
            lambda: self._bench.inspector.teacher.entry.setFocus(),
            "Ctrl+L",
        )
        self._add(menu, "&Find a Row", self._bench.find_row, Key.Find)
        self._add(menu, "Select &None", lambda: document.select([]), "Ctrl+Shift+A")
        self._add(menu, "Rename &Clusters…", lambda: RenameDialog(window, self._session).open())

    def _view(self, menu: QMenu) -> None:
        window, places = self._window, QActionGroup(menu)
        for k, name in enumerate(window.PLACES, start=1):
            action = self._add(menu, f"&{name}", partial(window.go, name), f"Ctrl+{k}")
            action.setCheckable(True)
            places.addAction(action)
        menu.addSeparator()
        themes, submenu = QActionGroup(menu), menu.addMenu("&Theme")
        for name in ("System", "Light", "Dark"):
            action = self._add(submenu, f"&{name}", partial(self._choose_theme, name.lower()))
            action.setCheckable(True)
            action.setChecked(appearance().choice == name.lower())
            themes.addAction(action)

    def _run(self, menu: QMenu) -> None:
        self._add(menu, "&Run", self._bench.run, "Ctrl+R")
        self._add(menu, "&Cancel", self._session.runner.cancel, Key.Cancel)
        menu.addSeparator()
        self._add(menu, "&Use This Run's Settings", lambda: self._bench.history.reuse.trigger())
        self._add(menu, "&Try Several Values…", self._bench.open_sweep)
        self._add(menu, "&Score Another File…", self._commands.score_file)

    def _toolbar(self) -> None:
        bar = QToolBar("Places", movable=False)
        bar.toggleViewAction().setVisible(False)
        bar.addActions([self.actions[name] for name in self._window.PLACES])
        self._window.message.setSizePolicy(
            QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred
        )
        bar.addWidget(self._window.message)
        bar.addActions([self.actions["Open"], self.actions["Save"]])
        export = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        export.setText("Export ▾")
        export.setMenu(self._export)
        bar.addWidget(export)
        self._window.addToolBar(bar)

    def _about(self) -> None:
        text = f"evframe {__version__}\n\nReasoning with belief functions. BSD 3-Clause licence."
        QMessageBox.about(self._window, "About evframe", text)

    def _choose_theme(self, choice: str) -> None:
        self._session.preferences.set("theme", choice)
        appearance().choose(choice)

    def _fill_recent(self, menu: QMenu) -> None:
        menu.clear()
        for path in self._session.preferences.recent():
            menu.addAction(literal(path.name), partial(self._commands.open, path))

    def _fill_inputs(self, menu: QMenu) -> None:
        menu.clear()
        for entry in self._session.catalog.inputs("pairs", "soft_labels").values():
            title = literal(entry.title or entry.keyword)
            menu.addAction(f"{title}…", partial(self._commands.load_input, entry))

    def enable(self) -> None:
        runner, table = self._session.runner, self._session.document.table
        review = runner.review
        result = review.result if review else None
        on_show, on_a_page = (
            bool(result) and self._window.shows_a_run,
            self._window.page is not None,
        )
        conditions = dict.fromkeys(("Report", "Model"), on_show) | {
            "Result Table": on_show or (on_a_page and not self._window.shows_a_run),
            "This Plot": on_a_page,
            "This Small Table": on_a_page,
            "Use This Run's Settings": bool(result),
            "Run": table is not None and not runner.busy,
            "Cancel": runner.busy,
            "Label Selected Rows": table is not None,
            "Rename Clusters": bool(
                result
                and "groups" in TASKS[result.task].sections
                and len(result.masses.frame) <= _MOST_RENAMED
            ),
            "Find a Row": table is not None,
            "Try Several Values": table is not None and not runner.model,
            "Python Script": on_show and not (review and review.is_of_new_rows),
            "Score Another File": bool(
                runner.model or (review and review.model and review.model.predicts)
            ),
        }
        for name, enabled in conditions.items():
            self.actions[name].setEnabled(enabled)
