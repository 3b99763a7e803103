"""A run's rows as a table to sort, search and filter: the user's own columns, then the answer."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtWidgets import QCheckBox, QWidget

from evframe._frontend import Review
from evframe.files import Column
from evframe_gui._state.document import NO_ROWS, Rows
from evframe_gui._state.finding import as_column
from evframe_gui._state.session import Session
from evframe_gui._widgets.rows import fields
from evframe_gui._widgets.shared.finder import Finder
from evframe_gui._widgets.shared.grid import Grid, Pinned
from evframe_gui._widgets.shared.parts import Choice, column, panel, row, tip

_PINNED = ("low", "high", "status", "confidence", "could be", "action")


class RowTable(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._reasons = session.reasons
        self.grid, self.finder = Grid("Rows of the run"), Finder(session)
        self.answers = Pinned(self.grid, "Their answers")
        self.filter, self.masses = Choice("Show", least=14), QCheckBox("Masses")
        self.masses.setToolTip(
            tip("Show belief, plausibility and masses in place of your own columns.")
        )
        self.controls = panel(row(self.masses, self.filter))
        self.filter.activated.connect(self._restrict)
        self.finder.found.connect(self._restrict)
        self.masses.toggled.connect(lambda: self.fill(self._review))
        self._reasons.arrived.connect(self.grid.repaint_cells)
        self._review: Review | None = None
        self._selection = NO_ROWS
        self.finder.setContentsMargins(4, 4, 4, 0)
        self.setLayout(column(self.finder, row((self.grid, 1), self.answers, spacing=2), spacing=2))

    @property
    def is_restricted(self) -> bool:
        return bool(self.filter.value) or self.finder.matches is not None

    def fill(self, review: Review | None) -> None:
        same, self._review = review is self._review, review
        if review is None:
            self.grid.fill([], 0)
            return
        findings, n_rows = review.findings, len(review.result.rows)
        first, *answers = fields.answer_fields(review).values()
        wanted = set(_PINNED) - ({"could be"} if review.is_of_amounts else {"low", "high"})
        pinned = [first, *(field for field in answers if field.name in wanted)]
        self.masses.setVisible(not review.is_of_amounts)
        with_masses = self.masses.isChecked() and not review.is_of_amounts
        middle = fields.mass_fields(findings) if with_masses else fields.own_fields(findings)
        middle += [field for field in answers if field.name not in wanted]
        if review.has_reasons and review.reasons is None:
            middle.append(fields.reasons_field(self._reasons))
        self.grid.fill([fields.name_field(findings), *middle, *pinned], n_rows)
        self.answers.pin(len(pinned))
        kinds = [
            (f"{status.capitalize()}{'s' * (status == 'outlier')} ({count:,})", status)
            for status, count in findings.tally.counts().items()
        ]
        self.filter.offer([(f"All rows ({n_rows:,})", None), *kinds, ("Selected rows", "selected")])
        if not same:
            self.finder.offer(_searchable(review), n_rows)
        self.highlight(self._selection if same else NO_ROWS)
        if self.is_restricted:
            self._restrict()

    def highlight(self, rows: Rows) -> None:
        self._selection = rows
        if self.filter.value == "selected" and not self.grid.hasFocus():
            self._restrict()
        self.grid.highlight(rows)

    def _restrict(self) -> None:
        if self._review is None:
            return
        statuses, wanted = self._review.findings.answers["status"], self.filter.value
        if wanted == "selected":
            lines = self._selection
        else:
            lines = np.flatnonzero(statuses == wanted) if wanted else np.arange(len(statuses))
        matches = self.finder.matches
        self.grid.restrict(lines if matches is None else lines[matches[lines]])


def _searchable(review: Review) -> dict[str, Column]:
    findings, rows = review.findings, review.result.rows
    names = findings.task.own_columns(findings.table, review.result)[0]
    own = {name: _taken(findings.table[name], rows, len(findings.table)) for name in names}
    answers = {
        name: as_column(name, cells) for name, cells in fields.answer_columns(review).items()
    }
    return own | {f"{name} (result)" if name in own else name: answers[name] for name in answers}


def _taken(cells: Column, rows: Rows, n_rows: int) -> Column:
    if len(rows) == n_rows:
        return cells
    numbers = None if cells.numbers is None else cells.numbers[rows]
    return replace(cells, numbers=numbers, source=partial(_texts, cells, rows))


def _texts(cells: Column, rows: Rows) -> np.ndarray:
    return cells.text[rows]
