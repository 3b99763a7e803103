"""The table's columns, each with its role."""

from __future__ import annotations

from functools import partial
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt
from PySide6.QtWidgets import QCheckBox, QHeaderView, QMenu, QTableView, QWidget

from evframe_gui._state.document import Document
from evframe_gui._widgets.shared.appearance import appearance
from evframe_gui._widgets.shared.grid import Index, Role
from evframe_gui._widgets.shared.parts import Choice, Label, column, row, tip

ROLE_NAMES = {
    "feature": "Feature",
    "id": "Identifier",
    "target": "True class",
    "labels": "Partial labels",
    "ignored": "Ignored",
}
_BLANKS = [("Refuse", "refuse"), ("Drop rows", "drop"), ("Fill in", "impute")]


class _Roles(QAbstractTableModel):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self.document = document
        self.names: tuple[str, ...] = ()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.names)

    def columnCount(self, parent: Index | None = None) -> int:
        return 2

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        name = self.names[index.row()]
        if role == Role.DisplayRole:
            return f"{ROLE_NAMES[self.document.role(name)]} ▾" if index.column() else name
        if role == Role.TextAlignmentRole and index.column():
            return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        if role == Role.ForegroundRole:
            tones = {"ignored": "off", "feature": "quiet" if index.column() else ""}
            tone = tones.get(self.document.role(name), "accent" if index.column() else "")
            return appearance().tone(tone) if tone else None
        return tip(name) if role == Role.ToolTipRole else None


class _RoleList(QTableView):
    def keyPressEvent(self, event: Any) -> None:
        if event.key() in (Qt.Key.Key_Space, Qt.Key.Key_Return, Qt.Key.Key_F2):
            self.clicked.emit(self.currentIndex().siblingAtColumn(1))
        else:
            super().keyPressEvent(event)


class DataPanel(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document, self._model = document, _Roles(document)
        self.name, self.size_label = Label(kind="heading"), Label(kind="quiet")
        self.name.setMinimumWidth(40)
        self.roles = roles = _RoleList()
        roles.setModel(self._model)
        roles.setAccessibleName("Columns and their roles")
        roles.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        roles.setTabKeyNavigation(False)
        roles.setShowGrid(False)
        roles.setWordWrap(False)
        roles.verticalHeader().hide()
        roles.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        roles.horizontalHeader().hide()
        roles.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        roles.setColumnWidth(1, self.fontMetrics().horizontalAdvance("Partial labels ▾") + 12)
        roles.clicked.connect(lambda index: self._offer(index) if index.column() else None)
        roles.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        roles.customContextMenuRequested.connect(lambda at: self._offer(roles.indexAt(at)))
        self.menu = QMenu(self)
        for role, name in ROLE_NAMES.items():
            self.menu.addAction(name, partial(self._assign, role))
        self.scale = QCheckBox("Standardise")
        self.scale.setToolTip(tip("Give every feature mean 0 and spread 1, so no unit dominates."))
        self.scale.clicked.connect(lambda on: document.set(scale=on))
        self.missing = Choice("Blanks", _BLANKS)
        self.missing.setToolTip(tip("What to do with blank cells. Filling in uses the median."))
        self.missing.activated.connect(lambda: document.set(missing=self.missing.value))
        options = row((self.scale, 1), "Blanks", self.missing)
        self.setLayout(column(row((self.name, 1), self.size_label), roles, options, spacing=5))
        document.changed.connect(self._follow)
        self._follow({"table"})

    def _follow(self, fields: set[str]) -> None:
        table = self._document.table
        if "table" in fields:
            self._model.beginResetModel()
            self._model.names = table.names if table else ()
            self._model.endResetModel()
            self.name.setText(table.name if table else "No table")
            self.name.setToolTip(tip(table.path if table else ""))
            self.size_label.setText(f"{len(table):,} rows" if table else "")
            lines = min(max(len(self._model.names), 2), 7)
            self.roles.setFixedHeight(lines * self.roles.verticalHeader().defaultSectionSize() + 3)
        self.roles.viewport().update()
        self.scale.setChecked(self._document.setting("scale", True))
        self.missing.choose(self._document.setting("missing", "refuse"))

    def _offer(self, index: QModelIndex) -> None:
        if index.isValid():
            if not self.roles.selectionModel().isSelected(index):
                self.roles.selectRow(index.row())
            corner = self.roles.visualRect(index.siblingAtColumn(1)).bottomLeft()
            self.menu.popup(self.roles.viewport().mapToGlobal(corner))

    def _assign(self, role: str) -> None:
        chosen = self.roles.selectionModel().selectedRows()
        self._document.set_role([self._model.names[index.row()] for index in chosen], role)
        self.roles.clearSelection()
