"""The import preview: the cells, what was guessed about the file, and the means to correct it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from PySide6.QtWidgets import QCheckBox, QGridLayout, QLineEdit

from evframe.files import Column, ReadOptions
from evframe_gui._state.document import NO_ROWS
from evframe_gui._state.session import Session
from evframe_gui._widgets.shared.finder import Finder
from evframe_gui._widgets.shared.grid import Field, Grid
from evframe_gui._widgets.shared.page import Page
from evframe_gui._widgets.shared.parts import Choice, Label, Notice, column, panel, tip
from evframe_gui._widgets.table.columns_page import ROLE_NAMES

_CHOICES: dict[str, tuple[str, list[tuple[str, Any]]]] = {
    "delimiter": (
        "Separator",
        [("Comma", ","), ("Semicolon", ";"), ("Tab", "\t"), ("Bar", "|"), ("Spaces", " ")],
    ),
    "decimal": ("Decimal mark", [("Point", "."), ("Comma", ",")]),
    "header_row": ("Header", [("None", 0), *((f"Row {k}", k) for k in range(1, 41))]),
    "encoding": (
        "Encoding",
        [
            *[("UTF-8", "utf-8"), ("UTF-16", "utf-16"), ("Western", "cp1252")],
            *[("Central European", "cp1250"), ("Cyrillic", "cp1251"), ("Japanese", "cp932")],
            *[("Chinese", "gb18030"), ("Mac Roman", "mac-roman")],
        ],
    ),
    "sheet": ("Sheet", []),
}


class CellsPage(Page):
    def __init__(self, session: Session, confirm: Callable[[Callable[[], None]], None]) -> None:
        super().__init__(session)
        self._confirm, self._unread = confirm, False
        self.choices = {name: Choice(title, least=4) for name, (title, _) in _CHOICES.items()}
        self.missing = QLineEdit(placeholderText="such as -999")
        self.missing.setAccessibleName("Means blank")
        self.missing.setToolTip(tip("Texts that stand for a missing value. Part them with ;"))
        self._titles = {name: Label(title, "quiet") for name, (title, _) in _CHOICES.items()}
        options = QGridLayout()
        options.setContentsMargins(0, 0, 0, 0)
        options.setVerticalSpacing(2)
        for k, (name, choice) in enumerate(self.choices.items()):
            options.addWidget(self._titles[name], 0, k)
            options.addWidget(choice, 1, k)
            options.setColumnStretch(k, 1)
            choice.activated.connect(lambda _, name=name: self._override(name))
        options.addWidget(Label("Means blank", "quiet"), 0, len(self.choices))
        options.addWidget(self.missing, 1, len(self.choices))
        self.missing.returnPressed.connect(lambda: self._override("missing_words"))
        self.merge_case = QCheckBox("Ignore case")
        self.merge_case.setToolTip(tip("Take Road and road as one value."))
        self.merge_case.clicked.connect(lambda: self._override("merge_case"))
        options.addWidget(self.merge_case, 2, 0, 1, 2)
        self.options = panel(options)
        self.problem, self.notes = Notice(), Label(kind="quiet", wrap=True)
        self.grid, self.finder = Grid("The table's cells"), Finder(session)
        parts = self.options, self.problem, self.notes, self.finder
        self.setLayout(column(*parts, (self.grid, 1), margin=8))
        self.finder.found.connect(self._restrict)
        self.grid.picked.connect(self.document.select)
        self.document.selection_changed.connect(self._highlight)
        self.document.changed.connect(self._follow)
        session.unreadable.connect(self._refuse)

    def refresh(self) -> None:
        table = self.document.table
        self.options.setVisible(self.session.reader is not None)
        if table is None or self._unread:
            return
        self._show_options(table.options, table.sheets)
        places = Field("row", lambda i: str(table.file_rows[i]), lambda: table.file_rows, True)
        self.grid.fill([places, *map(self._field, table)], len(table))
        self.finder.offer({cells.name: cells for cells in table}, len(table))
        self.problem.clear()
        self.notes.hide()
        first = min(
            (
                int(c.bad[0])
                for c in table
                if len(c.bad) and self.document.role(c.name) == "feature"
            ),
            default=0,
        )
        self._highlight()
        self.grid.scrollTo(self.grid.model().index(first, 0))

    def _follow(self, fields: set[str]) -> None:
        self._unread &= "table" not in fields
        if fields & {"table", "roles", "profiles"}:
            self.invalidate()

    def _restrict(self) -> None:
        if (table := self.document.table) and not (self._stale or self._unread):
            matches = self.finder.matches
            self.grid.restrict(
                np.arange(len(table)) if matches is None else np.flatnonzero(matches)
            )

    def _highlight(self) -> None:
        findings = self.runner.findings
        is_turned = findings is not None and findings.result.spec.layout == "transposed"
        if (table := self.document.table) and not (self._stale or self._unread):
            rows = self.document.selection
            self.grid.highlight(NO_ROWS if is_turned else rows[rows < len(table)])

    def _refuse(self, message: str, details: str) -> None:
        self._unread = True
        self.options.show()
        self._show_options(ReadOptions(**self.session.read_options), (), guessing=True)
        self.grid.fill([], 0)
        self.notes.say("Your earlier table is still open." if self.document.table else "")
        self.problem.say(message, details)

    def _show_options(
        self, options: ReadOptions, sheets: tuple[str, ...], guessing: bool = False
    ) -> None:
        for name, choice in self.choices.items():
            value = getattr(options, name)
            items = [(sheet, sheet) for sheet in sheets] if name == "sheet" else _CHOICES[name][1]
            if value not in dict(map(reversed, items)):  # type: ignore[arg-type]
                items = [("Guess" if value is None else str(value), value), *items]
            choice.offer(items)
            choice.choose(value)
            applies = value is not None or name == "decimal" or (guessing and name != "sheet")
            choice.setVisible(applies)
            self._titles[name].setVisible(applies)
        self.missing.setText("; ".join(options.missing_words))
        self.merge_case.setChecked(options.merge_case)

    def _override(self, name: str) -> None:
        words = tuple(filter(None, map(str.strip, self.missing.text().split(";"))))
        typed = {"missing_words": words, "merge_case": self.merge_case.isChecked()}
        value = typed[name] if name in typed else self.choices[name].value
        earlier = {} if name == "sheet" else self.session.read_options
        self._confirm(lambda: self.session.reread({**earlier, name: value}, keep=True))
        self.invalidate()

    def _field(self, cells: Column) -> Field:
        role, numbers = self.document.role(cells.name), cells.numbers

        def tone(line: int) -> str:
            if numbers is None or role != "feature" or not np.isnan(numbers[line]):
                return ""
            return "error" if line in cells.bad else "warning"

        def text(line: int) -> str:
            parsed = role == "feature" and numbers is not None and not np.isnan(numbers[line])
            return f"{numbers[line]:.8g}" if parsed and numbers is not None else cells.cell(line)

        name = cells.name if role == "feature" else f"{cells.name} ({ROLE_NAMES[role].lower()})"
        return Field(
            name,
            text,
            lambda: cells.text if numbers is None else numbers,
            numbers is not None,
            tone,
        )
