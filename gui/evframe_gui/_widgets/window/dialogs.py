"""The few things that get a window of their own."""

from __future__ import annotations

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLineEdit,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from evframe import InputError
from evframe_gui._state.session import Session
from evframe_gui._widgets.shared.parts import (
    Label,
    Notice,
    column,
    panel,
    scrolling,
)

Buttons = QDialogButtonBox.StandardButton


class _Dialog(QDialog):
    def __init__(self, parent: QWidget, title: str, buttons: Buttons) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.buttons = QDialogButtonBox(buttons)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)


class RenameDialog(_Dialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, "Rename clusters", Buttons.Ok | Buttons.Cancel)
        self._document = session.document
        self._result = self._document.runs[session.runner.index]
        self.names = [QLineEdit(str(label)) for label in self._result.masses.frame]
        form, self.problem = QFormLayout(), Notice()
        for name in self.names:
            form.addRow(Label(name.text()), name)
        self.setLayout(column(scrolling(panel(form)), self.problem, self.buttons, margin=10))
        self.resize(360, min(110 + 32 * len(self.names), 520))

    def accept(self) -> None:
        names = [name.text().strip() for name in self.names]
        try:
            if not all(names):
                raise InputError("Every cluster needs a name.")
            if twice := [name for name in names if names.count(name) > 1]:
                raise InputError(f"The name {twice[0]!r} is repeated.")
            if self._result not in self._document.runs:  # another table has arrived meanwhile
                raise InputError("This run is no longer open.")
            renamed = self._result.renamed(names)
        except InputError as error:
            self.problem.say(str(error))
            return
        self._document.replace_run(self._document.runs.index(self._result), "renaming", renamed)
        super().accept()


class PluginsDialog(_Dialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, "Plugins", Buttons.Close)
        self._catalog = session.catalog
        self.tree = QTreeWidget()
        self.tree.setRootIsDecorated(False)
        self.tree.setAccessibleName("Plugins")
        self.tree.setHeaderLabels(["Plugin", "Package", "Version", "State", "Provides"])
        self.cause = Notice()
        hint = Label(
            "Untick a plugin to switch it off. Its earlier runs can still be seen.", "quiet"
        )
        self.setLayout(column(hint, (self.tree, 1), self.cause, self.buttons, margin=12))
        self.tree.currentItemChanged.connect(self._explain)
        self.tree.itemChanged.connect(self._switch)
        self.resize(860, 460)
        plugins = sorted(self._catalog.registry.plugins, key=lambda p: p.state != "failed")
        self._items = {plugin.name: QTreeWidgetItem(self.tree) for plugin in plugins}
        self._fill()
        if first := self.tree.topLevelItem(0):
            self.tree.setCurrentItem(first)

    def _fill(self) -> None:
        """In place, since the item that was ticked is still being handled."""
        self._plugins = {plugin.name: plugin for plugin in self._catalog.registry.plugins}
        with QSignalBlocker(self.tree):
            for name, item in self._items.items():
                plugin = self._plugins[name]
                provided = ", ".join(self._title(*entry) for entry in plugin.provides)
                texts = name, plugin.package, plugin.version, plugin.state, provided or plugin.cause
                for k, text in enumerate(texts):
                    item.setText(k, text)
                if name not in self._catalog.fixed_off:
                    on = plugin.state != "disabled"
                    item.setCheckState(0, Qt.CheckState.Checked if on else Qt.CheckState.Unchecked)
        for k in range(4):
            self.tree.setColumnWidth(k, max(self.tree.sizeHintForColumn(k), 60) + 24)

    def _title(self, kind: str, name: str) -> str:
        algorithms = self._catalog.registry.algorithms
        return algorithms[name].title if kind == "algorithm" else f"{kind} {name}"

    def _explain(self, item: QTreeWidgetItem | None) -> None:
        if item:
            plugin = self._plugins[item.text(0)]
            self.cause.say(
                plugin.cause, plugin.traceback, "error" if plugin.state == "failed" else "info"
            )

    def _switch(self, item: QTreeWidgetItem) -> None:
        self._catalog.switch(item.text(0), item.checkState(0) == Qt.CheckState.Checked)
        self._fill()
        self._explain(self.tree.currentItem())
