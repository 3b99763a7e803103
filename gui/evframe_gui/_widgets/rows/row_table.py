"""A run's rows as a table that sorts and filters: the user's own columns, then the answer."""

from __future__ import annotations

from functools import cache, lru_cache, partial
from typing import Any

import numpy as np
from PySide6.QtWidgets import QCheckBox, QWidget

from evframe.files import Column
from evframe.runs import Findings
from evframe_gui._state.document import NO_ROWS, Rows
from evframe_gui._widgets.shared.grid import Field, Grid, Pinned, field_of
from evframe_gui._widgets.shared.parts import Choice, panel, row, tip

_STATUSES = ("outlier", "certain", "ambiguous")
_MOST_MASS_COLUMNS = 64
_MOST_OWN_COLUMNS = 300
_PINNED = ("status", "confidence", "could be", "action")


class RowTable(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.grid = Grid("Rows of the run")
        self.answers = Pinned(self.grid, "Their answers")
        self.filter, self.masses = Choice("Show", least=14), QCheckBox("Masses")
        self.masses.setToolTip(
            tip("Show belief, plausibility and masses in place of your own columns.")
        )
        self.controls = panel(row(self.masses, self.filter))
        self.filter.activated.connect(self._restrict)
        self.masses.toggled.connect(lambda: self.fill(self._findings))
        self._findings: Findings | None = None
        self._statuses: np.ndarray = NO_ROWS
        self._selection = NO_ROWS
        self.setLayout(row((self.grid, 1), self.answers, spacing=2))

    def fill(self, findings: Findings | None) -> None:
        same, self._findings = findings is self._findings, findings
        if findings is None:
            self.grid.fill([], 0)
            return
        sets, which = findings.assignment
        self._statuses = np.array([min(len(members), 2) for members in sets], np.int8)[which]
        answers = _answers(findings, self._statuses)
        pinned = [answers[0], *(field for field in answers[1:] if field.name in _PINNED)]
        middle = _masses(findings) if self.masses.isChecked() else _own(findings)
        self.grid.fill(
            [_names(findings), *middle, *(f for f in answers if f not in pinned), *pinned],
            len(which),
        )
        self.answers.pin(len(pinned))
        counts = findings.tally.counts()
        titles = {"certain": "Certain", "ambiguous": "Ambiguous", "outlier": "Outliers"}
        kinds = [(f"{title} ({counts[status]:,})", status) for status, title in titles.items()]
        self.filter.offer(
            [(f"All rows ({len(which):,})", None), *kinds, ("Selected rows", "selected")]
        )
        self.highlight(self._selection if same else NO_ROWS)
        if self.filter.value:
            self._restrict()

    def highlight(self, rows: Rows) -> None:
        self._selection = rows
        if self.filter.value == "selected" and not self.grid.hasFocus():
            self._restrict()
        self.grid.highlight(rows)

    def _restrict(self) -> None:
        if (wanted := self.filter.value) in _STATUSES:
            self.grid.restrict(np.flatnonzero(self._statuses == _STATUSES.index(wanted)))
        else:
            self.grid.restrict(self._selection if wanted else np.arange(len(self._statuses)))


def _keys(cells: Column, rows: Rows) -> np.ndarray:
    return (cells.text if cells.numbers is None else cells.numbers)[rows]


def _names(findings: Findings) -> Field:
    id, rows = findings.result.spec.id, findings.result.rows
    return Field(
        id or "row",
        findings.row_names.__getitem__,
        partial(_keys, findings.table[id], rows) if id else lambda: rows,
    )


def _own(findings: Findings) -> list[Field]:
    rows = findings.result.rows

    def own(cells: Column) -> Field:
        return Field(
            cells.name,
            lambda i: cells.cell(rows[i]),
            partial(_keys, cells, rows),
            cells.numbers is not None,
        )

    names = findings.task.own_columns(findings.table, findings.result)[0][:_MOST_OWN_COLUMNS]
    return [own(findings.table[name]) for name in names if name != findings.result.spec.id]


def _answers(findings: Findings, statuses: np.ndarray) -> list[Field]:
    result, (sets, which) = findings.result, findings.assignment
    labels, name = [*map(str, result.masses.frame)], cache(findings.tally.name)
    tones = ("error", "", "warning")
    fields = [
        Field(findings.task.noun, lambda i: labels[result.labels[i]], lambda: result.labels),
        Field(
            "status",
            lambda i: _STATUSES[statuses[i]],
            lambda: statuses,
            tone=lambda i: tones[statuses[i]],
        ),
        Field(
            "could be",
            lambda i: name(sets[which[i]]),
            lambda: which,
            widest=max(map(name, sets[:200]), key=len),
        ),
    ]
    further = {
        k.replace("_", " "): v
        for k, v in findings.answers.items()
        if k not in ("label", "status", "could_be")
    }
    if "conflict" in further:  # which it only repeats
        further.pop("outlier score")
    return fields + [field_of(title, values) for title, values in further.items()]


def _masses(findings: Findings) -> list[Field]:
    masses = findings.result.masses
    fields = [*map(field_of, ("belief", "plausibility"), findings.intervals.T)]
    if masses.n_focal_sets > _MOST_MASS_COLUMNS:
        return fields

    @lru_cache(maxsize=256)
    def line(row: int) -> np.ndarray:  # closed-form masses are built only where they are seen
        return masses[row : row + 1].masses[0]

    def mass_field(j: int, members: frozenset[Any]) -> Field:
        title = f"mass: {findings.tally.name(members) or 'none'}"
        return Field(
            title, lambda i: f"{line(i)[j]:.3f}", lambda: masses.mass(members), numeric=True
        )

    ordered = sorted(enumerate(masses.focal_sets), key=lambda item: len(item[1]))
    return fields + [mass_field(j, members) for j, members in ordered]
