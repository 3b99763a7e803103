"""A form made from parameter declarations. No method has a handwritten one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QEvent, QObject, QSignalBlocker, Signal
from PySide6.QtWidgets import QCheckBox, QFormLayout, QLineEdit, QSpinBox, QWidget

from evframe import InputError
from evframe.plugin import ParameterInfo
from evframe_gui._widgets.shared.parts import Choice, Fold, Label, Notice, column, panel, tip


class Form(QWidget):
    edited = Signal()

    def __init__(self, infos: Sequence[ParameterInfo], values: Mapping[str, Any]) -> None:
        super().__init__()
        self.infos = {info.name: info for info in infos}
        self.editors: dict[str, Any] = {}
        self.help = Label(kind="quiet", wrap=True)
        self.problem = Notice()
        basic, advanced = QFormLayout(), QFormLayout()
        for layout in (basic, advanced):
            layout.setContentsMargins(0, 0, 0, 0)
            layout.setVerticalSpacing(5)
            layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for info in infos:
            editor = self.editors[info.name] = self._editor(info)
            label = Label(info.label)
            label.setMinimumWidth(100)
            for widget in (label, editor):
                widget.setToolTip(tip(_help(info)))
            editor.setAccessibleName(info.label)
            editor.installEventFilter(self)
            (advanced if info.advanced else basic).addRow(label, editor)
        folded = panel(advanced)
        self.fold = Fold("Advanced", folded)
        self.setLayout(column(basic, self.fold, folded, self.problem, self.help, spacing=5))
        if not advanced.rowCount():
            self.fold.hide()
        self.help.hide()
        self.show_values(values)

    def show_values(self, values: Mapping[str, Any]) -> None:
        for name, editor in self.editors.items():
            info = self.infos[name]
            value = values.get(name, info.default)
            with QSignalBlocker(editor):
                if isinstance(editor, QCheckBox):
                    editor.setChecked(bool(value))
                elif isinstance(editor, QSpinBox):
                    editor.setValue(value)
                elif isinstance(editor, Choice):
                    editor.choose(value)
                    editor.setCurrentText(in_words(info, value))
                else:
                    editor.setText(in_words(info, value))
        self.problem.clear()

    def values(self) -> dict[str, Any] | None:
        """What differs from the defaults; or ``None``, with the reason shown, if any is invalid."""
        found = {}
        for name, editor in self.editors.items():
            info, text = self.infos[name], _text(editor)
            try:
                if text != in_words(info, info.default):
                    named = {in_words(info, value): value for value in _offered(info)}
                    found[name] = (
                        named[text] if text in named else replace(info, name=info.label).parse(text)
                    )
            except InputError as error:
                self.problem.say(str(error))
                self.fold.setChecked(self.fold.isChecked() or info.advanced)
                return None
        self.problem.clear()
        return found

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusIn:
            name = next(name for name, editor in self.editors.items() if editor is watched)
            self.help.say(f"{self.infos[name].label}: {_help(self.infos[name])}")
        return False

    def _editor(self, info: ParameterInfo) -> QWidget:
        kinds = set(info.kinds) - {"object"}
        if kinds == {"bool"} and not info.choices:
            box = QCheckBox()
            box.toggled.connect(self.edited)
            return box
        if kinds == {"int"} and not info.choices:
            spin = QSpinBox()
            low = info.ge if info.ge is not None else -(10**9) if info.gt is None else info.gt + 1
            high = info.le if info.le is not None else 2**31 - 1 if info.lt is None else info.lt - 1
            spin.setRange(int(low), int(high))
            spin.setMinimumWidth(60)
            spin.valueChanged.connect(self.edited)
            return spin
        if offered := _offered(info):
            choice = Choice(
                info.label, ((in_words(info, value), value) for value in offered), least=5
            )
            choice.setEditable(bool(kinds - {"none", "bool"}))
            choice.setInsertPolicy(Choice.InsertPolicy.NoInsert)
            choice.currentTextChanged.connect(self.edited)
            return choice
        line = QLineEdit()
        line.setMinimumWidth(60)
        line.textChanged.connect(self.edited)
        return line


def in_words(info: ParameterInfo, value: Any) -> str:
    """A value as a form shows it: with no ``None``, ``True`` or underscore."""
    if value is None:
        return "none" if "auto" in info.choices else "automatic"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, str) and value in info.choices:
        return "automatic" if value == "auto" else value.replace("_", " ")
    return info.format(value)


def _offered(info: ParameterInfo) -> list[Any]:
    values: dict[str, list[Any]] = {"none": [None], "bool": [True, False]}
    return [*info.choices, *(value for kind in info.kinds for value in values.get(kind, ()))]


def _text(editor: Any) -> str:
    if isinstance(editor, QCheckBox):
        return "yes" if editor.isChecked() else "no"
    if isinstance(editor, QSpinBox):
        return str(editor.value())
    return editor.currentText() if isinstance(editor, Choice) else editor.text()


def _help(info: ParameterInfo) -> str:
    return f"{info.help} The default is {in_words(info, info.default)}.".strip()
