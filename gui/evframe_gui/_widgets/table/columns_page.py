"""Every column with its role, its kind, its distribution and its blanks."""

from __future__ import annotations

from functools import partial
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QItemSelectionModel, QModelIndex, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter
from PySide6.QtWidgets import (
    QFrame,
    QHeaderView,
    QInputDialog,
    QMenu,
    QStyledItemDelegate,
    QTableView,
    QWidget,
)

from evframe._frontend import ColumnProfile
from evframe_gui._state.document import TIES, Document
from evframe_gui._state.session import Session
from evframe_gui._widgets.shared.appearance import appearance
from evframe_gui._widgets.shared.grid import Index, Role
from evframe_gui._widgets.shared.page import Page
from evframe_gui._widgets.shared.parts import column, tip

ROLE_NAMES = {
    "feature": "Used",
    "ignored": "Left out",
    "id": "Identifier",
    "target": "True answer",
    "labels": "Partial labels",
    "group": "Group",
    "time": "Time",
    "weight": "Weight",
}
_ROLE_HINTS = {
    "group": "Such as the patient. Its rows are held out together, as a new patient's would be.",
    "time": "Each row is judged by earlier rows alone, as next month's would be.",
    "weight": "How much each row counts, as in a survey.",
}
KIND_NAMES = {
    "number": "Number",
    "category": "Category",
    "ordered": "Ordered",
    "date": "Date",
    "text": "Text",
    "choices": "List",
}
NAME, ROLE, KIND, SHAPE, BLANKS, CODES, VALUES = range(7)
_TITLES = ("Column", "Role", "Kind", "Distribution", "Blanks", "Means blank", "Values")
_HINTS = {
    ROLE: "Click to change the part that the column plays.",
    KIND: "Click to take it as categories, as ordered categories, or as text.",
    CODES: "Click to type values that stand for “unknown” in this column, such as 0; -99",
}


class _Columns(QAbstractTableModel):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self.document = document
        self.names: tuple[str, ...] = ()

    def profile(self, row: int) -> ColumnProfile:
        return self.document.profiles.get(self.names[row], ColumnProfile(""))

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.names)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(_TITLES)

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole
    ) -> Any:
        answers: dict[int, Any] = {
            Role.DisplayRole: _TITLES[section % len(_TITLES)],
            Role.ToolTipRole: tip(_HINTS.get(section, "")),
            Role.TextAlignmentRole: Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter,
        }
        return answers.get(role)

    def flags(self, index: Index) -> Qt.ItemFlag:
        usual = super().flags(index)
        return usual | Qt.ItemFlag.ItemIsEditable if index.column() == CODES else usual

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        name, place = self.names[index.row()], index.column()
        if role == Role.EditRole:
            return "; ".join(self.document.setting("missing_codes", {}).get(name, ()))
        if role == Role.DisplayRole:
            return self._text(index)
        if role == Role.ToolTipRole:
            return tip(_HINTS.get(place) or self._text(index))
        if role == Role.BackgroundRole and self.profile(index.row()).problem and place == VALUES:
            return appearance().tone("error")
        if role == Role.ForegroundRole:
            part = self.document.role(name)
            if place == CODES and not self.data(index, Role.EditRole):
                return appearance().tone("off")
            tone = "quiet" if part == "ignored" else "accent" if place in (ROLE, KIND) else ""
            return appearance().tone(tone) if tone else None
        return None

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        if value != self.data(index, Role.EditRole):
            self.document.set_missing_codes(
                self.names[index.row()], [*filter(None, map(str.strip, value.split(";")))]
            )
        return True

    def _text(self, index: Index) -> str:
        name, profile = self.names[index.row()], self.profile(index.row())
        unused = profile.left_out and self.document.role(name) == "ignored"
        texts = {
            NAME: name,
            ROLE: f"{ROLE_NAMES[self.document.role(name)]} ▾",
            KIND: f"{KIND_NAMES[profile.kind]} ▾" if profile.kind else "",
            BLANKS: f"{profile.n_blanks:,}" if profile.n_blanks else "",
            CODES: self.data(index, Role.EditRole) or "add…",
            VALUES: profile.problem
            or (f"Left out: {profile.left_out}" if unused else profile.summary),
        }
        return texts.get(index.column(), "")


class _Bars(QStyledItemDelegate):
    def paint(self, painter: QPainter, option: Any, index: Index) -> None:
        super().paint(painter, option, index)
        model = index.model()
        assert isinstance(model, _Columns)
        if not (bars := model.profile(index.row()).bars):
            return
        area, used = (
            QRectF(option.rect).adjusted(4, 4, -10, -4),
            model.document.role(model.names[index.row()]),
        )
        step, color = (
            min(area.width() / len(bars), 14),
            appearance().tone("off" if used in ("ignored", "id") else "accent"),
        )
        for k, share in enumerate(bars):
            height = max(share * area.height(), 1) if share else 0
            painter.fillRect(
                QRectF(area.left() + k * step, area.bottom() - height, step - 1, height), color
            )


