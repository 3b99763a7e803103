"""What to do with the table, and the columns that this purpose asks for."""

from __future__ import annotations

from functools import partial

from PySide6.QtWidgets import QFormLayout, QRadioButton, QWidget

from evframe._frontend import TASKS
from evframe_gui._state.session import Session
from evframe_gui._widgets.shared.parts import Choice, Label, column, row, tip

# For each task: a role or a setting, its caption, and what it means to leave it open.
_QUESTIONS = {
    "classification": [
        ("target", "Predict", "choose a column"),
        ("group", "Groups", "automatic"),
        ("time", "Time", "not given"),
        ("weight", "Weights", "all alike"),
    ],
    "fusion": [
        ("id", "Cases", "automatic"),
        ("source", "Sources", "automatic"),
        ("answer", "Answers", "automatic"),
        ("target", "Truth", "not known"),
    ],
}
_ROLES = ("id", "target")
_TIES = {
    "group": "A column, such as the patient, whose rows are held out together. Choose it if new "
    "rows will come from new groups.",
    "time": "A column of dates or numbers. Each row is then judged by earlier rows alone.",
    "weight": "A column that says how much each row counts, as in a survey.",
}


class PurposePanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._document = session, session.document
        self.name, self.size_label = Label(kind="heading"), Label(kind="quiet")
        self.name.setMinimumWidth(40)
        self.purposes = {name: QRadioButton(task.purpose) for name, task in TASKS.items()}
        self.questions = {
            key: Choice(key.capitalize()) for key in ("id", "source", "answer", "target", *_TIES)
        }
        for key, text in _TIES.items():
            self.questions[key].setToolTip(tip(text))
        self._form = QFormLayout()
        self._form.setContentsMargins(0, 2, 0, 0)
        self._form.setVerticalSpacing(4)
        for key, choice in self.questions.items():
            self._form.addRow(Label(), choice)
            choice.activated.connect(partial(self._answer, key))
        for name, option in self.purposes.items():
            option.clicked.connect(partial(self._choose, name))
        self.setLayout(
            column(
                row((self.name, 1), self.size_label), *self.purposes.values(), self._form, spacing=4
            )
        )
        self._document.changed.connect(self._follow)
        session.catalog.changed.connect(self._follow)
        self._follow()

    def _choose(self, task: str, checked: bool = True) -> None:
        self._session.runner.choose_purpose(task)

    def _answer(self, key: str, place: int = 0) -> None:
        name = self.questions[key].value
        if key in _ROLES:
            self._document.set_role([name] if name else [], key)
        else:
            self._document.set(**{key: name})

    def _follow(self, fields: object = None) -> None:
        table, algorithm = self._document.table, self._session.runner.algorithm
        self.name.setText(table.name if table else "No table")
        self.name.setToolTip(tip(table.path if table else ""))
        self.size_label.setText(f"{len(table):,} rows" if table else "")
        offered = {each.task for each in self._session.catalog.registry.algorithms.values()}
        for name, option in self.purposes.items():
            option.setEnabled(name in offered)
            option.setChecked(bool(algorithm and algorithm.task == name))
        asked = {
            key: texts for key, *texts in _QUESTIONS.get(algorithm.task if algorithm else "", ())
        }
        if not self._document.as_job:
            asked = {key: texts for key, texts in asked.items() if key not in _TIES}
        for key, choice in self.questions.items():
            self._form.setRowVisible(choice, key in asked)
            if key in asked:
                caption = self._form.labelForField(choice)
                assert isinstance(caption, Label)
                caption.setText(asked[key][0])
                choice.offer(
                    [
                        (f"({asked[key][1]})", None),
                        *([("(none)", "none")] if key in ("group", "time") else []),
                        *((n, n) for n in (table.names if table else ())),
                    ]
                )
                choice.choose(
                    self._document.column(key) if key in _ROLES else self._document.setting(key)
                )
