"""What to do with the table, and the columns that this purpose asks for."""

from __future__ import annotations

from functools import partial
from typing import Any

from PySide6.QtWidgets import QFormLayout, QRadioButton, QWidget

from evframe._frontend import TASKS
from evframe_gui._state.purpose import AMOUNTS, CLASSES, PURPOSES
from evframe_gui._state.session import Session
from evframe_gui._widgets.shared.parts import Choice, Label, column
from evframe_gui._widgets.table.columns_page import ask_for_order

# For each task: a role or a setting, its caption, and what it means to leave it open.
_PREDICTING = [("target", "Predict", "choose a column"), ("as", "As", "")]
_QUESTIONS = {
    CLASSES: _PREDICTING,
    AMOUNTS: _PREDICTING,
    "fusion": [
        ("layout", "Layout", "automatic"),
        ("id", "Cases", "automatic"),
        ("source", "Sources", "automatic"),
        ("answer", "Answers", "automatic"),
        ("answers", "As", "automatic"),
        ("target", "Truth", "not known"),
    ],
}
_ROLES = ("id", "target")
_OFFERS = {
    "as": [
        ("classes or grades", "auto"),
        ("unordered classes", "category"),
        ("grades, in my order…", "ordered"),
        ("an amount", "amount"),
    ],
    "layout": [
        ("a row for each case", "wide"),
        ("a row for each answer", "long"),
        ("a row for each source", "transposed"),
        ("counts of each answer", "counts"),
    ],
    "answers": [(kind, kind) for kind in ("labels", "grades", "amounts")],
}


class PurposePanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._document, self._purpose = session.document, session.runner.purpose
        self.purposes = {name: QRadioButton(title) for name, title in PURPOSES.items()}
        keys = ("layout", "id", "source", "answer", "answers", "target", "as")
        self.questions = {key: Choice(key.capitalize()) for key in keys}
        self._form = QFormLayout()
        self._form.setContentsMargins(0, 2, 0, 0)
        self._form.setVerticalSpacing(4)
        for key, choice in self.questions.items():
            self._form.addRow(Label(), choice)
            choice.activated.connect(partial(self._answer, key))
        for name, option in self.purposes.items():
            option.clicked.connect(partial(self._choose, name))
        self.setLayout(column(*self.purposes.values(), self._form, spacing=4))
        self._document.changed.connect(self._follow)
        session.catalog.changed.connect(self._follow)
        self._follow()

    def _choose(self, task: str, checked: bool = True) -> None:
        self._purpose.choose(task)

    def _answer(self, key: str, place: int = 0) -> None:
        value = self.questions[key].value
        if key in _ROLES:
            self._document.set_role([value] if value else [], key)
        elif key == "as":
            self._predict_as(value)
        else:
            self._document.set(**{key: value})

    def _predict_as(self, kind: str) -> None:
        if target := self._document.column("target"):
            if kind == "ordered":
                ask_for_order(self, self._document, target)
            else:
                self._document.set_kind([target], kind)
        self._purpose.switch_to(AMOUNTS if kind == "amount" else CLASSES)
        self._follow()

    def _follow(self, fields: object = None) -> None:
        table, task = self._document.table, self._purpose.task
        for name, option in self.purposes.items():
            option.setEnabled(bool(self._purpose.methods(name)))
            option.setChecked(TASKS[name].purpose == task.purpose)
        asked = {key: texts for key, *texts in _QUESTIONS.get(task.name, ())}
        columns = [(name, name) for name in (table.names if table else ())]
        for key, choice in self.questions.items():
            self._form.setRowVisible(choice, key in asked)
            if key in asked:
                caption, (title, left_open) = self._form.labelForField(choice), asked[key]
                assert isinstance(caption, Label)
                caption.setText(title)
                choice.offer(
                    [(f"({left_open})", None)] * bool(left_open) + [*_OFFERS.get(key, columns)]
                )
                choice.choose(self._chosen(key))

    def _chosen(self, key: str) -> Any:
        document = self._document
        if key != "as":
            return document.column(key) if key in _ROLES else document.setting(key)
        if self._purpose.task.name == AMOUNTS:
            return "amount"
        target = document.column("target")
        if target in document.setting("orders", {}):
            return "ordered"
        return "category" if target in document.setting("categories", []) else "auto"