class _View(QTableView):
    def selectionCommand(self, index: Index, event: Any = None) -> Any:
        """A plain click on a role or a kind is for all the selected columns, so they stay so."""
        is_plain_click = isinstance(event, QMouseEvent) and not event.modifiers()
        is_selected = self.selectionModel().isSelected(index)
        if is_plain_click and is_selected and index.column() in (ROLE, KIND):
            return QItemSelectionModel.SelectionFlag.NoUpdate
        return super().selectionCommand(index, event)

    def keyPressEvent(self, event: Any) -> None:
        editing = self.state() == QTableView.State.EditingState
        if event.key() in (Qt.Key.Key_Space, Qt.Key.Key_Return, Qt.Key.Key_F2) and not editing:
            self.clicked.emit(self.currentIndex())
        else:
            super().keyPressEvent(event)


class ColumnsPage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._model, self.view, self.menu = _Columns(self.document), _View(), QMenu(self)
        self.menu.setToolTipsVisible(True)
        view = self.view
        view.setModel(self._model)
        view.setAccessibleName("Columns")
        view.setItemDelegateForColumn(SHAPE, _Bars(view))
        view.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        view.setEditTriggers(QTableView.EditTrigger.NoEditTriggers)
        view.setFrameShape(QFrame.Shape.NoFrame)
        view.setProperty("soft", True)
        view.setAlternatingRowColors(True)
        view.setTabKeyNavigation(False)
        view.setShowGrid(False)
        view.setWordWrap(False)
        view.verticalHeader().hide()
        view.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 11)
        view.horizontalHeader().setHighlightSections(False)
        view.horizontalHeader().setSectionResizeMode(VALUES, QHeaderView.ResizeMode.Stretch)
        view.clicked.connect(self._change)
        self.setLayout(column(view, margin=6))
        self.depend_on("table", "roles", "settings", "profiles")
        self.document.changed.connect(
            lambda fields: self._take_names() if "table" in fields else None
        )

    def refresh(self) -> None:
        self.view.viewport().update()

    def _take_names(self) -> None:
        self._model.beginResetModel()
        self._model.names = self.document.table.names if self.document.table else ()
        self._model.endResetModel()
        width = self.fontMetrics().horizontalAdvance
        texts = {
            ROLE: "Partial labels ▾",
            KIND: "Category ▾",
            SHAPE: "0" * 14,
            BLANKS: "100,000",
            CODES: "Means blank",
        }
        texts[NAME] = max(("Column", *self._model.names[:500]), key=len)[:32]
        for place, text in texts.items():
            self.view.setColumnWidth(place, width(text) + 20)

    def _change(self, index: QModelIndex) -> None:
        if index.column() == CODES:
            self.view.edit(index)
        if index.column() not in (ROLE, KIND) or not self.document.table:
            return
        chosen = {each.row() for each in self.view.selectionModel().selectedRows()} | {index.row()}
        names = [self._model.names[row] for row in sorted(chosen)]
        self.menu.clear()
        if index.column() == ROLE:
            self._offer_roles(names)
        else:
            self._offer_kinds(names, self._model.names[index.row()])
        self.menu.popup(self.view.viewport().mapToGlobal(self.view.visualRect(index).bottomLeft()))

    def _offer_roles(self, names: list[str]) -> None:
        for role, title in ROLE_NAMES.items():
            if role not in TIES or role in self.runner.purpose.task.settings:
                action = self.menu.addAction(title, partial(self.document.set_role, names, role))
                action.setToolTip(tip(_ROLE_HINTS.get(role, "")))

    def _offer_kinds(self, names: list[str], clicked: str) -> None:
        assert self.document.table
        set_kind, plain = partial(self.document.set_kind, names), self.document.table[clicked].kind
        title = "Automatic" if plain == "text" else KIND_NAMES[plain]
        self.menu.addAction(title, partial(set_kind, "auto"))
        self.menu.addAction("Category", partial(set_kind, "category"))
        self.menu.addAction("Ordered…", partial(ask_for_order, self, self.document, clicked))
        if plain == "text":
            self.menu.addAction("Text", partial(set_kind, "text"))


def ask_for_order(parent: QWidget, document: Document, name: str) -> None:
    known = document.profiles.get(name, ColumnProfile("")).categories
    text, accepted = QInputDialog.getMultiLineText(
        parent, "Order the categories", "From least to most, one on each line:", "\n".join(known)
    )
    order = [*dict.fromkeys(filter(None, map(str.strip, text.splitlines())))]
    if accepted and order:
        document.set_kind([name], "ordered", order)
